"""A tableau's refutation, step by step, for a solver that knows nothing of modal logic.

The tableau learns that some boxes and diamonds never hold together. Each such clash is one step of
the goal: at a world of its own, it must follow from what the logic says of one successor, and from
the earlier steps at that successor. Nothing is assumed of a step's world, so its result holds at
every world. The last step is the formula.
"""

from collections.abc import Iterable, Iterator

from modalhpo.base.errors import Undecided
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import And, Atom, Formula, Iff, Implies, Not, Truth
from modalhpo.logic.steps import Step, each, run
from modalhpo.solver.kripke.normal import (
    TRUE,
    FormulaGraph,
    FrameConditions,
    VerbatimGraph,
    reachable,
)
from modalhpo.solver.kripke.rules import Clash, Rules, Successor
from modalhpo.solver.kripke.tableau import Tableau
from modalhpo.solver.kripke.translation import Translation
from modalhpo.solver.kripke.values import Valuer
from modalhpo.solver.obligation import Fact, Obligation, Unknown
from modalhpo.solver.working import Working

MOST_PARTS = 200_000
"""Subformulas and earlier steps, counted at each world."""
_MOST_WORLDS_TRIED = 50_000
_LAWS = {
    "box": "what a box says is true at every successor",
    "diamond": "a box that is false has a successor where its body is false",
    "serial": "every world has a successor",
    "reflexive": "every world is its own successor",
    "transitive": "a successor sees no world that this one does not",
    "euclidean": "a successor sees every world that this one does",
    "common": "what is common is true after one step, and common there too",
}


def obligation_of(frame: FrameConditions, formula: Formula, assuming: Formula | None) -> Obligation:
    """It proves the formula afresh, without the simplifications that the prover takes on trust."""
    graph = VerbatimGraph(frame)
    translation = Translation(graph)
    goal = translation.literal(formula)
    everywhere = TRUE if assuming is None else translation.literal(assuming)
    valuer = Valuer(graph, list(f.walk(formula, assuming or formula)))
    rules = _Recording(graph, everywhere)
    if Tableau(rules, valuer.clash_among).world_with(goal ^ 1) is not None:
        raise Undecided("the proof needs induction over 'common'")
    return _Refutation(rules, valuer, everywhere).obligation(goal)


class _Recording(Rules):
    def __init__(self, graph: FormulaGraph, everywhere: int) -> None:
        super().__init__(graph, everywhere)
        self.clashes: list[Clash] = []
        self._tried = 0

    def learn(self, clash: Clash) -> None:
        super().learn(clash)
        self.clashes.append(clash)

    def successors(self, relation: str, literals: list[int]) -> Iterator[Successor]:
        self._tried += 1
        if self._tried > _MOST_WORLDS_TRIED:
            raise Undecided("the proof is too long for a certificate")
        return super().successors(relation, literals)


