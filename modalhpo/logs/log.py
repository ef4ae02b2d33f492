"""What a reader gives: the records of one study, before the user's selection."""

import os
import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from pathlib import Path
from typing import Any, cast

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logic.arrays import Floats, Ints, Mask
from modalhpo.logs.cells import as_labels, as_text, by_label
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import plain
from modalhpo.logs.planned import PlannedStudy
from modalhpo.logs.trials import Origin


class Outcome(IntEnum):
    FINISHED = 0
    FAILED = 1
    PRUNED = 2
    INFEASIBLE = 3
    RUNNING = 4
    DELETED = 5
    SUMMARY = 6
    FOLD = 7
    RETRIED = 8
    SUPERSEDED = 9


SET_ASIDE = {
    Outcome.RUNNING: "still running or waiting",
    Outcome.DELETED: "deleted",
    Outcome.SUMMARY: "summarising child runs",
    Outcome.FOLD: "folds of a parent run",
    Outcome.RETRIED: "failed and then retried",
    Outcome.SUPERSEDED: "run again at a higher budget",
}
"""The outcomes of records that are no trials. Of the rest, only FINISHED keeps its score."""

ENDED_EARLY = "ended_early"
"""A column that a reader adds, where a crash cannot be told from a run that chose to stop."""

_WORDS = {
    Outcome.FINISHED: "complete completed finished success succeeded successful ok done terminated",
    Outcome.FAILED: "fail failed failure error errored crash crashed killed diverged oom timeout "
    "timed_out memout memoryout invalid abandoned aborted cancelled canceled stale preempted",
    Outcome.PRUNED: "pruned stopped early_stopped",
    Outcome.RUNNING: "running waiting pending scheduled queued paused idle candidate staged "
    "dispatched preempting in_progress unfinished",
    Outcome.DELETED: "deleted",
}
OUTCOMES = {word: outcome for outcome, words in _WORDS.items() for word in words.split()}
_YES, _NO = frozenset({"true", "yes", "1"}), frozenset({"false", "no", "0"})


@dataclass(frozen=True, eq=False)
class Log:
    frame: Frame
    format: str
    outcome: Ints | Outcome = Outcome.FINISHED
    origin: Ints | Origin = Origin.UNMARKED
    order: Floats | None = None
    study: str | None = None
    objective: str | None = None
    directions: Mapping[str, bool] = field(default_factory=dict)
    """For each heading with a recorded direction, whether higher is better."""
    params: tuple[str, ...] | None = None
    choices: tuple[str, ...] = ()
    """The parameters whose numbers only stand for choices, and so have no order."""
    ranges: Mapping[str, Ints] = field(default_factory=dict)
    """For each parameter whose recorded range is not the same in all records: a number for each
    record, equal where the ranges are, and -1 where the parameter is not set or has none."""
    reported: Mask | bool = True
    """Whether a trial gave a pruner anything to judge it by."""
    notes: tuple[str, ...] = ()
    sparse: bool = True
    """Whether runs may lack any column, as in a tracker. In a plain table that is a slip."""
    extremes: Callable[[str], pl.Series] | None = None
    """If the frame has only last values: for a heading, curves with the same ends and extremes."""
    stops_early: Mask | bool = False
    """Whether a record is of a run that ends as soon as its scores settle the question."""
    planned: PlannedStudy | None = None
    """For a study of such a run, if its storage was read and not just a table of it."""

    def taking(self, rows: Ints) -> "Log":
        taken = {name: it[rows] for name, it in vars(self).items() if isinstance(it, np.ndarray)}
        extremes = self.extremes
        return replace(
            self,
            **cast(Any, taken),
            frame=self.frame.taking(rows),
            ranges={name: ranges[rows] for name, ranges in self.ranges.items()},
            extremes=extremes and (lambda heading: extremes(heading).gather(rows)),
        )

    def __post_init__(self) -> None:
        # Here, since a table that marks deleted runs may have the headings of any tool.
        if (gone := deleted(self.frame)).any():
            object.__setattr__(self, "outcome", np.where(gone, Outcome.DELETED, self.outcome))


def deleted(frame: Frame) -> Mask:
    """The rows whose lifecycle stage, or a flag, says so. Their status still says finished."""
    gone = np.zeros(len(frame), dtype=np.bool_)
    for heading in frame.data.columns:
        letters = plain(heading).replace("_", "")
        is_stage = "lifecycle" in letters
        if is_stage or letters in ("deleted", "isdeleted"):
            labels = as_labels(frame.data[heading])
            words = [status_word(name) for name in labels.names]
            is_flag = not is_stage and {name.casefold() for name in labels.names} <= _YES | _NO
            marks = [word == "deleted" or (is_flag and word in _YES) for word in words]
            gone |= np.array([*marks, False])[labels.codes]
    return gone


def setting_aside(logs: list[Log], counts: Mapping[str, int]) -> list[Log]:
    """What belongs to no study is counted with the first."""
    return [replace(log, frame=log.frame.setting_aside(counts)) for log in logs[:1]] + logs[1:]


def changed_ranges(recorded: Mapping[str, Iterable[Hashable]]) -> dict[str, Ints]:
    """`Log.ranges`, from each record's range under each heading, or None where it has none."""
    changed = {}
    for heading, ranges in recorded.items():
        code_of: dict[Hashable, int] = {}
        codes = [-1 if it is None else code_of.setdefault(it, len(code_of)) for it in ranges]
        if len(code_of) > 1:
            changed[heading] = np.array(codes, dtype=np.int64)
    return changed


def study_names(folders: Sequence[Path]) -> list[str]:
    """For studies that are folders: as much of each path as the others do not share."""
    paths = [Path(os.path.abspath(folder)) for folder in folders]
    shared = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(shared).as_posix() for path in paths]


def status_word(status: str) -> str:
    """Of "TrialState.COMPLETE" or "Complete", the word "complete". A failure may give its cause."""
    opening = re.split(r"[\W_]", status.strip().casefold(), maxsplit=1)[0]
    if OUTCOMES.get(opening) in (Outcome.FAILED, Outcome.PRUNED):
        return opening
    return plain(status.rpartition(".")[2])


def outcomes(statuses: pl.Series, frame: Frame, unknown: Outcome | None = None) -> Ints:
    """What each status means. One that is not known is an error, unless it has a default."""
    default = -1 if unknown is None else unknown
    codes = by_label(statuses, lambda status: OUTCOMES.get(status_word(status), default))
    if (codes < 0).any():
        row = int(codes.argmin())
        message = f"{frame.place(row)}: {quoted(as_text(statuses)[row] or '')} is no known status"
        raise InputError("unknown-status", message)
    return codes
