"""The sampler and the pruner that a user gives a method."""

import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
import optuna
from optuna.distributions import FloatDistribution
from optuna.pruners import BasePruner
from optuna.samplers import BaseSampler

from modalhpo.base.errors import InputError, unknown_name
from modalhpo.base.text import listed, quoted
from modalhpo.runner.design import digest
from modalhpo.runner.studies import create_study

Maker: TypeAlias = Callable[[int], Any]
_DEEPEST_SETTING = 4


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
        is_users = not type(value).__module__.startswith("optuna.")
        taken = {key for kind in type(value).__mro__ for key in _keywords(kind)}
        for key, part in parts.items():
            # A user's own class may also keep a history, or the name of today's log.
            if not is_users or (key.lstrip("_") in taken and not isinstance(part, list | dict)):
                yield from _settings(f"{name}.{key.lstrip('_')}", part)
    try:
        text = json.dumps(_unordered(json.loads(json.dumps(value, default=_plain))))
    except (TypeError, ValueError):  # keys that are no text, or a cycle
        return
    yield name, text if len(text) <= 60 else digest(text)


def _keywords(kind: type) -> Iterable[str]:
    return inspect.signature(vars(kind).get("__init__", lambda: None)).parameters


def _unordered(value: Any) -> object:
    """A grid that was made from a set has another order in each process."""
    if isinstance(value, dict):
        return sorted([key, _unordered(part)] for key, part in value.items())
    return sorted(map(_unordered, value), key=str) if isinstance(value, list) else value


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