class _Refutation:
    def __init__(self, rules: _Recording, valuer: Valuer, everywhere: int) -> None:
        self._rules, self._nodes, self._frame = rules, rules.graph.nodes, rules.frame
        self._valuer, self._everywhere, self._working = valuer, everywhere, Working()
        self._truths: dict[tuple[str, int], Formula] = {}
        self._values: dict[str, Unknown] = {}
        self._room = MOST_PARTS
        # A clash of comparisons needs no step: the solver does the arithmetic itself.
        self._clashes = [
            clash
            for clash in rules.clashes
            if all(self._nodes[x >> 1].kind != "atom" for x in clash)
        ]
        self._led_by: dict[int, list[int]] = {}
        for number, clash in enumerate(self._clashes):
            self._led_by.setdefault(clash[0], []).append(number)

    def obligation(self, goal: int) -> Obligation:
        wanted = set(used := self._bearing_on([goal ^ 1], len(self._clashes)))
        last = Implies(self._known_at("start", used), self._at("start", goal))
        steps = [self._working.say("conclusion", last)]
        # Each step adds the earlier ones that it needs.
        steps += (self._step(n, wanted) for n in range(len(self._clashes))[::-1] if n in wanted)
        self._working.unknowns += self._values.values()
        return self._working.obligation(And(tuple(reversed(steps))))

    def _step(self, number: int, wanted: set[int]) -> Formula:
        clash, here, there = self._clashes[number], f"w{number}", f"v{number}"
        self._working.unknowns.append(Unknown(f"{here}_sees_{there}", "truth"))
        sees, demands = Atom(f"{here}_sees_{there}"), []
        if not clash[0] & 1 and self._frame.serial:
            self._trust("serial", sees)
        for literal in (literal for literal in clash if literal != TRUE):
            body, holds = self._nodes[literal >> 1].parts[0] ^ literal & 1, self._at(here, literal)
            onward = []
            if not literal & 1:
                onward = [("box", body), *[("transitive", literal)] * self._frame.transitive]
            elif literal == clash[0]:
                self._trust("diamond", Implies(holds, And((sees, self._at(there, body)))))
                demands.append(body)
            if literal & 1 and self._frame.euclidean:
                onward = [("euclidean", literal)]
            for law, demand in onward:
                self._trust(law, Implies(And((holds, sees)), self._at(there, demand)))
                demands.append(demand)
        wanted.update(used := self._bearing_on(demands, number))
        step = Implies(self._known_at(there, used), self._never(here, clash))
        return self._working.say(f"step{number}", step)

    def _bearing_on(self, demands: Iterable[int], before: int) -> list[int]:
        """The earlier steps that a world with these demands could come to need."""
        used: list[int] = []

        def onward(literal: int) -> list[int]:
            used.extend(own := [n for n in self._led_by.get(literal, ()) if n < before])
            forced = [other ^ 1 for n in own for other in self._clashes[n][1:]]
            self._spend(1 + len(forced))
            return [*self._rules.options(literal), *forced]

        reachable((TRUE, *demands), onward)
        return sorted(used)

    def _known_at(self, world: str, steps: Iterable[int]) -> Formula:
        if self._everywhere != TRUE:
            assumed = self._at(world, self._everywhere)
            self._working.facts.append(Fact("exact", assumed, f"the assumption, at {world}"))
        return And(tuple(self._never(world, self._clashes[number]) for number in steps))

    def _never(self, world: str, clash: Clash) -> Formula:
        return Not(And(tuple(self._at(world, literal) for literal in clash)))

    def _at(self, world: str, literal: int) -> Formula:
        return run(self._truth(world, literal))

    def _truth(self, world: str, literal: int) -> Step[Formula]:
        if literal & 1:
            return Not((yield self._truth(world, literal ^ 1)))
        if literal == TRUE:
            return Truth(True)
        if (world, literal) in self._truths:
            return self._truths[world, literal]
        kind, parts, _ = self._nodes[literal >> 1]
        name, working = f"{world}_n{literal >> 1}", self._working
        self._spend(1 + len(parts))
        truth = self._truths[world, literal] = Atom(name)
        if kind == "and":
            # Defined by a fact, since an unfolding may come back to it before it is finished.
            working.unknowns.append(Unknown(name, "truth"))
            meaning = And(tuple((yield from each(self._truth(world, part) for part in parts))))
            working.facts.append(Fact("exact", Iff(truth, meaning), "a conjunction"))
        elif kind == "atom" and (comparison := self._valuer.at_world(literal, world)):
            working.say(name, comparison[0])
            self._values |= {unknown.name: unknown for unknown in comparison[1]}
        else:
            working.unknowns.append(Unknown(name, "truth", f"{self._meaning(literal)}, at {world}"))
        if kind == "box" and self._frame.reflexive:
            self._trust("reflexive", Implies(truth, (yield self._truth(world, parts[0]))))
        elif kind == "common":
            unfolded = yield self._truth(world, self._rules.graph.unfoldings[literal])
            self._trust("common", Iff(truth, unfolded))
        return truth

    def _meaning(self, literal: int) -> str:
        kind, parts, label = self._nodes[literal >> 1]
        names = [f"{'not ' * (x & 1)}{f'n{x >> 1}' if x >> 1 else 'true'}" for x in parts]
        if kind == "atom":
            return label if isinstance(label, str) else "a comparison"
        return f"[{label}] {names[0]}" if kind == "box" else f"{names[1]} is common"

    def _trust(self, law: str, instance: Formula) -> None:
        self._working.trust(law, instance, _LAWS[law])

    def _spend(self, parts: int) -> None:
        self._room -= parts
        if self._room < 0:
            raise Undecided("the proof is too long for a certificate")
