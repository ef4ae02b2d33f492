"""The one evaluator. A subclass says what truths and values are, and what the modal forms mean."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula, Term
from modalhpo.logic.numbers import Exact
from modalhpo.logic.steps import Step, run

T = TypeVar("T")
V = TypeVar("V")


class Semantics(ABC, Generic[T, V]):
    """Formulas denote a `T` and terms a `V`. Each node is evaluated once."""

    def __init__(self) -> None:
        self._truths: dict[Formula, T] = {}
        self._values: dict[Term, V] = {}

    def truth_of(self, formula: Formula) -> T:
        return run(self.holds(formula))

    def value_of(self, term: Term) -> V:
        return run(self.value(term))

    def holds(self, formula: Formula) -> Step[T]:
        truths = self._truths
        if formula in truths:
            return truths[formula]
        truth: T
        match formula:
            case f.And() | f.Or():
                parts = []
                for part in formula.parts:
                    parts.append(truths[part] if part in truths else (yield self.holds(part)))  # noqa: PERF401
                truth = (self.conjunction if type(formula) is f.And else self.disjunction)(parts)
            case f.Not():
                truth = self.negation((yield self.holds(formula.body)))
            case f.Implies(left, right):
                premise = self.negation((yield self.holds(left)))
                truth = self.disjunction([premise, (yield self.holds(right))])
            case f.Iff(left, right):
                truth = self.equivalence((yield self.holds(left)), (yield self.holds(right)))
            case f.Truth(value):
                truth = self.constant(value)
            case f.Claim(_, body):
                truth = yield self.holds(body)
            case f.Compare(_, left, right):
                truth = self.comparison(
                    formula, (yield self.value(left)), (yield self.value(right))
                )
            case _:
                truth = yield self.modal(formula)
        truths[formula] = truth
        return truth

    def value(self, term: Term) -> Step[V]:
        if term in self._values:
            return self._values[term]
        value: V
        match term:
            case f.Number():
                return self.number(term.value)  # not worth remembering
            case f.Arithmetic():
                left, right = (yield self.value(term.left)), (yield self.value(term.right))
                value = self.arithmetic(term, left, right)
            case f.If(condition, then, otherwise):
                value = self.choice(
                    (yield self.holds(condition)),
                    (yield self.value(then)),
                    (yield self.value(otherwise)),
                )
            case _:
                value = yield self.measure(term)
        self._values[term] = value
        return value

    def disjunction(self, parts: Sequence[T]) -> T:
        return self.negation(self.conjunction([self.negation(part) for part in parts]))

    def equivalence(self, left: T, right: T) -> T:
        neither = self.negation(self.disjunction([left, right]))
        return self.disjunction([self.conjunction([left, right]), neither])

    def choice(self, condition: T, then: V, otherwise: V) -> V:
        raise TypeError("only an obligation chooses between terms")

    @abstractmethod
    def constant(self, value: bool) -> T: ...

    @abstractmethod
    def negation(self, body: T) -> T: ...

    @abstractmethod
    def conjunction(self, parts: Sequence[T]) -> T: ...

    @abstractmethod
    def comparison(self, node: f.Compare, left: V, right: V) -> T: ...

    @abstractmethod
    def number(self, value: Exact) -> V: ...

    @abstractmethod
    def arithmetic(self, node: f.Arithmetic, left: V, right: V) -> V: ...

    @abstractmethod
    def modal(self, formula: f.Modal) -> Step[T]: ...

    @abstractmethod
    def measure(self, term: f.Measure) -> Step[V]: ...
