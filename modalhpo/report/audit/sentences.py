"""What an audit says, as sentences that any format can lay out. Users' text is not escaped."""

from collections.abc import Iterator
from typing import Any

from modalhpo.analyses.audit.facts import LEADS, Compared, PairVerdict, Reason, Tied, TiedModel
from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.question import Claimed
from modalhpo.analyses.audit.results import AuditFacts, SharedFacts
from modalhpo.base.text import counted, listed
from modalhpo.chances.boxes.flips import Flip
from modalhpo.chances.searches import Limits
from modalhpo.evidence.notes import left_out
from modalhpo.logic.numbers import spelled
from modalhpo.logic.selection import About
from modalhpo.report.audit import figures
from modalhpo.report.audit.figures import about, difference, percent, percent_below, share

_EVEN = 0.5 + 1e-9  # doubles do not resolve smaller leads
_SETTLED = PairVerdict.DEFENDED, PairVerdict.FRAGILE, PairVerdict.EQUIVALENT
_SCOPES: dict[About, str] = {
    "searches": "searches: random trials over the ranges in",
    "studies": "studies: whole tuning runs like those in",
    "configurations": "configurations, not methods: reruns of those in",
}


def metric(audit: AuditFacts) -> str:
    question, table = audit.question, audit.table
    better = "higher" if question.higher else "lower"
    if question.report_on is None:
        return f"{better} {table.objective}"
    return f"{better} {question.report_on}, of the trial with the best {table.objective}"


def units(pair: Pair) -> str:
    return "studies" if pair.of_studies else "trials"


def runs(pair: Pair, count: int) -> str:
    """So many of what is drawn."""
    return counted(count, "study" if pair.of_studies else "trial", units(pair))


def each(pair: Pair, trials: int | None = None) -> str:
    counts = pair.judged.contest.counts(trials or pair.trials)
    ours, theirs = counts[pair.leader], counts[pair.other]
    if ours != theirs:
        return f"at equal cost ({runs(pair, ours)} of {pair.leader} to {theirs:,})"
    return f"with {runs(pair, ours)} each"


def by(pair: Compared | Claimed) -> str:
    return f" by more than {spelled(pair.margin)}" if pair.margin else ""


def headline(pair: Pair, whose: str = "yours") -> str:
    """The conclusion, to follow the verdict's word."""
    leader, other = pair.leader, pair.other
    is_plain = pair.about == "configurations" and max(pair.counts.values()) == 1
    budget = "" if is_plain else f" {each(pair)}"
    lead = f"{leader} beats {other}{by(pair)}{budget}"
    match pair.verdict:
        case PairVerdict.DEFENDED:
            return f"{lead}{', as configured here' * (pair.about == 'configurations')}."
        case PairVerdict.FRAGILE if pair.about == "configurations":
            return f"{lead}, but only as configured here."
        case PairVerdict.FRAGILE:
            return f"{lead}, but only for searches very like {whose}."
        case PairVerdict.DECEPTIVE:
            return f"{lead}, but {other} beats {leader} {each(pair, pair.reverses_at)}."
        case PairVerdict.EQUIVALENT:
            return f"neither {leader} nor {other} wins{by(pair)}{budget}."
        case PairVerdict.UNDECIDED if pair.reason is Reason.REVERSES and pair.chance > 0.5:
            later = f"{other} does {each(pair, pair.reverses_at)}"
            return f"{leader} leads {other}{by(pair)} {each(pair)}, but {later}."
        case PairVerdict.UNDECIDED if pair.reason is Reason.AMBIGUOUS:
            return f"whether {leader} beats {other}{by(pair)} depends on how the log is read."
        case PairVerdict.UNDECIDED:
            return f"this log does not show that {lead}, nor the opposite."


def effect_sentence(audit: AuditFacts, pair: Pair) -> str:
    question, effect = audit.question, pair.effect
    name = question.report_on or audit.table.objective
    best = "best " * (
        pair.about != "configurations" and not question.report_on and "best" not in name
    )
    if effect.estimate is None:
        return f"So many trials failed that the difference in {name} cannot be measured."
    better = "higher" if question.higher == (effect.estimate >= 0) else "lower"
    gap = f"{difference(abs(effect.estimate))} {better}"
    gap = f"{gap} than" if effect.estimate else "the same as"
    size = f"{pair.leader}'s {best}{name} is typically {gap} {pair.other}'s"
    low, high = effect.low, effect.high
    if effect.estimate < 0:
        low, high = (None if end is None else -end for end in (high, low))
    if low is not None and high is not None:
        return f"{size} (could be {difference(low)} to {difference(high)})."
    if low is not None:
        return f"{size} (at least {difference(low)})."
    return f"{size} here; new runs could differ."


