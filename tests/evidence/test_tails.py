"""The tests behind a verdict, at their edges and against the numbers in docs/confidence.md."""

import math
from fractions import Fraction

import numpy as np
import pytest
from scipy import stats

from modalhpo.evidence import bounds, signs, tails
from modalhpo.evidence.fresh import holm
from tests.evidence.test_bounds import HALF, RISK, masses, setting, table_of, tail_bound

STEP, TINY = Fraction(1, tails.STEPS), Fraction(1, 10**400)
KEEPING = Fraction(9, 10)


def found(sample, count, keeping=KEEPING, claim="J beats K", risk=RISK):
    family, fresh = setting(sample, count, keeping, claim)
    return fresh.tests_in(fresh.readings[0], family, risk)


def apart(size, other_size=None):
    """Every trial of J beats every trial of K."""
    return table_of([1] * size, [0] * (other_size or size))


@pytest.mark.parametrize(("share", "groups"), [(1, 1), (1, 7), (Fraction(4, 5), 30), (HALF, 9)])
def test_all_that_lies_below_the_bound_is_ruled_out_and_no_more(share, groups):
    bound = tails.mean_at_least(Fraction(share), groups, RISK)
    assert tails.rules_out(bound - STEP, share, groups, RISK)
    assert not tails.rules_out(bound, share, groups, RISK)


def test_one_group_that_is_won_rules_out_the_chances_below_the_risk():
    assert RISK - STEP < tails.mean_at_least(Fraction(1), 1, RISK) <= RISK
    assert tails.share_needed(1, Fraction(3, 5)) == pytest.approx(5 / 6)


@pytest.mark.parametrize("groups", range(1, 13))
def test_rounding_never_passes_a_test_that_fails_by_a_hair(groups):
    for chance in (Fraction(1, 4), HALF, Fraction(5, 8)):
        risk = chance**groups * (1 - Fraction(1, 10**30))
        assert not tails.rules_out(chance - STEP, Fraction(1), groups, risk)
        short = masses(groups, chance)[0] * (1 - Fraction(1, 10**30))
        assert tails.count_at_least(groups, chance, short) == 0


@pytest.mark.parametrize("groups", [5, 12, 40])
def test_the_share_that_is_needed_meets_the_inequality(groups):
    share = Fraction(tails.share_needed(groups, RISK))
    assert tail_bound(HALF, share, groups) == pytest.approx(RISK, rel=1e-6)


def test_nothing_is_established_without_groups_or_at_a_risk_that_doubles_cannot_hold():
    for groups, risk in ((0, RISK), (5_000, TINY)):
        assert tails.mean_at_least(Fraction(1), groups, risk) == 0
        assert tails.share_needed(groups, risk) == math.inf
    assert tails.count_at_least(5_000, HALF, TINY) == 0


def test_the_count_of_an_impossible_or_a_certain_event():
    assert [tails.count_at_least(10, Fraction(chance), RISK) for chance in (0, 1)] == [0, 10]


def test_the_sign_tests_bound_is_the_last_chance_that_the_exact_test_rules_out():
    """At these risks the tail of n wins of n is a hair too great at 1/2, which doubles miss."""
    for draws in range(1, 12):
        risk = 2 * HALF**draws - Fraction(1, 10**30)
        assert signs.chance_won(draws, draws, risk) == HALF - STEP
    assert signs.chance_won(0, 9, RISK) == 0
    assert signs.chance_won(1, 1, RISK) == math.floor(RISK / 2 / STEP) * STEP


def test_if_no_record_is_enough_one_win_more_than_the_draws_is_needed():
    assert [signs.wins_needed(draws, RISK) for draws in (0, 5, 6)] == [1, 6, 6]


@pytest.mark.parametrize(
    "test",
    [bounds.SignTest(20, 20, 2 * RISK, KEEPING), bounds.SubsetTest(Fraction(1), 20, RISK, KEEPING)],
)
def test_a_weighting_multiplies_the_chance_of_losing(test):
    expected = 1 - (1 - 0.05 ** (1 / 20)) / 0.9
    assert test.bound() == pytest.approx(expected, abs=1e-8)
    assert test.exceeds(Fraction(expected - 1e-6)) and not test.exceeds(Fraction(expected + 1e-6))


