"""The hinge between a question and Z3: unknowns, facts about them, and a goal."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from modalhpo.logic.formulas import Formula, Term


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

    definitions: tuple[tuple[str, Term | Formula], ...]
    """Each may use those before it, and no unknown. Names are unique within an obligation."""
    shows: Formula
    """What the definitions must make true."""


@dataclass(frozen=True, slots=True)
class Fact:
    kind: Literal["exact", "enclosure", "lemma", "confidence"]
    formula: Formula
    reason: str
    derive: Callable[[], Derivation | None] | None = None
    """Called only for a certificate. It may give None when the arithmetic is too long."""


@dataclass(frozen=True, slots=True)
class Obligation:
    """It is met when the goal is true for all values of the unknowns that the facts allow.

    Its formulas hold only Boolean operators, comparisons, arithmetic, `If` and the unknowns.
    """

    unknowns: tuple[Unknown, ...]
    facts: tuple[Fact, ...]
    goal: Formula
