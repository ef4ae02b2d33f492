"""A stopping rule's condition, evaluated at every tally that a run can come to."""

from functools import lru_cache

import numpy as np

from modalhpo.base.errors import Span
from modalhpo.chances.boundaries import AGAINST, FOR, GOES_ON, NEITHER, Boundary
from modalhpo.language.theory import Stopping
from modalhpo.logic.arrays import Column, Ints, Mask, Numbers
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name
from modalhpo.worlds.kripke import KripkeModel
from modalhpo.worlds.reading import require_defined
from modalhpo.worlds.semantics import WorldSemantics


class _Tallies(KripkeModel):
    """Each world is some wins and losses."""

    def __init__(self, wins: Ints, losses: Ints) -> None:
        super().__init__(len(wins), {}, None, in_k=True)
        self._counts = {"wins": wins, "losses": losses, "groups": wins + losses}

    def column(self, name: str, span: Span | None) -> Column:
        return Numbers.logged(self._counts[name].astype(np.float64))

    def find(self, world: Name) -> int:
        raise TypeError("tallies have no names")

    def name(self, world: int) -> str:
        return (
            f"wins = {self._counts['wins'][world]:,} and losses = {self._counts['losses'][world]:,}"
        )

    def described(self, world: int) -> str:
        return self.name(world)


def evaluated(condition: Formula, wins: Ints, losses: Ints) -> WorldSemantics:
    semantics = WorldSemantics(_Tallies(wins, losses))
    semantics.truth_of(condition)
    return semantics


@lru_cache(maxsize=8)
def boundary_of(rule: Stopping) -> Boundary:
    """A term with no value is an error only at a tally where some run reads it."""
    gaps = []

    def holds(wins: Ints, losses: Ints) -> Mask:
        semantics = evaluated(rule.condition, wins, losses)
        gaps.append(bool(semantics.gaps))
        return semantics.truth_of(rule.condition)

    boundary = Boundary.of(holds, rule.within, rule.only, rule.condition.span)
    if any(gaps):  # the tallies of a rule with two sides are the same when exchanged
        seen = np.array(list(boundary.tallies(GOES_ON, FOR, AGAINST, NEITHER)))[1:]
        semantics = evaluated(rule.condition, *seen.T)
        require_defined(semantics, rule.condition, semantics.alive)
    return boundary