def scope_sentence(audit: AuditFacts, scope: About) -> str:
    table, column = audit.table, audit.sample.selection.paired
    paired = f", paired by {column.text}" if column else ""
    size = counted(len(audit.sample.trials), "trial")
    return f"This is about {_SCOPES[scope]} {table.source} ({size}{paired})."


def reasons(audit: AuditFacts, pair: Pair, whose: str = "your") -> Iterator[str]:
    """Why the verdict is what it is, for a reader who knows no statistics."""
    leader, trimmed = pair.leader, share(1 - audit.question.overlap)
    what = "runs" if pair.about == "configurations" else "ranges"
    wins = f"{leader} wins with {whose} {what}"
    if kept_up := no_worse(audit, pair):
        yield kept_up[1]
        return
    yield from (doubt.finding for doubt in pair.doubts)
    if pair.verdict is PairVerdict.DEFENDED:
        if audit.question.overlap < 1:
            yield f"{wins}, and still would if someone trimmed {trimmed} of them."
        else:
            yield f"{leader} wins with exactly {whose} {what}, by more than luck can explain."
    elif (
        pair.verdict is PairVerdict.FRAGILE
        and pair.about == "configurations"
        and pair.judged.is_capped
    ):
        yield (
            f"Reruns show that these settings of {leader} win. They cannot show that the method "
            "is better: another round of tuning might have picked a different winner."
        )
    elif pair.verdict is PairVerdict.FRAGILE and not pair.doubts:
        yield f"{wins}. Someone who trimmed {trimmed} of them might not see it win."
    elif pair.verdict is PairVerdict.EQUIVALENT:
        yield (
            f"Neither usually ends more than {spelled(pair.margin)} ahead, even if someone "
            f"trimmed {trimmed} of {whose} {what}."
        )
    elif pair.verdict is PairVerdict.DECEPTIVE or pair.reason is Reason.REVERSES:
        sure = "depends" if pair.verdict is PairVerdict.DECEPTIVE else "may depend"
        yield (
            f"{pair.other} is ahead {each(pair, pair.reverses_at)}, so the winner {sure} on how "
            "long you tune."
        )
    elif pair.reason not in (None, Reason.AMBIGUOUS, Reason.ADAPTIVE):
        yield _too_little(audit, pair)
    if pair.verdict not in _SETTLED:
        yield from left_out({name: audit.searches[name].draws for name in (leader, pair.other)})


def explanation(audit: AuditFacts, pair: Pair, whose: str = "your") -> Iterator[str]:
    """The reasons, with the numbers behind them."""
    yield from reasons(audit, pair, whose)
    yield (
        f"On the logged trials, {pair.leader} wins {percent(pair.chance)} of such comparisons and "
        f"{pair.other} {percent(pair.other_chance)}."
    )
    if pair.overlap is not None:
        yield f"On fresh trials {pair.leader} wins at least {percent_below(pair.chance_at_least)}."
        if pair.overlap < 1:
            yield f"That lead survives any change that keeps {share(pair.overlap)} of each search."


def _too_little(audit: AuditFacts, pair: Pair) -> str:
    drawn = {name: audit.searches[name].draws for name in (pair.leader, pair.other)}
    name, fewest = min(drawn.items(), key=lambda item: item[1].count)
    noun = "configuration" if pair.draws < fewest.independent else "independent trial"
    sample, among = counted(pair.draws, noun), " among so many pairs" * pair.is_crowded_out
    if pair.of_studies:
        sample = runs(pair, pair.draws)
    if pair.paired:
        name, sample = "The log", counted(pair.draws, "pair")
    if pair.reason is Reason.TOO_FEW:
        return f"{name} has only {sample}: too few to tell any lead from luck{among}."
    wins = f"{pair.leader} wins {percent(pair.chance)} of the comparisons in this log"
    wins += f"{by(pair)}, and {pair.other} {percent(pair.other_chance)}."
    if pair.reason is Reason.NO_LEAD:
        return f"{wins} Neither wins more often than not."
    return f"{wins} With {sample}, that could be luck{among}."


