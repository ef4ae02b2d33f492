"""Small logs whose verdicts are known."""

import numpy as np
import polars as pl

import modalhpo

OPTIONS = {"method": "method", "maximize": "score", "params": "x"}
FLAGS = ("--method", "method", "--maximize", "score", "--params", "x")


def log_of(**scores):
    """Each trial has its own x, which says nothing of its score."""
    methods = [name for name, values in scores.items() for _ in values]
    x = np.random.default_rng(0).permutation(len(methods))
    values = np.concatenate([np.asarray(values, dtype=float) for values in scores.values()])
    return pl.DataFrame({"method": methods, "x": x, "score": values})


def normal(mean, spread=1.0, size=100):
    """Evenly spread quantiles, in thousandths, so that no verdict hangs on a seed."""
    from scipy.stats import norm

    return np.round(mean + spread * norm.ppf((np.arange(size) + 0.5) / size), 3)


def pair_of(log, **options):
    (pair,) = modalhpo.audit(log, **OPTIONS | options).pairs
    return pair


VERDICTS = {
    "defended": (log_of(J=normal(3), K=normal(0)), {}),
    "fragile": (log_of(J=normal(0.9), K=normal(0)), {}),
    "undecided": (log_of(J=normal(0.1), K=normal(0)), {}),
    "equivalent": (log_of(J=normal(0.1), K=normal(0)), {"margin": 3}),
    "deceptive": (log_of(J=normal(5, 0.1, 1500), K=[*normal(0, 1, 1425), *normal(9, 1, 75)]), {}),
}
