"""The least expected cost of reaching a goal with probability 1."""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from modalhpo.logic.arrays import Floats, Ints, Mask, Numbers, Objects
from modalhpo.logic.steps import done
from modalhpo.worlds.actions import Actions, prospects


class LeastCost(ABC):
    """Bounds for all worlds at once, and exact values for those that are asked for."""

    def __init__(
        self, actions: Actions, goal: Mask, policy: Ints, low: Floats, high: Floats
    ) -> None:
        self.actions, self.goal = actions, goal
        self.policy = policy
        """Sure to finish. It is the cheapest from any world whose exact value was asked for."""
        self.numbers = Numbers(low, high, lambda worlds: done(self.exact(worlds)))

    @abstractmethod
    def exact(self, worlds: Ints) -> Objects: ...

    @cached_property
    def doom(self) -> Ints:
        """As in `Prospects`."""
        return prospects(self.actions, self.goal, np.ones(len(self.actions), np.bool_)).doom
