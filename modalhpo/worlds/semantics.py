"""What the modal forms mean in a Kripke model, at all its worlds at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Column, Ints, Mask, Numbers
from modalhpo.logic.formulas import BELIEF
from modalhpo.logic.numbers import calculate
from modalhpo.logic.rows import RowSemantics, as_numbers
from modalhpo.logic.steps import Step
from modalhpo.worlds.costs import LeastCost
from modalhpo.worlds.kripke import KripkeModel
from modalhpo.worlds.rationals import Rationals
from modalhpo.worlds.relations import Relation, steps_from


class Undefined(NamedTuple):
    """Where a term has no value, and why."""

    worlds: Mask
    reason: str


class WorldSemantics(RowSemantics):
    """The model, cut down to the worlds that survive the announcements made so far.

    Truths and values at the other worlds mean nothing. An undefined term counts as missing and
    is recorded in `gaps`: it is an error only where a statement reads it (see `reading`).
    """

    def __init__(
        self, model: KripkeModel, alive: Mask | None = None, earlier: WorldSemantics | None = None
    ) -> None:
        super().__init__(model.size, model.column)
        self.model = model
        self.alive = self.constant(True) if alive is None else alive
        self.costs: dict[f.Cost | f.Within, LeastCost] = {}
        self.gaps: dict[f.Arithmetic | f.Share | f.Tail, Undefined] = {}
        self.stages: dict[bytes, WorldSemantics] = earlier.stages if earlier else {}
        """One for each set of survivors, shared among them all."""
        self.stages[self.alive.tobytes()] = self

    def after(self, announced: Mask) -> WorldSemantics:
        alive = self.alive & announced
        return self.stages.get(alive.tobytes()) or WorldSemantics(self.model, alive, self)

    def relation(self, node: f.Believes | f.Box | f.Diamond | f.Share) -> Relation:
        return self.model.relation(relation_name(node), node.span)

    def relations(self, node: f.Common) -> list[Relation]:
        return [self.model.relation(name, node.span) for name in dict.fromkeys(node.relations)]

    def modal(self, formula: f.Modal) -> Step[Mask]:
        truth: Mask
        match formula:
            case f.Atom():
                truth = self.model.flag(formula)
            case f.Box() | f.Believes():
                truth = ~self.relation(formula).some(self.alive & ~(yield self.holds(formula.body)))
            case f.Diamond():
                truth = self.relation(formula).some(self.alive & (yield self.holds(formula.body)))
            case f.Common(body=body):
                truth = self.steps_to_doubt(formula, (yield self.holds(body))) < 0
            case f.Announce(announced, body):
                true = yield self.holds(announced)
                truth = ~true | (yield self.after(true).holds(body))
            case f.Within(budget):
                limit = as_numbers((yield self.value(budget)), budget.span)
                truth = (yield self._cost(formula)).compare("<=", limit)
            case _:
                truth = yield super().modal(formula)
        return truth

    def measure(self, term: f.Measure) -> Step[Column]:
        value: Column
        match term:
            case f.Cost():
                value = yield self._cost(term)
            case f.Reach(body, budget):
                from modalhpo.worlds.reaching import best_chances  # FLINT is slow to load

                value = best_chances(self.model.actions, (yield self.holds(body)), budget)
            case f.Share(body=body):
                value = self._share(term, (yield self.holds(body)))
            case _:
                value = yield super().measure(term)
        return value

    def arithmetic(self, node: f.Arithmetic, left: Column, right: Column) -> Column:
        first, second = as_numbers(left, node.left.span), as_numbers(right, node.right.span)
        result = first.combine(node.operator, second, node.span)
        if result.low is result.high:
            return result
        # Only a result without any bound can be undefined.
        if not len(suspects := ((result.low == -np.inf) & (result.high == np.inf)).nonzero()[0]):
            return result
        operands = zip(suspects, first.exact(suspects), second.exact(suspects), strict=True)
        for world, one, other in operands:
            check_time()
            try:
                calculate(node.operator, one, other)
            except InputError as error:
                if node not in self.gaps:
                    self.gaps[node] = Undefined(self.constant(False), error.message)
                self.gaps[node].worlds[world] = True
                result.low[world] = result.high[world] = np.nan
        return result

    def undefined(self, term: f.Tail, rows: Mask, reason: str) -> None:
        self.gaps[term] = Undefined(rows, reason)

    def steps_to_doubt(self, node: f.Common, body: Mask) -> Ints:
        """The fewest steps to a world with a successor where the body is false, or -1."""
        relations = self.relations(node)
        doubting = self.disjunction([relation.some(self.alive & ~body) for relation in relations])
        return steps_from(doubting, relations, self.alive, back=True)

    def _cost(self, node: f.Cost | f.Within) -> Step[Numbers]:
        self.costs[node] = self.model.least_cost((yield self.holds(node.body)))
        return self.costs[node].numbers

    def _share(self, node: f.Share, body: Mask) -> Numbers:
        relation = self.relation(node)
        part, whole = relation.count(self.alive & body), relation.count(self.alive)
        if not whole.all():
            reason = f"this is a share of nothing, as {quoted(node.relation)} leads nowhere"
            self.gaps[node] = Undefined(whole == 0, reason)
        shares = Rationals.quotients(part, np.maximum(whole, 1))
        return shares.numbers().without(whole == 0)


def relation_name(node: f.Believes | f.Box | f.Diamond | f.Share) -> str:
    return BELIEF if isinstance(node, f.Believes) else node.relation
