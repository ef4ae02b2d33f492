"""`run_defended` without a ratio, and the audit of its storage."""

import gzip
import json
import math
import pickle
import random
import time
from pathlib import Path

import pytest

import modalhpo
from modalhpo import InputError

optuna = pytest.importorskip("optuna")
TPE = {"sampler": lambda seed: optuna.samplers.TPESampler(seed=seed, n_startup_trials=2)}


def shifted(by):
    return lambda trial: by + trial.suggest_float("x", 0, 1)


def run(objectives=None, **options):
    objectives = objectives or {"a": shifted(2), "b": shifted(0)}
    return modalhpo.run_defended(objectives, **{"direction": "maximize", "seed": 3} | options)


def interrupted(objectives, after, **options):
    calls = iter(range(after))

    def stopping(objective):
        def stopped(trial):
            score = objective(trial)
            if next(calls, None) is None:
                raise KeyboardInterrupt
            return score

        return stopped

    with pytest.raises(KeyboardInterrupt):
        run({name: stopping(objective) for name, objective in objectives.items()}, **options)


@pytest.fixture
def memory():
    return optuna.storages.InMemoryStorage()


@pytest.fixture
def journal(tmp_path):
    backend = optuna.storages.journal.JournalFileBackend(str(tmp_path / "runs.log"))
    return optuna.storages.JournalStorage(backend)


def test_a_clear_lead_ends_the_run_and_its_theory_checks(tmp_path):
    told, theory = [], tmp_path / "rule.mhpo"
    result = run(trials=3, emit_theory=theory, progress=lambda *now: told.append(now))
    facts = json.loads(json.dumps(result.to_dict()))
    assert (result.winner, facts["groups"], facts["pairs"][0]["about"]) == ("a", 8, "studies")
    assert told[-1] == (48, 600) and facts["plan"]["version"] == 2
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    assert theory.read_text() == result.theory and modalhpo.check(theory)
    theory.write_text(result.theory.replace("wins >= 8", "wins >= 6"))
    assert not modalhpo.check(theory)
    assert run(direction="minimize").winner == "b"


def test_a_run_ends_when_nothing_can_be_concluded_any_more():
    result = run({"a": shifted(0), "b": shifted(0)})
    assert not result and result.to_dict()["reason"] == "too close" and result.groups < 100


@pytest.mark.parametrize("options", [{"budget": "1.5x"}, {"overlap": "100%"}])
def test_lax_demands_do_not_let_luck_win(options):
    assert run(**options).groups >= 6


def test_methods_share_each_groups_seed_and_may_be_equivalent():
    def noise(trial):
        return random.Random(trial.user_attrs["seed"]).random()

    objectives = {"a": noise, "b": lambda trial: noise(trial) + 0.001}
    result = run(objectives, margin=0.002, seed=None, workers=3, claim="a within 0.002 of b")
    assert result and result.pairs[0].verdict == "equivalent"
    assert result.about(result.pairs[0]) == "configurations" and len(set(result.scores["a"])) == 8
    assert not run(objectives, margin=0.002, claim="b beats a")


def test_nothing_more_is_spent_on_a_beaten_method():
    told = []
    objectives = {"a": shifted(2), "b": shifted(2), "c": shifted(0), "d": shifted(0)}
    result = run(objectives, progress=lambda done, _: told.append(done))
    spent = {method: len(scores) for method, scores in result.scores.items()}
    assert spent["c"] == spent["d"] < 15 < spent["a"] and told[-1] == sum(spent.values())
    assert [pair.reason for pair in result.pairs] == ["too close", *[None] * 4, "beaten"]


@pytest.mark.parametrize("options", [{}, TPE])
def test_workers_do_not_change_the_result(options):
    def slow_when_good(trial):
        score = trial.suggest_float("x", 0, 1)
        time.sleep(score / 500)
        return score

    objectives = {"a": shifted(0.2), "b": slow_when_good}
    one, four = (run(objectives, trials=3, workers=n, **options).to_dict() for n in (1, 4))
    assert one == four and one["winner"] == "a"


