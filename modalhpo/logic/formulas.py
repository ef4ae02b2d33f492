"""Formulas and terms, after names are resolved and definitions expanded.

Nodes compare by identity, because structural equality would recurse. They may be shared, so a
pass remembers the nodes that it has seen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import reduce
from operator import attrgetter
from typing import Any, Literal, TypeAlias, dataclass_transform

from modalhpo.base.errors import Span
from modalhpo.logic.numbers import Exact, Operator, Order

BELIEF = "belief"
"""The relation that `B` follows in a model."""


@dataclass_transform(frozen_default=True, eq_default=False, field_specifiers=(field,))
class Node:
    def __init_subclass__(cls) -> None:
        # The type checker keeps nodes frozen. Python's own guard would make them slow to build.
        dataclass(eq=False, repr=False)(cls)


class Located(Node):
    span: Span | None = field(default=None, kw_only=True)


class Number(Located):
    value: Exact


class Text(Located):
    value: str


class Variable(Located):
    """A column, a value of a world, a symbolic budget or an unknown of an obligation."""

    name: str


class Best(Located):
    """The objective of a method's best trial in a group, or another column of that trial."""

    method: str
    column: str | None = None
    summary: str | None = None
    """Either "mean" or "median", for that of the objective over the method's trials instead."""


class Arithmetic(Located):
    operator: Operator
    left: Term
    right: Term


class If(Located):
    """Only obligations hold this: the language has no way to write it."""

    condition: Formula
    then: Term
    otherwise: Term


class Cost(Located):
    """The least expected cost of surely reaching a world where the body holds."""

    body: Formula


class Chance(Located):
    """The probability that one group satisfies the claim, or that one run ends in the beliefs."""

    body: Formula


class Reach(Located):
    """The greatest chance of making the body true, if no more than the budget is ever spent."""

    body: Formula
    budget: Exact


class Tail(Located):
    """The chance of at least so many successes."""

    draws: Term
    least: Term
    chance: Term


class Share(Located):
    relation: str
    body: Formula


class Truth(Located):
    value: bool


class Atom(Located):
    """A proposition: a flag of a world, a true-or-false column, or a claim with no body."""

    name: str


class Claim(Located):
    """A use of a declared claim. It means its body; the name is kept for messages."""

    name: str
    body: Formula


class Compare(Located):
    order: Order
    left: Term
    right: Term


class Beats(Located):
    winner: str
    loser: str
    margin: Exact


class Not(Located):
    body: Formula


class And(Located):
    parts: tuple[Formula, ...]


class Or(Located):
    parts: tuple[Formula, ...]


class Implies(Located):
    left: Formula
    right: Formula


class Iff(Located):
    left: Formula
    right: Formula


class Believes(Located):
    body: Formula


class Box(Located):
    """`[r] f`"""

    relation: str
    body: Formula


class Diamond(Located):
    """`<r> f`"""

    relation: str
    body: Formula


class Within(Located):
    """`<t> f`, which is `cost(f) <= t`. `[t] f` is written as `not <t> not f`."""

    budget: Term
    body: Formula


class Common(Located):
    relations: tuple[str, ...]
    body: Formula


class Announce(Located):
    """`[! announced] body`"""

    announced: Formula
    body: Formula


Measure: TypeAlias = Text | Variable | Best | Cost | Chance | Reach | Tail | Share
"""The terms whose value depends on the subject."""
Modal: TypeAlias = Atom | Beats | Believes | Box | Diamond | Within | Common | Announce
"""The formulas whose truth depends on the subject."""
Term: TypeAlias = Number | Arithmetic | If | Measure
Formula: TypeAlias = Truth | Claim | Compare | Not | And | Or | Implies | Iff | Modal
Expression: TypeAlias = Term | Formula
Logic: TypeAlias = Literal["K", "KD", "KT", "S4", "KD45", "S5", "demon"]


def folded(how: Operator, terms: Iterable[Term]) -> Term:
    """One or more terms, joined from the left."""
    return reduce(lambda left, right: Arithmetic(how, left, right), terms)


def contents(node: Expression) -> dict[str, Any]:
    """Its fields, but for its place in the text."""
    return {name: value for name, value in vars(node).items() if name != "span"}


def children(node: Expression) -> tuple[Expression, ...]:
    return _CHILDREN[type(node)](node)


_CHILDREN: dict[type, Callable[[Any], tuple[Expression, ...]]] = {
    **dict.fromkeys((Atom, Number, Text, Variable, Best, Truth, Beats), lambda _: ()),
    **dict.fromkeys((Not, Box, Diamond, Believes, Claim, Common), lambda node: (node.body,)),
    **dict.fromkeys((Cost, Chance, Reach, Share), lambda node: (node.body,)),
    **dict.fromkeys((Arithmetic, Compare, Implies, Iff), attrgetter("left", "right")),
    **dict.fromkeys((And, Or), attrgetter("parts")),
    Tail: attrgetter("draws", "least", "chance"),
    If: attrgetter("condition", "then", "otherwise"),
    Within: attrgetter("budget", "body"),
    Announce: attrgetter("announced", "body"),
}


def walk(*roots: Expression, stop_at: tuple[type, ...] = ()) -> Iterator[Expression]:
    """Each node once, in reading order. Nodes of a `stop_at` type are given but not entered."""
    seen: set[Expression] = set()
    stack = list(reversed(roots))
    while stack:
        node = stack.pop()
        if node not in seen:
            seen.add(node)
            yield node
            if not isinstance(node, stop_at):
                stack += _CHILDREN[type(node)](node)[::-1]
