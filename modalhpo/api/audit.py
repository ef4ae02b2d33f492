"""`modalhpo.audit`"""

from abc import abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import polars as pl

from modalhpo.analyses.audit import analysis
from modalhpo.analyses.audit.results import AuditFacts
from modalhpo.analyses.benchmark.analysis import BenchmarkFacts, benchmark
from modalhpo.analyses.log_options import Columns, OpenLog, given_in, sources_of
from modalhpo.analyses.proposals import proposing
from modalhpo.api.display import Paged, frame_of
from modalhpo.base.amounts import Amount, Share
from modalhpo.base.errors import InputError
from modalhpo.base.files import FilePath, write_text
from modalhpo.logic.selection import About, Layout, Sampler, StepChoice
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
_OUTPUTS = "explain", "emit_theory", "certificates", "html"
_COLUMNS: dict[str, Any] = {
    **dict.fromkeys(("leader", "other", "verdict", "reason", "about"), str),
    **dict.fromkeys(("effect", "effect_low", "effect_high", "margin"), float),
    **dict.fromkeys(("chance", "other_chance", "chance_at_least", "overlap"), float),
    **dict.fromkeys(("trials", "draws"), int),
}


class _Shown(Paged):
    """What the results of an audit of trials and of tasks both offer."""

    explained: bool

    def __str__(self) -> str:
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

    def _headline(self) -> str:
        return self._screen().partition("\n")[0]

    @abstractmethod
    def _screen(self) -> str: ...

    @abstractmethod
    def _appendix(self) -> tuple[str, list[AppendixTable]]: ...


@dataclass(frozen=True, eq=False, repr=False)
class Audit(_Shown, AuditFacts):
    """The verdict on each pair of methods in a log. It is true if every claim is met."""

    explained: bool = False
    _screen, explain, _appendix = screen.as_text, screen.explained, appendix.written_up

    def to_dict(self) -> dict[str, Any]:
        return _with_steps(super().to_dict(), [next_steps(self, pair) for pair in self.pairs])

    def to_frame(self) -> pl.DataFrame:
        """A row for each pair of methods."""
        return frame_of((pair.as_row() for pair in self.pairs), **_COLUMNS)

    def _page(self, whole: bool) -> str:
        from modalhpo.report.pages.audit import as_html

        return as_html(self, whole)


@dataclass(frozen=True, eq=False, repr=False)
class Benchmark(_Shown, BenchmarkFacts):
    """The verdict on each pair of methods across tasks. It is true if every claim is met."""

    explained: bool = False
    _screen, explain = task_screen.as_text, task_screen.explained
    _appendix = task_appendix.written_up

    def to_dict(self) -> dict[str, Any]:
        return _with_steps(super().to_dict(), [task_steps(self, pair) for pair in self.pairs])

    def to_frame(self) -> pl.DataFrame:
        """A row for each pair of methods, with the leader's record."""
        rows = (pair.as_row() | pair.record._asdict() for pair in self.pairs)
        return frame_of(rows, **_COLUMNS, wins=int, losses=int, ties=int)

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
    step: StepChoice | None = None,
    study: str | None = None,
    average_repeats: bool = False,
    paired: str | None = None,
    sampler: Sampler | None = None,
    about: About | None = None,
    trust: Columns | None = None,
    task: Columns | None = None,
    minimize_where: str | None = None,
    columns: Layout | None = None,
    sheet: str | None = None,
    claim: Columns | None = None,
    trials: int | None = None,
    equal_cost: bool = False,
    overlap: Share = "90%",
    budget: Amount = "20x",
    margin: Amount = 0,
    report_on: str | None = None,
    report_direction: Literal["higher", "lower"] | None = None,
    tie_tolerance: Amount = 0,
    test_size: int | None = None,
    explain: bool = False,
    emit_theory: FilePath | None = None,
    certificates: FilePath | None = None,
    html: FilePath | None = None,
) -> "Audit | Benchmark | StoredRun":
    """For each pair of methods, whether one may be said to beat the other.

    The result is a `Benchmark` for tasks, a `StoredRun` for the storage of `run_defended`, and
    otherwise an `Audit`. It is true if every claim is met. Bad input raises `InputError`.

    `inspect` explains how the log is read: `source`, `method`, `maximize`, `minimize`, `params`,
    `cost`, `where`, `failed`, `step`, `study`, `average_repeats`, `paired`, `sampler`, `about`,
    `trust`, `task`, `minimize_where`, `columns` and `sheet`.

    Args:
        claim: Audits only this, such as "Adam beats SGD"; or a list of claims.
        trials: The trials that each method gets. Default: from 1 to 5, by the log's size.
        equal_cost: With `cost`, gives the cheaper method as many trials as it can afford.
        overlap: How much of your search another one must share.
        budget: What a false lead must cost, in searches like yours.
        margin: A win must be by more than this.
        report_on: Selects trials on the objective, and compares them on this column.
        report_direction: Which is better in that column. Default: as for the objective.
        tie_tolerance: With `report_on`, trials this near the best count as tied.
        test_size: Weighs the lead against the noise of so many test points.
        explain: Makes the result print all the evidence, and not just one screen.
        emit_theory: A file for the theory that checks the same verdicts.
        certificates: A folder for SMT-LIB files that another solver can check.
        html: A file for a page with charts.
    """
    options = {k: v for k, v in given_in(audit, locals()).items() if k not in _OUTPUTS}
    if emit_theory is not None or certificates is not None:  # only these need the solver
        from modalhpo.analyses.audit import export, theory
    if emit_theory is not None:
        export.require_writable(Path(emit_theory), sources_of(source))
    log = OpenLog.read(source, options)
    result: Audit | Benchmark | StoredRun
    try:
        with proposing("audit", log):
            asked = analysis.asked_of(log)
            if asked.sample.selection.task:
                result = Benchmark.of(benchmark(asked), explained=explain)
            else:
                result = Audit.of(analysis.audit(asked), explained=explain)
    except InputError as refusal:
        if refusal.code not in _OF_RUNS or not any(p.log.planned for p in log.entries.parts):
            raise
        from modalhpo.api import stored_runs
        from modalhpo.api.running import write_proof
        from modalhpo.runner.stored import stored_run

        if (found := stored_run(log.entries, log.selection.where, options)) is None:
            raise
        result = stored_runs.StoredRun.of(found[0], left_out=tuple(found[1]))
        write_proof(result.design, emit_theory, certificates)
    else:
        if emit_theory is not None or certificates is not None:
            checks = theory.checked(result, certificates)
            if emit_theory is not None:
                write_text(emit_theory, export.theory_text(checks, Path(emit_theory).parent))
    if html is not None:
        result.to_html(html)
    return result
