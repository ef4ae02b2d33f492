"""The conclusion of a defended run, or its abstention, in words."""

from modalhpo.analyses.defended_runs.conclusions import Comparison, Conclusion
from modalhpo.analyses.defended_runs.design import Design
from modalhpo.logic.numbers import spelled
from modalhpo.report.plan import guarantee
from modalhpo.text import counted, listed, printable


def as_text(conclusion: Conclusion) -> str:
    design, plan = conclusion.design, conclusion.design.plan
    enough = "all" if plan.agree == plan.groups else f"at least {plan.agree:,}"
    lines = [
        *(_comparison(pair, design) for pair in conclusion.pairs),
        "",
        f"Each method ran {counted(plan.groups, 'group')} of "
        f"{counted(design.trials, 'random trial')}. In a group, the better best trial wins.",
        f"A conclusion needs {enough} of the groups, as planned before the first trial.",
        *(_method(conclusion, method) for method in design.methods),
        "",
        *guarantee(plan),
        "That holds for each pair of methods, and counts the trials of those two.",
    ]
    return "\n".join(map(printable, lines))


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


def _method(conclusion: Conclusion, method: str) -> str:
    ranges = listed(f"{name} {extent}" for name, extent in conclusion.ranges[method].items())
    failed = conclusion.failed(method)
    failures = f"; {failed:,} of its {conclusion.design.slots:,} trials failed" if failed else ""
    return f"  {method}: {ranges or 'no parameters'}{failures}"
