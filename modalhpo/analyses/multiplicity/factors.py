"""Which logged causes the variance of a figure over the models goes with."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from modalhpo.logic.arrays import Floats, Ints, classes


@dataclass(frozen=True)
class FactorEffect:
    share: float | None
    """The variance between the factor's levels over the whole; None if the figure is constant."""
    variance_alone: float | None
    """The pooled variance among models that differ in no other factor; None if there are none."""


@dataclass(frozen=True)
class Factor:
    levels: int
    by_chance: float
    """The expected share of a factor that has no effect."""
    gaps: dict[str, FactorEffect]
    overall: dict[str, FactorEffect]


def attribute(
    factors: Mapping[str, Ints], gaps: Mapping[str, Floats], overall: Mapping[str, Floats]
) -> dict[str, Factor]:
    results = {}
    for name, levels in factors.items():
        others = classes([codes for other, codes in factors.items() if other != name], len(levels))
        count = int(levels.max()) + 1
        results[name] = Factor(
            levels=count,
            by_chance=(count - 1) / (len(levels) - 1),
            gaps={metric: _effect(v, levels, others) for metric, v in gaps.items()},
            overall={metric: _effect(v, levels, others) for metric, v in overall.items()},
        )
    return results


def are_crossed(factors: Mapping[str, Ints]) -> bool:
    """Whether every combination of levels has equally many models. If not, shares can overlap."""
    keys = list(factors.values())
    if len(keys) < 2:
        return True
    sizes = np.bincount(classes(keys, len(keys[0])))
    combinations = math.prod(int(codes.max()) + 1 for codes in keys)
    return len(sizes) == combinations and bool(sizes.min() == sizes.max())


def _effect(values: Floats, levels: Ints, others: Ints) -> FactorEffect:
    values = values - values[0]  # a constant figure then has exactly no variance
    total = float(values.var())
    share = min(float(_means(values, levels).var()) / total, 1.0) if total else None
    # Only sets of models within which the factor takes several levels say anything of it.
    cells = classes([others, levels], len(values))
    firsts = np.unique(cells, return_index=True)[1]
    varied = np.bincount(others[firsts]) > 1
    freedom = int(varied[others].sum() - varied.sum())
    squares = float(np.square(values - _means(values, others))[varied[others]].sum())
    return FactorEffect(share, squares / freedom if freedom else None)


def _means(values: Floats, codes: Ints) -> Floats:
    return (np.bincount(codes, values) / np.bincount(codes))[codes]
