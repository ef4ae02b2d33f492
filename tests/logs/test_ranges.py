"""Where a log records that a parameter's range changed."""

import json
import sqlite3
from contextlib import closing

import optuna
import pytest
from optuna.distributions import FloatDistribution
from optuna.samplers import GridSampler, RandomSampler

from modalhpo.logic.selection import Source
from modalhpo.logs.sources import read_logs
from tests.logs import made


def ranges(data):
    logs = [named.log for named in read_logs([Source(data)], curves=False)]
    return [{heading: codes.tolist() for heading, codes in log.ranges.items()} for log in logs]


def searched(storage, extents):
    study = optuna.create_study(storage=storage, sampler=RandomSampler(0))
    for extent in extents:
        trial = study.ask()
        trial.suggest_categorical("batch", [16, 64])
        trial.suggest_int("depth", 1, 9)
        if extent:
            trial.suggest_float("learning  rate", **extent)
        study.tell(trial, 1.0)
    return study


WIDE, NARROW = {"low": 1, "high": 9}, {"low": 1, "high": 3}


@pytest.mark.parametrize("form", ["db", "log", "study"])
def test_optuna_records_each_trials_range(tmp_path, form):
    path = tmp_path / f"a.{form}"
    storage = f"sqlite:///{path}" if form == "db" else None
    if form == "log":
        backend = optuna.storages.journal.JournalFileBackend(str(path))
        storage = optuna.storages.JournalStorage(backend)
    study = searched(storage, [WIDE, None, NARROW, WIDE, WIDE | {"step": 2}])
    added = {"params": {"learning  rate": 2}, "value": 1}
    added["distributions"] = {"learning  rate": FloatDistribution(1, 3)}
    study.add_trial(optuna.trial.create_trial(**added))
    expected = [{"params_learning rate": [0, -1, 1, 0, 2, 1]}]
    assert ranges(study if form == "study" else path) == expected


def test_studies_in_one_file_have_their_own_ranges(tmp_path):
    for extents in ([WIDE, WIDE], [NARROW, None, NARROW], [NARROW, WIDE]):
        searched(f"sqlite:///{tmp_path}/a.db", extents)
    found = ranges(tmp_path / "a.db")
    assert sorted(found, key=len) == [{}, {}, {"params_learning rate": [0, 1]}]


def test_an_older_spelling_is_the_same_range(tmp_path):
    searched(f"sqlite:///{tmp_path}/a.db", [WIDE | {"log": True}] * 3)
    update = "UPDATE trial_params SET distribution_json = ? WHERE trial_id = ? AND param_name = ?"
    with closing(sqlite3.connect(tmp_path / "a.db")) as database, database:
        for trial, name, kind in (
            (1, "depth", "IntUniform"),
            (1, "learning  rate", "LogUniform"),
            (3, "learning  rate", "Uniform"),
        ):
            old = json.dumps({"name": f"{kind}Distribution", "attributes": WIDE})
            database.execute(update, (old, trial, name))
    assert ranges(tmp_path / "a.db") == [{"params_learning rate": [0, 0, 1]}]


def test_an_optuna_table_records_grids(tmp_path):
    study = optuna.create_study()
    for values in ([1, 5], [2, 3, 4]):
        study.sampler = GridSampler({"x": values, "y": ["a"]})
        study.optimize(lambda t: t.suggest_int("x", 1, 5) + len(t.suggest_categorical("y", "a")), 2)
    study.trials_dataframe().to_csv(tmp_path / "a.csv")
    for table in (study.trials_dataframe(), tmp_path / "a.csv"):
        assert ranges(table) == [{"params_x": [0, 0, 1, 1]}]


def test_mlflow_runs_that_optuna_tagged(tmp_path):
    runs = [
        made.run(
            name, {"acc": [1]}, {"x": "1"}, {"x_distribution": str(FloatDistribution(0, high))}
        )
        for name, high in zip("abc", (1, 2, 1), strict=True)
    ]
    path = made.mlflow_database(tmp_path / "a.db", [*runs, made.run("d", {"acc": [1]})])
    assert ranges(path) == [{"params.x": [0, 1, 0, -1]}]


def test_keras_tuner_gives_the_range_whose_condition_holds(tmp_path):
    def units(model, most):
        parent = {"class_name": "Parent", "config": {"name": "model", "values": [model]}}
        config = {"name": "units", "conditions": [parent], "min_value": 1, "max_value": most}
        return {"class_name": "Int", "config": config}

    trials = [({"model": model, "units": 1}, [0.5], "COMPLETED") for model in "aba"]
    made.keras_project(tmp_path, trials, {})
    for at, path in enumerate(sorted(tmp_path.glob("*/trial.json"))):
        trial = json.loads(path.read_text())
        trial["hyperparameters"]["space"] = [units("a", 8), units("b", 64)][: at + 1]
        path.write_text(json.dumps(trial))
    assert ranges(tmp_path) == [{"params.units": [0, 1, 0]}]


def test_ax_saves_the_space_with_each_run(tmp_path):
    trials = [("Sobol", "COMPLETED", 0.5, 1)] * 3
    path = made.ax_snapshot(tmp_path / "a.json", trials, {"expression": "-val-loss"})
    assert ranges(path) == [{}]
    saved = json.loads(path.read_text())
    for trial, upper in zip(saved["experiment"]["trials"].values(), (1, 1, 0.5), strict=True):
        declared = {"name": "x", "lower": 0, "upper": upper}
        trial["generator_run"]["search_space"] = {"parameters": [declared]}
    path.write_text(json.dumps(saved))
    assert ranges(path) == [{"params.x": [0, 0, 1]}]
