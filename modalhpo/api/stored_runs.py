"""The audit of a run that stops early, which is that run's own verdict."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from modalhpo.analyses.log_options import selection_of, sources_of
from modalhpo.api.display import Paged
from modalhpo.api.running import FilePath, write_proof
from modalhpo.base.errors import InputError
from modalhpo.logs.reading import read_entries
from modalhpo.report import defended_runs
from modalhpo.report.audit.markup import latex, markdown
from modalhpo.runner.conclusions import RunFacts
from modalhpo.runner.stored import stored_run


@dataclass(frozen=True, repr=False)
class StoredRun(Paged, RunFacts):
    left_out: tuple[str, ...]
    """The storage's other runs and studies."""

    def __repr__(self) -> str:
        return defended_runs.as_text(self, self.left_out)

    def __bool__(self) -> bool:
        """As for any audit: whether every claim is met."""
        return self.exit_status == 0

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"left_out": list(self.left_out)}

    def explain(self) -> str:
        return repr(self)

    def to_markdown(self) -> str:
        return markdown(*defended_runs.written_up(self))

    def to_latex(self) -> str:
        return latex(*defended_runs.written_up(self))

    def _page(self, whole: bool) -> str:
        from modalhpo.report.pages.layout import render

        (table,) = defended_runs.written_up(self)[1]
        paragraphs = [part.split("\n") for part in repr(self).split("\n\n")]
        return render("run", whole, paragraphs=paragraphs, table=table)


def audit_of_run(
    source: object,
    reading: Mapping[str, Any],
    asking: Mapping[str, Any],
    refusal: InputError,
    emit_theory: FilePath | None,
    certificates: FilePath | None,
    html: FilePath | None,
) -> StoredRun:
    """Raises the refusal again if the source holds no such run."""
    try:
        entries, _ = read_entries(sources_of(source), selection_of(sheet=reading.get("sheet")))
    except InputError:  # a pipe can be read only once
        raise refusal from None
    if not any(part.log.planned for part in entries.parts):
        raise refusal
    where = selection_of(where=reading.get("where")).where
    if (found := stored_run(entries, where, {**reading, **asking})) is None:
        raise refusal
    result = StoredRun.of(found[0], left_out=tuple(found[1]))
    write_proof(result.design, emit_theory, certificates)
    if html is not None:
        result.to_html(html)
    return result
