"""Formulas as SMT-LIB text. Z3 and the reader of a certificate get the same translation."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from modalhpo.base.text import printable
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Expression, Formula, Term
from modalhpo.logic.numbers import Exact
from modalhpo.logic.semantics import Semantics
from modalhpo.logic.steps import Step, done, run
from modalhpo.solver.obligation import Fact, Input, Obligation, Unknown

_LONGEST_INLINE = 160  # a longer part gets a name, so that sharing and depth cost nothing
_LONGEST_NUMERAL = 4_096  # bits


class Extended(NamedTuple):
    """A real that may be infinite: its value if it is finite, and when it is each infinity."""

    value: str
    plus: str = "false"
    minus: str = "false"


class SmtScript(Semantics[str, Extended]):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._undefined: dict[Expression, str] = {}
        self._named: dict[str, Extended] = {}
        self._wholes: dict[int, str] = {}

    @classmethod
    def of(cls, obligation: Obligation) -> SmtScript:
        """Its inputs, unknowns and definitions, but not yet its facts."""
        script = cls()
        for given in obligation.inputs:
            script.give(given)
        for unknown in obligation.unknowns:
            script.declare(unknown)
        for name, meaning in obligation.definitions:
            script.define(name, meaning)
        return script

    def comment(self, text: str) -> None:
        self.lines.append(f"; {printable(text).encode('ascii', 'backslashreplace').decode()}")

    def state(self, fact: Fact) -> None:
        truth = self.truth_of(fact.formula)
        self.comment(f"{fact.kind}: {fact.reason}")
        self.lines.append(f"(assert {truth})")

    def trust(self, name: str, instances: Sequence[Fact]) -> None:
        """One assertion, `:named lemma.NAME`."""
        truth = self.conjunction([self.truth_of(fact.formula) for fact in instances])
        for reason in dict.fromkeys(fact.reason for fact in instances):
            self.comment(f"lemma: {reason}")
        self.lines.append(f"(assert (! {truth} :named lemma.{name}))")

    def give(self, given: Input) -> None:
        """`(define-fun input.NAME ...)`, on one line."""
        name, value = f"input.{given.name}", given.value
        if isinstance(value, bool):
            sort, text = "Bool", self.constant(value)
        elif isinstance(value, int):
            sort, text = "Int", str(value) if value >= 0 else f"(- {-value})"
        else:
            sort, text = "Real", self.number(value).value
        if given.meaning:
            self.comment(given.meaning)
        self.lines.append(f"(define-fun {name} () {sort} {text})")
        self._named[name] = Extended(f"(to_real {name})" if sort == "Int" else name)

    def define(self, name: str, meaning: Term | Formula) -> None:
        if isinstance(meaning, Term):
            value = self.value_of(meaning)
            self.lines.append(f"(define-fun {name} () Real {value.value})")
            self._named[name] = value._replace(value=name)
        else:
            truth = self.truth_of(meaning)
            self.lines.append(f"(define-fun {name} () Bool {truth})")

    def missed(self, goal: Formula) -> str:
        """The goal is false, or reads a term that has no value."""
        false = self.negation(self.truth_of(goal))
        if set(self._undefined.values()) <= {"false"}:
            return false
        return self.disjunction([false, run(self._reads_undefined(goal, {}))])

    def undefined(self) -> str:
        """Some term so far has no value, as infinity minus infinity has none."""
        return self.disjunction(list(self._undefined.values()))

    def constant(self, value: bool) -> str:
        return "true" if value else "false"

    def negation(self, body: str) -> str:
        if body in ("true", "false"):
            return self.constant(body == "false")
        return body[5:-1] if body.startswith("(not ") else f"(not {body})"

    def conjunction(self, parts: Sequence[str]) -> str:
        return self._joined("and", parts, "true", "false")

    def disjunction(self, parts: Sequence[str]) -> str:
        return self._joined("or", parts, "false", "true")

    def equivalence(self, left: str, right: str) -> str:
        return self._apply("Bool", "=", left, right)

    def number(self, value: Exact) -> Extended:
        if isinstance(value, float):
            return Extended("0.0", self.constant(value > 0), self.constant(value < 0))
        text = self._whole(abs(value.numerator))
        if value.denominator != 1:
            text = self._apply("Real", "/", text, self._whole(value.denominator))
        return Extended(text if value >= 0 else f"(- {text})")

    def choice(self, condition: str, then: Extended, otherwise: Extended) -> Extended:
        sides = zip(("Real", "Bool", "Bool"), then, otherwise, strict=True)
        return Extended(
            *(a if a == b else self._apply(sort, "ite", condition, a, b) for sort, a, b in sides)
        )

    def comparison(self, node: f.Compare, left: Extended, right: Extended) -> str:
        if node.order in ("==", "!="):
            same = self.disjunction(
                [
                    self.conjunction([left.plus, right.plus]),
                    self.conjunction([left.minus, right.minus]),
                    self._as_reals("=", left, right),
                ]
            )
            return same if node.order == "==" else self.negation(same)
        less = self._less(left, right) if node.order in ("<", ">=") else self._less(right, left)
        return less if node.order in ("<", ">") else self.negation(less)

    def arithmetic(self, node: f.Arithmetic, left: Extended, right: Extended) -> Extended:
        how, both, either = node.operator, self.conjunction, self.disjunction
        if how in ("min", "max"):
            less = self._less(left, right)
            return self.choice(less, *((left, right) if how == "min" else (right, left)))
        value = self._apply("Real", how, left.value, right.value)
        if how in ("+", "-"):
            plus, minus = (right.plus, right.minus) if how == "+" else (right.minus, right.plus)
            self._undefined[node] = either([both([left.plus, minus]), both([left.minus, plus])])
            return Extended(value, either([left.plus, plus]), either([left.minus, minus]))
        ours, theirs = self._infinite(left), self._infinite(right)
        if how == "*":
            infinite = either([ours, theirs])
            self._undefined[node] = either(
                [both([ours, self._zero(right)]), both([theirs, self._zero(left)])]
            )
        else:
            infinite = ours
            self._undefined[node] = either([self._zero(right), both([ours, theirs])])
            value = value if theirs == "false" else self._apply("Real", "ite", theirs, "0.0", value)
        if infinite == "false":
            return Extended(value)
        zero = Extended("0.0")
        alike = self.equivalence(self._less(zero, left), self._less(zero, right))
        return Extended(value, both([infinite, alike]), both([infinite, self.negation(alike)]))

    def modal(self, formula: f.Modal) -> Step[str]:
        assert isinstance(formula, f.Atom)
        return done(formula.name)

    def measure(self, term: f.Measure) -> Step[Extended]:
        assert isinstance(term, f.Variable)
        return done(self._named[term.name])

    def declare(self, unknown: Unknown) -> None:
        name, sort = unknown.name, {"truth": "Bool", "count": "Int"}.get(unknown.sort, "Real")
        if unknown.meaning:
            self.comment(unknown.meaning)
        self.lines.append(f"(declare-const {name} {sort})")
        self._named[name] = Extended(f"(to_real {name})" if sort == "Int" else name)
        if unknown.sort == "cost":
            self.lines.append(f"(declare-const {name}.infinite Bool)")
            self._named[name] = Extended(name, f"{name}.infinite")

    def _reads_undefined(self, node: Expression, known: dict[Expression, str]) -> Step[str]:
        """A conjunction is read from the left, until it is settled."""
        if node not in known:
            found = self._undefined.get(node, "false")
            for part in reversed(f.children(node)):
                if isinstance(node, f.And) and isinstance(part, Formula):
                    found = self.conjunction([self.truth_of(part), found])
                found = self.disjunction([(yield self._reads_undefined(part, known)), found])
            known[node] = found
        return known[node]

    def _whole(self, number: int) -> str:
        """A long one goes in pieces: Z3 reads a numeral in quadratic time, with no time limit."""
        if number not in self._wholes:
            if number.bit_length() <= _LONGEST_NUMERAL:
                return f"{number}.0"
            half = number.bit_length() // 2
            high, low = self._whole(number >> half), self._whole(number & (1 << half) - 1)
            text = self._apply("Real", "*", high, self._whole(1 << half))
            self._wholes[number] = text if low == "0.0" else self._apply("Real", "+", text, low)
        return self._wholes[number]

    def _apply(self, sort: str, function: str, *arguments: str) -> str:
        text = f"({function} {' '.join(arguments)})"
        if len(text) <= _LONGEST_INLINE:
            return text
        name = f"part.{len(self.lines)}"
        self.lines.append(f"(define-fun {name} () {sort} {text})")
        return name

    def _joined(self, function: str, parts: Sequence[str], neutral: str, absorbing: str) -> str:
        rest = [part for part in parts if part != neutral] or [neutral]
        if absorbing in rest:
            return absorbing
        return rest[0] if len(rest) == 1 else self._apply("Bool", function, *rest)

    def _infinite(self, number: Extended) -> str:
        return self.disjunction([number.plus, number.minus])

    def _zero(self, number: Extended) -> str:
        return self._as_reals("=", number, Extended("0.0"))

    def _as_reals(self, order: str, left: Extended, right: Extended) -> str:
        finite = [self.negation(self._infinite(side)) for side in (left, right)]
        return self.conjunction([*finite, self._apply("Bool", order, left.value, right.value)])

    def _less(self, left: Extended, right: Extended) -> str:
        return self.disjunction(
            [
                self.conjunction([left.minus, self.negation(right.minus)]),
                self.conjunction([right.plus, self.negation(left.plus)]),
                self._as_reals("<", left, right),
            ]
        )
