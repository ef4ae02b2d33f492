"""A claim's comparisons, reduced to integers so that chances need no more arithmetic."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from modalhpo.base.errors import Undecided
from modalhpo.base.text import listed, quoted
from modalhpo.chances.laws import BestTrials
from modalhpo.logic.arrays import Column, Labels, Numbers
from modalhpo.logic.formulas import (
    Arithmetic,
    Beats,
    Best,
    Compare,
    Expression,
    Measure,
    Number,
    Term,
    walk,
)
from modalhpo.logic.numbers import calculate
from modalhpo.logic.rows import RowSemantics, as_numbers
from modalhpo.logic.steps import Step, done, run

MOST_COMBINATIONS = 30_000_000
"""Of outcomes that must be looked at together. Chains and stars of comparisons need none."""
_MOST_COMPUTED = 5_000_000  # arithmetic takes several doubles for each combination

Scope: TypeAlias = tuple[str, ...]
"""Methods, sorted by name."""


@dataclass(frozen=True, slots=True, eq=False)
class JointValues:
    """A value for each combination of the outcomes of some methods."""

    scope: Scope
    values: NDArray[Any]

    def spread(self, scope: Scope) -> NDArray[Any]:
        """The values, ready to broadcast over a larger scope."""
        return self.values[tuple(slice(None) if m in self.scope else None for m in scope)]

    def at(self, outcomes: Mapping[str, Any]) -> Any:
        """For one outcome of each method, or for arrays of them."""
        return self.values[tuple(outcomes[method] for method in self.scope)]

    def opposite(self) -> JointValues:
        return JointValues(self.scope, ~self.values)

    def table(self) -> JointValues:
        return self


@dataclass(frozen=True, slots=True, eq=False)
class Exceeds:
    """True where the left integer is greater than the right. The scopes are disjoint."""

    left: JointValues
    right: JointValues

    @property
    def scope(self) -> Scope:
        return tuple(sorted(self.left.scope + self.right.scope))

    def opposite(self) -> Exceeds:
        return Exceeds(JointValues(self.right.scope, self.right.values + 1), self.left)

    def seen_from(self, method: str) -> Exceeds:
        """The same condition, with the method on the left."""
        if method in self.left.scope:
            return self
        return Exceeds(*(JointValues(side.scope, -side.values) for side in (self.right, self.left)))

    def at(self, outcomes: Mapping[str, Any]) -> Any:
        return self.left.at(outcomes) > self.right.at(outcomes)

    def table(self) -> JointValues:
        return JointValues(self.scope, self.left.spread(self.scope) > self.right.spread(self.scope))


Condition: TypeAlias = JointValues | Exceeds
"""A `JointValues` here holds truths."""


def truth_at(
    cases: Sequence[Sequence[Condition]], outcomes: Mapping[str, Any], size: int
) -> NDArray[np.bool_]:
    """Of a claim, for so many outcomes of each method."""
    truth = np.zeros(size, dtype=np.bool_)
    for case in cases:
        truth |= np.all([condition.at(outcomes) for condition in case], axis=0)
    return truth


def shape_of(scope: Scope, sizes: Mapping[str, int], most: int) -> tuple[int, ...]:
    shape = tuple(sizes[method] for method in scope)
    if math.prod(shape) > most:
        raise Undecided(
            f"the claim ties {listed(map(quoted, scope))} together in {math.prod(shape):,} "
            f"combinations of best trials, and the limit is {most:,}"
        )
    return shape


class _Combinations(RowSemantics):
    """Each row is one combination of outcomes."""

    def __init__(self, scope: Scope, outcomes: Mapping[str, BestTrials]) -> None:
        self.scope, self._outcomes = scope, outcomes
        self.shape = shape_of(scope, {m: len(outcomes[m]) for m in scope}, _MOST_COMPUTED)
        super().__init__(math.prod(self.shape), next(iter(outcomes.values())).pool.table.column)

    def measure(self, term: Measure) -> Step[Column]:
        if not isinstance(term, Best):
            return super().measure(term)
        values = self._outcomes[term.method].read(term)
        if len(self.scope) == 1:
            return done(values)
        index = JointValues((term.method,), np.arange(len(values))).spread(self.scope)
        return done(values.take(np.broadcast_to(index, self.shape).ravel()))

    def table(self, values: NDArray[Any]) -> JointValues:
        return JointValues(self.scope, values.reshape(self.shape))


def beats(claim: Beats, outcomes: Mapping[str, BestTrials]) -> Exceeds:
    """A failure has rank 0, so it loses to any score and beats nothing."""
    winner, loser = outcomes[claim.winner], outcomes[claim.loser]
    table = winner.pool.table
    if claim.margin == 0:
        left, right = (table.rank[side.pool.rows[side.example]] for side in (winner, loser))
    else:
        ours, theirs = (as_numbers(side.values(None), None) for side in (winner, loser))
        ours, theirs = (ours, theirs) if table.maximize else (-ours, -theirs)
        theirs = theirs.combine("+", Numbers.constant(claim.margin, len(theirs)))
        left, right = np.split(Numbers.joined(ours, theirs).ranks(), [len(ours)])
    return Exceeds(JointValues((claim.winner,), left), JointValues((claim.loser,), right))


def sides(
    claim: Compare, outcomes: Mapping[str, BestTrials]
) -> tuple[JointValues, JointValues] | JointValues:
    """Ranks of two sides with disjoint scopes, 0 where missing; or else the truths themselves."""
    scope, pieces = _scope(claim), _linear(Arithmetic("-", claim.left, claim.right))
    scopes = {piece: _scope(piece) for piece in pieces}
    tangled = {method for methods in scopes.values() if len(methods) > 1 for method in methods}
    alone = [method for method in scope if method not in tangled]
    has_text = any(
        isinstance(outcomes[node.method].read(node), Labels)
        for node in walk(claim)
        if isinstance(node, Best)
    )
    # Moving one infinity to the side of another can make, or hide, infinity minus infinity.
    is_rigid = sum(_may_be_infinite(piece, outcomes) for piece in pieces) > 1
    one, other = _scope(claim.left), _scope(claim.right)
    is_split = bool(one and other) and len(one + other) == len(scope)
    if len(scope) < 2 or not alone or has_text or (is_rigid and not is_split):
        rows = _Combinations(scope, outcomes)
        return rows.table(rows.truth_of(claim))
    ours, theirs = claim.left, claim.right
    if not is_rigid:
        one = (max(alone, key=lambda method: len(outcomes[method])),)
        other = tuple(method for method in scope if method not in one)
        ours = _sum({piece: c for piece, c in pieces.items() if scopes[piece] == one})
        theirs = _sum({piece: -c for piece, c in pieces.items() if scopes[piece] != one})
    left, right = _Combinations(one, outcomes), _Combinations(other, outcomes)
    ranks = Numbers.joined(
        as_numbers(left.value_of(ours), claim.span), as_numbers(right.value_of(theirs), claim.span)
    ).ranks()
    return left.table(ranks[: left.size]), right.table(ranks[left.size :])


def _may_be_infinite(term: Term, outcomes: Mapping[str, BestTrials]) -> bool:
    def is_infinite(node: Expression) -> bool:
        if isinstance(node, Best):
            values = outcomes[node.method].read(node)
            return isinstance(values, Numbers) and bool(np.isinf(values.low).any())
        return isinstance(node, Number) and isinstance(node.value, float)

    return any(map(is_infinite, walk(term)))


def _scope(expression: Compare | Term) -> Scope:
    return tuple(sorted({node.method for node in walk(expression) if isinstance(node, Best)}))


def _sum(pieces: Mapping[Term, Fraction]) -> Term:
    scaled: list[Term] = [
        piece if c == 1 else Arithmetic("*", Number(c), piece, span=piece.span)
        for piece, c in pieces.items()
    ]
    return reduce(lambda a, b: Arithmetic("+", a, b, span=b.span), scaled)


def _linear(term: Term) -> dict[Term, Fraction]:
    """The term as a sum of multiples of pieces that are not sums themselves."""
    parts: dict[Term, list[tuple[Term, Fraction]]] = {}

    def visit(term: Term) -> Step[None]:
        own = _summands(term)
        for part, _ in reversed(own):
            if part not in parts:
                yield visit(part)
        parts[term] = own

    run(visit(term))
    multiples = {term: Fraction(1)}
    for whole in reversed(parts):  # each comes before its parts
        for part, factor in parts[whole]:
            multiple = Fraction(calculate("*", multiples[whole], factor, whole.span))
            multiples[part] = multiples.get(part, 0) + multiple
    return {piece: multiple for piece, multiple in multiples.items() if not parts[piece]}


def _summands(term: Term) -> list[tuple[Term, Fraction]]:
    match term:
        case Arithmetic("+" | "-" as sign, left, right):
            return [(left, Fraction(1)), (right, Fraction(1 if sign == "+" else -1))]
        case Arithmetic("*", Number(Fraction() as c), part) | Arithmetic(
            "*", part, Number(Fraction() as c)
        ):
            return [(part, c)]
        case Arithmetic("/", part, Number(Fraction() as c)) if c:
            return [(part, 1 / c)]
        case _:
            return []
