"""From formulas to literals. Announcements are reduced on the way."""

from typing import NamedTuple

from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import BELIEF, Formula
from modalhpo.logic.steps import Step, each, run
from modalhpo.solver.kripke.normal import FALSE, TRUE, FormulaGraph
from modalhpo.solver.rewriting import sharing


class ComparisonAtom(NamedTuple):
    """The meaning of an atom that is more than a name."""

    formula: Formula
    within: int
    """The worlds that announcements have left, if its truth depends on them."""


class Translation:
    def __init__(self, graph: FormulaGraph) -> None:
        self.graph = graph
        self._shared = sharing()
        self._done: dict[tuple[Formula, int], int] = {}

    def literal(self, formula: Formula) -> int:
        return run(self._translate(formula, TRUE))

    def _translate(self, formula: Formula, within: int) -> Step[int]:
        """What the formula says once only the worlds where `within` holds are left."""
        if (formula, within) in self._done:
            return self._done[formula, within]
        graph = self.graph
        literal: int
        match formula:
            case f.Atom(name):
                literal = graph.atom(name)
            case f.Not(body):
                literal = (yield self._translate(body, within)) ^ 1
            case f.And(parts) | f.Or(parts):
                join = graph.conjunction if isinstance(formula, f.And) else graph.disjunction
                literal = join((yield from each(self._translate(p, within) for p in parts)))
            case f.Implies(left, right) | f.Iff(left, right):
                first = yield self._translate(left, within)
                second = yield self._translate(right, within)
                literal = graph.disjunction([first ^ 1, second])
                if isinstance(formula, f.Iff):
                    literal = graph.conjunction([literal, graph.disjunction([first, second ^ 1])])
            case f.Box(relation, body):
                literal = self._box(relation, within, (yield self._translate(body, within)))
            case f.Diamond(relation, body):
                literal = self._box(relation, within, (yield self._translate(body, within)) ^ 1) ^ 1
            case f.Believes(body):
                literal = self._box(BELIEF, within, (yield self._translate(body, within)))
            case f.Common(relations, body):
                inner = yield self._translate(body, within)
                literal = graph.common(tuple(sorted(set(relations))), within, inner)
            case f.Announce(announced, body):
                news = yield self._translate(announced, within)
                after = yield self._translate(body, graph.conjunction([within, news]))
                literal = graph.disjunction([news ^ 1, after])
            case f.Truth(value):
                literal = TRUE if value else FALSE
            case f.Claim(_, body):
                literal = yield self._translate(body, within)
            case _:
                counts = any(isinstance(n, f.Share) for n in f.walk(formula, stop_at=(f.Share,)))
                literal = graph.atom(
                    ComparisonAtom(self._shared(formula), within if counts else TRUE)
                )
        self._done[formula, within] = literal
        return literal

    def _box(self, relation: str, within: int, body: int) -> int:
        if within != TRUE:
            body = self.graph.disjunction([within ^ 1, body])
        return self.graph.box(relation, body)
