"""Decides whether a formula is true in every model of a Kripke logic."""

from collections.abc import Iterator
from functools import partial
from random import Random

from modalhpo.base.errors import Undecided
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula, Logic
from modalhpo.solver.kripke.certificates import obligation_of
from modalhpo.solver.kripke.elimination import TypeElimination
from modalhpo.solver.kripke.normal import FRAMES, TRUE, FormulaGraph, reachable
from modalhpo.solver.kripke.rules import Rules
from modalhpo.solver.kripke.shrinking import Shrinker
from modalhpo.solver.kripke.structures import Structure, closed
from modalhpo.solver.kripke.tableau import PATIENCE, Tableau, TableauWorld
from modalhpo.solver.kripke.translation import Translation
from modalhpo.solver.kripke.values import Valuer
from modalhpo.solver.outcomes import Countermodel, Proof, model_of

_GUESSES = 300
_LARGEST_GUESS = 5


class KripkeProver:
    def __init__(self, logic: Logic, formula: Formula, assuming: Formula | None) -> None:
        self._formula = formula
        self._assuming = assuming
        self._graph = FormulaGraph(FRAMES[logic])
        translation = Translation(self._graph)
        self._goal = translation.literal(formula)
        self._everywhere = TRUE if assuming is None else translation.literal(assuming)
        self._nodes = list(f.walk(formula, assuming or formula))
        self._flags = {node.name for node in self._nodes if isinstance(node, f.Atom)}
        self._relations = sorted({name for node in self._nodes for name in _relations(node)})
        self._valuer = Valuer(self._graph, self._nodes)

    def attempts(self, patience: int = PATIENCE) -> Iterator[Proof | Countermodel]:
        """A proof, or models to try. It raises `Undecided` if it knows why none will do."""
        rules = Rules(self._graph, self._everywhere)
        world = Tableau(rules, self._valuer.clash_among, patience).world_with(self._goal ^ 1)
        if world is None:
            obligation = partial(obligation_of, self._graph.frame, self._formula, self._assuming)
            yield Proof(obligation, self._valuer.notes)
            return
        shrinker = Shrinker(self._graph, self._goal ^ 1, self._everywhere)
        model: Structure | None = (built := self._built(world))
        # The tableau may put off for ever the counterexample to a `common`.
        if self._graph.unfoldings and not shrinker.is_model(closed(self._graph.frame, *built)):
            model = self._by_elimination()
        if model is None:
            yield Proof(notes=self._valuer.notes)
            return
        yield self._written(shrinker.shrunk(model))
        if self._valuer.obstacle:
            yield from map(self._written, self._guesses())
            raise Undecided(self._valuer.obstacle)

    def _built(self, start: TableauWorld) -> Structure:
        """With the tableau's arrows only, which may be far fewer than the frame calls for."""
        worlds = reachable([start], lambda world: (target for _, target in world.arrows))
        places = {world: place for place, world in enumerate(worlds)}
        relations = {
            name: [frozenset(places[to] for r, to in world.arrows if r == name) for world in worlds]
            for name in self._relations
        }
        valuations = [self._valuer.valuation(world.atoms) for world in worlds]
        return Structure(valuations, relations)

    def _by_elimination(self) -> Structure | None:
        types = TypeElimination(
            self._graph, self._goal ^ 1, self._everywhere, self._valuer.clash_among
        )
        if not (worlds := types.worlds()):
            return None
        relations = {r: [types.successors(w, r, worlds) for w in worlds] for r in self._relations}
        valuations = [self._valuer.valuation(types.atoms(world)) for world in worlds]
        return closed(self._graph.frame, valuations, relations)

    def _guesses(self) -> Iterator[Structure]:
        """Small models drawn at random, the same ones every time."""
        random = Random(0)
        guesses = min(_GUESSES, 100 * _GUESSES // len(self._nodes))
        for guess in range(guesses):
            worlds = range(1 + guess * _LARGEST_GUESS // guesses)
            relations = {
                name: [random.sample(worlds, random.randint(1, len(worlds))) for _ in worlds]
                for name in self._relations
            }
            valuations = [self._valuer.guess(random) for _ in worlds]
            yield closed(self._graph.frame, valuations, relations)

    def _written(self, structure: Structure) -> Countermodel:
        model = model_of(
            [f"w{number}" for number in range(len(structure.worlds))],
            (world.values for world in structure.worlds),
            self._flags,
            structure.relations,
            in_k=not all(structure.relations.get(f.BELIEF, ())),
        )
        return Countermodel(model, self._formula, self._assuming)


def _relations(node: f.Expression) -> tuple[str, ...]:
    match node:
        case f.Box(relation) | f.Diamond(relation) | f.Share(relation):
            return (relation,)
        case f.Believes():
            return (f.BELIEF,)
        case f.Common(relations):
            return relations
        case _:
            return ()
