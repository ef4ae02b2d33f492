"""What the tools really write. The expected values are those that the runs were told to log."""

import gzip
import json
import math
import pickle
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import GridSearchCV

import modalhpo
from modalhpo.logs.tools.mlflow_searches import _size
from modalhpo.logs.trials import Origin
from tests.logs import made
from tests.logs.made import DATA, cells, counts, refusal, table, write


@pytest.fixture(scope="module", params=["database", "folder"])
def mlflow(request, tmp_path_factory):
    if request.param == "database":
        return DATA / "mlflow_3.db.gz"
    folder = tmp_path_factory.mktemp("mlflow")
    files = json.loads(gzip.decompress((DATA / "mlflow_3_folder.json.gz").read_bytes()))
    for name, text in files.items():
        write(folder / name, text)
    return folder / "mlruns"


def test_a_metric_on_two_data_sets_is_two_metrics(mlflow):
    assert "could be" in refusal(mlflow, maximize="accuracy")
    by_model = {"method": "optimizer", "where": 'study == "models"'}
    validation = {"maximize": "accuracy.validation set", **by_model}
    assert counts(mlflow, **validation) == {"adam": (1, 0, 0.8), "sgd": (2, 0, 0.7)}
    assert counts(mlflow, **validation, step="best")["sgd"] == (2, 0, 0.75)
    assert counts(mlflow, maximize="accuracy.test", **by_model)["sgd"] == (2, 0, 0.9)
    assert list(table(mlflow, minimize="loss", **by_model).params) == ["lr"]


def test_logged_models_are_trials_or_checkpoints(mlflow):
    options = {"maximize": "accuracy", "where": 'study != "models"'}
    expected = {"several": (3, 0, 0.9), "checkpoints": (1, 0, 0.8), "later": (1, 0, 0.75)}
    assert counts(mlflow, **options) == expected
    read = table(mlflow, **options)
    rows = read.rows_of("several")
    assert sorted(cells(read.params["lr"].take(rows))) == [0.001, 0.01, 0.1]
    assert cells(read.params["optimizer"].take(rows)) == ["sgd"] * 3


def test_runs_on_different_data_sets_are_not_pooled(tmp_path):
    runs = [made.run(name, {"acc": [0.5]}, {"m": name[0]}) for name in ("a1", "a2", "b1", "b2")]
    made.mlflow_folder(tmp_path, runs)
    write(tmp_path / "1" / "b2" / "metrics" / "acc", "5 0.9 0 red wine 7c\n")
    with pytest.raises(modalhpo.InputError, match="'data_set' holds 'iris' and 'red wine'"):
        modalhpo.audit(tmp_path, method="m", maximize="acc")


def test_a_search_that_is_autologged_whole_is_a_fair_sample(mlflow):
    methods = modalhpo.inspect(mlflow, maximize="mean_test_score").methods
    found = {name: (method.independent, method.adaptive) for name, method in methods.items()}
    assert found == {"whole": (6, 0), "small": (3, 0), "cut": (0, 5)}


def test_the_size_of_a_printed_grid():
    grids = [{"a": np.logspace(0, 2, 3), "b": range(1, 9, 2)}, {"c": (DummyRegressor(), None)}]
    assert _size(str(grids)) == 14
    for unknown in ({"a": np.arange(2000)}, {"a": object()}, str(grids)[:-9], ""):
        assert _size(str(unknown)) == math.inf


def test_an_export_from_the_api_of_wandb_has_an_order():
    for source in (DATA / "wandb_api.csv", pd.json_normalize(wandb_records())):
        read = table(source, maximize="accuracy")
        assert cells(read.score.take(np.argsort(read.order))) == [0.8, 0.89, 0.899]
        assert list(read.params) == ["lr"]
    crashed = [*wandb_records(), {"summary": {}, "config": {"lr": 1}}]
    assert np.isnan(table(crashed, maximize="accuracy").order).tolist() == [0, 0, 0, 1]


def wandb_records():
    rows = pd.read_csv(DATA / "wandb_api.csv")[["summary", "config"]].to_dict("records")
    return [{key: json.loads(text.replace("'", '"')) for key, text in r.items()} for r in rows]


def test_the_failures_that_a_ray_frame_hides():
    """Of six trials, two raised at once, and one after reporting 0.99."""
    (last,) = counts(DATA / "ray_results_df.csv", maximize="score").values()
    assert last == (6, 3, pytest.approx(0.42))
    read = table(DATA / "ray_frame.csv", maximize="score")
    assert read.set_aside == {"missing from the frame": 1}
    assert cells(read.column("ended_early", None)) == ["False", "False", "True", "False"]


def test_rays_results_are_read_from_their_folder(tmp_path):
    made.ray_trial(tmp_path, "a", {"x": 1}, [0.5])
    made.ray_trial(tmp_path, "b", {"x": 2}, [0.9], error=True)
    results = SimpleNamespace(experiment_path=str(tmp_path))
    assert "not on this machine" in refusal(results)
    write(tmp_path / "experiment_state-1.json", "{}")
    assert list(counts(results, maximize="eval/score").values()) == [(2, 1, 0.5)]


