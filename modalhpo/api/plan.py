"""`modalhpo.plan`"""

import os

from modalhpo.analyses import plan as planner
from modalhpo.api.display import Printed
from modalhpo.base.amounts import Amount, Share
from modalhpo.base.files import THEORY, require_replaceable, write_text
from modalhpo.report.plan import as_text


class Plan(Printed, planner.PlanFacts):
    __repr__ = as_text


def plan(
    *,
    trials: int,
    ratio: Amount,
    budget: Amount,
    demon: str = "reruns",
    chance: Share | None = None,
    power: Share | None = None,
    emit_theory: str | os.PathLike[str] | None = None,
    certificates: str | os.PathLike[str] | None = None,
) -> Plan:
    """The fewest groups, then the fewest agreeing, that are defended for every task.

    The design names a winner between equal methods at most 1 time in 20. Without `power`, all
    groups must agree. With it, a claim that one group supports with `chance` must be believed at
    least that often.
    """
    demands = planner.read_demands(trials, ratio, budget, demon, chance, power)
    found = planner.plan(demands, certificates=certificates)
    if emit_theory is not None:
        require_replaceable(emit_theory, THEORY)
        write_text(emit_theory, found.theory)
    return Plan.of(found)
