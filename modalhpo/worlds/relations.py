"""Relations between worlds, stored as the distinct sets of successors and not as pairs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from modalhpo.base.errors import InputError
from modalhpo.logic.arrays import Ints, Mask
from modalhpo.worlds.graphs import Adjacency, marked, offsets, spans

MOST_PAIRS = 100_000_000


@dataclass(frozen=True, eq=False)
class Relation:
    """Each world has one view, and reaches the members of that view.

    `members[i]` belongs to the view `owners[i]`; an entry may be repeated. Views are numbered
    below the number of worlds.
    """

    view: Ints
    owners: Ints
    members: Ints

    @staticmethod
    def of_pairs(sources: Ints, targets: Ints, size: int) -> Relation:
        return Relation(np.arange(size), sources, targets)

    @staticmethod
    def of_classes(classes: Ints, reached: Mask) -> Relation:
        """From every world to the reached ones of its own class."""
        members = np.flatnonzero(reached)
        return Relation(classes, classes[members], members)

    def some(self, worlds: Mask) -> Mask:
        """Where one of these worlds is a successor."""
        hit = marked(self.owners.compress(worlds.take(self.members)), len(self.view))
        return hit.take(self.view)

    def count(self, worlds: Mask) -> Ints:
        """How many of these worlds each world reaches."""
        views = self.views
        running = np.concatenate([[0], np.cumsum(worlds[views.targets])])
        return np.diff(running[views.starts])[self.view]

    def image(self, worlds: Mask) -> Mask:
        """The successors of these worlds."""
        size = len(self.view)
        return marked(self.members[marked(self.view[worlds], size)[self.owners]], size)

    def successors(self, world: int) -> Ints:
        view, starts = self.view[world], self.views.starts
        return self.views.targets[starts[view] : starts[view + 1]]

    def pair_count(self) -> int:
        return int(np.diff(self.views.starts)[self.view].sum())

    def pairs(self) -> tuple[Ints, Ints]:
        """Sources and targets, for export."""
        limit_pairs(self.pair_count())
        counts = np.diff(self.views.starts)[self.view]
        sources = np.repeat(np.arange(len(self.view)), counts)
        return sources, self.views.targets[spans(self.views.starts, self.view)]

    @cached_property
    def views(self) -> Adjacency:
        """From each view to its members, sorted and without repeats."""
        size = len(self.view)
        entries = np.sort(self.owners * size + self.members)
        owners, members = np.divmod(entries[np.diff(entries, prepend=-1) > 0], size)
        return Adjacency(offsets(owners, size), members)


def limit_pairs(count: int) -> None:
    if count > MOST_PAIRS:
        message = f"this needs {count:,} pairs of worlds, and the limit is {MOST_PAIRS:,}"
        raise InputError("too-large", message)


def steps_from(start: Mask, relations: Sequence[Relation], alive: Mask, back: bool = False) -> Ints:
    """The fewest steps from a start to each world, or `back`, through living worlds only; or -1."""
    size, living = len(alive), np.flatnonzero(alive)
    sources, targets = [], []
    # A step is two edges: from a world to its view, and on to a member.
    for place, relation in enumerate(relations, 1):
        kept = alive[relation.members]
        sources += [living, place * size + relation.owners[kept]]
        targets += [place * size + relation.view[living], relation.members[kept]]
    tails, heads = map(np.concatenate, (targets, sources) if back else (sources, targets))
    graph = Adjacency.of(tails, heads, (len(relations) + 1) * size)
    return graph.distances(np.flatnonzero(start & alive))[:size] // 2
