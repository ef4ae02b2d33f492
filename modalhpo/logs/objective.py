"""Which column is the objective, and which way is better."""

from collections.abc import Iterable

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, quoted
from modalhpo.logic.arrays import Floats, Labels
from modalhpo.logic.names import Name
from modalhpo.logic.selection import Selection
from modalhpo.logs.cells import numbers_in
from modalhpo.logs.curves import Curves, parsed
from modalhpo.logs.entries import Entries, Part
from modalhpo.logs.headings import plain, short


def objective_of(entries: Entries, selection: Selection) -> tuple[Name, bool]:
    name = selection.objective or _recorded_objective(entries, selection)
    _require_whole_name(entries, name)
    entries.require(name)
    directions = recorded_directions(entries, name)
    if len(directions) > 1:
        message = (
            f"{quoted(directions[True].named.study)} maximises {quoted(name.text)} and "
            f"{quoted(directions[False].named.study)} minimises it, so they cannot be compared"
        )
        hint = 'keep those that agree, with a condition such as study == "NAME"'
        raise InputError("opposite-directions", message, name.span or selection.span, hint)
    if selection.maximize is not None:
        return name, selection.maximize
    if not directions:
        message = f"the log does not record whether a higher {quoted(name.text)} is better"
        raise InputError("no-objective", message, selection.span, _choose(selection, [name.text]))
    return name, next(iter(directions))


def _require_whole_name(entries: Entries, name: Name) -> None:
    """The nearest spelling would be a poor guess between `accuracy.test` and `accuracy.val`."""
    for part in entries.parts:
        start, headings = f"{name.text.casefold()}.", map(short, part.log.frame.data.columns)
        longer = [quoted(heading) for heading in headings if heading.casefold().startswith(start)]
        if len(longer) > 1 and not part.has(name):
            message = f"{quoted(name.text)} could be {listed(longer, 'or')} in {part.named.study}"
            raise InputError("ambiguous-column", message, name.span, "give the full name")


def _recorded_objective(entries: Entries, selection: Selection) -> Name:
    recorded = {part.log.objective for part in entries.parts}
    names = sorted(name for name in recorded if name is not None)
    if None in recorded:
        message = f"{entries.parts[0].log.frame.source} does not record one objective"
    elif len({plain(name) for name in names}) > 1:
        message = f"the studies have different objectives, {listed(map(quoted, names))}"
    else:
        return Name(names[0], selection.span)
    raise InputError("no-objective", message, selection.span, _choose(selection, _metrics(entries)))


def _choose(selection: Selection, columns: Iterable[str]) -> str:
    how = "`maximize` or `minimize`" if selection.span else "--maximize or --minimize"
    choices = listed(map(quoted, columns), "or", most=60)
    return f"give {how} with {choices}" if choices else "no column holds numbers"


def _metrics(entries: Entries) -> list[str]:
    """The columns that hold numbers, apart from recorded parameters."""
    found: dict[str, None] = {}
    for part in entries.parts:
        passed = {*found, *(part.log.params or ())}
        for column in part.log.frame.data.head(1000):
            if column.name not in passed and _has_numbers(column):
                found[column.name] = None
    return [short(heading) for heading in found]


def _has_numbers(column: pl.Series) -> bool:
    try:
        return parsed(column).dtype == pl.List or numbers_in(column, str, None)[0].count() > 0
    except InputError:  # numbers, though ambiguous ones
        return True


def recorded_directions(entries: Entries, name: Name) -> dict[bool, Part]:
    recorded = ((p.log.directions.get(p.log.frame.find(*name) or ""), p) for p in entries.parts)
    return {direction: part for direction, part in recorded if direction is not None}


def direction_notes(entries: Entries, name: Name, maximize: bool, scores: Floats) -> list[str]:
    """Going against the recorded direction is allowed, unless the scores are negated."""
    if (not maximize) not in recorded_directions(entries, name):
        return []
    better = "lower" if maximize else "higher"
    message = f"log records that a {better} {quoted(name.text)} is better"
    if (scores < 0).any() and not (scores > 0).any():
        hint = f"its values are negated, so {'minimize' if maximize else 'maximize'} it"
        raise InputError("opposite-directions", f"the {message}", name.span, hint)
    return [f"The {message}, but the opposite was asked for."]


def _curves_in(part: Part, name: Name) -> pl.Series:
    heading = part.log.frame.find(*name)
    if heading and part.log.extremes:
        return part.log.extremes(heading).gather(part.rows)
    return part.lists(name)


def step_notes(
    entries: Entries, name: Name, maximize: bool, method: Labels, step: str | None
) -> list[str]:
    columns = [_curves_in(part, name) for part in entries.parts]
    if any(column.dtype != pl.List for column in columns):
        message = (
            f"{quoted(name.text)} is not logged as a curve, so there is no {step} step to take."
        )
        asked = step in ("best", "mean")
        return [message] if asked and all(column.dtype != pl.List for column in columns) else []
    if step == "mean":
        return []
    curves = Curves(pl.concat(columns))
    finished = entries.finished
    winners = []
    for scores in (curves.last(), curves.at(curves.best_steps(maximize))):
        gains = np.where(finished, scores if maximize else -scores, np.nan)
        winners.append(np.unique(method.codes[gains == np.fmax.reduce(gains)]))
    if np.intersect1d(winners[0], winners[1]).size or not all(map(len, winners)):
        return []
    last, peak = (quoted(method.names[codes[0]]) for codes in winners)
    return [
        f"The step matters: {last} has the best trial at the last step, and {peak} at the best "
        f"step. The {step or 'last'} step is used."
    ]