def curve(by):
    def objective(trial):
        score = by + trial.suggest_float("x", 0, trial.suggest_int("top", 1, 3))
        for step in range(2):
            trial.report(score + step, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        return score

    return objective


def test_a_group_is_the_users_own_study_even_when_interrupted(memory):
    tuner = TPE | {"pruner": lambda seed: optuna.pruners.MedianPruner(n_startup_trials=1)}
    objectives, options = {"a": curve(9), "b": curve(0)}, {"trials": 5, "storage": memory} | tuner
    interrupted(objectives, 16, **options)
    result = run(objectives, **options)
    stored = optuna.load_study(study_name="defended/a", storage=memory).trials
    seed = next(trial.user_attrs["seed"] for trial in stored if trial.user_attrs["group"] == 1)
    own = optuna.create_study(direction="maximize", **{k: make(seed) for k, make in tuner.items()})
    own.optimize(curve(9), 5)
    expected = [t.value if t.state.name == "COMPLETE" else math.nan for t in own.trials]
    assert result.scores["a"][5:10] == pytest.approx(expected, nan_ok=True, abs=0)
    assert result.winner == "a" and result.failed("a") and "TPESampler and Median" in str(result)
    with pytest.raises(InputError, match="plan-changed"):
        run(objectives, trials=5, storage=memory)


def test_each_method_may_have_its_own_sampler():
    def choice(trial):
        return trial.suggest_int("x", 0, 2)

    grid = {"a": lambda seed: optuna.samplers.GridSampler({"x": [0, 1, 2]}, seed)}
    result = run({"a": choice, "b": lambda trial: 1.5}, trials=3, sampler=grid)
    assert result.winner == "a" and sorted(result.scores["a"][3:6]) == [0, 1, 2]


def test_a_range_may_depend_on_a_parameter_but_may_not_be_moved(memory):
    def objectives(scale):
        def dependent(trial):
            return 2 + trial.suggest_float("x", 0, scale * trial.suggest_float("top", 1, 2))

        return {"a": dependent, "b": shifted(0)}

    interrupted(objectives(1), 5, storage=memory)
    with pytest.raises(InputError, match="range-changed"):
        run(objectives(2), storage=memory)
    assert run(objectives(1), storage=memory).scores == run(objectives(1)).scores


def test_earlier_runs_of_the_same_methods_share_the_level(memory):
    interrupted({"a": shifted(0), "b": shifted(0)}, 2, storage=memory)
    run({"a": shifted(2), "c": shifted(0)}, storage=memory, study_name="other")
    second = run(storage=memory, study_name="second")
    assert second.to_dict()["level"] == 1 / 40 and second.groups > 8
    assert "1 earlier run" in str(second)
    assert run(storage=memory).to_dict()["level"] == 1 / 20


def broken(trial):
    raise OSError("no data")


def failing_in(groups, by):
    return lambda trial: (
        broken(trial) if trial.user_attrs["group"] in groups else shifted(by)(trial)
    )


@pytest.mark.parametrize(
    ("first", "by", "options"),
    [(1, 2, {}), (3, 2, {"trials": 3, "workers": 3}), (7, -2, {}), (5, -2, {"max_groups": 8})],
)
def test_no_winner_rests_on_a_method_that_broke_for_good(first, by, options, journal, tmp_path):
    objectives = {"a": failing_in(range(first, 1000), by), "b": shifted(0)}
    for _ in range(2):
        with pytest.raises(InputError, match=r"(?s)all-failed.*latest.*no data"):
            run(objectives, catch=OSError, storage=journal, **options)
        audit = modalhpo.audit(tmp_path / "runs.log", claim="b beats a")
        assert (audit.exit_status, audit.pairs[0].reason, audit.groups) == (3, "failing", first)
    mended = {"a": shifted(by), "b": shifted(0)}
    assert run(mended, storage=journal, **options).scores == run(mended, **options).scores


def test_a_fault_that_hits_every_method_is_forgotten_for_all(memory):
    objectives = {"a": failing_in(range(4, 100), 2), "b": failing_in(range(4, 100), 0)}
    with pytest.raises(InputError, match="all-failed"):
        run(objectives, catch=OSError, storage=memory)
    assert run(storage=memory).scores == run().scores


@pytest.mark.parametrize("max_groups", [6, 100])
def test_failures_count_once_the_method_scores_again(max_groups):
    objectives = {"a": failing_in({1, 3, 5, 6, 7}, -2), "b": shifted(0)}
    result = run(objectives, catch=OSError, max_groups=max_groups)
    assert result.winner == "b" and "of those, a only failed" in str(result)
    assert result.failed("a") == (3 if max_groups == 6 else 5)


def test_a_method_that_was_only_unlucky_gets_past_its_failures(memory):
    objectives = {"a": failing_in(range(7), -2), "b": shifted(0)}
    with pytest.raises(InputError, match="first 6 trials"):
        run(objectives, catch=OSError, storage=memory)
    assert run(objectives, catch=OSError, storage=memory).failed("a") == 7


def test_failures_are_forgotten_if_the_user_stops_the_run_to_mend_them(memory):
    def breaking(trial):
        if trial.user_attrs["group"] == 14:
            raise KeyboardInterrupt
        return failing_in(range(1, 100), 2)(trial)

    with pytest.raises(KeyboardInterrupt):
        run({"a": breaking, "b": shifted(0)}, catch=OSError, storage=memory)
    assert run(storage=memory).scores == run().scores


def test_an_outage_that_ends_by_itself_names_no_winner(memory):
    objectives = {"a": failing_in(range(1, 31), 2), "b": shifted(0)}
    with pytest.raises(InputError, match="30 trials of 'a' all failed before it recovered"):
        run(objectives, catch=OSError, storage=memory)
    assert run(storage=memory).scores == run().scores


def test_a_method_that_fails_often_loses():
    objectives = {"a": failing_in(set(range(100)) - set(range(0, 100, 8)), -2), "b": shifted(0)}
    assert run(objectives, catch=OSError).winner == "b"


def test_a_stored_run_that_ended_on_a_forfeit_keeps_its_verdict(tmp_path):
    """It was written before failures waited for the method's next score."""
    packed = Path(__file__).with_name("forfeit_version_2.db.gz")
    (database := tmp_path / "runs.db").write_bytes(gzip.decompress(packed.read_bytes()))
    audit = modalhpo.audit(database, claim="a beats b")
    assert audit and audit.groups == 8 and math.isnan(audit.scores["b"][-1])


def test_what_a_tuner_only_keeps_is_no_setting(memory):
    class Logging(optuna.samplers.TPESampler):
        def __init__(self, seed, log):
            super().__init__(seed=seed)
            self.log, self.started = log, len(log)

    def tuner(log, grid):
        grids = {"b": lambda seed: optuna.samplers.GridSampler({"x": grid}, seed=seed)}
        return {"sampler": {"a": lambda seed: Logging(seed, log), **grids}, "storage": memory}

    interrupted({"a": shifted(2), "b": shifted(0)}, 3, **tuner([], [0.1, 0.9]))
    assert run(**tuner(["earlier"], [0.9, 0.1])).winner == "a"


def test_a_tuners_settings_may_not_change(memory):
    def tuner(startup=2, patience=1):
        pruners = optuna.pruners
        return {
            "sampler": lambda seed: optuna.samplers.TPESampler(seed=seed, n_startup_trials=startup),
            "pruner": lambda seed: pruners.MedianPruner(n_warmup_steps=patience),
        }

    interrupted({"a": shifted(2), "b": shifted(0)}, 3, storage=memory, **tuner())
    with pytest.raises(InputError, match=r"sampler\.n_startup_trials 2, not 3"):
        run(storage=memory, **tuner(startup=3))
    with pytest.raises(InputError, match=r"pruner\.n_warmup_steps 1, not 5"):
        run(storage=memory, **tuner(patience=5))
    assert run(storage=memory, **tuner()).winner == "a"


def test_a_method_that_never_works_stops_the_run(memory):
    with pytest.raises(InputError, match="all-failed"):
        run({"a": broken, "b": shifted(0)}, catch=OSError)
    with pytest.raises(InputError, match=r"(?s)all-failed.*no data"):
        run({"a": broken, "b": broken}, catch=OSError, storage=memory)
    assert run(storage=memory).scores == run().scores


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"wins_needed": [3]}, "damaged-plan"),
        ({"wins_needed": "x"}, "damaged-plan"),
        ({"earlier_runs": -1}, "damaged-plan"),
        ({"wins_needed": [7]}, "trials of another plan"),
    ],
)
def test_an_edited_rule_is_refused(change, code, memory):
    record = run(storage=memory).design.record()
    head = optuna.load_study(study_name="defended", storage=memory)
    head.set_user_attr("modalhpo:plan", record | change)
    with pytest.raises(InputError, match=code):
        run(storage=memory)


