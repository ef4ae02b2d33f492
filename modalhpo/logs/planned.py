"""What `run_defended` records in a method's study. A planned trial is a *slot*, and an Optuna
trial is an *attempt* at one."""

from collections.abc import Container, Mapping
from typing import Any, NamedTuple

from modalhpo.logs.tools.optuna_ranges import Range

# System attributes of an attempt,
ATTEMPT, FAILURE, BEAT = "modalhpo:attempt", "modalhpo:failure", "modalhpo:beat"
STOPS_EARLY, TUNED = "modalhpo:stops_early", "modalhpo:tuned"
# and of a method's study.
RUN, VOID = "modalhpo:run", "modalhpo:void"


class Attempt(NamedTuple):
    number: int
    state: str
    score: float | None
    system: Mapping[str, Any]
    ranges: Mapping[str, Range]

    @property
    def mark(self) -> Mapping[str, Any]:
        mark: Mapping[str, Any] = self.system[ATTEMPT]
        return mark

    @property
    def slot(self) -> int:
        """In version 1, the first attempt at a slot has its number."""
        return int(self.mark.get("slot", self.number))

    def has_outcome(self, void: Container[int]) -> bool:
        """An interrupted attempt has none. Nor has a failure whose number is `void`."""
        has_failed = self.state == "FAIL" and FAILURE in self.system and self.number not in void
        return has_failed or self.state == "COMPLETE"


class PlannedStudy(NamedTuple):
    system: Mapping[str, Any]
    attempts: list[Attempt]
