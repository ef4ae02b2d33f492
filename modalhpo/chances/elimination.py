"""The mass of the outcomes that meet some conditions, summed out one method at a time."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modalhpo.base.deadline import check_time
from modalhpo.chances.conditions import (
    MOST_COMBINATIONS,
    Condition,
    Exceeds,
    JointValues,
    Scope,
    shape_of,
)

_MOST_EXACT_COMBINATIONS = 10_000_000


@dataclass(frozen=True, slots=True)
class RankComparison:
    """The usual claim: each outcome of one method beats the worst few of the other's."""

    winner: str
    loser: str
    beaten: NDArray[Any]

    @staticmethod
    def of(condition: Condition) -> "RankComparison | None":
        if not isinstance(condition, Exceeds) or trend(condition.right.values) not in (0, 1):
            return None
        left, right = condition.left, condition.right
        return RankComparison(
            left.scope[0], right.scope[0], np.searchsorted(right.values, left.values)
        )

    def mass(self, masses: Mapping[str, NDArray[Any]]) -> Any:
        """As `mass_where`, but it searches nothing and skips the worst outcomes that have none."""
        ours, theirs = masses[self.winner], masses[self.loser]
        first, skipped = int((ours != 0).argmax()), int((theirs != 0).argmax())
        running = np.zeros(len(theirs) - skipped + 1, dtype=theirs.dtype)
        np.cumsum(theirs[skipped:], out=running[1:])
        return (ours[first:] * running.take(self.beaten[first:] - skipped, mode="clip")).sum()


def mass_where(
    conditions: Sequence[Condition], masses: Mapping[str, NDArray[Any]], kept: str | None = None
) -> Any:
    """One number; or, for a `kept` method, one for each of its outcomes, without its own masses.

    It only adds and multiplies masses, and subtracts running sums, so it serves doubles and exact
    integers alike.
    """
    sizes = {method: len(mass) for method, mass in masses.items()}
    factors: list[Condition] = [*conditions]
    factors += [JointValues((method,), mass) for method, mass in masses.items() if method != kept]
    exact = any(mass.dtype == object for mass in masses.values())
    most = _MOST_EXACT_COMBINATIONS if exact else MOST_COMBINATIONS
    pending = sorted(set(masses) - {kept})
    while pending:
        check_time()
        around = {m: _neighbours(m, factors) for m in pending}
        method = min(pending, key=lambda m: math.prod(sizes[other] for other in around[m]))
        pending.remove(method)
        shape_of(around[method], sizes, most)
        own = [factor for factor in factors if method in factor.scope]
        factors = [factor for factor in factors if method not in factor.scope]
        summed = _by_running_sums(method, own, around[method])
        if summed is None:
            summed = _in_full(method, own, around[method], sizes, exact)
        factors.append(
            JointValues(around[method], np.asarray(summed, dtype=object if exact else float))
        )
    ones = np.ones(sizes[kept] if kept is not None else 1, dtype=object if exact else float)
    product = math.prod((factor.table().values for factor in factors), start=ones)
    return product[0] if kept is None else product


def _neighbours(method: str, factors: Sequence[Condition]) -> Scope:
    linked = {other for factor in factors if method in factor.scope for other in factor.scope}
    return tuple(sorted(linked - {method}))


def _by_running_sums(method: str, factors: Sequence[Condition], around: Scope) -> Any:
    """None unless one ordering of the outcomes makes each condition a prefix or a suffix."""
    tables = [factor for factor in factors if isinstance(factor, JointValues)]
    links = [factor.seen_from(method) for factor in factors if isinstance(factor, Exceeds)]
    if any(len(table.scope) > 1 for table in (*tables, *(link.left for link in links))):
        return None
    mass: Any = math.prod(table.values for table in tables)
    if not links:
        return np.asarray(mass.sum(), dtype=mass.dtype)
    order = np.flatnonzero(mass)
    if not all(trend(link.left.values[order]) is not None for link in links):
        order = order[np.argsort(links[0].left.values[order], kind="stable")]
    first: Any = 0
    end: Any = len(order)
    for link in links:
        keys, limits = link.left.values[order], link.right.spread(around)
        if (direction := trend(keys)) is None:
            return None
        if direction >= 0:
            first = np.maximum(first, np.searchsorted(keys, limits, side="right"))
        else:
            end = np.minimum(end, np.searchsorted(-keys, -limits, side="left"))
    running = np.concatenate([np.zeros(1, dtype=mass.dtype), np.cumsum(mass[order])])
    return running[np.maximum(first, end)] - running[first]


def trend(values: NDArray[Any], axis: int = 0) -> int | None:
    """1 if the values never fall along the axis, -1 if they never rise, 0 if both, else None."""
    along = np.moveaxis(values, axis, 0)
    rises, falls = bool((along[1:] > along[:-1]).any()), bool((along[1:] < along[:-1]).any())
    return None if rises and falls else rises - falls


def _in_full(
    method: str, factors: Sequence[Condition], around: Scope, sizes: Mapping[str, int], exact: bool
) -> Any:
    scope = tuple(sorted((method, *around)))
    # A matrix product does the work for doubles, so far more combinations are affordable.
    shape_of(scope, sizes, _MOST_EXACT_COMBINATIONS if exact else 100 * MOST_COMBINATIONS)
    merged: dict[Scope, Any] = {}
    for factor in factors:
        shape_of(factor.scope, sizes, MOST_COMBINATIONS)
        merged[factor.scope] = merged.get(factor.scope, True) * factor.table().values
    operands: list[Any] = []
    for methods, values in merged.items():
        operands += [values.astype(object if exact else float), [scope.index(m) for m in methods]]
    path = ("greedy", MOST_COMBINATIONS)
    return np.einsum(*operands, [scope.index(m) for m in around], optimize=path)
