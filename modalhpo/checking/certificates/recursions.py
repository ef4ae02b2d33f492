"""A stopping rule's chances and costs, spelled out for a certificate from its condition.

It shares no code with `chances/`, and covers every tally, whether or not a run can come to it.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, cached_property
from itertools import pairwise
from typing import TypeAlias, TypeVar

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import InputError, Undecided
from modalhpo.checking.procedures.tallies import evaluated
from modalhpo.language.theory import Stopping
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula, Term
from modalhpo.logic.numbers import calculate
from modalhpo.solver.rewriting import Rewriter
from modalhpo.solver.working import Operand, Working, of, ordered, term

MOST_GROUPS = 150
MOST_DEFINITIONS = 150_000
_MOST_PARTS = 40
"""A longer condition, such as a staircase, is written as its truth at each tally."""

Tally: TypeAlias = tuple[int, int]
"""Wins and losses."""
_T = TypeVar("_T")


def choice(condition: Formula, then: Operand, otherwise: Operand) -> Term:
    return f.If(condition, term(then), term(otherwise))


class Recursions:
    def __init__(self, working: Working, rule: Stopping) -> None:
        if rule.within > MOST_GROUPS:
            raise Undecided("the rule is too long for a certificate")
        self._working, self._rule, self._size = working, rule, rule.within
        self._tails: dict[Fraction, list[list[Term]]] = {}
        self._holds = self._condition()
        self._met = cache(self._sequences_that_meet)
        self._served = cache(self._pools_that_serve)
        self.belief, self.length = cache(self._belief), cache(self._length)
        self.gain, self.wait = cache(self._gain), cache(self._wait)

    def _belief(self, q: Term, either: bool) -> Term:
        return self._polynomial("belief", self._met(either), q)

    def _length(self, q: Term) -> Term:
        return self._polynomial("length", self._drawn, q)

    @cached_property
    def belief_rises(self) -> Formula:
        """Among whole sequences, those with more wins end in the belief no less often."""
        shares = (
            of("/", ways, math.comb(self._size, k)) for k, ways in enumerate(self._met(False))
        )
        return self._say("belief_rises", ordered("<=", *shares))

    @cached_property
    def yield_rises(self) -> Formula:
        """And no less often for each group that they take."""
        yields = (of("/", *sides) for sides in zip(self._met(False), self._drawn, strict=True))
        return self._say("yield_rises", ordered("<=", *yields))

    @cached_property
    def wins_help(self) -> Formula:
        levels = ([self._holds[w, n - w] for w in range(n + 1)] for n in range(1, self._size + 1))
        steps = tuple(f.Implies(*pair) for level in levels for pair in pairwise(level))
        return self._say("wins_help", f.And(steps))

    def _gain(self, q: Term, either: bool, worth: Fraction) -> Term:
        """Of the best attempt, if the belief is worth so many groups and he may give up."""
        values: dict[Tally, Term] = {}
        for at in reversed(list(self._tallies())):
            onward = (
                of("max", 0, of("-", self._mixed(values, at, q), 1)) if sum(at) < self._size else 0
            )
            values[at] = self._let("gain", self._by_fate(at, either, worth, 0, onward))
        return self._let("gain", of("-", self._mixed(values, (0, 0), q), 1))

    def reach(self, q: Term, either: bool, abandons: bool, groups: int) -> Term:
        """With so many groups to draw."""
        start, values = term(0), dict[Tally, Term]()
        for left in range(groups + 1):
            before, values = values, {}
            start = self._let("reach", self._mixed(before, (0, 0), q) if left else 0)
            for at in self._tallies(groups - left):
                onward = self._mixed(before, at, q) if left and sum(at) < self._size else start
                onward = of("max", onward, start) if abandons else onward
                values[at] = self._let("reach", self._by_fate(at, either, 1, start, onward))
        return start

    def picked(self, q: Term, either: bool, groups: int) -> Term:
        """The chance that so many groups hold some run that ends in the belief."""
        served, size = self._served(either), self._size
        if groups > 10 * MOST_GROUPS:
            raise Undecided("the budget is too long for a certificate")
        pools = (served[min(k, size), min(groups - k, size)] for k in range(groups + 1))
        return self._polynomial(
            "picked", [choice(p, math.comb(groups, k), 0) for k, p in enumerate(pools)], q
        )

    def _wait(self, q: Term, value: Fraction, either: bool) -> tuple[Formula, Formula, Term]:
        """For a cherry-picker: where this is valid, whether he can finish, and his groups."""
        served, size = self._served(either), self._size
        if value in (0, 1):
            line = [served[(k, 0) if value else (0, k)] for k in range(size + 1)]
            return ordered("==", q, value), line[-1], of("+", *(choice(p, 0, 1) for p in line))
        waits: dict[Tally, Term] = {(size, size): term(0)}
        for wins, losses in sorted(served, reverse=True)[1:]:
            if wins == size:  # more wins are of no use, so he waits for a loss
                onward = of("+", of("/", 1, of("-", 1, q)), waits[wins, losses + 1])
            elif losses == size:
                onward = of("+", of("/", 1, q), waits[wins + 1, losses])
            else:
                onward = of("+", 1, self._mixed(waits, (wins, losses), q))
            waits[wins, losses] = self._let("wait", choice(served[wins, losses], 0, onward))
        return ordered("<", 0, q, 1), served[size, size], waits[0, 0]

    def _tallies(self, most: int | None = None) -> Iterator[Tally]:
        last = self._size if most is None else min(most, self._size)
        return ((wins, n - wins) for n in range(1, last + 1) for wins in range(n + 1))

    def _condition(self) -> dict[Tally, Formula]:
        condition, tallies = self._rule.condition, list(self._tallies())
        if len(list(f.walk(condition))) > _MOST_PARTS:
            truths = evaluated(condition, *np.array(tallies).T).truth_of(condition).tolist()
            return dict(zip(tallies, map(f.Truth, truths), strict=True))
        condition = with_inputs(self._working, condition, lambda _: "rule")
        return {at: self._say("holds", self._at(condition, *at)) for at in tallies}

    def _at(self, condition: Formula, wins: int, losses: int) -> Formula:
        counts = {"wins": wins, "losses": losses, "groups": wins + losses}

        def settled(node: f.Expression) -> f.Expression:
            match node:
                case f.Variable(name) if name in counts:
                    return term(counts[name])
                case f.Arithmetic(how, f.Number(left), f.Number(right)):
                    try:
                        return f.Number(calculate(how, left, right))
                    except InputError:  # no run reads it, or the rule had been refused
                        return term(0)
                case f.Tail(f.Number(draws), f.Number(least), f.Number(Fraction() as q)) if (
                    draws <= 2 * MOST_GROUPS
                ):
                    n = int(max(draws, 0))
                    return self._tail(n, math.ceil(min(max(least, 0), n + 1)), q)
                case f.Tail():
                    raise Undecided("this tail cannot be written in a certificate")
            return node

        return Rewriter(after=settled)(condition)

    def _tail(self, draws: int, least: int, q: Fraction) -> Term:
        """By Pascal's rule."""
        rows = self._tails.setdefault(q, [[term(1), term(0)]])
        while len(rows) <= draws:
            inner = (of("+", of("*", q, a), of("*", 1 - q, b)) for a, b in pairwise(rows[-1]))
            rows.append([term(1), *(self._let("tail", value) for value in inner), term(0)])
        return rows[draws][least]

    def _against(self, at: Tally) -> Formula:
        return f.Truth(False) if self._rule.only else self._holds[at[::-1]]

    def _meets(self, at: Tally, either: bool) -> Formula:
        return f.Or((self._holds[at], self._against(at))) if either else self._holds[at]

    def _by_fate(
        self, at: Tally, either: bool, met: Operand, lost: Operand, onward: Operand
    ) -> Term:
        return choice(self._meets(at, either), met, choice(self._against(at), lost, onward))

    @cached_property
    def _arriving(self) -> dict[Tally, Term]:
        """How many sequences come to each tally before the run has ended."""
        going: dict[Tally, Term] = {(0, 0): term(1)}
        arriving = {}
        for at in self._tallies():
            arriving[at] = self._let("ways", of("+", *_before(going, at)))
            going[at] = choice(self._meets(at, True), 0, arriving[at])
        return arriving

    @cached_property
    def _drawn(self) -> list[Term]:
        """The groups that the reader sees, summed over the whole sequences with so many wins."""
        return self._carried("drawn", self._arriving)

    def _sequences_that_meet(self, either: bool) -> list[Term]:
        ending = {at: choice(self._meets(at, either), n, 0) for at, n in self._arriving.items()}
        return self._carried("met", ending)

    def _carried(self, name: str, added: dict[Tally, Term]) -> list[Term]:
        totals: dict[Tally, Term] = {}
        for at, own in added.items():
            totals[at] = self._let(name, of("+", own, *_before(totals, at)))
        return [totals[wins, self._size - wins] for wins in range(self._size + 1)]

    def _pools_that_serve(self, either: bool) -> dict[Tally, Formula]:
        served: dict[Tally, Formula] = {}
        for at in ((w, n) for w in range(self._size + 1) for n in range(self._size + 1)):
            ways = _before(served, at)
            if at in self._arriving:
                ways.append(f.And((self._meets(at, either), ordered(">", self._arriving[at], 0))))
            served[at] = self._say("serves", f.Or(tuple(ways)))
        return served

    def _polynomial(self, name: str, weights: list[Term], q: Term) -> Term:
        """The sum of weights[k] * q ** k * (1 - q) ** (n - k), by Horner's rule."""
        total, power = weights[0], term(1)
        for weight in weights[1:]:
            power = self._let("power", of("*", power, q))
            total = self._let(name, of("+", of("*", total, of("-", 1, q)), of("*", weight, power)))
        return total

    def _mixed(self, values: dict[Tally, Term], at: Tally, q: Term) -> Term:
        won, lost = values[at[0] + 1, at[1]], values[at[0], at[1] + 1]
        return of("+", of("*", q, won), of("*", of("-", 1, q), lost))

    def _let(self, name: str, value: Operand) -> Term:
        return self._working.let(self._fresh(name), value)

    def _say(self, name: str, formula: Formula) -> Formula:
        return self._working.say(self._fresh(name), formula)

    def _fresh(self, name: str) -> str:
        check_time()
        if (count := len(self._working.definitions)) > MOST_DEFINITIONS:
            raise Undecided("the certificate would be too long")
        return f"{name}_at_{count}"


def with_inputs(working: Working, formula: Formula, name_for: Callable[[Term], str]) -> Formula:
    """Each number that is one side of a comparison becomes an input, named for the other side."""
    given: dict[tuple[str, Fraction], Term] = {}

    def lifted(side: Term, other: Term) -> Term:
        if not (isinstance(side, f.Number) and isinstance(side.value, Fraction)):
            return side
        if (key := (name_for(other), side.value)) not in given:
            place = sum(name == key[0] for name, _ in given)
            given[key] = working.input(f"{key[0]}_{place + 1}" if place else key[0], side.value)
        return given[key]

    def after(node: f.Expression) -> f.Expression:
        if isinstance(node, f.Compare):
            return f.Compare(
                node.order, lifted(node.left, node.right), lifted(node.right, node.left)
            )
        return node

    return Rewriter(after=after)(formula)


def _before(values: dict[Tally, _T], at: Tally) -> list[_T]:
    return [values[b] for b in ((at[0] - 1, at[1]), (at[0], at[1] - 1)) if b in values]
