"""What an audit says, as sentences that any format can lay out. Users' text is not escaped."""

from collections.abc import Iterator

from modalhpo.analyses.audit.question import Claimed
from modalhpo.analyses.audit.results import Audit, Doubt, Model, Pair, Reseed, Ruling, Tied
from modalhpo.base.text import counted, listed
from modalhpo.chances.boxes.flips import Flip
from modalhpo.chances.searches import Limits
from modalhpo.logic.numbers import spelled
from modalhpo.report.audit import figures
from modalhpo.report.audit.figures import about, percent, percent_below, share

_NEVER = 1e-9  # doubles do not resolve smaller chances
_SETTLED = Ruling.DEFENDED, Ruling.FRAGILE, Ruling.EQUIVALENT


def metric(audit: Audit) -> str:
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
    return f"with {runs(pair, trials or pair.trials)} each"


def by(pair: Pair | Claimed) -> str:
    return f" by more than {spelled(pair.margin)}" if pair.margin else ""


def headline(pair: Pair, whose: str = "yours") -> str:
    """The conclusion, to follow the verdict's word."""
    leader, other = pair.leader, pair.other
    lead = f"{leader} beats {other}{by(pair)} {each(pair)}"
    match pair.verdict:
        case Ruling.DEFENDED:
            return f"{lead}."
        case Ruling.FRAGILE:
            return f"{lead}, but only for searches very like {whose}."
        case Ruling.DECEPTIVE:
            return f"{lead}, but {other} beats {leader} {each(pair, pair.reverses_at)}."
        case Ruling.EQUIVALENT:
            return f"neither {leader} nor {other} wins{by(pair)} {each(pair)}."
        case Ruling.UNDECIDED if pair.doubt is Doubt.REVERSES and pair.chance > 0.5:
            later = f"{other} does {each(pair, pair.reverses_at)}"
            return f"{leader} leads {other}{by(pair)} {each(pair)}, but {later}."
        case Ruling.UNDECIDED:
            return f"this log does not show that {lead}, nor the opposite."


def explanation(audit: Audit, pair: Pair) -> Iterator[str]:
    overlap, leader = share(audit.question.overlap), pair.leader
    yield (
        f"On the logged trials, {leader} wins {percent(pair.chance)} of such comparisons and "
        f"{pair.other} {percent(pair.other_chance)}."
    )
    if pair.overlap is not None:
        yield f"On fresh trials {leader} wins at least {percent_below(pair.at_least)}."
        survives = (
            "That lead is established only for exactly these searches"
            if pair.overlap == 1
            else f"That lead survives any change that keeps {share(pair.overlap)} of each search"
        )
        short = pair.verdict is Ruling.FRAGILE
        wanted = f"; to be defended it must survive any change that keeps {overlap}"
        yield f"{survives}{wanted * short}."
    if pair.verdict is Ruling.EQUIVALENT:
        yield (
            f"On fresh trials each wins{by(pair)} less than half the time, and that survives any "
            f"change that keeps {overlap} of each search."
        )
    if pair.reverses_at is not None:
        yield _reversal(pair)
    if pair.doubt is not None and pair.doubt is not Doubt.REVERSES:
        yield _doubt(audit, pair)
    for name in (pair.leader, pair.other) if pair.doubt else ():
        if pair.draws and (draws := audit.searches[name].draws).independent < draws.logged:
            yield (
                f"Only {draws.independent:,} of {name}'s {draws.logged:,} trials count; adaptive "
                "sampling, pruning or replay gave the rest."
            )


def _reversal(pair: Pair) -> str:
    point = next(point for point in pair.curve if point.trials == pair.reverses_at)
    proven = pair.verdict is Ruling.DECEPTIVE
    also = ", and that is established too" if proven else ""
    return (
        f"But {each(pair, point.trials)} {pair.other} wins {percent(point.other_chance)}{also}, "
        f"so the winner {'depends' if proven else 'may depend'} on the tuning budget."
    )


