"""Small logs in the layouts of the tools that the tests do not run."""

import json
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest

import modalhpo

DATA = Path(__file__).parent / "data"
"""Logs that the real tools wrote: MLflow 3.19, Ray 2.61, wandb 0.32, Hyperopt 0.3 and FLAML 2.8."""
with_tpe_marks = pytest.mark.skipif(
    int(version("optuna").split(".")[0]) < 5, reason="TPE marks its trials from Optuna 5"
)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def counts(source, **options):
    """For each method: its trials, its failures and its best."""
    methods = modalhpo.inspect(source, **options).methods
    return {name: (method.trials, method.failed, method.best) for name, method in methods.items()}


def table(source, **options):
    return modalhpo.inspect(source, **options).table


def refusal(source, **options):
    with pytest.raises(modalhpo.InputError) as raised:
        modalhpo.inspect(source, **options)
    return str(raised.value)


def cells(column):
    values = [column.at(row) for row in range(len(column))]
    return [value if value is None or isinstance(value, str) else float(value) for value in values]


def run(name, metrics, params=(), tags=(), status="FINISHED", stage="active", experiment=1):
    """An MLflow run. Each metric is a list of values, one for each step."""
    return name, metrics, dict(params), dict(tags), status, stage, experiment


def mlflow_database(path, runs, deleted_experiments=()):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            CREATE TABLE experiments (experiment_id, name, lifecycle_stage);
            CREATE TABLE runs (run_uuid, experiment_id, name, status, lifecycle_stage,
                start_time, end_time);
            CREATE TABLE params (key, value, run_uuid);
            CREATE TABLE tags (key, value, run_uuid);
            CREATE TABLE metrics (key, value, timestamp, step, is_nan, run_uuid);
            CREATE TABLE latest_metrics (key, value, timestamp, step, is_nan, run_uuid);""")

        def insert(name, *row):
            database.execute(f"INSERT INTO {name} VALUES ({','.join('?' * len(row))})", row)

        for key in {run[-1] for run in runs}:
            insert("experiments", key, f"e{key}", "deleted" if key in deleted_experiments else "")
        for at, (name, metrics, params, tags, status, stage, experiment) in enumerate(runs, 1):
            insert("runs", name, experiment, name, status, stage, at * 1000, at * 1000 + 1500)
            for kind, pairs in (("params", params), ("tags", tags)):
                for key, value in pairs.items():
                    insert(kind, key, value, name)
            for key, values in metrics.items():
                for step, value in reversed(list(enumerate(values))):
                    stored = 0 if value != value else min(value, 1.7976931348623157e308)
                    for kind in ("metrics", "latest_metrics")[: 1 + (step == len(values) - 1)]:
                        insert(kind, key, stored, 5, step, value != value, name)
    return path


def mlflow_folder(path, runs, deleted_experiments=()):
    codes = {"RUNNING": 1, "FINISHED": 3, "FAILED": 4, "KILLED": 5}
    for at, (name, metrics, params, tags, status, stage, experiment) in enumerate(runs, 1):
        home = path / (".trash" if experiment in deleted_experiments else "") / str(experiment)
        write(home / "meta.yaml", f"name: e{experiment}\nlifecycle_stage: active\n")
        write(home / "datasets" / "d1" / "meta.yaml", "name: iris\n")
        write(
            home / name / "meta.yaml",
            f"run_id: {name}\nrun_name: {name}\nstatus: {codes[status]}\nlifecycle_stage: {stage}\n"
            f"start_time: {at * 1000}\nend_time: {at * 1000 + 1500}\n",
        )
        for kind, pairs in (("params", params), ("tags", tags)):
            for key, value in pairs.items():
                write(home / name / kind / key, value)
        for key, values in metrics.items():
            points = [f"5 {value} {step} iris 9f\n" for step, value in enumerate(values)]
            write(home / name / "metrics" / key, "".join(reversed(points)))
    return path


def ray_trial(folder, name, config, scores, done=False, iterations=None, error=False):
    reports = [
        {
            "eval": {"score": score},
            "trial_id": name,
            "training_iteration": iterations[at] if iterations else at + 1,
            "done": done and at == len(scores) - 1,
            "timestamp": 100 + at,
            "time_total_s": 2.0 * (at + 1),
            "config": config,
        }
        for at, score in enumerate(scores)
    ]
    write(folder / f"train_{name}" / "params.json", json.dumps(config))
    if error:
        write(folder / f"train_{name}" / "error.txt", "Traceback")
    return write(folder / f"train_{name}" / "result.json", lines(reports))


def ray_state(folder, statuses):
    trials = [
        {"trial_id": name, "status": status, "relative_logdir": f"train_{name}", "config": {}}
        for name, status in statuses.items()
    ]
    content = {"trial_data": [[json.dumps(trial), "{}"] for trial in trials]}
    return write(folder / "experiment_state-2025-01-01_00-00-00.json", json.dumps(content))


def keras_project(folder, trials, oracle):
    """Each trial is its parameters, its validation loss in each execution, and its status."""
    write(folder / "oracle.json", json.dumps(oracle))
    for at, (values, losses, status) in enumerate(trials):
        metrics = {
            "accuracy": {"direction": "max", "observations": [{"value": [0.5], "step": 1}]},
            "val_loss": {"direction": "min", "observations": [{"value": losses, "step": 1}]},
        }
        trial = {
            "trial_id": f"{at:02}",
            "hyperparameters": {"space": [], "values": values},
            "metrics": {"metrics": metrics if losses else {}},
            "score": sum(losses) / len(losses) if losses else None,
            "best_step": 1,
            "status": status,
        }
        write(folder / f"trial_{at:02}" / "trial.json", json.dumps(trial))
    return folder


def smac_history(folder, rows, origins, layout="objects"):
    """Each row is a configuration's id, a seed, a budget, a cost and a status."""
    data = [
        {"config_id": config, "instance": None, "seed": seed, "budget": budget, "cost": cost}
        | {"time": 1.0, "cpu_time": 0.5, "status": status, "starttime": 0.0, "endtime": 1.0}
        | {"additional_info": {}}
        for config, seed, budget, cost, status in rows
    ]
    if layout != "objects":
        data = [[value for key, value in row.items() if key != "cpu_time"] for row in data]
    if layout == "pairs":
        names = ["RUNNING", "SUCCESS", "CRASHED"]
        data = [[r[:4], [*r[4:6], {"__enum__": f"StatusType.{names[r[6]]}"}, *r[7:]]] for r in data]
    history = {
        "stats": {"submitted": len(rows)},
        "data": data,
        "configs": {str(at): {"x": at / 10} for at in range(1, len(origins) + 1)},
        "config_origins": {str(at): origin for at, origin in enumerate(origins, 1)},
    }
    return write(folder / "runhistory.json", json.dumps(history))


