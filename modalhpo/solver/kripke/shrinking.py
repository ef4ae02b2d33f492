"""Makes a model small enough to read, by changes that keep it a model."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import product, takewhile
from typing import cast

from modalhpo.base.deadline import check_time
from modalhpo.solver.kripke.normal import TRUE, FormulaGraph, reachable
from modalhpo.solver.kripke.structures import Structure, closed

# Roughly a count of loop steps. It keeps shrinking to a few hundredths of a second.
_EFFORT = 200_000
_MOST_WORLDS = 40


class Shrinker:
    def __init__(self, graph: FormulaGraph, root: int, everywhere: int) -> None:
        self._graph, self._root, self._everywhere = graph, root, everywhere
        self._literals = graph.below(root, everywhere)
        self._effort = _EFFORT

    def is_model(self, structure: Structure) -> bool:
        """Whether the root holds at world 0, and the assumption at every world."""
        everything = (1 << len(structure.worlds)) - 1
        relations = {
            name: [sum(1 << other for other in row) for row in rows]
            for name, rows in structure.relations.items()
        }
        truths = {TRUE: everything}
        for literal in self._literals:
            check_time()
            kind, parts, label = self._graph.nodes[literal >> 1]
            where = everything
            if kind == "and":
                for part in parts:
                    where &= truths[part]
            elif kind == "atom":
                where = sum(1 << n for n, w in enumerate(structure.worlds) if literal in w.atoms)
            elif kind == "box":
                where ^= _seeing(relations[cast(str, label)], truths[parts[0] ^ 1])
            else:
                steps = [relations[name] for name in cast(tuple[str, ...], label)]
                where ^= _leading(steps, truths[parts[0]], truths[parts[1] ^ 1])
            truths[literal], truths[literal ^ 1] = where, where ^ everything
        return bool(truths[self._root] & 1) and truths[self._everywhere] == everything

    def shrunk(self, model: Structure) -> Structure:
        """The given one may lack arrows that the frame implies."""
        quotients = filter(self._passes, self._quotients(model))
        model = next(quotients, None) or closed(self._graph.frame, *model)
        while len(model.worlds) <= _MOST_WORLDS:
            changes = takewhile(lambda _: self._effort > 0, self._changes(model))
            if (smaller := next(filter(self._passes, changes), None)) is None:
                break
            model = smaller
        return model

    def _passes(self, structure: Structure) -> bool:
        size = len(structure.worlds)
        self._effort -= size * (len(self._literals) + size * len(structure.relations))
        return self.is_model(structure)

    def _quotients(self, model: Structure) -> Iterator[Structure]:
        """Merges the worlds that look alike up to a depth, for each depth in turn."""
        looks: Sequence[Hashable] = model.worlds
        count = 0
        while self._effort > 0:
            first: dict[Hashable, int] = {}
            kept = [first.setdefault(look, world) for world, look in enumerate(looks)]
            if not count < len(first) < min(len(kept), _MOST_WORLDS):
                return
            count = len(first)
            yield self._merged(model, dict(enumerate(kept)), with_arrows=True)
            looks = [
                (look, *(frozenset(kept[o] for o in rows[w]) for rows in model.relations.values()))
                for w, look in enumerate(kept)
            ]

    def _changes(self, model: Structure) -> Iterator[Structure]:
        """Without a world, with one world in place of another, and without an arrow."""
        worlds = range(len(model.worlds))
        for gone in reversed(worlds[1:]):
            yield self._merged(model, {world: world for world in worlds if world != gone})
        for gone, heir, with_arrows in product(reversed(worlds), worlds, (False, True)):
            if gone != heir:
                yield self._merged(model, {w: w for w in worlds} | {gone: heir}, with_arrows)
        for name, rows in model.relations.items():
            for world, other in product(worlds, worlds):
                if other in rows[world]:
                    fewer = [*rows[:world], rows[world] - {other}, *rows[world + 1 :]]
                    self._effort -= len(rows) ** 2
                    trial = closed(
                        self._graph.frame, model.worlds, {**model.relations, name: fewer}
                    )
                    if sum(map(len, trial.relations[name])) < sum(map(len, rows)):
                        yield trial

    def _merged(
        self, model: Structure, heirs: Mapping[int, int], with_arrows: bool = False
    ) -> Structure:
        """Each world is replaced by its heir, which may take over its arrows, or else dropped."""
        relations: dict[str, list[set[int]]] = {}
        for name, rows in model.relations.items():
            relations[name] = [set() for _ in rows]
            for world, heir in heirs.items():
                if with_arrows or world == heir:
                    relations[name][heir].update(heirs[o] for o in rows[world] if o in heirs)
        left = reachable(
            [heirs[0]], lambda w: sorted(o for rows in relations.values() for o in rows[w])
        )
        place = {world: number for number, world in enumerate(left)}
        renamed = {
            name: [[place[other] for other in rows[world]] for world in left]
            for name, rows in relations.items()
        }
        return closed(self._graph.frame, [model.worlds[world] for world in left], renamed)


def _seeing(rows: Sequence[int], targets: int) -> int:
    return sum(1 << world for world, row in enumerate(rows) if row & targets)


def _leading(relations: Sequence[Sequence[int]], within: int, targets: int) -> int:
    """The worlds with a path of one step or more to a target, through worlds within the set."""
    found, before = 0, -1
    while found != before:
        before = found
        for rows in relations:
            found |= _seeing(rows, within & (targets | found))
    return found
