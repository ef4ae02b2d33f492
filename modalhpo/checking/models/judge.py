"""Statements about a Kripke model, written out or made of trials."""

from functools import partial

import numpy as np

from modalhpo.base.errors import InputError
from modalhpo.base.text import counted
from modalhpo.checking.findings import Bounds, Finding, Judge
from modalhpo.checking.models.obligations import model_obligation
from modalhpo.checking.models.premises import empty_premises
from modalhpo.checking.models.stories import explain
from modalhpo.language.theory import Check, Show, TrialModel, Verdict, WrittenModel
from modalhpo.logic.arrays import Ints, Mask, Numbers
from modalhpo.logic.formulas import Expression, Formula, Term
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact, logged
from modalhpo.logic.rows import as_numbers
from modalhpo.logs.trials import TrialTable
from modalhpo.worlds.graphs import marked
from modalhpo.worlds.kripke import KripkeModel
from modalhpo.worlds.reading import require_defined, validate
from modalhpo.worlds.semantics import WorldSemantics
from modalhpo.worlds.trials import TrialWorlds
from modalhpo.worlds.written import from_written


def written_model_judge(model: WrittenModel) -> Judge:
    return ModelJudge(from_written(model))


def trial_model_judge(model: TrialModel, trials: TrialTable) -> Judge:
    return ModelJudge(TrialWorlds(model, trials))


class ModelJudge:
    """A statement without a world is about every world."""

    def __init__(self, model: KripkeModel) -> None:
        self.model = model
        self._validated: set[Expression] = set()

    def validate(self, statement: Check | Show) -> None:
        self.worlds(statement.world)
        expression = statement.formula if isinstance(statement, Check) else statement.term
        validate(self.model, expression)
        self._validated.add(expression)

    def check(self, statement: Check) -> Finding:
        return self.finding(statement.formula, statement.world)

    def show(self, statement: Show) -> Bounds:
        return self.bounds(statement.term, statement.world)

    def worlds(self, world: Name | None) -> Mask:
        size = self.model.size
        return np.full(size, True) if world is None else marked(self.model.find(world), size)

    def evaluated(self, expression: Expression, worlds: Mask) -> WorldSemantics:
        """Semantics that know the formula's truth, or the term's value, at these worlds."""
        if expression not in self._validated:
            validate(self.model, expression)
        semantics = WorldSemantics(self.model)
        if isinstance(expression, Formula):
            semantics.truth_of(expression)
        else:
            as_numbers(semantics.value_of(expression), expression.span)
        require_defined(semantics, expression, worlds)
        return semantics

    def numbers(self, term: Term, worlds: Mask) -> Numbers:
        return as_numbers(self.evaluated(term, worlds).value_of(term), term.span)

    def finding(self, formula: Formula, world: Name | None) -> Finding:
        model, worlds = self.model, self.worlds(world)
        semantics = self.evaluated(formula, worlds)
        failing = (worlds & ~semantics.truth_of(formula)).nonzero()[0]
        at = model.first(failing) if len(failing) else None
        obligation = partial(model_obligation, semantics, formula, worlds, at)
        empty = empty_premises(semantics, formula) if isinstance(model, TrialWorlds) else ()
        if at is None:
            verdict = Verdict.VACUOUS if empty else Verdict.HOLDS
            return Finding(verdict, empty, model.notes, obligation=obligation)
        story, sketch = explain(semantics, formula, at)
        story += empty
        if world is None:
            story = (f"False at {len(failing):,} of {counted(model.size, model.noun)}.", *story)
        details = {"world": model.name(at), "failing_worlds": len(failing)}
        return Finding(Verdict.FAILS, story, model.notes, details, obligation, sketch)

    def bounds(self, term: Term, world: Name | None) -> Bounds:
        model, worlds = self.model, self.worlds(world)
        numbers = self.numbers(term, worlds)
        present = np.flatnonzero(worlds & ~numbers.missing)
        if not len(present):
            where = f"any {model.noun}" if world is None else model.described(model.find(world))
            raise InputError("undefined", f"this has no value at {where}", term.span)
        notes = model.notes
        if absent := int(worlds.sum()) - len(present):
            notes += (f"Left out: {counted(absent, model.noun)} where the value is missing.",)
        return Bounds(self._least(numbers, present), -self._least(-numbers, present), notes)

    def _least(self, numbers: Numbers, worlds: Ints) -> Exact:
        """The least value, or a bound just below it."""
        low, high = numbers.low[worlds].min(), numbers.high[worlds].min()
        if low == high or self.model.will_do(low, high):
            return logged(low)
        least: Exact = numbers.exact(worlds[numbers.low[worlds] <= high]).min()
        return least