@pytest.mark.parametrize(
    ("size", "count", "claim", "power"),
    [
        (30, 1, "J beats K", 2),
        (799, 2, "J beats K", 3),
        (30, 3, "J beats K or K beats J", 6),
        (30, 30, "J beats K or K beats J", 60),
    ],
)
def test_by_densities_a_method_costs_r_if_it_hurts_and_else_r_to_the_k(size, count, claim, power):
    (test,) = found(apart(size), count, claim=claim)
    assert (test.keeps, test.risk, test.groups) == (KEEPING**power, RISK, size // count)
    assert not test.parts


@pytest.mark.parametrize(
    ("size", "count", "risk"), [(800, 2, RISK), (100, 3, RISK), (100, 7, Fraction(1, 4))]
)
def test_two_trims_drop_the_leaders_best_rows_and_the_others_worst(size, count, risk):
    deep, shallow = risk / 5, min(6 * risk, (1 + risk) / 2)
    levels = {shallow: risk / 2, deep: (risk - deep - (1 - shallow) * risk / 2) / (shallow - deep)}
    expected = []
    for shortfall, level in levels.items():
        ours, theirs = (int(stats.binom.ppf(float(shortfall / 2), n, 0.9)) for n in (size, 900))
        expected.append(
            ({"J": range(ours), "K": range(900 - theirs, 900)}, ours // count, level, 1)
        )
    tests = found(apart(size, 900), count, risk=risk)
    assert [(test.parts, test.groups, test.risk, test.keeps) for test in tests] == expected


def test_a_search_that_cannot_be_narrowed_is_not_trimmed():
    (test,) = found(apart(30), 3, keeping=1)
    assert (test.keeps, test.risk, test.groups, test.parts) == (1, RISK, 10, {})


@pytest.mark.parametrize(("count", "power"), [(1, 2), (2, 3)])
def test_the_growth_that_is_needed_is_that_of_a_log_which_would_pass(count, power):
    """All groups are won, so R of them establish the R-th root of the risk."""
    family, fresh = setting(apart(4), count, KEEPING)
    groups = math.ceil(math.log(0.05) / math.log(1 - 0.9**power / 2))
    assert fresh.growth_needed(family, RISK) == Fraction(groups, 4 // count)
    assert setting(table_of([0, 1], [0, 1]))[1].growth_needed(family, RISK) is None


def test_a_log_that_is_to_grow_is_trimmed_as_the_longer_one_would_be():
    family, fresh = setting(apart(200), 2, KEEPING)
    for growth, trims in ((3, 0), (4, 2)):
        tests = bounds.tests(family, fresh.claim, RISK, Fraction(growth))
        assert sum(bool(test.parts) for test in tests) == trims


def test_the_bound_is_that_of_the_weakest_reading():
    """J's rows always beat K's, but its means never do, since each has a failure."""
    family, fresh = setting(table_of([9, 9, 9, None] * 30, [1] * 120, x=np.repeat(range(60), 4)))
    plain, *others = fresh.readings
    assert fresh.is_usual(family, RISK, [plain]) and not fresh.is_usual(family, RISK)
    assert {test.share for other in others for test in fresh.tests_in(other, family, RISK)} == {0}


@pytest.mark.parametrize(
    ("chances", "parts"),
    [
        ([], 1),
        ([0.5], 1),
        ([0.02, 0.5], 1),
        ([0.03, 0.04], 2),
        ([0.01, 0.02, 0.5], 1),
        ([0.01, 0.03, 0.5], 2),
        ([0.02, 0.02, 0.02], 3),
        ([0.01, 0.01, 0.01], 1),
    ],
)
def test_holm_shares_the_risk_among_the_questions_that_are_left(chances, parts):
    assert holm(chances, lambda chance, level: chance <= level, RISK) == RISK / parts


def test_a_weighting_that_can_hide_nearly_all_trials_leaves_no_bound():
    family, fresh = setting(apart(40), 40, Fraction(1, 5), "J beats K and best(J) == 1")
    tests = bounds.tests(family, fresh.claim, RISK, Fraction(10_000))
    assert all(test.keeps < STEP for test in tests)


def test_a_method_that_may_help_a_claim_is_doubted_as_a_leader():
    sample = table_of([5] * 4, [1] * 4, trial=[0, 1, 2, 9, 0, 1, 2, 3])
    for claim, readings in (("J beats K", 2), ("best(J) == 5", 2), ("K beats J", 1)):
        assert len(setting(sample, claim=claim)[1].readings) == readings


def test_reruns_of_one_configuration_show_nothing_of_other_searches():
    sample = table_of([5] * 30, [1] * 30, x=[0] * 60)
    for keeping, is_usual in ((1, True), (KEEPING, False)):
        family, fresh = setting(sample, keeping=keeping)
        assert fresh.is_usual(family, RISK) == is_usual
