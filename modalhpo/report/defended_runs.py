"""The conclusion of a defended run, or its abstention, in words."""

from modalhpo.base.text import counted, listed, printable
from modalhpo.logic.numbers import spelled
from modalhpo.report.plan import RARELY, enough, guarantee
from modalhpo.runner.conclusions import Comparison, DefendedRun
from modalhpo.runner.design import Design


def as_text(run: DefendedRun) -> str:
    design, plan = run.design, run.design.plan
    lines = [
        *(_comparison(pair, design) for pair in run.pairs),
        "",
        f"Each method ran {counted(plan.groups, 'group')} of "
        f"{counted(design.trials, 'random trial')}. In a group, the better best trial wins.",
        f"A conclusion needs {enough(plan)} of the groups, as planned before the first trial.",
        *(_method(run, method) for method in design.methods),
        "",
        *(_too_lax(design) if design.is_lax else _promises(run)),
    ]
    return "\n".join(map(printable, lines))


def _too_lax(design: Design) -> list[str]:
    return [
        "The stored plan is too lax to conclude anything, whatever the scores:",
        f"{len(design.methods):,} equal methods could give a winner by it more than {RARELY}.",
        "Repeat the call with a new study_name to get a stricter plan, and report this run too.",
    ]


def _promises(run: DefendedRun) -> list[str]:
    return [
        *guarantee(run.design.plan),
        "That holds for each pair of methods, and counts the trials of those two.",
        f"Equal methods give a winner at most {RARELY}, over all pairs together.",
        *(["", *_next_steps(run.design)] if run.abstained else []),
    ]


def _next_steps(design: Design) -> list[str]:
    if design.plan.chance is None:
        lenient = "chance and power, so that some groups may disagree"
    else:
        lenient = f"a chance below {spelled(design.plan.chance)}, which takes more groups"
    wider = "a wider margin" if design.margin else "a margin"
    return [
        "To try again, give a new study_name, and report this run too.",
        f"To show a lead, plan with {lenient}.",
        f"To show that methods are alike, plan with {wider}.",
    ]


def _comparison(pair: Comparison, design: Design) -> str:
    groups = counted(design.plan.groups, "group")
    margin = spelled(design.margin)
    by = f" by more than {margin}" if design.margin else ""
    if pair.verdict == "defended":
        return f"defended: {pair.leader} beats {pair.other}{by}, in {pair.wins:,} of {groups}."
    if pair.verdict == "equivalent":
        close = f"{pair.leader} and {pair.other} are within {margin} of each other"
        return f"equivalent: {close}, in {pair.close:,} of {groups}."
    return (
        f"undecided: {pair.leader} beats {pair.other}{by} in {pair.wins:,} of {groups}, "
        f"and loses in {pair.losses:,}. No conclusion is drawn."
    )


def _method(run: DefendedRun, method: str) -> str:
    ranges = listed(f"{name} {extent}" for name, extent in run.ranges[method].items())
    failed = run.failed(method)
    failures = f"; {failed:,} of its {run.design.slots:,} trials failed" if failed else ""
    return f"  {method}: {ranges or 'no parameters'}{failures}"
