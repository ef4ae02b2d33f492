import gzip
import json
import math
import pickle
import shutil
from fractions import Fraction
from pathlib import Path

import pytest

import modalhpo
from modalhpo import InputError

optuna = pytest.importorskip("optuna")
PLAN = {"direction": "maximize", "trials": 2, "ratio": 1, "budget": 200, "seed": 7}
LAX_RECORD = json.loads(Path(__file__).with_name("plan_version_1.json").read_text())
RECORD = LAX_RECORD | {"groups": 6, "agree": 6}


def shifted(by):
    return lambda trial: by + trial.suggest_float("x", 0, 1)


def run(objectives=None, **options):
    return modalhpo.run_defended(objectives or {"a": shifted(2), "b": shifted(0)}, **PLAN | options)


def storage_with(record):
    storage = optuna.storages.InMemoryStorage()
    study = optuna.create_study(storage=storage, study_name="defended")
    study.set_user_attr("modalhpo:plan", record)
    return storage


def journal(name, folder):
    path = shutil.copy(Path(__file__).with_name(f"{name}_version_1.jsonl"), folder)
    return optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(path))


def stopping(after, objective, error=KeyboardInterrupt):
    calls = []

    def stopped(trial):
        calls.append(objective(trial))
        if len(calls) > after:
            raise error
        return calls[-1]

    return stopped


@pytest.mark.parametrize(("direction", "winner"), [("maximize", "a"), ("minimize", "b")])
def test_a_clear_lead_is_concluded(direction, winner):
    result = run(direction=direction)
    assert result and result.winner == winner
    assert str(result).startswith(f"defended: {winner} beats")
    assert json.loads(json.dumps(result.to_dict()))["pairs"][0]["wins"] == 6
    assert result.to_dict()["reason"] is None
    assert str(pickle.loads(pickle.dumps(result))) == str(result)
    assert str(result.design.plan).startswith("Run 6 groups")


def test_equal_methods_lead_to_abstention_and_draw_independently():
    result = run({"a": shifted(0), "b": shifted(0)}, budget=10**6)
    assert result.abstained and not result and result.winner is None
    assert "plan with chance and power" in str(result)
    scores = [*result.scores["a"], *result.scores["b"]]
    assert len(set(scores)) == len(scores)


@pytest.mark.parametrize(
    ("methods", "options"),
    [
        (2, {"trials": 10, "budget": 30}),
        (4, {"trials": 1, "budget": 5, "chance": 0.9, "power": 0.5}),
    ],
)
def test_equal_methods_rarely_give_a_winner_on_a_small_budget(methods, options):
    objectives = {f"m{i}": shifted(0) for i in range(methods)}
    results = [run(objectives, seed=seed, **options) for seed in range(40)]
    groups, agree = results[0].design.plan.groups, results[0].design.plan.agree
    ways = sum(math.comb(groups, wins) for wins in range(agree, groups + 1))
    assert methods * (methods - 1) * Fraction(ways, 2**groups) <= Fraction(1, 20)
    assert sum(map(bool, results)) <= 5  # at 1 in 20, more has a chance of 0.014


def test_a_plan_fitted_to_the_scores_of_a_seed_gets_other_trials():
    assert not set(run().scores["a"]) & set(run(margin=1).scores["a"])


def test_the_least_cost_is_rounded_down():
    result = run(ratio="1.3", budget=500)  # 536.6318...
    printed = str(result).split("costs at least ")[1].split()[0].replace(",", "")
    assert 500 < Fraction(printed) <= result.design.plan.deception_cost.low


def test_margins_are_exact_and_strict():
    objectives = {"a": lambda trial: 0.8, "b": lambda trial: 0.7}
    assert run(objectives, margin=0.1).pairs[0].verdict == "equivalent"
    assert run(objectives, margin=0.09).pairs[0].verdict == "defended"


@pytest.mark.parametrize("methods", [2, 4])
def test_the_guarantee_counts_both_methods_of_a_pair(methods):
    result = run({f"m{i}": shifted(2 * i) for i in range(methods)}, ratio="1.2", budget=500)
    groups, factor = result.design.plan.groups, Fraction("1.2") ** 4
    chance = factor / (1 + factor)
    assert 4 * (groups - 1) / chance ** (groups - 1) <= 500 < 4 * groups / chance**groups
    assert result.winner == f"m{methods - 1}"


