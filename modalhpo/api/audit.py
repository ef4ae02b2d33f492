"""`modalhpo.audit`"""

import os
from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any

from modalhpo.analyses.audit import analysis, results
from modalhpo.analyses.audit.question import question_of
from modalhpo.analyses.benchmark import analysis as across
from modalhpo.analyses.benchmark.recognition import benchmark_options
from modalhpo.analyses.log_options import Columns, command_line, selection_of, sources_of
from modalhpo.api.display import Paged
from modalhpo.base.amounts import Amount, Share
from modalhpo.base.errors import InputError
from modalhpo.base.files import write_text
from modalhpo.evidence.refusals import PooledData
from modalhpo.logs.reading import read_entries
from modalhpo.report.audit import appendix, screen
from modalhpo.report.audit.markup import AppendixTable, latex, markdown
from modalhpo.report.audit.steps import Step, next_steps
from modalhpo.report.benchmark import appendix as task_appendix
from modalhpo.report.benchmark import screen as task_screen
from modalhpo.report.benchmark.sentences import next_steps as task_steps

if TYPE_CHECKING:
    from modalhpo.api.stored_runs import StoredRun

_OF_RUNS = {
    "stopped-by-rule",
    "unknown-method",
    "one-method",
    "no-trials",
    "no-objective",
    "opposite-directions",
}
"""How the storage of a run that stops early is refused as an ordinary log."""
_OF_BENCHMARKS = {"no-objective", "unknown-column", "no-params", "one-method", "pooled-data"}


class _Shown(Paged):
    """What the results of an audit of trials and of tasks both offer."""

    explained: bool

    def __repr__(self) -> str:
        return self.explain() if self.explained else self._screen()

    @abstractmethod
    def explain(self) -> str:
        """All the evidence, as `--explain` prints it."""

    def to_markdown(self) -> str:
        """A paragraph and tables for a paper's appendix."""
        return markdown(*self._appendix())

    def to_latex(self) -> str:
        """As `to_markdown`. It needs no package."""
        return latex(*self._appendix())

    @abstractmethod
    def _screen(self) -> str: ...

    @abstractmethod
    def _appendix(self) -> tuple[str, list[AppendixTable]]: ...


@dataclass(frozen=True, eq=False, repr=False)
class Audit(_Shown, results.Audit):
    explained: bool = False
    _screen, explain, _appendix = screen.as_text, screen.explained, appendix.written_up

    def to_dict(self) -> dict[str, Any]:
        return _with_steps(super().to_dict(), [next_steps(self, pair) for pair in self.pairs])

    def _page(self, whole: bool) -> str:
        from modalhpo.report.pages.audit import as_html

        return as_html(self, whole)


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark(_Shown, across.Benchmark):
    explained: bool = False
    _screen, explain, _appendix = (
        task_screen.as_text,
        task_screen.explained,
        task_appendix.written_up,
    )

    def to_dict(self) -> dict[str, Any]:
        return _with_steps(super().to_dict(), [task_steps(self, pair) for pair in self.pairs])

    def _page(self, whole: bool) -> str:
        from modalhpo.report.pages.benchmark import as_html

        return as_html(self, whole)


def _with_steps(found: dict[str, Any], advice: list[list[Step]]) -> dict[str, Any]:
    for facts, steps in zip(found["pairs"], advice, strict=True):
        facts["next"] = [step._asdict() for step in steps]
    return found


def audit(
    source: object,
    *,
    method: str | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    params: Columns | None = None,
    cost: str | None = None,
    where: str | None = None,
    failed: str | None = None,
    step: str | None = None,
    study: str | None = None,
    average_repeats: bool = False,
    paired: str | None = None,
    sampler: str | None = None,
    about: str | None = None,
    trust: Columns | None = None,
    task: Columns | None = None,
    minimize_where: str | None = None,
    columns: str | None = None,
    sheet: str | None = None,
    claim: Columns | None = None,
    trials: int | None = None,
    equal_cost: bool = False,
    overlap: Share = "90%",
    budget: Amount = "20x",
    margin: Amount = 0,
    report_on: str | None = None,
    report_direction: str | None = None,
    tie_tolerance: Amount = 0,
    test_size: int | None = None,
    explain: bool = False,
    emit_theory: str | os.PathLike[str] | None = None,
    certificates: str | os.PathLike[str] | None = None,
    html: str | os.PathLike[str] | None = None,
) -> "Audit | Benchmark | StoredRun":
    """For each pair of methods, whether one may be said to beat the other.

    The source is whatever `inspect` takes, and the keywords are the options of `modalhpo audit`.
    The result is true if every claim is met.
    """
    given = dict(locals())
    reading, asking = (_keywords_of(reader, given) for reader in (selection_of, question_of))
    if emit_theory is not None or certificates is not None:  # only these need the solver
        from modalhpo.analyses.audit import export, theory
    if emit_theory is not None:
        export.require_writable(Path(emit_theory), sources_of(source))
    try:
        with _recognising_benchmarks(source, reading, asking):
            asked = analysis.asked_of(source, reading, asking)
            result: Audit | Benchmark
            if asked.sample.selection.task:
                result = Benchmark.of(across.benchmark(asked), explained=explain)
            else:
                result = Audit.of(analysis.audit(asked), explained=explain)
    except InputError as refusal:
        if refusal.code not in _OF_RUNS:
            raise
        from modalhpo.api.stored_runs import audit_of_run

        return audit_of_run(source, reading, asking, refusal, emit_theory, certificates, html)
    if emit_theory is not None or certificates is not None:
        checks = theory.checked(result, certificates)
        if emit_theory is not None:
            write_text(emit_theory, export.theory_text(checks, Path(emit_theory).parent))
    if html is not None:
        result.to_html(html)
    return result


@contextmanager
def _recognising_benchmarks(
    source: object, reading: dict[str, Any], asking: dict[str, Any]
) -> Iterator[None]:
    """Where a table of methods by tasks is refused as a log, gives the command that reads it."""
    try:
        yield
    except InputError as error:
        if error.code not in _OF_BENCHMARKS or reading.keys() & {"task", "columns"}:
            raise
        sources = sources_of(source)
        entries, _ = read_entries(sources, selection_of(sheet=reading.get("sheet")))
        pooled = error.column if isinstance(error, PooledData) else None
        if (options := benchmark_options(entries, reading, pooled)) is not None:
            if not pooled:
                error.hint = "it looks like a benchmark across tasks"
            error.command = command_line("audit", sources, reading | options | asking)
        raise


def _keywords_of(reader: Any, given: dict[str, Any]) -> dict[str, Any]:
    """Those that it takes, where they differ from its defaults."""
    defaults = {name: keyword.default for name, keyword in signature(reader).parameters.items()}
    return {n: v for n, v in given.items() if n in defaults and str(v) != str(defaults[n])}
