"""A run that a table marks as deleted is no trial, whichever tool the table seems to be from."""

from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from tests.logs.made import counts, table

EXPORT = Path(__file__).parents[1] / "cases" / "reports" / "deleted_runs_in_export.csv"
OPTIONS = {"method": "model", "minimize": "loss"}
LAYOUTS = {
    "plain": {},
    "plain with a status": {"status": ["ok", "ok"]},
    "mlflow": {"run_id": ["a", "b"], "status": ["FINISHED"] * 2, "experiment_id": [1, 1]},
    "optuna": {"number": [0, 1], "params_x": [1, 2], "value": [1, 2]},
    "ray": {"trial_id": ["a", "b"], "training_iteration": [1, 1]},
    "sklearn": {"mean_test_score": [1, 2], "param_x": [1, 2]},
    "ax": {"trial_index": [0, 1], "arm_name": ["a", "b"], "trial_status": ["COMPLETED"] * 2},
    "wandb": {"Name": ["a", "b"], "State": ["finished"] * 2, "Runtime": [1, 1]},
}
RUNS = {"model": ["A", "A"], "loss": [0.1, 0.5]}


@pytest.mark.parametrize("load", [Path, pl.read_csv, pd.read_csv])
def test_an_mlflow_export(load):
    live = pl.read_csv(EXPORT).filter(lifecycle_stage="active")
    losses = live.group_by("params.model").agg("metrics.loss").rows()
    assert counts(load(EXPORT), **OPTIONS) == {m: (len(v), 0, min(v)) for m, v in losses}
    assert table(load(EXPORT), **OPTIONS).set_aside == {"deleted": 32}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout(layout):
    log = RUNS | LAYOUTS[layout] | {"lifecycle_stage": ["deleted", "active"]}
    assert counts(log, **OPTIONS) == {"A": (1, 0, 0.5)}
    assert table(log, **OPTIONS).set_aside == {"deleted": 1}


@pytest.mark.parametrize(
    ("heading", "marks"),
    [
        ("Lifecycle Stage", [" Deleted", "Active"]),
        ("info.lifecycleStage", ["LifecycleStage.DELETED", None]),
        ("tags.life-cycle-stage", ["DELETED", ""]),
        ("experiment_lifecycle_stage", ["deleted", "active"]),
        ("is_deleted", [True, False]),
        ("Deleted", [1, 0]),
    ],
)
def test_every_spelling(heading, marks):
    assert counts(RUNS | {heading: marks}, **OPTIONS) == {"A": (1, 0, 0.5)}


@pytest.mark.parametrize("column", [{"deleted": [1, 7]}, {"stopwords": ["deleted", "kept"]}])
def test_a_count_or_a_setting_deletes_nothing(column):
    assert counts(RUNS | column, **OPTIONS) == {"A": (2, 0, 0.1)}


def test_a_run_whose_children_are_deleted_is_a_trial():
    marks = {"lifecycle_stage": ["deleted", "active"], "tags.mlflow.parentRunId": ["b", None]}
    assert counts(RUNS | LAYOUTS["mlflow"] | marks, **OPTIONS) == {"A": (1, 0, 0.5)}
