"""MLflow, Ray Tune, Weights & Biases, scikit-learn, Keras Tuner, SMAC and Ax."""

import math

import numpy as np
import pandas as pd
import pytest
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV

from modalhpo.logs.trials import Origin
from tests.logs import made
from tests.logs.made import cells, counts, refusal, run, table, write

PARENT = "mlflow.parentRunId"
UNMARKED, INDEPENDENT, ADAPTIVE = Origin


@pytest.fixture(params=[made.mlflow_database, made.mlflow_folder])
def mlflow(request, tmp_path):
    return lambda *runs, **more: request.param(tmp_path / "store", runs, **more)


def test_mlflow_scores_only_what_finished_and_is_not_deleted(mlflow):
    store = mlflow(
        run("a", {"val/loss": [0.1, 0.5]}, {"lr": "1e-05", "depth": "None", "seed": "1"}),
        run("b", {"val/loss": [math.nan]}, {"lr": "0.00001", "depth": "10"}),
        run("c", {"val/loss": [math.inf]}, {"lr": "0.1", "depth": "9"}),
        run("d", {"val/loss": [0.01]}, status="FAILED"),
        run("e", {}),
        run("f", {"val/loss": [0.01]}, tags={"state": "TrialState.PRUNED"}),
        run("g", {"val/loss": [0.01]}, {"old": "1"}, stage="deleted"),
        run("h", {"val/loss": [0.01]}, experiment=2),
        run("i", {"val/loss": [0.01]}, status="RUNNING"),
        run("j", {"other": [1]}, experiment=3),
        deleted_experiments=[2],
    )
    read = table(store, minimize="val/loss", cost="duration")
    assert cells(read.score) == [0.5, None, math.inf, None, None, None]
    assert {name: cells(column)[:3] for name, column in read.params.items()} == {
        "depth": [None, 10, 9],
        "lr": [1e-5, 1e-5, 0.1],
    }
    assert cells(read.cost) == [1.5] * 6
    assert read.set_aside == {
        "deleted": 2,
        "in 'e3', which logs no 'val/loss'": 1,
        "still running or waiting": 1,
    }
    assert counts(store, minimize="val/loss", step="best") == {"e1": (6, 4, 0.1)}


def test_mlflow_parents_are_summaries_unless_their_children_are_folds(mlflow):
    store = mlflow(
        run("search", {"acc": [0.99], "best_acc": [0.7]}, {"model": "J"}),
        run("a", {"acc": [0.6]}, {"lr": "1"}, {PARENT: "search"}),
        run("b", {"acc": [0.7]}, {"lr": "2"}, {PARENT: "search"}),
        run("fold_0", {"acc": [0.9]}, tags={PARENT: "b"}),
        run("c", {"acc": [0.5]}, {"fold": "1"}, {PARENT: "b"}),
    )
    assert counts(store, method="model", maximize="acc") == {"J": (2, 0, 0.7)}
    assert "none of the 2 trials logs 'best_acc'" in refusal(store, maximize="best_acc")
    aside = table(store, maximize="acc").set_aside
    assert aside == {"folds of a parent run": 2, "summarising child runs": 1}


def test_mlflow_autologging_keeps_a_biased_sample(mlflow):
    store = mlflow(
        run("search", {"best_cv_score": [0.9]}),
        run("a", {"mean_test_score": [0.9], "rank_test_score": [1]}, tags={PARENT: "search"}),
    )
    assert table(store, maximize="mean_test_score").origin.tolist() == [ADAPTIVE]


def test_a_project_folder_with_a_database_beside_an_empty_store(tmp_path):
    made.mlflow_database(tmp_path / "mlflow.db", [run("a", {"acc": [0.5]})])
    write(tmp_path / "mlruns" / "0" / "meta.yaml", "name: Default\n")
    assert counts(tmp_path, maximize="acc") == {"e1": (1, 0, 0.5)}


def test_mlflow_exports(tmp_path):
    page = """Start Time,Duration,Run ID,Name,Source Type,Source Name,User,Status,lr,acc
2024-08-04 14:28:09,161ms,a,,LOCAL,main.py,u,FINISHED,0.1,0.5
2024-08-04 14:28:01,1.6min,b,,LOCAL,main.py,u,KILLED,0.2,0.9
"""
    search = f"""run_id,experiment_id,status,start_time,end_time,metrics.acc,params.lr,tags.{PARENT}
a,1,FINISHED,2024-08-04 14:28:09+00:00,2024-08-04 14:28:09.161000+00:00,0.5,0.1,p
b,1,FAILED,2024-08-04 14:28:01+00:00,2024-08-04 14:29:37+00:00,0.9,0.2,p
p,1,FINISHED,2024-08-04 14:28:00+00:00,,0.95,,
"""
    for text, params in ((page, None), (search, ["lr"])):
        read = table(write(tmp_path / "runs.csv", text), maximize="acc", cost="duration")
        assert (cells(read.score), cells(read.cost)) == ([0.5, None], [0.161, 96])
        assert (read.params and list(read.params), read.method.names) == (params, ("runs",))
        assert read.order[0] > read.order[1]


