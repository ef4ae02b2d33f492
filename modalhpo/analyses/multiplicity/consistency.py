"""How often two distinct models agree on an individual, and what abstaining buys."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from modalhpo.analyses.multiplicity.classes import Decisions
from modalhpo.analyses.multiplicity.predictions import Observations
from modalhpo.logic.arrays import Floats, Ints, Mask


def _count_votes(decisions: Decisions) -> tuple[Ints, Ints, Ints]:
    """For each individual: the ordered pairs of distinct models that predict the same class, the
    votes for the commonest class, and how many classes have that many."""
    models = len(decisions.predicted)
    if len(decisions.names) == 2:  # counting is cheaper than sorting
        ones = decisions.predicted.sum(axis=0, dtype=np.int32).astype(np.int64)
        zeros = models - ones
        agreeing = ones * (ones - 1) + zeros * (zeros - 1)
        return agreeing, np.maximum(ones, zeros), np.where(ones == zeros, 2, 1)
    ordered = np.sort(decisions.predicted.T, axis=1, kind="stable")
    new_class = np.ones(ordered.shape, dtype=np.bool_)
    new_class[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    votes = np.diff(np.flatnonzero(new_class), append=ordered.size)
    classes = np.count_nonzero(new_class, axis=1)
    first = np.cumsum(classes) - classes
    most = np.maximum.reduceat(votes, first)
    leaders = np.add.reduceat(votes == np.repeat(most, classes), first, dtype=np.int64)
    return np.add.reduceat(votes * (votes - 1), first), most, leaders


@dataclass(frozen=True)
class Errors:
    """None where nobody has a label."""

    all: float | None
    kept: float | None
    abstained: float | None


@dataclass(frozen=True)
class Consistency:
    """The figures of everybody, or of one group."""

    individuals: int
    mean: float
    cdf: tuple[tuple[float, float], ...]
    """Each self-consistency that occurs, with the share of individuals at or below it."""
    abstained: int
    coin_flips: int
    vote_error: Errors
    """Of the commonest prediction, with ties broken uniformly."""
    model_error: Errors
    """Of one model, on average."""

    @property
    def abstention_rate(self) -> float:
        return self.abstained / self.individuals

    @property
    def coin_flip_rate(self) -> float:
        return self.coin_flips / self.individuals


class Abstainer:
    """Follows the models' vote, and abstains where they agree less often than the level."""

    def __init__(
        self, decisions: Decisions, seen: Observations, abstain_below: Fraction, coin_flip: Fraction
    ) -> None:
        models = len(decisions.predicted)
        self.pairs = models * (models - 1)
        self.agreeing, most, leaders = _count_votes(decisions)
        self.abstains = self.agreeing < math.ceil(abstain_below * self.pairs)
        self.flips = self.agreeing <= math.floor(coin_flip * self.pairs)
        self._who = seen.individual
        right = np.count_nonzero(seen.of(decisions.predicted) == decisions.labels, axis=0)
        self._model_error = (models - right) / models
        self._vote_error = 1 - (right == most[self._who]) / leaders[self._who]

    def summary(self, members: Mask) -> Consistency:
        agreeing = self.agreeing[members]
        size, pairs = len(agreeing), self.pairs
        levels, counts = np.unique(agreeing, return_counts=True)
        shares = np.cumsum(counts) / size
        labelled = np.flatnonzero(members[self._who])
        abstained = self.abstains[self._who[labelled]]
        return Consistency(
            individuals=size,
            mean=int(agreeing.sum()) / (size * pairs),
            cdf=tuple(zip((levels / pairs).tolist(), shares.tolist(), strict=True)),
            abstained=int(self.abstains[members].sum()),
            coin_flips=int(self.flips[members].sum()),
            vote_error=_split(self._vote_error[labelled], abstained),
            model_error=_split(self._model_error[labelled], abstained),
        )


def _split(errors: Floats, abstained: Mask) -> Errors:
    parts = errors, errors[~abstained], errors[abstained]
    return Errors(*(float(part.mean()) if len(part) else None for part in parts))
