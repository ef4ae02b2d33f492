"""A pool's parameters as whole numbers, and the box that keeps some of its trials."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.chances.searches import Limits, Pool, Range
from modalhpo.logic.arrays import Column, Ints, Labels, Mask, examples


@dataclass(frozen=True, eq=False)
class Axis:
    name: str
    column: Column
    codes: Ints
    """For each trial, 0 if it leaves the parameter unset, and else its value's place from 1."""

    @cached_property
    def size(self) -> int:
        """The number of logged values."""
        return int(self.codes.max())

    @property
    def is_numeric(self) -> bool:
        return not isinstance(self.column, Labels)

    def around(self, kept: Mask) -> Mask:
        """For each code, whether the narrowest limit that keeps these trials allows it."""
        allowed = np.bincount(self.codes[kept], minlength=self.size + 1) > 0
        used = np.flatnonzero(allowed[1:]) + 1
        if self.is_numeric and len(used):
            allowed[used[0] : used[-1]] = True
        allowed[0] = True
        return allowed

    def widened(self, allowed: Mask, intruders: Mask) -> Mask:
        """Without the ends and exclusions that keep out none of the intruders."""
        barred = np.bincount(self.codes[intruders], minlength=self.size + 1) > 0
        used = np.flatnonzero(allowed[1:]) + 1
        if not self.is_numeric or not barred.any():
            return ~barred
        wider = allowed.copy()
        if len(used):
            wider[: used[0]] |= not barred[: used[0]].any()
            wider[used[-1] :] |= not barred[used[-1] :].any()
        return wider

    def limit(self, allowed: Mask) -> Range | frozenset[str]:
        """An interval that holds no logged value is written as the empty set."""
        used = np.flatnonzero(allowed[1:]) + 1
        example = examples(self.codes)
        if isinstance(self.column, Labels):
            return frozenset(self.column.names[c] for c in self.column.codes[example[used]])
        if not len(used):
            return frozenset()
        low, high = self.column.exact(example[used[[0, -1]]])
        return low, high


def axes_of(pool: Pool) -> list[Axis]:
    """Those on which a box can tell the pool's trials apart, by name."""
    axes, params = [], pool.table.params or {}
    for name in sorted(params):
        check_time()
        column = params[name].take(pool.rows)
        codes = column.ranks()
        if isinstance(column, Labels):  # other pools may use labels that this one does not
            codes = (np.cumsum(np.bincount(np.r_[0, codes]) > 0) - 1)[codes]
        if codes.min() < codes.max():
            axes.append(Axis(name, column, codes))
    return axes


def limits_of(axes: list[Axis], kept: Mask) -> Limits:
    """A box with just these trials, which must be those of some box. Each limit in it is needed."""
    narrowest = [axis.around(kept) for axis in axes]
    outside = [~allowed[axis.codes] for axis, allowed in zip(axes, narrowest, strict=True)]
    reasons = np.sum(outside, axis=0)
    limits = {}
    for place in sorted(range(len(axes)), key=lambda place: int(outside[place].sum())):
        axis = axes[place]
        allowed = axis.widened(narrowest[place], outside[place] & (reasons == 1))
        reasons -= outside[place] & allowed[axis.codes]
        if not allowed.all():
            limits[axis.name] = axis.limit(allowed)
    return dict(sorted(limits.items()))
