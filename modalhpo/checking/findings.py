"""What an engine finds out about one statement."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from modalhpo.language.theory import Check, Show, Verdict
from modalhpo.logic.numbers import Exact
from modalhpo.solver.obligation import Obligation


@dataclass(frozen=True, slots=True)
class Sketch:
    """The few worlds that a counterexample passes through, for drawing."""

    worlds: Mapping[str, str]
    """Each world's name, and a short text on what is true there."""
    arrows: tuple[tuple[str, str, str], ...]
    """Source, target and label."""
    at_fault: str


@dataclass(frozen=True, slots=True)
class Finding:
    verdict: Verdict
    story: tuple[str, ...] = ()
    """Lines of plain words: the counterexample, or why the verdict is unknown."""
    notes: tuple[str, ...] = ()
    """Assumptions and warnings that hold whatever the verdict."""
    details: Mapping[str, object] = field(default_factory=dict)
    """Further keys of the JSON result."""
    obligation: Callable[[], Obligation] | None = None
    """For a certificate: an obligation that is met, of the statement or else of its failure."""
    sketch: Sketch | None = None


@dataclass(frozen=True, slots=True)
class Bounds:
    """They enclose the value of a `show`, over every allowed search or world."""

    lower: Exact
    upper: Exact
    notes: tuple[str, ...] = ()


class Judge(Protocol):
    """A procedure or a model, bound to its data."""

    def validate(self, statement: Check | Show) -> None:
        """Raises `InputError` for a name or form that makes no sense on this subject."""

    def check(self, statement: Check) -> Finding: ...

    def show(self, statement: Show) -> Bounds: ...
