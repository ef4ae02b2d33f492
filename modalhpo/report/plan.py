"""A planned design, in words."""

from decimal import ROUND_FLOOR

from modalhpo.analyses.plan import RISK, PlanFacts
from modalhpo.base.text import counted
from modalhpo.checking.procedures.stories import amount
from modalhpo.logic.numbers import spelled

RARELY = f"1 time in {1 / RISK}"
_WHO = {
    "reruns": "reruns the whole experiment and hides unwelcome runs",
    "abandons": "looks after each group and starts over at will",
    "cherry_picks": "hides single groups",
}


def as_text(plan: PlanFacts) -> str:
    lines = [
        f"Run {counted(plan.groups, 'group')} of {counted(plan.trials, 'trial')} "
        f"({plan.groups * plan.trials:,} in all). "
        f"Believe a claim only if {enough(plan)} of them say so.",
        "",
        f"Two equal methods give a winner at most {RARELY}.",
        *guarantee(plan),
    ]
    against = "" if plan.demon == "reruns" else ", against reruns alone"
    paper = f"Theorem 1 of Cooper et al. (2021) asks for {counted(plan.paper_groups, 'group')}"
    return "\n".join([*lines, "", f"{paper}{against}."])


def enough(plan: PlanFacts) -> str:
    """How many groups must agree."""
    return "all" if plan.agree == plan.groups else f"at least {plan.agree:,}"


def guarantee(plan: PlanFacts) -> list[str]:
    spaces = "the same search space"
    if plan.ratio != 1:
        spaces = f"search spaces whose densities differ by a factor of up to {spelled(plan.ratio)}"
    least = spelled(plan.deception_cost.low, rounding=ROUND_FLOOR)
    lines = [
        f"Proven for every task, and for {spaces}:",
        f"someone who {_WHO[plan.demon]}",
        f"cannot reach both a claim and its opposite within {spelled(plan.budget)} trials each.",
        f"The dearer of the two costs at least {least} trials.",
    ]
    if plan.chance is not None and plan.power is not None:
        lines.append(
            f"A claim that one group supports with chance {spelled(plan.chance)} "
            f"is believed with chance {amount(plan.power)}."
        )
    if plan.vacuous:
        lines.append("Vacuous: one run already exceeds the budget, so any rule for it is defended.")
    return lines
