"""Many methods in one table. Users' text is not escaped."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from modalhpo.analyses.audit.facts import LEADS, Compared, PairVerdict, Reason
from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.results import AuditFacts, P, SharedFacts
from modalhpo.base.text import counted, listed
from modalhpo.logic.numbers import spelled
from modalhpo.report.audit import figures, sentences


def claims_met(audit: SharedFacts[Any]) -> str | None:
    if not (claims := audit.question.claims):
        return None
    met = sum(map(audit.is_met, claims))
    return f"{met:,} of {counted(len(claims), 'claim')} {'is' if met == 1 else 'are'} met."


def tone(audit: SharedFacts[Any]) -> PairVerdict:
    """The verdict whose colour a gate takes."""
    return {0: PairVerdict.DEFENDED, 1: PairVerdict.DECEPTIVE, 3: PairVerdict.UNDECIDED}[
        audit.exit_status
    ]


def opening(verdict: PairVerdict, conclusion: str) -> str:
    is_name = verdict is not PairVerdict.UNDECIDED
    return (
        f"{verdict.upper()}: {conclusion[0] if is_name else conclusion[0].lower()}{conclusion[1:]}"
    )


def overall(audit: SharedFacts[P], scope: Callable[[list[P]], str]) -> tuple[PairVerdict, str]:
    """The whole audit in one sentence, and its verdict. `scope` qualifies the first's leads."""
    first, others = audit.ranking[0], len(audit.methods) - 1
    if (beaten := len(audit.leads[first])) < others:
        some = f" {first} beats {beaten:,} of {others:,}." * bool(beaten)
        return PairVerdict.UNDECIDED, f"No method is shown to beat all the others.{some}"
    led = [pair for pair in audit.pairs if pair.leader == first and pair.verdict in LEADS]
    text = f"{first} beats every other method{sentences.by(led[0])}{scope(led)}"
    if fragile := sum(pair.verdict is PairVerdict.FRAGILE for pair in led):
        text += f", but {counted(fragile, 'lead is', 'leads are')} fragile"
    return PairVerdict.FRAGILE if fragile else PairVerdict.DEFENDED, f"{text}."


def conclusion(audit: AuditFacts) -> tuple[PairVerdict, str]:
    def budget(led: list[Pair]) -> str:
        each = {sentences.each(pair) for pair in led}
        return f" {each.pop()}" if len(each) == 1 and led[0].about != "configurations" else ""

    return overall(audit, budget)


def summary(audit: AuditFacts) -> list[str]:
    """The verdict, the size of the effect, and the scope."""
    text = claims_met(audit) or opening(*conclusion(audit))
    scopes = [scope for scope, _ in Counter(pair.about for pair in audit.pairs).most_common()]
    scope = sentences.scope_sentence(audit, scopes[0])
    if len(scopes) > 1:
        scope += f" Some pairs are about {listed(scopes[1:], 'or')}."
    return [text, sentences.effect_sentence(audit, audit.focus), scope]


def table(audit: AuditFacts) -> list[list[str]]:
    """With a heading. Each method is set against the first."""
    first, rivals = audit.ranking[0], audit.against_the_first
    heading = sentences.units(audit.pairs[0]).capitalize()
    rows = [["Method", heading, "Best", "Beats", "Behind by", f"Against {first}"]]
    if reported := audit.question.report_on:
        rows[0][2], rows[0][4] = f"Best {audit.table.objective}", f"Behind in {reported}"
    for name in audit.ranking:
        summary, pair = audit.inspection.methods[name], rivals.get(name)
        best = "none" if summary.best is None else spelled(summary.best, 5)
        cells = [name, f"{summary.trials:,}", best, f"{len(audit.leads[name]):,}", "", ""]
        if pair and (gap := pair.typical_lead) is not None:
            cells[-2] = figures.difference(gap if pair.leader == first else -gap)
        rows.append([*cells[:-1], outcome(pair, first)] if pair else cells)
    return rows


def outcome(pair: Compared, first: str) -> str:
    if pair.verdict in LEADS:
        return f"{'loses' if pair.leader == first else 'wins'}, {pair.verdict}"
    reason = "could be luck" if pair.reason is Reason.TOO_CLOSE else pair.reason
    return f"{pair.verdict}, {reason}" if reason else str(pair.verdict)
