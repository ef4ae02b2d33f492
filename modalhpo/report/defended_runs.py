"""The conclusion of a defended run, or its abstention, in words."""

import math
from collections.abc import Sequence

from modalhpo.analyses.audit.question import Claimed
from modalhpo.base.text import counted, listed, printable, quoted
from modalhpo.evidence.sequential import RunPair
from modalhpo.logic.numbers import spelled
from modalhpo.report.audit.figures import share
from modalhpo.report.audit.markup import AppendixTable
from modalhpo.report.plan import RARELY, enough, guarantee
from modalhpo.runner.conclusions import RunFacts
from modalhpo.runner.fixed import FixedDesign
from modalhpo.runner.stopping import SequentialDesign

_WHY = {
    "beaten": "The run stopped comparing them, since one was beaten by a third method.",
    "unfinished": "The run has not finished.",
    "failing": "The run stopped, since a method's trials kept failing.",
}


def as_text(run: RunFacts, left_out: Sequence[str] = ()) -> str:
    paragraphs = [
        [*(_comparison(pair, run) for pair in run.pairs), *_scope(run)],
        [*_procedure(run), *(_method(run, method) for method in run.design.methods)],
        _promises(run),
        _next_steps(run),
        _others(run, left_out),
        [_claim(run, claim) for claim in run.claims],
    ]
    return "\n\n".join("\n".join(map(printable, lines)) for lines in paragraphs if lines)


def written_up(run: RunFacts) -> tuple[str, list[AppendixTable]]:
    methods = (f"{_method(run, method).strip()}." for method in run.design.methods)
    paragraph = " ".join([*_procedure(run), *methods, *_scope(run), *_promises(run)])
    rows = [
        [p.leader, p.other, p.verdict, *(f"{n:,}" for n in (p.groups, p.wins, p.losses, p.close))]
        for p in run.pairs
    ]
    header = ["Leader", "Other", "Verdict", "Groups", "Won", "Lost", "Close"]
    return paragraph, [
        AppendixTable("The groups of each pair of methods.", header, rows, "wwlrrrr")
    ]


def _comparison(pair: RunPair, run: RunFacts) -> str:
    groups, margin = counted(pair.groups, "group"), spelled(run.design.margin)
    by = f" by more than {margin}" if run.design.margin else ""
    if pair.verdict == "defended":
        lead = f"defended: {pair.leader} beats {pair.other}{by}, in {pair.wins:,} of {groups}."
        if forfeits := run.forfeits(pair):
            lead += f" In {forfeits:,} of those, {pair.other} only failed: check why."
        return lead
    if pair.verdict == "equivalent":
        close = f"{pair.leader} and {pair.other} are within {margin} of each other"
        return f"equivalent: {close}, in {pair.close:,} of {groups}."
    return (
        f"undecided: {pair.leader} beats {pair.other}{by} in {pair.wins:,} of {groups}, "
        f"and loses in {pair.losses:,}. {_WHY.get(pair.reason or '', 'No conclusion is drawn.')}"
    )


def _scope(run: RunFacts) -> list[str]:
    if isinstance(run.design, FixedDesign) or not run.groups:
        return []
    size = run.design.trials
    if run.groups > 1 and all(_repeats(own, size) for own in run.scores.values()):
        return ["This is about single runs: every group gave the same scores, whatever its seed."]
    if given := [method for method, ranges in run.ranges.items() if not ranges]:
        return [f"This is about configurations: {listed(given)} ran as given, and untuned."]
    return [f"This is about studies of {counted(run.design.trials, 'trial')}, in the ranges below."]


def _repeats(scores: Sequence[float], period: int) -> bool:
    """A failure is NaN, which equals nothing."""
    pairs = zip(scores, scores[period:], strict=False)
    return all(a == b or (math.isnan(a) and math.isnan(b)) for a, b in pairs)


