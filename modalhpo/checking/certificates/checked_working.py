"""A part of a certificate that is worked out as it is written, so no false step is ever kept."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Literal

from modalhpo.base.errors import Undecided
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula, Term
from modalhpo.logic.numbers import ORDERS, Exact, calculate
from modalhpo.logic.semantics import Semantics
from modalhpo.logic.steps import Step, done
from modalhpo.solver.working import Operand, Working, term

MOST_STEPS = 150_000
"""Operations in one certificate. One on long numbers counts as many."""
_BITS_A_STEP = 4_096
_LONGEST = 500_000  # bits


class Shortfall(Undecided):
    """The working does not reach the bound. A finer one may."""


class _Values(Semantics[bool, Fraction]):
    def __init__(self, room: int) -> None:
        super().__init__()
        self.named: dict[str, Fraction] = {}
        self.room = room

    def spend(self, steps: int) -> None:
        self.room -= steps
        if self.room < 0:
            raise Undecided(f"a certificate would take more than {MOST_STEPS:,} steps")

    def constant(self, value: bool) -> bool:
        return value

    def negation(self, body: bool) -> bool:
        return not body

    def conjunction(self, parts: Sequence[bool]) -> bool:
        return all(parts)

    def comparison(self, node: f.Compare, left: Fraction, right: Fraction) -> bool:
        self.spend(1)
        return bool(ORDERS[node.order](left, right))

    def number(self, value: Exact) -> Fraction:
        return Fraction(value)

    def arithmetic(self, node: f.Arithmetic, left: Fraction, right: Fraction) -> Fraction:
        short, long = sorted(
            max(map(abs, x.as_integer_ratio())).bit_length() for x in (left, right)
        )
        if long > _LONGEST:
            raise Undecided(f"a certificate would need numbers of over {_LONGEST:,} bits")
        is_sum = node.operator in "+-" and left.denominator == right.denominator == 1
        self.spend(
            1 + long // (8 * _BITS_A_STEP) + (0 if is_sum else short * long // _BITS_A_STEP**2)
        )
        return Fraction(calculate(node.operator, left, right))

    def choice(self, condition: bool, then: Fraction, otherwise: Fraction) -> Fraction:
        return then if condition else otherwise

    def modal(self, formula: f.Modal) -> Step[bool]:
        raise TypeError("a working holds only arithmetic")

    def measure(self, term: f.Measure) -> Step[Fraction]:
        assert isinstance(term, f.Variable)
        return done(self.named[term.name])


class CheckedWorking(Working):
    """Names get the current `prefix`. It raises `Undecided` once its room is used up."""

    def __init__(self) -> None:
        super().__init__()
        self.prefix = ""
        self._values = _Values(MOST_STEPS)

    def draft(self, prefix: str) -> "CheckedWorking":
        """One that may use this one's names. Nothing in it counts until it is kept."""
        draft = CheckedWorking()
        draft.prefix = f"{self.prefix}{prefix}_"
        draft._values.named, draft._values.room = dict(self._values.named), self._values.room
        return draft

    def keep(self, draft: "CheckedWorking") -> None:
        self.inputs += draft.inputs
        self.unknowns += draft.unknowns
        self.definitions += draft.definitions
        self.facts += draft.facts
        self._values.named, self._values.room = draft._values.named, draft._values.room

    def input(self, name: str, value: int | Fraction, meaning: str = "") -> Term:
        self._values.spend(1)
        self._values.named[f"input.{self.prefix}{name}"] = Fraction(value)
        return super().input(self.prefix + name, value, meaning)

    def unknown(self, name: str, sort: Literal["count", "real", "cost"], meaning: str) -> Term:
        return super().unknown(self.prefix + name, sort, meaning)

    def let(self, name: str, value: Operand) -> Term:
        self._values.named[self.prefix + name] = self.value(value)
        return super().let(self.prefix + name, value)

    def value(self, operand: Operand) -> Fraction:
        return self._values.value_of(term(operand))

    def require_room(self, steps: int) -> None:
        """Refuses before the terms are built."""
        self._values.spend(steps)
        self._values.spend(-steps)

    def conclude(self, lemma: str, given: Sequence[Formula], then: Formula, reason: str) -> None:
        """An instance of a lemma, whose conditions the solver must find true of the inputs."""
        conditions = f.And(tuple(given))
        if not self._values.truth_of(conditions):
            raise Shortfall(f"the conditions of lemma.{lemma} are not met")
        met = self.say(f"{self.prefix}{lemma}_applies_{len(self.facts)}", conditions)
        self.trust(lemma, f.Implies(met, then), reason)
