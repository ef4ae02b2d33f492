"""From a user's table to predictions of a known kind: classes, probabilities or numbers."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np
import polars as pl

from modalhpo.analyses.multiplicity import classes
from modalhpo.analyses.multiplicity.classes import Decisions
from modalhpo.analyses.multiplicity.coding import Coded, encode, has_decimals
from modalhpo.analyses.multiplicity.layouts import Layout
from modalhpo.analyses.multiplicity.predictions import Columns, Predictions
from modalhpo.analyses.multiplicity.results import Kind
from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, quoted
from modalhpo.logic.arrays import Floats
from modalhpo.logs.cells import as_text
from modalhpo.logs.frames import Frame, read_frame

MOST_ROWS = 50_000_000
LARGEST = 1e50  # the variance of a squared error is then still a double


@dataclass(frozen=True, eq=False)
class TypedPredictions:
    kind: Kind
    table: Predictions
    decisions: Decisions | None
    """None for regression."""
    targets: Floats = field(default_factory=lambda: np.empty(0))
    """The number that each observation should have been predicted as; empty for classes."""
    notes: tuple[str, ...] = ()


def read_predictions(
    source: object, columns: Columns, regression: bool, positive: object, threshold: Fraction
) -> TypedPredictions:
    wanted = [*columns.model, *columns.individual, *columns.group, *columns.factor]
    wanted += [name for name in (columns.prediction, columns.label) if name is not None]
    frame = read_frame(source, MOST_ROWS, wanted)
    _check_roles(frame, columns)
    layout = Layout(frame, columns)
    people = layout.individuals.frame
    notes = tuple(f"set aside: {why} ({count:,})" for why, count in frame.set_aside.items())
    if regression:
        targets = None if columns.label is None else _numbers(people, columns.label)
        table = layout.arrange(_numbers(frame, columns.prediction), targets)
        return TypedPredictions("regression", table, None, table.seen.labels, notes)

    labels = None if columns.label is None else _labels(people, columns.label)
    predicted = _classes_or_numbers(frame, columns.prediction)
    values = predicted.codes if isinstance(predicted, Coded) else predicted
    table = layout.arrange(values, labels.codes if labels else None)
    seen = Coded(table.seen.labels.astype(np.int64), labels.names if labels else ())
    if isinstance(predicted, Coded):
        predicted = predicted._replace(codes=table.values)
        decisions = classes.from_classes(predicted, seen, positive)
        return TypedPredictions(
            "classes", table, decisions, notes=(*notes, *_unmatched(predicted, seen))
        )
    if (outside := (predicted < 0) | (predicted > 1)).any():
        raise _no_class(frame, columns.prediction, int(outside.argmax()), "class or probability")
    decisions = classes.from_probabilities(table.values, seen, positive, threshold)
    if positive is not None and decisions.names[0] == "1":
        notes += (f"the predictions are read as the probability of {quoted(decisions.names[1])}",)
    return TypedPredictions(
        "probabilities", table, decisions, decisions.labels.astype(np.float64), notes
    )


def _check_roles(frame: Frame, columns: Columns) -> None:
    if not (columns.model and columns.individual):
        raise InputError("bad-option", "--model and --individual must each name a column")
    names = [
        frame.heading(name) for name in (*columns.model, *columns.individual, columns.prediction)
    ]
    names += [] if columns.label is None else [frame.heading(columns.label)]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError("bad-option", f"the column {quoted(twice[0])} is given two roles")
    if not len(frame):
        raise InputError("empty", f"{frame.source} has no predictions")


def _numbers(frame: Frame, name: str) -> Floats:
    numbers = frame.doubles(name)
    if (large := (numbers > LARGEST) | (numbers < -LARGEST)).any():
        message = f"{frame.place(int(large.argmax()))}: {quoted(name)} is infinite or beyond 1e50"
        raise InputError("not-a-number", message)
    return numbers


def _classes_or_numbers(frame: Frame, name: str) -> Coded | Floats:
    """Classes, unless some cell holds a number that is not whole."""
    cells = frame.cells(name)
    # Beside a number with decimals, a word is a fault and not one more class.
    is_whole = cells.dtype.is_integer() or cells.dtype == pl.Boolean
    if not is_whole and (cells.dtype.is_numeric() or has_decimals(as_text(cells))):
        numbers = _numbers(frame, name)
        if (numbers > np.floor(numbers)).any():
            return numbers
        cells = pl.Series(numbers)
    coded = encode(cells)
    return coded.renamed([classes.class_name(name) for name in coded.names])


def _labels(frame: Frame, name: str) -> Coded:
    labels = _classes_or_numbers(frame, name)
    if not isinstance(labels, Coded):
        raise _no_class(frame, name, int((labels > np.floor(labels)).argmax()), "class")
    return labels


def _no_class(frame: Frame, name: str, row: int, wanted: str) -> InputError:
    found = quoted(str(frame.cells(name)[row]))
    message = f"{frame.place(row)}: {quoted(name)} holds {found}, which is no {wanted}"
    return InputError("not-a-class", message, hint="pass --regression to predict numbers")


def _unmatched(predicted: Coded, labels: Coded) -> Iterator[str]:
    strangers = sorted(set(predicted.names) - set(labels.names))
    if labels.names and strangers:
        yield f"predicted, but nobody's label: {listed(map(quoted, strangers), most=5)}"
