"""`modalhpo audit`"""

import sys
from typing import Any

import click

from modalhpo.base.errors import InputError
from modalhpo.cli import options
from modalhpo.cli.options import flag, option, repeatable
from modalhpo.cli.output import reporting_errors, show


@click.command()
@options.reading
@repeatable("--claim", '"J beats K"', "Audit only this, and fail unless it is defended.")
@option("--trials", "K", "Trials for each method. Default: from 1 to 5, by size.", type=int)
@flag("--equal-cost", "With --cost: give the cheaper method as many trials as it can afford.")
@option("--overlap", "SHARE", "How much of your search another one must share.", default="90%")
@option("--budget", "TIMES", "What a false lead must cost, in searches like yours.", default="20x")
@option("--margin", "M", "A win must be by more than this.", default="0")
@option("--report-on", "COLUMN", "Select on the objective, and compare on this.")
@option("--report-direction", "higher|lower", "Which is better. Default: as the objective.")
@option("--tie-tolerance", "D", "With --report-on: trials this near the best tie.", default="0")
@option("--test-size", "N", "Weigh the lead against the noise of N test points.", type=int)
@flag("--explain", "Print all the evidence, not just one screen.")
@options.emit_theory
@options.certificates
@options.html
@flag("--markdown", "Print an appendix for a paper instead.")
@flag("--latex", "Print that appendix as LaTeX.")
@options.as_json
def audit(logs: tuple[str, ...], markdown: bool, latex: bool, as_json: bool, **given: Any) -> None:
    """Say whether one method beats another, and what to run next.

    A LOG is a table, or any file or folder that a tuner or a tracker wrote.
    """
    from modalhpo.api.audit import audit

    with reporting_errors(as_json):
        if markdown + latex + as_json > 1:
            raise InputError("bad-option", "give only one of --markdown, --latex and --json")
        result = audit(list(logs), **given)
        text = result.to_markdown if markdown else result.to_latex if latex else result.__str__
        show(result, as_json, lambda _: text())
    sys.exit(result.exit_status)
