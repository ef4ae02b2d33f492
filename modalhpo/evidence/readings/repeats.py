"""Doubts about how many draws the rows are."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from modalhpo.base.text import counted, listed, quoted
from modalhpo.evidence import names
from modalhpo.evidence.readings.worlds import Doubt, Inquiry, Side, World, shuffled, trusting
from modalhpo.logic.arrays import Ints, classes, places_in_class
from modalhpo.logic.names import Name

_UNEQUAL = 1.2


def identifiers(world: World, inquiry: Inquiry) -> Iterator[World]:
    """A seed or a run's name among the parameters makes every rerun look new."""
    found = dict.fromkeys(name for method in world.rows for name in inquiry.identifiers(method))
    doubted = [name for name in found if not inquiry.roles.is_trusted(name)]
    if not doubted:
        return
    table, rows = world.table.without_params(doubted), world.all_rows
    if _kinds(table.configuration[rows]) == _kinds(world.table.configuration[rows]):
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
    table, selection, params = world.table, world.selection, tuple(world.table.params or ())
    if selection.about == "configurations" or all(map(inquiry.roles.is_trusted, params)):
        return
    if selection.average_repeats and not selection.paired:
        return
    sizes = {}
    for method in world.rows.keys() - world.whole:
        rows = world.rows[method]
        draws = len(rows)
        if selection.paired:  # a configuration that has one value is one draw already
            shared = inquiry.roles.shared[table.entry[rows]]
            draws = int(classes([shared, table.configuration[rows]], len(rows)).max()) + 1
        if 1 < (kinds := _kinds(table.configuration[rows])) < draws:
            sizes[method] = len(rows), kinds
    if not sizes:
        return
    method = min(sizes, key=lambda name: (sizes[name][1], name))
    trials, kinds = sizes[method]
    averaging = {"average_repeats": True} | ({"paired": None} if selection.paired else {})
    doubt = Doubt(
        params,
        f"The {trials:,} trials of {method} repeat {counted(kinds, 'configuration')} of "
        f"{listed(map(quoted, params), most=4)}.",
        (Side("you reseeded them", averaging), trusting("they recur by chance", *params)),
    )
    other = world.chosen(doubt, replace(selection, average_repeats=True, paired=None))
    # One configuration would become one draw, so its reruns stay as they are.
    alone = {m for m, rows in world.rows.items() if _kinds(table.configuration[rows]) == 1}
    yield replace(other, whole=world.whole | alone)


def unequal_repeats(world: World, inquiry: Inquiry) -> Iterator[World]:
    """A mean of fewer runs is noisier and less often fails, and either can make it the best."""
    table, selection, roles = world.table, world.selection, inquiry.roles
    if not (selection.average_repeats or selection.paired) or roles.is_trusted(table.objective):
        return
    key = roles.shared[table.entry] if selection.paired else table.configuration
    averaged = world.rows.keys() - (() if roles.selection.average_repeats else world.whole)
    kinds = {m: classes([key[world.rows[m]]], len(world.rows[m])) for m in sorted(averaged)}
    sizes = {method: int(np.median(np.bincount(own))) for method, own in kinds.items()}
    fewest, most = min(sizes.values(), default=0), max(sizes.values(), default=0)
    if most <= _UNEQUAL * fewest:
        return
    rows = dict(world.rows)
    for method, own in kinds.items():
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


def fixed_seeds(world: World, inquiry: Inquiry) -> Iterator[World]:
    """If each method kept to its own split, one of them may just have had the easier one."""
    roles, table = inquiry.roles, world.table
    for name in filter(names.is_seed, [*roles.spare, *(roles.trials.params or ())]):
        if roles.is_trusted(name) or (column := roles.values(name)) is None:
            continue
        values = [np.unique(column.ranks()[table.entry[rows]]) for rows in world.rows.values()]
        if all(len(own) == 1 and own[0] for own in values) and np.ptp(values) > 0:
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


def _kinds(values: Ints) -> int:
    return int(classes([values], len(values)).max()) + 1