def searched(audit: AuditFacts, name: str) -> str:
    summary, search = audit.inspection.methods[name], audit.searches[name]
    size = runs(audit.pairs[0], summary.trials)
    if search.draws.independent == summary.trials > search.draws.configurations:
        size += f" of {counted(search.draws.configurations, 'configuration')}"
    best = "all failed" if summary.best is None else f"best {spelled(summary.best)}"
    return f"{name}: {size}, {best}; {figures.ranges(search.ranges)}"


def flip_sentence(audit: AuditFacts, pair: Pair) -> str:
    flip = pair.flip
    if flip is None:
        return "No narrowing of one method's ranges changes which has the best configuration."
    margin = by(pair) if audit.question.report_on is None else ""
    on = "" if audit.question.report_on is None else f" on {audit.table.objective}"
    drawn = [audit.searches[name].draws for name in (pair.leader, pair.other)]
    averaged = ", with repeats averaged" * any(d.configurations < d.independent for d in drawn)
    now = f"{flip.before} has the best configuration" if flip.before else "Neither's best leads"
    then = f"{flip.after} would have won" if flip.after else "neither would have won"
    clauses = listed(_narrowings(flip, audit.searches[flip.method].ranges))
    milder = "" if flip.exact else "; a milder change may do too"
    apart = " The verdict does not rest on the single best." * (pair.verdict in _SETTLED)
    return (
        f"{now}{on}{margin}{averaged}. Had {flip.method}'s {clauses}, {then}. That keeps "
        f"{percent(float(flip.keeps))} of its configurations{milder}.{apart}"
    )


def _narrowings(flip: Flip, whole: Limits) -> Iterator[str]:
    for name, limit in flip.box.items():
        full = whole[name]
        if isinstance(limit, frozenset) or isinstance(full, frozenset):
            yield f"{name} been only {figures.limit(limit)}" if limit else f"{name} been left unset"
            continue
        low, high = (spelled(end) for end in limit)
        if limit[0] == limit[1]:
            yield f"{name} been only {low}"
        elif limit[0] == full[0]:
            yield f"{name} stopped at {high}"
        else:
            yield (
                f"{name} started at {low}"
                if limit[1] == full[1]
                else f"{name} run from {low} to {high}"
            )


def reseed_sentence(audit: AuditFacts, pair: Pair) -> str:
    """Only the bound speaks for fresh trials: resampled rows would give far longer odds."""
    if pair.overlap is None:
        return "The log does not rule out that a rerun usually has the other winner."
    reruns, unit = 1 / float(1 - pair.chance_at_least), audit.table.cost_name or units(pair)
    return (
        f"{pair.other} may win as often as 1 rerun in {about(reruns)} {each(pair)}, so showing "
        f"the opposite may cost as little as {about(reruns * pair.reseed.cost)} {unit}."
    )


def budget_sentences(pair: Pair) -> Iterator[str]:
    ahead = [p for p in pair.curve if p.other_chance > _EVEN]
    if ahead:
        yield f"{pair.other} wins more often than not {each(pair, ahead[0].trials)}."
    if pair.outspent_at is not None:
        yield (
            f"{pair.other} {'also ' * bool(ahead)}wins more often than not with "
            f"{runs(pair, pair.outspent_at)} to {pair.leader}'s {pair.counts[pair.leader]:,}."
        )
    elif not ahead and not pair.paired:
        yield f"More {units(pair)}, up to those logged, do not make {pair.other} the usual winner."


def tie_sentences(audit: AuditFacts, pair: Pair) -> Iterator[str]:
    if (ties := pair.ties) is None:
        return
    question, objective = audit.question, audit.table.objective
    tolerance, counts = question.tie_tolerance, (ties.leader.count, ties.other.count)
    near = f"within {spelled(tolerance)} of" if tolerance else "exactly at"
    hint = " (--tie-tolerance widens this)" * (max(counts) == 1)
    yield (
        f"{pair.leader} has {counted(counts[0], 'model')} {near} its best {objective}, and "
        f"{pair.other} has {counts[1]:,}{hint}."
    )
    claim = f"{pair.leader} beats {pair.other}{by(pair)} on {question.report_on}"
    ours, theirs = _model(audit, ties.leader.worst), _model(audit, ties.other.best)
    if ties.holds:
        yield f"{claim} whichever are picked: at worst {ours} against {theirs}."
    else:
        yield f"\"{claim}\" is broken by {pair.leader}'s {ours} against {pair.other}'s {theirs}."
    if ties.leader.count > 1:
        yield _pick(audit, pair.leader, ties.leader)


