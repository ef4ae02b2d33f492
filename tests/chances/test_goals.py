"""Goals over several claims, when each chance is known only to lie in a range."""

from fractions import Fraction
from itertools import product

import pytest

from modalhpo.chances.demons import BeliefRule
from modalhpo.chances.goals import Goal, groups_to_reach, groups_to_reach_jointly
from modalhpo.chances.precision import Precision
from modalhpo.logic.intervals import Interval

STATES = [state for state in product((1, 0, -1), repeat=2) if any(state)]
LOW, HIGH = Fraction(1, 5), Fraction(3, 4)


@pytest.mark.parametrize(
    "rule",
    [BeliefRule(1, 1), BeliefRule(2, 2), BeliefRule(2, 3), BeliefRule(3, 3), BeliefRule(4, 5)],
)
def test_the_bounds_hold_at_each_end_however_the_claims_overlap(rule):
    goals = [{state} for state in STATES] + [set(STATES) - {state} for state in STATES]
    for goal in (Goal((2, 3), frozenset(states)) for states in goals):
        low, high = groups_to_reach(rule, goal, [Interval(LOW, HIGH)] * 2, Precision(64, 10**9))
        for p, q in product((LOW, HIGH), repeat=2):
            for both in (max(p + q - 1, Fraction(0)), min(p, q)):
                cells = {(1, 1): both, (1, 0): p - both, (0, 1): q - both, (0, 0): 1 - p - q + both}

                assert low <= groups_to_reach_jointly(rule, goal, cells).low <= high


def test_the_chance_of_no_belief_is_bounded_where_it_peaks():
    rule, goal, half = BeliefRule(3, 3), Goal((2, 3), frozenset({(1, 0)})), Fraction(1, 2)
    exact, _ = groups_to_reach_jointly(rule, goal, {(1, 1): half, (1, 0): half})
    for unsure in (Interval(half, Fraction(9, 10)), Interval(Fraction(1, 10), half)):
        low, high = groups_to_reach(rule, goal, [Interval.point(1), unsure], Precision(64, 10**9))

        assert low <= exact <= high