@pytest.mark.parametrize(
    "options",
    [
        {"max_groups": 5},
        {"max_groups": 10**9},
        {"overlap": 0},
        {"budget": 1},
        {"workers": 0},
        {"chance": 0.8},
        {"ratio": 1},
        {"ratio": 1, "budget": 100, **TPE},
        {"sampler": optuna.samplers.RandomSampler()},
        {"sampler": lambda: None},
        {"pruner": {"z": optuna.pruners.NopPruner}},
        {"claim": "a beats b by 1"},
        {"claim": "a within 1 of b"},
    ],
)
def test_bad_input_leaves_no_plan(options, memory):
    with pytest.raises(InputError):
        run(storage=memory, **options)
    assert not memory.get_all_studies()


def test_the_audit_gives_the_runs_verdict_and_gates_alike(cli, tmp_path):
    path = tmp_path / "runs.db"
    result = run({"a": curve(9), "<b>": shifted(0)}, storage=f"sqlite:///{path}")
    assert modalhpo.audit(path).to_dict() == result.to_dict() | {"left_out": []}
    assert cli("audit", path, "--method", "method", "--study", "group").stdout == f"{result}\n"
    for claim, status in (("a beats <b>", 0), ("<b> beats all", 1), ("a beats <b> by 1", 2)):
        assert cli("audit", path, "--claim", claim).exit_code == status
    for asked in (["--margin", 1], ["--where", "x > 0.5"], ["--budget", "2x"], ["--trials", 2]):
        assert "stopped-by-rule" in cli("audit", path, *asked).stderr
    page, theory = tmp_path / "run.html", tmp_path / "run.mhpo"
    written = cli("audit", path, "--html", page, "--emit-theory", theory, "--markdown").stdout
    assert "| defended | 8 | 8 | 0 | 0 |" in written and theory.read_text() == result.theory
    assert "a beats &lt;b&gt;" in page.read_text()
    assert modalhpo.inspect(path, method="method").methods["a"].trials == 8


