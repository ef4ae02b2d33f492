"""Many methods in one table. Users' text is not escaped."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from modalhpo.analyses.audit.facts import LEADS, Compared, PairVerdict, Reason
from modalhpo.analyses.audit.results import AuditFacts, P, SharedFacts
from modalhpo.base.text import counted, listed
from modalhpo.logic.numbers import spelled
from modalhpo.report.audit import figures, sentences


def ranked(audit: AuditFacts) -> list[str]:
    """By tier, and within one by how many others a method leads on the logged trials."""
    leads = Counter(pair.leader for pair in audit.pairs)
    return [name for tier in audit.order.tiers for name in sorted(tier, key=lambda n: -leads[n])]


def focus(audit: SharedFacts[P], ranking: Sequence[str]) -> P:
    """The pair that matters most: a claim that is not met, or else the top two."""
    unmet = (audit.pair_of(claim) for claim in audit.question.claims if not audit.is_met(claim))
    place = {name: at for at, name in enumerate(ranking)}
    return next(unmet, None) or min(
        audit.pairs, key=lambda p: sorted((place[p.leader], place[p.other]))
    )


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


def conclusion(audit: AuditFacts) -> tuple[PairVerdict, str]:
    """The whole audit in one sentence, and the verdict that goes with it."""
    first = ranked(audit)[0]
    led = [pair for pair in audit.pairs if pair.leader == first and pair.verdict in LEADS]
    beaten, others = {pair.other for pair in led}, len(audit.searches) - 1
    if len(beaten) < others:
        some = f" {first} beats {len(beaten):,} of {others:,}." if beaten else ""
        return PairVerdict.UNDECIDED, f"No method is shown to beat all the others.{some}"
    text = f"{first} beats every other method{sentences.by(led[0])}"
    if len({sentences.each(pair) for pair in led}) == 1 and led[0].about != "configurations":
        text += f" {sentences.each(led[0])}"
    if fragile := sum(pair.verdict is PairVerdict.FRAGILE for pair in led):
        return (
            PairVerdict.FRAGILE,
            f"{text}, but {counted(fragile, 'lead is', 'leads are')} fragile.",
        )
    return PairVerdict.DEFENDED, f"{text}."


def summary(audit: AuditFacts) -> list[str]:
    """The verdict, the size of the effect, and the scope."""
    text = claims_met(audit) or opening(*conclusion(audit))
    scopes = [scope for scope, _ in Counter(pair.about for pair in audit.pairs).most_common()]
    scope = sentences.scope_sentence(audit, scopes[0])
    if len(scopes) > 1:
        scope += f" Some pairs are about {listed(scopes[1:], 'or')}."
    return [text, sentences.effect_sentence(audit, focus(audit, ranked(audit))), scope]


def table(audit: AuditFacts) -> list[list[str]]:
    """With a heading. Each method is set against the first."""
    methods = ranked(audit)
    first = methods[0]
    rivals = {
        p.other if p.leader == first else p.leader: p
        for p in audit.pairs
        if first in (p.leader, p.other)
    }
    beaten = Counter(
        leader for leader, _ in {(p.leader, p.other) for p in audit.pairs if p.verdict in LEADS}
    )
    heading = sentences.units(audit.pairs[0]).capitalize()
    rows = [["Method", heading, "Best", "Beats", "Behind by", f"Against {first}"]]
    for name in methods:
        summary, pair = audit.inspection.methods[name], rivals.get(name)
        cells = [
            name,
            f"{summary.trials:,}",
            "none" if summary.best is None else spelled(summary.best, 5),
        ]
        gap = pair.typical_lead if pair else None
        behind = (
            ""
            if pair is None or gap is None
            else figures.difference(gap if pair.leader == first else -gap)
        )
        rows.append([*cells, f"{beaten[name]:,}", behind, outcome(pair, first) if pair else ""])
    return rows


def outcome(pair: Compared, first: str) -> str:
    if pair.verdict in LEADS:
        return f"{'loses' if pair.leader == first else 'wins'}, {pair.verdict}"
    reason = "could be luck" if pair.reason is Reason.TOO_CLOSE else pair.reason
    return f"{pair.verdict}, {reason}" if reason else str(pair.verdict)
