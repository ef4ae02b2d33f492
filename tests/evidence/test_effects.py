"""The effect and its interval, against enumeration and against the verdicts at each margin."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modalhpo.evidence import effects
from tests.audit.logs import log_of, normal, pair_of

SCORES = st.lists(st.integers(0, 30), min_size=1, max_size=6)


@given(SCORES, SCORES, st.integers(1, 2))
def test_the_estimate_is_the_median_difference_of_the_bests(j, k, trials):
    pair = pair_of(log_of(J=j, K=k), trials=trials, trust="score")
    bests = ([max(draw) for draw in product(side, repeat=trials)] for side in (j, k))
    expected = np.median([a - b for a, b in product(*bests)])
    assert pair.effect.estimate == (expected if pair.leader == "J" else -expected)


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 4), st.booleans())
def test_the_lower_end_is_the_greatest_margin_that_is_established(seed, trials, minimize):
    random = np.random.default_rng(seed)
    sign = -1 if minimize else 1
    log = log_of(J=sign * random.integers(60, 99, 40), K=sign * random.integers(10, 59, 50))
    options = {"trials": trials, "sampler": "random"} | (
        {"maximize": None, "minimize": "score"} if minimize else {}
    )
    low = pair_of(log, **options).effect.low
    assert pair_of(log, **options, margin=low - 0.5).overlap is not None
    assert pair_of(log, **options, margin=low).overlap is None


def test_thinning_a_long_law_only_widens_the_interval_a_little(monkeypatch):
    log = log_of(J=normal(1, size=900) + np.arange(900) * 1e-7, K=normal(0, size=900))
    exact = pair_of(log).effect
    monkeypatch.setattr(effects, "_MOST_VALUES", 200)
    thinned = pair_of(log).effect
    assert (
        exact.low - 0.02 < thinned.low <= exact.low
        and exact.high <= thinned.high < exact.high + 0.02
    )
    assert thinned.estimate == pytest.approx(exact.estimate, abs=0.005)


def test_too_few_trials_rule_nothing_out():
    effect = pair_of(log_of(J=[5, 6, 7], K=[1, 2, 3])).effect
    assert (effect.estimate, effect.low, effect.high) == (4, None, None)


def test_one_diverged_score_costs_no_precision():
    log = log_of(J=normal(0.003, 0.001) / 1000 + 1e-6, K=[*np.zeros(99), -1e300])
    assert pair_of(log, trials=1).effect.estimate == pytest.approx(4e-6, rel=1e-3)


def median_lead(j, k, trials, paired):
    """Each trial is (score, reported value), and a failure is minus infinity in both."""
    if paired:
        groups = [
            tuple(zip(*g, strict=True)) for g in product(zip(j, k, strict=True), repeat=trials)
        ]
    else:
        groups = product(product(j, repeat=trials), product(k, repeat=trials))
    return np.median([max(ours)[1] - max(theirs)[1] for ours, theirs in groups])


@pytest.mark.parametrize("paired", [None, "split"])
@pytest.mark.parametrize("column", [None, "accuracy", "loss"])
def test_the_estimate_on_a_reported_column_and_on_pairs(paired, column):
    j, k = [(9, 60), (14, 31), (20, 47), (27, 52), (35, 90)], [(8, 2), (1, 23), (12, 7), (3, 15)]
    j = j[:4] if paired else j
    scores, values = zip(*j, *k, strict=True)
    log = log_of(J=scores[: len(j)], K=scores[len(j) :]).with_columns(
        accuracy=np.array(values), loss=100 - np.array(values), split=np.r_[: len(j), :4]
    )
    trials = 1 if paired and column else 2
    direction = {"accuracy": "higher", "loss": "lower"}.get(column)
    pair = pair_of(log, trials=trials, paired=paired, report_on=column, report_direction=direction)
    sides = [[(s, v if column else s) for s, v in side] for side in (j, k)]
    assert (pair.leader, pair.effect.estimate) == ("J", median_lead(*sides, trials, paired))


@pytest.mark.parametrize(
    ("j", "k", "estimate"),
    [
        ([5, 7, 20], [1, 1, np.nan], 19),
        ([5, 7, 20], [1, np.nan, np.nan], None),
        ([5, 20, np.nan], [1, 1, 1], 4),
        ([5, 20, -np.inf], [1, 1, 1], 4),
    ],
)
def test_a_failure_is_infinitely_far_behind(j, k, estimate):
    assert pair_of(log_of(J=j, K=k), trials=1).effect.estimate == estimate


def test_nobody_is_ahead_of_a_missing_reported_value():
    log = log_of(J=normal(9, size=12), K=normal(0, size=12))
    for known, low in ((12, 4), (4, None)):
        values = np.r_[[5] * 12, [1] * known, [np.nan] * (12 - known)]
        effect = pair_of(log.with_columns(accuracy=values), report_on="accuracy").effect
        assert effect.low == low


def paired_log(gains):
    hard = 100 * np.arange(len(gains))
    return log_of(J=hard + gains, K=hard).with_columns(split=np.r_[hard, hard])


@pytest.mark.parametrize(("pairs", "ends"), [(5, (None, None)), (6, (1, 6)), (12, (3, 10))])
def test_the_interval_of_pairs_is_the_sign_tests(pairs, ends):
    """At 2.5% each way, a margin must be beaten in 6 of 6 pairs, or in 10 of 12."""
    effect = pair_of(paired_log(np.arange(pairs) + 1), paired="split", sampler="grid").effect
    assert (effect.low, effect.high) == ends


def test_the_interval_of_several_pairs_a_group_starts_where_the_lead_is_lost():
    log = paired_log(np.random.default_rng(0).permutation(30) + 1)
    options = {"paired": "split", "sampler": "grid", "trials": 2}
    low = pair_of(log, **options).effect.low
    assert pair_of(log, **options, margin=low - 0.5).overlap is not None
    assert pair_of(log, **options, margin=low).overlap is None


def test_a_tuners_trials_rule_out_no_margin():
    effect = pair_of(log_of(J=[5] * 9, K=[1] * 9), sampler="adaptive").effect
    assert (effect.estimate, effect.low, effect.high) == (4, None, None)


@pytest.mark.parametrize("unit", [1e-20, 1e20])
def test_the_effect_keeps_its_digits_in_any_unit(unit):
    log = log_of(J=[3.123456789 * unit] * 2, K=[-1 * unit] * 2)
    assert pair_of(log).effect.estimate / unit == pytest.approx(4.123456789, rel=1e-10)


@pytest.mark.parametrize("paired", [None, "split"])
def test_the_interval_rests_on_subsets_of_distinct_trials(paired):
    """Five groups need 92.5% of all subsets of four. Only 6.8% lie within J's worst eleven."""
    log = log_of(J=range(1, 21), K=[0] * (28 if paired else 20))
    log = log.with_columns(split=np.r_[:20, : len(log) - 20])
    assert (
        pair_of(log, paired=paired, trials=4, sampler="grid", trust="split,score").effect.low == 12
    )


