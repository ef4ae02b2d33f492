"""Which attempts in a method's study count. The runner and the audit read them alike."""

import math
from collections.abc import Iterable

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.evidence.sequential import Best, best_of
from modalhpo.logs.planned import ATTEMPT, Attempt
from modalhpo.runner.design import RunDesign


class MethodOutcomes:
    """An attempt has an outcome when the objective gave a score or failed. One that was
    interrupted has none, and its slot is run again with the same parameters."""

    def __init__(self, method: str, study: str, design: RunDesign, void: int) -> None:
        self.method, self.study, self.design, self.void = method, study, design, void
        self.by_slot: dict[int, Attempt] = {}
        self.bests: list[Best] = []
        """Of the groups before the first that lacks an outcome."""

    def add(self, attempts: Iterable[Attempt]) -> None:
        for attempt in attempts:
            if ATTEMPT not in attempt.system:  # another program's
                continue
            if attempt.mark["plan"] != self.design.fingerprint:
                message = f"study {quoted(self.study)} has trials of another plan"
                raise InputError("plan-changed", message, hint="give a new study_name")
            if attempt.slot < self.design.slots and attempt.has_outcome(self.void):
                self.by_slot.setdefault(attempt.slot, attempt)
        size = self.design.trials
        while all(slot in self.by_slot for slot in reversed(self.slots_of(len(self.bests)))):
            scores = self.scores(len(self.bests) * size, (len(self.bests) + 1) * size)
            self.bests.append(best_of(scores, self.design.direction == "maximize"))

    def slots_of(self, group: int) -> range:
        return range(group * self.design.trials, (group + 1) * self.design.trials)

    def scores(self, start: int, end: int) -> list[float]:
        """NaN for a failure."""
        scores = (self.by_slot[slot].score for slot in range(start, end))
        return [math.nan if score is None else score for score in scores]
