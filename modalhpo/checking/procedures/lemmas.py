"""What follows from the claims' logic alone, whatever the searches and the data."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations, permutations, product

from modalhpo.chances.demons import BeliefRule
from modalhpo.chances.goals import Goal, HonestRun, State
from modalhpo.logic.diagrams import FALSE, Diagrams
from modalhpo.logic.formulas import Beats, Compare, Formula, Variable, walk
from modalhpo.solver.obligation import Fact, lemma
from modalhpo.solver.working import of, ordered

MOST_RELATED = 12
"""Prices, chances or `beats` that are compared in pairs."""
_MOST_CLAIMS = 6


class Entailment:
    """Which claims exclude each other in one group."""

    def __init__(self, diagrams: Diagrams, formulas: Sequence[Formula]) -> None:
        self._diagrams = diagrams
        contests = {diagrams.truth_of(n): n for n in walk(*formulas) if isinstance(n, Beats)}
        laws = []
        for (a, one), (b, other) in permutations(list(contests.items())[:MOST_RELATED], 2):
            sides = other.winner, other.loser
            if (one.winner, one.loser) == sides and one.margin >= other.margin:
                laws.append(-diagrams.conjunction([a, -b]))
            elif (one.loser, one.winner) == sides and one.margin + other.margin >= 0:
                laws.append(-diagrams.conjunction([a, b]))
        self._laws = diagrams.conjunction(laws)
        self.exclusive = cache(self._exclusive)

    def _exclusive(self, claim: int, other: int) -> bool:
        return self._diagrams.conjunction([self._laws, claim, other]) == FALSE

    def is_possible(self, claims: Sequence[int], state: State) -> bool:
        """Whoever believes a claim believes all that it implies."""
        return not any(
            self.exclusive(sign * claim, -side * other)
            for claim, sign in zip(claims, state, strict=True)
            if sign
            for other, found in zip(claims, state, strict=True)
            for side in (1, -1)
            if side != found
        )

    def serves(self, goal: Goal, other: Goal) -> bool:
        """Whether each log that meets the goal is known to meet the other too."""
        claims = sorted({abs(claim) for claim in goal.claims + other.claims})

        def meets(state: State, aim: Goal) -> bool:
            own = (state[claims.index(abs(c))] * (1 if c > 0 else -1) for c in aim.claims)
            return tuple(own) in aim.states

        return len(claims) <= _MOST_CLAIMS and not any(
            meets(state, goal) and not meets(state, other) and self.is_possible(claims, state)
            for state in product((1, 0, -1), repeat=len(claims))
        )


def lemmas(
    prices: Mapping[str, Goal],
    chances: Mapping[str, int],
    runs: Mapping[str, HonestRun],
    rule: BeliefRule,
    entailment: Entailment,
) -> Iterator[Fact]:
    for name, other in permutations(list(prices)[:MOST_RELATED], 2):
        goal, wider = prices[name], prices[other]
        # A stopping rule ends the runs about two claims at different times.
        is_alike = abs(goal.claims[0]) == abs(wider.claims[0]) and not wider.is_one_belief
        if is_alike if rule.boundary else entailment.serves(goal, wider):
            order = Compare("<=", Variable(other), Variable(name))
            yield lemma("wider_goal", order, "a log that meets one goal meets the other")
    for (name, run), (other, rival) in combinations(list(runs.items())[:MOST_RELATED], 2):
        own = run.rule
        is_two_sided = not own.boundary.only if own.boundary else 2 * own.agree > own.groups
        if is_two_sided and rival == HonestRun(-run.claim, own):
            total = ordered("<=", of("+", Variable(name), Variable(other)), 1)
            yield lemma("exclusive", total, "no run believes both a claim and its opposite")
    names = list(chances)[:MOST_RELATED]
    for pair, signs in product(combinations(names, 2), product((1, -1), repeat=2)):
        sides = list(zip(pair, signs, strict=True))
        if entailment.exclusive(*(sign * chances[name] for name, sign in sides)):
            chance = (Variable(n) if sign > 0 else of("-", 1, Variable(n)) for n, sign in sides)
            total = ordered("<=", of("+", *chance), 1)
            yield lemma("exclusive", total, "no group meets both of these")
