"""Modal formulas as one shared graph, simplified as it is built.

A literal is twice a node's number, plus one if it is negated. So `literal ^ 1` is the negation,
a negated conjunction is a disjunction, and a negated box is a diamond.
"""

from collections.abc import Callable, Hashable, Iterable
from typing import Literal, NamedTuple, TypeVar

from modalhpo.logic.formulas import Logic

TRUE, FALSE = 0, 1
T = TypeVar("T")

# Wider conjunctions stay nested, so that a long chain of them is not copied at each link.
_WIDEST_FLATTENED = 64


class FrameConditions(NamedTuple):
    """What a logic asks of every relation."""

    serial: bool = False
    reflexive: bool = False
    transitive: bool = False
    euclidean: bool = False


FRAMES: dict[Logic, FrameConditions] = {
    "K": FrameConditions(),
    "KD": FrameConditions(serial=True),
    "KT": FrameConditions(serial=True, reflexive=True),
    "S4": FrameConditions(serial=True, reflexive=True, transitive=True),
    "KD45": FrameConditions(serial=True, transitive=True, euclidean=True),
    "S5": FrameConditions(serial=True, reflexive=True, transitive=True, euclidean=True),
}


class GraphNode(NamedTuple):
    kind: Literal["and", "atom", "box", "common"]
    parts: tuple[int, ...] = ()
    """Earlier literals. Those of `common` are the worlds that its paths keep to, and its body."""
    label: Hashable = None
    """What an atom stands for, the relation of a box, or the relations of `common`."""


class FormulaGraph:
    def __init__(self, frame: FrameConditions) -> None:
        self.frame = frame
        self.nodes = [GraphNode("and")]
        self.unfoldings: dict[int, int] = {}
        """What each `common` says of the next step."""
        self._literals = {self.nodes[0]: TRUE}

    def atom(self, meaning: Hashable) -> int:
        return self._literal(GraphNode("atom", (), meaning))

    def conjunction(self, literals: Iterable[int]) -> int:
        parts: set[int] = set()
        for literal in literals:
            kind, inner, _ = self.nodes[literal >> 1]
            if kind == "and" and not literal & 1 and len(inner) < _WIDEST_FLATTENED:
                parts.update(inner)
            else:
                parts.add(literal)
        if FALSE in parts or any(part ^ 1 in parts for part in parts):
            return FALSE
        if len(parts) == 1:
            return parts.pop()
        return self._literal(GraphNode("and", tuple(sorted(parts))))

    def disjunction(self, literals: Iterable[int]) -> int:
        return self.conjunction(literal ^ 1 for literal in literals) ^ 1

    def box(self, relation: str, body: int) -> int:
        if body == TRUE or (body == FALSE and self.frame.serial):
            return body
        inner = self.nodes[body >> 1]
        is_nested = self.frame.transitive and (inner.kind, inner.label) == ("box", relation)
        if is_nested and (self.frame.euclidean or not body & 1):
            return body
        return self._literal(GraphNode("box", (body,), relation))

    def common(self, relations: tuple[str, ...], within: int, body: int) -> int:
        if body == TRUE:
            return TRUE
        literal = self._literal(GraphNode("common", (within, body), relations))
        step = self.disjunction([within ^ 1, self.conjunction([body, literal])])
        self.unfoldings[literal] = self.conjunction([self.box(r, step) for r in relations])
        return literal

    def below(self, *roots: int) -> list[int]:
        """The positive literals of the roots and all their parts, parts first."""

        def parts(literal: int) -> list[int]:
            unfolding = self.unfoldings.get(literal, TRUE)
            return [part & ~1 for part in (*self.nodes[literal >> 1].parts, unfolding)]

        return sorted(reachable([root & ~1 for root in roots], parts))

    def _literal(self, node: GraphNode) -> int:
        literal = self._literals.setdefault(node, 2 * len(self.nodes))
        if literal == 2 * len(self.nodes):
            self.nodes.append(node)
        return literal


class VerbatimGraph(FormulaGraph):
    """It simplifies nothing, so a proof over it takes no law for granted."""

    def conjunction(self, literals: Iterable[int]) -> int:
        parts = sorted(set(literals))
        return parts[0] if len(parts) == 1 else self._literal(GraphNode("and", tuple(parts)))

    def box(self, relation: str, body: int) -> int:
        return self._literal(GraphNode("box", (body,), relation))


def reachable(starts: Iterable[T], successors: Callable[[T], Iterable[T]]) -> list[T]:
    """Breadth first. NetworkX would take longer to import than most proofs take to find."""
    found = list(seen := dict.fromkeys(starts))
    for node in found:
        for other in successors(node):
            if other not in seen:
                seen[other] = None
                found.append(other)
    return found
