"""Claims that read the mean or the median of a method's trials in a group."""

from __future__ import annotations

import math
from bisect import insort
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, combinations
from typing import Any, TypeAlias

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import Undecided
from modalhpo.base.text import quoted
from modalhpo.chances.binomial import MOST_BITS
from modalhpo.chances.claims import CHEAP, Compiler, GroupClaim
from modalhpo.chances.laws import BestTrials, Law, exact_bits, law_of
from modalhpo.chances.searches import Pick, Pool, Sampling
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Column, Ints, Numbers, above, below, objects
from modalhpo.logic.intervals import Interval
from modalhpo.logic.steps import done
from modalhpo.logic.trends import trends

MOST_STEPS = 2_000_000
"""Ways for a group to go so far, times ways for its next trial to."""
MOST_VALUES = 300_000
_ROUNDED_SUMS = 60_000
_ROUNDED_SCORES = 300

_Key: TypeAlias = tuple[int, int | None, int | None]
"""The outcome of the best trial, the sum of the scores and the sum of the two middle ones."""
_Draws: TypeAlias = Sequence[tuple[Mapping[int, int], int]]
"""For each kind of draw in a group: the weight of each value, and how often it is made."""


def compiled(formula: f.Formula, pools: Iterable[Pool]) -> GroupClaim:
    claim = GroupClaim.of(formula, pools)
    if any(isinstance(node, f.Best) and node.summary for node in f.walk(formula)):
        return SummaryClaim(formula, claim.outcomes, claim.compiler, claim.function)
    return claim


@dataclass(frozen=True, eq=False)
class _Groups(BestTrials):
    """The groups of one method that a claim can tell apart."""

    best: Ints = field(kw_only=True)
    summaries: Mapping[str, Numbers] = field(kw_only=True)

    @cached_property
    def example(self) -> Ints:
        return self.best

    def read(self, term: f.Best) -> Column:
        return self.summaries[term.summary] if term.summary else super().read(term)


class SummaryClaim(GroupClaim):
    """Its outcomes depend on the number of trials, so each pick is compiled by itself."""

    reads_only_bests = False

    @cached_property
    def directions(self) -> dict[str, int | None]:
        """A failure makes a comparison false on either side, so it has no direction."""
        return {
            method: None if own.pool.table.rank[own.pool.rows[0]] == 0 else self._slopes[method]
            for method, own in self.outcomes.items()
        }

    def chance(self, pick: Pick, exact_up_to: float = CHEAP) -> Interval:
        if all(pick[method].count == 1 for method in self.outcomes):
            return self._of_one_trial.chance(pick, exact_up_to)
        if self.is_paired:
            raise Undecided("the mean or median of several paired trials is not computed")
        if sum(exact_bits(pick[method]) for method in self.outcomes) > MOST_BITS / 20:
            raise Undecided("there are too many trials in a group to take their mean or median")
        laws = {m: self._laws(m, pick[m]) for m in self.outcomes}
        ends = []
        for side in (0, -1)[: max(map(len, laws.values()))]:
            outcomes = {method: own[side][0] for method, own in laws.items()}
            compiler = Compiler(outcomes)
            claim = GroupClaim(self.formula, outcomes, compiler, compiler.truth_of(self.formula))
            ends.append(claim.chance_under({method: own[side][1] for method, own in laws.items()}))
        return Interval(ends[0].low, ends[-1].high)

    @cached_property
    def _of_one_trial(self) -> GroupClaim:
        return GroupClaim(self.formula, self.outcomes, self.compiler, self.function)

    @cached_property
    def _slopes(self) -> dict[str, int | None]:
        """As `directions`, among scores that are no failures."""
        found: dict[str, set[int | None]] = {method: set() for method in self.outcomes}
        stack: list[tuple[f.Expression, int | None]] = [(self.formula, 1)]
        seen = set(stack)
        while stack:
            node, sign = stack.pop()
            if isinstance(node, f.Beats):
                found[node.winner].add(sign)
                found[node.loser].add(sign and -sign)
            elif isinstance(node, f.Best):
                better = 1 if self.outcomes[node.method].pool.table.maximize else -1
                found[node.method].add(None if node.column else sign and sign * better)
            fresh = {(part, sign and trend and sign * trend) for part, trend in trends(node)} - seen
            seen |= fresh
            stack += fresh
        return {m: own.pop() if len(own) == 1 else None for m, own in found.items()}

    def _laws(self, method: str, sampling: Sampling) -> list[tuple[BestTrials, Law]]:
        """The exact law; or two with rounded scores, against the claim and then for it."""
        outcomes, nodes = self.outcomes[method], list(f.walk(self.formula))
        read = {n.summary for n in nodes if isinstance(n, f.Best) and n.method == method}
        if any(isinstance(n, f.Beats) and method in (n.winner, n.loser) for n in nodes):
            read.add(None)
        if read == {None}:
            return [(outcomes, law_of(sampling, outcomes, exact=True))]
        group = _Group(outcomes, sampling)
        if read == {"median"} and sampling.count:
            laws = group.medians(sampling.count, self._slopes[method])
        elif read == {"mean"}:
            laws = group.means(self._slopes[method])
        else:
            laws = [group.jointly(read)]
        return [group.finished(law) for law in laws]


