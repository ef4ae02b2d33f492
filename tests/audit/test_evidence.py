"""Reported columns, ties, test sets, edges and adaptive samplers."""

import numpy as np
import polars as pl
import pytest

import modalhpo
from modalhpo import InputError
from modalhpo.report.audit.screen import as_text
from tests.audit.logs import OPTIONS, log_of, normal, pair_of


def text_of(log, **options):
    return " ".join(modalhpo.audit(log, **OPTIONS | options).explain().split())


def test_the_reported_column_decides():
    log = log_of(J=normal(9, size=400), K=normal(0, size=400))
    log = log.with_columns(test=pl.col("score") + 20 * (pl.col("method") == "K"))
    pair = pair_of(log, report_on="test")
    assert (pair.leader, pair.verdict, pair.ties.holds) == ("K", "defended", True)
    assert pair_of(log, report_on="test", report_direction="lower").leader == "J"
    assert pair_of(log, report_on="test", margin=30).verdict == "equivalent"


def test_a_column_that_sounds_opposite_needs_its_direction():
    log = log_of(J=normal(1), K=normal(0)).with_columns(testLoss=-pl.col("score"))
    with pytest.raises(InputError, match="--report-direction"):
        pair_of(log, report_on="testLoss")
    assert pair_of(log, report_on="testLoss", report_direction="lower").leader == "J"
    assert "--report-direction lower" in text_of(log.rename({"testLoss": "t"}), report_on="t")


def test_text_in_the_reported_column_names_its_row():
    log = log_of(J=[1, 2], K=[3, 4]).with_columns(test=pl.Series(["1", "2", "oops", "3"]))
    with pytest.raises(InputError, match=r"position 2.*'oops'"):
        pair_of(log, report_on="test")


TIED = pl.DataFrame(
    {
        "method": list("JJJJKK"),
        "x": [1, 2, 3, 4, 1, 2],
        "score": [0.8, 0.8, 0.7, 0.69, 0.7, 0.1],
        "test": [0.9, 0.95, 0.5, 0.1, 0.6, 0.2],
    }
)


def test_the_model_that_breaks_a_claim_is_named():
    ties = pair_of(TIED, report_on="test").ties
    assert (ties.holds, ties.leader.count, ties.leader.best.settings) == (True, 2, {"x": 2})
    ties = pair_of(TIED, report_on="test", tie_tolerance=0.1).ties  # 0.8 - 0.1 is exactly 0.7
    assert (ties.holds, ties.leader.count, ties.leader.worst.settings) == (False, 3, {"x": 3})
    assert "broken by J's 0.5 (x 3;" in text_of(TIED, report_on="test", tie_tolerance=0.1)
    assert not pair_of(TIED, report_on="test", margin=0.3).ties.holds


def test_a_tied_model_without_a_value_breaks_the_claim():
    log = TIED.with_columns(pl.col("test").replace(0.6, None))
    assert not pair_of(log, report_on="test").ties.holds
    assert "K's missing value" in text_of(log, report_on="test")


@pytest.mark.parametrize(("lead", "clears"), [(0.043, True), (0.042, False)])
def test_a_lead_must_clear_the_error_of_both_scores(lead, clears):
    log = log_of(J=[0.5 + lead] * 100, K=[0.5] * 100)
    holdout = pair_of(log, test_size=10_000).holdout
    assert (round(float(holdout.error), 3), holdout.ahead, holdout.clears) == (0.021, "J", clears)
    assert ("does not clear" in text_of(log, test_size=10_000)) != clears


def test_studies_take_the_adaptive_bound_and_count_every_trial():
    log = log_of(J=[0.9] * 100, K=[0.5] * 100).with_columns(run=pl.int_range(200) % 10)
    holdout = pair_of(log, test_size=10_000, study="run").holdout
    assert (holdout.queries, round(float(holdout.error), 3), holdout.clears) == (200, 0.303, False)


def test_the_test_size_needs_a_metric_from_0_to_1():
    with pytest.raises(InputError, match="from 0 to 1"):
        pair_of(log_of(J=[90, 91], K=[80, 81]), test_size=100)


def test_cautions():
    x = np.r_[np.arange(50), np.arange(20)]
    score = np.r_[np.arange(50.0), -abs(np.arange(18) - 9), np.nan, np.nan]
    log = pl.DataFrame({"method": ["J"] * 50 + ["K"] * 20, "x": x, "score": score})
    log = log.with_columns(hours=1 + 2 * (pl.col("method") == "K"), test_score=0)
    text = text_of(log, cost="hours")
    for words in (
        "2 of K's 20 trials failed",
        "J had 50 trials and K 20",
        "3 hours for K and 1 for J",
        "J's best trial has x 49, at the top edge",
        "If you can, search above it.",
        "--report-on test_score",
    ):
        assert words in text
    assert "K's best trial has" not in text


def tuned(sampler, seed, gain=0.0, trials=25):
    optuna = pytest.importorskip("optuna")
    optuna.logging.set_verbosity("ERROR")
    noise = np.random.default_rng(seed)
    study = optuna.create_study(
        direction="maximize", sampler=getattr(optuna.samplers, sampler)(seed=seed)
    )

    def score(trial):
        return gain - (trial.suggest_float("x", -5, -1) + 3) ** 2 / 4 + noise.normal(0, 0.1)

    study.optimize(score, n_trials=trials)
    return study


