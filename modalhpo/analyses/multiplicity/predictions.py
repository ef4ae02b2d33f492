"""A long table of predictions, checked and laid out as models by individuals."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modalhpo.analyses.multiplicity.coding import Coded, categories, encode, encode_together
from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, quoted
from modalhpo.logic.arrays import Ints, Mask
from modalhpo.logs.frames import Frame

MOST_GROUPS = 100  # every pair of groups is compared


class Columns(NamedTuple):
    model: Sequence[str]
    individual: Sequence[str]
    prediction: str
    label: str | None
    group: Sequence[str]
    factor: Sequence[str]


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


class Roster:
    """The models or the individuals, in a frame that has at least one row for each."""

    def __init__(self, kind: str, frame: Frame, columns: Sequence[str]) -> None:
        self.kind, self.frame = kind, frame
        cells = [frame.cells(name) for name in columns]
        self.codes, self.names = encode_together(cells, verbatim=True)
        _require(frame, self.codes < 0, f"names no {kind}")

    def one_each(self, values: NDArray[Any], what: str) -> NDArray[Any]:
        """From a value for each row to one for each name."""
        each = np.empty(len(self.names), dtype=values.dtype)
        each[self.codes] = values
        if (differs := unequal(each[self.codes], values)).any():
            row = int(differs.argmax())
            other = int(np.flatnonzero(self.codes == self.codes[row])[-1])
            message = (
                f"{self.frame.source}: the {self.kind} {quoted(self.names[self.codes[row]])} has"
                f" one {what} at {self.frame.row(row)} and another at {self.frame.row(other)}"
            )
            hint = f"each name must stand for the same {self.kind} in every row"
            raise InputError("inconsistent", message, hint=hint)
        return each


class Layout(ABC):
    """Which model and individual each row is about."""

    def __init__(self, frame: Frame, models: Roster, individuals: Roster) -> None:
        self.frame, self.models, self.individuals = frame, models, individuals
        self.shape = len(models.names), len(individuals.names)
        if len(models.names) < 2:
            message = f"all predictions come from one model, {quoted(models.names[0])}"
            raise InputError("one-model", message, hint="comparing retrainings needs at least two")

    def arrange(
        self, predictions: NDArray[Any], labels: NDArray[Any] | None, columns: Columns
    ) -> Predictions:
        """Predictions and labels are codes, with -1 for a blank, or numbers, with NaN.

        The labels go with the rows of the individuals' frame.
        """
        _require(self.frame, is_blank(predictions), "has no prediction")
        if labels is not None and is_blank(labels).all():
            raise InputError("missing-value", "the column of labels is empty")
        values = self._matrix(predictions)
        seen = self._observations(predictions, values, labels)
        levels = {name: self._levels(name) for name in columns.factor}
        names = self.models.names, self.individuals.names
        return Predictions(*names, values, seen, self._groups(columns.group), levels)

    @abstractmethod
    def _matrix(self, predictions: NDArray[Any]) -> NDArray[Any]: ...

    def _observations(
        self, predictions: NDArray[Any], matrix: NDArray[Any], labels: NDArray[Any] | None
    ) -> Observations:
        if labels is None:
            return Observations(np.empty(0, dtype=np.int64), np.empty(0, dtype=matrix.dtype))
        labels = self.individuals.one_each(labels, "label")
        return Observations(np.flatnonzero(~is_blank(labels)), labels[~is_blank(labels)])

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
        _require(self.models.frame, codes < 0, f"has no {quoted(name)}")
        return self.models.one_each(codes, quoted(name)).astype(np.int64)


def _require(frame: Frame, blank: Mask, fault: str) -> None:
    if blank.any():
        raise InputError("missing-value", f"{frame.place(int(blank.argmax()))} {fault}")


def is_blank(values: NDArray[Any]) -> Mask:
    blank: Mask = np.isnan(values) if values.dtype.kind == "f" else values < 0
    return blank


def unequal(first: NDArray[Any], second: NDArray[Any]) -> Mask:
    differs: Mask = first != second
    return differs & ~(is_blank(first) & is_blank(second)) if differs.any() else differs
