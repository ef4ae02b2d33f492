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
from modalhpo.evidence.summaries import once, repeats_in
from modalhpo.logic.arrays import Ints, classes, examples
from modalhpo.logic.selection import About
from modalhpo.logs.trials import TrialTable


def drawn(table: TrialTable, roles: Roles) -> TrialTable:
    """One row for each thing that a search draws."""
    selection = roles.selection
    if selection.study:
        table = roles.changed(table, by_study, roles)
    if selection.paired:
        return roles.changed(table, _by_shared_value, roles)
    if selection.average_repeats:
        return roles.changed(table, _by_configuration, roles, frozenset())
    return table


def by_study(table: TrialTable, roles: Roles) -> TrialTable:
    studies = roles.studies[table.entry]
    return best_of_each_study(table, studies, lambda: roles.entries.hashes()[table.entry])


def _by_shared_value(table: TrialTable, roles: Roles) -> TrialTable:
    shared = roles.shared[table.entry]
    return averaged(replace(table, shared=shared), classes([table.entrant, shared], len(table)))


def _by_configuration(table: TrialTable, roles: Roles, whole: frozenset[str]) -> TrialTable:
    """The rows of the `whole` methods are draws as they stand."""
    if table.tasks is not None and roles.selection.study:  # in a task, studies are the repeats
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
        if world.selection.study:
            kinds[method] = _studies_in(roles, table, rows)
        configurations, most = repeats_in(roles, table, rows)
        # A single trial may be the start of a search like its rival's.
        is_one = configurations == 1 and (len(rows) > 1 or not table.params or bool(kinds))
        asked = world.selection.about == "configurations" and most > 1
        if kinds.get(method) is Studies.SEARCHES:
            about.add("studies")
        elif is_one or kinds.get(method) is Studies.RERUNS or asked:
            about.add("configurations")
    if about:
        world = replace(world, about=min(about))  # configurations, if any method's are
    if not kinds:
        return world
    whole = {method for method, kind in kinds.items() if kind is not Studies.TRIALS}
    return replace(world.changed(roles, by_study, roles), whole=world.whole | whole)


@once
def _studies_in(roles: Roles, table: TrialTable, rows: Ints) -> Studies:
    return kind_of(roles.studies[table.entry[rows]], table.configuration[rows])


def with_means(world: World, roles: Roles) -> World:
    if world.selection.paired:
        return world.changed(roles, _by_shared_value, roles)
    if not world.selection.average_repeats:
        return world
    if world.whole and not roles.selection.average_repeats:  # few other pairs have the same
        world = world.compact()
        return world.changed(roles, _by_configuration, roles, world.whole)
    return world.changed(roles, _by_configuration, roles, frozenset())
