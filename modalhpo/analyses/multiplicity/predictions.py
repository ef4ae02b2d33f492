"""Predictions as models by individuals, and the names of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from modalhpo.analyses.multiplicity.coding import Coded, encode_together
from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logic.arrays import Ints, Mask
from modalhpo.logs.frames import Frame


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
        require(frame, self.codes < 0, f"names no {kind}")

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


def require(frame: Frame, blank: Mask, fault: str) -> None:
    if blank.any():
        raise InputError("missing-value", f"{frame.place(int(blank.argmax()))} {fault}")


def is_blank(values: NDArray[Any]) -> Mask:
    blank: Mask = np.isnan(values) if values.dtype.kind == "f" else values < 0
    return blank


def unequal(first: NDArray[Any], second: NDArray[Any]) -> Mask:
    differs: Mask = first != second
    return differs & ~(is_blank(first) & is_blank(second)) if differs.any() else differs