def test_ray_trials_fail_restart_and_are_cut_short(tmp_path):
    folder = tmp_path / "tuning"
    made.ray_trial(folder, "a", {"opt": {"lr": 1}}, [0.1, 0.9, 0.2, 0.3], iterations=[1, 2, 2, 3])
    made.ray_trial(folder, "b", {"opt": {"lr": 2}}, [0.99], error=True)
    made.ray_trial(folder, "c", {"opt": {"lr": 3}}, [], error=True)
    made.ray_trial(folder, "d", {"opt": {"lr": 4}}, [0.1, "null"])
    growing = made.ray_trial(folder, "e", {"opt": {"lr": 5}}, [0.25, 0.2])
    write(growing, growing.read_text() + '{"eval": {"score": 0.9')
    read = table(folder, maximize="eval/score", cost="duration")
    assert cells(read.score) == [0.3, None, None, None, 0.2]
    assert (cells(read.params["opt.lr"]), cells(read.cost)) == ([1, 2, 3, 4, 5], [8, 2, 0, 4, 4])
    assert read.set_aside == {"cut short at the end of the file": 1}
    assert counts(folder, maximize="eval.score", step="best") == {"tuning": (5, 2, 0.3)}
    state = made.ray_state(folder, {"b": "TERMINATED", "e": "RUNNING", "lost": "ERROR"})
    for source in (folder, state):
        assert counts(source, maximize="eval/score") == {"tuning": (5, 3, 0.99)}


@pytest.mark.parametrize(
    ("marker", "config", "done", "origin", "best"),
    [
        ("notes.txt", {}, False, UNMARKED, 0.9),
        ("basic-variant-state-1.json", {}, False, INDEPENDENT, 0.9),
        ("searcher-state-1.pkl", {}, False, ADAPTIVE, 0.9),
        ("basic-variant-state-1.json", {}, True, ADAPTIVE, 0.5),
        ("basic-variant-state-1.json", {"epochs": 1}, True, INDEPENDENT, 0.9),
    ],
)
def test_ray_searchers_and_schedulers(tmp_path, marker, config, done, origin, best):
    write(tmp_path / marker, "")
    made.ray_trial(tmp_path, "a", config, [0.9], done)
    made.ray_trial(tmp_path, "b", {"epochs": 4}, [0.1, 0.2, 0.3, 0.5], done)
    read = table(tmp_path, maximize="eval/score")
    assert (set(read.origin), np.nanmax(read.score.low)) == ({origin}, best)


def test_ray_folders_with_only_progress_files(tmp_path):
    for name, score in (("a", 0.5), ("b", 0.6)):
        write(tmp_path / name / "params.json", '{"lr": 1}')
        write(tmp_path / name / "progress.csv", f"acc,training_iteration\n0.9,1\n{score},2\n")
    read = table(tmp_path, maximize="acc")
    assert (cells(read.score), cells(read.params["lr"])) == ([0.5, 0.6], [1, 1])


def test_ray_frames_with_a_row_for_each_report(tmp_path):
    text = "trial_id,training_iteration,config/lr,acc\na,2,1,0.5\nb,1,2,0.2\na,1,1,0.9\nb,2,2,0.6\n"
    log = write(tmp_path / "ray.csv", text)
    assert counts(log, maximize="acc") == {"ray": (2, 0, 0.6)}
    assert counts(log, maximize="acc", step="best") == {"ray": (2, 0, 0.9)}
    assert cells(table(pd.read_csv(log), maximize="acc").params["lr"]) == [1, 2]


def test_wandb_runs_that_an_early_stopper_killed(tmp_path):
    runs = [("finished", "s1", 0.5), ("crashed", "s1", 0.9), ("killed", "s1", 0.2)]
    runs += [("finished", "s2", "NaN"), ("crashed", "s2", ""), ("running", "s2", 0.99)]
    rows = [f'"r","{state}","-","7","{sweep}","{acc}"\n' for state, sweep, acc in runs]
    log = write(
        tmp_path / "a.csv", '"Name","State","Notes","Runtime","Sweep","acc"\n' + "".join(rows)
    )
    read = table(log, maximize="acc", cost="duration")
    assert cells(read.score) == [0.5, None, None, None, None]
    assert read.origin.tolist() == [ADAPTIVE] * 3 + [UNMARKED] * 2
    assert "early stopper" in read.notes[0]


def fitted(kind, grid, **options):
    random = np.random.default_rng(0)
    features = random.normal(size=(90, 2))
    search = kind(Ridge(), grid, cv=2, **{"scoring": "neg_mean_squared_error", **options})
    return search.fit(features, features[:, 0] + random.normal(size=90))


