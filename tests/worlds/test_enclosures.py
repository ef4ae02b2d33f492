"""Bounds in doubles count only once they have passed their tests."""

from fractions import Fraction
from itertools import count

import numpy as np
import pytest
from flint import fmpq

from modalhpo.worlds import enclosures
from modalhpo.worlds.policies import CyclicCost
from modalhpo.worlds.refinement import MarkovChain, refined_costs
from modalhpo.worlds.tables import from_arrays


def test_an_upper_bound_that_is_too_low_is_refused(monkeypatch):
    """The cost is 0.1. Only the upper bound, which follows the first search, is spoiled."""
    optimum, evaluate, searches = (
        enclosures._RoundedActions.optimum,
        enclosures._RoundedActions.evaluate,
        count(),
    )

    def search(*given):
        monkeypatch.setattr(enclosures._RoundedActions, "evaluate", evaluate)
        found = optimum(*given)
        if next(searches) == 0:
            monkeypatch.setattr(
                enclosures._RoundedActions, "evaluate", lambda *_: np.array([0.1 - 1e-14])
            )
        return found

    monkeypatch.setattr(enclosures._RoundedActions, "optimum", search)
    table = {"world": [0, 0], "target": [0, 1], "weight": [9, 1], "cost": [0.01, 0.01]}
    actions = from_arrays(2, {}, {}, table, False).actions

    assert enclosures.enclose(actions, np.array([True]), np.array([0, -1])) is None


@pytest.mark.parametrize("cost", [Fraction(1, 10**200), Fraction(10**200)], ids=["tiny", "huge"])
def test_doubles_are_not_trusted_with_one_extreme_cost(cost):
    table = {"world": [0, 1], "target": [2, 2], "cost": [Fraction(1), cost]}
    actions = from_arrays(3, {}, {}, table, False).actions

    assert enclosures.enclose(actions, np.array([True, True]), np.array([0, 1, -1])) is None
    assert CyclicCost(actions, np.arange(3) == 2, 0).exact(np.arange(3)).tolist() == [1, cost, 0]


def test_a_free_chain_costs_nothing():
    half = fmpq(1, 2)

    assert refined_costs(MarkovChain([{1: half}, {0: half}], [half] * 2, [fmpq(0)] * 2)) == [0, 0]
