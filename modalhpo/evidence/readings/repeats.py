"""Doubts about how many draws the rows are."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from modalhpo.base.text import counted, listed, quoted
from modalhpo.evidence.readings.worlds import Doubt, Inquiry, Side, World, shuffled, trusting
from modalhpo.evidence.roles import Roles
from modalhpo.evidence.summaries import once, repeats_in
from modalhpo.logic.arrays import Ints, classes, count_distinct, places_in_class
from modalhpo.logic.names import Name
from modalhpo.logs.trials import TrialTable

_UNEQUAL = 1.2


def identifiers(world: World, inquiry: Inquiry) -> Iterator[World]:
    """A seed or a run's name among the parameters makes every rerun look new."""
    roles, found = inquiry.roles, inquiry.identifiers_in(world)
    if not (doubted := [name for name in found if not roles.is_trusted(name)]):
        return
    table = roles.changed(world.table, TrialTable.without_params, tuple(doubted))
    if all(
        repeats_in(roles, table, rows) == repeats_in(roles, world.table, rows)
        for rows in world.rows.values()
    ):
        return
    params = tuple(table.params or ())
    doubt = Doubt(
        tuple(doubted),
        f"{listed(map(quoted, doubted))} may only tell reruns of one configuration apart.",
        (
            Side("it does no more", {"params": params}),
            trusting("it was really tuned", *doubted),
        ),
    )
    selection = replace(world.selection, params=tuple(map(Name, params)))
    yield replace(world.chosen(doubt, selection), table=table)


def repeats(world: World, inquiry: Inquiry) -> Iterator[World]:
    """Rows that repeat a configuration may be chance, or reseeding, and either can mislead."""
    table, selection, roles = world.table, world.selection, inquiry.roles
    params = tuple(table.params or ())
    if selection.about == "configurations" or all(map(roles.is_trusted, params)):
        return
    if selection.average_repeats and not selection.paired:
        return
    sizes = {}
    for method in world.rows.keys() - world.whole:
        rows = world.rows[method]
        draws = _cells(roles, table, rows) if selection.paired else len(rows)
        if 1 < (kinds := repeats_in(roles, table, rows).configurations) < draws:
            sizes[method] = len(rows), kinds
    if not sizes:
        return
    method = min(sizes, key=lambda name: (sizes[name][1], name))
    trials, kinds = sizes[method]
    own = _params_set(roles, table, world.rows[method])
    averaging = {"average_repeats": True} | ({"paired": None} if selection.paired else {})
    doubt = Doubt(
        params,
        f"The {trials:,} trials of {method} repeat {counted(kinds, 'configuration')} of "
        f"{listed(map(quoted, own), most=4)}.",
        (Side("you reseeded them", averaging), trusting("they recur by chance", *params)),
    )
    other = world.chosen(doubt, replace(selection, average_repeats=True, paired=None))
    # One configuration would become one draw, so its reruns stay as they are.
    alone = {
        m for m, rows in world.rows.items() if repeats_in(roles, table, rows).configurations == 1
    }
    yield replace(other, whole=world.whole | alone)


@once
def _params_set(roles: Roles, table: TrialTable, rows: Ints) -> list[str]:
    columns = (table.params or {}).items()
    return [name for name, column in columns if not column.take(rows).missing.all()]


@once
def _cells(roles: Roles, table: TrialTable, rows: Ints) -> int:
    """A configuration that has one shared value is one draw already."""
    return count_distinct(roles.shared[table.entry[rows]], table.configuration[rows])


def unequal_repeats(world: World, inquiry: Inquiry) -> Iterator[World]:
    """A mean of fewer runs is noisier and less often fails, and either can make it the best."""
    table, selection, roles = world.table, world.selection, inquiry.roles
    if not (selection.average_repeats or selection.paired) or roles.is_trusted(table.objective):
        return
    averaged = world.rows.keys() - (() if roles.selection.average_repeats else world.whole)
    means = {m: _means(roles, table, world.rows[m], bool(selection.paired)) for m in averaged}
    sizes = [size for _, size in means.values()]
    fewest, most = min(sizes, default=0), max(sizes, default=0)
    if most <= _UNEQUAL * fewest:
        return
    rows = dict(world.rows)
    for method, (own, _) in means.items():
        order = np.argsort(shuffled(table, rows[method]))
        rows[method] = rows[method][order][places_in_class(own[order]) <= fewest]
    doubt = Doubt(
        (table.objective,),
        f"The means are of {counted(fewest, 'run')} for one method and {most:,} for the other.",
        (
            Side("that may matter", {}, "give both the same number of seeds"),
            trusting("it does not", table.objective),
        ),
    )
    yield replace(world.supposing(doubt), rows=rows)


@once
def _means(roles: Roles, table: TrialTable, rows: Ints, paired: bool) -> tuple[Ints, int]:
    """The mean that each row enters, and how many rows a mean usually has."""
    key = roles.shared[table.entry[rows]] if paired else table.configuration[rows]
    kinds = classes([key], len(rows))
    return kinds, int(np.median(np.bincount(kinds)))


def fixed_seeds(world: World, inquiry: Inquiry) -> Iterator[World]:
    """If each method kept to its own split, one of them may just have had the easier one."""
    roles, table = inquiry.roles, world.table
    for name in roles.seeds:
        values = {_only_value(roles, table, rows, name) for rows in world.rows.values()}
        if all(values) and len(values) > 1 and not roles.is_trusted(name):
            doubt = Doubt(
                (name,),
                f"Each method ran with one {quoted(name)} of its own, and one may be luckier.",
                (
                    Side("it affects the scores", {}, "run the methods with the same values"),
                    trusting("it does not", name),
                ),
            )
            yield replace(world.supposing(doubt), rows={m: r[:1] for m, r in world.rows.items()})
            return


@once
def _only_value(roles: Roles, table: TrialTable, rows: Ints, name: str) -> int:
    """Its rank in the column; 0 if the rows have none or several."""
    ranks = roles.ranks(name)
    return 0 if ranks is None or np.ptp(own := ranks[table.entry[rows]]) else int(own[0])
