"""`modalhpo audit`"""

from typing import Annotated

import typer

from modalhpo.cli import log_options as options
from modalhpo.cli.output import Html, Json, reporting_errors, show
from modalhpo.errors import InputError


def _option(flag: str, metavar: str, meaning: str) -> object:
    return typer.Option(flag, metavar=metavar, help=meaning)


Claims = Annotated[
    list[str] | None,
    _option("--claim", '"J beats K"', "Audit only this, and fail unless it is defended."),
]
Trials = Annotated[
    int | None, _option("--trials", "K", "Trials for each method. Default: from 1 to 5, by size.")
]
Overlap = Annotated[
    str, _option("--overlap", "SHARE", "How much of your search another one must share.")
]
Budget = Annotated[
    str, _option("--budget", "TIMES", "What a false lead must cost, in searches like yours.")
]
Margin = Annotated[str, _option("--margin", "M", "A win must be by more than this.")]
ReportOn = Annotated[
    str | None, _option("--report-on", "COLUMN", "Select on the objective, and compare on this.")
]
ReportDirection = Annotated[
    str | None,
    _option("--report-direction", "higher|lower", "Which is better. Default: as the objective."),
]
TieTolerance = Annotated[
    str, _option("--tie-tolerance", "D", "With --report-on: trials this near the best tie with it.")
]
TestSize = Annotated[
    int | None, _option("--test-size", "N", "Weigh the lead against the noise of N test points.")
]
EmitTheory = Annotated[
    str | None, _option("--emit-theory", "FILE", "Write the theory that the audit checks.")
]
Certificates = Annotated[
    str | None, _option("--certificates", "DIR", "Write SMT-LIB files for another solver to check.")
]
Markdown = Annotated[
    bool, typer.Option("--markdown", help="Print an appendix for a paper instead.")
]
Latex = Annotated[bool, typer.Option("--latex", help="Print that appendix as LaTeX.")]


def audit(
    logs: options.Logs,
    method: options.Method = None,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    params: options.Params = None,
    cost: options.Cost = None,
    where: options.Where = None,
    step: options.Step = "last",
    study: options.Study = None,
    claim: Claims = None,
    trials: Trials = None,
    overlap: Overlap = "90%",
    budget: Budget = "20x",
    margin: Margin = "0",
    report_on: ReportOn = None,
    report_direction: ReportDirection = None,
    tie_tolerance: TieTolerance = "0",
    test_size: TestSize = None,
    emit_theory: EmitTheory = None,
    certificates: Certificates = None,
    html: Html = None,
    markdown: Markdown = False,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """Say whether one method beats another, and what to run next."""
    from modalhpo.analyses.audit import analysis
    from modalhpo.report.appendix import as_latex, as_markdown
    from modalhpo.report.audit import as_text

    with reporting_errors(as_json):
        if markdown + latex + as_json > 1:
            raise InputError("bad-option", "give only one of --markdown, --latex and --json")
        result = analysis.audit(
            logs,
            method=method,
            maximize=maximize,
            minimize=minimize,
            params=params,
            cost=cost,
            where=where,
            step=step,
            study=study,
            claim=claim,
            trials=trials,
            overlap=overlap,
            budget=budget,
            margin=margin,
            report_on=report_on,
            report_direction=report_direction,
            tie_tolerance=tie_tolerance,
            test_size=test_size,
            emit_theory=emit_theory,
            certificates=certificates,
            html=html,
        )
        show(result, as_json, as_markdown if markdown else as_latex if latex else as_text)
    raise typer.Exit(result.exit_status)
