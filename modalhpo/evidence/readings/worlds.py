"""A reading of some methods' trials, and the doubt that leads from one reading to another."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.evidence.roles import Roles
from modalhpo.logic.arrays import Ints
from modalhpo.logic.names import Name
from modalhpo.logic.selection import About, Selection
from modalhpo.logs.trials import TrialTable

Options: TypeAlias = Mapping[str, object]
"""Keywords of `audit`, which are also settings of a theory. None takes one away."""


@dataclass(frozen=True)
class Side:
    """One answer to a doubt."""

    meaning: str
    """Completes "If ..."."""
    options: Options = field(compare=False)
    """Empty if only a new log can settle it."""
    remedy: str = ""


@dataclass(frozen=True)
class Doubt:
    columns: tuple[str, ...]
    finding: str
    """A sentence on what the log shows. Users' text in it is not escaped."""
    sides: tuple[Side, Side]
    """The other reading, and then the plain one."""


def columns_of(doubts: Iterable[Doubt]) -> list[str]:
    return list(dict.fromkeys(column for doubt in doubts for column in doubt.columns))


def trusting(meaning: str, *columns: str) -> Side:
    return Side(meaning, {"trust": columns})


@dataclass(frozen=True, eq=False)
class World:
    table: TrialTable
    rows: Mapping[str, Ints]
    """For each method, those that count."""
    selection: Selection
    doubts: tuple[Doubt, ...] = ()
    """Those that were answered with the other reading."""
    can_be_chosen: bool = True
    """Whether this is the plain reading under its selection. If not, it only tests a lead."""
    about: About = "searches"
    whole: frozenset[str] = frozenset()
    """The methods whose draws are known not to be single random trials: studies, or a grid."""

    @property
    def all_rows(self) -> Ints:
        return np.concatenate(list(self.rows.values()))

    @property
    def has_rows(self) -> bool:
        """For every method."""
        return all(map(len, self.rows.values()))

    def changed(self, roles: Roles, change: Callable[..., TrialTable], *how: Hashable) -> World:
        """With all the rows of `change(table, *how)`, which treats each method by itself.

        Unless this world has left rows out, the whole table is changed, once for all pairs.
        """
        table = self.table
        if all(len(rows) == len(table.rows_of(method)) for method, rows in self.rows.items()):
            table = roles.changed(table, change, *how)
        else:
            table = change(self.compact().table, *how)
        return replace(self, table=table, rows={m: table.rows_of(m) for m in self.rows})

    def compact(self) -> World:
        """On a table of its own rows alone, which is then cheap to change."""
        sizes = [len(rows) for rows in self.rows.values()]
        rows = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
        table = self.table.take(self.all_rows)
        return replace(self, table=table, rows=dict(zip(self.rows, rows, strict=True)))

    def chosen(self, doubt: Doubt, selection: Selection) -> World:
        return replace(self, doubts=(*self.doubts, doubt), selection=selection)

    def supposing(self, doubt: Doubt) -> World:
        return replace(self, doubts=(*self.doubts, doubt), can_be_chosen=False)


@dataclass(frozen=True, eq=False)
class Inquiry:
    """What the readings are needed for."""

    roles: Roles
    leaders: frozenset[str]
    """The methods whose better scores may help the claim."""
    compared: tuple[str, ...]
    """The columns that the claim reads, with the objective first."""
    picked: tuple[Name, ...]
    """The columns that a condition already chooses by."""
    identifiers: Callable[[str], list[str]]
    """Of a method."""
    reread: Callable[[Selection], TrialTable]

    def identifiers_in(self, world: World) -> dict[str, None]:
        return {name: None for method in world.rows for name in self.identifiers(method)}


Doubter: TypeAlias = Callable[[World, Inquiry], Iterable[World]]
"""Gives the other readings of one kind, if the world shows any cause for them."""


@np.errstate(all="ignore")  # extreme scores overflow, and then raise no doubt
def doubted(worlds: list[World], doubters: Sequence[Doubter], inquiry: Inquiry) -> list[World]:
    """Each doubt is raised in every world that those before it made, so that two faults cannot
    cover for each other."""
    worlds, living = list(worlds), [world for world in worlds if world.has_rows]
    for doubter in doubters:
        for world in tuple(living):
            for other in doubter(world, inquiry):
                check_time()
                worlds.append(other)
                living += [other] * other.has_rows
    return worlds


def shuffled(table: TrialTable, rows: Ints) -> Ints:
    """A random place for each of the rows, which does not depend on their order in the log."""
    places = np.empty(len(rows), dtype=np.int64)
    ordered = np.lexsort((table.configuration[rows], table.rank[rows]))
    places[ordered] = np.random.default_rng(len(rows)).permutation(len(rows))
    return places


def thinned(table: TrialTable, rows: Ints, count: int) -> Ints:
    return rows[shuffled(table, rows) < count]
