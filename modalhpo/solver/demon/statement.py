"""A statement of the demon's logic, and the unknowns that stand for its parts at each world."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Literal

from modalhpo.language.printing import written
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Expression, Formula, Term
from modalhpo.solver.comparisons import Comparisons
from modalhpo.solver.obligation import Unknown
from modalhpo.solver.rewriting import Rewriter, sharing

START = 0
ZERO = f.Number(Fraction(0))


class DemonStatement:
    def __init__(self, formula: Formula, assuming: Formula | None) -> None:
        shared = sharing()
        self.formula = shared(formula)
        self.assuming = None if assuming is None else shared(assuming)
        self.nodes = list(f.walk(self.formula, self.assuming or self.formula))
        self.comparisons = Comparisons(self.nodes)
        self.budgets = sorted(_budgets(formula, assuming or formula) - self.comparisons.wordy)
        names = {node.name for node in self.nodes if isinstance(node, f.Variable)}
        self.variables = sorted(names.difference(self.budgets))
        self.goals = _distinct(n.body for n in self.nodes if isinstance(n, f.Within | f.Cost))
        """The formulas whose cost matters."""
        self.opinions = _distinct(n.body for n in self.nodes if isinstance(n, f.Believes))
        """The formulas that may be believed."""


class Vocabulary:
    """Names the unknowns. Each is made on first use."""

    def __init__(self, statement: DemonStatement) -> None:
        self.statement = statement
        self.unknowns: dict[object, Unknown] = {}
        self._translators: dict[int, Rewriter] = {}

    def at(self, world: int, formula: Formula) -> Formula:
        """The formula at a world, over the unknowns."""
        if world not in self._translators:
            self._translators[world] = Rewriter(lambda node: self._local(node, world))
        return self._translators[world](formula)

    def cost(self, world: int, goal: Formula) -> f.Variable:
        return f.Variable(self.name("cost", goal, world, "cost"))

    def belief(self, world: int, opinion: Formula) -> f.Atom:
        return f.Atom(self.name("belief", opinion, world, "truth"))

    def truth(self, world: int, formula: Formula) -> f.Atom:
        return f.Atom(self.name("truth", formula, world, "truth"))

    def name(
        self, role: str, about: object, world: int | None, sort: Literal["truth", "real", "cost"]
    ) -> str:
        key = role, about, world
        if key not in self.unknowns:
            where = "" if world is None else f" at world {world}" if world else " at the start"
            subject = written(about, 80) if isinstance(about, Expression) else about
            meaning = f"the {role} of {subject}{where}"
            self.unknowns[key] = Unknown(f"{role}_{len(self.unknowns)}", sort, meaning)
        return self.unknowns[key].name

    def budgets_are_not_negative(self) -> Formula:
        budgets = (self.name("budget", name, None, "real") for name in self.statement.budgets)
        return f.And(tuple(at_most(ZERO, f.Variable(name)) for name in budgets))

    def _local(self, node: Expression, world: int) -> Expression | None:
        match node:
            case f.Within(budget, goal):
                return at_most(self.cost(world, goal), self._translators[world](budget))
            case f.Cost(goal):
                return self.cost(world, goal)
            case f.Believes(opinion):
                return self.belief(world, opinion)
            case f.Variable(name) if name in self.statement.budgets:
                return f.Variable(self.name("budget", name, None, "real"))
            case f.Variable(name):
                return f.Variable(self.name("value", name, world, "real"))
            case f.Atom():
                return self.truth(world, node)
            case f.Text(text):
                return self.statement.comparisons.code(text)
            case f.Compare() | f.Beats() if node in self.statement.comparisons.unread:
                return self.truth(world, node)
            case _:
                return None


def at_most(left: Term, right: Term) -> Formula:
    return f.Compare("<=", left, right)


def finite(cost: Term) -> Formula:
    return f.Compare("<", cost, f.Number(math.inf))


def _distinct(formulas: Iterable[Formula]) -> list[Formula]:
    return list(dict.fromkeys(formulas))


def _budgets(*roots: Formula) -> set[str]:
    """The names that are the same in every world.

    The others are values of worlds: those met only in claims or under a modality, and never
    as a budget or beside a cost.
    """
    inner = (f.Claim, f.Believes, f.Within, f.Cost)
    places: list[Expression] = [*roots]
    for node in f.walk(*roots):
        if isinstance(node, f.Within):
            places.append(node.budget)
        elif isinstance(node, f.Compare) and any(
            isinstance(part, f.Cost) for part in f.walk(node, stop_at=inner)
        ):
            places.append(node)
    return {n.name for n in f.walk(*places, stop_at=inner) if isinstance(n, f.Variable)}
