"""The bounds for fresh trials, against exact references and by their exact error rates."""

import math
from collections import Counter
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from modalhpo.analyses.log_options import selection_of, sources_of
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.searches import AllowedDraws, Pool, SearchFamily
from modalhpo.checking.procedures.caveats import sample_notes
from modalhpo.evidence import bounds, tails
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.samples import Sample
from modalhpo.evidence.slopes import is_lead, slopes
from modalhpo.evidence.surprise import rise_together
from modalhpo.language.theories import parse_formula
from modalhpo.logs.trials import Origin

RISK, HALF = Fraction(1, 20), Fraction(1, 2)
risks = st.sampled_from([Fraction(1, n) for n in (2, 5, 20, 40, 4200, 10**9)])
scores = st.lists(st.one_of(st.none(), st.integers(0, 4)), min_size=1, max_size=7)


def table_of(j, k, x=None, **columns):
    rows = {
        "method": ["J"] * len(j) + ["K"] * len(k),
        "x": list(range(len(j) + len(k))) if x is None else x,
        "score": [math.nan if score is None else float(score) for score in (*j, *k)],
    }
    # These logs are made by hand, and would fail the design check.
    selection = selection_of(
        method="method", maximize="score", params="x", sampler="random", trust="score"
    )
    return Sample.read(sources_of(pl.DataFrame(rows | columns)), selection)


def setting(sample, count=1, keeping=1, claim="J beats K", freedom="weighting"):
    pools = [Pool.of(sample.table, name, sample.table.rows_of(name)) for name in "JK"]
    freedom = freedom if keeping < 1 else None
    family = SearchFamily(
        tuple(AllowedDraws(pool, count, freedom, Fraction(keeping)) for pool in pools)
    )
    grids = frozenset("JK" if count is None else "")
    return family, Fresh(sample, GroupClaim.of(parse_formula(claim), pools), grids)


def chance_at_least(family, fresh, risk):
    return fresh.at_least(family, risk)


def chance_exceeds(family, fresh, risk, chance):
    found = bounds.tests(family, fresh.claim, risk, Fraction(1))
    return all(test.exceeds(chance) for test in found)


def masses(size, chance):
    return [math.comb(size, j) * chance**j * (1 - chance) ** (size - j) for j in range(size + 1)]


def tail_bound(chance, share, groups):
    """The inequality as it is written, in exact arithmetic."""
    law, wins = masses(groups, chance), groups * share
    return min(
        [Fraction(1)]
        + [
            sum((j - h) * law[j] for j in range(h + 1, groups + 1)) / (wins - h)
            for h in range(groups)
            if h < wins
        ]
    )


def best(values):
    return max(-math.inf if value is None else value for value in values)


@given(st.fractions(0, 1, max_denominator=500), st.integers(1, 25), risks)
def test_the_bound_is_the_inequality_solved_and_rounded_down(share, groups, risk):
    bound = tails.mean_at_least(share, groups, risk)
    assert bound == 0 or tail_bound(bound, share, groups) <= risk
    assert tail_bound(bound + Fraction(2, tails.STEPS), share, groups) > risk


