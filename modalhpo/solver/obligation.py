"""The hinge between a question and Z3: unknowns, facts about them, and a goal.

A certificate is an obligation that a second solver can check from the data up:

- data enters only as an `Input`, which is written `(define-fun input.NAME ...)`;
- all that follows is a definition over the inputs, so an input that is changed until the verdict
  is false leaves the goal open, and the file `sat`;
- what is taken on trust is a `lemma`, written `:named lemma.NAME` and proved in the docs. It is
  true whatever the inputs are, so its conditions belong in its formula.

`Working`, in working.py, builds such an obligation step by step.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal, TypeAlias

from modalhpo.logic.formulas import Formula, Term

Definitions: TypeAlias = tuple[tuple[str, Term | Formula], ...]
"""Names for finite terms and for formulas. Each may use the inputs and those before it."""


@dataclass(frozen=True, slots=True)
class Input:
    """Formulas refer to it as `Variable("input.NAME")`, or as an `Atom` if it is a truth."""

    name: str
    """Letters, digits and underscores. Users' text belongs in `meaning`."""
    value: bool | int | Fraction
    """Its type gives the sort: Bool, Int or Real."""
    meaning: str = ""


@dataclass(frozen=True, slots=True)
class Unknown:
    """Formulas refer to it as `Variable(name)`, or as `Atom(name)` if it is a truth."""

    name: str
    """Letters, digits and underscores. Users' text belongs in `meaning`."""
    sort: Literal["truth", "count", "real", "cost"]
    """A cost is a real that may also be infinite."""
    meaning: str = ""


@dataclass(frozen=True, slots=True)
class Derivation:
    """The arithmetic behind a fact, for a certificate's reader to redo."""

    definitions: Definitions
    """They use no unknown. Names are unique within an obligation."""
    shows: Formula
    """What the definitions must make true."""


@dataclass(frozen=True, slots=True)
class Fact:
    kind: Literal["exact", "enclosure", "lemma"]
    formula: Formula
    reason: str
    derive: Callable[[], Derivation | None] | None = None
    """Called only for a certificate. It may give None when the arithmetic is too long."""
    name: str = ""
    """A lemma's, as in docs/semantics.md. A certificate asserts all facts of one name together."""


def lemma(name: str, formula: Formula, reason: str) -> Fact:
    """One instance of a general truth."""
    return Fact("lemma", formula, reason, name=name)


@dataclass(frozen=True, slots=True)
class Obligation:
    """It is met when the goal is true for all values of the unknowns that the facts allow.

    Its formulas hold only Boolean operators, comparisons, arithmetic, `If`, and the names below.
    """

    unknowns: tuple[Unknown, ...]
    facts: tuple[Fact, ...]
    goal: Formula
    inputs: tuple[Input, ...] = ()
    definitions: Definitions = ()