def test_the_audit_takes_the_latest_run_and_waits_for_its_end(journal, tmp_path):
    path = tmp_path / "runs.log"
    run(storage=journal)
    interrupted({"a": shifted(2), "b": shifted(0)}, 16, storage=journal, study_name="again")
    audit = modalhpo.audit(path, claim="a beats b")
    assert (audit.exit_status, audit.pairs[0].reason, audit.groups) == (3, "unfinished", 8)
    assert audit.left_out == ("defended",)
    assert modalhpo.audit(path, claim="a beats b", where='study_name == "defended"')


def test_no_test_for_a_fixed_size_is_put_to_such_trials(journal, tmp_path):
    pandas = pytest.importorskip("pandas")
    run(storage=journal)
    studies = [optuna.load_study(study_name=f"defended/{m}", storage=journal) for m in "ab"]
    tables = [s.trials_dataframe().assign(method=s.study_name) for s in studies]
    with pytest.raises(InputError, match="stopped-by-rule"):
        modalhpo.audit(pandas.concat(tables), method="method", maximize="value")
    with pytest.raises(InputError, match="missing-study"):
        modalhpo.audit(studies[0])
    (tmp_path / "t.mhpo").write_text(
        'log runs = "runs.log" { method method }\n'
        "search s from runs { a, b: random 1 }\nprocedure p { choose s }\n"
        "check c on p: chance(a beats b) > 1/2\n"
    )
    with pytest.raises(InputError, match="stopped-by-rule"):
        modalhpo.check(tmp_path / "t.mhpo")


@pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")
def test_a_sampler_must_use_its_seed():
    samplers = optuna.samplers
    for deaf in (lambda seed: samplers.TPESampler(seed=42), samplers.QMCSampler):
        with pytest.raises(InputError, match="whatever its seed"):
            run(sampler=deaf)
    assert run(sampler=lambda seed: samplers.QMCSampler(seed=seed, scramble=True), trials=2).groups


def test_hyperbands_brackets_do_not_follow_from_the_methods_name():
    names = set()

    def objective(trial):
        names.add(trial.study.study_name)
        return trial.suggest_float("x", 0, 1)

    result = run({"a": objective, "b": objective}, pruner=optuna.pruners.HyperbandPruner)
    assert len(names) == 2 * result.groups


def test_runs_that_diverge_are_not_alike():
    def diverging(score):
        return lambda trial: float("inf") if trial.user_attrs["group"] % 6 else score

    result = run({"a": diverging(0.1), "b": diverging(5)}, margin=0.01)
    assert result.pairs[0].verdict == "undecided"


def test_groups_that_all_repeat_speak_of_single_runs():
    assert "about single runs" in str(run({"a": lambda trial: 1, "b": lambda trial: 0}))


def test_failures_that_repeat_still_speak_of_single_runs_in_a_copy():
    def failing(score):
        return lambda trial: math.nan if trial.number % 2 else score

    result = run({"a": failing(1), "b": failing(0)}, trials=2)
    assert "about single runs" in str(result)
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
