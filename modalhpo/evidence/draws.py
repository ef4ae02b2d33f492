"""From trials to draws: a study's best, a configuration's mean, or the mean at a shared value."""

from dataclasses import replace

import numpy as np

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.evidence.averaging import averaged, best_of_each_study
from modalhpo.evidence.names import is_seed
from modalhpo.evidence.readings.worlds import World
from modalhpo.evidence.refusals import option
from modalhpo.evidence.roles import Roles
from modalhpo.evidence.studies import Studies, kind_of
from modalhpo.logic.arrays import classes, examples
from modalhpo.logic.selection import About, Selection
from modalhpo.logs.trials import TrialTable


def by_study(table: TrialTable, roles: Roles) -> TrialTable:
    if roles.selection.study is None:
        return table
    studies = roles.studies[table.entry]
    return best_of_each_study(table, studies, lambda: roles.entries.hashes()[table.entry])


def by_mean(
    table: TrialTable, roles: Roles, selection: Selection, whole: frozenset[str] = frozenset()
) -> TrialTable:
    """The rows of the `whole` methods are draws as they stand."""
    if selection.paired:
        shared = roles.shared[table.entry]
        return averaged(replace(table, shared=shared), classes([table.entrant, shared], len(table)))
    if not selection.average_repeats:
        return table
    if table.tasks is not None and selection.study:  # in a task, the studies are the repeats
        return averaged(table, table.entrant)
    kept = np.isin(table.method.codes, [table.method.names.index(name) for name in whole])
    return averaged(
        table, classes([table.configuration, np.where(kept, np.cumsum(kept), 0)], len(table))
    )


def require_one_for_each_pair(table: TrialTable, roles: Roles) -> None:
    """A mean over configurations is no method's result, and their best is a study's."""
    if (column := roles.selection.paired) is None or roles.selection.study:
        return
    table = table.without_params(
        [name for name in table.params or () if roles.is_among(name, [column]) or is_seed(name)]
    )
    shared = roles.shared[table.entry]
    cell = classes([table.entrant, shared], len(table))
    kinds = np.bincount(cell[examples(classes([cell, table.configuration], len(table)))])
    if kinds.max() > 1:
        row = int(np.argmax(cell == kinds.argmax()))
        message = (
            f"{table.place(row)}: {quoted(table.method.at(row) or '')} has {kinds.max():,} "
            f"configurations at this value of {quoted(column.text)}, and a pair takes one"
        )
        hint = f"add {option(roles, 'study', column.text)} to compare the best at each value"
        raise InputError("no-pairs", message, column.span, hint)


def with_scope(world: World, roles: Roles) -> World:
    """Settles what a verdict in this world is about, and makes each study one row."""
    table, about = world.table, set[About]()
    kinds = {}
    for method, rows in world.rows.items():
        configuration = table.configuration[rows]
        if world.selection.study:
            kinds[method] = kind_of(roles.studies[table.entry[rows]], configuration)
        sizes = np.bincount(classes([configuration], len(rows)))
        # A single trial may be the start of a search like its rival's.
        is_one = len(sizes) == 1 and (len(rows) > 1 or not table.params or bool(kinds))
        asked = world.selection.about == "configurations" and sizes.max() > 1
        if kinds.get(method) is Studies.SEARCHES:
            about.add("studies")
        elif is_one or kinds.get(method) is Studies.RERUNS or asked:
            about.add("configurations")
    widest: tuple[About, ...] = ("configurations", "studies")
    world = replace(world, about=next((scope for scope in widest if scope in about), "searches"))
    if not kinds:
        return world
    whole = world.whole | frozenset(
        method for method, kind in kinds.items() if kind is not Studies.TRIALS
    )
    return replace(world.on(by_study(world.compact().table, roles)), whole=whole)


def with_means(world: World, roles: Roles) -> World:
    if not (world.selection.paired or world.selection.average_repeats):
        return world
    whole = frozenset[str]() if roles.selection.average_repeats else world.whole
    return world.on(by_mean(world.compact().table, roles, world.selection, whole))
