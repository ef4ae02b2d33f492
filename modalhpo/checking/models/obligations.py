"""A verdict on a model, restated so that a solver can confirm it from the model alone.

The facts define each subformula at each world from the values, arrows and transitions, and name a
witness for each fixed point: costs, a policy and ranks. Such facts cannot contradict each other.
The goal holds the verdict and all that a witness must satisfy (the Bellman inequalities, a policy
that attains them and is sure to finish), so a wrong witness or transition leaves it unmet.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from fractions import Fraction
from typing import TypeAlias

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Undecided
from modalhpo.language.printing import written
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Ints, Labels, Mask
from modalhpo.logic.formulas import Expression, Formula, Term
from modalhpo.logic.numbers import Exact
from modalhpo.logic.semantics import Semantics
from modalhpo.logic.steps import Step
from modalhpo.solver.obligation import Fact, Input, Obligation, Unknown
from modalhpo.worlds.costs import LeastCost
from modalhpo.worlds.semantics import WorldSemantics, relation_name

_MOST_TERMS = 20_000
_Truths: TypeAlias = list[Formula]
_Values: TypeAlias = list[Term | None]
"""None for text and for a missing or infinite number: comparisons with those are stated flatly."""
Arrow: TypeAlias = Callable[[str, int, int], Formula]
"""The input for an arrow that the model has: its relation, its source and its target."""
_ZERO, _ONE = f.Number(Fraction(0)), f.Number(Fraction(1))


def _certifiable(semantics: WorldSemantics, formula: Formula) -> bool:
    """Never with `reach` or `tail`. Otherwise always with costs, or while it stays small."""
    model = semantics.model
    if any(isinstance(node, f.Reach | f.Tail) for node in f.walk(formula)):
        return False
    if semantics.costs and len(model.actions):
        return True
    room = _MOST_TERMS // len(semantics.stages)
    for node in f.walk(formula):
        room -= model.size
        if room >= 0 and isinstance(node, f.Box | f.Diamond | f.Believes | f.Share):
            room -= semantics.relation(node).pair_count()
        elif room >= 0 and isinstance(node, f.Common):
            room -= sum(relation.pair_count() for relation in semantics.relations(node))
        if room < 0:
            return False
    return True


def model_obligation(
    semantics: WorldSemantics,
    formula: Formula,
    worlds: Mask,
    failing: int | None,
    everywhere: Formula | None = None,
    of_arrows: Callable[[Arrow], list[Formula]] = lambda _: [],
) -> Obligation:
    """That the formula is false at the failing world or, without one, true at all these worlds.

    A countermodel must also meet an assumption `everywhere`, and its logic's laws `of_arrows`.
    """
    if not _certifiable(semantics, f.And((formula, everywhere)) if everywhere else formula):
        raise Undecided("the verdict has no certificate")
    witness = _Witness(semantics.model.described)
    restated = _Restated(semantics, witness)
    truths = restated.truth_of(formula)
    witness.duties += [
        *(restated.truth_of(everywhere) if everywhere else ()),
        *of_arrows(witness.arrow),
    ]
    if failing is None:
        verdict = [truths[world] for world in np.flatnonzero(worlds)]
    else:
        verdict = [f.Not(truths[failing])]
    goal, inputs = _all([*witness.duties, *verdict]), tuple(witness.inputs.values())
    return Obligation(tuple(witness.unknowns), tuple(witness.facts), goal, inputs)


class _Witness:
    def __init__(self, described: Callable[[int], str]) -> None:
        self.described = described
        self.unknowns: list[Unknown] = []
        self.facts: list[Fact] = []
        self.duties: list[Formula] = []
        self.stages: dict[WorldSemantics, _Restated] = {}
        self.inputs: dict[Hashable, Input] = {}

    def given(self, stem: str, key: Hashable, value: bool | Fraction, meaning: str) -> str:
        """The name of the one input for this piece of the model."""
        fresh = Input(f"{stem}_{len(self.inputs)}", value, meaning)
        return f"input.{self.inputs.setdefault((stem, key), fresh).name}"

    def arrow(self, relation: str, source: int, target: int) -> Formula:
        meaning = f"{relation} leads from {self.described(source)} to {self.described(target)}"
        return f.Atom(self.given("arrow", (relation, source, target), True, meaning))

    def numbers(self, stem: str, key: Hashable, values: Iterable[Fraction]) -> list[Term]:
        return [
            f.Variable(self.given(stem, (key, at), Fraction(x), "")) for at, x in enumerate(values)
        ]

    def truth(self, meaning: str, world: int, definition: Formula) -> Formula:
        name, meaning = f"holds_{len(self.unknowns)}", f"{meaning}, at {self.described(world)}"
        self.unknowns.append(Unknown(name, "truth", meaning))
        self.facts.append(Fact("exact", f.Iff(f.Atom(name), definition), meaning))
        return f.Atom(name)

    def real(self, stem: str, meaning: str, world: int, definition: Term) -> Term:
        check_time()
        name, meaning = f"{stem}_{len(self.unknowns)}", f"{meaning}, at {self.described(world)}"
        self.unknowns.append(Unknown(name, "real", meaning))
        self.facts.append(Fact("exact", f.Compare("==", f.Variable(name), definition), meaning))
        return f.Variable(name)

    def ranks(self, stem: str, meaning: str, numbers: Ints) -> list[Term]:
        ranks = enumerate(numbers.tolist())
        return [self.real(stem, meaning, world, f.Number(Fraction(n))) for world, n in ranks]

    def confirm(self, truths: _Truths, claimed: Mask, worlds: Mask) -> None:
        """The solver must find the same truths that a witness was built on."""
        for world in np.flatnonzero(worlds):
            self.duties.append(truths[world] if claimed[world] else f.Not(truths[world]))


class _Restated(Semantics[_Truths, _Values]):
    """Each formula and term as one expression for each world."""

    def __init__(self, stage: WorldSemantics, witness: _Witness) -> None:
        super().__init__()
        self.stage, self.witness, self.worlds = stage, witness, range(stage.size)
        witness.stages[stage] = self

    def constant(self, value: bool) -> _Truths:
        return [f.Truth(value)] * len(self.worlds)

    def negation(self, body: _Truths) -> _Truths:
        return [f.Not(truth) for truth in body]

    def conjunction(self, parts: Sequence[_Truths]) -> _Truths:
        return [_all([part[world] for part in parts]) for world in self.worlds]

    def disjunction(self, parts: Sequence[_Truths]) -> _Truths:
        return [_any([part[world] for part in parts]) for world in self.worlds]

    def equivalence(self, left: _Truths, right: _Truths) -> _Truths:
        return [f.Iff(one, other) for one, other in zip(left, right, strict=True)]

    def number(self, value: Exact) -> _Values:
        return [_finite(value)] * len(self.worlds)

    def arithmetic(self, node: f.Arithmetic, left: _Values, right: _Values) -> _Values:
        return [
            f.Arithmetic(node.operator, one, other) if one and other and known else known
            for one, other, known in zip(left, right, self._known(node), strict=True)
        ]

    def comparison(self, node: f.Compare, left: _Values, right: _Values) -> _Truths:
        return self._compared(node, left, right)

    def modal(self, formula: f.Modal) -> Step[_Truths]:
        stage = self.stage
        match formula:
            case f.Box(body=body) | f.Believes(body) | f.Diamond(body=body):
                truths = yield self.holds(body)
                steps = self._arrows(formula)
                if isinstance(formula, f.Diamond):
                    near = [_any([f.And((a, truths[w])) for w, a in own]) for own in steps]
                else:
                    near = [_all([f.Implies(a, truths[w]) for w, a in own]) for own in steps]
                return self._named(formula, near)
            case f.Announce(announced, body):
                truths, claimed = (yield self.holds(announced)), stage.truth_of(announced)
                self.witness.confirm(truths, claimed, stage.alive)
                after = stage.after(claimed)
                later = self.witness.stages.get(after) or _Restated(after, self.witness)
                return self.disjunction([self.negation(truths), (yield later.holds(body))])
            case f.Common(body=body):
                return self._common(formula, (yield self.holds(body)))
            case f.Within(budget, body):
                costs = self._costs(formula, (yield self.holds(body)))
                return self._compared(formula, costs, (yield self.value(budget)))
            case f.Atom(name):
                flags = enumerate(stage.truth_of(formula).tolist())
                return [f.Atom(self._given("flag", name, *flag)) for flag in flags]
            case _:
                return self._named(formula, [f.Truth(t) for t in stage.truth_of(formula).tolist()])

    def measure(self, term: f.Measure) -> Step[_Values]:
        match term:
            case f.Cost(body):
                return self._costs(term, (yield self.holds(body)))
            case f.Share(body=body):
                truths = yield self.holds(body)
                steps = self._arrows(term)
                self.witness.duties += [a for own in steps for _, a in own]
                return [_share([truths[w] for w, _ in own]) for own in steps]
            case f.Variable(name):
                return [
                    f.Variable(self._given("value", name, world, Fraction(known.value)))
                    if isinstance(known, f.Number)
                    else None
                    for world, known in enumerate(self._known(term))
                ]
            case _:
                return self._known(term)

    def _given(self, stem: str, name: str, world: int, value: bool | Fraction) -> str:
        meaning = f"{name}, at {self.witness.described(world)}"
        return self.witness.given(stem, (name, world), value, meaning)

    def _arrows(
        self, node: f.Box | f.Believes | f.Diamond | f.Share
    ) -> list[list[tuple[int, Formula]]]:
        name, near = relation_name(node), enumerate(self._successors(node))
        return [[(w, self.witness.arrow(name, at, w)) for w in own.tolist()] for at, own in near]

    def _known(self, term: Term) -> _Values:
        column = self.stage.value_of(term)
        return [None if isinstance(column, Labels) else _finite(column.at(w)) for w in self.worlds]

    def _compared(self, node: f.Compare | f.Within, left: _Values, right: _Values) -> _Truths:
        order = node.order if isinstance(node, f.Compare) else "<="
        sides = zip(left, right, self.stage.truth_of(node).tolist(), strict=True)
        return self._named(
            node, [f.Compare(order, a, b) if a and b else f.Truth(true) for a, b, true in sides]
        )

    def _named(self, node: Formula, definitions: _Truths) -> _Truths:
        text = _text(node)
        return [self.witness.truth(text, *definition) for definition in enumerate(definitions)]

    def _successors(self, node: f.Box | f.Believes | f.Diamond | f.Share) -> list[Ints]:
        near = map(self.stage.relation(node).successors, self.worlds)
        return [own[self.stage.alive[own]] for own in near]

    def _common(self, node: f.Common, body: _Truths) -> _Truths:
        """True on a set that no step leaves; false where ranks count down to a false body."""
        stage = self.stage
        steps = stage.steps_to_doubt(node, stage.truth_of(node.body))
        truths = self._named(node, [f.Truth(true) for true in (steps < 0).tolist()])
        for name in node.relations:  # the witness rests on every arrow
            arrows = self._arrows(f.Box(name, node.body))
            self.witness.duties += [arrow for own in arrows for _, arrow in own]
        rank = self.witness.ranks("steps", f"steps before {_text(node.body)} is doubted", steps)
        for world in np.flatnonzero(stage.alive).tolist():
            near = np.concatenate([r.successors(world) for r in stage.relations(node)])
            near = near[stage.alive[near]]
            closed = _all([f.And((body[w], truths[w])) for w in near])
            closer = [f.And((f.Not(truths[w]), f.Compare("<", rank[w], rank[world]))) for w in near]
            doubted = _any([*(f.Not(body[w]) for w in near), *closer])
            self.witness.duties.append(closed if steps[world] < 0 else doubted)
        return truths

    def _costs(self, node: f.Cost | f.Within, body: _Truths) -> _Values:
        least = self.stage.costs[node]
        self.witness.confirm(body, least.goal, self.stage.alive)
        return _bellman(least, _text(node.body), self.witness)


def _bellman(least: LeastCost, goal: str, witness: _Witness) -> _Values:
    """Costs that no action undercuts are lower bounds. A policy that attains them and always has a
    chance to come nearer makes them exact. Where no cost is finite, levels of doom show why."""
    actions, duties = least.actions, witness.duties
    costs: _Values = [
        witness.real("cost", f"the least cost of {goal}", world, f.Number(value))
        if value != math.inf
        else None
        for world, value in enumerate(least.exact(np.arange(actions.size)))
    ]
    steps = actions.steps_to(least.goal, least.policy[least.policy >= 0])
    rank = witness.ranks("steps", f"the policy's fewest steps to {goal}", steps)
    doom = witness.ranks("doom", f"0 if {goal} can be made sure, else its level", least.doom)
    prices = witness.numbers("price", id(actions), actions.cost.fractions())
    exact = actions.probability.fractions()
    chances = witness.numbers("transition", id(actions), exact)
    for world, cost in enumerate(costs):
        duties.append(f.Compare("==" if cost else ">", doom[world], _ZERO))
        if least.goal[world]:
            duties.append(f.Compare("==", cost, _ZERO) if cost else f.Truth(False))
            continue
        attained: Formula = f.Truth(cost is None)
        for action in actions.at(world):
            outcomes = [(chances[at], int(actions.target[at])) for at in actions.outcomes(action)]
            targets = [target for _, target in outcomes]
            odds = [p for p, _ in outcomes]
            whole = f.Number(sum(exact[at] for at in actions.outcomes(action)))
            duties += [f.Compare("==", _sum(odds), whole), *(_less(_ZERO, p) for p in odds)]
            terms = [f.Arithmetic("*", p, then) for p, w in outcomes if (then := costs[w])]
            if cost is None:
                level = doom[world]
                stays = _all([f.Compare("==", doom[w], level) for w in targets])
                sinks = [f.And((_less(_ZERO, doom[w]), _less(doom[w], level))) for w in targets]
                duties.append(_any([stays, *sinks]))
            elif len(terms) < len(outcomes):
                duties.append(_any([_less(_ZERO, doom[w]) for w in targets]))
            else:
                meaning = f"the cost of {goal} by action {action - actions.firsts[world] + 1}"
                total = witness.real("via", meaning, world, _sum([prices[action], *terms]))
                duties.append(f.Compare("<=", cost, total))
                if action == least.policy[world]:
                    nearer = _any([_less(rank[w], rank[world]) for w in targets])
                    attained = f.And((f.Compare("==", cost, total), nearer))
        duties.append(attained)
    return costs


def _finite(value: Exact | None) -> Term | None:
    return f.Number(value) if isinstance(value, Fraction) else None


def _share(truths: _Truths) -> Term | None:
    if not truths:
        return None
    count = _sum([f.If(truth, _ONE, _ZERO) for truth in truths])
    return f.Arithmetic("*", f.Number(Fraction(1, len(truths))), count)


def _sum(terms: Sequence[Term]) -> Term:
    """Balanced, so that a long sum does not nest deeply."""
    half = len(terms) // 2
    return f.Arithmetic("+", _sum(terms[:half]), _sum(terms[half:])) if half else terms[0]


def _less(left: Term, right: Term) -> Formula:
    return f.Compare("<", left, right)


def _all(parts: Sequence[Formula]) -> Formula:
    return f.And(tuple(parts)) if len(parts) > 1 else parts[0] if parts else f.Truth(True)


def _any(parts: Sequence[Formula]) -> Formula:
    return f.Or(tuple(parts)) if len(parts) > 1 else parts[0] if parts else f.Truth(False)


def _text(expression: Expression) -> str:
    return written(expression, 60)
