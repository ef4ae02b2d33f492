"""The trials that objectives are given. Their parameters depend only on the plan and the slot.

Each belongs to a study in memory, and is copied to the storage when it ends. A tuner's study is
one group, which any worker can rebuild from the trials that are stored.
"""

import copy
import hashlib
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.pruners import NopPruner
from optuna.samplers import RandomSampler
from optuna.trial import FrozenTrial, TrialState

from modalhpo.logs.planned import FAILURE
from modalhpo.runner.studies import create_study
from modalhpo.runner.tuners import Tuner

PRUNED = "TrialPruned"


def seed_of(*key: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(key).encode()).digest()[:4])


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
