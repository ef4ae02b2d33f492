"""The kinds of claim, the gate, equal costs, and the agreement of the audit with its theory."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modalhpo
from modalhpo import InputError
from tests.audit.logs import OPTIONS, log_of, normal, pair_of

LOG = log_of(J=normal(6), K=normal(0), L=normal(0.1))


@pytest.mark.parametrize(
    ("claim", "status"),
    [
        ("J beats all", 0),
        ("J beats all by 2", 0),
        ("L beats all", 1),
        ("K no worse than L by 3", 0),
        ("J is no worse than K by 0.5", 0),
        ("K no worse than J by 3", 1),
        ("K no worse than L by 0.2", 3),
        ("K within 3 of L", 0),
        ("J within 3 of K", 1),
        ("K within 0.2 of L", 3),
    ],
)
def test_a_claim_gates_the_result_and_its_theory(claim, status, tmp_path):
    LOG.write_csv(tmp_path / "a.csv")
    result = modalhpo.audit(
        tmp_path / "a.csv", **OPTIONS, claim=claim, emit_theory=tmp_path / "a.mhpo"
    )
    assert (result.exit_status, bool(result)) == (status, status == 0)
    assert modalhpo.check(tmp_path / "a.mhpo").ok == (status == 0)
    assert ("is not met" in str(result)) == bool(status)


def test_a_claim_of_closeness_needs_a_margin():
    with pytest.raises(InputError, match="needs a margin"):
        modalhpo.audit(LOG, **OPTIONS, claim="K no worse than L")


def test_closeness_must_last_at_larger_counts():
    log = log_of(J=[*normal(0, 0.1, 197), 9, 9.1, 9.2], K=normal(0, 0.1, 200))
    assert pair_of(log, margin=1).verdict == "undecided"
    assert pair_of(log, margin=1, trials=5).verdict == "equivalent"
    assert not modalhpo.audit(log, **OPTIONS, claim="K no worse than J by 1")
    assert modalhpo.audit(log, **OPTIONS, claim="J no worse than K by 1")


def test_at_equal_cost_the_cheaper_method_gets_more_trials(tmp_path):
    log = log_of(J=normal(0.2, size=200), K=normal(0, size=2000))
    log.with_columns(hours=1 + 9.5 * (pl.col("method") == "J")).write_csv(
        path := tmp_path / "a.csv"
    )
    options = OPTIONS | {"cost": "hours", "trials": 1, "emit_theory": tmp_path / "a.mhpo"}
    assert modalhpo.audit(path, **options).pairs[0].leader == "J"
    result = modalhpo.audit(path, **options, equal_cost=True, claim="K beats J")
    assert (bool(result), result.pairs[0].counts) == (True, {"J": 1, "K": 10})
    assert modalhpo.check(tmp_path / "a.mhpo").ok and "10 trials of K to 1" in str(result)
    with pytest.raises(InputError, match="needs --cost"):
        pair_of(log, equal_cost=True)


def test_no_odds_are_printed_that_the_log_cannot_support():
    text = modalhpo.audit(log_of(J=normal(9, size=30), K=normal(0, size=30)), **OPTIONS).explain()
    # Ten groups that all agree leave the other method about a quarter of them.
    assert "K may win as often as 1 rerun in 3.9" in text and "whole search" not in text


CHOICES = [
    {},
    {"average_repeats": True},
    {"study": "seed"},
    {"paired": "seed", "study": "seed"},
    {"paired": "seed", "study": "seed", "about": "configurations"},
    {"params": "x,seed"},
    {"report_on": "test"},
    {"where": "x > 1"},
]


@settings(max_examples=30)
@given(
    st.integers(0, 9999),
    st.sampled_from([(1, 14), (12, 6), (40, 1)]),
    st.sampled_from(CHOICES),
    st.sampled_from(["J beats K", "J beats K by 1", "K no worse than J by 4", "J within 4 of K"]),
)
def test_the_checker_passes_the_gate_exactly_when_the_audit_does(
    tmp_path_factory, seed, shape, choice, claim
):
    random, (configurations, seeds) = np.random.default_rng(seed), shape
    size, folder = configurations * seeds, tmp_path_factory.mktemp("gate")
    score = np.r_[random.normal(random.uniform(0, 5), 1, size), random.normal(0, 1, size)].round(2)
    log = {
        "method": np.repeat(["J", "K"], size),
        "x": np.repeat(2 + random.random(2 * configurations).round(5), seeds),
        "seed": np.tile(np.arange(seeds), 2 * configurations),
        "score": score,
        "test": (score + random.normal(0, 0.3, 2 * size)).round(2),
    }
    pl.DataFrame(log).write_csv(folder / "a.csv")
    result = modalhpo.audit(
        folder / "a.csv", **OPTIONS | choice, claim=claim, emit_theory=folder / "a.mhpo"
    )
    assert modalhpo.check(folder / "a.mhpo").ok == bool(result)
    assert len(str(result).splitlines()) <= 25


def test_reruns_fail_the_theory_as_they_fail_the_gate_at_any_overlap(tmp_path):
    log_of(J=normal(9, size=10), K=normal(0, size=10)).write_csv(path := tmp_path / "seeds.csv")
    options = {"method": "method", "maximize": "score", "params": "none", "overlap": "100%"}
    options |= {"claim": "J beats K", "emit_theory": tmp_path / "t.mhpo"}
    for about, passes in ((None, False), ("configurations", True)):
        assert bool(modalhpo.audit(path, **options, about=about)) == passes
        assert bool(modalhpo.check(tmp_path / "t.mhpo")) == passes
