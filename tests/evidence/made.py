"""Logs made by hand, and what the evidence takes them for."""

from typing import NamedTuple

import numpy as np
import polars as pl

from modalhpo.analyses.log_options import selection_of, sources_of
from modalhpo.chances.searches import Pool
from modalhpo.evidence.samples import Sample

FAILED = -np.inf
"""How `Read.scores` shows a failure."""


def log_of(**methods):
    """Each method is given as its columns. A single value fills its column."""

    def cells(values):
        return list(values) if isinstance(values, range) else values

    frames = (
        pl.DataFrame({"method": name} | {key: cells(values) for key, values in own.items()})
        for name, own in methods.items()
    )
    return pl.concat(frames, how="diagonal_relaxed")


def mixed(values, seed=0):
    return np.random.default_rng(seed).permutation(values)


def sample_of(log, **options):
    """Unless the options say otherwise, x and y are the parameters."""
    params = [name for name in "xy" if name in getattr(log, "columns", ())]
    usual = {"method": "method", "params": params}
    objective = {} if "minimize" in options else {"maximize": "score"}
    return Sample.read(sources_of(log), selection_of(**usual | objective | options))


def pools_of(sample):
    table = sample.table
    return tuple(Pool.of(table, name, table.rows_of(name)) for name in table.method.names)


class Read(NamedTuple):
    """One reading."""

    columns: list[str]
    """Those that raised its doubts."""
    findings: str
    scores: dict[str, list[float]]
    """Of each method's draws, from the worst to the best."""
    choice: dict[str, object]
    """The options that answer its last doubt."""
    about: str


def readings(log, leaders="J", compared=(), **options):
    """The plain one first. The design check is skipped, since a hand is no random sampler."""
    sample = sample_of(log, **{"sampler": "grid"} | options)
    return [
        Read(
            [column for doubt in reading.doubts for column in doubt.columns],
            " ".join(doubt.finding for doubt in reading.doubts),
            {pool.method: _scores(pool) for pool in reading.pools},
            dict(reading.doubts[-1].sides[0].options) if reading.doubts else {},
            reading.about,
        )
        for reading in sample.readings(pools_of(sample), frozenset(leaders), compared, frozenset())
    ]


def others(log, **options):
    """The readings beside the plain one."""
    return readings(log, **options)[1:]


def _scores(pool):
    scores = pool.table.score.approximate[pool.rows]
    return [FAILED if np.isnan(score) else round(score, 9) for score in scores.tolist()]
