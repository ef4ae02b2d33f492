"""The cheapest design that neither luck nor, within a budget, an allowed search can deceive."""

import math
import os
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import NamedTuple, get_args

from modalhpo.base.amounts import Amount, Share, read_amount, read_quantity, read_share
from modalhpo.base.errors import InputError, Undecided, unknown_name
from modalhpo.chances.attempts import LARGEST, dissent_that_pays
from modalhpo.chances.binomial import tail, tail_reaches
from modalhpo.chances.demons import BeliefRule, groups_to_believe
from modalhpo.checking.procedures.ratios import factor_of
from modalhpo.checking.procedures.strategies import EFFORTS
from modalhpo.checking.theories import check_theory
from modalhpo.evidence.signs import wins_exceed
from modalhpo.language.printing import written_number
from modalhpo.language.procedures import MOST_GROUPS, MOST_TRIALS
from modalhpo.language.theories import parse_theory
from modalhpo.language.theory import Demon
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import outward, spelled

MOST_GROUPS_WITH_POWER = 20_000
RISK = Fraction(1, 20)
"""The most that equal methods may have a winner named, over all the pairs of a run."""


class Demands(NamedTuple):
    """What a design must achieve."""

    trials: int
    ratio: Fraction
    budget: Fraction
    demon: Demon
    chance: Fraction | None
    power: Fraction | None


@dataclass(frozen=True, slots=True)
class PlanFacts:
    """Run `groups` groups of `trials` trials, and believe a claim if `agree` of them say so."""

    groups: int
    agree: int
    paper_groups: int
    """What Theorem 1 of Cooper et al. asks for, against the demon `reruns`."""
    trials: int
    ratio: Fraction
    budget: Fraction
    demon: Demon
    deception_cost: Interval
    """On the task where deceiving is cheapest."""
    chance: Fraction | None
    power: Interval | None
    """The chance of believing a claim that each group supports with `chance`."""
    theory: str
    """The checker has confirmed it."""

    @property
    def vacuous(self) -> bool:
        return self.groups * self.trials > self.budget

    def to_dict(self) -> dict[str, object]:
        return {
            "groups": self.groups,
            "agree": self.agree,
            "paper_groups": self.paper_groups,
            "total_trials": self.groups * self.trials,
            "demon": self.demon,
            "deception_cost": outward(*self.deception_cost),
            "power": self.power and outward(*self.power),
            "vacuous": self.vacuous,
        }


def read_demands(
    trials: int,
    ratio: Amount,
    budget: Amount,
    demon: str,
    chance: Share | None,
    power: Share | None,
) -> Demands:
    if demon not in get_args(Demon):
        raise unknown_name("demon", demon, get_args(Demon), None)
    if not isinstance(trials, int) or not 1 <= trials <= MOST_TRIALS:
        raise InputError("bad-option", f"--trials must be a whole number from 1 to {MOST_TRIALS:,}")
    if (chance is None) != (power is None):
        raise InputError("bad-option", "--chance and --power go together", hint="give both")
    factor, limit = read_amount(ratio, "--ratio"), read_quantity(budget, "--budget")
    if factor < 1 or limit <= 0:
        raise InputError("bad-option", "--ratio must be at least 1, and --budget above 0")
    known = next(d for d in get_args(Demon) if d == demon)
    if chance is None or power is None:
        return Demands(trials, factor, limit, known, None, None)
    real, wanted = read_share(chance, "--chance"), read_share(power, "--power")
    if real <= Fraction(1, 2) or wanted == 0 or (wanted == 1 and real < 1):
        hint = "no number of groups is sure to conclude"
        message = "--chance must be above 0.5, and --power between 0 and 1"
        raise InputError("bad-option", message, hint=hint if wanted == 1 else "")
    return Demands(trials, factor, limit, known, real, wanted)


def plan(
    demands: Demands,
    risk: Fraction | None = RISK,
    certificates: str | os.PathLike[str] | None = None,
) -> PlanFacts:
    """The fewest groups, then the fewest agreeing, that meet the demands for every task.

    The design names a winner between equal methods with at most the `risk`. None sets no such
    limit, and serves only to recognise a stored plan that was made without one.
    """
    trials, ratio, budget, demon, chance, power = demands
    try:
        task = _WorstTask(demands, risk)
        if chance is None or power is None:
            agree = groups = task.fewest_unanimous()
        else:
            agree, groups = task.fewest_with_power(chance, power)
    except Undecided as reason:
        raise InputError("limit", f"no design can be proven: {reason}") from None
    theory = task.theory(agree, groups)
    report = check_theory(parse_theory(theory, "plan"), certificates=certificates)
    if not report.ok:
        why = " ".join(line for result in report.results if not result.ok for line in result.story)
        raise InputError("limit", f"{agree:,} of {groups:,} groups cannot be proven. {why}")
    reached = None if chance is None else tail(agree, groups, chance, 64)
    cost, paper = task.cost(BeliefRule(agree, groups, demon), 0), task.paper_groups()
    return PlanFacts(
        groups, agree, paper, trials, ratio, budget, demon, cost, chance, reached, theory
    )


