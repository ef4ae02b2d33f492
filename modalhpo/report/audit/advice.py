"""An audit's cautions and notes, as sentences. Users' text is not escaped."""

import re
from collections.abc import Iterator

from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.results import AuditFacts
from modalhpo.base.text import listed, tallied
from modalhpo.evidence.notes import draw_notes
from modalhpo.logs.headings import short
from modalhpo.report.audit import figures
from modalhpo.report.audit.figures import about
from modalhpo.report.audit.sentences import runs, units

_UNEQUAL = 1.2
"""Budgets that differ by less than this factor are not worth a caution."""
_HELD_OUT = re.compile(r"(?<![a-z])(test|holdout|heldout)(?![a-z])", re.IGNORECASE)


def cautions(audit: AuditFacts, pair: Pair) -> Iterator[str]:
    names = pair.leader, pair.other
    summaries = {name: audit.inspection.methods[name] for name in names}
    failed = [f"{s.failed:,} of {name}'s {s.trials:,}" for name, s in summaries.items() if s.failed]
    if failed:
        rule = "count as worse than any score"
        if audit.question.report_on is not None:
            rule += "; when all of a method's do, neither wins"
        yield f"{listed(failed)} {units(pair)} failed, and {rule}."
    (few, less), (many, more) = sorted((s.trials, name) for name, s in summaries.items())
    if (
        pair.paired
        and pair.draws
        and many > (shared := pair.judged.contest.wins.claim.pairing.size)
    ):
        yield f"Only the {shared:,} shared values are compared, of {more}'s {many:,}."
    elif many > _UNEQUAL * few and not audit.question.equal_cost:
        yield (
            f"Unequal budgets: {more} had {runs(pair, many)} and {less} {few:,}, which favours "
            f"{more}'s best. The verdict gives each the same number."
        )
    (low, cheap), (high, dear) = sorted((audit.searches[n].mean_cost or 0.0, n) for n in names)
    if high > _UNEQUAL * low and not audit.question.equal_cost:
        yield (
            f"Unequal costs: a trial takes {about(high)} {audit.table.cost_name} for {dear} and "
            f"{about(low)} for {cheap}. The verdict gives each the same number of trials; "
            "--equal-cost gives each the same cost."
        )
    for name in names:
        for edge in audit.searches[name].edges:
            further = f" If you can, search {'above' if edge.top else 'below'} it." * bool(
                edge.value
            )
            yield (
                f"{name}'s best trial has {edge.param} {figures.value(edge.value)}, "
                f"{'at' if edge.at_end else 'near'} the {'top' if edge.top else 'bottom'} edge "
                f"of its range.{further}"
            )


def guarantee(audit: AuditFacts) -> str:
    question = audit.question
    return (
        "A false lead is established in at "
        f"most 1 of {figures.value(question.budget)} logs, if the number of trials was fixed "
        "beforehand. Nothing here speaks for ranges that were not searched, and a grid stands for "
        "its own points only."
    )


def notes(audit: AuditFacts) -> Iterator[str]:
    """What every verdict of the audit rests on."""
    question = audit.question
    yield guarantee(audit)
    yield from draw_notes({name: search.draws for name, search in audit.searches.items()})
    if question.report_on is None:
        yield _selection(audit)
    yield from as_read(audit)


def as_read(audit: AuditFacts) -> Iterator[str]:
    """What was left out of the log, or read in a way that its owner may not expect."""
    question, table = audit.question, audit.table
    if table.set_aside:
        yield f"Set aside: {tallied(table.set_aside)}."
    if table.shared is not None and not table.studied and len(table) < len(audit.sample.trials):
        yield "A method's rows at one shared value are averaged."
    yield from table.notes
    if audit.opposed:
        yield (
            f"Trials with a better {table.objective} tend to have a "
            f"{'lower' if question.higher else 'higher'} {question.report_on}. If that is the "
            f"better way, pass --report-direction {'lower' if question.higher else 'higher'}."
        )


def _selection(audit: AuditFacts) -> str:
    objective = audit.table.objective
    held_out = [short(c) for c in audit.table.columns if _HELD_OUT.search(c)]
    column = held_out[0] if held_out and not _HELD_OUT.search(objective) else "COLUMN"
    return (
        f"Trials are selected and compared on the same {objective}, which rewards lucky noise. "
        f"To compare on held-out data, pass --report-on {column}."
    )
