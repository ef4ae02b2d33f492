"""Which attempts in a method's study count. The runner and the audit read them alike."""

import math
from collections import Counter
from collections.abc import Iterable

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.evidence.sequential import Best, best_of
from modalhpo.logs.planned import ATTEMPT, Attempt
from modalhpo.runner.design import RunDesign
from modalhpo.runner.fixed import FixedDesign

# Failed trials in a row: fewer never show that a method is broken, and more always do.
_FEWEST_FAILURES, _MOST_FAILURES = 6, 50
_ODDS_OF_BAD_LUCK = 1000
_SCORES_AFTER_AN_OUTAGE = 8  # groups in a row


class MethodOutcomes:
    """An attempt has an outcome when the objective gave a score or failed. One that was
    interrupted has none, and its slot is run again with the same parameters.

    A slip in a script or a full disk must not hand the rival a win. So groups without a score
    count only once the method has scored again, and too many in a row mean that it is broken.
    """

    def __init__(self, method: str, study: str, design: RunDesign, void: int | list[int]) -> None:
        """`void` has the numbers of the forgotten failures, or else a number above them all."""
        self.method, self.study, self.design = method, study, design
        self.void = range(void) if isinstance(void, int) else set(void)
        self.by_slot: dict[int, Attempt] = {}
        self.bests: list[Best] = []
        """Of the groups before the first that lacks an outcome."""
        self.settled = 0
        """How many of those count."""
        self.is_broken = False
        self._scored = 0
        self._retries: Counter[int] = Counter()

    def add(self, attempts: Iterable[Attempt]) -> None:
        for attempt in attempts:
            if ATTEMPT not in attempt.system:  # another program's
                continue
            if attempt.mark["plan"] != self.design.fingerprint:
                message = f"study {quoted(self.study)} has trials of another plan"
                raise InputError("plan-changed", message, hint="give a new study_name")
            if attempt.has_outcome(self.void):
                self.by_slot.setdefault(attempt.slot, attempt)
            elif attempt.has_outcome(()):
                self._retries[attempt.slot] += 1
        while all(slot in self.by_slot for slot in reversed(self.slots_of(len(self.bests)))):
            scores = self.scores(self.slots_of(len(self.bests)))
            self.bests.append(best_of(scores, self.design.direction == "maximize"))
            self._scored += sum(not math.isnan(score) for score in scores)
            if not self.is_broken:
                self._settle()

    def _settle(self) -> None:
        """After a long row of failures, a method that just fails often soon fails again. One that
        then keeps scoring had an outage."""
        waiting, size = self.bests[self.settled :], self.design.trials
        scored = sum(best is not None for best in waiting)
        is_long = len(waiting) - scored >= max(_FEWEST_FAILURES / size, 2)
        if self.bests[-1] is None and self._may_be_mended():
            self.settled = len(self.bests) - 1 if scored else self.settled
            self.is_broken = self._is_beyond_bad_luck()
        elif is_long and self._may_be_mended() and not self._retries[self.settled * size]:
            self.is_broken = scored >= _SCORES_AFTER_AN_OUTAGE
        else:
            self.settled = len(self.bests)

    def slots_of(self, group: int) -> range:
        return range(group * self.design.trials, (group + 1) * self.design.trials)

    def scores(self, slots: range) -> list[float]:
        """NaN for a failure."""
        scores = (self.by_slot[slot].score for slot in slots)
        return [math.nan if score is None else score for score in scores]

    def unsettled_failures(self) -> list[Attempt]:
        """In the planned order."""
        later = sorted(slot for slot in self.by_slot if slot >= self.settled * self.design.trials)
        return [self.by_slot[slot] for slot in later if self.by_slot[slot].score is None]

    def _may_be_mended(self) -> bool:
        """A stored run from before the mark `waits` keeps the verdict that it had."""
        mark = self.by_slot[self.slots_of(len(self.bests) - 1)[0]].mark
        is_open = not isinstance(self.design, FixedDesign) or "script" in mark
        return is_open and ("waits" in mark or not self.settled)

    @property
    def seems_broken(self) -> bool:
        """Whether a user may well have stopped the run to mend it."""
        return len(self.unsettled_failures()) >= _FEWEST_FAILURES

    def _is_beyond_bad_luck(self) -> bool:
        """By Laplace's rule of succession, from how often the trials before them failed.

        Each retry waits longer, so that a method which was only unlucky gets past its failures.
        """
        before = self.settled * self.design.trials
        groups = (len(self.bests) - self.settled) // (1 + self._retries[before])
        streak = min(groups * self.design.trials, _MOST_FAILURES)
        if groups < 2 or streak < _FEWEST_FAILURES:
            return False
        ways = math.comb(before - self._scored + streak, streak)
        is_unlikely = ways * _ODDS_OF_BAD_LUCK < math.comb(before + 1 + streak, streak)
        return is_unlikely or not before or streak == _MOST_FAILURES