class _WorstTask:
    """The worst one: each side has the chance E / (1 + E), where E is the ratio for a group."""

    def __init__(self, demands: Demands, risk: Fraction | None) -> None:
        self.trials, self.ratio, self.budget, self.demon, *_ = demands
        self._risk, self._factor = risk, factor_of(self.ratio, self.trials)
        self._chance = Interval.point(self._factor / (1 + self._factor))

    def paper_groups(self) -> int:
        return math.isqrt(math.ceil(self.budget * self._factor / self.trials) - 1) + 1

    def cost(self, rule: BeliefRule, level: int) -> Interval:
        low, high = groups_to_believe(rule, self._chance, EFFORTS[level].precision)
        return Interval(self.trials * low, self.trials * high)

    def defends(self, agree: int, groups: int) -> bool:
        if self.demon == "abandons" and agree < groups and self.budget < LARGEST:
            # Doubles err by less than moving the budget this far, so they settle all but a tie.
            size = min(1 << groups.bit_length(), MOST_GROUPS_WITH_POWER)
            worths = (float(self.budget / self.trials) * (1 + e) for e in (1e-9, -1e-9))
            safe, unsafe = (dissent_that_pays(float(self._chance.low), w, size) for w in worths)
            if not safe[groups] <= groups - agree < unsafe[groups]:
                return groups - agree < safe[groups]
        for level in range(len(EFFORTS)):
            low, high = self.cost(BeliefRule(agree, groups, self.demon), level)
            if not low <= self.budget < high:
                return low > self.budget
        raise Undecided(f"the cost of {agree:,} of {groups:,} groups is past the work limit")

    def suffices(self, agree: int, groups: int) -> bool:
        """The budget alone is not enough: a small one is met by a single group, which luck wins."""
        beats_luck = self._risk is None or wins_exceed(agree, groups, self._risk)
        return beats_luck and self.defends(agree, groups)

    def fewest_unanimous(self) -> int:
        groups = _first(lambda groups: self.suffices(groups, groups), MOST_GROUPS)
        if groups > MOST_GROUPS:
            raise Undecided(f"it takes more than {MOST_GROUPS:,} groups")
        return groups

    def fewest_with_power(self, chance: Fraction, power: Fraction) -> tuple[int, int]:
        def dissent(groups: int, least: int) -> int:
            """The fewest that may disagree if the power is to be reached. It never falls."""
            most = groups - least
            return (
                least
                + _first(lambda n: tail_reaches(most - n + 1, groups, chance, power), most)
                - 1
            )

        # More groups at the same dissent cost the demon more, and luck gives them less often. So
        # one try can rule a range out.
        ranges = [(2**i, min(2 ** (i + 1) - 1, MOST_GROUPS_WITH_POWER)) for i in range(15)][::-1]
        spare = 0
        while ranges:
            first, last = ranges.pop()
            if 2 * (spare := dissent(first, spare)) < last and self.suffices(last - spare, last):
                if first == last:
                    majorities = range(last // 2 + 1, last - spare)
                    suffices = partial(self.suffices, groups=last)
                    return majorities.start + bisect_left(majorities, True, key=suffices), last
                middle = (first + last) // 2
                ranges += [(middle + 1, last), (first, middle)]
        reason = f"it takes more than {MOST_GROUPS_WITH_POWER:,} groups"
        if chance <= self._chance.low:
            reason += (
                f", since the ratio lets both sides have the chance {spelled(self._chance.low)}"
            )
        raise Undecided(reason)

    def theory(self, agree: int, groups: int) -> str:
        def procedure(name: str, agree: int, groups: int) -> str:
            belief = f"believe {agree} of {groups}  demon {self.demon}"
            return f"procedure {name} {{ choose allowed  {belief} }}"

        lines = [
            f"const budget = {written_number(self.budget)}",
            "claim p",
            f"search allowed = {self.trials} trials with ratio {written_number(self.ratio)}",
            "",
            procedure("design", agree, groups),
            "check is_defended on design: defended(p, budget)",
        ]
        laxer = (agree - 1, groups - 1 if agree == groups else groups)
        is_majority = 2 * laxer[0] > laxer[1]
        if is_majority and self.defends(*laxer):
            lines += [
                "",
                f"# {laxer[0]} of {laxer[1]} is defended too, but luck gives it too often.",
            ]
        elif is_majority:
            lines += ["", procedure("laxer", *laxer)]
            lines.append("check is_tight on laxer: defended(p, budget) expect fails")
        return "\n".join([*lines, ""])


def _first(is_enough: Callable[[int], bool], most: int) -> int:
    """The least number from 1 that is enough, trying small ones first; or `most` + 1."""
    high = 1
    while high <= most and not is_enough(high):
        high *= 2
    candidates = range(high // 2 + 1, min(high, most + 1))
    return candidates.start + bisect_left(candidates, True, key=is_enough)
