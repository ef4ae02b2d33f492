"""Directed graphs in flat arrays: distances and strongly connected parts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.logic.arrays import Ints, Mask

_WIDE = 48  # below this many edges, a Python loop costs less than NumPy's calls


def offsets(owners: Ints, size: int) -> Ints:
    """Where each owner's items start once they are sorted by owner, and where the last end."""
    return np.concatenate([[0], np.cumsum(np.bincount(owners, minlength=size))])


def spans(starts: Ints, owners: Ints) -> Ints:
    """The positions of all the items of these owners, in order."""
    counts = starts[owners + 1] - starts[owners]
    shifts: Ints = np.repeat(starts[owners] - np.cumsum(counts) + counts, counts)
    return shifts + np.arange(len(shifts))


def marked(nodes: Ints | int, size: int) -> Mask:
    mask = np.zeros(size, dtype=np.bool_)
    mask[nodes] = True
    return mask


@dataclass(frozen=True, slots=True, eq=False)
class Adjacency:
    """Node n points to `targets[starts[n] : starts[n + 1]]`."""

    starts: Ints
    targets: Ints

    @staticmethod
    def of(sources: Ints, targets: Ints, size: int) -> Adjacency:
        """Sorting both ends as one integer is several times quicker than an indirect sort."""
        return Adjacency(offsets(sources, size), np.sort(sources << 32 | targets) & 0xFFFFFFFF)

    def successors(self, node: int) -> list[int]:
        targets: list[int] = self.targets[self.starts[node] : self.starts[node + 1]].tolist()
        return targets

    def distances(self, seeds: Ints) -> Ints:
        """The fewest edges from a seed to each node, or -1."""
        found = np.full(len(self.starts) - 1, -1, dtype=np.int64)
        found[seeds] = 0
        starts, targets, distance = self.starts.data, self.targets.data, found.data
        frontier: list[int] = seeds.tolist()
        steps = 0
        while frontier:
            check_time()
            steps += 1
            if len(frontier) > _WIDE or sum(starts[n + 1] - starts[n] for n in frontier) > _WIDE:
                near = self.targets[spans(self.starts, np.array(frontier))]
                near = near[found[near] < 0]
                # Of several writes to one node exactly one survives, which removes repeats.
                found[near] = tickets = np.arange(len(near))
                near = near[found[near] == tickets]
                found[near] = steps
                frontier = near.tolist()
                continue
            previous, frontier = frontier, []
            for node in previous:
                for target in targets[starts[node] : starts[node + 1]]:
                    if distance[target] < 0:
                        distance[target] = steps
                        frontier.append(target)
        return found


def components(
    roots: Iterable[int], successors: Callable[[int], Iterable[int]]
) -> Iterator[list[int]]:
    """The strongly connected parts that the roots reach, each after all that it reaches."""
    finished = 1 << 62
    low: dict[int, int] = {}
    waiting: list[int] = []
    path: list[tuple[int, int, Iterator[int]]] = [(-1, -1, iter(roots))]
    low[-1] = -1
    while path:
        node, place, others = path[-1]
        for other in others:
            if other not in low:
                low[other] = len(waiting)
                path.append((other, len(waiting), iter(successors(other))))
                waiting.append(other)
                break
            low[node] = min(low[node], low[other])
        else:
            path.pop()
            if path and low[node] == place:
                check_time()
                part = waiting[place:]
                del waiting[place:]
                low.update(dict.fromkeys(part, finished))
                yield part
            elif path:
                low[path[-1][0]] = min(low[path[-1][0]], low[node])
