"""Finite Kripke structures, and what a frame asks of them. World 0 is the one of interest."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Undecided
from modalhpo.logic.numbers import Exact
from modalhpo.solver.kripke.normal import FrameConditions, reachable

MOST_ARROWS = 5_000_000

Rows: TypeAlias = Sequence[frozenset[int]]
"""A relation, as the successors of each world."""


class Valuation(NamedTuple):
    atoms: frozenset[int]
    """The positive literals of the atoms that are true."""
    values: tuple[tuple[str, Exact | str | bool], ...]
    """The same as a model states it: the flags that are set, and the value of each variable."""


class Structure(NamedTuple):
    worlds: Sequence[Valuation]
    relations: Mapping[str, Rows]


def closed(
    frame: FrameConditions,
    worlds: Sequence[Valuation],
    relations: Mapping[str, Sequence[Collection[int]]],
) -> Structure:
    """The structure with the arrows added that the frame calls for."""
    return Structure(worlds, {name: _closure(frame, rows) for name, rows in relations.items()})


def _closure(frame: FrameConditions, given: Sequence[Collection[int]]) -> Rows:
    rows = [
        frozenset((*row, world) if frame.reflexive or (frame.serial and not row) else row)
        for world, row in enumerate(given)
    ]
    if frame.euclidean:
        return _clusters(rows)
    return _transitive(rows) if frame.transitive else rows


def _transitive(rows: list[frozenset[int]]) -> Rows:
    closure, arrows = [], 0
    for row in rows:
        check_time()
        closure.append(frozenset(reachable(row, rows.__getitem__)))
        if (arrows := arrows + len(closure[-1])) > MOST_ARROWS:
            raise Undecided(f"a countermodel would have to list over {MOST_ARROWS:,} arrows")
    return closure


def _clusters(rows: list[frozenset[int]]) -> Rows:
    """Each world sees every target of the arrows that it is connected to."""
    neighbours = [set(row) for row in rows]
    for world, row in enumerate(rows):
        for other in row:
            neighbours[other].add(world)
    sees: dict[int, frozenset[int]] = {}
    for world in range(len(rows)):
        if world not in sees:
            component = reachable([world], neighbours.__getitem__)
            sees |= dict.fromkeys(component, frozenset().union(*(rows[w] for w in component)))
    return [sees[world] for world in range(len(rows))]


def meets(frame: FrameConditions, rows: Rows) -> bool:
    """Whether the relation is one of the frame's, straight from the definitions."""
    if frame.serial and not all(rows):
        return False
    if frame.reflexive and not all(world in row for world, row in enumerate(rows)):
        return False
    for row in set(rows) if frame.transitive else ():
        check_time()
        for further in {rows[other] for other in row}:
            if not further <= row or (frame.euclidean and not row <= further):
                return False
    return True
