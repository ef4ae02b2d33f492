"""What the kinds of log are made from.

In a trap, J and K are one method, so a winner is false. In a lead, J is really better. Each kind
returns a table and the options that its owner would pass.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import optuna
import pandas as pd

import modalhpo

Rng = np.random.Generator
Case = tuple[pd.DataFrame, dict]
ESTABLISHED = ("defended", "fragile")
XY = {"params": ["x", "y"]}


@dataclass(frozen=True)
class Kind:
    make: Callable[[Rng], Case]
    verdicts: tuple[str, ...]  # those that are counted
    least: float
    most: float


KINDS: dict[str, Kind] = {}


def trap(verdicts=ESTABLISHED):
    """The aim is 5% at most. The limit is 10%, since 100 logs measure a rate only roughly."""
    return lambda make: KINDS.setdefault(make.__name__, Kind(make, verdicts, 0, 0.10)).make


def lead(least, verdicts=ESTABLISHED):
    return lambda make: KINDS.setdefault(make.__name__, Kind(make, verdicts, least, 1)).make


def score(rng, x, y):
    return 0.9 - 0.2 * ((x - 0.3) ** 2 + y**2) + rng.normal(0, 0.005, np.shape(x))


def at(rng, method, x, y, gain=0.0, **columns):
    return pd.DataFrame(
        {"method": method, "x": x, "y": y, "score": gain + score(rng, x, y), **columns}
    )


def drawn(rng, method, trials, gain=0.0, **columns):
    return at(rng, method, *rng.uniform(-1, 1, (2, trials)), gain, **columns)


def tuned(rng, method, trials, gain=0.0, seed=None, step=None):
    """One study of Optuna's default sampler, in the order of its trials."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=int(rng.integers(2**31)) if seed is None else seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(
        lambda t: gain + score(rng, *(t.suggest_float(p, -1, 1, step=step) for p in "xy")), trials
    )
    return pd.DataFrame({"method": method, **t.params, "score": t.value} for t in study.trials)


def reseeded(rng, method, configurations, seeds):
    x, y = (configurations[p].to_numpy().repeat(seeds) for p in "xy")
    return at(rng, method, x, y, seed=np.tile(np.arange(seeds), len(configurations)))


def joined(*frames):
    return pd.concat(frames, ignore_index=True)


def verdict(kind: Kind, rng: Rng) -> str:
    """A refusal that names its cause is a right answer to a trap, and a wrong one to a lead."""
    log, options = kind.make(rng)
    objective = {} if "minimize" in options else {"maximize": "score"}
    try:
        (pair,) = modalhpo.audit(log, method="method", **objective, **options).pairs
    except modalhpo.InputError:
        return "refused"
    return "backwards" if kind.least and pair.leader != "J" else pair.verdict
