"""Sets of one method's boxes or weightings, which can be bounded and halved in batches.

A region gives each *side* a least and a greatest cut, so a batch has the shape (regions, 2, sides).
All its members weigh each trial between an inner and an outer weight, and the outer weights are
themselves allowed.
"""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from modalhpo.base.deadline import check_time
from modalhpo.chances.boxes.spaces import Axis
from modalhpo.logic.arrays import Ints, Mask

Cuts: TypeAlias = NDArray[np.int32]
Weights: TypeAlias = NDArray[Any]
"""Whole numbers or truths, with one row for each member of a batch and a column for each trial."""


class Boxes:
    """A side is one end of a numeric axis, or one value of a categorical one.

    A cut drops the trials that lie less deep than it, seen from its side.
    """

    unit = 1

    def __init__(self, axes: list[Axis], order: Ints, keeping: Fraction) -> None:
        self.need = math.ceil(keeping * len(order))
        depths = []
        for axis in axes:
            codes = axis.codes[order]
            if axis.is_numeric:
                depths += [np.where(codes, d, axis.size) for d in (codes - 1, axis.size - codes)]
            else:
                depths += [codes != code for code in range(1, axis.size + 1)]
        small = np.int16 if len(order) < 2**15 else np.int32
        self._depths = np.array(depths, dtype=small).reshape(len(depths), len(order))
        deepest = np.partition(self._depths, -self.need, axis=1)[:, -self.need]
        self._depths, deepest = self._depths[deepest > 0], deepest[deepest > 0]
        self.whole: Cuts = np.array([[0 * deepest, deepest]], dtype=np.int32)

    @staticmethod
    def sides(axes: list[Axis]) -> int:
        return sum(2 if axis.is_numeric else axis.size for axis in axes)

    def members(self, cuts: Cuts) -> tuple[Cuts, Weights, Weights]:
        """The regions that are not empty, with their inner and outer weights."""
        outer = self._kept(cuts[:, 0])
        sizes = np.count_nonzero(outer, axis=1)
        cuts, outer, sizes = (part[sizes >= self.need] for part in (cuts, outer, sizes))
        inner = self._kept(cuts[:, 1])
        inner[sizes == self.need] = outer[sizes == self.need]
        return cuts, inner, outer

    def _kept(self, cuts: Cuts) -> Mask:
        kept = np.ones((len(cuts), self._depths.shape[1]), dtype=np.bool_)
        for depth, cut in zip(self._depths, cuts.T.astype(self._depths.dtype), strict=True):
            kept &= depth >= cut[:, None]
        return kept

    def halves(self, cuts: Cuts, doubt: Weights) -> Cuts:
        """Splits the side that puts the most trials in doubt. Each half settles one at least."""
        most = cuts[:, 1].T.astype(self._depths.dtype)
        counts = [
            np.count_nonzero(doubt & (depth < cut[:, None]), axis=1)
            for depth, cut in zip(self._depths, most, strict=True)
        ]
        side, each = np.argmax(counts, axis=0), np.arange(len(cuts))
        depth, cut = self._depths[side], most[side, each][:, None]
        doubt = doubt & (depth < cut)
        first, last = np.where(doubt, depth, cut).min(axis=1), (depth * doubt).max(axis=1)
        middle = first + (last - first) // 2
        return _split(cuts, side, middle, middle + 1)


class Weightings:
    """A side is a trial, and a cut is the weight that it loses. The weights sum to `need`."""

    unit = 2**24

    def __init__(self, trials: int, keeping: Fraction) -> None:
        total = keeping * trials * self.unit
        self.need, self._enough = math.floor(total), math.ceil(total)
        self.whole: Cuts = np.array([[[0] * trials, [self.unit] * trials]], dtype=np.int32)

    def members(self, cuts: Cuts) -> tuple[Cuts, Weights, Weights]:
        outer, inner = (self.unit - cuts[:, end].astype(np.int64) for end in (0, 1))
        spare, lacking = outer.sum(axis=1) - self.need, self._enough - inner.sum(axis=1)
        possible = (spare >= self._enough - self.need) & (lacking >= 0)
        inner, outer = (
            np.maximum(inner, outer - spare[:, None])[possible],
            np.minimum(outer, inner + lacking[:, None])[possible],
        )
        return (self.unit - np.stack([outer, inner], axis=1)).astype(np.int32), inner, outer

    def halves(self, cuts: Cuts, doubt: Weights) -> Cuts:
        side = (cuts[:, 1] - cuts[:, 0]).argmax(axis=1)
        middle = cuts[np.arange(len(cuts)), :, side].sum(axis=1) // 2
        return _split(cuts, side, middle, middle)


def every_box(axes: list[Axis], trials: int, keeping: Fraction, most: int) -> list[Mask] | None:
    """The trials of each allowed box, the whole first; None if there are more than `most`."""
    need = math.ceil(keeping * trials)
    found = [np.ones(trials, dtype=np.bool_)]
    seen = {np.packbits(found[0]).tobytes()}
    for axis in axes:
        for kept in found.copy():
            for narrower in _narrowings(axis, kept, need):
                check_time()
                if (key := np.packbits(narrower).tobytes()) not in seen:
                    seen.add(key)
                    found.append(narrower)
                if len(found) > most:
                    return None
    return found


def _narrowings(axis: Axis, kept: Mask, need: int) -> Iterator[Mask]:
    """By dropping values one at a time, in an order that reaches each set of them once."""
    counts = np.bincount(axis.codes[kept], minlength=axis.size + 1)
    values = np.flatnonzero(counts[1:]) + 1
    pending = [(kept, -1, 0, len(values), int(counts.sum()) - need)]
    while pending:
        kept, dropped, low, high, spare = pending.pop()
        kept = kept & (axis.codes != dropped)
        yield kept
        if not axis.is_numeric:
            moves = [(place, place + 1, high) for place in range(low, high)]
        elif low < high:
            moves = [(low, low + 1, high)] * (high == len(values)) + [(high - 1, low, high - 1)]
        else:
            moves = []
        for place, *rest in moves:
            if (left := spare - int(counts[values[place]])) >= 0:
                pending.append((kept, values[place], rest[0], rest[1], left))


def _split(cuts: Cuts, side: Ints, up_to: Ints, from_on: Ints) -> Cuts:
    halves = np.repeat(cuts, 2, axis=0)
    shallow = np.arange(0, len(halves), 2)
    halves[shallow, 1, side], halves[shallow + 1, 0, side] = up_to, from_on
    return halves
