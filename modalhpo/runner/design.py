"""What is fixed before the first trial, and the record of it that is stored with the study."""

import hashlib
import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from modalhpo.analyses.plan import RISK, Demands, Plan, plan, read_demands
from modalhpo.base.amounts import Amount, Share, read_quantity
from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, printable, quoted
from modalhpo.evidence.signs import wins_exceed
from modalhpo.language.printing import written_number

RECORD_VERSION = 1


@dataclass(frozen=True)
class Request:
    """The arguments that shape a design."""

    methods: tuple[str, ...]
    direction: str
    trials: int
    """For each method, in each group."""
    margin: Fraction
    seed: int | None
    demands: Demands
    """For one pair of methods, whose group is twice `trials`.

    A claim about a pair reads that many trials, and each may bend its chance by the ratio. Other
    methods' trials cannot bend it. They are left out of the cost too: a deceiver could skip them.
    """

    @property
    def risk(self) -> Fraction:
        """Each pair's share of the chance that equal methods give a winner."""
        return RISK / math.comb(len(self.methods), 2)


@dataclass(frozen=True)
class Design(Request):
    plan: Plan

    @property
    def is_lax(self) -> bool:
        """Whether luck meets the plan too often. Only a stored plan can be so."""
        return not wins_exceed(self.plan.agree, self.plan.groups, self.risk)

    def establishes(self, groups: int) -> bool:
        """Whether a claim that so many groups support is concluded.

        A lax plan concludes nothing, however clear the lead: any stricter rule for it would be
        one that was not fixed before the first trial.
        """
        return groups >= self.plan.agree and not self.is_lax

    @property
    def slots(self) -> int:
        """The trials that each method runs in all."""
        return self.plan.groups * self.trials

    def record(self) -> dict[str, object]:
        plan = self.plan
        amounts = {"ratio": plan.ratio, "budget": plan.budget, "margin": self.margin}
        shares = {"chance": plan.chance, "power": self.demands.power}
        return {
            "version": RECORD_VERSION,
            "methods": list(self.methods),
            "direction": self.direction,
            "trials": self.trials,
            **{k: None if v is None else written_number(v) for k, v in (amounts | shares).items()},
            "demon": plan.demon,
            "seed": self.seed,
            "groups": plan.groups,
            "agree": plan.agree,
        }

    @cached_property
    def fingerprint(self) -> str:
        """Each trial carries it, so that editing the stored record does not change the plan."""
        return hashlib.sha256(json.dumps(self.record(), sort_keys=True).encode()).hexdigest()[:16]

    def differences(self, stored: Mapping[str, object]) -> list[str]:
        return [
            printable(f"{key} {stored.get(key)}, not {value}")
            for key, value in self.record().items()
            if stored.get(key) != value
        ]

    def require_same(self, stored: object, study: str) -> None:
        version = stored.get("version") if isinstance(stored, dict) else None
        if isinstance(version, int) and version > RECORD_VERSION:
            message = (
                f"the plan of study {quoted(study)} has version {version}, "
                f"and this modalhpo reads up to version {RECORD_VERSION}"
            )
            raise InputError("newer-plan", message, hint="upgrade modalhpo")
        if not isinstance(stored, dict) or version != RECORD_VERSION:
            raise InputError("damaged-plan", f"the plan of study {quoted(study)} cannot be read")
        if changed := self.differences(stored):
            message = f"study {quoted(study)} was planned with {'; '.join(changed)}"
            hint = "resume it as planned, or give a new study_name"
            raise InputError("plan-changed", message, hint=hint)


def design_of(request: Request, stored: object) -> Design:
    """The stored design if it was planned for this request, and otherwise a new one.

    A record of version 1 may have been planned with or without a limit on luck. Both are planned
    again rather than read, since before the first trial nothing else would show an edit.
    """

    def planned(risk: Fraction | None) -> Design:
        return Design(**vars(request), plan=plan(request.demands, risk))

    if isinstance(stored, dict) and not (unlimited := planned(None)).differences(stored):
        return unlimited
    return planned(request.risk)


def read_request(
    objectives: object,
    direction: str,
    trials: int,
    ratio: Amount,
    budget: Amount,
    demon: str,
    chance: Share | None,
    power: Share | None,
    margin: Amount,
    seed: int | None,
) -> Request:
    methods = _methods(objectives)
    if direction not in ("maximize", "minimize"):
        message = f"direction is 'maximize' or 'minimize', not {quoted(str(direction))}"
        raise InputError("bad-option", message)
    if type(trials) is not int or trials < 1:
        raise InputError("bad-option", f"trials must be a whole number from 1, not {trials!r}")
    if seed is not None and type(seed) is not int:
        raise InputError("bad-option", f"seed must be a whole number or None, not {seed!r}")
    least = read_quantity(margin, "margin")
    demands = read_demands(2 * trials, ratio, budget, demon, chance, power)
    return Request(methods, direction, trials, least, seed, demands)


def _methods(objectives: object) -> tuple[str, ...]:
    if not isinstance(objectives, Mapping) or len(objectives) < 2:
        hint = "give a dictionary from each method's name to its objective"
        raise InputError("bad-option", "a comparison needs at least two methods", hint=hint)
    for name, objective in objectives.items():
        if not (isinstance(name, str) and name.strip() and len(printable(name)) <= 200):
            message = f"a method's name is text of 1 to 200 characters, not {quoted(repr(name))}"
            raise InputError("bad-option", message)
        if not callable(objective):
            raise InputError("bad-option", f"the objective of {quoted(name)} is not a function")
    if len(set(map(printable, objectives))) < len(objectives):
        message = f"two of the names {listed(map(quoted, objectives))} look the same"
        raise InputError("bad-option", message)
    return tuple(sorted(objectives))
