"""A long table of predictions, checked and laid out as models by individuals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modalhpo.analyses.multiplicity.coding import Coded, encode, encode_together
from modalhpo.errors import InputError
from modalhpo.logic.arrays import Ints, Mask
from modalhpo.text import counted, quoted

MOST_GROUPS = 100  # every pair of groups is compared


class Observations(NamedTuple):
    """The labels that were seen: usually one for each individual, but perhaps none or several."""

    individual: Ints
    """Ascending."""
    labels: NDArray[Any]

    def of(self, matrix: NDArray[Any]) -> NDArray[Any]:
        """A column of the matrix for each observation."""
        if np.array_equal(self.individual, np.arange(matrix.shape[1])):
            return matrix
        return matrix.take(self.individual, axis=1)


@dataclass(frozen=True, eq=False)
class Predictions:
    models: tuple[str, ...]
    individuals: tuple[str, ...]
    values: NDArray[Any]
    """Models by individuals: numbers, or codes of classes."""
    seen: Observations
    groups: Coded
    """For each individual."""
    factors: dict[str, Ints]
    """A level for each model."""


class Layout:
    """Which model and individual each row is about. Every model must predict everybody."""

    def __init__(
        self,
        model: Sequence[pl.Series],
        individual: Sequence[pl.Series],
        place: Callable[[int], str],
    ) -> None:
        self._place = place
        self._model = encode_together(model, verbatim=True)
        self._individual = encode_together(individual, verbatim=True)
        self._require(self._model.codes < 0, "names no model")
        self._require(self._individual.codes < 0, "names no individual")
        self._shape = len(self._model.names), len(self._individual.names)
        if self._shape[0] < 2:
            message = f"all predictions come from one model, {quoted(self._model.names[0])}"
            raise InputError("one-model", message, hint="comparing retrainings needs at least two")
        self._cells = np.multiply(self._model.codes, self._shape[1], dtype=np.int64)
        self._cells += self._individual.codes
        self._check_complete()
        self._repeats = len(self._cells) > self._shape[0] * self._shape[1]

    def arrange(
        self,
        predictions: NDArray[Any],
        labels: NDArray[Any] | None,
        group: Sequence[pl.Series],
        factors: Sequence[pl.Series],
    ) -> Predictions:
        """Predictions and labels are codes, with -1 for a blank, or numbers, with NaN."""
        self._require(_blank(predictions), "has no prediction")
        if labels is not None and _blank(labels).all():
            raise InputError("missing-value", "the column of labels is empty")
        values = np.empty(self._shape, dtype=predictions.dtype)
        values.ravel()[self._cells] = predictions
        if self._repeats:
            seen = self._repeated_labels(values.ravel()[self._cells] != predictions, labels)
        elif labels is None:
            seen = Observations(np.empty(0, dtype=np.int64), np.empty(0, dtype=predictions.dtype))
        else:
            labels = self._one_each(labels, self._individual, "individual", "label")
            seen = Observations(np.flatnonzero(~_blank(labels)), labels[~_blank(labels)])
        levels = {column.name: self._levels(column) for column in factors}
        names = self._model.names, self._individual.names
        return Predictions(*names, values, seen, self._groups(group), levels)

    def _groups(self, columns: Sequence[pl.Series]) -> Coded:
        if not columns:
            return Coded(np.full(self._shape[1], -1), ())
        codes, names = encode_together(columns)
        if not 1 <= len(names) <= MOST_GROUPS:
            message = f"{quoted(columns[0].name)} makes {counted(len(names), 'group')}"
            raise InputError("bad-groups", message, hint=f"there must be from 1 to {MOST_GROUPS}")
        return Coded(self._one_each(codes, self._individual, "individual", "group"), names)

    def _levels(self, column: pl.Series) -> Ints:
        codes = encode(column).codes
        self._require(codes < 0, f"has no {quoted(column.name)}")
        return self._one_each(codes, self._model, "model", quoted(column.name)).astype(np.int64)

    def _one_each(self, values: NDArray[Any], owners: Coded, kind: str, what: str) -> NDArray[Any]:
        each = np.empty(len(owners.names), dtype=values.dtype)
        each[owners.codes] = values
        differs = each[owners.codes] != values
        if differs.any() and (differs := differs & ~_both_blank(each[owners.codes], values)).any():
            row = int(differs.argmax())
            owner = owners.codes[row]
            other = int(np.flatnonzero(owners.codes == owner)[-1])
            message = (
                f"the {kind} {quoted(owners.names[owner])} has one {what} at {self._place(row)}"
                f" and another at {self._place(other)}"
            )
            hint = f"each name must stand for the same {kind} in every row"
            raise InputError("inconsistent", message, hint=hint)
        return each

    def _repeated_labels(self, differs: Mask, labels: NDArray[Any] | None) -> Observations:
        """A pair may repeat only to give further labels, and then for every model alike."""
        counts = np.bincount(self._cells).reshape(self._shape)
        uneven = (counts > counts.min(axis=0)).ravel()[self._cells]
        if labels is None or differs.any() or uneven.any():
            raise self._duplicate(differs | uneven)
        by_model = labels[np.lexsort((labels, self._cells))].reshape(self._shape[0], -1)
        who, first = np.repeat(np.arange(self._shape[1]), counts[0]), by_model[0]
        unlike = ((by_model != first) & ~_both_blank(by_model, first)).any(axis=0)
        seen = Observations(who[~_blank(first)], first[~_blank(first)])
        varied = (np.diff(seen.individual) == 0) & (seen.labels[1:] != seen.labels[:-1])
        if not varied.any():
            raise self._duplicate(differs)
        if unlike.any():
            name = quoted(self._individual.names[who[unlike.argmax()]])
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
            f"the model {model} predicts the individual {individual} more than once,"
            f" at {self._place(first)} and {self._place(second)}"
        )
        hint = "remove the duplicates, or give --model once for each column that tells models apart"
        return InputError("duplicate-pair", message, hint=hint)

    def _check_complete(self) -> None:
        size = self._shape[0] * self._shape[1]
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
        model, individual = divmod(cell, self._shape[1])
        return quoted(self._model.names[model]), quoted(self._individual.names[individual])

    def _require(self, blank: Mask, fault: str) -> None:
        if blank.any():
            raise InputError("missing-value", f"{self._place(int(blank.argmax()))} {fault}")


def _blank(values: NDArray[Any]) -> Mask:
    blank: Mask = np.isnan(values) if values.dtype.kind == "f" else values < 0
    return blank


def _both_blank(first: NDArray[Any], second: NDArray[Any]) -> Mask:
    return _blank(first) & _blank(second)
