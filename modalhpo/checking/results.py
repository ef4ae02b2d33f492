"""The outcome of checking theories."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from modalhpo.base.errors import Span
from modalhpo.checking.findings import Sketch
from modalhpo.language.theory import Verdict
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import outward


@dataclass(frozen=True, slots=True)
class StatementFacts:
    """Of one `check`, `prove` or `show`."""

    name: str
    file: str
    span: Span | None
    verdict: Verdict | None
    """None for a `show` that has its bounds."""
    expected: Verdict | None
    """None for a `show`."""
    bounds: Interval | None = None
    story: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    details: Mapping[str, object] = field(default_factory=dict)
    sketch: Sketch | None = None
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.verdict is self.expected and not self.timed_out

    def to_dict(self) -> dict[str, object]:
        keys: dict[str, object] = {"name": self.name}
        if self.verdict is not None:
            keys["verdict"] = self.verdict.value
        if self.expected is not None:
            keys["expected"] = self.expected.value
        if self.bounds is not None:
            keys["lower"], keys["upper"] = outward(*self.bounds)
        keys |= {"ok": self.ok, "file": self.file, "line": self.span and self.span.line}
        keys |= {"story": list(self.story), "notes": list(self.notes), **self.details}
        return keys | ({"timed_out": True} if self.timed_out else {})


@dataclass(frozen=True, slots=True)
class CheckFacts:
    results: tuple[StatementFacts, ...]

    @property
    def exit_status(self) -> int:
        """1 for a verdict against expectation, else 3 for an unexpected `unknown`, else 0."""
        surprises = {result.verdict for result in self.results if not result.ok}
        return 1 if surprises - {Verdict.UNKNOWN} else 3 if surprises else 0

    @property
    def ok(self) -> bool:
        return self.exit_status == 0

    def __bool__(self) -> bool:
        """So that `assert modalhpo.check(...)` means what it says."""
        return self.ok

    def __getitem__(self, name: str) -> StatementFacts:
        return {result.name: result for result in self.results}[name]

    def to_dict(self) -> dict[str, object]:
        return {"results": [result.to_dict() for result in self.results], "ok": self.ok}