def ax_snapshot(path, trials, objective, bound=None):
    """Each trial is its generator, its status, and its loss and size, if it has them."""
    saved, data = {}, {}
    for at, (generator, status, *results) in enumerate(trials):
        arm = {"name": f"{at}_0", "parameters": {"x": at / 10}}
        saved[at] = {
            "index": at,
            "status": {"name": status},
            "time_run_started": {"value": "2025-01-01 23:59:59.500000"},
            "time_completed": {"value": "2025-01-02 00:00:02.000000"},
            "generator_run": {"arms": [arm], "generator_key": generator},
        }
        columns = {"arm_name": [arm["name"]] * 2, "metric_name": ["val-loss", "size"]}
        frame = {key: dict(enumerate(c)) for key, c in (columns | {"mean": results}).items()}
        if results:
            data[at] = {"value": [[1, {"df": {"value": json.dumps(frame)}}]]}
    rule = {"metric": {"name": "size"}, "op": {"name": "LEQ"}, "bound": bound, "relative": False}
    experiment = {
        "__type": "Experiment",
        "name": "tuning",
        "optimization_config": {
            "objective": objective,
            "outcome_constraints": [rule] * bool(bound),
        },
        "trials": saved,
        "data_by_trial": data,
    }
    return write(path, json.dumps({"_type": "Client", "experiment": experiment}))
