"""The spread of numeric predictions, and the parts of their squared error."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from modalhpo.analyses.multiplicity.predictions import Observations
from modalhpo.logic.arrays import Floats, Mask


@dataclass(frozen=True, eq=False)
class PredictionSpread:
    """Each array has an entry for each individual, over the models as the whole population."""

    mean: Floats
    variance: Floats
    low: Floats
    high: Floats


def spread_of(values: Floats, interval: Fraction) -> PredictionSpread:
    # Sorting once is several times faster than the selections of `np.quantile`.
    ordered = values.T.copy()
    ordered.sort(axis=1)
    last = len(values) - 1

    def quantile(share: Fraction) -> Floats:
        place, rest = divmod(share * last, 1)
        under, over = ordered[:, place], ordered[:, min(place + 1, last)]
        return under + float(rest) * (over - under)

    low, high = quantile((1 - interval) / 2), quantile((1 + interval) / 2)
    return PredictionSpread(ordered.mean(axis=1), ordered.var(axis=1), low, high)


@dataclass(frozen=True)
class Decomposition:
    """The mean squared error of one model is `variance + bias_plus_noise`."""

    error: float
    variance: float
    bias_plus_noise: float
    """The mean squared error of the models' average."""
    noise: float | None
    """An unbiased estimate from the individuals that have several labels; None if none has."""
    bias: float | None
    """Squared. It is what the noise leaves, so sampling can take it below zero."""


def decompose(
    spread: PredictionSpread, seen: Observations, labels: Floats, members: Mask
) -> Decomposition | None:
    chosen = members[seen.individual]
    who, labels = seen.individual[chosen], labels[chosen]
    if not len(who):
        return None
    variance = float(spread.variance[who].mean())
    rest = float(np.square(spread.mean[who] - labels).mean())
    counts = np.bincount(who)[who]
    repeated = counts > 1
    if not repeated.any():
        return Decomposition(variance + rest, variance, rest, None, None)
    deviations = (labels - np.bincount(who, labels)[who] / counts)[repeated]
    noise = float((np.square(deviations) * counts[repeated] / (counts[repeated] - 1)).mean())
    return Decomposition(variance + rest, variance, rest, noise, rest - noise)
