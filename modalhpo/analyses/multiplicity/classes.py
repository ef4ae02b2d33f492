"""Predictions and labels as classes, whichever way each column spells them."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modalhpo.analyses.multiplicity.coding import Coded
from modalhpo.base.errors import InputError, unknown_name
from modalhpo.base.text import listed, quoted
from modalhpo.logic.arrays import Floats
from modalhpo.logic.numbers import logged

_FLAGS = {"true": "1", "false": "0", "yes": "1", "no": "0"}
_WHOLE = re.compile(r"\+?(-?)0*(\d+)(?:\.0*)?")


@dataclass(frozen=True, eq=False)
class Decisions:
    predicted: NDArray[Any]
    """A class for each model and individual."""
    labels: NDArray[Any]
    """A class for each observation."""
    names: tuple[str, ...]
    positive: int | None

    @property
    def positive_name(self) -> str | None:
        return None if self.positive is None else self.names[self.positive]


def class_name(value: object) -> str:
    """One spelling for 1, 1.0, True and yes, and for words in any letter case."""
    name = str(value).strip().casefold()
    if whole := _WHOLE.fullmatch(name):
        return whole[1] + whole[2]
    return _FLAGS.get(name, name)


def from_classes(predicted: Coded, labels: Coded, positive: object) -> Decisions:
    ours, theirs = set(predicted.names), set(labels.names)
    names = tuple(sorted(ours | theirs))
    signs_and_bits = sorted([sorted(ours), sorted(theirs)]) == [["-1", "1"], ["0", "1"]]
    if signs_and_bits or (theirs and not ours & theirs and len(names) > 2):
        message = f"the predictions are {_some(predicted)}, but the labels are {_some(labels)}"
        raise InputError("classes-differ", message, hint="spell the classes alike in both")
    if set(names) <= {"0", "1"}:
        names = ("0", "1")
    return Decisions(predicted.among(names), labels.among(names), names, _positive(names, positive))


def from_probabilities(
    chances: Floats, labels: Coded, positive: object, threshold: Fraction
) -> Decisions:
    """The positive class is predicted where its probability exceeds the threshold."""
    if len(labels.names) > 2:
        message = f"the predictions look like probabilities, but the labels are {_some(labels)}"
        hint = "give the predicted classes, or pass --regression"
        raise InputError("classes-differ", message, hint=hint)
    names = tuple(sorted(labels.names))
    if set(names) <= {"0", "1"}:
        names = ("0", "1")
    elif len(names) == 1 and positive is not None:
        names = tuple(sorted({*names, class_name(positive)}))
    place = _positive(names, positive)
    if place is None:
        message = f"the probabilities could be of any label: {_some(labels)}"
        raise InputError("no-positive-class", message, hint="say which with --positive")
    nearest = float(threshold)
    selected = chances >= nearest if logged(nearest) > threshold else chances > nearest
    wanted = np.array([name == names[place] for name in labels.names], dtype=np.int8)
    other = next((name for name in names if name != names[place]), "other")
    return Decisions(selected.view(np.int8), wanted[labels.codes], (other, names[place]), 1)


def _positive(names: tuple[str, ...], asked: object) -> int | None:
    if asked is None:
        return names.index("1") if names in (("0", "1"), ("-1", "1")) else None
    if class_name(asked) not in names:
        raise unknown_name("class", str(asked), names, None)
    return names.index(class_name(asked))


def _some(column: Coded) -> str:
    return listed(map(quoted, column.names), most=4)
