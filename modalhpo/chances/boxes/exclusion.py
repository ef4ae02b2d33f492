"""The box with the most trials among those that keep out some barred ones."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.chances.boxes.spaces import Axis
from modalhpo.logic.arrays import Ints, Mask, classes

_STEP = 12_000
"""The fixed work of one step, counted like the rest in values looked at."""
_NEVER = 2**40


def work_limit(trials: int, parameters: int) -> int:
    """More for a larger log, and less where so many parameters leave no hope of finishing."""
    return int(2e6 * min(max(trials / parameters**2, 3), 80))


@dataclass(frozen=True, slots=True)
class _Box:
    """The trials still inside. Codes have a row for each axis, and no two rows share a code."""

    trials: Ints
    good: Ints
    """The codes of `trials`, which are not barred."""
    barred: Ints
    tried: Mask
    """For each end (low, high), axis and barred trial: another branch has made this cut."""
    starts: Ints
    """Each axis's code for unset, which its other codes follow; then the number of codes."""


class _LargestBox:
    def __init__(self, numeric: Mask, to_beat: int) -> None:
        self.numeric, self.to_beat, self.work = numeric, to_beat, 0
        self.best: Ints | None = None

    def explore(self, box: _Box, limit: int) -> bool:
        """Whether it finished. The first descent always does."""
        branches, descending = [iter([box])], True
        while branches:
            check_time()
            if self.work > limit and not descending:
                return False
            inner = next(branches[-1], None)
            if inner is None:
                branches.pop()
                descending = False
            else:
                branches.append(self._branches(inner))
        return True

    def _branches(self, box: _Box) -> Iterator[_Box]:
        """Every way to cut off the barred trial that is dearest to cut off, cheapest first."""
        size = len(box.trials)
        self.work += _STEP + box.good.size + 4 * box.barred.size + int(box.starts[-1]) // 2
        if not box.barred.shape[1]:
            if size > self.to_beat:
                self.best, self.to_beat = box.trials, size
            return
        losses = self._losses(box)
        hardest = int(losses.min(axis=(0, 1)).argmax())
        own, tried = losses[:, :, hardest].flatten(), box.tried.copy()
        del losses
        if size - own.min() > self.to_beat and box.starts[-1] > 2 * (
            box.good.size + box.barred.size
        ):
            box = _renumbered(box)
        for cut in np.argsort(own, kind="stable").tolist():
            if size - own[cut] <= self.to_beat:
                return
            end, axis = divmod(cut, len(self.numeric))
            code, unset = box.barred[axis, hardest], box.starts[axis]
            good, barred = (
                self._spared(codes[axis], axis, end, code, unset)
                for codes in (box.good, box.barred)
            )
            yield _Box(
                box.trials[good],
                box.good.compress(good, axis=1),
                box.barred.compress(barred, axis=1),
                tried.compress(barred, axis=2),
                box.starts,
            )
            tried[end, axis] |= (
                barred | (box.barred[axis] == code) if self.numeric[axis] else ~barred
            )

    def _spared(self, codes: Ints, axis: int, end: int, code: int, unset: int) -> Mask:
        if not self.numeric[axis]:
            return np.not_equal(codes, code)
        return codes < code if end else (codes > code) | (codes == unset)

    def _losses(self, box: _Box) -> Ints:
        """The good trials lost by each cut that removes a barred one, shaped like `tried`."""
        counts = np.bincount(box.good.ravel(), minlength=box.starts[-1])
        running = counts.cumsum()
        at, up_to = counts[box.barred], running[box.barred]
        losses = np.empty(box.tried.shape, dtype=np.int64)
        losses[0] = np.where(self.numeric[:, None], up_to - running[box.starts[:-1], None], at)
        losses[1] = running[box.starts[1:] - 1, None] - up_to + at
        losses[box.tried] = _NEVER
        return losses


def _renumbered(box: _Box) -> _Box:
    """Without the codes that no trial has, so that a small box takes little work."""
    used = np.zeros(box.starts[-1] + 1, dtype=np.bool_)
    used[box.good] = used[box.barred] = used[box.starts] = True
    code = used.cumsum() - 1
    return _Box(box.trials, code[box.good], code[box.barred], box.tried, code[box.starts])


def largest_box_without(axes: list[Axis], barred: Mask, to_beat: int) -> tuple[Mask | None, bool]:
    """Its trials, if more than `to_beat`; and whether the search finished."""
    if not axes:
        return None, True
    codes = np.array([axis.codes for axis in axes])
    bad = codes[:, barred]
    bad = bad[:, np.argsort(classes(list(bad), bad.shape[1]))]  # whatever the order of the rows
    trials = _separable(codes, np.flatnonzero(~barred), bad)
    numeric = np.array([axis.is_numeric for axis in axes])
    starts = np.cumsum([0, *(axis.size + 1 for axis in axes)])
    tried = np.array([bad == 0, (bad == 0) | ~numeric[:, None]])
    offsets = starts[:-1, None]
    whole = _Box(trials, codes.take(trials, axis=1) + offsets, bad + offsets, tried, starts)
    search = _LargestBox(numeric, to_beat)
    finished = search.explore(whole, work_limit(len(barred), len(axes)))
    if search.best is None:
        return None, finished
    kept = np.zeros(len(barred), dtype=np.bool_)
    kept[search.best] = True
    return kept, finished


def _separable(codes: Ints, trials: Ints, bad: Ints) -> Ints:
    """Without the trials that agree with a barred one on all the parameters that it sets."""
    patterns = classes(list((bad > 0).astype(np.int64)), bad.shape[1])
    for pattern in range(int(patterns.max()) + 1):
        check_time()
        alike = bad[:, patterns == pattern]
        used, suspects = np.flatnonzero(alike[:, 0]), trials
        for axis in used:
            suspects = suspects[np.isin(codes[axis, suspects], alike[axis])]
        if len(suspects):
            both = np.hstack([codes[:, suspects], alike])
            kinds = classes(list(both[used]), both.shape[1])
            doomed = np.isin(kinds[: len(suspects)], kinds[len(suspects) :])
            trials = trials[~np.isin(trials, suspects[doomed])]
    return trials
