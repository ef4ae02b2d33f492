"""The audit of a run that stops early, which is that run's own verdict."""

from dataclasses import dataclass
from typing import Any

from modalhpo.api.display import Paged
from modalhpo.api.running import DefendedRun
from modalhpo.report import defended_runs
from modalhpo.report.audit.markup import latex, markdown


@dataclass(frozen=True, repr=False)
class StoredRun(Paged, DefendedRun):
    """The audit of a run's storage, judged by the rule that the run stored."""

    left_out: tuple[str, ...]
    """The storage's other runs and studies."""

    def __str__(self) -> str:
        return defended_runs.as_text(self, self.left_out)

    def __bool__(self) -> bool:
        """As for any audit: whether every claim is met."""
        return self.exit_status == 0

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"left_out": list(self.left_out)}

    def explain(self) -> str:
        return str(self)

    def to_markdown(self) -> str:
        return markdown(*defended_runs.written_up(self))

    def to_latex(self) -> str:
        return latex(*defended_runs.written_up(self))

    def _page(self, whole: bool) -> str:
        from modalhpo.report.pages.layout import render

        (table,) = defended_runs.written_up(self)[1]
        paragraphs = [part.split("\n") for part in str(self).split("\n\n")]
        return render("run", whole, paragraphs=paragraphs, table=table)
