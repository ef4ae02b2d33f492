"""Gaps between groups. Each model is a world, and a sign is believed when enough of them agree."""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

from modalhpo.analyses.multiplicity.metrics import GroupedMetric
from modalhpo.analyses.multiplicity.predictions import Predictions
from modalhpo.base.deadline import check_time
from modalhpo.language.theory import Belief
from modalhpo.logic.arrays import Floats, Mask, Numbers
from modalhpo.logic.formulas import Believes, Compare, Modal, Number, Variable
from modalhpo.logic.numbers import Order, logged
from modalhpo.logic.rows import RowSemantics
from modalhpo.logic.steps import Step

Sign = Literal["positive", "negative", "zero"]
_ORDERS: dict[Sign, Order] = {"positive": ">", "negative": "<", "zero": "=="}
_SIGNS = {s: Compare(order, Variable("gap"), Number(logged(0))) for s, order in _ORDERS.items()}


class _Retrainings(RowSemantics):
    """Every world finds all the worlds plausible."""

    def __init__(self, gaps: Floats, belief: Belief) -> None:
        super().__init__(len(gaps), lambda name, span: Numbers.logged(gaps))
        self._belief = belief

    def modal(self, formula: Modal) -> Step[Mask]:
        assert isinstance(formula, Believes)
        truths: Mask = yield self.holds(formula.body)
        return self.constant(int(truths.sum()) >= self._belief.agree)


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


def compare_groups(metric: GroupedMetric, table: Predictions, belief: Belief) -> MetricGaps | None:
    groups = [group for group in metric.cases if group >= 0]
    pairs = {pair: _gap(metric, *pair, table, belief) for pair in combinations(groups, 2)}
    if not pairs:
        return None
    widest = max(pairs, key=lambda pair: abs(pairs[pair].mean))
    return MetricGaps(tuple(pairs.values()), pairs[widest], metric.gap(*widest))


def _gap(
    metric: GroupedMetric, first: int, second: int, table: Predictions, belief: Belief
) -> GroupGap:
    check_time()
    gaps = metric.gap(first, second)
    worlds = _Retrainings(gaps, belief)
    believed = (sign for sign, claim in _SIGNS.items() if worlds.truth_of(Believes(claim))[0])
    return GroupGap(
        between=(table.groups.names[first], table.groups.names[second]),
        min=float(gaps.min()),
        max=float(gaps.max()),
        mean=float(gaps.mean()),
        min_model=table.models[gaps.argmin()],
        max_model=table.models[gaps.argmax()],
        signs={sign: int(worlds.truth_of(claim).sum()) for sign, claim in _SIGNS.items()},
        sign=next(believed, None),
    )
