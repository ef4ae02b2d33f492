"""`multiplicity` beside the scripts that a user would write, and beside Fairlearn's gaps.

The peers check nothing about the table and give fewer figures.
"""

import inspect
import json
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import polars as pl

import modalhpo
from benchmarks import measure
from benchmarks.measure import Row

COLUMNS = {name: name for name in ("model", "individual", "prediction", "label", "group")}
OPTIONS = [f"--{option}={column}" for option, column in COLUMNS.items()]
SIZES = ((10, 1000), (100, 10_000), (1000, 10_000))


def predictions(models: int, individuals: int, chances: bool = False) -> pl.DataFrame:
    random = np.random.default_rng(0)
    risk = random.beta(0.6, 0.6, individuals)
    people = pl.DataFrame(
        {
            "individual": np.arange(individuals),
            "label": (random.random(individuals) < risk).astype(int),
            "group": random.choice(["a", "b"], individuals),
        }
    )
    drawn = (risk + random.random((models, individuals))).ravel() / 2
    table = pl.DataFrame({"model": np.arange(models)}).join(
        people, how="cross", maintain_order="left_right"
    )
    return table.with_columns(prediction=drawn if chances else (drawn > 0.5).astype(int))


def with_polars(table: pl.DataFrame) -> list[float]:
    n, ones, hit = pl.len().cast(pl.Int64), pl.col("prediction").sum(), pl.col("prediction")
    people = table.group_by("individual").agg(
        (1 - 2 * ones * (n - ones) / (n * (n - 1))).alias("agree"), pl.first("group", "label")
    )
    rates = table.group_by("model", "group").agg(
        selection=hit.mean(),
        error=(hit != pl.col("label")).mean(),
        true=hit.filter(pl.col("label") == 1).mean(),
        false=hit.filter(pl.col("label") == 0).mean(),
    )
    first, second = (rates.filter(group=g).sort("model").drop("model", "group") for g in "ab")
    gaps = first - second
    return [
        people["agree"].mean(),
        (people["agree"] < 0.75).mean(),
        *gaps.min().row(0),
        *gaps.max().row(0),
    ]


def with_pandas(table) -> list[float]:
    people = table.groupby("individual")["prediction"].agg(["sum", "size"])
    n, ones = people["size"], people["sum"]
    agree = 1 - 2 * ones * (n - ones) / (n * (n - 1))
    hit, label = table["prediction"], table["label"]
    table = table.assign(
        error=hit != label, true=hit.where(label == 1), false=hit.where(label == 0)
    )
    rates = table.groupby(["group", "model"])[["prediction", "error", "true", "false"]].mean()
    gaps = rates.loc["a"] - rates.loc["b"]
    return [agree.mean(), (agree < 0.75).mean(), *gaps.min(), *gaps.max()]


def with_fairlearn(table) -> list[float]:
    from fairlearn.metrics import (
        MetricFrame,
        false_positive_rate,
        selection_rate,
        true_positive_rate,
    )
    from sklearn.metrics import zero_one_loss

    rates = MetricFrame(
        metrics={
            f.__name__: f
            for f in (selection_rate, zero_one_loss, true_positive_rate, false_positive_rate)
        },
        y_true=table["label"],
        y_pred=table["prediction"],
        sensitive_features=table["group"],
        control_features=table["model"],
    ).by_group
    gaps = rates.xs("a", level="group") - rates.xs("b", level="group")
    return [*gaps.min(), *gaps.max()]


def agree(found: dict, theirs: list[float]) -> None:
    ours = [found["self_consistency"]["mean"], found["abstention"]["rate"]]
    ours += [gap[end] for end in ("min", "max") for gap in found["gaps"].values()]
    np.testing.assert_allclose(ours[-len(theirs) :], theirs, atol=1e-12)


def rows(scratch: Path, data: Path | None) -> Iterator[Row]:
    path, script = scratch / "predictions.parquet", scratch / "peer.py"
    ending = f"print(with_polars(pl.read_parquet({str(path)!r})))"
    script.write_text(f"import polars as pl\n{inspect.getsource(with_polars)}\n{ending}")
    for models, individuals in SIZES:
        job = f"multiplicity, {models:,} models by {individuals:,} individuals"
        (table := predictions(models, individuals)).write_parquet(path)
        ours = measure.modalhpo("multiplicity", path, *OPTIONS, "--json")
        theirs = measure.process([script])
        agree(json.loads(ours.answer), json.loads(theirs.answer))
        yield Row(f"{job}, command on Parquet", ours, "Polars script", theirs)
        yield from in_memory(f"{job}, function", table)
    del table
    words = [pl.format(f"{name} {{}}", name).alias(name) for name in ("model", "individual")]
    for kind, shape, more in (
        (
            "shuffled rows and names as text",
            lambda: (
                predictions(models, individuals)
                .with_columns(words)
                .sample(fraction=1, shuffle=True, seed=0)
            ),
            [],
        ),
        ("probabilities", partial(predictions, models, individuals, chances=True), []),
        ("regression", partial(predictions, models, individuals, chances=True), ["--regression"]),
    ):
        shape().write_parquet(path)
        yield Row(
            f"{job}, {kind}", measure.modalhpo("multiplicity", path, *OPTIONS, *more, "--json")
        )


def in_memory(job: str, table: pl.DataFrame) -> Iterator[Row]:
    ours = measure.call(partial(modalhpo.multiplicity, table, **COLUMNS))
    peers = [("Polars script", "polars", with_polars), ("pandas script", "pandas", with_pandas)]
    if len(table) <= 10**6:  # Fairlearn would take minutes
        peers.append(("Fairlearn, gaps only", "fairlearn", with_fairlearn))
    for name, package, peer in peers:
        if not find_spec(package):
            yield Row(job, ours, name, note="not installed")
            continue
        theirs = measure.call(partial(peer, table if package == "polars" else as_pandas(table)), 2)
        agree(ours.answer.to_dict(), theirs.answer)
        yield Row(job, ours, name, theirs)


def as_pandas(table: pl.DataFrame):
    import pandas as pd

    return pd.DataFrame({column.name: column.to_numpy() for column in table})
