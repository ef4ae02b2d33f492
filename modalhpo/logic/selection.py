"""What a user says about a log, in a theory's block or in options."""

import os
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from modalhpo.base.errors import Span
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name

StepChoice: TypeAlias = Literal["last", "best", "mean"]
Sampler: TypeAlias = Literal["random", "grid", "adaptive"]
About: TypeAlias = Literal["configurations", "searches", "studies"]
Layout: TypeAlias = Literal["methods", "tasks", "repeats"]


class Source(NamedTuple):
    data: str | os.PathLike[str] | object
    """A path, an `Address`, a pandas or Polars frame, or a tuner's own object."""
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
    failed: Formula | None = None
    """Trials where this holds are failures, whatever their scores."""
    step: StepChoice | None = None
    """Where to read a list of scores. With None it is the last, unless the list may hold folds."""
    study: Name | None = None
    """Makes each value of this column one draw: its best trial."""
    average_repeats: bool = False
    """Makes each configuration one trial, with exact means. A mean with a failure fails."""
    paired: Name | None = None
    """Methods are compared at equal values of this column."""
    sampler: Sampler | None = None
    about: About | None = None
    trust: tuple[Name, ...] = ()
    """Columns that mean just what they seem to."""
    task: tuple[Name, ...] = ()
    """Together these name a task, and each task is one draw."""
    minimize_where: Formula | None = None
    """The tasks in which lower is better, though the objective is maximised."""
    columns: Layout | None = None
    """What the numeric columns of a wide table are."""
    sheet: str | None = None
    span: Span | None = None
