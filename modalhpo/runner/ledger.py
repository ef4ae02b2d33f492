"""Which of a method's planned trials are done, read from the attempts in its study.

A planned trial is a *slot*, and an Optuna trial is an *attempt* at one. Optuna numbers attempts
without gaps or repeats on every storage, so the first attempt at slot n is simply number n. Later
ones name their slot. An attempt has an *outcome* when the objective gave a score or failed; one
that was interrupted has none, and its slot is run again with the same parameters.
"""

import math
from collections import defaultdict
from contextlib import suppress
from datetime import datetime
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.exceptions import UpdateFinishedTrialError
from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial, TrialState

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.runner.design import Design

# System attributes. The Optuna reader knows the first two.
ATTEMPT, FAILURE, BEAT = "modalhpo:attempt", "modalhpo:failure", "modalhpo:beat"


class Ledger:
    def __init__(
        self, method: str, study: optuna.Study, storage: BaseStorage, design: Design
    ) -> None:
        self.method, self.study, self.storage, self.design = method, study, storage, design
        self._id = storage.get_study_id_from_name(study.study_name)
        self._ranges: dict[str, BaseDistribution] = {}
        self.begun = 0
        """Attempts so far, whatever became of them."""
        self.attempts: dict[int, list[FrozenTrial]] = {}
        self.outcomes: dict[int, FrozenTrial] = {}
        self.refresh()

    def refresh(self) -> None:
        trials = self.study.get_trials(deepcopy=False)
        self.begun, self.attempts = len(trials), defaultdict(list)
        for trial in sorted(trials, key=lambda trial: trial.number):
            if (mark := marks(trial).get(ATTEMPT)) is None:  # another program's
                continue
            if mark["plan"] != self.design.fingerprint:
                message = f"study {quoted(self.study.study_name)} has trials of another plan"
                raise InputError("plan-changed", message, hint="give a new study_name")
            if (slot := slot_of(trial)) < self.design.slots:
                self.attempts[slot].append(trial)
                if slot not in self.outcomes and has_outcome(trial):
                    self.count(trial)

    def count(self, trial: FrozenTrial) -> None:
        self.require_ranges(trial.distributions)
        self._ranges |= trial.distributions
        self.outcomes[slot_of(trial)] = trial

    def require_ranges(self, ranges: dict[str, BaseDistribution]) -> None:
        """Moving a range after seeing scores is an adaptive search."""
        for name, new in ranges.items():
            if (old := self._ranges.get(name, new)) != new:
                message = (
                    f"the range of {quoted(name)} in {quoted(self.method)} changed "
                    f"from {old} to {new}"
                )
                hint = (
                    "restore it, or give a new study_name; where a range depends on another "
                    "parameter, draw a share from 0 to 1 and scale that"
                )
                raise InputError("range-changed", message, hint=hint)

    @property
    def ranges(self) -> dict[str, BaseDistribution]:
        return dict(sorted(self._ranges.items()))

    def begin(self, mark: dict[str, Any]) -> FrozenTrial:
        """The attempt and its mark appear in one step, so a kill cannot part them."""
        template = optuna.create_trial(
            state=TrialState.RUNNING,
            system_attrs={ATTEMPT: {"plan": self.design.fingerprint, **mark}},
        )
        template.datetime_start = datetime.now()
        trial = self.storage.get_trial(self.storage.create_new_trial(self._id, template))
        self.begun = max(self.begun, trial.number + 1)
        return trial

    def finish(self, trial: FrozenTrial, outcome: float | str) -> None:
        """With a score, or with the reason for a failure."""
        with suppress(UpdateFinishedTrialError):  # another worker has taken the slot over
            if isinstance(outcome, str):
                self.storage.set_trial_system_attr(trial._trial_id, FAILURE, outcome)
                self.storage.set_trial_state_values(trial._trial_id, TrialState.FAIL)
            else:
                self.storage.set_trial_state_values(trial._trial_id, TrialState.COMPLETE, [outcome])
        if has_outcome(stored := self.storage.get_trial(trial._trial_id)):
            self.count(stored)

    def abandon(self, trial: FrozenTrial) -> None:
        """After this, Optuna refuses any outcome from the worker that ran it."""
        with suppress(UpdateFinishedTrialError):
            self.storage.set_trial_state_values(trial._trial_id, TrialState.FAIL)

    def is_running(self, trial: FrozenTrial) -> bool:
        return self.storage.get_trial(trial._trial_id).state == TrialState.RUNNING

    def scores(self) -> list[float]:
        """By slot, and NaN for a failure."""
        values = (self.outcomes[slot].values for slot in range(self.design.slots))
        return [value[0] if value else math.nan for value in values]


def marks(trial: FrozenTrial) -> dict[str, Any]:
    return trial.system_attrs


def slot_of(trial: FrozenTrial) -> int:
    return int(marks(trial)[ATTEMPT].get("slot", trial.number))


def has_outcome(trial: FrozenTrial) -> bool:
    failed = trial.state == TrialState.FAIL and FAILURE in marks(trial)
    return failed or trial.state == TrialState.COMPLETE