def test_values_that_only_one_method_has_are_no_pairs():
    log = log_of(J=[3] * 9, K=[2] * 9).with_columns(split=np.r_[:9, 4:13])
    assert pair_of(log, paired="split", trust="split").effect.low is None


@pytest.mark.parametrize("paired", [None, "split"])
def test_the_leaders_failures_leave_no_lower_end_and_the_others_do(paired):
    def effect(j, k, **options):
        log = log_of(J=j, K=k).with_columns(split=np.r_[:12, :12], test=np.r_[j, k])
        found = pair_of(log, paired=paired, sampler="grid", **options).effect
        return found.estimate, found.low

    assert effect([5] * 8 + [np.nan] * 4, [2] * 12) == (3, None)
    assert effect([5] * 12, [2] * 8 + [np.nan] * 4) == (3, 3)
    assert effect([5] * 12, [2] * 8 + [np.nan] * 4, report_on="test")[1] is None


def test_thinning_rounds_each_method_against_the_lead(monkeypatch):
    logs = log_of(J=[200] * 99, K=range(2, 101)), log_of(J=range(200, 299), K=[2] * 99)
    exact = [pair_of(log, trials=1, sampler="grid").effect for log in logs]
    monkeypatch.setattr(effects, "_MOST_VALUES", 7)
    for log, whole in zip(logs, exact, strict=True):
        thinned = pair_of(log, trials=1, sampler="grid").effect
        assert thinned.low <= whole.low and whole.high <= thinned.high


def test_a_penalty_in_most_trials_costs_no_precision():
    log = log_of(
        J=[*normal(0.34, 0.005, 270), *[-3e38] * 330], K=[*normal(0.3, 0.005, 270), *[-3e38] * 330]
    )
    effect = pair_of(log).effect
    assert 0.03 < effect.low < effect.estimate == 0.04 < effect.high < 0.05
