"""Running a method's objective once."""

import math
from collections.abc import Callable
from typing import Any

import optuna
from optuna.trial import FrozenTrial

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logs.planned import Attempt
from modalhpo.runner.conclusions import extent
from modalhpo.runner.design import RunDesign
from modalhpo.runner.fixed import FixedDesign
from modalhpo.runner.ledger import Ledger, ranges_of
from modalhpo.runner.scripts import ScriptFailed, TrainingScript
from modalhpo.runner.trials import PRUNED, MemoryStudy, SlotTrial, seed_of
from modalhpo.runner.tuners import Tuner

Objective = Callable[[optuna.Trial], float]
Catch = tuple[type[Exception], ...]


class Method:
    """Its trials may run in several threads at once, but a tuner's group has one at a time."""

    def __init__(
        self, ledger: Ledger, objective: Objective, tuner: Tuner, catch: Catch, design: RunDesign
    ) -> None:
        self.ledger, self.objective, self.tuner = ledger, objective, tuner
        self._catch, self._design = catch, design
        self._studies: dict[int, MemoryStudy] = {}
        self._first_with: dict[str, FrozenTrial] = {}
        self._dependent: set[str] = set()
        for slot in sorted(ledger.outcomes.by_slot):
            self._require_same_settings(ledger.outcomes.by_slot[slot])
            stored = self._stored(slot)
            self._first_with = dict.fromkeys(stored.params, stored) | self._first_with

    def ask(self, slot: int, entropy: str) -> tuple[MemoryStudy, SlotTrial]:
        design, method = self._design, self.ledger.method
        group, place = divmod(slot, design.trials)
        key = (method, slot, "training") if isinstance(design, FixedDesign) else (group,)
        seed = seed_of(entropy, *key) // 2  # some libraries want an int32
        study = self._studies.pop(group, None)
        if study is None:
            study = self._study(self.tuner, entropy, slot - place if self.tuner else slot, seed)
        while study.next_slot < slot:
            study.replay(self._stored(study.next_slot))
        trial = study.ask()
        trial.set_user_attr("group", group)
        trial.set_user_attr("seed", seed)
        return study, trial

    def run(self, study: MemoryStudy, trial: SlotTrial) -> float | str:
        """A score, or the reason for a failure.

        An exception that is not caught leaves no outcome: a bug must not count against a method.
        """
        outcome = self._outcome(trial)
        self._require_same_ranges(trial.frozen(), trial.slot)
        if self.tuner and study.next_slot % self._design.trials:
            study.tell(trial, outcome)
        return outcome

    def keep(self, study: MemoryStudy, attempt: Attempt) -> None:
        """Spares the group's next trial a replay, unless another worker's outcome counts."""
        counted = self.ledger.outcomes.by_slot.get(attempt.slot)
        group, place = divmod(study.next_slot, self._design.trials)
        if self.tuner and place and counted and counted.number == attempt.number:
            self._studies[group] = study

    def _study(self, tuner: Tuner, entropy: str, slot: int, seed: int) -> MemoryStudy:
        name, method = self.ledger.name, self.ledger.method
        return MemoryStudy(name, method, self._design.direction, tuner, entropy, slot, seed)

    def _stored(self, slot: int) -> FrozenTrial:
        return self.ledger.trials[self.ledger.outcomes.by_slot[slot].number]

    def _outcome(self, trial: SlotTrial) -> float | str:
        method = quoted(self.ledger.method)
        try:
            value: Any = self.objective(trial)
        except optuna.TrialPruned:
            return PRUNED
        except ScriptFailed as failure:
            return str(failure)
        except (InputError, optuna.exceptions.OptunaError):  # no fault of the method's
            raise
        except self._catch as error:
            trial.set_user_attr("output", f"{type(error).__name__}: {error}"[:2000])
            return type(error).__name__
        except Exception as error:
            error.add_note(
                f"This trial of {method} is not counted, and runs again on resuming. "
                f"To count such trials as failed, pass catch={type(error).__name__}."
            )
            raise
        try:
            score = float(value)
        except (TypeError, ValueError):
            message = f"the objective of {method} returned {quoted(repr(value))}"
            raise InputError("bad-score", message, hint="return one number, or NaN") from None
        if math.isinf(score) and not isinstance(self._design, FixedDesign):
            return "an infinite score"  # two runs that diverged are not alike
        return "NaN" if math.isnan(score) else score

    def _require_same_ranges(self, ran: FrozenTrial, slot: int) -> None:
        """Moving a range after seeing scores is an adaptive search. One that follows from other
        parameters is not, and shows it by being the old range again after the old values."""
        for name, new in ran.distributions.items():
            first = self._first_with.setdefault(name, ran)
            if first.distributions[name] == new or name in self._dependent:
                continue
            study = self._study(Tuner(), "", slot, 0)
            if study.range_given(self.objective, first, name) != first.distributions[name]:
                old, now = (extent(ranges_of(trial)[name]) for trial in (first, ran))
                message = (
                    f"the range of {quoted(name)} in {quoted(self.ledger.method)} changed: "
                    f"it was {old}, and is {now}"
                )
                hint = "restore it, or give a new study_name"
                raise InputError("range-changed", message, hint=hint)
            self._dependent.add(name)

    def _require_same_settings(self, attempt: Attempt) -> None:
        """Only the tuner's settings that both sides have, since Optuna's versions differ."""
        stored, now = attempt.mark.get("tuner", {}), self.tuner.settings
        changed = [
            f"{k} {old}, not {now[k]}" for k, old in stored.items() if now.get(k, old) != old
        ]
        if attempt.mark.get("script") != self.settings(attempt.slot).get("script"):
            changed = ["another command, space or timeout"]
        if changed:
            message = f"the stored trials of {quoted(self.ledger.method)} had {changed[0]}"
            raise InputError("plan-changed", message, hint="restore it, or give a new study_name")

    def settings(self, slot: int) -> dict[str, object]:
        """What an attempt records beyond the plan. A group's first speaks for its tuner."""
        found: dict[str, object] = {}
        if isinstance(self.objective, TrainingScript):
            found["script"] = self.objective.fingerprint
        if self.tuner and not slot % self._design.trials:
            found["tuner"] = self.tuner.settings
        return found
