"""The chance of a claim on fresh trials, in every reading of a log.

The audit and the checker both ask here, so they cannot disagree on what is established.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.searches import Pool, SearchFamily
from modalhpo.evidence.bounds import Test, no_test, slopes_of, tests
from modalhpo.evidence.signs import HALF
from modalhpo.evidence.slopes import is_lead

if TYPE_CHECKING:  # it imports Polars, which a theory without data never needs
    from modalhpo.evidence.samples import Reading, Sample

T = TypeVar("T")
ONCE = Fraction(1)
_GROWTHS = [Fraction(quarters * 2**power, 4) for power in range(14) for quarters in (5, 6, 7, 8)]


class Fresh:
    """One claim about some of a sample's pools. Each bound is wrong for at most the share `risk`
    of all logs, whichever reading is the true one."""

    def __init__(
        self, sample: Sample, claim: GroupClaim, grids: frozenset[str] = frozenset()
    ) -> None:
        """`grids` are the methods that run each of their configurations once."""
        self.sample, self.claim, self._grids = sample, claim, grids
        self._claims: dict[Reading, GroupClaim] = {}

    @cached_property
    def readings(self) -> tuple[Reading, ...]:
        outcomes = self.claim.outcomes.values()
        leaders = frozenset(method for method, slope in slopes_of(self.claim).items() if slope >= 0)
        columns = tuple(sorted({column for own in outcomes for column in own.columns}))
        return self.sample.readings(self.logged, leaders, columns, self._grids)

    def claim_in(self, reading: Reading) -> GroupClaim:
        if reading not in self._claims:
            is_same = reading.pools == self.logged
            self._claims[reading] = (
                self.claim if is_same else GroupClaim.of(self.claim.formula, reading.pools)
            )
        return self._claims[reading]

    def family_in(self, reading: Reading, family: SearchFamily) -> SearchFamily:
        pools = {pool.method: pool for pool in reading.pools}
        named = (a for a in family.per_method if a.pool.method in pools)
        return SearchFamily(tuple(replace(a, pool=pools[a.pool.method]) for a in named))

    def at_least(self, family: SearchFamily, risk: Fraction) -> Fraction:
        """For every search in the family."""
        if not slopes_of(self.claim):  # it names no method, so no trial matters
            return Fraction(self.claim.chance(family.plain).low)
        return min(test.bound() for test in self._tests(family, risk, self.readings))

    def is_usual(
        self,
        family: SearchFamily,
        risk: Fraction,
        readings: Iterable[Reading] | None = None,
        growth: Fraction = ONCE,
    ) -> bool:
        """Whether `at_least` is above 1/2, without the search for its value."""
        found = self._tests(family, risk, readings or self.readings, growth)
        return all(test.exceeds(HALF) for test in found)

    def growth_needed(self, family: SearchFamily, risk: Fraction) -> Fraction | None:
        """An estimate: how many times as long a log like this one must be for `is_usual`."""

        def suffices(growth: Fraction) -> bool:
            return self.is_usual(family, risk, growth=growth)

        if not suffices(_GROWTHS[-1]):
            return None
        return _GROWTHS[bisect_left(_GROWTHS, True, key=suffices)]

    def tests_in(self, reading: Reading, family: SearchFamily, risk: Fraction) -> list[Test]:
        """Those behind `at_least`, for a certificate to redo."""
        return list(self._tests(family, risk, [reading]))

    def is_capped(self, reading: Reading) -> bool:
        """Reruns of given configurations cannot show that a lead survives other tuning."""
        asked = self.sample.selection.about == "configurations"
        return reading.about == "configurations" and not asked and self._is_lead

    @cached_property
    def _is_lead(self) -> bool:
        return is_lead(self.claim.formula)

    @cached_property
    def logged(self) -> tuple[Pool, ...]:
        return tuple(own.pool for own in self.claim.outcomes.values())

    def _tests(
        self,
        family: SearchFamily,
        risk: Fraction,
        readings: Iterable[Reading],
        growth: Fraction = ONCE,
    ) -> Iterator[Test]:
        grids = [pool for pool in self.logged if pool.method in self._grids]
        # A grid that lost trials could have lost points.
        if any((drawn := self.sample.draws(pool)).independent < drawn.logged for pool in grids):
            yield no_test(risk)
        for reading in readings:
            if not reading.pools or (family.is_free and self.is_capped(reading)):
                yield no_test(risk)
            else:
                yield from tests(
                    self.family_in(reading, family), self.claim_in(reading), risk, growth
                )


def holm(
    questions: Sequence[T], is_established: Callable[[T, Fraction], bool], risk: Fraction
) -> Fraction:
    """The level at which to test each question, so that all of them together keep the risk.

    Each one that is established leaves its share to the rest.
    """
    left = list(questions)
    while len(left) > 1:
        level, before = risk / len(left), len(left)
        left = [question for question in left if not is_established(question, level)]
        if len(left) == before:
            break
    return risk / max(len(left), 1)