class _Group:
    """One method's trials, with scores as whole numbers of one unit, and None for a failure."""

    def __init__(self, outcomes: BestTrials, sampling: Sampling) -> None:
        self._outcomes, pool = outcomes, sampling.pool
        self._refusal = Undecided(f"a group of {quoted(pool.method)} can go in too many ways")
        scores = outcomes.values(None)
        assert isinstance(scores, Numbers)
        exact = scores.exact(np.flatnonzero(~scores.missing)).tolist()
        if any(isinstance(score, float) for score in exact):
            raise Undecided(
                f"{quoted(pool.method)} has an infinite score, so it has no mean or median"
            )
        self._unit = math.lcm(*(score.denominator for score in exact))
        self._scores: list[int | None] = [None] * (len(scores) - len(exact))
        self._scores += [int(score * self._unit) for score in exact]
        kinds = np.zeros(len(pool), np.int64) if sampling.count else pool.configuration
        weights: dict[int, Counter[int]] = {}
        for kind, outcome, weight in zip(
            *(x.tolist() for x in (kinds, outcomes.of_trial, sampling.weight)), strict=True
        ):
            if weight:
                weights.setdefault(kind, Counter())[outcome] += weight
        self._draws: _Draws = [(own, sampling.count or 1) for own in weights.values()]
        self._size = sum(times for _, times in self._draws)
        self._total = math.prod(sum(own.values()) ** times for own, times in self._draws)

    def means(self, slope: int | None) -> list[Counter[_Key]]:
        scores = [score for score in self._scores if score is not None] or [0]
        least, width = min(scores), (max(scores) - min(scores)) * self._size
        step = math.gcd(*(score - least for score in scores)) or 1
        if width <= step * MOST_VALUES:
            return [self._sums_on_grid(least, step, 0)]
        draws = self._finishing(lambda score: score)
        try:
            return [self._of_sums(self._combined(draws, 0, int.__add__))]
        except Undecided:
            if not slope:
                raise
        step = -(-width // _ROUNDED_SUMS)
        laws = [self._sums_on_grid(least, step, rounding) for rounding in (0, step - 1)]
        return laws if (slope > 0) == self._outcomes.pool.table.maximize else laws[::-1]

    def medians(self, count: int, slope: int | None) -> list[Counter[_Key]]:
        ((weights, _),) = self._draws
        if len(weights) * (count if count % 2 else len(weights) // 2 + count) <= MOST_VALUES:
            return [self._middles(weights, count)]
        if not slope or count * _ROUNDED_SCORES > MOST_VALUES:
            raise self._refusal
        # Neighbours are joined, least where a median is likely to lie: its law is near logistic.
        places, sizes = zip(*sorted(weights.items()), strict=True)
        shares = (np.cumsum(objects(sizes)) / sum(sizes)).astype(np.float64)
        parts = (np.tanh((shares - 0.5) * 1.7 * count**0.5) * _ROUNDED_SCORES / 2).astype(int)
        joined: dict[int | None, list[int]] = {}
        for place, part in zip(places, parts.tolist(), strict=True):
            joined.setdefault(None if self._scores[place] is None else part, []).append(place)
        return [
            self._middles(
                {own[end]: sum(weights[p] for p in own) for own in joined.values()}, count
            )
            for end in (0, -1)[::slope]
        ]

    def _middles(self, weights: Mapping[int, int], count: int) -> Counter[_Key]:
        """By the laws of the order statistics."""
        places, half = sorted(weights), count // 2
        sums = [0, *accumulate(weights[place] for place in places)]
        ways = [(n, math.comb(count, n)) for n in range(count - half, count + 1)]
        at_most = [sum(w * s**n * (sums[-1] - s) ** (count - n) for n, w in ways) for s in sums]
        masses = Counter({(p, p): at_most[i + 1] - at_most[i] for i, p in enumerate(places)})
        lows = [sums[i + 1] ** half - sums[i] ** half for i in range(len(places))]
        highs = [
            (sums[-1] - sums[i]) ** half - (sums[-1] - sums[i + 1]) ** half
            for i in range(len(places))
        ]
        for i, j in () if count % 2 else combinations(range(len(places)), 2):
            masses[places[i], places[j]] = mass = ways[0][1] * lows[i] * highs[j]
            masses[places[i], places[i]] -= mass
        law: Counter[_Key] = Counter()
        for middle, mass in masses.items():
            law[0, None, self._sum(middle)] += mass
        return law

    def jointly(self, read: set[Any]) -> Counter[_Key]:
        def joined(drawn: tuple[int, ...], outcome: int) -> tuple[int, ...]:
            insort(longer := list(drawn), outcome)
            return tuple(longer)

        level = self._outcomes.pool.level[self._outcomes.example].tolist()
        shares, law = math.lcm(*range(1, self._size + 1)), Counter[_Key]()
        for drawn, mass in self._combined(self._draws, (), joined).items():
            middle = drawn[(self._size - 1) // 2], drawn[self._size // 2]
            mean = self._sum(drawn) if "mean" in read else None
            median = self._sum(middle) if "median" in read else None
            tied = [o for o in drawn if level[o] == level[drawn[-1]]] if None in read else [0]
            for best in tied:
                law[best, mean, median] += mass * shares // len(tied)
        return law

    def finished(self, law: Counter[_Key]) -> tuple[BestTrials, Law]:
        best, sums, middles = zip(*(law := +law), strict=True)
        summaries = {
            "mean": _quotients(sums, self._unit * self._size),
            "median": _quotients(middles, 2 * self._unit),
        }
        pool, columns, example = self._outcomes.pool, self._outcomes.columns, self._outcomes.example
        groups = _Groups(pool, columns, best=example[list(best)], summaries=summaries)
        return groups, Law(objects(list(law.values())), law.total())

    def _sum(self, outcomes: Iterable[int]) -> int | None:
        scores: list[Any] = [self._scores[outcome] for outcome in outcomes]
        return None if None in scores else sum(scores)

    def _finishing(self, value: Callable[[int], int]) -> _Draws:
        """The draws without their failures, by a value of each score."""
        draws = []
        for weights, times in self._draws:
            draws.append((own := Counter[int](), times))
            for outcome, weight in weights.items():
                if (score := self._scores[outcome]) is not None:
                    own[value(score)] += weight
        return draws

    def _sums_on_grid(self, least: int, step: int, rounding: int) -> Counter[_Key]:
        from flint import fmpz_poly  # slow to load

        product = fmpz_poly([1])
        for weights, times in self._finishing(lambda score: (score - least + rounding) // step):
            check_time()
            product *= (
                fmpz_poly([weights.get(k, 0) for k in range(max(weights, default=0) + 1)]) ** times
            )
        masses = enumerate(product.coeffs())
        return self._of_sums(
            {least * self._size + k * step: int(mass) for k, mass in masses if mass}
        )

    def _of_sums(self, masses: Mapping[int, int]) -> Counter[_Key]:
        law = Counter[_Key]({(0, total, None): mass for total, mass in masses.items()})
        law[0, None, None] = self._total - law.total()
        return law

    def _combined(
        self, draws: _Draws, start: Any, joined: Callable[[Any, int], Any]
    ) -> dict[Any, int]:
        masses, room = {start: 1}, MOST_STEPS
        for weights in (own for own, times in draws for _ in range(times)):
            if (room := room - len(masses) * len(weights)) < 0:
                raise self._refusal
            before, masses = masses, {}
            for value, weight in weights.items():
                check_time()
                for state, mass in before.items():
                    after = joined(state, value)
                    masses[after] = masses.get(after, 0) + mass * weight
        if len(masses) > MOST_VALUES:
            raise self._refusal
        return masses


def _quotients(tops: Sequence[int | None], bottom: int) -> Numbers:
    near = np.array([math.nan if top is None else top / bottom for top in tops])
    return Numbers(
        below(near),
        above(near),
        lambda rows: done(objects([Fraction(tops[row] or 0, bottom) for row in rows.tolist()])),
    )
