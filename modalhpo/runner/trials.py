"""The trials that objectives are given. Their parameters depend only on the plan and the slot.

Each belongs to a study in memory, and is copied to the storage when it ends. A tuner's study is
one group, which any worker can rebuild from the trials that are stored.
"""

import copy
import hashlib
import inspect
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import optuna
from optuna.distributions import BaseDistribution, FloatDistribution
from optuna.pruners import BasePruner, NopPruner
from optuna.samplers import BaseSampler, RandomSampler
from optuna.trial import FrozenTrial, TrialState

from modalhpo.base.errors import InputError, unknown_name
from modalhpo.base.text import listed, quoted
from modalhpo.logs.planned import FAILURE
from modalhpo.runner.design import digest
from modalhpo.runner.studies import create_study

PRUNED = "TrialPruned"
_DEEPEST_SETTING = 4
Maker: TypeAlias = Callable[[int], Any]


def seed_of(*key: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(key).encode()).digest()[:4])


@dataclass(frozen=True)
class Tuner:
    """Functions from a seed. With neither, a group's trials can run in any order."""

    sampler: Maker | None = None
    pruner: Maker | None = None

    def __bool__(self) -> bool:
        return bool(self.sampler or self.pruner)

    @property
    def name(self) -> str:
        return listed(type(make(0)).__name__ for make in (self.sampler, self.pruner) if make)

    @cached_property
    def settings(self) -> dict[str, str]:
        """Those that follow from the seed, and not from the clock or from chance."""
        makers = {"sampler": self.sampler, "pruner": self.pruner}
        first, again = (
            dict(it for role, make in makers.items() if make for it in _settings(role, make(0)))
            for _ in range(2)
        )
        return {name: value for name, value in first.items() if again.get(name) == value}