def test_failures_lose_and_are_not_drawn_again():
    result = run({"a": stopping(0, shifted(9), OSError), "b": shifted(0)}, catch=OSError)
    assert (result.winner, result.failed("a"), len(result.scores["a"])) == ("b", 12, 12)
    assert run({"a": lambda trial: math.nan, "b": lambda trial: math.nan}, margin=1).abstained


@pytest.mark.parametrize("error", [KeyboardInterrupt, NameError])
def test_an_interrupted_run_resumes_to_the_same_scores(error):
    storage = optuna.storages.InMemoryStorage()
    with pytest.raises(error):
        run({"a": stopping(3, shifted(2), error), "b": shifted(0)}, storage=storage)
    told = []
    assert run(storage=storage, progress=lambda *now: told.append(now)).scores == run().scores
    assert (told[0], told[-1]) == ((6, 24), (24, 24))


def test_the_record_is_written_first_and_version_1_still_resumes():
    storage = optuna.storages.InMemoryStorage()

    def objective(trial):
        head = optuna.load_study(study_name="defended", storage=storage)
        assert head.user_attrs["modalhpo:plan"] == RECORD | {"version": 2}
        return 1

    run({"a": objective, "b": objective}, storage=storage)
    assert run(storage=storage_with(RECORD)).winner == "a"


def test_a_study_that_version_1_left_unfinished_resumes(tmp_path):
    """Its `a` has a score, a failure and an interrupted attempt, and its `b` has two scores."""
    storage = journal("study", tmp_path)
    scored, _, interrupted = optuna.load_study(study_name="defended/a", storage=storage).trials
    told = []
    result = run(storage=storage, progress=lambda done, _: told.append(done))
    assert (told[0], result.pairs[0].wins, result.failed("a")) == (4, 4, 1)
    assert result.scores["a"][:3:2] == [scored.value, 2 + interrupted.params["x"]]


@pytest.mark.parametrize(("name", "done"), [("finished", 16), ("unfinished", 6)])
def test_a_database_of_version_1_opens_whole(name, done, tmp_path):
    """Commit fe67959 wrote both, with no seed. The second ends in an interrupted attempt of `a`."""
    packed = Path(__file__).with_name(f"{name}_version_1.db.gz").read_bytes()
    (tmp_path / "runs.db").write_bytes(gzip.decompress(packed))
    url, told = f"sqlite:///{tmp_path}/runs.db", []
    stored = optuna.load_study(study_name="defended/a", storage=url).trials
    options = {"trials": 1, "budget": 2000, "seed": None, "storage": url}
    result = run(**options, progress=lambda *now: told.append(now))
    assert (told[0], told[-1], result.winner) == ((done, 16), (16, 16), "a")
    assert result.scores["a"][: len(stored)] == [2 + trial.params["x"] for trial in stored]
    assert result.to_dict()["plan"]["version"] == 1
    with pytest.raises(InputError, match="planned with a ratio"):
        run(**options | {"ratio": None, "budget": None})


def test_a_lax_stored_plan_resumes_as_stored_and_abstains(tmp_path):
    """It asks for 1 group of 1, and has 5 of its 20 scores."""
    storage, told = journal("lax", tmp_path), []
    stored = optuna.load_study(study_name="defended", storage=storage).user_attrs["modalhpo:plan"]
    result = run(storage=storage, trials=10, budget=30, progress=lambda *now: told.append(now))
    assert (told[0], told[-1], result.scores["a"][-1]) == ((5, 20), (20, 20), 2.0583708187031426)
    assert not result and (result.pairs[0].verdict, result.pairs[0].wins) == ("undecided", 1)
    assert result.to_dict().items() >= {"reason": "too lax", "plan": stored, "winner": None}.items()
    assert "too lax" in str(result) and "Proven" not in str(result)
    assert run(storage=storage, trials=10, budget=30, study_name="again").winner == "a"


def test_a_sound_stored_plan_resumes_and_concludes(tmp_path):
    """It asks for 10 groups of 12."""
    result = run(storage=journal("sound", tmp_path), trials=1, budget=1000, chance=0.9, power=0.8)
    assert (result.winner, result.design.plan.agree, result.pairs[0].wins) == ("a", 10, 12)
    assert result.scores["a"][-1] == 2.6994111805274885


