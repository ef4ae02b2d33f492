"""Reading logs, against Polars for CSV and against Optuna for its own storages."""

import json
import math
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl

import modalhpo
from benchmarks import measure
from benchmarks.measure import Row

PARAMS = "lr,momentum,weight_decay,batch_size,schedule"
POLARS = """
import polars as pl, sys
best = pl.read_csv(sys.argv[1]).group_by("method").agg(pl.col("accuracy").max())
print(best["accuracy"].max())
"""
OPTUNA = """
import optuna, sys
study = optuna.load_study(study_name="search", storage=f"sqlite:///{sys.argv[1]}")
print(study.trials_dataframe()["value"].max())
"""


def trials(count: int) -> pl.DataFrame:
    random = np.random.default_rng(0)
    return pl.DataFrame(
        {
            "method": random.choice(["Adam", "SGD"], count),
            "lr": 10 ** random.uniform(-5, 0, count),
            "momentum": random.random(count),
            "weight_decay": 10 ** random.uniform(-6, -2, count),
            "batch_size": 2 ** random.integers(4, 10, count),
            "schedule": random.choice(["cosine", "step", "constant"], count),
            "seconds": random.uniform(10, 100, count).round(2),
            "accuracy": random.beta(8, 2, count),
        }
    )


def write_database(path: Path, count: int) -> None:
    """Optuna makes the schema and the first trial. Copying that trial in SQL saves minutes."""
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(
        study_name="search", storage=f"sqlite:///{path}", direction="maximize"
    )
    first = study.ask()
    for name in ("lr", "momentum", "weight_decay"):
        first.suggest_float(name, 0, 1)
    first.suggest_int("layers", 0, 2)
    first.suggest_categorical("schedule", ["cosine", "step", "constant"])
    study.tell(first, 0.5)
    random = np.random.default_rng(0)
    with closing(sqlite3.connect(path)) as database, database:
        query = "SELECT param_name, distribution_json FROM trial_params"
        params = database.execute(query).fetchall()
        for key in range(2, count + 1):
            database.execute(
                """INSERT INTO trials (trial_id, number, study_id, state, datetime_start,
                datetime_complete) SELECT ?, ?, study_id, state, datetime_start, datetime_complete
                FROM trials WHERE trial_id = 1""",
                (key, key - 1),
            )
            database.execute(
                """INSERT INTO trial_values (trial_id, objective, value, value_type)
                VALUES (?, 0, ?, 'FINITE')""",
                (key, random.random()),
            )
            database.executemany(
                """INSERT INTO trial_params (trial_id, param_name, param_value, distribution_json)
                VALUES (?, ?, ?, ?)""",
                [
                    (key, name, random.random() if "Float" in law else int(random.integers(3)), law)
                    for name, law in params
                ],
            )


def best_of(summary: dict) -> float:
    return max(method["best"] for method in summary["methods"].values())


def agreeing(row: Row, ours: float, theirs: float) -> Row:
    if not math.isclose(ours, theirs, rel_tol=1e-15):
        raise AssertionError(f"{row.job}: our best is {ours}, and that of {row.peer} is {theirs}")
    return row


def csv_rows(path: Path, count: int) -> Iterator[Row]:
    trials(count).write_csv(path)
    options = {"method": "method", "maximize": "accuracy", "params": PARAMS}

    def with_params() -> float:
        inspection = modalhpo.inspect(path, **options)
        dict(inspection.table.params)  # which are read on first use
        return best_of(inspection.to_dict())

    theirs = measure.call(lambda: pl.read_csv(path)["accuracy"].max(), repeats=5)
    for job, read in (
        ("Inspect", lambda: best_of(modalhpo.inspect(path, **options).to_dict())),
        ("Inspect, with every parameter,", with_params),
    ):
        ours = measure.call(read, repeats=5)
        row = Row(f"{job} {count:,} CSV rows in Python", ours, "polars.read_csv", theirs)
        yield agreeing(row, ours.answer, theirs.answer)
    flags = [f"--{name}={value}" for name, value in options.items()]
    ours = measure.modalhpo("inspect", path, *flags, "--json")
    theirs = measure.process(["-c", POLARS, path])
    row = Row(f"`inspect` {count:,} CSV rows", ours, "a Polars script", theirs)
    yield agreeing(row, best_of(json.loads(ours.answer)), float(theirs.answer))


def optuna_rows(path: Path, count: int) -> Iterator[Row]:
    import optuna

    write_database(path, count)

    def with_optuna() -> float:
        study = optuna.load_study(study_name="search", storage=f"sqlite:///{path}")
        return study.trials_dataframe()["value"].max()

    def with_params() -> float:
        inspection = modalhpo.inspect(path)
        dict(inspection.table.params)
        return best_of(inspection.to_dict())

    ours, theirs = measure.call(with_params), measure.call(with_optuna, repeats=2)
    row = Row(f"Inspect {count:,} Optuna trials in Python", ours, "trials_dataframe", theirs)
    yield agreeing(row, ours.answer, theirs.answer)
    ours = measure.modalhpo("inspect", path, "--json")
    theirs = measure.process(["-c", OPTUNA, path], repeats=2)
    row = Row(f"`inspect` {count:,} Optuna trials", ours, "an Optuna script", theirs)
    yield agreeing(row, best_of(json.loads(ours.answer)), float(theirs.answer))


def rows(scratch: Path, data: Path | None) -> Iterator[Row]:
    for count in (200, 100_000, 1_000_000):
        yield from csv_rows(scratch / f"{count}.csv", count)
    if not (find_spec("optuna") and find_spec("pandas")):
        note = "skipped: Optuna or pandas is not installed"
        yield Row("Optuna databases", measure.Timing(0.0, None), note=note)
        return
    for count in (200, 2_000, 20_000):
        yield from optuna_rows(scratch / f"{count}.db", count)
