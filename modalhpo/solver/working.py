"""Builds an obligation that derives its goal from inputs. obligation.py states the rules.

    working = Working()
    wins, pairs = working.input("wins", 9, "pairs won"), working.input("pairs", 10, "all pairs")
    share = working.let("share", of("/", wins, pairs))
    chance = working.unknown("chance", "real", "the chance to win one of these pairs")
    working.trust("counting", ordered("==", chance, share), "each pair is as likely as the next")
    obligation = working.obligation(ordered("<", Fraction(1, 2), chance))

An input that also fixes the shape of the working, as a number of steps does, must be pinned: make
`ordered("==", it, its_value)` a condition of the lemma that relies on that shape.
"""

from fractions import Fraction
from itertools import pairwise
from typing import Literal, TypeAlias

from modalhpo.logic.formulas import And, Atom, Compare, Formula, Number, Term, Variable, folded
from modalhpo.logic.numbers import Operator, Order
from modalhpo.solver.obligation import Fact, Input, Obligation, Unknown, lemma

Operand: TypeAlias = Term | Fraction | int


class Working:
    """Names are letters, digits and underscores, and each is used once."""

    def __init__(self) -> None:
        self.inputs: list[Input] = []
        self.unknowns: list[Unknown] = []
        self.definitions: list[tuple[str, Term | Formula]] = []
        self.facts: list[Fact] = []

    def input(self, name: str, value: int | Fraction, meaning: str = "") -> Term:
        self.inputs.append(Input(name, value, meaning))
        return Variable(f"input.{name}")

    def flag(self, name: str, value: bool, meaning: str = "") -> Formula:
        """An input that is true or false."""
        self.inputs.append(Input(name, value, meaning))
        return Atom(f"input.{name}")

    def unknown(self, name: str, sort: Literal["count", "real", "cost"], meaning: str) -> Term:
        self.unknowns.append(Unknown(name, sort, meaning))
        return Variable(name)

    def let(self, name: str, value: Operand) -> Term:
        self.definitions.append((name, term(value)))
        return Variable(name)

    def say(self, name: str, formula: Formula) -> Formula:
        self.definitions.append((name, formula))
        return Atom(name)

    def trust(self, name: str, formula: Formula, reason: str) -> None:
        self.facts.append(lemma(name, formula, reason))

    def obligation(self, goal: Formula) -> Obligation:
        inputs, definitions = tuple(self.inputs), tuple(self.definitions)
        return Obligation(tuple(self.unknowns), tuple(self.facts), goal, inputs, definitions)


def term(value: Operand) -> Term:
    return Number(Fraction(value)) if isinstance(value, int | Fraction) else value


def of(how: Operator, *operands: Operand) -> Term:
    return folded(how, map(term, operands))


def ordered(order: Order, *operands: Operand) -> Formula:
    """A chain, such as a <= b <= c."""
    return And(tuple(Compare(order, term(a), term(b)) for a, b in pairwise(operands)))


def power(base: Term, exponent: int) -> Term:
    if exponent < 2:
        return base if exponent else term(1)
    root = power(base, exponent // 2)
    return of("*", root, root, *[base] * (exponent % 2))
