"""A table as papers print it, with a column for each method, task or repeat, as one row a score."""

import re
from collections import Counter
from dataclasses import replace
from itertools import compress, takewhile

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, quoted
from modalhpo.logic.arrays import Mask
from modalhpo.logic.names import Name
from modalhpo.logic.rows import columns_in
from modalhpo.logic.selection import Selection
from modalhpo.logs import margins
from modalhpo.logs.cells import are_filled, as_doubles, as_text, numbers_in
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import plain
from modalhpo.logs.log import OUTCOMES, Log, Outcome
from modalhpo.logs.records import table_of

_NOTES = r"[_^]\{[^}]*\}|\^\w|[⁰¹²³⁴-⁹]"
_MARKUP = r"\\(textbf|mathbf|underline|textit|emph|bf)|[*$†‡{}_^]"
_INDEX = re.compile(r"(?i)column 1|unnamed: 0|index|id|no\.?|#")
_SPREAD = r"\s*(\(|\[|±|\+/?-|\\pm).*$"
_FAILURES = [word for word, outcome in OUTCOMES.items() if outcome is Outcome.FAILED]
_RERUN = re.compile(r"(cv_|random_)?(fold|seed|split|run|rep|repeat|repetition|trial)s?(_id|_no)?")


def resolved(selection: Selection, first: Frame) -> Selection:
    """With the names that the columns have once the table is long."""
    if selection.columns is None:
        return selection
    if selection.objective is None:
        hint = "name what its cells hold with --maximize or --minimize, as in --maximize accuracy"
        raise InputError("no-objective", "a wide table records no direction", selection.span, hint)
    *groups, labels = map(Name, label_columns(first))
    own = Name(_heading(selection))
    if selection.columns == "methods":
        by_rows = not (selection.task or selection.paired or selection.study or selection.params)
        if by_rows and _RERUN.fullmatch(plain(labels.text)):  # these are no tasks
            return replace(selection, method=own, paired=labels, params=())
        return replace(selection, method=own, task=(*groups, labels) if by_rows else selection.task)
    selection = replace(selection, method=selection.method or labels)
    if selection.columns == "tasks":
        return replace(
            selection, task=(*(name for name in selection.task if name.text != own.text), own)
        )
    return replace(selection, params=selection.params or ())


def as_long(log: Log, selection: Selection) -> Log:
    """For a selection that is `resolved`."""
    assert selection.objective and selection.columns
    frame, own = log.frame, _heading(selection)
    named = [selection.method, selection.study, selection.paired, selection.cost, *selection.task]
    named += [*(selection.params or ()), *columns_in(selection.minimize_where)]
    roles = {frame.find(name.text) for name in named if name and name.text != own}
    roles |= {*(naming := label_columns(frame)), *filter(_INDEX.fullmatch, frame.data.columns[:1])}
    cells = {c.name: cleaned(c) for c in frame.data if c.name not in roles}
    cells = {name: column for name, column in cells.items() if holds_scores(column, frame)}
    if not cells:
        message = f"{frame.source} has no column of numbers, so it is no wide table"
        raise InputError("not-a-trial-table", message, hint="leave out --columns")
    failed = np.column_stack([_are_failures(column) for column in cells.values()])
    numbers = (
        column.set(pl.Series(bad), None) if bad.any() else column
        for column, bad in zip(cells.values(), failed.T, strict=True)
    )
    scores = np.column_stack([as_doubles(c, frame.place, frame.decimal_comma) for c in numbers])
    labels, headings = as_text(frame.data[naming[-1]]).fill_null("").to_list(), list(cells)
    trusted = {plain(name.text) for name in selection.trust}
    columns = margins.facts(headings, scores, selection.columns != "tasks")
    columns[~columns] = margins.summaries(list(compress(headings, ~columns)), scores.T[~columns])
    repeats = np.array(list(map(margins.is_repeat, headings)))
    if selection.columns == "repeats" and 2 * repeats.sum() > len(repeats):
        columns |= ~repeats
    columns &= [plain(heading) not in trusted for heading in headings]
    rows = margins.summaries(labels, scores[:, ~columns])
    rows &= [plain(label) not in trusted for label in labels]
    filled = (~np.isnan(scores) | failed) & ~rows[:, None] & ~columns
    row, column = np.nonzero(filled)
    set_aside = Counter(frame.set_aside)
    for noun, names, aside in (("row", labels, rows), ("column", headings, columns)):
        if found := [quoted(name) for name, is_aside in zip(names, aside, strict=True) if is_aside]:
            set_aside[
                f"summary or other {noun}{'s' * (len(found) > 1)} ({listed(found, most=5)})"
            ] = len(found)
    empty = int((~rows).sum() * (~columns).sum()) - len(row)
    set_aside["empty cell" + "s" * (empty > 1)] = empty
    taken = {plain(own), plain(selection.objective.text)}
    kept = [
        c
        for c in frame.data
        if c.name not in cells and (c.name in roles or plain(c.name) not in taken)
    ]
    data = table_of(
        [
            *(c.gather(row) for c in kept),
            pl.Series(own, headings).gather(column),
            pl.Series(selection.objective.text, scores[row, column]),
        ]
    )

    def place(at: int) -> str:
        return f"{frame.row(int(row[at]))}, column {quoted(headings[column[at]])}"

    long = Frame(data, frame.source, place, +set_aside, decimal_comma=frame.decimal_comma)
    outcome = np.where(failed[row, column], Outcome.FAILED, Outcome.FINISHED)
    if isinstance(log.outcome, np.ndarray):
        outcome = np.maximum(outcome, log.outcome[row])
    return Log(long, "wide table", outcome, sparse=False)


def label_columns(frame: Frame) -> list[str]:
    """The column of text that tells the rows apart best, or else the first one. If its labels
    recur, any columns of text before it come first."""
    texts = [
        c
        for c in frame.data
        if c.dtype == pl.String and c.count() and not holds_scores(cleaned(c), frame)
    ]
    if not texts:
        return frame.data.columns[:1]
    best = max(texts, key=lambda column: column.n_unique())
    before = takewhile(
        lambda column: column is not best, texts if best.n_unique() < len(best) else ()
    )
    return [*(column.name for column in before), best.name]


def cleaned(cells: pl.Series) -> pl.Series:
    """A cell such as `68.4(7.1)`, `68.4 ± 7.1` or `**68.4**` is its first number."""
    if cells.dtype != pl.String:
        return cells
    return (
        cells.str.replace_all(_NOTES, "")
        .str.replace_all(_MARKUP, "")
        .str.replace(rf"(\d%?){_SPREAD}", "${1}")
        .str.strip_chars()
    )


def holds_scores(cells: pl.Series, frame: Frame) -> bool:
    """Whether most are numbers. A stray word among them is then an error, and not passed over."""
    if cells.dtype == pl.List or cells.dtype == pl.Boolean:
        return False
    doubles, _ = numbers_in(cells, frame.place, frame.decimal_comma)
    words = are_filled(cells) & doubles.is_null().to_numpy() & ~_are_failures(cells)
    digits = as_text(cells).str.contains(r"\w").fill_null(False).to_numpy()
    return doubles.count() > int(np.count_nonzero(words & digits))


def _heading(selection: Selection) -> str:
    return {"methods": "method", "tasks": "task", "repeats": "repeat"}[selection.columns or "tasks"]


def _are_failures(cells: pl.Series) -> Mask:
    if cells.dtype != pl.String:
        return np.zeros(len(cells), dtype=np.bool_)
    return cells.str.to_lowercase().is_in(_FAILURES).fill_null(False).to_numpy()