def _doubt(audit: Audit, pair: Pair) -> str:
    drawn = {name: audit.searches[name].draws for name in (pair.leader, pair.other)}
    if pair.doubt is Doubt.ADAPTIVE:
        names = listed(name for name, draws in drawn.items() if not draws.count)
        if any(draws.basis.is_adaptive for draws in drawn.values()):
            return f"The trials of {names} look like adaptive sampling, which establishes nothing."
        return (
            f"The trials of {names} come from adaptive sampling or pruning, and establish nothing."
        )
    if pair.doubt is Doubt.NO_LEAD:
        return f"Neither wins{by(pair)} more often than not."
    name, fewest = min(drawn.items(), key=lambda item: item[1].count)
    sample = counted(pair.draws, "configuration" if fewest.has_repeats else "independent trial")
    if pair.of_studies:
        sample = runs(pair, pair.draws)
    if pair.doubt is Doubt.TOO_FEW:
        return f"{name} has only {sample}: too few to establish any lead {each(pair)}."
    return f"With {sample}, a lead of that size could be luck."


def searched(audit: Audit, name: str) -> str:
    summary, search = audit.inspection.methods[name], audit.searches[name]
    size = runs(audit.pairs[0], summary.trials)
    if search.draws.independent == summary.trials > search.draws.configurations:
        size += f" of {counted(search.draws.configurations, 'configuration')}"
    best = "all failed" if summary.best is None else f"best {spelled(summary.best)}"
    return f"{name}: {size}, {best}; {figures.ranges(search.ranges)}"


def flip_sentence(audit: Audit, pair: Pair) -> str:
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


def reseed_sentences(audit: Audit, pair: Pair) -> Iterator[str]:
    yield f"{each(pair).capitalize()}, {_reruns(audit, pair, pair.reseed)}."
    yield f"For the whole search, {_reruns(audit, pair, pair.full_reseed)}."


def _reruns(audit: Audit, pair: Pair, reseed: Reseed) -> str:
    """For each conclusion that is not the usual one."""
    sides = (pair.leader, reseed.chance), (pair.other, reseed.other_chance)
    if max(reseed.chance, reseed.other_chance) < _NEVER:
        return f"reruns practically never give either a win{by(pair)}"
    unit = audit.table.cost_name or units(pair)
    return listed(
        f"{name} wins 1 rerun in {about(1 / chance)} ({about(reseed.cost / chance)} {unit})"
        if chance >= _NEVER
        else f"{name} practically never wins"
        for name, chance in sides
        if chance <= 0.5 + _NEVER
    )


def budget_sentences(pair: Pair) -> Iterator[str]:
    ahead = [p for p in pair.curve if p.other_chance > 0.5 + _NEVER]
    if ahead:
        yield f"{pair.other} wins more often than not {each(pair, ahead[0].trials)}."
    if pair.outspent_at is not None:
        yield (
            f"{pair.other} {'also ' * bool(ahead)}wins more often than not with "
            f"{runs(pair, pair.outspent_at)} to {pair.leader}'s {pair.trials:,}."
        )
    elif not ahead:
        yield f"More {units(pair)}, up to those logged, do not make {pair.other} the usual winner."


def tie_sentences(audit: Audit, pair: Pair) -> Iterator[str]:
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


def _pick(audit: Audit, name: str, tied: Tied) -> str:
    return (
        f"The best of {name}'s on that column is {_model(audit, tied.best)}; if you pick it for "
        "that reason, confirm it on new data."
    )


def _model(audit: Audit, model: Model) -> str:
    settings = listed((f"{k} {figures.value(v)}" for k, v in model.settings.items()), most=4)
    value = "missing value" if model.value is None else spelled(model.value)
    return f"{value} ({settings}{'; ' * bool(settings)}{audit.table.place(model.row)})"


def holdout_sentences(audit: Audit, pair: Pair) -> Iterator[str]:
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


def claim_sentence(audit: Audit, claim: Claimed) -> str:
    pair, stated = audit.pair_of(claim), f'"{claim.winner} beats {claim.loser}{by(claim)}"'
    if audit.is_met(claim):
        return f"The claim {stated} is defended."
    if pair.leader != claim.winner and pair.verdict in (Ruling.DEFENDED, Ruling.FRAGILE):
        return f"The claim {stated} is not met: the opposite is {pair.verdict}."
    return f"The claim {stated} is not met: the verdict is {pair.verdict}."


def order_sentences(audit: Audit) -> Iterator[str]:
    """From the top of the order down."""
    beaten: dict[str, dict[Ruling, list[str]]] = {}
    for verdict in (Ruling.DEFENDED, Ruling.FRAGILE):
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
