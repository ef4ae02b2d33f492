"""Gaps between groups. Each model is a world, and a sign is believed when enough of them agree."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from modalhpo.analyses.multiplicity.metrics import GroupedMetric
from modalhpo.analyses.multiplicity.predictions import Predictions
from modalhpo.base.deadline import check_time
from modalhpo.logic.arrays import Floats, Mask

Sign = Literal["positive", "negative", "zero"]


@dataclass(frozen=True)
class GroupGap:
    """The metric in the first group minus that in the second, over the models."""

    between: tuple[str, str]
    min: float
    max: float
    mean: float
    min_model: str
    max_model: str
    signs: dict[Sign, int]
    """How many models give each sign."""
    sign: Sign | None
    """The one that is believed, if any is."""


@dataclass(frozen=True, eq=False)
class MetricGaps:
    """One metric, for every pair of groups in which it is defined."""

    pairs: tuple[GroupGap, ...]
    widest: GroupGap
    """The pair that is furthest apart on average."""
    by_model: Floats
    """The widest pair's gap in each model."""


def compare_groups(metric: GroupedMetric, table: Predictions, agree: int) -> MetricGaps | None:
    groups = [group for group in metric.cases if group >= 0]
    pairs = {pair: _gap(metric, *pair, table, agree) for pair in combinations(groups, 2)}
    if not pairs:
        return None
    widest = max(pairs, key=lambda pair: abs(pairs[pair].mean))
    return MetricGaps(tuple(pairs.values()), pairs[widest], metric.gap(*widest))


def _gap(
    metric: GroupedMetric, first: int, second: int, table: Predictions, agree: int
) -> GroupGap:
    check_time()
    gaps = metric.gap(first, second)
    sides: dict[Sign, Mask] = {"positive": gaps > 0, "negative": gaps < 0, "zero": gaps == 0}
    signs = {sign: int(models.sum()) for sign, models in sides.items()}
    return GroupGap(
        between=(table.groups.names[first], table.groups.names[second]),
        min=float(gaps.min()),
        max=float(gaps.max()),
        mean=float(gaps.mean()),
        min_model=table.models[gaps.argmin()],
        max_model=table.models[gaps.argmax()],
        signs=signs,
        sign=next((sign for sign, models in signs.items() if models >= agree), None),
    )
