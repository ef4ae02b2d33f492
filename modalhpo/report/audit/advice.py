"""An audit's cautions and next steps, as sentences. Users' text is not escaped."""

import re
from collections.abc import Iterator

from modalhpo.analyses.audit.results import Audit, Doubt, Pair, Ruling
from modalhpo.base.text import counted, listed, tallied
from modalhpo.evidence.confidence import draw_notes
from modalhpo.logs.headings import short
from modalhpo.report.audit import figures
from modalhpo.report.audit.figures import about, share
from modalhpo.report.audit.sentences import by, each, runs, units

_UNEQUAL = 1.2
"""Budgets that differ by less than this factor are not worth a caution."""
_HELD_OUT = re.compile(r"(?<![a-z])(test|holdout|heldout)(?![a-z])", re.IGNORECASE)


def cautions(audit: Audit, pair: Pair) -> Iterator[str]:
    names = pair.leader, pair.other
    summaries = {name: audit.inspection.methods[name] for name in names}
    failed = [f"{s.failed:,} of {name}'s {s.trials:,}" for name, s in summaries.items() if s.failed]
    if failed:
        rule = "count as worse than any score"
        if audit.question.report_on is not None:
            rule += "; when all of a method's do, neither wins"
        yield f"{listed(failed)} {units(pair)} failed, and {rule}."
    (few, less), (many, more) = sorted((s.trials, name) for name, s in summaries.items())
    if many > _UNEQUAL * few:
        yield (
            f"Unequal budgets: {more} had {runs(pair, many)} and {less} {few:,}, which favours "
            f"{more}'s best. The verdict gives each the same number."
        )
    (low, cheap), (high, dear) = sorted((audit.searches[n].mean_cost or 0.0, n) for n in names)
    if high > _UNEQUAL * low:
        yield (
            f"Unequal costs: a trial takes {about(high)} {audit.table.cost_name} for {dear} and "
            f"{about(low)} for {cheap}. The verdict gives each the same number of trials."
        )
    for name in names:
        for edge in audit.searches[name].edges:
            yield (
                f"{name}'s best trial has {edge.param} {figures.value(edge.value)}, "
                f"{'at' if edge.at_end else 'near'} the {'top' if edge.top else 'bottom'} edge "
                "of its range."
            )


def next_steps(audit: Audit, pair: Pair) -> Iterator[str]:
    yield from _to_decide(audit, pair)
    widenings = [
        f"{name}'s {edge.param} {'above' if edge.top else 'below'} {figures.value(limit[edge.top])}"
        for name in (pair.other, pair.leader)
        for edge in audit.searches[name].edges
        if isinstance(limit := audit.searches[name].ranges[edge.param], tuple)
    ]
    if widenings:
        yield f"If it can go further, search {listed(widenings, most=4)}."


def _to_decide(audit: Audit, pair: Pair) -> Iterator[str]:
    needed = pair.needed
    if pair.verdict in (Ruling.DEFENDED, Ruling.EQUIVALENT):
        yield "Report this with its number of trials, its margin and the ranges above."
    elif all(audit.inspection.methods[name].best is None for name in (pair.leader, pair.other)):
        yield "Every trial failed. Find the cause, and search again."
    elif pair.doubt is Doubt.ADAPTIVE:
        yield (
            "Run at least 20 random trials of each, with no pruner; or repeat each whole study "
            "about 10 times with new seeds, and pass --study study."
        )
    elif pair.verdict is Ruling.DECEPTIVE or pair.doubt is Doubt.REVERSES:
        yield "Decide how many trials your users can afford, and pass that as --trials."
        if pair.verdict is Ruling.DECEPTIVE:
            yield "Report both leads, each with its number of trials."
        elif pair.overlap is None and needed.fragile:
            yield f"{_more(audit, pair, needed.fragile)} should settle it {each(pair)}."
    elif needed.fragile or needed.defended or needed.equivalent:
        yield from _estimates(audit, pair)
    elif pair.verdict is Ruling.FRAGILE:
        yield (
            f"More trials are unlikely to defend this lead at {share(audit.question.overlap)}: "
            "report it for these ranges only."
        )
    elif pair.doubt is Doubt.TOO_FEW:
        yield f"{_more(audit, pair, 20 * pair.trials)} would be a start."
    elif pair.margin:
        yield f"More trials are unlikely to settle a lead{by(pair)}. Report the chances above."
    else:
        yield (
            "More trials are unlikely to find a winner. To show that the two are alike, pass the "
            "least difference that matters as --margin."
        )


def _estimates(audit: Audit, pair: Pair) -> Iterator[str]:
    needed = pair.needed
    goals = {
        "establish the lead for these searches": needed.fragile,
        "defend it" if needed.fragile else "defend the lead": needed.defended,
        "show that the two are equivalent": needed.equivalent,
    }
    (goal, count), *rest = ((goal, count) for goal, count in goals.items() if count)
    others = "".join(f", and {count:,} {goal}" for goal, count in rest)
    yield (
        f"{_more(audit, pair, count)} should {goal}{others}, if they look like these. "
        "That is about an even bet, and twice as many are safer. "
        f"Fix the number beforehand, and pass --trials {pair.trials}."
    )


def _more(audit: Audit, pair: Pair, count: int) -> str:
    if pair.of_studies:
        return f"About {runs(pair, count)} of each in all"
    repeats = any(audit.searches[name].draws.has_repeats for name in (pair.leader, pair.other))
    kind = "distinct random configuration" if repeats else "random trial"
    return f"About {counted(count, kind)} of each in all"


def guarantee(audit: Audit) -> str:
    question = audit.question
    return (
        f"A false lead, in any {'claim' if question.claims else 'pair'}, is established in at "
        f"most 1 of {figures.value(question.budget)} logs, if the number of trials was fixed "
        "beforehand. Nothing here speaks for ranges that were not searched, and a grid stands for "
        "its own points only."
    )


def notes(audit: Audit) -> Iterator[str]:
    """What every verdict of the audit rests on."""
    question, table = audit.question, audit.table
    yield guarantee(audit)
    yield from draw_notes({name: search.draws for name, search in audit.searches.items()})
    if any(search.draws.has_repeats for search in audit.searches.values()):
        yield "Configurations repeat, so a lead must hold both for single trials and for means."
    if question.report_on is None:
        yield _selection(audit)
    elif audit.opposed:
        yield (
            f"Trials with a better {table.objective} tend to have a "
            f"{'lower' if question.higher else 'higher'} {question.report_on}. If that is the "
            f"better way, pass --report-direction {'lower' if question.higher else 'higher'}."
        )
    yield from table.notes
    if table.set_aside:
        yield f"Set aside: {tallied(table.set_aside)}."


def _selection(audit: Audit) -> str:
    objective = audit.table.objective
    held_out = [short(c) for c in audit.table.columns if _HELD_OUT.search(c)]
    column = held_out[0] if held_out and not _HELD_OUT.search(objective) else "COLUMN"
    return (
        f"Trials are selected and compared on the same {objective}, which rewards lucky noise. "
        f"To compare on held-out data, pass --report-on {column}."
    )
