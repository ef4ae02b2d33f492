"""The design of the paper: a number of groups that is fixed in advance, from a ratio."""

import math
from dataclasses import dataclass
from fractions import Fraction

from modalhpo.analyses.plan import RISK, Demands, PlanFacts, plan
from modalhpo.evidence.signs import wins_exceed
from modalhpo.language.printing import written_number
from modalhpo.runner.design import RECORD_VERSION, GroupSettings, RunDesign


@dataclass(frozen=True)
class FixedDesign(RunDesign):
    demands: Demands
    """For one pair of methods, whose group is twice `trials`.

    A claim about a pair reads that many trials, and each may bend its chance by the ratio. Other
    methods' trials cannot bend it. They are left out of the cost too: a deceiver could skip them.
    """
    plan: PlanFacts
    version: int
    """Of its record, which is never rewritten."""

    @property
    def max_groups(self) -> int:
        return self.plan.groups

    @property
    def theory(self) -> str:
        return self.plan.theory

    @property
    def is_lax(self) -> bool:
        """Whether luck meets the plan too often. Only a stored plan can be so.

        A lax plan concludes nothing, however clear the lead: any stricter rule for it would be
        one that was not fixed before the first trial.
        """
        return not wins_exceed(self.plan.agree, self.plan.groups, _risk(self))

    def record(self) -> dict[str, object]:
        plan = self.plan
        amounts = {"ratio": plan.ratio, "budget": plan.budget}
        shares = {"chance": plan.chance, "power": self.demands.power}
        return {
            **super().record(),
            "version": self.version,
            **{k: None if v is None else written_number(v) for k, v in (amounts | shares).items()},
            "demon": plan.demon,
            "groups": plan.groups,
            "agree": plan.agree,
        }


def fixed_design(groups: GroupSettings, demands: Demands, stored: object) -> FixedDesign:
    """The stored design if it was planned for these demands, and otherwise a new one.

    A record of version 1 may have been planned with or without a limit on luck. Both are planned
    again rather than read, since before the first trial nothing else would show an edit.
    """

    old = stored if isinstance(stored, dict) and stored.get("version") == 1 else None
    version = 1 if old else RECORD_VERSION

    def planned(risk: Fraction | None) -> FixedDesign:
        return FixedDesign(
            **vars(groups), demands=demands, plan=plan(demands, risk), version=version
        )

    if old and not (free := planned(None)).differences(old):
        return free
    return planned(_risk(groups))


def _risk(groups: GroupSettings) -> Fraction:
    """Each pair's share of the chance that equal methods give a winner."""
    return RISK / math.comb(len(groups.methods), 2)
