"""The search for a countermodel with a given number of worlds.

Apart from erasing, an action leads to later worlds only, each with the same chance. Least costs
are then linear in the prices of the actions, which Z3 chooses. A search may add one lottery: an
action from the start to all other worlds, with given chances.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum, auto
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from modalhpo.base.text import listed
from modalhpo.language.printing import written_name, written_number
from modalhpo.language.theory import Action
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import BELIEF, Expression, Formula, Term
from modalhpo.logic.numbers import Exact
from modalhpo.solver.demon.statement import START, ZERO, DemonStatement, Vocabulary, at_most, finite
from modalhpo.solver.incremental import IncrementalSolver
from modalhpo.solver.outcomes import Countermodel, model_of
from modalhpo.solver.rewriting import Rewriter

_ONE = f.Number(Fraction(1))


class Believer(Enum):
    """Ways to believe, plainest first. Each is monotone and consistent in every model."""

    UNANIMOUS = auto()
    MAJORITY = auto()
    HESITANT = auto()
    """A majority, but only at the worlds with a flag: elsewhere not even `true` is believed."""


class ModelShape(NamedTuple):
    worlds: int
    most_outcomes: int
    """Of an action whose outcomes are equally likely."""
    lottery: tuple[Fraction, ...] = ()
    """The chance of each world but the start."""


class _Move(NamedTuple):
    world: int
    outcomes: tuple[int, ...]
    offered: f.Atom
    price: f.Variable
    chances: tuple[Fraction, ...]


class ModelSearch:
    def __init__(self, statement: DemonStatement, shape: ModelShape, believer: Believer) -> None:
        self._statement = statement
        self._worlds = range(shape.worlds)
        self._believer = believer
        self._words = Vocabulary(statement)
        self._moves = [
            self._move(world, outcomes, (Fraction(1, count),) * count)
            for world in self._worlds
            for count in range(1, shape.most_outcomes + 1)
            for outcomes in combinations(self._worlds[world + 1 :], count)
            if statement.goals
        ]
        if shape.lottery:
            self._moves.append(self._move(START, tuple(self._worlds[1:]), shape.lottery))
        self._flags = [node for node in statement.nodes if isinstance(node, f.Atom)]

    def countermodel(self) -> Countermodel | None:
        facts = list(self._facts())
        wishes = list(self._wishes())
        search = IncrementalSolver(persistent=False)
        search.declare(self._words.unknowns.values())
        search.require(facts)
        search.require_defined()
        solution = search.preferring(wishes)
        return None if solution is None else self._written(solution)

    def _move(self, world: int, outcomes: tuple[int, ...], chances: tuple[Fraction, ...]) -> _Move:
        offered = f.Atom(self._words.name("offer", (outcomes, chances), world, "truth"))
        price = f.Variable(self._words.name("price", (outcomes, chances), world, "real"))
        return _Move(world, outcomes, offered, price, chances)

    def _sees(self, world: int, other: int) -> f.Atom:
        return f.Atom(self._words.name("arrow", other, world, "truth"))

    def _decided(self, world: int) -> f.Atom:
        return f.Atom(self._words.name("decision", None, world, "truth"))

    def _facts(self) -> Iterator[Formula]:
        words, statement = self._words, self._statement
        yield words.budgets_are_not_negative()
        yield f.Not(words.at(START, statement.formula))
        yield from (at_most(ZERO, move.price) for move in self._moves)
        for world in self._worlds:
            if statement.assuming is not None:
                yield words.at(world, statement.assuming)
            if statement.opinions:
                yield f.Or(tuple(self._sees(world, other) for other in self._worlds))
            for opinion in statement.opinions:
                yield f.Iff(words.belief(world, opinion), self._believes(world, opinion))
        reached: list[Formula] = [f.Truth(True)]
        for world in self._worlds[1:]:
            ways = (
                f.And((m.offered, reached[m.world])) for m in self._moves if world in m.outcomes
            )
            reached.append(f.Or(tuple(ways)))
        for goal in statement.goals:
            yield from self._least_costs(goal, reached)

    def _believes(self, world: int, opinion: Formula) -> Formula:
        views = [(self._sees(world, w), self._words.at(w, opinion)) for w in self._worlds]
        if self._believer is Believer.UNANIMOUS:
            return f.And(tuple(f.Implies(seen, true) for seen, true in views))
        votes = (f.If(seen, f.If(true, _ONE, f.Number(Fraction(-1))), ZERO) for seen, true in views)
        majority = f.Compare(">", f.folded("+", votes), ZERO)
        if self._believer is Believer.MAJORITY:
            return majority
        return f.And((self._decided(world), majority))

    def _least_costs(self, goal: Formula, reached: Sequence[Formula]) -> Iterator[Formula]:
        """Bellman's equations, and what rules out their false solutions."""
        words = self._words
        afresh = words.cost(START, goal)
        reachable = finite(afresh)
        # Whether some cheapest way from the world may reach the goal before it erases.
        hopeful: dict[int, Formula] = {}
        for world in reversed(self._worlds):
            cost, met = words.cost(world, goal), words.at(world, goal)
            attained: list[Formula] = [f.And((met, f.Compare("==", cost, ZERO)))]
            hopes = [met]
            for move in (move for move in self._moves if move.world == world):
                rest = (
                    f.Arithmetic("*", f.Number(chance), words.cost(outcome, goal))
                    for chance, outcome in zip(move.chances, move.outcomes, strict=True)
                )
                through = f.folded("+", [move.price, *rest])
                yield f.Implies(move.offered, at_most(cost, through))
                attained.append(f.And((move.offered, f.Compare("==", cost, through))))
                hopes.append(f.And((attained[-1], f.Or(tuple(hopeful[o] for o in move.outcomes)))))
            hopeful[world] = f.Or(tuple(hopes))
            yield f.And((at_most(ZERO, cost), at_most(cost, afresh)))
            yield f.Implies(met, at_most(cost, ZERO))
            yield f.Or((*attained, f.Compare("==", cost, afresh)))
            yield f.Implies(f.And((reached[world], met)), reachable)
        yield f.Implies(reachable, hopeful[START])

    def _wishes(self) -> Iterator[Formula]:
        """What makes a model easier to read, most important first."""
        words = self._words
        yield from (f.Not(move.offered) for move in reversed(self._moves))
        budgets = [
            f.Variable(words.name("budget", b, None, "real")) for b in self._statement.budgets
        ]
        for term in (*budgets, *(move.price for move in self._moves)):
            yield f.Compare("==", term, _ONE)
            yield f.Or(tuple(f.Compare("==", term, f.Number(Fraction(n))) for n in range(5)))
        for world in self._worlds:
            yield from (f.Not(words.truth(world, flag)) for flag in self._flags)
            if self._statement.opinions:
                others = (other for other in self._worlds if other != world)
                yield from (f.Not(self._sees(world, other)) for other in (*others, world))

    def _written(self, solution: Mapping[str, Exact | bool]) -> Countermodel:
        statement, words = self._statement, self._words
        names = [f"w{world}" if world else "start" for world in self._worlds]
        actions = [
            Action(move.world, move.chances, move.outcomes, Fraction(solution[move.price.name]))
            for move in self._moves
            if solution[move.offered.name]
        ]
        actions += (
            Action(world, [Fraction(1)], [START], Fraction(0)) for world in self._worlds[1:]
        )
        relations = {}
        if statement.opinions:
            relations[BELIEF] = [
                frozenset(o for o in self._worlds if solution[self._sees(world, o).name])
                for world in self._worlds
            ]
        flags = {flag.name for flag in self._flags}
        if self._believer is Believer.HESITANT:
            flags.add(self._decided_flag())
        values = (self._values(solution, world) for world in self._worlds)
        model = model_of(names, values, flags, relations, actions)
        budgets = {b: solution[words.name("budget", b, None, "real")] for b in statement.budgets}
        adapted = Rewriter(after=lambda node: self._adapted(node, budgets))
        assuming = statement.assuming and adapted(statement.assuming)
        return Countermodel(model, adapted(statement.formula), assuming, self._remarks(budgets))

    def _values(
        self, solution: Mapping[str, Exact | bool], world: int
    ) -> Iterator[tuple[str, Exact | str | bool]]:
        statement, words = self._statement, self._words
        yield from ((a.name, True) for a in self._flags if solution[words.truth(world, a).name])
        if self._believer is Believer.HESITANT and solution[self._decided(world).name]:
            yield self._decided_flag(), True
        for name in statement.variables:
            value = solution.get(words.name("value", name, world, "real"), Fraction(0))
            yield name, statement.comparisons.decoded(name, value)

    def _decided_flag(self) -> str:
        taken = {n.name for n in self._statement.nodes if isinstance(n, f.Atom | f.Variable)}
        return next(
            name for n in range(len(taken) + 1) if (name := "decided" + "_" * n) not in taken
        )

    def _adapted(self, node: Expression, budgets: Mapping[str, Exact]) -> Expression:
        if isinstance(node, f.Variable) and node.name in budgets:
            return f.Number(budgets[node.name])
        # A theory may not spell out a negative budget, but it may compare a cost with anything.
        if isinstance(node, f.Within) and _may_be_negative(node.budget):
            return at_most(f.Cost(node.body), node.budget)
        if not isinstance(node, f.Believes) or self._believer is Believer.UNANIMOUS:
            return node
        majority = f.Compare(">", f.Share(BELIEF, node.body), f.Number(Fraction(1, 2)))
        if self._believer is Believer.MAJORITY:
            return majority
        return f.And((f.Atom(self._decided_flag()), majority))

    def _remarks(self, budgets: Mapping[str, Exact]) -> tuple[str, ...]:
        chosen = (f"{written_name(name)} = {written_number(budgets[name])}" for name in budgets)
        remarks = [f"Take {listed(chosen)}."] if budgets else []
        if self._believer is Believer.MAJORITY:
            remarks.append("Let B mean true in most of the worlds that belief reaches.")
        elif self._believer is Believer.HESITANT:
            remarks.append(
                "Let B mean true in most of the worlds that belief reaches, "
                f"and let nothing be believed unless {self._decided_flag()} is set."
            )
        return tuple(remarks)


def _may_be_negative(budget: Term) -> bool:
    return any(
        node.value < 0 if isinstance(node, f.Number) else node.operator == "-"
        for node in f.walk(budget)
        if isinstance(node, f.Number | f.Arithmetic)
    )