def _settings(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Optuna has no way to ask a sampler for its settings, so its attributes are read."""
    is_optunas = any(kind.__module__.startswith("optuna.") for kind in type(value).__mro__)
    if is_optunas and name.count(".") < _DEEPEST_SETTING:
        parts = value._asdict() if hasattr(value, "_asdict") else getattr(value, "__dict__", {})
        for key, part in parts.items():
            yield from _settings(f"{name}.{key.lstrip('_')}", part)
    try:
        text = json.dumps(value, default=_plain)
    except (TypeError, ValueError):  # keys that are no text, or a cycle
        return
    yield name, text if len(text) <= 60 else digest(text)


def _plain(value: Any) -> object:
    """Of a function or any other object only the name, since its `repr` may hold an address."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    return getattr(value, "__name__", type(value).__name__)


def read_tuners(methods: Sequence[str], sampler: object, pruner: object) -> dict[str, Tuner]:
    """Each is one function, or a dictionary with one for each of some methods."""
    for given in (sampler, pruner):
        for name in given if isinstance(given, Mapping) else ():
            if name not in methods:
                raise unknown_name("method", str(name), methods, None)

    def maker(given: Any, method: str, kind: type, option: str, example: str) -> Maker | None:
        own = given.get(method) if isinstance(given, Mapping) else given
        if own is None:
            return None
        make: Maker = _seeding(own) if isinstance(own, type) else own
        if not callable(make) or not _takes_seed(make) or not isinstance(make(0), kind):
            message = f"the {option} of {quoted(method)} is no function from a seed to a {option}"
            hint = f"each group needs a new one, so write {option}=lambda seed: {example}"
            raise InputError("bad-option", message, hint=hint)
        if kind is BaseSampler and _ignores_seed(make):
            message = f"the sampler of {quoted(method)} draws the same values whatever its seed"
            hint = (
                "every group would repeat one search; pass the seed on, with scramble=True for QMC"
            )
            raise InputError("bad-option", message, hint=hint)
        return make

    return {
        method: Tuner(
            maker(sampler, method, BaseSampler, "sampler", "TPESampler(seed=seed)"),
            maker(pruner, method, BasePruner, "pruner", "MedianPruner()"),
        )
        for method in methods
    }


def _ignores_seed(make: Maker) -> bool:
    def second_draw(seed: int) -> float:  # QMC leaves the first to another sampler
        storage = optuna.storages.InMemoryStorage()
        create_study(storage, "probe", "minimize")
        study = optuna.Study("probe", storage, make(seed))
        study.tell(study.ask({"x": FloatDistribution(0, 1)}), 0)
        return study.ask().suggest_float("x", 0, 1)

    try:
        return second_draw(1) == second_draw(2)
    except Exception:  # one with a space of its own, such as a grid
        return False


def _seeding(kind: type) -> Maker:
    is_seeded = "seed" in inspect.signature(kind).parameters
    return lambda seed: kind(seed=seed) if is_seeded else kind()


def _takes_seed(make: Maker) -> bool:
    try:
        inspect.signature(make).bind(0)
    except TypeError:
        return False
    return True


class _SlotSampler(RandomSampler):
    """Seeds each draw apart, so that neither workers nor interruptions can change it."""

    def __init__(self, entropy: str, method: str, first_slot: int) -> None:
        super().__init__()
        self._key, self._first_slot = (entropy, method), first_slot

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        seed = seed_of(*self._key, self._first_slot + trial.number, "parameter", param_name)
        return RandomSampler(seed).sample_independent(study, trial, param_name, param_distribution)


class SlotTrial(optuna.Trial):
    slot: int

    @property
    def number(self) -> int:
        """No two trials of a method share it, as people name files by it."""
        return self.slot

    def frozen(self) -> FrozenTrial:
        """A copy, since the study goes on using its own."""
        return copy.copy(self.storage.get_trial(self._trial_id))


class MemoryStudy:
    """A method's study in memory, from some slot on."""

    def __init__(
        self,
        name: str,
        method: str,
        direction: str,
        tuner: Tuner,
        entropy: str,
        slot: int,
        seed: int,
    ) -> None:
        self.next_slot = slot
        storage = optuna.storages.InMemoryStorage()
        if tuner.pruner:  # Hyperband takes its brackets from the name, which must not favour one
            name = f"{name}/{seed}"
        create_study(storage, name, direction)
        sampler = tuner.sampler(seed) if tuner.sampler else _SlotSampler(entropy, method, slot)
        pruner = tuner.pruner(seed) if tuner.pruner else NopPruner()
        self._study = optuna.Study(name, storage, sampler, pruner)
        self._study.set_user_attr("method", method)

    def ask(self, kind: type[SlotTrial] = SlotTrial) -> SlotTrial:
        study = self._study
        # A grid stops its study when it runs out, which Optuna allows only in its own loop.
        study._thread_local.in_optimize_loop = True
        study._thread_local.cached_all_trials = None
        trial = kind(study, study._storage.create_new_trial(study._study_id))
        trial.slot, self.next_slot = self.next_slot, self.next_slot + 1
        return trial

    def tell(self, trial: SlotTrial, outcome: float | str) -> None:
        if isinstance(outcome, str):
            self._study.tell(
                trial, state=TrialState.PRUNED if outcome == PRUNED else TrialState.FAIL
            )
        else:
            self._study.tell(trial, outcome)

    def replay(self, stored: FrozenTrial) -> None:
        """Asks the sampler and the pruner again, which brings them to the state that they had."""
        trial = self.ask()
        for name, distribution in stored.distributions.items():
            if trial._suggest(name, distribution) != stored.params[name]:  # it ignores its seed
                internal = distribution.to_internal_repr(stored.params[name])
                trial.storage.set_trial_param(trial._trial_id, name, internal, distribution)
        for name, value in stored.user_attrs.items():
            trial.set_user_attr(name, value)
        for step, value in sorted(stored.intermediate_values.items()):
            trial.report(value, step)
            trial.should_prune()
        self.tell(trial, stored.values[0] if stored.values else stored.system_attrs[FAILURE])

    def range_given(
        self, objective: Callable[[optuna.Trial], object], stored: FrozenTrial, name: str
    ) -> BaseDistribution | None:
        """What the objective now asks for under the name, after the stored trial's other values.

        The objective is stopped there, which is usually before it trains anything.
        """
        asked: list[BaseDistribution] = []

        class Probe(SlotTrial):
            def _suggest(self, parameter: str, distribution: BaseDistribution) -> Any:
                if parameter == name:
                    asked.append(distribution)
                if parameter == name or parameter not in stored.params:
                    raise _Probed
                return self._cached_frozen_trial.params.setdefault(
                    parameter, stored.params[parameter]
                )

        trial = self.ask(Probe)
        for key, value in stored.user_attrs.items():
            trial.set_user_attr(key, value)
        with suppress(_Probed, Exception):
            objective(trial)
        return asked[0] if asked else None


class _Probed(BaseException):
    """No `Exception`, so that an objective's own handler lets it through."""
