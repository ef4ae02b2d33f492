"""Pratt's elimination of types, which settles `common` where the tableau cannot.

A type gives a truth value to every atom and box. Those whose diamonds have no witness, or whose
denied `common` has no path to a counterexample, are struck out until the rest form a model.
Sets of types are bit masks.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple, cast

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Undecided
from modalhpo.solver.kripke.normal import FALSE, TRUE, FormulaGraph
from modalhpo.solver.kripke.rules import Clash

MOST_ELEMENTS = 20
_MOST_BITS = 2**30
_TOO_LARGE = "'common' is decided only in small formulas, and this one has too many distinct parts"


class _Outlook(NamedTuple):
    """The types that agree on the boxes of one relation."""

    relation: str
    types: int
    successors: int
    wanted: tuple[int, ...]
    """The literals that some successor must satisfy."""


class TypeElimination:
    def __init__(
        self,
        graph: FormulaGraph,
        root: int,
        everywhere: int,
        clash_among: Callable[[Sequence[int]], Clash | None],
    ) -> None:
        self._clash_among = clash_among
        self._graph = graph
        self._root = root
        self._literals = graph.below(root, everywhere)
        self._truths = self._truth_table()
        self._commons = self._of_kind("common")
        self._alive = self._truths[everywhere]
        if graph.frame.reflexive:
            for box in self._of_kind("box"):
                self._alive &= self._truths[box ^ 1] | self._truths[graph.nodes[box >> 1].parts[0]]
        relations = sorted({str(graph.nodes[box >> 1].label) for box in self._of_kind("box")})
        self._outlooks = [outlook for relation in relations for outlook in self._split(relation)]

    def worlds(self) -> list[int]:
        """The types of a model of the root, or none if it has no model."""
        while True:
            self._eliminate()
            found = self._chosen()
            clashes = (self._clash_among(self.atoms(world)) for world in found)
            if not (clash := next(filter(None, clashes), None)):
                return found
            self._alive &= reduce(or_, (self._truths[literal ^ 1] for literal in clash))

    def atoms(self, world: int) -> list[int]:
        return [atom ^ (~self._truths[atom] >> world & 1) for atom in self._of_kind("atom")]

    def successors(self, world: int, relation: str, among: list[int]) -> list[int]:
        """The places in the list of the types that the world may see."""
        seen = sum(o.successors for o in self._outlooks_of(world) if o.relation == relation)
        return [place for place, other in enumerate(among) if seen >> other & 1]

    def _chosen(self) -> list[int]:
        if not (starts := self._alive & self._truths[self._root]):
            return []
        layers = {common: self._layers(common) for common in self._commons}
        found = [_first(starts)]
        chosen = 1 << found[0]
        for world in found:
            check_time()
            for witnesses in self._witnesses(world, layers):
                if not witnesses & chosen:
                    found.append(_first(witnesses))
                    chosen |= 1 << found[-1]
        return found

    def _of_kind(self, *kinds: str) -> list[int]:
        return [x for x in self._literals if self._graph.nodes[x >> 1].kind in kinds]

    def _truth_table(self) -> dict[int, int]:
        elements = self._of_kind("atom", "box")
        if len(elements) > MOST_ELEMENTS or len(self._literals) << len(elements) > _MOST_BITS:
            raise Undecided(_TOO_LARGE)
        size = 1 << len(elements)
        everything = (1 << size) - 1
        truths = {TRUE: everything, FALSE: 0}
        for bit, element in enumerate(elements):
            pattern = ((1 << (1 << bit)) - 1) << (1 << bit)
            for doubling in range(bit + 1, len(elements)):
                pattern |= pattern << (1 << doubling)
            truths[element], truths[element ^ 1] = pattern, pattern ^ everything
        for literal in self._of_kind("and", "common"):
            # An unfolding is a box, or a conjunction of boxes, so its value is known already.
            meaning = self._graph.unfoldings.get(literal, literal)
            where = truths.get(meaning, everything)
            for part in () if meaning in truths else self._graph.nodes[meaning >> 1].parts:
                where &= truths[part]
            truths[literal], truths[literal ^ 1] = where, where ^ everything
        return truths

    def _split(self, relation: str) -> list[_Outlook]:
        frame, truths = self._graph.frame, self._truths
        outlooks = [_Outlook(relation, self._alive, self._alive, (TRUE,) if frame.serial else ())]
        for box in self._of_kind("box"):
            _, (body,), label = self._graph.nodes[box >> 1]
            if label != relation:
                continue
            check_time()
            if_true = truths[body] & truths[box if frame.transitive else TRUE]
            if_false = truths[box ^ 1 if frame.euclidean else TRUE]
            halves = (
                _Outlook(relation, o.types & truths[side], o.successors & seen, o.wanted + wanted)
                for o in outlooks
                for side, seen, wanted in ((box, if_true, ()), (box ^ 1, if_false, (body ^ 1,)))
            )
            outlooks = [o for o in halves if o.types]
            if 2 * len(outlooks) * truths[TRUE].bit_length() > _MOST_BITS:
                raise Undecided(_TOO_LARGE)
        return outlooks

    def _eliminate(self) -> None:
        before = -1
        while self._alive != before:
            before = self._alive
            for outlook in self._outlooks:
                check_time()
                seen = outlook.successors & self._alive
                if not all(seen & self._truths[literal] for literal in outlook.wanted):
                    self._alive &= ~outlook.types
            self._outlooks = [o for o in self._outlooks if o.types & self._alive]
            for common in self._commons:
                self._alive &= self._truths[common] | self._before(common, self._layers(common)[-1])

    def _layers(self, common: int) -> list[int]:
        """The types at most 0, 1, 2, ... steps from one that tells against the `common`."""
        within, body = (self._truths[part] for part in self._graph.nodes[common >> 1].parts)
        layers = [self._alive & within & ~body]
        while (wider := layers[-1] | within & self._before(common, layers[-1])) != layers[-1]:
            layers.append(wider)
        return layers

    def _before(self, common: int, targets: int) -> int:
        check_time()
        found = 0
        for outlook in self._outlooks:
            if outlook.relation in self._steps(common) and outlook.successors & targets:
                found |= outlook.types
        return found & self._alive

    def _steps(self, common: int) -> tuple[str, ...]:
        return cast(tuple[str, ...], self._graph.nodes[common >> 1].label)

    def _outlooks_of(self, world: int) -> list[_Outlook]:
        bit = 1 << world
        return [outlook for outlook in self._outlooks if outlook.types & bit]

    def _witnesses(self, world: int, layers: dict[int, list[int]]) -> Iterator[int]:
        """Sets of types, each of which a model with this world must meet."""
        outlooks = self._outlooks_of(world)
        for outlook in outlooks:
            yield from (outlook.successors & self._alive & self._truths[x] for x in outlook.wanted)
        for common, nearer in layers.items():
            if not self._truths[common] >> world & 1:
                seen = 0
                for outlook in outlooks:
                    seen |= outlook.successors if outlook.relation in self._steps(common) else 0
                yield next(seen & layer for layer in nearer if seen & layer)


def _first(types: int) -> int:
    return (types & -types).bit_length() - 1
