"""The audit across tasks, beside autorank."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks import measure
from benchmarks.bench_audit import installed
from benchmarks.measure import Row

AUTORANK = """
import sys, contextlib, io, pandas, autorank
table = pandas.read_csv(sys.argv[1]).pivot_table("accuracy", "dataset_name", "classifier_name")
with contextlib.redirect_stdout(io.StringIO()):
    result = autorank.autorank(table)
print(result.rankdf.meanrank.idxmin())
"""
FLAGS = ["--method", "classifier_name", "--maximize", "accuracy", "--task", "dataset_name"]


def write_table(path: Path, methods: int, tasks: int, seeds: int) -> None:
    random = np.random.default_rng(0)
    method, task, _ = np.indices((methods, tasks, seeds)).reshape(3, -1)
    means = random.uniform(0.5, 0.9, tasks) + random.normal(0, 0.02, (methods, tasks))
    score = means[method, task] + 0.001 * method + random.normal(0, 0.01, len(task))
    table = pl.DataFrame({"classifier_name": method, "dataset_name": task, "accuracy": score})
    table.with_columns(
        ("m" + pl.col(name).cast(str)).alias(name) for name in table.columns[:2]
    ).write_csv(path)


def rows(scratch: Path, data: Path | None) -> Iterator[Row]:
    if data and (path := data / "suite-ucr" / "results-ucr-128.csv").exists():
        job = "`audit` of all 28 pairs of the UCR table, whole process"
        ours = measure.modalhpo("audit", path, *FLAGS, "--json")
        if not installed("autorank"):
            yield Row(job, ours, note="autorank is not installed")
        else:
            theirs = measure.process(["-c", AUTORANK, path])
            if (first := json.loads(ours.answer)["ranking"][0]["method"]) != theirs.answer.strip():
                raise AssertionError(f"{first} is first, but autorank has {theirs.answer}")
            yield Row(job, ours, "autorank", theirs)
    write_table(path := scratch / "suite.csv", 50, 1_000, 10)
    for flags in ([], ["--json"]):
        job = f"`{' '.join(['audit', *flags])}` of 50 methods by 1,000 tasks by 10 seeds"
        yield Row(job, measure.modalhpo("audit", path, *FLAGS, *flags, repeats=2))
