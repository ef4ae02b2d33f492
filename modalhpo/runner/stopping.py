"""The design that looks after every group: its rule, and the theory that proves its level."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from typing import Any

from modalhpo.analyses.plan import RISK
from modalhpo.base.amounts import Amount, Share, read_amount, read_quantity, read_share
from modalhpo.base.errors import InputError
from modalhpo.checking.theories import check_theory
from modalhpo.evidence.sequential import StoppingRule, calibrated
from modalhpo.language.printing import written_number
from modalhpo.language.theories import parse_theory
from modalhpo.runner.design import (
    MOST_TRIALS,
    GroupSettings,
    RunDesign,
    damaged_plan,
    read_methods,
    readable,
    required_count,
)

MOST_GROUPS = 1_000
_HALF, _NO_RULE = Fraction(1, 2), StoppingRule(())


@dataclass(frozen=True)
class SequentialDesign(RunDesign):
    overlap: Fraction
    budget: Fraction
    within: int
    tuners: Mapping[str, str]
    """For the methods whose groups are whole studies: the kinds of sampler and pruner."""
    earlier: int = 0
    """Runs in the storage that compared two of these methods, when this one began."""
    rule: StoppingRule = _NO_RULE
    """For each conclusion about each pair."""

    @property
    def max_groups(self) -> int:
        return self.within

    @property
    def chance(self) -> Fraction:
        """With more, no two searches that keep the overlap favour opposite claims."""
        return 1 - self.overlap**2 / 2

    @property
    def level(self) -> Fraction:
        """The most that a conclusion is drawn, if a group supports it with at most `chance`."""
        return 1 / (self.budget * self._shares)

    @property
    def luck(self) -> Fraction:
        """The most that one of two equal methods is said to beat the other."""
        return RISK / (2 * self._shares)

    @property
    def _shares(self) -> int:
        return math.comb(len(self.methods), 2) * (self.earlier + 1)

    @property
    def theory(self) -> str:
        steps = "\n  or ".join(
            f"(losses <= {losses} and wins >= {wins})"
            for losses, wins in enumerate(self.rule.needed)
        )
        chance, level, luck = map(written_number, (self.chance, self.level, self.luck))
        return f"""\
# Written by `modalhpo run`. The claim p is any one conclusion about one pair of methods:
# that the first wins a group, that the second does, or that they are within the margin.
claim p
search any_task = {2 * self.trials} trials with ratio 1

def settled(wins, losses) =
  {steps}

procedure run {{ choose any_task  believe only when settled(wins, losses) within {self.within} }}

check keeps_its_level on run: chance(p) <= {chance} -> chance(B p) <= {level}
check equal_methods on run: chance(p) <= 1/2 -> chance(B p) <= {luck}
"""

    def record(self) -> dict[str, object]:
        return {
            **super().record(),
            "overlap": written_number(self.overlap),
            "budget": written_number(self.budget),
            "max_groups": self.within,
            "tuners": dict(self.tuners),
            "earlier_runs": self.earlier,
            "wins_needed": list(self.rule.needed),
        }

    def after(self, earlier: int) -> "SequentialDesign":
        """With a proven rule, for a run that shares its level with so many earlier ones."""
        design = replace(self, earlier=earlier)
        rule = _calibrated(design.chance, design.level, design.luck, self.within)
        if not rule.needed:
            message = f"{self.within:,} groups are too few to conclude anything"
            hint = "raise max_groups, or ask for a lower budget or a higher overlap"
            raise InputError("bad-option", message, hint=hint)
        design = replace(design, rule=rule)
        if not is_proven(design.theory):
            raise InputError("limit", "the stopping rule cannot be proven", hint="lower max_groups")
        return design


def read_sequential(
    groups: GroupSettings,
    overlap: Share,
    budget: Amount,
    max_groups: int,
    tuners: Mapping[str, str],
) -> SequentialDesign:
    """It has no rule yet."""
    kept, times = read_share(overlap, "overlap"), read_amount(budget, "budget")
    if kept < Fraction(1, 100):
        raise InputError("bad-option", "overlap must be at least 1%", hint="the default is 90%")
    if not 1 < times <= 10**30:
        hint = "it is a multiple of your own run, as in 20x"
        raise InputError("bad-option", "budget must be above 1x, and at most 1e30x", hint=hint)
    within = required_count(max_groups, "max_groups", MOST_GROUPS)
    return SequentialDesign(
        **vars(groups), overlap=kept, budget=times, within=within, tuners=tuners
    )


def stored_design(stored: object, study: str) -> SequentialDesign:
    """Its rule is read, since doubles may calibrate another on another machine, and proven anew."""
    record = readable(stored, study)
    try:
        design = _design_in(record)
    except (KeyError, TypeError, ValueError):
        raise damaged_plan(study) from None
    if design.differences(record) or not is_proven(design.theory):
        raise damaged_plan(study)
    return design


def _design_in(record: Mapping[str, Any]) -> SequentialDesign:
    trials = required_count(record["trials"], "trials", MOST_TRIALS)
    methods, margin = read_methods(record["methods"]), read_quantity(record["margin"], "margin")
    groups = GroupSettings(methods, record["direction"], trials, margin, record["seed"])
    overlap, budget, within = record["overlap"], record["budget"], record["max_groups"]
    design = read_sequential(groups, overlap, budget, within, dict(record["tuners"]))
    needed, earlier = sorted(map(int, record["wins_needed"])), int(record["earlier_runs"])
    fits = needed and needed[0] > 0 and needed[-1] + len(needed) - 1 <= design.within
    if not fits or earlier < 0 or len(methods) < 2:
        raise ValueError
    return replace(design, earlier=earlier, rule=StoppingRule(tuple(needed)))


@lru_cache(maxsize=32)
def _calibrated(chance: Fraction, level: Fraction, luck: Fraction, within: int) -> StoppingRule:
    limits = {_HALF: min(level, luck)}
    return calibrated({chance: level} | limits, within)


@lru_cache(maxsize=32)
def is_proven(theory: str) -> bool:
    return check_theory(parse_theory(theory, "plan")).ok


def certify(theory: str, folder: str | os.PathLike[str]) -> None:
    check_theory(parse_theory(theory, "plan"), certificates=folder)
