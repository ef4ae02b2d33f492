"""A commented theory to start from, made for one log."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from modalhpo.analyses.audit.contest import default_trials
from modalhpo.analyses.audit.export import written_data
from modalhpo.analyses.audit.theory import SAMPLE, data_of
from modalhpo.analyses.log_options import OpenLog, selection_of
from modalhpo.analyses.proposals import proposing
from modalhpo.base.errors import InputError
from modalhpo.base.files import THEORY, require_replaceable, write_text
from modalhpo.base.text import listed, quoted
from modalhpo.checking.results import CheckFacts
from modalhpo.checking.theories import check_theory
from modalhpo.evidence.samples import Sample
from modalhpo.language.printing import written, written_name, written_number
from modalhpo.language.procedures import DEFAULT_CONFIDENCE
from modalhpo.language.theories import parse_theory
from modalhpo.language.theory import Verdict
from modalhpo.logic.formulas import Beats
from modalhpo.logs.trials import TrialTable

_INTRODUCTION = """\
# A starting theory. Edit it, and run `modalhpo check` or `pytest` on it.
#
# A check passes when its verdict is the one after `expect`, which is `holds` if there is none.
# The expectations below are what the log says today. Remove one to insist on that check."""

_QUESTIONS = {
    "usually_true": "Does this search support the claim more often than not?",
    "survives_other_ranges": "Does that stay so for someone who picks slightly different ranges?",
    "one_search_is_enough": "Is it impossible to show both the claim and its opposite within the\n"
    "# budget, by rerunning the search and hiding the unwelcome runs?",
}


@dataclass(frozen=True, slots=True)
class Starter:
    path: str
    theory: str
    report: CheckFacts

    def to_dict(self) -> dict[str, object]:
        return {"path": self.path, "theory": self.theory, **self.report.to_dict()}


def write_starter(
    logs: Sequence[str], output: Path, force: bool, options: Mapping[str, Any]
) -> Starter:
    """`options` are those of `inspect`."""
    _require_free(output, force)
    given = {name: value for name, value in options.items() if value is not None}
    read = OpenLog.read(logs, given | {"output": str(output), "force": force})
    with proposing("init", read):
        sample = Sample(read.entries, read.selection)
        table = sample.table
        if table.params is None:
            hint = f"give --params none, or some of {listed(map(quoted, table.columns))}"
            message = f"{table.source} does not record which columns are hyperparameters"
            raise InputError("no-params", message, hint=hint)
    log = data_of(SAMPLE, read.sources, selection_of(**given), 1 - DEFAULT_CONFIDENCE)
    data = written_data(log, output.parent)
    methods, claim = _subject(table)

    def checked(expected: Mapping[str, Verdict | None]) -> Starter:
        text = _theory(data, table, methods, claim, expected)
        report = check_theory(parse_theory(text, str(output)), {SAMPLE: sample})
        return Starter(str(output), text, report)

    starter = checked({})
    if not starter.report.ok:
        starter = checked({result.name: result.verdict for result in starter.report.results})
    _require_free(output, force)  # checking may have taken a while
    write_text(output, starter.theory)
    return starter


def _require_free(output: Path, force: bool) -> None:
    if output.suffix != ".mhpo":
        raise InputError("bad-option", f"--output must end in .mhpo, and {output} does not")
    if os.path.lexists(output) and not force:
        hint = "name another file with --output, or replace it with --force"
        raise InputError("exists", f"{output} already exists", hint=hint)
    require_replaceable(output, THEORY._replace(option="--output"))  # it may be a link to a log


def _subject(table: TrialTable) -> tuple[list[str], str]:
    """The two methods that rank highest on average; or the only one, against its median."""
    ranked = sorted(table.method.names, key=lambda m: (-table.rank[table.rows_of(m)].mean(), m))
    if len(ranked) > 1:
        return ranked[:2], written(Beats(ranked[0], ranked[1], Fraction(0)))
    middle = table.rank.argsort()[len(table) // 2 :]
    scored = middle[~table.score.missing[middle]][:1]
    level = written_number(table.score.exact(scored)[0]) if len(scored) else "0"
    return ranked, f"best({written_name(ranked[0])}) {'>=' if table.maximize else '<='} {level}"


def _theory(
    data: str,
    table: TrialTable,
    methods: Sequence[str],
    claim: str,
    expected: Mapping[str, Verdict | None],
) -> str:
    def check(name: str, procedure: str, formula: str) -> str:
        verdict = expected.get(name, Verdict.HOLDS)
        expect = "" if verdict is Verdict.HOLDS else f" expect {verdict}"
        return f"# {_QUESTIONS[name]}\ncheck {name} on {procedure}: {formula}{expect}"

    draw = f"{', '.join(map(written_name, methods))}: random k"
    # More trials in a search leave fewer independent searches in the log to judge it by.
    count = default_trials(min(len(table.rows_of(method)) for method in methods))
    spent = sum(table.cost.low[table.rows_of(m)].mean() for m in methods) if table.cost else None
    search_cost = len(methods) if spent is None else f"{spent:.3g}"
    unit = "trials" if spent is None else "the unit of the cost column"
    blocks = [
        _INTRODUCTION,
        "# A `log` is a sample: a verdict must also hold for fresh trials, at this confidence.\n"
        f"# Write `table`, and no confidence, to speak of these rows alone.\n{data}",
        f"const k = {count}  # random trials for each method, in one search\n"
        f"const budget = 20 * k * {search_cost}  # what a deceiver may spend, in {unit}",
        f"# What you would like to say after one search.\nclaim finding = {claim}",
        "# Your own search, and all that draw from at least 90% of the same trials.\n"
        f"search mine from {SAMPLE} {{ {draw} }}\n"
        f"search similar from {SAMPLE} {{ {draw} in any weighting keeping 90% }}",
        "# A procedure says which searches are allowed and when a claim is believed. These\n"
        "# believe a single search. Add `believe 9 of 10` to ask for repeated agreement.\n"
        "procedure as_run { choose mine }\n"
        "procedure rerun_by_others { choose similar }",
        check("usually_true", "as_run", "chance(finding) > 1/2"),
        check("survives_other_ranges", "rerun_by_others", "chance(finding) > 1/2"),
        check("one_search_is_enough", "as_run", "defended(finding, budget)"),
    ]
    return "\n\n".join(blocks) + "\n"
