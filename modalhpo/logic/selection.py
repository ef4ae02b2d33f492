"""What a user says about how to read a log, in a theory's block or in options."""

import os
from dataclasses import dataclass
from typing import Literal, NamedTuple

from modalhpo.base.errors import Span
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name


class Source(NamedTuple):
    data: str | os.PathLike[str] | object
    """A path, a pandas or Polars frame, an Optuna study or a fitted scikit-learn search."""
    method: str | None = None
    """The method of all its trials, as in `"a.jsonl" as J`."""
    span: Span | None = None


@dataclass(frozen=True, slots=True)
class Selection:
    """None stands for whatever the log itself records."""

    method: Name | None = None
    objective: Name | None = None
    maximize: bool | None = None
    params: tuple[Name, ...] | None = None
    """Empty for `params none`."""
    cost: Name | None = None
    where: Formula | None = None
    step: Literal["last", "best"] = "last"
    study: Name | None = None
    """Makes each value of this column one draw: its best trial."""
    average_repeats: bool = False
    """Makes each configuration one trial, with exact means. A mean with a failure fails."""
    span: Span | None = None
    one_data_set: bool = False
    """Refuses rows of several data sets, or a row for each epoch. Otherwise a note says so."""
