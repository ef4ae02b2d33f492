"""One method's study in the storage: its attempts so far, and the writing of new ones."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any

import optuna
from optuna.exceptions import UpdateFinishedTrialError
from optuna.storages import BaseStorage
from optuna.trial import FrozenTrial, TrialState

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logs.planned import ATTEMPT, BEAT, FAILURE, VOID, Attempt
from modalhpo.logs.tools.optuna_ranges import Range, range_of
from modalhpo.runner.design import RunDesign
from modalhpo.runner.outcomes import MethodOutcomes


class Ledger:
    def __init__(self, method: str, name: str, storage: BaseStorage, design: RunDesign) -> None:
        self.method, self.name, self.storage = method, name, storage
        self._id = storage.get_study_id_from_name(name)
        void = storage.get_study_system_attrs(self._id).get(VOID, 0)
        self.outcomes = MethodOutcomes(method, name, design, void)
        self.trials: dict[int, FrozenTrial] = {}
        """By number, which Optuna gives without gaps or repeats on every storage."""
        self.attempts: dict[int, dict[int, Attempt]] = defaultdict(dict)
        """By slot and number."""
        self.running: dict[int, Attempt] = {}
        """By number."""
        self.refresh()

    def refresh(self) -> None:
        trials = self.storage.get_all_trials(self._id, deepcopy=False)
        for trial in sorted(trials, key=lambda trial: trial.number):
            if trial.number not in self.trials or trial.number in self.running:
                self._note(trial)

    def begin(self, system: dict[str, Any]) -> Attempt:
        """The attempt and its marks appear in one step, so a kill cannot part them."""
        trial = optuna.create_trial(state=TrialState.RUNNING, system_attrs=system)
        trial.datetime_start = datetime.now()
        trial._trial_id = self.storage.create_new_trial(self._id, trial)
        trial.number = self.storage.get_trial_number_from_id(trial._trial_id)
        if trial.number > len(self.trials):  # another worker has been here since the last look
            self.refresh()
        self._note(trial)
        return self.running[trial.number]

    def finish(self, attempt: Attempt, ran: FrozenTrial, outcome: float | str) -> None:
        """With a score, or with the reason for a failure. `ran` is what the objective did."""
        storage, key = self.storage, self.trials[attempt.number]._trial_id
        failure = {FAILURE: outcome} if isinstance(outcome, str) else {}
        state = TrialState.FAIL if failure else TrialState.COMPLETE
        values = None if isinstance(outcome, str) else [outcome]
        try:
            with _one_commit(storage):
                self._copy(ran, key)
                for name, value in failure.items():
                    storage.set_trial_system_attr(key, name, value)
                storage.set_trial_state_values(key, state, values)
        except UpdateFinishedTrialError:  # another worker has taken the slot over
            self.refresh()
            return
        ran.number, ran._trial_id, ran.state, ran.values = attempt.number, key, state, values
        ran.system_attrs = {**attempt.system, **failure}
        self._note(ran)

    def abandon(self, attempt: Attempt, ran: FrozenTrial | None = None) -> None:
        """After this, Optuna refuses any outcome from the worker that ran it."""
        key = self.trials[attempt.number]._trial_id
        with suppress(UpdateFinishedTrialError), _one_commit(self.storage):
            # SQLite locks at the first write. Without it, a score could land before the next.
            self.storage.set_trial_system_attr(key, BEAT, 0)
            if ran is not None:
                with suppress(InputError):
                    self._copy(ran, key, curve=False)
            self.storage.set_trial_state_values(key, TrialState.FAIL)
        self._note(self.storage.get_trial(key))

    def beat(self, number: int, count: int) -> None:
        self.storage.set_trial_system_attr(self.trials[number]._trial_id, BEAT, count)

    def void_failures(self) -> None:
        """Those that do not count yet. A ledger that is made after this runs them again."""
        void = [*self.outcomes.void, *(it.number for it in self.outcomes.unsettled_failures())]
        self.storage.set_study_system_attr(self._id, VOID, void)

    def _copy(self, ran: FrozenTrial, key: int, curve: bool = True) -> None:
        for name, value in ran.user_attrs.items():
            self.storage.set_trial_user_attr(key, name, value)
        for step, value in ran.intermediate_values.items() if curve else ():
            self.storage.set_trial_intermediate_value(key, step, value)
        for name, distribution in ran.distributions.items():
            internal = distribution.to_internal_repr(ran.params[name])
            try:
                self.storage.set_trial_param(key, name, internal, distribution)
            except ValueError:
                message = f"{quoted(name)} in {quoted(self.method)} has another kind of range"
                hint = "Optuna allows a name one scale, or one list of choices; use a second name"
                raise InputError("range-changed", f"{message} than before", hint=hint) from None

    def _note(self, trial: FrozenTrial) -> None:
        self.trials[trial.number] = trial
        score = trial.values[0] if trial.values else None
        system = trial.system_attrs
        attempt = Attempt(trial.number, trial.state.name, score, system, ranges_of(trial))
        self.outcomes.add([attempt])
        self.running.pop(trial.number, None)
        if ATTEMPT in system:
            self.attempts[attempt.slot][attempt.number] = attempt
            if trial.state == TrialState.RUNNING:
                self.running[attempt.number] = attempt


def ranges_of(trial: FrozenTrial) -> Mapping[str, Range]:
    return {name: range_of(type(it).__name__, vars(it)) for name, it in trial.distributions.items()}


@contextmanager
def _one_commit(storage: BaseStorage) -> Iterator[None]:
    """Optuna commits each value apart, and waiting for the disk is most of what a trial adds.

    A session that is bound to an open transaction leaves the commit to its owner.
    """
    database = getattr(storage, "_backend", storage)
    if not isinstance(database, optuna.storages.RDBStorage):
        yield
        return
    sessions = database.scoped_session
    with database.engine.begin() as connection:
        sessions.registry.set(sessions.session_factory(bind=connection))
        try:
            yield
        finally:
            sessions.remove()
