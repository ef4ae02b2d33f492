"""Proven bounds on least expected costs, found with doubles.

Policy iteration only guesses the bounds. They count once they pass two tests that allow for
rounding: a lower bound exceeds no action's cost plus its expected lower bound, and an upper bound
covers the same sum for each action of a policy that is sure to finish.
"""

from typing import NamedTuple

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.logic.arrays import Floats, Ints, Mask
from modalhpo.worlds.actions import Actions
from modalhpo.worlds.equations import CostEquations
from modalhpo.worlds.graphs import offsets, spans

_TINY, _HUGE = 1e-140, 1e140  # products of two such numbers neither underflow nor overflow
_ROUNDS = 100
_LOOKAHEAD = 20


class Enclosure(NamedTuple):
    low: Floats
    high: Floats
    policy: Ints
    """Sure to finish, at no more than the upper bound."""
    contenders: Mask
    """The actions that the bounds do not rule out as too dear."""


def enclose(actions: Actions, useful: Mask, policy: Ints) -> Enclosure | None:
    """Bounds for the worlds that have useful actions; all others count as costing 0.

    The policy uses only useful actions, and is sure to finish. None if doubles do not suffice.
    """
    game = _RoundedActions(actions, useful)
    costly = actions.cost.positive()[useful]
    if not (_moderate(game.probability) and _moderate(game.cost[costly])):
        return None
    choice = np.searchsorted(game.actions, policy[game.worlds])
    try:
        with np.errstate(all="ignore"):
            choice, values = game.optimum(game.direct(choice), game.cost, game.cost[choice])
            # Charging each step a little less, or more, leaves the room that rounding needs.
            room = 16 * game.rounding * values
            high = game.evaluate(choice, game.cost[choice] + room, values)
            _, low = game.optimum(choice, game.cost - room[game.owner], values)
            least = game.after(low, game.cost) * (1 - game.rounding)
            most = game.after(high, game.cost)[choice] * (1 + game.rounding)
    except np.linalg.LinAlgError:
        return None
    if not (_moderate(low) and _moderate(high)):
        return None
    if not ((low[game.owner] <= least).all() and (most <= high).all()):
        return None
    lows, highs, better = np.zeros(actions.size), np.zeros(actions.size), policy.copy()
    lows[game.worlds], highs[game.worlds] = low, high
    better[game.worlds] = game.actions[choice]
    contenders = useful.copy()
    contenders[game.actions] = least <= high[game.owner]
    return Enclosure(lows, highs, better, contenders)


def _moderate(numbers: Floats) -> bool:
    return bool(((numbers > _TINY) & (numbers < _HUGE)).all())


class _RoundedActions:
    """The useful actions in doubles. Worlds are renumbered, and all finished ones become `size`."""

    def __init__(self, actions: Actions, useful: Mask) -> None:
        self.source, self.actions = actions, np.flatnonzero(useful)
        self.worlds, self.owner = np.unique(actions.world[useful], return_inverse=True)
        self.size = len(self.worlds)
        self.firsts = offsets(self.owner, self.size)[:-1]
        number = np.full(actions.size, self.size)
        number[self.worlds] = np.arange(self.size)
        self.finished = number == self.size
        outcomes = spans(actions.starts, self.actions)
        self.widths = np.diff(actions.starts)[useful]
        self.starts = np.concatenate([[0], np.cumsum(self.widths)])
        self.action = np.repeat(np.arange(len(self.actions)), self.widths)
        self.target = number[actions.target[outcomes]]
        self.probability = actions.probability.doubles()[outcomes]
        self.cost = actions.cost.doubles()[useful]
        # An input is off by under 8 units of 2^-53, and each product and sum adds one.
        self.rounding = (int(self.widths.max()) + 16) * 2.0**-52
        self.mixes = True

    def after(self, values: Floats, cost: Floats) -> Floats:
        """What each action costs, with the values of its outcomes."""
        terms = self.probability * np.append(values, 0.0).take(self.target)
        return cost + np.bincount(self.action, terms)

    def cheapest(self, totals: Floats) -> Ints:
        """For each world, one of its actions with the least total."""
        least = np.full(self.size, np.inf)
        np.minimum.at(least, self.owner, totals)
        best, ties = self.firsts.copy(), np.flatnonzero(totals == least.take(self.owner))
        best[self.owner.take(ties)] = ties
        return best

    def finishing(self, choice: Ints, fallback: Ints) -> Ints:
        """The choice, except where it cannot finish. Sure to finish if the fallback is."""
        steps = self.source.steps_to(self.finished, self.actions[choice])
        return np.where(steps[self.worlds] < 0, fallback, choice)

    def direct(self, fallback: Ints) -> Ints:
        """Heads for the goal. Just any policy may take too long for doubles to tell."""
        steps = self.source.steps_to(self.finished, self.actions)[self.worlds]
        nearest = self.cheapest(self.after(steps.astype(np.float64), np.zeros_like(self.cost)))
        return self.finishing(nearest, fallback)

    def optimum(self, choice: Ints, cost: Floats, values: Floats) -> tuple[Ints, Floats]:
        """Policy iteration, looking several steps ahead in each round."""
        for _ in range(_ROUNDS):
            values = ahead = self.evaluate(choice, cost[choice], values)
            better = choice
            for _ in range(_LOOKAHEAD):
                check_time()
                totals = self.after(ahead, cost)
                best = self.cheapest(totals)
                gains = totals[best] < totals[better] - 4 * self.rounding * np.abs(ahead)
                if better is choice and not gains.any():
                    return choice, values
                better = np.where(gains, best, better)
                ahead = totals[better]
            better = self.finishing(better, choice)
            if (better == choice).all():
                break
            choice = better
        return choice, values

    def evaluate(self, choice: Ints, cost: Floats, guess: Floats) -> Floats:
        """The expected costs of a policy."""
        outcomes = spans(self.starts, choice)
        source = np.repeat(np.arange(self.size), self.widths[choice])
        moves = source, self.target[outcomes], self.probability[outcomes]
        equations = CostEquations(self.size, *moves, self.mixes)
        values = equations.polished(cost, guess, self.rounding)
        self.mixes = equations.mixes
        return values
