"""The tasks of a benchmark, and which way is better in each."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logic.arrays import Labels, Mask, classes, examples
from modalhpo.logic.selection import Selection
from modalhpo.logs.entries import Entries
from modalhpo.logs.reading import marked_failed, truth_of
from modalhpo.logs.trials import TrialTable


def with_tasks(table: TrialTable, entries: Entries, selection: Selection) -> TrialTable:
    """Scores that are to be minimised in some tasks only are negated there."""
    if selection.task:
        table = _as_run(replace(table, tasks=_tasks(table, entries, selection)), entries, selection)
    if (condition := selection.minimize_where) is None:
        return table
    if not table.maximize:
        message = "some tasks can only be minimised if the rest are maximised"
        raise InputError("bad-option", message, condition.span, "maximize the objective")
    turned = turned_in(table, entries, selection)
    if table.tasks is None:
        tasks = Labels(np.zeros(len(table), dtype=np.int64), ("",))
    else:
        tasks = table.tasks
    mixed = (np.bincount(tasks.codes, turned) > 0) & (np.bincount(tasks.codes, ~turned) > 0)
    if mixed.any():
        name = tasks.names[int(mixed.argmax())]
        where = f" of task {quoted(name)}" * bool(name)
        message = f"the condition for minimising holds for only some trials{where}"
        raise InputError("opposite-directions", message, condition.span, "make it one of tasks")
    return table.scored(np.where(turned, -table.score.low, table.score.low))


def turned_in(table: TrialTable, entries: Entries, selection: Selection) -> Mask:
    if selection.minimize_where is None:
        return np.zeros(len(table), dtype=np.bool_)
    return truth_of(selection.minimize_where, entries)[table.entry]


def _as_run(table: TrialTable, entries: Entries, selection: Selection) -> TrialTable:
    """Blank scores alone say that a task was not run, as they do in a wide table."""
    scored = ~table.score.missing
    if scored.all():
        return table
    known = scored | marked_failed(entries, selection)[table.entry]
    # A method with no score at all is kept, to be refused.
    kept = (np.bincount(table.entrant, known) > 0)[table.entrant]
    kept |= (np.bincount(table.method.codes, known) == 0)[table.method.codes]
    if kept.all():
        return table
    set_aside = {**table.set_aside, "with no score in their whole task": int((~kept).sum())}
    table = replace(table.take(np.flatnonzero(kept)), set_aside=set_aside)
    return replace(table, tasks=_tasks(table, entries, selection))


def _tasks(table: TrialTable, entries: Entries, selection: Selection) -> Labels:
    columns = [entries.labels(name).take(table.entry) for name in selection.task]
    if (blank := np.all([column.missing for column in columns], axis=0)).any():
        message = (
            f"{table.place(int(np.argmax(blank)))}: {quoted(selection.task[0].text)} names no task"
        )
        raise InputError("no-task", message, selection.task[0].span)
    codes = classes([column.ranks() for column in columns], len(table))

    def words(row: int) -> Iterator[str]:
        return filter(None, (column.at(row) for column in columns))

    return Labels(codes, tuple(" / ".join(words(row)) for row in examples(codes).tolist()))