def test_only_a_tuners_random_start_counts():
    studies = {"J": tuned("TPESampler", 0, trials=60), "K": tuned("RandomSampler", 1, trials=60)}
    result = modalhpo.audit(studies)
    assert (result.pairs[0].verdict, result.pairs[0].draws) == ("undecided", 10)
    assert "50 of the 60 trials of J are not independent" in " ".join(as_text(result).split())


def test_a_tuner_that_left_no_mark_is_not_taken_for_a_better_method():
    def unmarked(sampler, seed):
        study = tuned(sampler, seed, trials=60)
        return study.trials_dataframe(("number", "value", "params", "state"))

    bases, random = set(), unmarked("RandomSampler", 100)
    for seed in range(5):
        result = modalhpo.audit({"J": unmarked("TPESampler", seed), "K": random}, maximize="value")
        assert (result.pairs[0].reason, result.searches["K"].draws.count) == ("adaptive", 60)
        assert "study='rerun'" in as_text(result)
        bases.add(result.searches["J"].draws.basis)
    assert bases <= {"trend", "clustered"}


def test_repeated_studies_establish_a_real_lead():
    rows = [
        {"method": name, "run": run, "x": trial.params["x"], "score": trial.value}
        for name, gain, first in (("J", 0.5, 0), ("K", 0, 100))
        for run in range(10)
        for trial in tuned("TPESampler", first + run, gain, 12).trials
    ]
    pair = pair_of(pl.DataFrame(rows), study="run")
    assert (pair.verdict, pair.leader, pair.draws) == ("defended", "J", 10)


def test_a_short_tuned_search_crowds_where_its_scores_are_good():
    def basis(x, scale):
        score = -((x - 0.5) ** 2)
        trials = {"number": range(30), "value": score, "params_x": scale(x), "state": "COMPLETE"}
        logs = {name: pl.DataFrame(trials) for name in "JK"}
        return modalhpo.audit(logs, maximize="value").searches["J"].draws.basis

    even = np.random.default_rng(3).permutation(np.linspace(-1, 1, 30))
    for scale in (lambda x: x, lambda x: 10 ** (4 * x), lambda x: np.round(200 * x)):
        assert basis(0.5 + even / 2, scale) == "no trend"
        assert basis(0.5 + (even + even**3) / 4, scale) == "clustered"


def studies_of_a_grid():
    """Ten studies each of x from 0 to 9. The best x is 4 or 5."""
    run, x = np.divmod(np.arange(100), 10)
    score = run / 100 - abs(x - 4 - run % 2)
    log = log_of(J=score + 0.5, K=score)
    return log.with_columns(x=np.tile(x, 2), run=np.tile(run, 2))


def test_studies_that_end_at_one_configuration_are_separate_draws():
    pair = pair_of(studies_of_a_grid(), study="run", about="configurations")
    assert (pair.verdict, pair.draws) == ("defended", 10)
    assert pair_of(studies_of_a_grid(), study="run").verdict == "fragile"


def test_studies_are_reported_with_the_ranges_of_all_their_trials():
    result = modalhpo.audit(studies_of_a_grid(), **OPTIONS, study="run")
    assert (result.searches["J"].ranges, result.searches["J"].edges) == ({"x": (0, 9)}, ())
    assert result.pairs[0].flip.keeps == pair_of(studies_of_a_grid()).flip.keeps
    assert "J beats K, but only as configured here" in as_text(result)
    assert "with 20 studies in all" in result.to_markdown()


def test_more_trials_can_win_on_a_reported_column_although_the_most_do_not():
    log = log_of(J=[0] * 100, K=range(100)).with_columns(
        test=np.r_[[1] * 100, [0] * 60, [2] * 39, 0]
    )
    assert pair_of(log, report_on="test", trials=1).outspent_at == 2


def test_a_margin_is_no_advice_when_every_trial_failed():
    text = as_text(
        modalhpo.audit(log_of(J=[np.nan] * 30, K=[np.nan] * 30), **OPTIONS, failed="x >= 0")
    )
    assert "Every trial failed" in text
    assert "--margin" not in text


@pytest.mark.parametrize("marker", [None, -1, 1e9])
@pytest.mark.parametrize(("name", "percent"), [("score", 70), ("val_acc", 30)])
def test_per_cent_never_beats_better_fractions(marker, name, percent):
    ours = percent + np.linspace(-2, 2, 60)
    if marker:
        ours[::8] = marker
    log = log_of(J=ours, K=np.linspace(0.88, 0.92, 60)).rename({"score": name})
    pair = pair_of(log, maximize=name)
    assert (pair.verdict, pair.open) == ("undecided", [name])


def test_a_squared_error_may_be_thirty_times_another():
    log = log_of(J=np.linspace(0.28, 0.32, 60), K=np.linspace(9, 11, 60))
    pair = pair_of(log.rename({"score": "squared_error"}), maximize=None, minimize="squared_error")
    assert (pair.leader, pair.verdict) == ("J", "defended")
