"""A procedure as a plain list of worlds: each sequence of groups is one."""

import math
from fractions import Fraction
from functools import cache
from itertools import product


class Reader:
    def __init__(self, holds, within, only):
        self.holds, self.within, self.only = holds, within, only

    def ending(self, seen):
        """1 for the claim, -1 for its negation, 0 for neither, and None while the run goes on."""
        wins, losses = sum(seen), len(seen) - sum(seen)
        one, other = self.holds(wins, losses), not self.only and self.holds(losses, wins)
        if seen and (one or other):
            return "both" if one and other else 1 if one else -1
        return 0 if len(seen) == self.within else None

    def runs(self, seen=()):
        if (ending := self.ending(seen)) is not None:
            return [(seen, ending)]
        return self.runs((*seen, 1)) + self.runs((*seen, 0))

    def chance(self, q, wanted):
        return sum(likelihood(seen, q) for seen, ending in self.runs() if ending in wanted)

    def cost(self, q, wanted, demon):
        """In groups."""
        if demon == "cherry_picks":
            return self._picking(q, wanted)
        attempts = self._attempts((), q, wanted, demon == "abandons")
        return min((draws / chance for chance, draws in attempts if chance), default=math.inf)

    def reach(self, searches, wanted, demon, budget):
        """`searches` are pairs of a group's cost and its chance. Cherries come from one only."""
        if demon == "cherry_picks":
            ((cost, q),) = searches
            pools = product((0, 1), repeat=int(budget // cost))
            return sum(likelihood(p, q) for p in pools if self._serves(sum(p), p.count(0), wanted))

        @cache
        def fresh(left):
            return max(draw(search, (), left) for search in searches)

        def draw(search, seen, left):
            cost, q = search
            if left < cost:
                return 0
            won, lost = (after(search, (*seen, x), left - cost) for x in (1, 0))
            return q * won + (1 - q) * lost

        @cache
        def after(search, seen, left):
            if (ending := self.ending(seen)) is not None:
                return 1 if ending in wanted else fresh(left)
            return max(draw(search, seen, left), fresh(left) if demon == "abandons" else 0)

        return fresh(budget)

    def _attempts(self, seen, q, wanted, abandons):
        """The chance and the expected groups of every policy that no other betters in both."""
        if (ending := self.ending(seen)) is not None:
            return [(Fraction(ending in wanted), 0)]
        sides = (self._attempts((*seen, x), q, wanted, abandons) for x in (1, 0))
        found = {
            (q * a + (1 - q) * c, 1 + q * b + (1 - q) * d) for (a, b), (c, d) in product(*sides)
        }
        kept = []
        for chance, draws in sorted(
            found | ({(0, 0)} if abandons and seen else set()), key=lambda a: (a[1], -a[0])
        ):
            if not kept or chance > kept[-1][0]:
                kept.append((chance, draws))
        return kept

    def _serves(self, wins, losses, wanted):
        ends = (seen for seen, ending in self.runs() if ending in wanted)
        return any(sum(seen) <= wins and seen.count(0) <= losses for seen in ends)

    def _picking(self, q, wanted):
        @cache
        def wait(wins, losses):
            if self._serves(wins, losses, wanted):
                return 0
            moves = [(q, wins + 1, losses), (1 - q, wins, losses + 1)]
            moves = [(p, w, n) for p, w, n in moves if p and max(w, n) <= self.within]
            if not moves:
                return math.inf
            return (1 + sum(p * wait(w, n) for p, w, n in moves)) / sum(p for p, _, _ in moves)

        return wait(0, 0)


def likelihood(seen, q):
    return q ** sum(seen) * (1 - q) ** seen.count(0)


def tail(draws, least, q):
    return sum(likelihood(s, q) for s in product((0, 1), repeat=draws) if sum(s) >= least)
