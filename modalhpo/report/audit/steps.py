"""What to do next about a pair, with the command for it. Users' text is not escaped."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from modalhpo.analyses.audit.facts import Compared, PairVerdict, Reason
from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.question import Claimed
from modalhpo.analyses.audit.results import AuditFacts, SharedFacts
from modalhpo.analyses.audit.scans import needed_to_keep_up
from modalhpo.base.text import counted, listed
from modalhpo.evidence.design import Basis
from modalhpo.evidence.hints import last_number
from modalhpo.evidence.readings.worlds import Doubt
from modalhpo.language.printing import written_number
from modalhpo.logic import formulas as f
from modalhpo.logic.numbers import logged, spelled
from modalhpo.report.audit.commands import Changes, command
from modalhpo.report.audit.figures import share
from modalhpo.report.audit.sentences import each

_RANDOM_TRIALS, _STUDIES = 60, 12
"""Enough to defend a clear lead."""
_SAFETY = 2
"""The estimate of the trials needed is an even bet."""
_HOPELESS = 50
"""So many times the logged trials are no advice."""
GOALS = {
    "defended": "defend the lead",
    "fragile": "show the lead",
    "equivalent": "show that the two are alike",
}


class Step(NamedTuple):
    text: str
    command: str | None = None


def next_steps(audit: AuditFacts, pair: Pair) -> list[Step]:
    steps = list(_steps(audit, pair))
    is_open = pair.verdict in (PairVerdict.UNDECIDED, PairVerdict.FRAGILE) and pair.draws
    if is_open and pair.pairing and (pair.pairing[1] or pair.verdict is PairVerdict.UNDECIDED):
        column, matters = pair.pairing
        text = f"The methods share values of {column}. To compare them at each one:"
        paired = Step(text, command(audit, {"paired": column, "equal_cost": None}))
        steps.insert(0 if matters and not (pair.doubts or pair.overlap) else len(steps), paired)
    return steps


def settling(audit: SharedFacts[Any], doubts: Iterable[Doubt]) -> Iterator[Step]:
    for side in (side for doubt in doubts for side in doubt.sides):
        if side.options:
            yield Step(f"If {side.meaning}:", command(audit, side.options))
        else:
            yield Step(f"If {side.meaning}, {side.remedy}.")


def asking_alone(audit: SharedFacts[Any], pair: Compared) -> Step:
    margin = f" by {spelled(pair.margin)}" * bool(pair.margin)
    text = "If this pair was your question before you saw the scores, ask about it alone:"
    return Step(text, command(audit, {"claim": f"{pair.leader} beats {pair.other}{margin}"}))


def claiming_less(audit: SharedFacts[Any], draws: str, overlap: Fraction) -> Step:
    text = f"More {draws} are unlikely to defend it at {share(audit.question.overlap)}. Claim less:"
    return Step(text, command(audit, {"overlap": share(overlap)}))


def _steps(audit: AuditFacts, pair: Pair) -> Iterator[Step]:
    claims = audit.claims_on(pair)
    tuned = [
        n
        for n in (pair.leader, pair.other)
        if (d := audit.searches[n].draws).independent < d.logged
    ]
    if audit.is_settled(pair):
        yield Step("Report this with its scope. --markdown or --latex writes it up for a paper.")
    elif all(audit.inspection.methods[name].best is None for name in (pair.leader, pair.other)):
        yield Step("Every trial failed. Find the cause, and search again.")
    elif audit.inspection.methods[pair.other].best is None and audit.question.report_on:
        yield Step(f"Every trial of {pair.other} failed. Find the cause, and search again.")
    elif pair.doubts:
        yield from settling(audit, pair.doubts)
    elif claims and not tuned and all(claim.kind != "beats" for claim in claims):
        yield from _to_keep_up(audit, pair, claims)
    elif pair.verdict is PairVerdict.FRAGILE and pair.judged.is_capped:
        text = "If you only need to choose between these configurations:"
        yield Step(text, command(audit, {"about": "configurations"}))
        yield _repeat_studies(audit, "To compare the methods, repeat each one's whole tuning")
    elif tuned:
        yield from _after_a_tuner(audit, pair, tuned)
    elif pair.verdict is PairVerdict.DECEPTIVE or pair.reason is Reason.REVERSES:
        text = "Decide how many trials your users can afford, and ask about that number:"
        yield Step(text, command(audit, {"trials": pair.trials}))
    else:
        if pair.is_crowded_out:
            yield asking_alone(audit, pair)
        yield from _more_of_the_same(audit, pair)


def _after_a_tuner(audit: AuditFacts, pair: Pair, tuned: list[str]) -> Iterator[Step]:
    bases = {audit.searches[name].draws.basis for name in tuned}
    if Basis.ONE_SEED in bases:
        text = f"Run {_STUDIES} studies of each method, each with its own sampler seed, then again:"
        yield Step(text, command(audit, {}))
        if column := audit.sample.selection.study:
            text = "If they only share defaults that you queued by hand:"
            yield Step(text, command(audit, {"trust": (column.text,)}))
        return
    run = f"{_RANDOM_TRIALS} trials at random over fixed ranges, with no pruner,"
    if (later := _later_trials(audit, tuned)) is not None:
        text = f"Run {run} for {listed(tuned)}. Add them to this log, numbered on, then:"
        yield Step(text, command(audit, {"where": later, "sampler": "random"}))
    else:
        text = f"Run {run} for each method. Save them alone as random.csv, then:"
        yield Step(text, command(audit, {**_as_table(audit), "sampler": "random"}, "random.csv"))
    if bases <= {Basis.CLUSTERED, Basis.TREND}:
        is_grid = Basis.TREND in bases or all(
            audit.searches[name].draws.logged > 2 * audit.searches[name].configurations
            for name in tuned
        )
        how = "as a grid" if is_grid else "at random from a prior of your own"
        text = f"Only if no tuner or person chose them by their results, but you set them {how}:"
        yield Step(text, command(audit, {"sampler": "grid" if is_grid else "random"}))
    if not audit.sample.selection.study:
        yield _repeat_studies(audit, "Or keep your tuner, and repeat each whole study")


def _repeat_studies(audit: AuditFacts, opening: str) -> Step:
    changes = {**_as_table(audit), "study": "rerun", "paired": None, "average_repeats": None}
    text = f"{opening} {_STUDIES} times with new seeds. Save all trials with a column rerun, then:"
    return Step(text, command(audit, changes, "studies.csv"))


def _as_table(audit: AuditFacts) -> Changes:
    """A new table records none of what this log may have."""
    table = audit.table
    return {
        "method": audit.options.get("method", "method"),
        "maximize" if table.maximize else "minimize": table.objective,
        "params": tuple(table.params or ()),
        "where": None,
        "trust": None,
    }


def _later_trials(audit: AuditFacts, tuned: list[str]) -> f.Formula | None:
    """A condition that keeps the trials yet to come, and all those of the other methods."""
    sample, parts = audit.sample, list[f.Formula]()
    column = sample.selection.method
    # Other tuners mark a whole log as adaptive, whatever is added to it.
    if not all(name == "table" or name.startswith("Optuna") for name in sample.trials.formats):
        return None
    for method in tuned:
        labels = {
            p.named.study
            for p in sample.roles.entries.parts
            if method in (p.named.method, p.named.study)
        }
        if (last := last_number(sample, method)) is None or (not column and len(labels) != 1):
            return None
        variable, label = (column.text, method) if column else ("study", labels.pop())
        is_number = column and hasattr(sample.roles.values(variable), "low")
        value = f.Number(logged(float(label))) if is_number else f.Text(label)
        later = f.Compare(">", f.Variable(last[0]), f.Number(logged(float(last[1]))))
        parts.append(f.Or((f.Compare("!=", f.Variable(variable), value), later)))
    laters = {part.parts[1] for part in parts if isinstance(part, f.Or)}
    if len(laters) == 1 and len(tuned) == len(audit.searches):
        return laters.pop()
    return parts[0] if len(parts) == 1 else f.And(tuple(parts))


def _to_keep_up(audit: AuditFacts, pair: Pair, claims: list[Claimed]) -> Iterator[Step]:
    methods = {c.winner for c in claims} | {c.loser for c in claims if c.kind == "within"}
    count, overlap = needed_to_keep_up(pair.judged, methods)
    again = command(audit, {"trials": pair.trials})
    if count == pair.draws:
        yield Step(f"It holds {each(pair)}, but not with many more. To claim just that:", again)
    elif count or pair.reason is Reason.TOO_FEW:
        amount = _amount(audit, pair, _SAFETY * count if count else 20 * pair.trials)
        yield Step(f"To defend the claim, bring each method to {amount}, then:", again)
    elif overlap:
        yield claiming_less(audit, "trials", overlap)
    else:
        yield Step("The log goes against this margin. Ask for a wider one, or report the effect.")


def _more_of_the_same(audit: AuditFacts, pair: Pair) -> Iterator[Step]:
    needed, again = pair.needed, command(audit, {"trials": pair.trials})
    goals = [(goal, getattr(needed, verdict)) for verdict, goal in GOALS.items()]
    within_reach = [(goal, n) for goal, n in goals if n and n <= _HOPELESS * max(pair.draws, 20)]
    if within_reach:
        goal, count = min(
            within_reach, key=lambda item: item[1] / (4 if "defend" in item[0] else 1)
        )
        yield Step(
            f"To {goal}, bring each method to {_amount(audit, pair, _SAFETY * count)}, then:", again
        )
    elif pair.reason is Reason.TOO_FEW:
        yield Step(f"Bring each method to {_amount(audit, pair, 20 * pair.trials)}, then:", again)
    if pair.verdict is PairVerdict.FRAGILE and pair.overlap and not within_reach:
        yield claiming_less(audit, "trials", pair.overlap)
    if pair.verdict is PairVerdict.UNDECIDED and pair.reason is not Reason.TOO_FEW:
        is_close = pair.chance < 0.7 and not audit.question.claims
        if (is_close or not within_reach) and (margin := pair.alike_within):
            text = f"If a difference under {spelled(margin)} does not matter, the two are alike:"
            yield Step(text, command(audit, {"margin": written_number(margin), "claim": None}))
        elif not within_reach:
            text = f"Neither leads clearly {each(pair)}. To narrow the difference, bring each to"
            yield Step(f"{text} {_amount(audit, pair, max(4 * pair.draws, 40))}, then:", again)


def _amount(audit: AuditFacts, pair: Pair, count: int) -> str:
    if pair.paired and audit.sample.selection.paired:
        return f"{count:,} shared values of {audit.sample.selection.paired.text}"
    if pair.of_studies:
        return counted(count, "study", "studies")
    if pair.about == "configurations":
        return counted(count, "seed")
    readings = pair.judged.contest.wins.readings
    repeats = any(reading.selection and reading.selection.average_repeats for reading in readings)
    noun = "distinct random configuration" if repeats else "random trial"
    return counted(count, noun) + " (or their cost in cheaper ones)" * audit.question.equal_cost
