import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from modalhpo.base.errors import InputError
from modalhpo.chances import budgets
from modalhpo.chances.boundaries import Boundary
from modalhpo.chances.budgets import CostAndChance, best_chance
from modalhpo.chances.demons import BeliefRule, chance_of_belief, groups_to_believe
from modalhpo.chances.goals import BudgetedGoal, Goal, groups_to_reach
from modalhpo.chances.precision import Precision
from modalhpo.logic.arrays import Numbers
from modalhpo.logic.intervals import Interval
from modalhpo.logic.tails import exact_tail, tails
from tests.chances.expansion import Reader, tail

EXACT, ROUGH, DOUBLES = Precision(400, 10**9), Precision(64, 0), Precision(64, 0, 0)
QUICK = settings(max_examples=120, deadline=None, derandomize=True)
chances = st.fractions(0, 1, max_denominator=7)
demons = st.sampled_from(["reruns", "abandons", "cherry_picks"])


@st.composite
def readers(draw):
    """Any set of tallies at all, however odd."""
    within, only = draw(st.integers(1, 5)), draw(st.booleans())
    tallies = [(w, n) for w in range(6) for n in range(6 - w) if w + n > 1 and (only or w > n)]
    marked = draw(st.sets(st.sampled_from(tallies), max_size=6))
    marked = {
        (n, w) if not only and draw(st.integers(0, 5)) == 5 else (w, n) for w, n in sorted(marked)
    }
    reader = Reader(lambda wins, losses: (wins, losses) in marked, within, only)
    return reader, Boundary.of(np.vectorize(reader.holds), within, only)