@pytest.mark.parametrize("column", ["trial_number", "ended_early"])
def test_no_lead_rests_on_failures_that_a_ray_frame_hides(column):
    rng, frames = np.random.default_rng(0), {}
    for method, prefix, level in (("J", "ffa78", 1), ("K", "0b3c1", 0)):
        frame = pd.DataFrame({"trial_id": [f"{prefix}_{n:05}" for n in range(200)], "done": False})
        frame[["score", "config/x"]] = rng.random((200, 2)) + np.array([level, 0])
        frames[method] = frame.assign(training_iteration=3)
    assert modalhpo.audit(frames, maximize="score", claim="J beats K")
    crashed = rng.random(200) < 0.9
    frames["J"].loc[crashed, "training_iteration"] = 1
    frames["J"] = frames["J"][~crashed] if column == "trial_number" else frames["J"]
    options = {"maximize": "score", "claim": "J beats K", "trials": 1}
    assert not modalhpo.audit(frames, **options)
    assert modalhpo.audit(frames, **options, trust=column)


class Fragile(DummyRegressor):
    def fit(self, X, y):
        if self.constant == 9 or (self.constant == 8 and 0 not in y):
            raise ValueError
        return super().fit(X, y)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("error_score", [0, -1])
def test_an_error_score_is_no_score(error_score, tmp_path):
    y, grid = np.arange(12), {"constant": [9, 8, 2, 3]}
    search = GridSearchCV(Fragile(strategy="constant"), grid, cv=3, error_score=error_score)
    search.set_params(scoring="neg_mean_absolute_error", refit=False).fit(y[:, None], y)
    search.cv_results_["std_score_time"][2:] = 0  # a busy machine must not decide the test
    pd.DataFrame(search.cv_results_).to_csv(tmp_path / "cv.csv")
    for source in (search, tmp_path / "cv.csv"):
        assert cells(table(source).score) == [None, None, -4, -3.5]


def test_a_real_score_of_zero_stays():
    results = {"param_c": [1, 2], "mean_test_score": [0, 0.4], "split0_test_score": [0, 0]}
    results |= {"split1_test_score": [0, 0.8], "std_score_time": [0.0001, 0.0002]}
    for times in ([0.002, 0.002], [0, 0]):  # the second are rounded
        assert cells(table(results | {"mean_score_time": times}).score) == [0, 0.4]


def test_hyperopt(tmp_path):
    """Of twelve trials, three raised an error and one gave the status `fail` with a loss of 0."""
    best = 0.010013966375371433
    for name in ("hyperopt.json", "hyperopt.csv"):
        assert counts(DATA / name) == {"hyperopt": (9, 1, best)}
        read = table(DATA / name)
        assert list(read.params) == ["momentum", "optimizer", "x"]
        assert (read.params["momentum"].missing == (read.column("optimizer", None).low == 1)).all()
        assert read.params["optimizer"].names == ("0", "1")
        assert "lacks 3 trials" in read.notes[1]
    every = json.loads((DATA / "hyperopt_all.json").read_text())
    trials = SimpleNamespace(trials=[], _dynamic_trials=every, trial_attachments=None)
    assert counts({"tpe": trials}) == {"tpe": (12, 4, best)}
    assert "it is a pickle" in refusal(write(tmp_path / "trials.pkl", pickle.dumps(every)))


@pytest.mark.parametrize("spelling", [np.int64, int, str])
def test_a_hyperopt_choice_has_no_edge_but_a_quantised_number_has(spelling):
    trials = [
        {"tid": tid, "state": 2, "result": {"status": "ok", "loss": -(tid % 4) - tid % 5}}
        | {"misc": {"vals": {"kind": [spelling(tid % 4)], "depth": [float(tid % 5)]}}}
        for tid in range(20)
    ]
    as_saved = [{**trial, "misc": repr(trial["misc"])} for trial in trials]
    for log in map(pd.DataFrame, (trials, as_saved)):
        advice = str(modalhpo.audit({"A": log, "B": log}))
        assert "has depth 4, at the top edge" in advice
        assert "has kind" not in advice
        assert len(table(log, where="kind == 3")) == 5


def test_flaml_automl():
    best = 0.08572550867025718
    assert counts(DATA / "flaml_all.log") == {
        "lgbm": (1, 0, 0.6023292861020489),
        "rf": (9, 0, best),
    }
    assert table(DATA / "flaml_all.log").notes == ()
    read = table(DATA / "flaml_better.log", cost="duration")
    assert "only the trials that improve" in read.notes[0]
    assert set(read.origin) == {Origin.ADAPTIVE}


def test_flaml_tune(tmp_path):
    text = (DATA / "flaml_tune.log").read_text()
    twice = write(tmp_path / "a.log", text * 2 + "trial 5 config: {'x': 0.")
    assert counts(twice, minimize="loss") == {"a": (8, 2, 0.24761348786514945)}
    assert cells(table(DATA / "flaml_reports.log", minimize="loss").score) == [1.1482, 0.7945]
    quiet = "".join(line for line in text.splitlines(True) if not line.startswith("result"))
    assert "verbose=3" in refusal(write(tmp_path / "b.log", quiet))
