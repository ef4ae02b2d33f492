"""Files that could be read without complaint, and wrongly."""

import json

import numpy as np
import polars as pl
import pytest

import modalhpo
from tests.logs.made import (
    cells,
    counts,
    mlflow_database,
    mlflow_folder,
    refusal,
    run,
    table,
    write,
)

OPTIONS = {"method": "m", "maximize": "acc"}
LOSSES = "m,loss\nA,0.5123\nB,0.6321\nA,0.7312\nB,"
CUT = {"cut short at the end of the file": 1}


@pytest.mark.parametrize("end", ["0.", "1e-", "1.5e", "-2E+", '"0.1'])
def test_a_number_cut_short_is_no_score(tmp_path, end):
    log = write(tmp_path / "a.csv", LOSSES + end)
    assert counts(log, method="m", minimize="loss")["B"] == (1, 0, 0.6321)
    assert table(log, minimize="loss").set_aside == CUT


@pytest.mark.parametrize("end", ["0.1234", "0.12", "0.1\n", '"0.1"', "1e-3", "inf", "nan", ""])
def test_a_whole_last_cell_is_kept(tmp_path, end):
    assert len(table(write(tmp_path / "a.csv", LOSSES + end), minimize="loss")) == 4


@pytest.mark.parametrize("end", ["1.0", "1", "0.9", "7e-1"])
@pytest.mark.parametrize(("separator", "mark"), [",.", "\t.", ";,"])
def test_a_short_last_number_is_a_value(tmp_path, end, separator, mark):
    text = (LOSSES + end).replace(",", separator).replace(".", mark)
    log = write(tmp_path / "a.csv", text)
    assert counts(log, method="m", maximize="loss")["B"] == (2, 0, float(end))
    assert table(log, maximize="loss").set_aside == {}


@pytest.mark.parametrize(
    ("text", "score", "set_aside"),
    [("5 0.5123\n6 1.0", 1, {}), ("5 0.5 0\n6 1.0 1", 1, {}), ("5 0.5 0\n6 1.0", 0.5, CUT)],
)
def test_the_last_line_of_a_metric_file(tmp_path, text, score, set_aside):
    mlflow_folder(tmp_path, [run("a", {"acc": [0.5]}, {"m": "A"})])
    write(tmp_path / "1/a/metrics/acc", text)
    assert counts(tmp_path, **OPTIONS) == {"A": (1, 0, score)}
    assert table(tmp_path, **OPTIONS).set_aside == set_aside


def test_a_status_cut_short_is_not_taken_as_finished(tmp_path):
    log = write(tmp_path / "a.csv", "m,acc,status\nA,0.5,finished\nA,0.9,pru")
    assert counts(log, **OPTIONS) == {"A": (1, 0, 0.5)}


def test_a_failure_may_give_its_cause():
    statuses = ["ok", "FAILED (OOM)", "error: torch.cuda", "UNFINISHED"]
    log = {"m": ["A"] * 4, "acc": [1, 2, 3, 4], "status": statuses}
    assert counts(log, **OPTIONS) == {"A": (3, 2, 1)}


def test_a_percentage_without_its_sign_is_refused():
    assert "position 1" in refusal([{"acc": "91%"}, {"acc": "90"}], maximize="acc")
    assert cells(table([{"acc": "91%"}, {"acc": "0.9"}], maximize="acc").score) == [0.91, 0.9]


def test_layer_sizes_are_no_decimals(tmp_path):
    log = write(tmp_path / "a.csv", 'acc,layers\n91.25,"64,32"\n91.125,"64,320"\n90.5,64\n')
    read = table(log, maximize="acc", params="layers")
    assert cells(read.params["layers"]) == ["64,32", "64,320", "64"]
    assert cells(read.score) == [91.25, 91.125, 90.5]


@pytest.mark.parametrize(
    "log",
    [
        {"acc": np.float32([0.1])},
        [{"acc": np.float32(0.1)}],
        pl.DataFrame({"acc": pl.Series([[0.7, 0.1]], dtype=pl.List(pl.Float32))}),
    ],
)
def test_single_precision_keeps_its_decimal(log):
    assert cells(table(log, maximize="acc").score) == [0.1]


