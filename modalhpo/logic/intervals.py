"""Enclosures of exact numbers, and formulas evaluated on them."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from modalhpo.base.errors import InputError
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula
from modalhpo.logic.numbers import ORDERS, Exact, calculate
from modalhpo.logic.semantics import Semantics
from modalhpo.logic.steps import Step, done


class Interval(NamedTuple):
    """Both ends are included, even infinite ones."""

    low: Exact
    high: Exact

    @staticmethod
    def point(value: Exact | int) -> Interval:
        exact = Fraction(value) if isinstance(value, int) else value
        return Interval(exact, exact)

    @staticmethod
    def total(parts: Sequence[Interval]) -> Interval:
        """Of one or more."""
        return Interval(*(sum(ends, Fraction(0)) for ends in zip(*parts, strict=True)))

    @property
    def is_point(self) -> bool:
        return self.low == self.high

    @property
    def fractions(self) -> tuple[Fraction, Fraction]:
        """The ends, if both are finite."""
        return Fraction(self.low), Fraction(self.high)

    def hull(self, other: Interval) -> Interval:
        return Interval(min(self.low, other.low), max(self.high, other.high))

    def complement(self) -> Interval:
        """The chance of the opposite."""
        return Interval(1 - self.high, 1 - self.low)


ANYTHING = Interval(-math.inf, math.inf)


class IntervalSemantics(Semantics[bool | None, Interval]):
    """A truth is None where the enclosures do not decide it.

    Arithmetic that surely has no value raises. If it only might have none, `doubtful` is set.
    """

    def __init__(self, values: Mapping[str, Interval], truths: Mapping[str, bool] = {}) -> None:
        super().__init__()
        self._given_values = values
        self._given_truths = truths
        self.doubtful = False
        self._perhaps_unread = 0

    def holds(self, formula: Formula) -> Step[bool | None]:
        if isinstance(formula, f.And) and formula not in self._truths:
            return self._from_the_left(formula)
        return super().holds(formula)

    def _from_the_left(self, formula: f.And) -> Step[bool | None]:
        """Stops once it is settled, so that one part can guard a division in the next."""
        truth: bool | None = True
        for part in formula.parts:
            self._perhaps_unread += (unsure := truth is None)
            truth = self.conjunction([truth, (yield self.holds(part))])
            self._perhaps_unread -= unsure
            if truth is False:
                break
        self._truths[formula] = truth
        return truth

    def constant(self, value: bool) -> bool:
        return value

    def negation(self, body: bool | None) -> bool | None:
        return None if body is None else not body

    def conjunction(self, parts: Sequence[bool | None]) -> bool | None:
        return False if False in parts else None if None in parts else True

    def number(self, value: Exact) -> Interval:
        return Interval(value, value)

    def choice(self, condition: bool | None, then: Interval, otherwise: Interval) -> Interval:
        return then.hull(otherwise) if condition is None else then if condition else otherwise

    def comparison(self, node: f.Compare, left: Interval, right: Interval) -> bool | None:
        order = ORDERS[node.order]
        one, other = order(left.low, right.high), order(left.high, right.low)
        if node.order in ("==", "!=") and not (left.is_point and right.is_point):
            return bool(one) if left.high < right.low or right.high < left.low else None
        return bool(one) if one == other else None

    def arithmetic(self, node: f.Arithmetic, left: Interval, right: Interval) -> Interval:
        how = node.operator
        is_sure = (left.is_point and right.is_point) or (how == "/" and right == (0, 0))
        if is_sure and not self._perhaps_unread:
            return Interval.point(calculate(how, left.low, right.low, node.span))
        try:
            corners = [calculate(how, a, b) for a in _landmarks(left) for b in _landmarks(right)]
        except InputError:
            self.doubtful = True
            return ANYTHING
        return Interval(min(corners), max(corners))

    def modal(self, formula: f.Modal) -> Step[bool | None]:
        assert isinstance(formula, f.Atom)
        return done(self._given_truths[formula.name])

    def measure(self, term: f.Measure) -> Step[Interval]:
        assert isinstance(term, f.Variable)
        return done(self._given_values[term.name])


def _landmarks(interval: Interval) -> list[Exact]:
    """The ends, and zero if it lies between: only at these can arithmetic peak or be undefined."""
    return [*interval, Fraction(0)] if interval.low < 0 < interval.high else [*interval]