def test_a_lax_plan_shows_no_equivalence():
    result = run(storage=storage_with(LAX_RECORD | {"margin": "9"}), margin=9)
    assert (result.pairs[0].verdict, result.pairs[0].close) == ("undecided", 4)


def test_a_plan_that_suits_one_pair_is_lax_for_three():
    record = RECORD | {"methods": ["a", "b", "c"], "budget": "1000"}
    objectives = {"a": shifted(4), "b": shifted(2), "c": shifted(0)}
    assert run(objectives, storage=storage_with(record), budget=1000).to_dict()["reason"]
    assert run(objectives, budget=1000).design.plan.groups == 7


def test_a_lax_plan_opens_where_no_sound_one_can_be_made():
    options = {"budget": 1, "chance": 0.501, "power": 0.5}
    with pytest.raises(InputError, match="more than 20,000 groups"):
        run(**options)
    record = RECORD | {key: str(value) for key, value in options.items()}
    assert run(storage=storage_with(record | {"groups": 1, "agree": 1}), **options).abstained


def test_a_lax_plan_cannot_be_edited_into_a_sound_one(tmp_path):
    storage = journal("study", tmp_path)
    optuna.load_study(study_name="defended", storage=storage).set_user_attr("modalhpo:plan", RECORD)
    with pytest.raises(InputError, match="trials of another plan"):
        run(storage=storage)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"version": 3}, "newer-plan"),
        ({"version": None}, "damaged-plan"),
        ({"budget": "100"}, "plan-changed"),
        ({"agree": 5}, "plan-changed"),
        ({"groups": 7, "agree": 7}, "plan-changed"),
        ({"groups": 3, "agree": 3}, "plan-changed"),
        ({"methods": ["a", "c"]}, "plan-changed"),
    ],
)
def test_another_plan_is_refused(change, code):
    with pytest.raises(InputError, match=code):
        run(storage=storage_with(RECORD | change))


def test_editing_the_record_or_a_range_afterwards_is_refused():
    storage = optuna.storages.InMemoryStorage()
    with pytest.raises(KeyboardInterrupt):
        run({"a": stopping(3, shifted(2)), "b": shifted(0)}, storage=storage)
    for low in (0.5, 1):
        narrowed = {"a": lambda trial, low=low: trial.suggest_float("x", low, 1), "b": shifted(0)}
        with pytest.raises(InputError, match="range-changed"):
            run(narrowed, storage=storage, catch=Exception)
    head = optuna.load_study(study_name="defended", storage=storage)
    head.set_user_attr("modalhpo:plan", RECORD | {"margin": "1"})
    with pytest.raises(InputError, match="trials of another plan"):
        run(storage=storage, margin=1)


def test_one_method_cannot_be_run_again_against_the_others_old_scores():
    storage = optuna.storages.InMemoryStorage()
    run(storage=storage, seed=None)
    optuna.delete_study(study_name="defended/b", storage=storage)
    with pytest.raises(InputError, match="missing-study"):
        run(storage=storage, seed=None)


@pytest.mark.parametrize(
    "options",
    [
        {"objectives": {"a": shifted(0)}},
        {"objectives": {"a": shifted(0), "b": lambda trial: None}},
        {"direction": "up"},
        {"trials": 0},
        {"margin": -1},
        {"catch": KeyboardInterrupt},
        {"storage": "runs.db"},
    ],
)
def test_bad_input(options):
    with pytest.raises(InputError):
        run(**options)


def test_the_studies_read_back_as_random_trials(tmp_path):
    name, url = "<a> '\x1b[31m\n", f"sqlite:///{tmp_path}/runs.db"

    def other(trial):  # one name with another kind of range
        return trial.suggest_categorical("x", [math.pi, 0]) * math.nan

    with pytest.raises(KeyboardInterrupt):
        run({name: stopping(1, shifted(2)), "b": other}, storage=url, seed=None)
    result = run({name: shifted(2), "b": other}, storage=url, seed=None)
    assert "\x1b" not in str(result)
    attempts = optuna.load_study(study_name="defended/<a> '\\x1b[31m\\n", storage=url).trials
    assert attempts[1].params == attempts[2].params != {}
    assert attempts[1].user_attrs == attempts[2].user_attrs
    methods = modalhpo.inspect(tmp_path / "runs.db", method="method").methods.values()
    assert [(m.trials, m.failed, m.independent) for m in methods] == [(12, 0, 12), (12, 12, 12)]
