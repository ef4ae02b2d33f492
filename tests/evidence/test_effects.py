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
