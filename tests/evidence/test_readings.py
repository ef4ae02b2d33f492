"""Each doubt names its column, and each side's option settles it, in the audit and in a theory."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import modalhpo
from experiments.traps import basic, varied
from experiments.traps.making import XY, drawn, joined, reseeded, tuned
from modalhpo import InputError
from modalhpo.evidence.names import higher_is_better

REPORTS = Path(__file__).parents[1] / "cases" / "reports"
LEADS = ("defended", "fragile")


def audited(log, **options):
    objective = {} if "minimize" in options else {"maximize": "score"}
    return modalhpo.audit(log, method="method", **objective, **options)


def ambiguous(make):
    """The first log of that kind whose plain reading has a winner."""
    for seed in range(20):
        log, options = make(np.random.default_rng(seed))
        if (pair := audited(log, **options).pairs[0]).reason == "ambiguous":
            return log, options, pair
    raise AssertionError("no log was ambiguous")


@pytest.mark.parametrize(
    ("make", "column"),
    [
        (basic.only_the_best_exported, "trial"),
        (basic.only_the_fine_sweep, "x"),
        (basic.output_folder_among_the_parameters, "output_dir"),
        (basic.seed_among_the_parameters, "trainer.seed"),
        (basic.one_data_split_for_each_method, "split_seed"),
        (basic.two_corpora_in_unequal_shares, "corpus"),
        (basic.percent_against_fractions, "score"),
        (basic.crashes_logged_as_zero_loss, "loss"),
        (varied.longer_studies_for_one_method, "rerun"),
        (varied.metric_renamed_halfway, "val"),
        (varied.bad_splits_left_out, "split"),
    ],
)
def test_a_doubt_is_named_and_trust_settles_it(make, column, tmp_path):
    log, options, pair = ambiguous(make)
    assert column in pair.open and column in str(audited(log, **options))
    log.to_csv(tmp_path / "log.csv", index=False)
    claim, theory = f"{pair.leader} beats {pair.other}", tmp_path / "a.mhpo"
    for trust, verdict in (((), "unknown"), (pair.open, "holds")):
        result = audited(
            tmp_path / "log.csv", **options, trust=trust, claim=claim, emit_theory=theory
        )
        assert (result.pairs[0].verdict in LEADS) == bool(trust)
        lead = modalhpo.check(theory)[f"{pair.leader}_leads_{pair.other}"]
        assert lead.verdict == verdict and (trust or column in " ".join(lead.story))


def test_readings_that_agree_are_not_mentioned():
    log, options = basic.percent_against_fractions(np.random.default_rng(0))
    log.loc[log.method == "J", "score"] += 30
    log.loc[log.method == "K", "score"] -= 0.3
    log.loc[log.method == "J", "score"] -= 25
    result = audited(log, **options)
    assert (result.pairs[0].verdict, result.pairs[0].open) == ("defended", [])
    assert (
        len(result.pairs[0].judged.contest.wins.readings) == 2
        and "per cent" not in result.explain()
    )


def test_declaring_failures_gives_the_other_reading():
    log, options, _ = ambiguous(basic.crashes_logged_as_zero_loss)
    result = audited(log, **options, failed="loss == 0")
    assert result.inspection.methods["J"].failed == (log.loss == 0).sum()
    assert result.pairs[0].reason != "ambiguous"


def test_a_perfect_accuracy_is_no_placeholder():
    random = np.random.default_rng(0)
    j = drawn(random, "J", 60)
    log = joined(j.assign(score=np.where(j.score > 0.7, 1.0, j.score)), drawn(random, "K", 60))
    assert audited(log, **XY).pairs[0].verdict == "defended"


def test_seeds_of_one_configuration_are_at_most_fragile_unless_that_is_the_question():
    random = np.random.default_rng(0)
    frames = (
        reseeded(random, m, pd.DataFrame({"x": [x], "y": [0]}), 12)
        for m, x in (("J", 0.3), ("K", 1))
    )
    log = joined(*frames)
    for overlap in ("90%", "100%"):
        (pair,) = audited(log, **XY, overlap=overlap).pairs
        assert (pair.verdict, pair.about, pair.trials) == ("fragile", "configurations", 1)
    assert audited(log, **XY, about="configurations").pairs[0].verdict == "defended"


def test_a_condition_on_a_phase_precedes_the_design_check_and_one_on_a_parameter_follows_it():
    random = np.random.default_rng(0)
    j = joined(
        tuned(random, "J", 60, 0.1).assign(phase="tuned"),
        drawn(random, "J", 60, 0.1, phase="random"),
    )
    log = joined(j, drawn(random, "K", 60, phase="random"))
    assert audited(log, **XY).pairs[0].reason == "adaptive"
    assert audited(log, **XY, where='phase == "random"').pairs[0].verdict in LEADS
    assert audited(log, **XY, where="x < 0").pairs[0].reason == "adaptive"
    both = 'phase == "random" and (x < -0.5 or x > 0) and score > 0.6'
    assert audited(log, **XY, where=both).pairs[0].verdict in LEADS


def test_a_declared_sampler_overrides_the_spread_but_no_record():
    log, options = basic.declared_random_with_a_prior(np.random.default_rng(0))
    assert audited(log, **XY).pairs[0].reason == "adaptive"
    assert audited(log, **options).pairs[0].verdict == "defended"
    honest, _ = basic.random_search(np.random.default_rng(1))
    assert audited(honest, **XY, sampler="adaptive").pairs[0].reason == "adaptive"
    pruned = honest.assign(state=np.where(np.arange(200) % 5, "complete", "pruned"))
    assert audited(pruned, **XY, sampler="random").pairs[0].reason == "adaptive"


@pytest.mark.parametrize("edited", [True, False])
def test_a_range_that_is_edited_voids_a_random_search_and_a_dependent_one_does_not(edited):
    optuna = pytest.importorskip("optuna")
    optuna.logging.set_verbosity("ERROR")

    def study(seed, gain):
        def score(trial):
            wide = (
                trial.number < 30
                if edited and gain
                else trial.suggest_categorical("wide", [True, False])
            )
            return gain - trial.suggest_float("x", 0, 1 if wide else 0.9)

        made = optuna.create_study(
            direction="maximize", sampler=optuna.samplers.RandomSampler(seed)
        )
        made.optimize(score, 60)
        return made

    result = modalhpo.audit({"J": study(0, 2), "K": study(1, 0)}, sampler="random")
    assert result.pairs[0].verdict == ("undecided" if edited else "defended")
    assert ("range of 'x' was changed" in " ".join(str(result).split())) == edited


@pytest.mark.parametrize(
    ("name", "higher"),
    [
        ("error_rate", False),
        ("val/Loss", False),
        ("top1_error", False),
        ("top-1 acc", True),
        ("neg_mean_squared_error", True),
        ("negAccuracy", False),
        ("f1", True),
        ("error_reduction", None),
        ("accuracy_drop", None),
        ("false_negative_error", None),
        ("score", None),
    ],
)
def test_what_a_metrics_name_says(name, higher):
    assert higher_is_better(name) is higher


def test_a_theory_is_refused_where_the_audit_is(tmp_path):
    log, _ = basic.metric_under_another_name(np.random.default_rng(0))
    log.assign(loss=1 - log.x**2).to_csv(tmp_path / "a.csv", index=False)

    def check(settings):
        (
            tmp_path / "a.mhpo"
        ).write_text(f"""log l = "a.csv" {{ method method  params x, y  {settings} }}
            search s from l {{ J, K: random 1 }}  procedure p {{ choose s }}
            check c on p: chance(J beats K) > 1/2""")
        return modalhpo.check(tmp_path / "a.mhpo")

    for settings, words in (
        ("maximize score", "'val_score'"),
        ("maximize loss", "`minimize loss`"),
    ):
        with pytest.raises(InputError, match=words):
            check(settings)
    assert check('maximize score  failed method == "K"').ok
    assert not check("maximize loss  trust loss").ok


def report(cli, name, options):
    result = cli("audit", REPORTS / name, *shlex.split(options), "--json")
    return result.exit_code, json.loads(result.stdout)


def test_a_direction_against_the_name_is_refused(cli):
    name, options = "error_rate_maximized.csv", "--method learner --params min_node"
    status, found = report(cli, name, f"{options} --maximize error_rate")
    assert (status, found["error"]["code"]) == (2, "wrong-direction")
    for way, leader in (
        ("--minimize error_rate", "forest"),
        ("--maximize error_rate --trust error_rate", "stump"),
    ):
        (pair,) = report(cli, name, f"{options} {way}")[1]["pairs"]
        assert (pair["leader"], pair["verdict"]) == (leader, "defended")


def test_folds_are_not_taken_for_a_curve(cli):
    name, options = (
        "folds_logged_as_steps.json",
        "--method model --maximize cv_accuracy --params lr",
    )
    status, found = report(cli, name, f"{options} --claim 'last_lucky beats even'")
    assert status == 3 and found["pairs"][0]["next"][0]["command"].endswith("--step mean")
    (pair,) = report(cli, name, f"{options} --step mean")[1]["pairs"]
    assert (pair["leader"], pair["verdict"]) == ("even", "defended")
    assert pair["effect"]["estimate"] == pytest.approx(0.857 - 0.804, abs=0.002)


def test_deleted_runs_do_not_win(cli):
    status, found = report(
        cli,
        "deleted_runs_in_export.csv",
        "--method model --minimize loss --claim 'boosted beats forest'",
    )
    assert (status, found["set_aside"], found["pairs"][0]["leader"]) == (
        1,
        {"deleted": 32},
        "forest",
    )


def test_lucky_seeds_do_not_hide_a_better_mean(cli):
    name, options = (
        "lucky_seeds_hide_better_mean.csv",
        "--method algo --maximize reward --claim 'steady beats erratic'",
    )
    status, found = report(cli, name, options)
    assert status == 3 and found["pairs"][0]["next"][0]["command"].endswith("--average-repeats")
    assert report(cli, name, f"{options} --average-repeats")[0] == 0
