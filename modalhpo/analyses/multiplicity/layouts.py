"""The ways in which rows can be laid out. Every model must predict every individual."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from modalhpo.analyses.multiplicity.blocks import find_blocks
from modalhpo.analyses.multiplicity.predictions import (
    Columns,
    Layout,
    Observations,
    Roster,
    is_blank,
    unequal,
)
from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logic.arrays import Mask
from modalhpo.logs.frames import Frame


def lay_out(frame: Frame, columns: Columns) -> Layout:
    of_models = [*columns.model, *columns.factor]
    of_people = [*columns.individual, *columns.group]
    of_people += [] if columns.label is None else [columns.label]

    def sides(models: Frame, people: Frame) -> tuple[Roster, Roster]:
        return Roster("model", models, columns.model), Roster(
            "individual", people, columns.individual
        )

    for by_model, order in ((True, 1), (False, -1)):
        if blocks := find_blocks(frame, *(of_models, of_people)[::order]):
            found = sides(*blocks[::order])
            if all(len(side.names) == len(side.frame) for side in found):
                return _Looped(frame, *found, by_model)
    return _Scattered(frame, *sides(frame, frame))


class _Looped(Layout):
    """One block of rows for each model, or for each individual."""

    def __init__(self, frame: Frame, models: Roster, individuals: Roster, by_model: bool) -> None:
        super().__init__(frame, models, individuals)
        self._by_model = by_model

    def _matrix(self, predictions: NDArray[Any]) -> NDArray[Any]:
        matrix = predictions.reshape(self.shape, order="C" if self._by_model else "F")
        for axis, side in enumerate((self.models, self.individuals)):
            if (np.diff(side.codes) < 0).any():
                matrix = matrix.take(np.argsort(side.codes), axis=axis)
        return np.ascontiguousarray(matrix)


class _Scattered(Layout):
    """Rows in any order, which may lack a pair or repeat one."""

    def __init__(self, frame: Frame, models: Roster, individuals: Roster) -> None:
        super().__init__(frame, models, individuals)
        self._cells = np.multiply(models.codes, self.shape[1], dtype=np.int64)
        self._cells += individuals.codes
        self._check_complete()

    def _matrix(self, predictions: NDArray[Any]) -> NDArray[Any]:
        matrix = np.empty(self.shape, dtype=predictions.dtype)
        matrix.ravel()[self._cells] = predictions
        return matrix

    def _observations(
        self, predictions: NDArray[Any], matrix: NDArray[Any], labels: NDArray[Any] | None
    ) -> Observations:
        if len(predictions) == matrix.size:
            return super()._observations(predictions, matrix, labels)
        return self._repeated_labels(matrix.ravel()[self._cells] != predictions, labels)

    def _repeated_labels(self, differs: Mask, labels: NDArray[Any] | None) -> Observations:
        """A pair may repeat only to give further labels, and then for every model alike."""
        counts = np.bincount(self._cells).reshape(self.shape)
        uneven = (counts > counts.min(axis=0)).ravel()[self._cells]
        if labels is None or differs.any() or uneven.any():
            raise self._duplicate(differs | uneven)
        by_model = labels[np.lexsort((labels, self._cells))].reshape(self.shape[0], -1)
        who, first = np.repeat(np.arange(self.shape[1]), counts[0]), by_model[0]
        unlike = unequal(by_model, first).any(axis=0)
        seen = Observations(who[~is_blank(first)], first[~is_blank(first)])
        varied = (np.diff(seen.individual) == 0) & (seen.labels[1:] != seen.labels[:-1])
        if not varied.any():
            raise self._duplicate(differs)
        if unlike.any():
            name = quoted(self.individuals.names[who[unlike.argmax()]])
            message = f"the models list different labels for the individual {name}"
            raise InputError("inconsistent", message)
        return seen

    def _duplicate(self, suspects: Mask) -> InputError:
        if not suspects.any():
            suspects = np.bincount(self._cells)[self._cells] > 1
        cell = int(self._cells[suspects].min())
        first, second = np.flatnonzero(self._cells == cell)[:2].tolist()
        model, individual = self._pair(cell)
        message = (
            f"{self.frame.source}: the model {model} predicts the individual {individual}"
            f" more than once, at {self.frame.row(first)} and {self.frame.row(second)}"
        )
        hint = "remove the duplicates, or give --model once for each column that tells models apart"
        return InputError("duplicate-pair", message, hint=hint)

    def _check_complete(self) -> None:
        size = self.shape[0] * self.shape[1]
        if size > len(self._cells):  # perhaps far too many cells to mark
            present = np.unique(self._cells)
        else:
            marked = np.zeros(size, dtype=np.bool_)
            marked[self._cells] = True
            if marked.all():
                return
            present = np.flatnonzero(marked)
        model, individual = self._pair(int(np.count_nonzero(present == np.arange(len(present)))))
        message = (
            f"the model {model} has no prediction for the individual {individual}"
            f" ({size - len(present):,} of {size:,} pairs missing)"
        )
        hint = "every model must predict the same individuals"
        raise InputError("missing-pair", message, hint=hint)

    def _pair(self, cell: int) -> tuple[str, str]:
        model, individual = divmod(cell, self.shape[1])
        return quoted(self.models.names[model]), quoted(self.individuals.names[individual])
