import itertools
import math
from fractions import Fraction
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modalhpo.chances import attempts
from modalhpo.chances.demons import BeliefRule, groups_to_believe
from modalhpo.chances.goals import Goal, groups_to_reach, groups_to_reach_jointly
from modalhpo.chances.precision import Precision
from modalhpo.language.theory import Belief
from modalhpo.logic.intervals import Interval
from tests import game

groups_to_conclude = partial(groups_to_believe, either=True)
DEMONS = ["reruns", "abandons", "cherry_picks"]
EXACT, ROUGH = Precision(64, 10**9), Precision(64, -1)
CHANCES = st.fractions(0, 1, max_denominator=20)
MAJORITIES = st.integers(1, 6).flatmap(lambda r: st.tuples(st.integers(r // 2 + 1, r), st.just(r)))


def literal_cost(rule, law, is_goal):
    actions = game.game([(1, law)], rule.groups, rule.demon)
    goals = {state for state in actions if state[0] == "log" and is_goal(state[1])}
    return game.least_costs(actions, goals)[game.START]


@pytest.mark.parametrize("either", [False, True])
@pytest.mark.parametrize("demon", DEMONS)
@settings(max_examples=40)
@given(MAJORITIES, CHANCES)
def test_costs_equal_the_literal_game(demon, either, majority, chance):
    rule, needed = BeliefRule(*majority, demon), groups_to_conclude if either else groups_to_believe
    sides = (True, False) if either else (True,)
    expected = literal_cost(
        rule,
        {True: chance, False: 1 - chance},
        lambda log: max(map(log.count, sides)) >= rule.agree,
    )

    assert needed(rule, Interval.point(chance), EXACT) == (expected, expected)
    low, high = needed(rule, Interval.point(chance), ROUGH)
    assert low <= expected <= high <= low * (1 + Fraction(1, 10**15))


@pytest.mark.parametrize("needed", [groups_to_believe, groups_to_conclude])
@given(st.sampled_from(DEMONS), MAJORITIES, st.lists(CHANCES, min_size=3, max_size=3))
def test_a_range_of_chances_encloses_each_one(needed, demon, majority, chances):
    rule, (low, middle, high) = BeliefRule(*majority, demon), sorted(chances)
    cost, _ = needed(rule, Interval.point(middle), EXACT)
    least, most = needed(rule, Interval(low, high), ROUGH)

    assert least <= cost <= most


@pytest.mark.parametrize("demon", DEMONS)
@pytest.mark.parametrize(
    "chance", [Fraction(1, 7), Fraction(3**200, 2**318 + 1), Fraction(99, 100)]
)
def test_enclosures_are_tight_for_many_groups(demon, chance):
    rule = BeliefRule(45, 60, demon)
    exact, same = groups_to_believe(rule, Interval.point(chance), EXACT)
    low, high = groups_to_believe(rule, Interval.point(chance), ROUGH)

    assert low <= exact == same <= high < low * (1 + Fraction(1, 10**15))


def test_past_the_work_limit_abandons_is_still_enclosed(monkeypatch):
    rule, chance = BeliefRule(31, 40, "abandons"), Interval.point(Fraction(2, 5))
    exact, _ = groups_to_believe(rule, chance, EXACT)
    monkeypatch.setattr(attempts, "MOST_SWEEP_BITS", 0)
    monkeypatch.setattr(attempts, "MOST_TALLIES", 0)
    low, high = groups_to_believe(rule, chance, Precision(65, 0))

    assert 40 < low < exact < high < math.inf


@given(
    st.integers(0, 4), st.integers(1, 9), st.fractions(Fraction(51, 100), 1, max_denominator=100)
)
def test_a_vote_believes_when_a_majority_of_a_resample_likely_agrees(half, groups, level):
    voters = 2 * half + 1

    def support(agreeing):
        q = Fraction(agreeing, groups)
        votes = (v for v in itertools.product((0, 1), repeat=voters) if sum(v) > half)
        return sum(q ** sum(v) * (1 - q) ** (voters - sum(v)) for v in votes)

    agree = BeliefRule.of(Belief(voters, groups, level), "reruns").agree

    assert support(agree - 1) < level <= support(agree)


STATES = [state for state in itertools.product((1, 0, -1), repeat=2) if any(state)]


@given(
    MAJORITIES.filter(lambda majority: majority[1] <= 4),
    st.lists(st.integers(0, 3), min_size=4, max_size=4).filter(any),
    st.frozensets(st.sampled_from(STATES), min_size=1),
)
def test_several_claims_equal_the_literal_game(majority, weights, states):
    rule, goal = BeliefRule(*majority), Goal((2, 3), states)
    outcomes = itertools.product((True, False), repeat=2)
    cells = {cell: Fraction(w, sum(weights)) for cell, w in zip(outcomes, weights, strict=True)}

    def is_goal(log):
        sides = zip(*log, strict=True)
        return (
            tuple((s.count(1) >= rule.agree) - (s.count(0) >= rule.agree) for s in sides) in states
        )

    expected = literal_cost(rule, cells, is_goal)
    chances = [Interval.point(sum(p for c, p in cells.items() if c[i])) for i in (0, 1)]
    low, high = groups_to_reach(rule, goal, chances, ROUGH)

    assert groups_to_reach_jointly(rule, goal, cells) == (expected, expected)
    assert low <= expected <= high