@pytest.mark.parametrize("groups", [3_000, 500_000])
def test_long_samples_agree_with_scipy(groups):
    bound = float(tails.mean_at_least(Fraction(3, 5), groups, RISK))
    counts = np.arange(groups * 3 // 5)
    excess = np.cumsum(stats.binom.sf(np.arange(groups), groups, bound)[::-1])[::-1]
    assert (excess[counts] / (groups * 0.6 - counts)).min() == pytest.approx(0.05, rel=1e-5)


@given(st.integers(1, 60), st.integers(1, 99), risks)
def test_the_count_is_the_binomial_quantile(size, percent, risk):
    count, law = (
        tails.count_at_least(size, Fraction(percent, 100), risk),
        masses(size, Fraction(percent, 100)),
    )
    assert sum(law[:count]) <= risk < sum(law[: count + 1]) * (1 + Fraction(1, 10**5))


@given(scores, scores, st.integers(1, 3), risks)
def test_the_statistic_is_the_share_of_all_pairs_of_subsets(j, k, count, risk):
    if all(score is None for score in j + k):
        return
    won = [best(a) > best(b) for a, b in product(combinations(j, count), combinations(k, count))]
    groups = min(len(j), len(k)) // count
    expected = tails.mean_at_least(Fraction(sum(won), len(won)), groups, risk) if groups else 0
    found = chance_at_least(*setting(table_of(j, k), count), risk)
    assert found <= expected and found == pytest.approx(expected, abs=1e-8)


@given(st.integers(0, 999), st.integers(1, 5), st.sampled_from([100, 97, 90, 60]), risks)
def test_the_quick_test_agrees_with_the_bound(seed, count, percent, risk):
    random = np.random.default_rng(seed)
    table = table_of(random.normal(1.5, 1, 60), random.normal(0, 1, 70))
    family, claim = setting(table, count, Fraction(percent, 100))
    bound = chance_at_least(family, claim, risk)
    assert not chance_exceeds(family, claim, risk, bound)
    assert not bound or chance_exceeds(family, claim, risk, bound - Fraction(1, 10**6))
    stricter = setting(table, count, Fraction(percent - 5, 100))
    assert chance_at_least(*stricter, risk) <= bound


@pytest.mark.parametrize("count", [1, 2, 3, 5])
@pytest.mark.parametrize("split", ["J", "K"])
@pytest.mark.parametrize("keeping", [Fraction(1), Fraction(9, 10)])
def test_the_exact_error_rate_is_within_the_risk_in_the_hardest_case(count, split, keeping):
    """One method is constant and the other has two scores, so every sample can be listed."""
    size, wrong = 40, 0.0
    if split == "J":  # the worst weighting drops J's high scores
        low = float(keeping) * 0.5 ** (1 / count)
        high = 1 - low
    else:  # and K's low ones
        high = float(keeping) * (1 - 0.5 ** (1 / count))
    for highs in range(size + 1):
        mixed, constant = [2] * highs + [0] * (size - highs), [1] * size
        table = table_of(*((mixed, constant) if split == "J" else (constant, mixed)))
        if chance_exceeds(*setting(table, count, keeping), RISK, HALF):
            wrong += stats.binom.pmf(highs, size, high)
    assert 0 < wrong <= RISK


@pytest.mark.parametrize("count", [1, 2, 3])
def test_no_weighting_raises_the_chance_of_losing_by_more_than_the_stated_factor(count):
    keeping, values = Fraction(3, 4), range(3)
    allowed = setting(table_of([1] * 4, [1] * 4), count, keeping)[0].per_method[0]
    keeps = bounds._kept(allowed, 1) * bounds._kept(allowed, -1)

    def loses(j, k):
        pairs = list(product(product(j, repeat=count), product(k, repeat=count)))
        return Fraction(sum(max(a) <= max(b) for a, b in pairs), len(pairs))

    samples = list(combinations_with_replacement(values, 4))[:: 1 if count < 3 else 3]
    ratios = [
        loses(j[:3], k[1:]) / loses(j, k) for j, k in product(samples, samples) if loses(j, k)
    ]
    assert keeping / keeps < max(ratios) <= 1 / keeps


@pytest.mark.parametrize("risk", [Fraction(1, n) for n in (2, 3, 20, 1000)] + [Fraction(99, 100)])
def test_the_two_trims_spend_exactly_the_risk(risk):
    (shallow, second), (deep, first) = bounds._rungs(risk)
    assert 0 < deep < shallow < 1 and second <= first
    assert deep + (shallow - deep) * first + (1 - shallow) * second == risk


@pytest.mark.parametrize(
    ("claim", "maximize", "expected"),
    [
        ("J beats K by 1", True, {"J": 1, "K": -1}),
        ("not J beats K", False, {"J": -1, "K": 1}),
        ("J beats K -> K beats L", True, {"J": -1, "K": 1, "L": -1}),
        ("J beats K or K beats J", True, {"J": 0, "K": 0}),
        ("J beats K <-> true", True, {"J": 0, "K": 0}),
        ("best(J) > best(K)", True, {"J": 1, "K": 0}),  # K's failure makes it false
        ("best(J) > best(K)", False, {"J": 0, "K": 1}),
        ("not -2 * best(J) < 1", True, {"J": -1}),
        ("best(J) == 1", True, {"J": 0}),
        ("best(J).test > 1", True, {"J": 0}),
    ],
)
def test_slopes_come_from_the_form(claim, maximize, expected):
    assert slopes(parse_formula(claim), maximize) == expected


@pytest.mark.parametrize(
    ("claim", "expected"),
    [
        ("J beats K by 1", True),
        ("not J beats K", False),
        ("J beats K by -1", False),
        ("best(J).test > best(K).test + 1", True),
        ("not best(J) <= best(K)", True),
        ("best(J).test <= best(K).test + 1", False),
        ("best(J) > 0.9", False),
    ],
)
def test_a_lead_is_known_by_its_form(claim, expected):
    assert is_lead(parse_formula(claim)) == expected


def test_a_column_that_follows_the_score_in_the_sample_is_not_taken_as_monotone():
    j, k = list(range(200, 300)), list(range(100))
    table = table_of(j, k, test=j + k)
    found = chance_at_least(
        *setting(table, 5, Fraction(9, 10), "best(J).test > best(K).test"), RISK
    )
    assert found == pytest.approx(1 - (1 - 0.05 ** (1 / 20)) / 0.9**10, abs=1e-6)


def test_a_search_longer_than_the_log_gets_no_bound():
    family, claim = setting(table_of([5, 6, 7], [1, 2, 3, 4]), 4)
    assert chance_at_least(family, claim, RISK) == 0
    assert any(
        "cannot speak for a search of 4" in note for note in sample_notes(claim.sample, family)
    )


def test_a_claim_about_no_method_is_certain():
    assert chance_at_least(*setting(table_of([1], [2]), claim="1 < 2"), RISK) == 1


def test_many_seeds_of_few_configurations_count_as_few():
    table = table_of([5] * 120, [1] * 120, x=[0, 1, 2] * 80)
    assert chance_at_least(*setting(table), RISK) == pytest.approx(0.05 ** (1 / 3), abs=1e-6)


def test_one_configuration_has_only_its_rows():
    table = table_of([5] * 30, [1] * 60, x=[0] * 30 + list(range(20)) * 3)
    assert chance_at_least(*setting(table), RISK) == pytest.approx(0.05 ** (1 / 20), abs=1e-6)


def test_means_alone_establish_nothing():
    table = table_of([0] * 80 + [9] * 20, [5] * 100, x=[0] * 80 + list(range(1, 121)))
    assert chance_at_least(*setting(table), RISK) < Fraction(1, 5)


def test_a_mean_with_a_failure_fails():
    table = table_of([9, 9, 9, None] * 30, [1] * 120, x=np.repeat(range(60), 4))
    assert chance_at_least(*setting(table), RISK) == 0


def test_a_grid_has_as_many_groups_as_its_least_repeated_point_has_seeds():
    table = table_of([5] * 6 + [0] * 9, [1] * 16, x=[0] * 6 + [1] * 9 + [0, 1] * 8)
    family, claim = setting(table, None)
    assert chance_at_least(family, claim, RISK) == pytest.approx(0.05 ** (1 / 6), abs=1e-6)
    assert any("its own points" in note for note in sample_notes(claim.sample, family))
    assert chance_at_least(*setting(table, None, HALF, freedom="box"), RISK) == 0
    nearly_all = setting(table, None, Fraction(9, 10), freedom="box")
    assert chance_at_least(*nearly_all, RISK) == chance_at_least(family, claim, RISK)


def test_only_trials_marked_independent_count():
    table = table_of(range(100, 140), range(40))
    table.table.origin[:] = Origin.INDEPENDENT
    table.table.origin[8:40] = Origin.ADAPTIVE
    family, claim = setting(table)
    assert chance_at_least(family, claim, RISK) == pytest.approx(0.05 ** (1 / 8), abs=1e-6)
    assert next(sample_notes(table, family)).startswith("32 of the 40 trials of 'J'")


def test_one_trial_queued_by_hand_does_not_spoil_an_unmarked_search():
    table = table_of(range(100, 140), range(40))
    table.table.origin[0] = Origin.ADAPTIVE
    assert chance_at_least(*setting(table), RISK) == pytest.approx(0.05 ** (1 / 39), abs=1e-6)


@given(st.lists(st.tuples(st.integers(0, 6), st.integers(0, 4)), min_size=3, max_size=40))
def test_the_trend_test_is_spearmans(pairs):
    x, y = np.array([(a, a // 2 + b) for a, b in pairs]).T
    varies = len(Counter(x)) > 1 and len(Counter(y)) > 1
    expected = varies and stats.spearmanr(x, y).statistic * math.sqrt(len(x) - 1) > stats.norm.isf(
        0.025
    )
    assert (rise_together(x, y) < 0.025) == expected


def test_a_grid_with_too_many_boxes_establishes_nothing(monkeypatch):
    asked = setting(table_of([1] * 20, [0] * 20, x=[0, 1] * 20), None, HALF, freedom="box")
    assert chance_at_least(*asked, RISK) > HALF
    monkeypatch.setattr(bounds, "MOST_GRID_BOXES", 2)
    assert chance_at_least(*asked, RISK) == 0


def test_a_grid_with_an_adaptive_trial_establishes_nothing():
    table = table_of([1] * 20, [0] * 20, x=[0] * 40)
    table.table.origin[:] = Origin.INDEPENDENT
    table.table.origin[0] = Origin.ADAPTIVE
    for count, is_established in [(1, True), (None, False)]:
        assert (chance_at_least(*setting(table, count), RISK) > 0) == is_established
