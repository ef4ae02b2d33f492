"""What a literal asks of its own world, and what a world asks of its successors."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple, TypeAlias

from modalhpo.solver.kripke.normal import TRUE, FormulaGraph, reachable

Clause: TypeAlias = tuple[int, ...]
Clash: TypeAlias = tuple[int, ...]
"""Literals that no world makes true together."""
Expansion: TypeAlias = tuple[tuple[int, ...], tuple[Clause, ...]]
"""The literals and the clauses that must hold wherever some literal does."""


class Successor(NamedTuple):
    relation: str
    diamond: int
    """The literal that calls for it, or TRUE if only seriality does."""
    wanted: tuple[int, ...]
    """What the diamond asks of it."""
    passed_on: dict[int, int]
    """What every successor must satisfy, each with the literal of the predecessor that says so."""


class Rules(dict[int, Expansion]):
    """Maps each literal to its expansion, worked out on first use."""

    def __init__(self, graph: FormulaGraph, everywhere: int) -> None:
        self.graph = graph
        self.frame = graph.frame
        self.lemmas: dict[int, list[Clause]] = {}
        """Learned clauses that hold wherever their key does. They prune, but need no witness."""
        self._weights = _weights(graph)
        self._modal = {
            2 * number + sign: (str(node.label), self._conjuncts(node.parts[0] ^ sign))
            for number, node in enumerate(graph.nodes)
            if node.kind == "box"
            for sign in (0, 1)
        }
        # TRUE is needed at every world, so it carries the assumption.
        cuts = self._cuts(everywhere, None) if self.frame.euclidean else ()
        self[TRUE] = (everywhere,), cuts
        self[TRUE ^ 1] = (), ((),)

    def __missing__(self, literal: int) -> Expansion:
        kind, parts, label = self.graph.nodes[literal >> 1]
        negated = literal & 1
        expansion: Expansion = (), ()
        if kind == "and" and negated:
            options = sorted((part ^ 1 for part in parts), key=self._weights.__getitem__)
            expansion = (), (tuple(options),)
        elif kind == "and":
            expansion = parts, ()
        elif kind == "box":
            body = parts[0] ^ negated
            cuts = self._cuts(body, label) if self.frame.euclidean else ()
            expansion = (), cuts
            if self.frame.reflexive and not negated:
                expansion = (body,), cuts
            elif self.frame.reflexive and self._weights[body] == self._weights[body ^ 1] == 0:
                # A world that can be its own witness needs no successor.
                expansion = (), ((body, body ^ 1), *cuts)
        elif kind == "common":
            expansion = (self.graph.unfoldings[literal & ~1] ^ negated,), ()
        self[literal] = expansion
        return expansion

    def learn(self, clash: Clash) -> None:
        self.lemmas.setdefault(clash[0], []).append(tuple(other ^ 1 for other in clash[1:]))

    def options(self, literal: int) -> Iterator[int]:
        """The literals that a world with this one may need next."""
        units, clauses = self[literal]
        return chain(units, *clauses)

    def clauses_from(self, demands: Iterable[int]) -> Iterator[Clause]:
        """The expansions and lemmas that bear on a world with these demands."""
        yield (TRUE,)
        for literal in reachable((TRUE, *demands), self.options):
            units, clauses = self[literal]
            for clause in chain(zip(units), clauses, self.lemmas.get(literal, ())):
                yield literal ^ 1, *clause

    def modal_literals(self, needed: Iterable[int]) -> dict[str, list[int]]:
        """The boxes and diamonds among the literals, by relation."""
        found: dict[str, list[int]] = {}
        for literal in filter(self._modal.__contains__, needed):
            found.setdefault(self._modal[literal][0], []).append(literal)
        return found

    def successors(self, relation: str, literals: list[int]) -> Iterator[Successor]:
        diamonds = [literal for literal in literals if literal & 1]
        if not diamonds and (self.frame.reflexive or not self.frame.serial):
            return
        shared = self._passed_on(literals)
        for diamond in diamonds:
            yield Successor(relation, diamond, self._modal[diamond][1], shared)
        if not diamonds:
            yield Successor(relation, TRUE, (), shared)

    def _passed_on(self, literals: list[int]) -> dict[int, int]:
        boxes = [literal for literal in literals if not literal & 1]
        demands = {}
        if not (self.frame.transitive and self.frame.reflexive):
            demands = {part: box for box in boxes for part in self._modal[box][1]}
        if self.frame.transitive:
            demands |= {kept: kept for kept in (literals if self.frame.euclidean else boxes)}
        return demands

    def _conjuncts(self, literal: int) -> tuple[int, ...]:
        node = self.graph.nodes[literal >> 1]
        return node.parts if node.kind == "and" and not literal & 1 else (literal,)

    def _cuts(self, body: int, relation: Hashable) -> tuple[Clause, ...]:
        """Clauses that take a side on each outermost box in the body.

        Along a Euclidean relation all worlds agree on its boxes, so a world must settle every
        one that a successor could need. Reflexivity can lift one out of another relation's box.
        """

        def inside(literal: int) -> Iterable[int]:
            kind, parts, _ = self.graph.nodes[literal >> 1]
            if kind == "common":
                parts = (self.graph.unfoldings[literal & ~1],)
            return () if kind == "box" else [part ^ (literal & 1) for part in parts]

        boxes = filter(self._modal.__contains__, reachable([body], inside))
        is_any = self.frame.reflexive or relation is None
        return tuple((box, box ^ 1) for box in boxes if is_any or self._modal[box][0] == relation)


def _weights(graph: FormulaGraph) -> list[int]:
    """For each literal, roughly how many further worlds it takes. Light ones are tried first."""
    weights: list[int] = []
    for kind, parts, _ in graph.nodes:
        if kind == "and" and parts:
            weights += sum(weights[p] for p in parts), min(weights[p ^ 1] for p in parts)
        elif kind == "box":
            weights += 1, 8 + weights[parts[0] ^ 1]
        else:
            weights += 0, 0
    return weights
