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
import itertools, sys, pandas, scipy.stats
log = pandas.read_csv(sys.argv[1])
scores = [own.to_numpy() for _, own in log.groupby("method")[sys.argv[2]]]
for first, second in itertools.combinations(scores, 2):
    test = scipy.stats.mannwhitneyu(first, second)
    print(test.statistic / len(first) / len(second), test.pvalue)
"""
OPDA = """
import sys, numpy, pandas
from opda.nonparametric import EmpiricalDistribution
log = pandas.read_csv(sys.argv[1])
for _, scores in log.groupby("method").score:
    bands = EmpiricalDistribution.confidence_bands(scores.to_numpy(), confidence=0.95)
    print(*(band.quantile_tuning_curve([5])[0] for band in bands))
"""


def write_log(
    path: Path,
    trials: int,
    methods: int = 2,
    params: int = 3,
    step: float = 0.15,
    reported: bool = False,
) -> list[str]:
    """A random search in which each method is a little better than the last. Gives the options."""
    random = np.random.default_rng(trials + methods)
    method = random.permutation(np.repeat(np.arange(methods), trials))
    settings = random.uniform(-1, 1, (len(method), params))
    score = step * method - (settings[:, :3] ** 2).mean(axis=1) + random.normal(0, 0.1, len(method))
    names = [f"p{at}" for at in range(params)]
    log = pl.DataFrame(settings, schema=names).with_columns(
        method=np.array([f"m{at:02}" for at in range(methods)])[method], score=score
    )
    if reported:
        log = log.with_columns(test=score + random.normal(0, 0.05, len(score)))
    log.write_csv(path)
    return [str(path), "--method", "method", "--maximize", "score", "--params", ",".join(names)]


def installed(*names: str) -> bool:
    return all(importlib.util.find_spec(name) for name in names)


def rows(scratch: Path, data: Path | None) -> Iterator[Row]:
    path = scratch / "log.csv"
    for trials in (200, 20_000, 500_000):
        job, options = f"`audit` of {trials:,} trials each, whole process", write_log(path, trials)
        ours, full = (measure.modalhpo("audit", *options, *flags) for flags in ([], ["--json"]))
        pairs = json.loads(full.answer)["pairs"]
        yield beside_mann_whitney(job, ours, pairs, path)
        if trials == 200:
            yield beside_opda(job, ours, pairs[0], path)
        yield Row(f"`audit --json` of {trials:,} trials each", full)
        keywords = {"method": "method", "maximize": "score", "params": "p0,p1,p2"}
        call = measure.call(lambda keywords=keywords: str(modalhpo.audit(path, **keywords)))
        yield Row(f"`modalhpo.audit()` of {trials:,} trials each, printed", call)
    options = [*write_log(path, 200_000, reported=True), "--report-on", "test"]
    pairs = json.loads(measure.modalhpo("audit", *options, "--json", repeats=1).answer)["pairs"]
    job = "`audit --report-on` of 200,000 trials each"
    yield beside_mann_whitney(job, measure.modalhpo("audit", *options), pairs, path, "test")
    for methods in (40, 100):
        options = write_log(path, 200, methods, step=0.4 / methods)
        full = measure.modalhpo("audit", *options, "--json", repeats=1)
        job, pairs = f"of {methods} methods, 200 trials each", json.loads(full.answer)["pairs"]
        yield beside_mann_whitney(
            f"`audit` {job}", measure.modalhpo("audit", *options), pairs, path
        )
        yield Row(f"`audit --json` {job}", full)
    many = measure.modalhpo("audit", *write_log(path, 1_000, 15, 30), "--json", repeats=1)
    yield Row("`audit --json` of 15 methods, 30 parameters, 1,000 trials each", many)


def beside_mann_whitney(
    job: str, ours: measure.Timing, pairs: list[dict], path: Path, column: str = "score"
) -> Row:
    if not installed("pandas", "scipy"):
        return Row(job, ours, note="pandas or SciPy is not installed")
    theirs = measure.process(["-c", MANN_WHITNEY, path, column])
    for pair, line in zip(pairs, theirs.answer.splitlines(), strict=True):
        chance = pair["curve"][0]["chance" if pair["leader"] < pair["other"] else "other_chance"]
        if abs(chance - float(line.split()[0])) > 1e-9:
            raise AssertionError(f"the chance with one trial is {chance}, not {line}")
    return Row(job, ours, "pandas and SciPy's Mann-Whitney test", theirs)


def beside_opda(job: str, ours: measure.Timing, pair: dict, path: Path) -> Row:
    if not installed("pandas", "opda"):
        return Row(job, ours, note="pandas or opda is not installed")
    theirs = measure.process(["-c", OPDA, path], repeats=1)
    medians = [float(line.split()[1]) for line in theirs.answer.splitlines()]
    if pair["leader"] != f"m{np.argmax(medians):02}":
        raise AssertionError(f"{pair['leader']} leads, but opda's medians are {medians}")
    return Row(job, ours, "opda's default bands", theirs)
