"""`modalhpo.plan`"""

from modalhpo.analyses import plan as planner
from modalhpo.api.display import Printed
from modalhpo.base.amounts import Amount, Share
from modalhpo.base.files import THEORY, FilePath, require_replaceable, write_text
from modalhpo.language.theory import Demon
from modalhpo.report.plan import as_text


class Plan(Printed, planner.PlanFacts):
    """A number of groups, and how many of them must agree."""

    __str__ = as_text


def plan(
    *,
    trials: int,
    ratio: Amount,
    budget: Amount,
    demon: Demon = "reruns",
    chance: Share | None = None,
    power: Share | None = None,
    emit_theory: FilePath | None = None,
    certificates: FilePath | None = None,
) -> Plan:
    """The fewest groups, then the fewest agreeing, that are defended for every task.

    The design names a winner between equal methods at most 1 time in 20.

    Args:
        trials: The trials in one group, over all the methods that a claim compares.
        ratio: How far the densities of two allowed search spaces may differ. 1 allows only yours.
        budget: The trials that a deceiver may spend on each conclusion, on average.
        demon: What a deceiver may do with groups that go against him.
        chance: How often one group supports a true claim.
        power: How often such a claim must be believed. Without it, all groups must agree.
        emit_theory: A file for the theory that was checked.
        certificates: A folder for its SMT-LIB files.
    """
    demands = planner.read_demands(trials, ratio, budget, demon, chance, power)
    found = planner.plan(demands, certificates=certificates)
    if emit_theory is not None:
        require_replaceable(emit_theory, THEORY)
        write_text(emit_theory, found.theory)
    return Plan.of(found)