@st.composite
def games(draw):
    """A reader, its rule, a goal, and the endings that meet it."""
    demon = draw(demons)
    if draw(st.integers(0, 3)):
        reader, boundary = draw(readers())
        rule = BeliefRule.stopping(boundary, demon)
    else:
        groups = draw(st.integers(1, 5))
        agree = draw(st.integers(groups // 2 + 1, groups))
        reader = Reader(lambda w, n: w + n == groups and w >= agree, groups, False)
        rule = BeliefRule(agree, groups, demon)
    wanted = (1, -1) if not reader.only and draw(st.booleans()) else (1,)
    return reader, rule, Goal((2,), frozenset((side,) for side in wanted)), wanted


def within(value, bounds):
    return bounds.low <= value <= bounds.high


@QUICK
@given(games(), chances)
def test_chances_and_costs_equal_the_expansion(game, q):
    reader, rule, goal, wanted = game
    point, cost = Interval.point(q), reader.cost(q, wanted, rule.demon)
    assert chance_of_belief(rule, point, EXACT) == Interval.point(reader.chance(q, (1,)))
    assert groups_to_reach(rule, goal, [point], EXACT) == (cost, cost)
    rough = groups_to_reach(rule, goal, [point], ROUGH)
    assert within(cost, rough)
    assert rough.high <= rough.low * (1 + 1e-8)


@QUICK
@given(games(), st.lists(chances, min_size=3, max_size=3).map(sorted), st.integers(0, 7))
def test_bounds_over_a_range_hold_inside_it(game, three, budget):
    reader, rule, goal, wanted = game
    q, span = three[1], Interval(three[0], three[2])
    assert within(reader.chance(q, (1,)), chance_of_belief(rule, span, ROUGH))
    assert within(reader.cost(q, wanted, rule.demon), groups_to_reach(rule, goal, [span], ROUGH))
    offers = [CostAndChance(Fraction(1), span)]
    reached = best_chance(BudgetedGoal(goal, Fraction(budget), rule), offers, offers, ROUGH)
    assert within(reader.reach([(1, q)], wanted, rule.demon, budget), reached)


@QUICK
@given(
    games(),
    st.lists(st.tuples(st.sampled_from([1, 2, Fraction(3, 2)]), chances), min_size=1, max_size=2),
    st.integers(0, 8),
)
def test_reach_equals_the_expansion(game, searches, budget):
    reader, rule, goal, wanted = game
    searches = searches[:1] if rule.demon == "cherry_picks" else searches
    offers = [CostAndChance(Fraction(cost), Interval.point(q)) for cost, q in searches]
    gamble = BudgetedGoal(goal, Fraction(budget), rule)
    truth = reader.reach(searches, wanted, rule.demon, budget)
    assert best_chance(gamble, offers, offers, EXACT) == (truth, truth)
    rough = best_chance(gamble, offers, offers, ROUGH)
    assert within(truth, rough)
    assert rough.high - rough.low < 1e-12


@pytest.mark.parametrize("demon", ["reruns", "abandons"])
def test_a_budget_past_the_work_limit_is_enclosed(demon, monkeypatch):
    rule = BeliefRule.stopping(Boundary.of(lambda w, n: (w >= 5 + n) & (n < 2), 7, True), demon)
    gamble, offers = (
        BudgetedGoal(Goal.believe(2), Fraction(300), rule),
        [CostAndChance(Fraction(1), Interval.point(Fraction(1, 3)))],
    )
    truth = best_chance(gamble, offers, offers, EXACT).low
    monkeypatch.setattr(budgets, "MOST_STEPS", 2e5)
    bounds = best_chance(gamble, offers, offers, ROUGH)
    assert within(truth, bounds)
    assert 0 < bounds.high - bounds.low < 0.2


@settings(QUICK, max_examples=40)
@given(
    games(),
    st.lists(st.tuples(st.integers(1, 2), chances), min_size=1, max_size=2),
    st.integers(0, 60),
)
def test_the_price_of_abandoning_bounds_the_reach(game, searches, budget):
    _, rule, goal, _ = game
    reach = BudgetedGoal(goal, Fraction(budget), replace(rule, demon="abandons"))
    offers = [CostAndChance(Fraction(cost), Interval.point(q)) for cost, q in searches]
    truth, _ = best_chance(reach, offers, offers, EXACT)

    assert within(truth, budgets._by_price(reach, offers, ROUGH)[1])


def test_a_long_budget_for_a_long_log_is_enclosed_closely():
    reach = BudgetedGoal(Goal.believe(2), Fraction(10**6), BeliefRule(620, 1000, "abandons"))
    offers = [CostAndChance(Fraction(1), Interval.point(Fraction(1, 2)))]
    low, high = best_chance(reach, offers, offers, DOUBLES)

    assert 0 < low < high < 1.01 * low


def test_a_cost_that_rises_with_the_chance_is_not_taken_to_fall():
    """One loss ends this run at once, but a near miss takes all its groups."""
    boundary = Boundary.of(
        lambda wins, losses: (losses == 0) & (wins == 9) | (wins == 1) & (losses == 1), 9, True
    )
    rule = BeliefRule.stopping(boundary, "reruns")
    half, most = (boundary.reruns(False).at(q) for q in (Fraction(1, 2), Fraction(4, 5)))
    assert half < most
    assert not rule.cost_falls


@settings(QUICK, max_examples=25)
@given(
    st.integers(120, 200),
    st.sampled_from(["majority", "one side", "two sides"]),
    st.booleans(),
    st.sampled_from([Fraction(n, 1000) for n in (1, 100, 500, 625, 900, 999)]),
    st.sampled_from([DOUBLES, ROUGH]),
)
def test_sweeps_that_skip_rare_runs_enclose_the_exact_cost(groups, kind, either, q, precision):
    """These runs are long enough for some tallies to be out of likely reach."""
    rule = BeliefRule(groups * 2 // 3, groups, "abandons")
    if kind != "majority":
        boundary = Boundary.of(lambda w, n: w >= 12 + 2 * n, groups, kind == "one side")
        rule = BeliefRule.stopping(boundary, "abandons")
    bounds = groups_to_believe(rule, Interval.point(q), precision, either)
    exact = groups_to_believe(rule, Interval.point(q), EXACT, either)

    assert exact.is_point and within(exact.low, bounds)
    assert bounds.high - bounds.low <= bounds.low / 10**10


def test_both_beliefs_at_once_are_an_error_only_where_a_run_can_come():
    assert Boundary.of(lambda wins, _: wins >= 3, 10, False).belief.at(Fraction(1, 2)) == 0.5
    with pytest.raises(InputError, match="wins = 1 and losses = 1"):
        Boundary.of(lambda wins, losses: (wins >= losses) & (wins + losses > 1), 10, False)


@QUICK
@given(st.integers(0, 7), st.fractions(-1, 9, max_denominator=2), chances)
def test_tail_equals_the_expansion(draws, least, q):
    truth = tail(draws, least, q)
    assert exact_tail(Fraction(draws), least, q) == truth
    column, _ = tails(*(Numbers.of([Fraction(x)]) for x in (draws, least, q)), None)
    assert column.low[0] <= truth <= column.high[0]
    assert column.at(0) == truth


@settings(QUICK, max_examples=25)
@given(st.integers(100, 1500), st.floats(0, 1), st.fractions(0, 1, max_denominator=1000))
def test_long_tails_are_enclosed_closely(draws, share, q):
    assume(0 < q < 1)
    arguments = Fraction(draws), Fraction(math.floor(share * draws)), q
    column, _ = tails(*(Numbers.of([x]) for x in arguments), None)
    assert column.low[0] <= exact_tail(*arguments) <= column.high[0]
    assert column.high[0] <= column.low[0] * (1 + 1e-10) + 1e-280
