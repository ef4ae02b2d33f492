"""What is fixed before the first trial, and the record of it that is stored with the study."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Literal, cast, get_args

from modalhpo.base.amounts import Amount, read_count, read_quantity
from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, printable, quoted
from modalhpo.language.printing import written_number

Direction = Literal["maximize", "minimize"]
RECORD_VERSION = 2
MOST_METHODS, MOST_TRIALS = 100, 1_000_000


@dataclass(frozen=True)
class GroupSettings:
    """Who meets in a group, and what it takes to win one."""

    methods: tuple[str, ...]
    direction: Direction
    trials: int
    """For each method, in each group."""
    margin: Fraction
    seed: int | None


@dataclass(frozen=True)
class RunDesign(GroupSettings, ABC):
    @property
    @abstractmethod
    def max_groups(self) -> int: ...

    @property
    @abstractmethod
    def theory(self) -> str:
        """The checker has confirmed it."""

    @property
    def slots(self) -> int:
        """The most trials that a method runs."""
        return self.max_groups * self.trials

    def record(self) -> dict[str, object]:
        return {
            "version": RECORD_VERSION,
            "methods": list(self.methods),
            "direction": self.direction,
            "trials": self.trials,
            "margin": written_number(self.margin),
            "seed": self.seed,
        }

    @cached_property
    def fingerprint(self) -> str:
        """Each trial carries it, so that editing the stored record does not change the plan.

        A plan keeps its fingerprint, and so its seeded trials, in every version of the record.
        """
        return digest(self.record() | {"version": 1})

    def differences(self, stored: Mapping[str, object]) -> list[str]:
        return [
            printable(f"{key} {stored.get(key)}, not {value}")
            for key, value in self.record().items()
            if stored.get(key) != value and key != "version"
        ]

    def require_same(self, stored: object, study: str) -> None:
        record = readable(stored, study)
        if ("ratio" in record) != ("ratio" in self.record()):
            raise plan_changed(study, "a ratio" if "ratio" in record else "no ratio")
        if changed := self.differences(record):
            raise plan_changed(study, "; ".join(changed))


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def readable(stored: object, study: str) -> dict[str, Any]:
    version = stored.get("version") if isinstance(stored, dict) else None
    if isinstance(version, int) and version > RECORD_VERSION:
        message = (
            f"the plan of study {quoted(study)} has version {version}, "
            f"and this modalhpo reads up to version {RECORD_VERSION}"
        )
        raise InputError("newer-plan", message, hint="upgrade modalhpo")
    if not isinstance(stored, dict) or version not in (1, RECORD_VERSION):
        raise damaged_plan(study)
    return stored


def damaged_plan(study: str) -> InputError:
    return InputError("damaged-plan", f"the plan of study {quoted(study)} cannot be read")


def plan_changed(study: str, how: str) -> InputError:
    message = f"study {quoted(study)} was planned with {how}"
    return InputError(
        "plan-changed", message, hint="resume it as planned, or give a new study_name"
    )


def read_groups(
    objectives: object, direction: str, trials: int, margin: Amount, seed: int | None
) -> GroupSettings:
    if not isinstance(objectives, Mapping) or len(objectives) < 2:
        hint = "give each method's name and its objective"
        raise InputError("bad-option", "a comparison needs at least two methods", hint=hint)
    methods = read_methods(objectives)
    if strange := [name for name in methods if not callable(objectives[name])]:
        raise InputError("bad-option", f"the objective of {quoted(strange[0])} is not a function")
    if direction not in get_args(Direction):
        message = f"direction is 'maximize' or 'minimize', not {quoted(str(direction))}"
        raise InputError("bad-option", message)
    if seed is not None and type(seed) is not int:
        raise InputError("bad-option", f"seed must be a whole number or None, not {seed!r}")
    size = required_count(trials, "trials", MOST_TRIALS)
    return GroupSettings(
        methods, cast(Direction, direction), size, read_quantity(margin, "margin"), seed
    )


def required_count(given: int, option: str, most: int) -> int:
    return read_count(0 if given is None else given, option, most) or 0


def read_methods(given: Iterable[Any]) -> tuple[str, ...]:
    names = list(given)
    if len(names) > MOST_METHODS:
        message = f"there are {len(names):,} methods, and the limit is {MOST_METHODS}"
        raise InputError("limit", message)
    for name in names:
        if not (isinstance(name, str) and name.strip() and len(printable(name)) <= 200):
            message = f"a method's name is text of 1 to 200 characters, not {quoted(repr(name))}"
            raise InputError("bad-option", message)
    if len(set(map(printable, names))) < len(names):
        message = f"two of the names {listed(map(quoted, names))} look the same"
        raise InputError("bad-option", message)
    return tuple(sorted(names))
