"""The tests of evidence/bounds.py, redone in exact arithmetic for a second solver.

Each lemma is proved in docs/confidence.md. The numbers of groups, of rows kept and of successes
that a test looks past are witnesses: any choice is sound once the lemma's conditions are met.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from modalhpo.base.errors import Undecided
from modalhpo.base.text import quoted
from modalhpo.chances.boxes.frontier import every_pick
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.pairs import shared_count
from modalhpo.chances.searches import Pick, SearchFamily
from modalhpo.chances.tasks import TaskClaim
from modalhpo.checking.certificates.checked_working import CheckedWorking, Shortfall
from modalhpo.checking.certificates.counts import TrialCounts, Trim, paired_share
from modalhpo.evidence.bounds import MOST_GRID_BOXES, SignTest, SubsetTest, slopes_of
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.new_tasks import NewTasks
from modalhpo.evidence.tails import rules_out
from modalhpo.logic.formulas import Formula, If, Or, Term
from modalhpo.solver.working import Operand, of, ordered, power, term

if TYPE_CHECKING:  # these import Polars, which a theory without data never needs
    from modalhpo.evidence.samples import Reading
    from modalhpo.evidence.suites import TaskRecord

_FEW_GROUPS = 400
"""Up to this many are all used. Beyond, no more than the test needs, as the numbers grow long."""


@dataclass(frozen=True, slots=True)
class Aim:
    """To show that a chance, which is unknown to the solver, is above a bound."""

    chance: Term
    bound: Fraction
    most_ranks: int


def on_logged_trials(working: CheckedWorking, aim: Aim, claim: GroupClaim, pick: Pick) -> None:
    """Here the chance may also equal the bound."""
    if isinstance(claim, TaskClaim):
        raise Undecided("the chances inside each task are not derived")
    if claim.is_paired:
        count = shared_count(pick, claim.outcomes)
        share, _, conditions = paired_share(working, claim, count, aim.most_ranks, replacement=True)
    else:
        tally = TrialCounts(working, claim, pick, aim.most_ranks)
        share, conditions = tally.share("share", {}, pick, replacement=True), tally.conditions
    working.conclude(
        "counting",
        [*conditions, ordered("<=", aim.bound, share)],
        ordered("<=", aim.bound, aim.chance),
        "a chance on the logged trials is the share of all groups that satisfy the claim",
    )


def on_fresh_trials(
    working: CheckedWorking, aim: Aim, fresh: Fresh | NewTasks, family: SearchFamily, level: Term
) -> None:
    chances = []
    readings: Sequence[Reading | TaskRecord] = (
        fresh.readings if isinstance(fresh, Fresh) else fresh.records(family)
    )
    for number, reading in enumerate(readings, 1):
        draft = working.draft(f"reading{number}")
        supposed = " and ".join(doubt.sides[0].meaning for doubt in reading.doubts)
        meaning = f"that chance, if {supposed or 'the log means what it seems to'}"
        chances.append(chance := draft.unknown("chance", "real", meaning))
        own = Aim(chance, aim.bound, aim.most_ranks)
        if isinstance(fresh, Fresh):
            _in_reading(draft, own, fresh, fresh.readings[number - 1], family, level)
        elif fresh.is_settled(family):
            record, keeps = fresh.records(family)[number - 1], family.per_method[0].keeping
            _by_signs(
                draft, own, SignTest(record.wins, record.tasks, working.value(level), keeps), level
            )
        else:
            raise Undecided("the chances inside each task are not derived")
        working.keep(draft)
    one = Or(tuple(ordered("==", aim.chance, chance) for chance in chances))
    working.trust("readings", one, "one of the readings of the log is the true one")


def _in_reading(
    working: CheckedWorking,
    aim: Aim,
    fresh: Fresh,
    reading: Reading,
    family: SearchFamily,
    level: Term,
) -> None:
    tests = fresh.tests_in(reading, family, working.value(level))
    if len(tests) == 1 and isinstance(tests[0], SignTest):
        _by_signs(working, aim, tests[0], level)
    elif subsets := [t for t in tests if isinstance(t, SubsetTest) and t.groups]:
        drawn, claim = fresh.family_in(reading, family), fresh.claim_in(reading)
        if claim.is_paired:
            _by_paired_subsets(working, aim, claim, drawn, subsets[0], level)
        else:
            _by_subsets(working, aim, claim, drawn, subsets, level)
    else:
        raise Undecided("this reading has no test")


def _by_signs(working: CheckedWorking, aim: Aim, test: SignTest, level: Term) -> None:
    wins = working.input("wins", test.wins, "draws that satisfy the claim")
    draws = working.input("draws", test.pairs, "all independent draws")
    aim, mean = _unweighted(working, aim, _stated_keeps(working, test.keeps))
    half, counted = of("/", level, 2), ordered("<=", 0, wins, draws)
    if test.pairs > 4 * _FEW_GROUPS:
        share = working.let("share", of("/", wins, of("max", draws, 1)))
        groups, passes = _subset_test(working, "test", [share], test.pairs, mean, half)
        try:
            _conclude_subsets(working, aim, mean, [counted, ordered("<=", groups, draws), *passes])
        except Shortfall:
            pass  # the exact tail is a little smaller than that bound on it
        else:
            return
    reaches = [
        If(ordered("<=", wins, count), term(1), term(0)) for count in range(test.pairs, -1, -1)
    ]
    tail = working.let("tail", _expected(working, test.pairs, mean, reaches))
    shape = [counted, ordered("<=", draws, test.pairs), ordered("<", 0, mean, 1)]
    working.conclude(
        "sign_test",
        [*shape, ordered("<=", tail, half)],
        ordered("<", mean, aim.chance),
        "a chance is ruled out if so many wins would then be rarer than half the level",
    )


def _by_paired_subsets(
    working: CheckedWorking,
    aim: Aim,
    claim: GroupClaim,
    family: SearchFamily,
    test: SubsetTest,
    level: Term,
) -> None:
    count = shared_count(family.plain, claim.outcomes)
    share, pairs, conditions = paired_share(
        working, claim, count, aim.most_ranks, replacement=False
    )
    aim, mean = _unweighted(working, aim, _stated_keeps(working, test.keeps))
    groups, passes = _subset_test(working, "test", [share], test.groups, mean, level)
    _conclude_subsets(
        working, aim, mean, [*conditions, ordered("<=", groups * count, pairs), *passes]
    )


def _by_subsets(
    working: CheckedWorking,
    aim: Aim,
    claim: GroupClaim,
    family: SearchFamily,
    tests: Sequence[SubsetTest],
    level: Term,
) -> None:
    tally, slopes = TrialCounts(working, claim, family.plain, aim.most_ranks), slopes_of(claim)
    free = [a for a in family.per_method if a.count and a.freedom and a.keeping < 1]
    keeping = {
        a.pool.method: working.input(
            f"keeping{n}", a.keeping, f"a search keeps this share of {quoted(a.pool.method)}'s"
        )
        for n, a in enumerate(free, 1)
    }
    conditions = [ordered("<", 0, share, 1) for share in keeping.values()]
    trimmed = list(tests[0].parts)
    factors = [
        power(keeping[a.pool.method], 1 if slopes[a.pool.method] < 0 else a.count or 1)
        for a in free
        if a.pool.method not in trimmed
    ]
    aim, mean = _unweighted(working, aim, of("*", *factors) if factors else None)
    grids = SearchFamily(tuple(a for a in family.per_method if a.count is None))
    boxes = (every_pick(grids, MOST_GRID_BOXES) or []) if grids.is_free else [grids.plain]
    rungs = _rungs(working, level) if trimmed else {"all": (level, level)}
    for (name, (shortfall, risk)), test in zip(rungs.items(), tests, strict=True):
        trims = {}
        for number, (method, part) in enumerate(test.parts.items(), 1):
            size, allowed = tally.sizes[method][0], of("/", shortfall, len(trimmed))
            stem = f"{name}_trim{number}"
            kept, is_deep = _kept(working, stem, size, len(part), keeping[method], allowed)
            trims[method] = Trim(kept, slopes[method] > 0)
            conditions.append(is_deep)
        shares = [tally.share(f"{name}_share{n}", trims, box) for n, box in enumerate(boxes, 1)]
        groups, passes = _subset_test(working, name, shares, test.groups, mean, risk)
        conditions += passes
        for method, sizes in tally.sizes.items():
            needed = of("*", groups, tally.trials.get(method, 1))
            held = [trims[method].kept] if method in trims else sizes.values()
            conditions += [ordered("<=", needed, size) for size in held]
    conditions += tally.conditions
    if not trimmed:
        _conclude_subsets(working, aim, mean, conditions)
        return
    working.conclude(
        "trimming",
        [*conditions, ordered("<", 0, level, 1)],
        ordered("<", mean, aim.chance),
        "a bound that passes after a deep trim and a shallow one holds for the worst weighting",
    )


def _stated_keeps(working: CheckedWorking, keeps: Fraction) -> Term | None:
    meaning = "the product, over a group's draws, of the shares that a search keeps"
    return None if keeps == 1 else working.input("keeps", keeps, meaning)


def _unweighted(working: CheckedWorking, aim: Aim, keeps: Term | None) -> tuple[Aim, Term]:
    """The chance before the weighting, and the bound on it that is enough."""
    if keeps is None:
        return aim, term(aim.bound)
    keeps = working.let("keeps", keeps)
    before = working.unknown("unweighted", "real", "that chance, before any bound by densities")
    working.conclude(
        "densities",
        [ordered("<", 0, keeps), ordered("<=", keeps, 1)],
        ordered("<=", of("*", keeps, of("-", 1, aim.chance)), of("-", 1, before)),
        "a weighting raises the chance of a false claim by no more than it raises the density",
    )
    mean = working.let("mean", of("-", 1, of("*", 1 - aim.bound, keeps)))
    return Aim(before, working.value(mean), aim.most_ranks), mean


def _rungs(working: CheckedWorking, level: Term) -> dict[str, tuple[Term, Term]]:
    """For each trim, the chance that it keeps too many rows, and the level of its test."""
    deep = working.let("deep_shortfall", of("/", level, 5))
    shallow = working.let(
        "shallow_shortfall", of("min", of("*", 6, level), of("/", of("+", 1, level), 2))
    )
    second = working.let("shallow_level", of("/", level, 2))
    left = of("-", level, deep, of("*", of("-", 1, shallow), second))
    gap = If(ordered("<", deep, shallow), of("-", shallow, deep), term(1))
    return {
        "shallow": (shallow, second),
        "deep": (deep, working.let("deep_level", of("/", left, gap))),
    }


def _kept(
    working: CheckedWorking, name: str, size: Term, kept: int, keeping: Term, shortfall: Term
) -> tuple[Term, Formula]:
    """A longer log keeps as many rows as this one, and a shorter one drops as many."""
    rows = int(working.value(size))
    enough = _expected(working, rows, keeping, [1] * (rows - kept + 1))
    too_few = working.let(f"{name}_too_shallow", of("-", 1, enough))
    return (
        working.let(f"{name}_kept", of("min", kept, of("-", size, rows - kept))),
        ordered("<=", too_few, shortfall),
    )


def _subset_test(
    working: CheckedWorking, name: str, shares: Sequence[Term], most: int, mean: Term, level: Term
) -> tuple[int, list[Formula]]:
    """A number R of groups, and that E(Binomial(R, mean) - h)+ <= level (R share - h)."""
    share = of("min", *shares)
    seen, chance, risk = map(working.value, (share, mean, level))
    if seen <= chance:
        raise Shortfall("the share is no higher than the bound")
    groups = min(most, _FEW_GROUPS)
    while groups < most and not rules_out(chance, seen, groups, risk):
        groups = min(groups * 3 // 2, most)
    past = _best_offset(groups, float(chance), groups * seen)
    excess = working.let(
        f"{name}_excess", _expected(working, groups, mean, range(groups - past, 0, -1))
    )
    room = working.let(f"{name}_room", of("-", of("*", groups, share), past))
    passes = ordered("<=", excess, of("*", level, room))
    return groups, [ordered("<", 0, mean, 1), ordered("<", 0, room), passes]


def _conclude_subsets(
    working: CheckedWorking, aim: Aim, mean: Term, conditions: Sequence[Formula]
) -> None:
    reason = "a chance is ruled out if so high a share of subsets would be rarer than the level"
    working.conclude("subsets", conditions, ordered("<", mean, aim.chance), reason)


def _best_offset(groups: int, chance: float, wins: Fraction) -> int:
    """The h with the least bound: the first at which the mean of the counts past it is `wins`."""
    counts = np.arange(1, groups + 1)
    steps = np.log((groups - counts + 1) / counts) + math.log(chance) - math.log1p(-chance)
    masses = np.cumsum(steps)[::-1]
    beyond = np.logaddexp.accumulate(masses + np.log(counts[::-1]))
    means = np.exp(beyond - np.logaddexp.accumulate(masses))[::-1]
    return min(int(np.searchsorted(means, float(wins))), math.ceil(wins) - 1)


def _expected(
    working: CheckedWorking, size: int, chance: Term, from_the_top: Sequence[Operand]
) -> Term:
    """The mean of a function of Binomial(size, chance), given at size, size - 1 and so on.

    It is 0 below those. In Horner's form, each step has only one long number.
    """
    working.require_room(3 * len(from_the_top))
    odds = of("/", of("-", 1, chance), If(ordered("<", 0, chance), chance, term(1)))
    total = term(from_the_top[-1])
    for missed in reversed(range(len(from_the_top) - 1)):
        step = of("*", odds, Fraction(size - missed, missed + 1))
        total = of("+", from_the_top[missed], of("*", step, total))
    return of("*", power(chance, size), total)
