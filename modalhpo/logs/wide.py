"""A table as papers print it, with a column for each method, task or repeat, as one row a score."""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, quoted
from modalhpo.logic.arrays import Floats, Mask
from modalhpo.logic.names import Name
from modalhpo.logic.rows import columns_in
from modalhpo.logic.selection import Selection
from modalhpo.logs.cells import are_filled, as_doubles, as_text, numbers_in
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import plain
from modalhpo.logs.log import OUTCOMES, Log, Outcome
from modalhpo.logs.records import table_of

_MARKUP = r"\\(textbf|mathbf|underline|textit|emph|bf)|[*$†‡{}_^]"
_SPREAD = r"\s*(\(|\[|±|\+/?-|\\pm).*$"
_FAILURES = [word for word, outcome in OUTCOMES.items() if outcome is Outcome.FAILED]
_WAYS: dict[str, list[Callable[..., Floats]]] = {
    "mean": [np.nanmean],
    "median": [np.nanmedian],
    "sum": [np.nansum],
    "total": [np.nansum, np.nanmean],
    "min": [np.nanmin],
    "max": [np.nanmax],
    "best": [np.nanmin, np.nanmax],
}
"""A method may be called so, and then its numbers must bear the name out."""
_SUMMARY = re.compile(
    r"(.*_)?(avg|average|overall|g(eo)?mean|wins|losses|ties|w_t_l|p_?value|std|stdev|sd|sem|ci)(_.*)?"
    r"|(.*_)?(mean|median|total|avg)_(rank|score|acc\w*|err\w*|all)|(mean_)?ranks?(_.*)?|#_?(best|wins)"
)
_RERUN = re.compile(r"(cv_|random_)?(fold|seed|split|run|rep|repeat|repetition|trial)s?(_id|_no)?")
_DESCRIPTOR = re.compile(
    r"(#|n_|num_|no_of_).*|(.*_)?(params|parameters|size|year|flops|classes|features|samples|instances"
    r"|length)(_.*)?"
)


def resolved(selection: Selection, first: Frame) -> Selection:
    """With the names that the columns have once the table is long."""
    if selection.columns is None:
        return selection
    if selection.objective is None:
        hint = "name what its cells hold with --maximize or --minimize, as in --maximize accuracy"
        raise InputError("no-objective", "a wide table records no direction", selection.span, hint)
    labels, own = Name(first.data.columns[0]), Name(_heading(selection))
    if selection.columns == "methods":
        by_rows = not (selection.task or selection.paired or selection.study or selection.params)
        if by_rows and _RERUN.fullmatch(plain(labels.text)):  # these are no tasks
            return replace(selection, method=own, paired=labels, params=())
        return replace(selection, method=own, task=(labels,) if by_rows else selection.task)
    selection = replace(selection, method=selection.method or labels)
    if selection.columns == "tasks":
        return replace(selection, task=(*selection.task, own))
    return replace(selection, params=selection.params or ())


def as_long(log: Log, selection: Selection) -> Log:
    """For a selection that is `resolved`."""
    assert selection.objective and selection.columns
    frame, own = log.frame, _heading(selection)
    named = [selection.method, selection.study, selection.paired, selection.cost, *selection.task]
    named += [*(selection.params or ()), *columns_in(selection.minimize_where)]
    roles = {frame.find(name.text) for name in named if name and name.text != own}
    roles.add(frame.data.columns[0])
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
    labels, headings = as_text(frame.data.to_series()).fill_null("").to_list(), list(cells)
    trusted = {plain(name.text) for name in selection.trust}
    columns = _summaries(headings, scores.T, trusted)
    columns |= _descriptors(headings, scores, selection.columns != "tasks", trusted) & ~columns
    rows = _summaries(labels, scores[:, ~columns], trusted)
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


def cleaned(cells: pl.Series) -> pl.Series:
    """A cell such as `68.4(7.1)`, `68.4 ± 7.1` or `**68.4**` is its first number."""
    if cells.dtype != pl.String:
        return cells
    return (
        cells.str.replace_all(_MARKUP, "")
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


def _summaries(names: list[str], lines: Floats, trusted: set[str]) -> Mask:
    """Which lines sum up the others: by their names, or as the mean that ends the table."""
    words = [plain(name).strip("_:") for name in names]
    found = np.array([bool(_SUMMARY.fullmatch(word)) for word in words])
    maybe = np.array([word in _WAYS for word in words])
    maybe[np.flatnonzero(~found)[-1:]] = True
    rest = lines[~found & ~maybe]
    for at in np.flatnonzero(maybe & ~found).tolist():
        is_named = words[at] in _WAYS
        if len(rest) > (1 if is_named else 2) and names.count(names[at]) == 1:
            found[at] = _sums_up(lines[at], rest, words[at] if is_named else "")
    found[[word in trusted for word in words]] = False
    return found


def _sums_up(line: Floats, rest: Floats, word: str) -> bool:
    known = ~np.isnan(line)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty columns
        # A mean is rounded as it is shown, which is far finer than the lines differ.
        unit = next(
            (10.0**-d for d in range(9) if (np.round(line[known], d) == line[known]).all()), 1e-9
        )
        slack = np.nanstd(rest, axis=0) / 4 + 1e-9 * abs(line)
        slack = slack if word else np.minimum(slack / 5, unit)
        agree = (abs(way(rest, axis=0) - line) <= slack for way in _WAYS.get(word, [np.nanmean]))
        return bool(known.sum() > (0 if word else 1) and any(a[known].mean() > 0.9 for a in agree))


def _descriptors(headings: list[str], scores: Floats, one_scale: bool, trusted: set[str]) -> Mask:
    """Columns such as a data set's size. Where a row has one scale, they also stand out by
    theirs."""
    found = np.array([bool(_DESCRIPTOR.fullmatch(plain(heading))) for heading in headings])
    whole = ((scores == np.round(scores)) | np.isnan(scores)).all(axis=0)
    if one_scale:
        found &= whole | (len(headings) - found.sum() > 1)
    if one_scale and 0 < whole.sum() < len(headings) - 1:
        found |= whole & (
            np.nanmax(scores, axis=0) > 3 * max(np.nanmax(abs(scores[:, ~whole])), 34)
        )
    found[[plain(heading) in trusted for heading in headings]] = False
    return found
