"""`modalhpo.audit`"""

import os
from dataclasses import dataclass
from inspect import signature
from pathlib import Path
from typing import Any

from modalhpo.analyses.audit import analysis, results
from modalhpo.analyses.audit.question import question_of
from modalhpo.analyses.log_options import Columns, selection_of, sources_of
from modalhpo.api.display import Paged
from modalhpo.base.amounts import Amount, Share
from modalhpo.base.files import write_text
from modalhpo.report.audit import screen
from modalhpo.report.audit.steps import next_steps


@dataclass(frozen=True, eq=False, repr=False)
class Audit(Paged, results.Audit):
    explained: bool = False

    def __repr__(self) -> str:
        return self.explain() if self.explained else screen.as_text(self)

    def explain(self) -> str:
        """All the evidence, as `--explain` prints it."""
        return screen.explained(self)

    def to_markdown(self) -> str:
        """A paragraph and a table for a paper's appendix."""
        from modalhpo.report.audit.appendix import as_markdown

        return as_markdown(self)

    def to_latex(self) -> str:
        """As `to_markdown`. It needs no package."""
        from modalhpo.report.audit.appendix import as_latex

        return as_latex(self)

    def to_dict(self) -> dict[str, Any]:
        found = super().to_dict()
        for pair, facts in zip(self.pairs, found["pairs"], strict=True):
            facts["next"] = [step._asdict() for step in next_steps(self, pair)]
        return found

    def _page(self, whole: bool) -> str:
        from modalhpo.report.pages.audit import as_html

        return as_html(self, whole)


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
) -> Audit:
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
    result = Audit.of(analysis.audit(source, reading, asking), explained=explain)
    if emit_theory is not None or certificates is not None:
        checks = theory.checked(result, certificates)
        if emit_theory is not None:
            write_text(emit_theory, export.theory_text(checks, Path(emit_theory).parent))
    if html is not None:
        result.to_html(html)
    return result


def _keywords_of(reader: Any, given: dict[str, Any]) -> dict[str, Any]:
    """Those that it takes, where they differ from its defaults."""
    defaults = {name: keyword.default for name, keyword in signature(reader).parameters.items()}
    return {n: v for n, v in given.items() if n in defaults and str(v) != str(defaults[n])}