def _procedure(run: RunFacts) -> list[str]:
    design = run.design
    if isinstance(design, FixedDesign):
        return [
            f"Each method ran {counted(design.plan.groups, 'group')} of "
            f"{counted(design.trials, 'random trial')}. In a group, the better best trial wins.",
            f"A conclusion needs {enough(design.plan)} of the groups, "
            "as planned before the first trial.",
        ]
    trials = sum(map(len, run.scores.values()))
    return [
        f"The verdict used {counted(run.groups, 'group')}, and {counted(trials, 'trial')} in all.",
        "In a group, the methods share a seed, and the better best trial wins.",
    ]


def _method(run: RunFacts, method: str) -> str:
    design, trials = run.design, len(run.scores[method])
    ranges = listed(f"{name} {extent}" for name, extent in run.ranges[method].items())
    parts, lost = [ranges or ("no parameters" if trials else "no trials counted")], "failed"
    if isinstance(design, SequentialDesign):
        if tuner := design.tuners.get(method):
            parts, lost = [*parts, f"tuned by {tuner}"], "failed or were pruned"
        if (typical := run.typical(method)) is not None:
            parts.insert(0, f"median best {typical:.5g}")
    if failed := run.failed(method):
        parts.append(f"{failed:,} of its {trials:,} trials {lost}")
    return f"  {method}: {'; '.join(parts)}"


def _promises(run: RunFacts) -> list[str]:
    design = run.design
    luck = f"Equal methods give a winner at most {RARELY}, over all pairs together."
    if isinstance(design, FixedDesign):
        if design.is_lax:
            return _too_lax(design)
        pairs = "That holds for each pair of methods, and counts the trials of those two."
        return [*guarantee(design.plan), pairs, luck]
    assert isinstance(design, SequentialDesign)
    lines = [
        "The rule for stopping was fixed and proven before the first trial. A conclusion that is",
        f"true of at most {share(design.chance)} of groups is drawn at most "
        f"1 time in {spelled(1 / design.level)}.",
        luck,
        "That is for one run. If you dropped or repeated others, report them too.",
    ]
    if design.earlier:
        earlier = counted(design.earlier, "earlier run")
        lines.append(f"The storage had {earlier} of these methods, which made the rule stricter.")
    return lines


def _too_lax(design: FixedDesign) -> list[str]:
    return [
        "The stored plan is too lax to conclude anything, whatever the scores:",
        f"{len(design.methods):,} equal methods could give a winner by it more than {RARELY}.",
        "Repeat the call with a new study_name to get a stricter plan, and report this run too.",
    ]


def _next_steps(run: RunFacts) -> list[str]:
    design, reasons = run.design, {pair.reason for pair in run.pairs}
    if reasons & {"unfinished", "failing"}:
        return ["To resume the run, start it again with the same storage."]
    if reasons != {"too close"}:
        return []
    if not isinstance(design, FixedDesign):
        lenient = f"max_groups above {design.max_groups:,}"
    elif design.plan.chance is None:
        lenient = "chance and power, so that some groups may disagree"
    else:
        lenient = f"a chance below {spelled(design.plan.chance)}, which takes more groups"
    wider = "a wider margin" if design.margin else "a margin"
    return [
        "To try again, give a new study_name, and report this run too.",
        *[f"To show a lead, plan with {lenient}."] * any(pair.wins for pair in run.pairs),
        f"To show that methods are alike, plan with {wider}.",
    ]


def _others(run: RunFacts, left_out: Sequence[str]) -> list[str]:
    if not left_out:
        return []
    return [
        f"This is the run {quoted(run.study_name)}. Not audited: {listed(map(quoted, left_out))}.",
        "To choose another run, add --where 'study_name == \"NAME\"'.",
    ]


def _claim(run: RunFacts, claim: Claimed) -> str:
    margin = spelled(claim.margin)
    if claim.kind == "within":
        text = f"{claim.winner} within {margin} of {claim.loser}"
    else:
        text = f"{claim.winner} {claim.kind} {claim.loser}{f' by {margin}' if claim.margin else ''}"
    return f'The claim "{text}" is {"met" if run.is_met(claim) else "not met"}.'
