"""The same questions put to stormpy, from the arrays that `modalhpo.Model` takes."""

import math
from decimal import Decimal
from fractions import Fraction

import numpy as np
import stormpy
from stormpy.datastructures import BitVector, SparseMatrixBuilder
from stormpy.models import (
    SparseDtmc,
    SparseMdp,
    SparseModelComponents,
    SparseRewardModel,
    StateLabeling,
)


def _labels(size, flags):
    labels = StateLabeling(size)
    for name, flag in {"init": np.arange(size) == 0, **flags}.items():
        labels.add_label(name)
        labels.set_states(name, BitVector(size, np.flatnonzero(flag).tolist()))
    return labels


def truths(successors, flags, formula):
    """Where a PCTL formula is true. Each row of `successors` is sorted and has no repeats."""
    size, width = successors.shape
    builder = SparseMatrixBuilder[float](rows=size, columns=size, entries=size * width)
    rows = np.repeat(np.arange(size), width).tolist()
    builder.add_next_values(rows, successors.ravel().tolist(), [1 / width] * len(rows), [])
    parts = SparseModelComponents[float](builder.build(), _labels(size, flags))
    result = stormpy.model_checking(SparseDtmc[float](parts), stormpy.parse_property(formula))
    return np.array(list(result.get_truth_values_vector()), dtype=np.int64)


def exact_model(size, goal, actions):
    """Outcomes are sorted by action and target, and actions by world. Every world has one."""
    action, weight = actions["action"], actions["weight"]
    first = np.unique(action, return_index=True)[1]
    total = np.add.reduceat(weight, first)[action]
    pairs = list(zip(weight.tolist(), total.tolist(), strict=True))
    chance = {pair: stormpy.Rational("{}/{}".format(*pair)) for pair in set(pairs)}
    builder = SparseMatrixBuilder[stormpy.Rational](
        rows=len(first),
        columns=size,
        entries=len(action),
        has_custom_row_grouping=True,
        row_groups=size,
    )
    groups = np.searchsorted(actions["world"][first], np.arange(size)).tolist()
    chances = [chance[pair] for pair in pairs]
    builder.add_next_values(action.tolist(), actions["target"].tolist(), chances, groups)
    prices = actions["cost"][first].tolist()
    price = {cost: stormpy.Rational(cost) for cost in set(prices)}
    costs = SparseRewardModel[stormpy.Rational](None, [price[cost] for cost in prices])
    labels = _labels(size, {"goal": goal})
    parts = SparseModelComponents[stormpy.Rational](builder.build(), labels, {"cost": costs})
    return SparseMdp[stormpy.Rational](parts)


def least_costs(model, worlds):
    result = stormpy.model_checking(model, stormpy.parse_property('Rmin=? [F "goal"]'))
    values = (result.get_value(world) for world in worlds)
    return [math.inf if stormpy.numbers.is_infinity(v) else _fraction(v) for v in values]


def within_budget(holds, groups, abandons, draws):
    """The best chance that a stopping rule believes a claim of chance 1/2, within so many draws.

    World 0 is the start, 1 is the belief, and the others are the tallies at which a run goes on.
    """
    worlds, tallies, entries, firsts, costs = {(0, 0): 0}, [(0, 0), None], [], [], []

    def after(wins, losses):
        if believed[wins][losses] or believed[losses][wins] or wins + losses == groups:
            return int(believed[wins][losses])
        if (wins, losses) not in worlds:
            worlds[wins, losses] = len(tallies)
            tallies.append((wins, losses))
        return worlds[wins, losses]

    believed = holds(*np.indices((groups + 1, groups + 1))).tolist()
    for world, tally in enumerate(tallies):
        firsts.append(len(costs))
        ends = {after(tally[0] + 1, tally[1]), after(tally[0], tally[1] + 1)} if tally else {1}
        entries += [(len(costs), end, 1 / len(ends)) for end in sorted(ends)]
        costs.append(1.0)
        if abandons and world > 1:
            entries.append((len(costs), 0, 1.0))
            costs.append(0.0)
    size = len(tallies)
    builder = SparseMatrixBuilder[float](
        rows=len(costs),
        columns=size,
        entries=len(entries),
        has_custom_row_grouping=True,
        row_groups=size,
    )
    builder.add_next_values(*map(list, zip(*entries, strict=True)), firsts)
    labels, rewards = (
        _labels(size, {"goal": np.arange(size) == 1}),
        SparseRewardModel[float](None, costs),
    )
    model = SparseMdp[float](
        SparseModelComponents[float](builder.build(), labels, {"cost": rewards})
    )
    formula = stormpy.parse_property(f'Pmax=? [F{{"cost"}}<={draws} "goal"]')
    return stormpy.model_checking(model, formula, only_initial_states=True).get_value(0)


def _fraction(rational):
    """Through `Decimal`, since `int` refuses long texts."""
    return Fraction(*(int(Decimal(part)) for part in str(rational).split("/")))