@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_negates_errors_and_scores_failed_fits_nan(tmp_path):
    search = fitted(GridSearchCV, [{"alpha": [-1, 1, 100]}, {"solver": ["svd"]}])
    frame = pd.DataFrame(search.cv_results_)
    frame.to_csv(tmp_path / "cv.csv")
    for source in (search, search.cv_results_, frame, tmp_path / "cv.csv"):
        read = table(source, cost="duration")
        assert list(counts(source).values()) == [(4, 1, search.best_score_)]
        assert cells(read.params["alpha"]) == [-1, 1, 100, None]
        assert read.order is None
        assert "its values are negated" in refusal(source, minimize="mean_test_score")
    assert (table(search).method.names, set(table(search).origin)) == (("Ridge",), {INDEPENDENT})


def test_scikit_learn_with_several_scores_or_halving():
    search = fitted(
        GridSearchCV, {"alpha": [1, 9]}, scoring=["r2", "neg_mean_squared_error"], refit="r2"
    )
    assert counts(search) == {"Ridge": (2, 0, search.best_score_)}
    assert "'mean_test_r2'" in refusal(search.cv_results_)
    search = fitted(HalvingGridSearchCV, {"alpha": [1, 2, 3, 4, 5, 6]}, random_state=0)
    assert counts(search) == {"Ridge": (6, 4, search.best_score_)}
    assert set(table(search).origin) == {ADAPTIVE}


@pytest.mark.parametrize(
    ("oracle", "extra", "origins"),
    [
        ({}, {}, [INDEPENDENT] * 3),
        ({"num_initial_points": 2}, {}, [INDEPENDENT, INDEPENDENT, ADAPTIVE]),
        ({"brackets": []}, {"tuner/trial_id": "00", "tuner/epochs": 9}, [ADAPTIVE] * 3),
    ],
)
def test_keras_tuner(tmp_path, oracle, extra, origins):
    trials = [
        ({"units": 8}, [0.25, 0.75], "COMPLETED"),
        ({"units": 16}, [0.1], "FAILED"),
        ({"units": 8, **extra}, [0.4], "COMPLETED"),
        ({"units": 32}, [], "RUNNING"),
    ]
    read = table(made.keras_project(tmp_path, trials, oracle))
    assert (read.objective, read.maximize, list(read.params)) == ("val_loss", False, ["units"])
    assert (cells(read.score), read.origin.tolist()) == ([0.5, None, 0.4], origins)
    assert cells(table(tmp_path / "oracle.json").score) == [0.5, None, 0.4]


@pytest.mark.parametrize("layout", ["objects", "arrays", "pairs"])
def test_smac(tmp_path, layout):
    sorted_search = "Acquisition Function Maximizer: Random Search (sorted)"
    origins = ["Initial Design: Sobol", sorted_search, "Random Search", None]
    rows = [(1, 0, 9, 0.1, 1), (2, 0, 9, 0.3, 1), (3, 0, 9, 0.0, 2), (4, 0, 9, 2147483647.0, 0)]
    read = table(made.smac_history(tmp_path, rows, origins, layout))
    assert (cells(read.score), read.maximize) == ([0.1, 0.3, None], False)
    assert read.origin.tolist() == [INDEPENDENT, ADAPTIVE, INDEPENDENT]
    assert read.set_aside == {"still running or waiting": 1}
    made.smac_history(tmp_path, [*rows, (1, 1, 9, 0.2, 1), (2, 0, 3, 0.01, 1)], origins, layout)
    read = table(tmp_path, cost="duration")
    assert (cells(read.score), cells(read.cost)) == ([0.15, 0.3, None], [2, 2, 1])
    assert set(read.origin) == {ADAPTIVE}


@pytest.mark.parametrize(
    "objective", [{"expression": "-val-loss"}, {"metric": {"name": "val-loss"}, "minimize": True}]
)
def test_ax_snapshots(tmp_path, objective):
    trials = [
        ("Sobol", "COMPLETED", 0.5, 1),
        ("Sobol", "FAILED"),
        ("BoTorch", "COMPLETED", 0.1, 3),
        ("BoTorch", "RUNNING"),
    ]
    read = table(made.ax_snapshot(tmp_path / "ax.json", trials, objective, 2), cost="duration")
    assert (read.objective, read.maximize) == ("val-loss", False)
    assert (cells(read.score), cells(read.cost)) == ([0.5, None, None], [2.5] * 3)
    assert read.origin.tolist() == [INDEPENDENT, INDEPENDENT, ADAPTIVE]


def test_ax_weighted_objectives_and_tables(tmp_path):
    trials = [("Sobol", "COMPLETED", 0.5, 1)]
    log = made.ax_snapshot(tmp_path / "ax.json", trials, {"expression": "size - 2*val-loss"})
    assert "does not record one objective" in refusal(log)
    text = """trial_index,arm_name,trial_status,generation_node,loss,x
1,1_0,ABANDONED,MBM,0.1,2
0,0_0,COMPLETED,Sobol,0.5,1
"""
    read = table(write(tmp_path / "ax.csv", text), minimize="loss")
    assert (cells(read.score), read.origin.tolist()) == ([None, 0.5], [ADAPTIVE, INDEPENDENT])
