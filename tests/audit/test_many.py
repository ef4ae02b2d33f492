"""Audits of many methods."""

import polars as pl

import modalhpo
from tests.reports.samples import log

OPTIONS = {"method": "method", "maximize": "score", "params": "lr,depth", "sampler": "random"}
NAMES = [f"m{number:02}" for number in range(20)]


def test_many_pairs_get_a_number_of_trials_at_which_a_lead_is_possible():
    frame = log(NAMES, trials=50, step=2)
    result = modalhpo.audit(frame, **OPTIONS)
    assert {pair.trials for pair in result.pairs} == {2} and result.ranking == NAMES[::-1]
    assert result.leads["m19"] == set(NAMES[:-1])
    assert not any(modalhpo.audit(frame, **OPTIONS, trials=5).leads.values())
    assert modalhpo.audit(frame, **OPTIONS, claim="m19 beats m18").pairs[0].trials == 5


def test_a_failed_gate_explains_the_closest_rival():
    result = modalhpo.audit(log(NAMES[:6], 6, step=2), **OPTIONS, claim="m05 beats all")
    assert not any(map(result.is_met, result.question.claims))
    assert (result.focus.leader, result.focus.other) == ("m05", "m04")
    screen = " ".join(str(result).split())
    assert "among so many pairs" in screen and "claim='m05 beats m04'" in screen
    hopeless = modalhpo.audit(log(NAMES[:6], 2, step=2), **OPTIONS)
    assert "so many pairs" not in " ".join(str(hopeless).split())


def test_a_method_that_always_crashes_comes_last_on_a_reported_column():
    frame = log("ABC", step=0).with_columns(test="score", status=pl.lit("ok"))
    failed = 'method == "A"'
    result = modalhpo.audit(frame, **OPTIONS, report_on="test", failed=failed)
    assert result.ranking[-1] == "A"
    gate = modalhpo.audit(frame, **OPTIONS, report_on="test", failed=failed, claim="B beats A")
    assert "Every trial of A failed" in str(gate) and not gate