def _pick(audit: AuditFacts, name: str, tied: Tied) -> str:
    return (
        f"The best of {name}'s on that column is {_model(audit, tied.best)}; if you pick it for "
        "that reason, confirm it on new data."
    )


def _model(audit: AuditFacts, model: TiedModel) -> str:
    settings = listed((f"{k} {figures.value(v)}" for k, v in model.settings.items()), most=4)
    value = "missing value" if model.value is None else spelled(model.value)
    return f"{value} ({settings}{'; ' * bool(settings)}{audit.table.place(model.row)})"


def holdout_sentences(audit: AuditFacts, pair: Pair) -> Iterator[str]:
    if (holdout := pair.holdout) is None:
        return
    kind = "each chosen in the light of the last" if holdout.adaptive else "fixed in advance"
    yield (
        f"After {counted(holdout.queries, 'query', 'queries')} of {audit.question.test_size:,} "
        f"test points, {kind}, any score may be off by {spelled(holdout.error, 3)}."
    )
    if holdout.ahead is None:
        yield "Neither method's best trial is ahead."
    else:
        yield (
            f"{holdout.ahead}'s best trial is ahead by {spelled(holdout.lead, 3)}, which "
            f"{'clears' if holdout.clears else 'does not clear'} twice that"
            f"{' plus the margin' * bool(pair.margin)}."
        )


def no_worse(audit: SharedFacts[Any], pair: Compared) -> tuple[str, str] | None:
    """A first line and its reason, where that one method keeps up is all that was asked and
    shown."""
    claims = audit.claims_on(pair)
    if pair.verdict is not PairVerdict.UNDECIDED or not all(
        c.kind == "no worse than" for c in claims
    ):
        return None
    if not claims or not all(map(audit.is_met, claims)):
        return None
    ours, theirs, margin = claims[0].winner, claims[0].loser, spelled(pair.margin)
    return (
        f"DEFENDED: {ours} is no worse than {theirs} by {margin}.",
        f"{theirs} is seldom that far ahead. Whether {ours} wins by as much is undecided.",
    )


def claim_sentence(audit: SharedFacts[Any], claim: Claimed) -> str:
    pair, margin = audit.pair_of(claim), spelled(claim.margin)
    stated = {
        "beats": f"beats {claim.loser}{by(claim)}",
        "no worse than": f"no worse than {claim.loser} by {margin}",
        "within": f"within {margin} of {claim.loser}",
    }[claim.kind]
    opening = f'The claim "{claim.winner} {stated}" is'
    if audit.is_met(claim):
        return f"{opening} defended."
    if pair.leader != claim.winner and pair.verdict in LEADS:
        return f"{opening} not met: the opposite is {pair.verdict}."
    if claim.kind != "beats" and pair.verdict in LEADS:
        return f"{opening} not met: a lead{by(claim)} is {pair.verdict}."
    return f"{opening} not met: the verdict is {pair.verdict}."


def order_sentences(audit: AuditFacts) -> Iterator[str]:
    """From the top of the order down."""
    beaten: dict[str, dict[PairVerdict, list[str]]] = {}
    for verdict in LEADS:
        for pair in audit.pairs:
            if pair.verdict is verdict:
                beaten.setdefault(pair.leader, {}).setdefault(verdict, []).append(pair.other)
    names = [name for tier in audit.order.tiers for name in tier]
    for name in filter(beaten.__contains__, names):
        leads = (f"{listed(others)} ({verdict})" for verdict, others in beaten[name].items())
        yield f"{name} beats {'; '.join(leads)}."
    if not beaten:
        yield "No method has an established lead over another."
    elif rest := [name for name in names if name not in beaten]:
        yield f"{listed(rest)} {'has' if len(rest) == 1 else 'have'} no established lead."
    for circle in audit.order.cycles:
        yield f"The leads of {listed(circle)} go round in a circle, so they have no order."