@pytest.mark.parametrize("ids", [True, False])
def test_epochs_are_not_audited_as_trials(ids):
    log = [
        {"m": m, "epoch": epoch, "acc": epoch + n / 10} | ({"run": n} if ids else {})
        for m in "AB"
        for n in range(3)
        for epoch in range(4)
    ]
    with pytest.raises(modalhpo.InputError, match="a row for each 'epoch'"):
        modalhpo.audit(log, **OPTIONS, params="none")
    for remedy in [{"where": "epoch == 3"}, {"study": "run"}][: 1 + ids]:
        assert not any("epoch" in note for note in table(log, **OPTIONS, **remedy).notes)
        assert counts(log, **OPTIONS, **remedy)["A"] == (3, 0, 3.2)


def test_the_epoch_at_which_a_trial_ended_is_no_curve():
    log = {"trial": [0, 1, 2, 3], "epoch": [1, 2, 1, 2], "acc": [1, 2, 3, 4]}
    assert table(log, maximize="acc").notes == ()


def test_a_database_notices_by_default_that_the_step_matters(tmp_path):
    runs = [run("a", {"acc": [0.9, 0.5]}, {"m": "A"}), run("b", {"acc": [0.6, 0.7]}, {"m": "B"})]
    read = table(mlflow_database(tmp_path / "mlflow.db", runs), **OPTIONS)
    assert cells(read.score) == [0.5, 0.7]
    assert "'B' has the best trial at the last step, and 'A'" in read.notes[0]


def test_dictionaries_and_curves_as_python_prints_them(tmp_path):
    text = (
        "config,summary\n"
        "\"{'m': 'None', 'size': (8,), 'bias': True}\",\"{'acc': np.float64(0.5)}\"\n"
        "\"{'m': 'inf (b)', 'size': None}\",{'acc': nan}\n"
    )
    log = write(tmp_path / "a.csv", text)
    assert counts(log, **OPTIONS) == {"None": (1, 0, 0.5), "inf (b)": (1, 1, None)}
    curves = [{"m": "A", "acc": curve} for curve in ("[np.float32(0.1), 0.5]", "NA")]
    assert counts(curves, **OPTIONS) == {"A": (2, 1, 0.5)}
    results = {"params": ["{'C': 1}", "{'C': 2}"], "mean_test_score": [0.1, 0.2]}
    assert cells(table(results).params["C"]) == [1, 2]


@pytest.mark.parametrize(
    "content",
    [{"trials": [{"m": "A", "acc": 1}]}, {"columns": ["m", "acc"], "data": [["A", 1]]}],
)
def test_records_within_an_object(tmp_path, content):
    for indent in (None, 1):
        log = write(tmp_path / "a.json", json.dumps(content, indent=indent))
        assert counts(log, **OPTIONS) == {"A": (1, 0, 1)}


def test_an_export_of_runs_without_their_states(tmp_path):
    log = write(tmp_path / "a.csv", '"Name","m","acc"\n"a","A","1"\n"b","",""')
    assert table(log, **OPTIONS).set_aside == {"without a value for 'm'": 1}


def test_ray_experiments_that_share_ids_are_not_merged():
    log = {"m": ["A", "B"], "acc": [1, 2], "trial_id": [0, 0], "training_iteration": [1, 1]}
    assert "reports this iteration twice" in refusal(log, **OPTIONS)


def test_a_metric_file_cut_in_its_first_line(tmp_path):
    mlflow_folder(tmp_path, [run(name, {"acc": [0.5]}, {"m": "A"}) for name in "ab"])
    write(tmp_path / "1/b/metrics/acc", "5 0.")
    assert counts(tmp_path, method="m", minimize="acc") == {"A": (2, 1, 0.5)}


def test_joined_optuna_studies_with_one_seed_are_not_resumed():
    log = {"m": list("AABB"), "number": [0, 1] * 2, "params_x": [1 / 3, 1 / 7] * 2}
    assert not table(log | {"value": [1, 2, 3, 4]}, method="m", maximize="value").origin.any()


def test_the_constraints_of_optuna_2():
    log = {"number": [0, 1], "value": [1, 2], "params_x": [1, 2]}
    log["system_attrs_nsga2:constraints"] = ["(-1.0,)", "(0.5,)"]
    assert list(counts(log, maximize="value").values()) == [(2, 1, 1)]
