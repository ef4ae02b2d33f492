"""The audit, beside a Mann-Whitney script and opda's confidence bands."""

import importlib.util
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

import modalhpo
from benchmarks import measure
from benchmarks.measure import Row

MANN_WHITNEY = """
import sys, pandas, scipy.stats
log = pandas.read_csv(sys.argv[1])
first, second = (log.score[log.method == name] for name in ("m00", "m01"))
print(scipy.stats.mannwhitneyu(first, second).statistic / len(first) / len(second))
"""
OPDA = """
import sys, numpy, pandas
from opda.nonparametric import EmpiricalDistribution
log = pandas.read_csv(sys.argv[1])
for _, scores in log.groupby("method").score:
    bands = EmpiricalDistribution.confidence_bands(scores.to_numpy(), confidence=0.95)
    print(*(band.quantile_tuning_curve([5])[0] for band in bands))
"""


def write_log(path: Path, trials: int, methods: int = 2, params: int = 3) -> list[str]:
    """A random search in which each method is a little better than the last. Gives the options."""
    random = np.random.default_rng(trials + methods)
    method = random.permutation(np.repeat(np.arange(methods), trials))
    settings = random.uniform(-1, 1, (len(method), params))
    score = 0.15 * method - (settings[:, :3] ** 2).mean(axis=1) + random.normal(0, 0.1, len(method))
    names = [f"p{at}" for at in range(params)]
    log = pl.DataFrame(settings, schema=names).with_columns(
        method=np.array([f"m{at:02}" for at in range(methods)])[method], score=score
    )
    log.write_csv(path)
    return [str(path), "--method", "method", "--maximize", "score", "--params", ",".join(names)]


def installed(*names: str) -> bool:
    return all(importlib.util.find_spec(name) for name in names)


def rows(scratch: Path, data: Path | None) -> Iterator[Row]:
    path = scratch / "log.csv"
    for trials in (200, 20_000, 500_000):
        job = f"`audit` of {trials:,} trials each, whole process"
        ours = measure.modalhpo("audit", *write_log(path, trials), "--json")
        (pair,) = json.loads(ours.answer)["pairs"]
        yield beside_mann_whitney(job, ours, pair, path)
        if trials == 200:
            yield beside_opda(job, ours, pair, path)
        options = {"method": "method", "maximize": "score", "params": "p0,p1,p2"}
        call = measure.call(lambda options=options: modalhpo.audit(path, **options))
        yield Row(f"`modalhpo.audit()` of {trials:,} trials each", call)
    two = measure.modalhpo("audit", *write_log(path, 1_000, 2, 30), "--json")
    many = measure.modalhpo("audit", *write_log(path, 1_000, 15, 30), "--json", repeats=1)
    yield Row(
        "`audit` of 15 methods, 30 parameters, 1,000 trials each",
        many,
        "105 audits of 2 methods",
        measure.Timing(105 * two.seconds, two.answer),
    )


def beside_mann_whitney(job: str, ours: measure.Timing, pair: dict, path: Path) -> Row:
    if not installed("pandas", "scipy"):
        return Row(job, ours, note="pandas or SciPy is not installed")
    theirs = measure.process(["-c", MANN_WHITNEY, path])
    chance = pair["curve"][0]["chance" if pair["leader"] == "m00" else "other_chance"]
    if abs(chance - float(theirs.answer)) > 1e-9:
        raise AssertionError(f"the chance with one trial is {chance}, not {theirs.answer}")
    return Row(job, ours, "pandas and SciPy's Mann-Whitney test", theirs)


def beside_opda(job: str, ours: measure.Timing, pair: dict, path: Path) -> Row:
    if not installed("pandas", "opda"):
        return Row(job, ours, note="pandas or opda is not installed")
    theirs = measure.process(["-c", OPDA, path], repeats=1)
    medians = [float(line.split()[1]) for line in theirs.answer.splitlines()]
    if pair["leader"] != f"m{np.argmax(medians):02}":
        raise AssertionError(f"{pair['leader']} leads, but opda's medians are {medians}")
    return Row(job, ours, "opda's default bands", theirs)
