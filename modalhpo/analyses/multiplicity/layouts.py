"""A long table, checked and laid out. Every model must predict every individual."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modalhpo.analyses.multiplicity.coding import Coded, categories, encode, encode_together
from modalhpo.analyses.multiplicity.predictions import (
    Columns,
    Observations,
    Predictions,
    Roster,
    is_blank,
    require,
    unequal,
)
from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, quoted
from modalhpo.logic.arrays import Ints, Mask
from modalhpo.logs.frames import Frame

MOST_GROUPS = 100  # every pair of groups is compared


class Layout:
    """Which model and individual each row is about.

    In a table that a double loop wrote, each name is read once, which is four times as fast.
    """

    def __init__(self, frame: Frame, columns: Columns) -> None:
        self.frame, self._columns = frame, columns
        of_models = [*columns.model, *columns.factor]
        of_people = [*columns.individual, *columns.group]
        of_people += [] if columns.label is None else [columns.label]
        self._order: Literal["C", "F"] | None = None
        """Of the loops, as NumPy names it."""
        if (blocks := _blocks(frame, of_models, of_people)) and self._name(*blocks):
            self._order = "C"
        elif (blocks := _blocks(frame, of_people, of_models)) and self._name(*blocks[::-1]):
            self._order = "F"
        else:
            self._name(frame, frame)
        if len(self.models.names) < 2:
            message = f"all predictions come from one model, {quoted(self.models.names[0])}"
            raise InputError("one-model", message, hint="comparing retrainings needs at least two")
        if not self._order:
            self._cells = np.multiply(self.models.codes, self.shape[1], dtype=np.int64)
            self._cells += self.individuals.codes
            self._check_complete()

    def arrange(self, predictions: NDArray[Any], labels: NDArray[Any] | None) -> Predictions:
        """Predictions and labels are codes, with -1 for a blank, or numbers, with NaN.

        The labels go with the rows of the individuals' frame.
        """
        require(self.frame, is_blank(predictions), "has no prediction")
        if labels is not None and is_blank(labels).all():
            raise InputError("missing-value", "the column of labels is empty")
        values = self._matrix(predictions)
        if len(predictions) > values.size:
            seen = self._repeated_labels(values.ravel()[self._cells] != predictions, labels)
        elif labels is None:
            seen = Observations(np.empty(0, dtype=np.int64), np.empty(0, dtype=values.dtype))
        else:
            labels = self.individuals.one_each(labels, "label")
            seen = Observations(np.flatnonzero(~is_blank(labels)), labels[~is_blank(labels)])
        levels = {name: self._levels(name) for name in self._columns.factor}
        names = self.models.names, self.individuals.names
        return Predictions(*names, values, seen, self._groups(self._columns.group), levels)

    def _name(self, models: Frame, people: Frame) -> bool:
        """Whether each has one row for each name."""
        self.models = Roster("model", models, self._columns.model)
        self.individuals = Roster("individual", people, self._columns.individual)
        self.shape = len(self.models.names), len(self.individuals.names)
        return self.shape == (len(models), len(people))

    def _matrix(self, predictions: NDArray[Any]) -> NDArray[Any]:
        if not self._order:
            matrix = np.empty(self.shape, dtype=predictions.dtype)
            matrix.ravel()[self._cells] = predictions
            return matrix
        matrix = predictions.reshape(self.shape, order=self._order)
        for axis, roster in enumerate((self.models, self.individuals)):
            if (np.diff(roster.codes) < 0).any():
                matrix = matrix.take(np.argsort(roster.codes), axis=axis)
        return np.ascontiguousarray(matrix)

    def _groups(self, columns: Sequence[str]) -> Coded:
        if not columns:
            return Coded(np.full(self.shape[1], -1), ())
        codes, names = encode_together(
            [categories(self.individuals.frame, name) for name in columns]
        )
        if not 1 <= len(names) <= MOST_GROUPS:
            message = f"grouping by {listed(map(quoted, columns))} makes {len(names):,} groups"
            raise InputError("bad-groups", message, hint=f"there must be from 1 to {MOST_GROUPS}")
        return Coded(self.individuals.one_each(codes, "group"), names)

    def _levels(self, name: str) -> Ints:
        codes = encode(categories(self.models.frame, name)).codes
        require(self.models.frame, codes < 0, f"has no {quoted(name)}")
        return self.models.one_each(codes, quoted(name)).astype(np.int64)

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


def _blocks(frame: Frame, outer: Sequence[str], inner: Sequence[str]) -> tuple[Frame, Frame] | None:
    """The first row of each block, and the first block.

    The outer columns must be constant in blocks of one size, and the inner ones alike in all.
    """
    if any(_differs(frame.cells(name).head(2), 1).any() for name in outer):  # a quick no
        return None
    changes = [_differs(frame.cells(name), 1).arg_true().to_numpy() + 1 for name in outer]
    size = min((int(rows[0]) for rows in changes if len(rows)), default=len(frame))
    if len(frame) % size or any((rows % size).any() for rows in changes):
        return None
    if any(_differs(frame.cells(name), size).any() for name in inner):
        return None
    firsts = replace(frame, data=frame.data.gather_every(size), row=lambda at: frame.row(at * size))
    return firsts, replace(frame, data=frame.data.head(size))


def _differs(column: pl.Series, lag: int) -> pl.Series:
    return column.slice(lag).ne_missing(column.head(len(column) - lag))
