import math
from dataclasses import replace
from fractions import Fraction
from random import Random

import numpy as np
import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.games import ACYCLIC, SHAPES, game
from modalhpo import Model
from modalhpo.logic.numbers import logged
from modalhpo.worlds import acyclic, enclosures, equations, reaching
from modalhpo.worlds.elimination import exact_costs
from modalhpo.worlds.policies import CyclicCost
from modalhpo.worlds.refinement import MarkovChain, refined_costs
from modalhpo.worlds.tables import from_arrays
from modalhpo.worlds.written import from_written
from tests.worlds.reference import Reference, random_model, seeds


def assert_enclosed(least, values):
    for low, value, high in zip(least.numbers.low, values, least.numbers.high, strict=True):
        assert logged(low) <= value <= logged(high)


def assert_least(least, model, random):
    """Its bounds, exact values and policy agree with every policy tried in turn."""
    reference = Reference(model)
    names = frozenset(np.array(reference.everything)[least.goal])
    expected = list(reference.costs(names).values())
    assert_enclosed(least, expected)
    for world in random.sample(range(len(expected)), len(expected)):
        assert least.numbers.at(world) == expected[world]
    policy = {
        name: reference.actions[name][action - least.actions.firsts[world]]
        for world, name in enumerate(reference.everything)
        if (action := least.policy[world]) >= 0
    }
    assert list(reference.policy_costs(policy, names).values()) == expected


def random_goal(model, random):
    return np.array([random.random() < 0.15 for _ in range(len(model.worlds) - 1)] + [True])


@settings(max_examples=200)
@given(seeds, st.sampled_from([0, 1000]))  # with bounds first, and without
def test_costs_agree_with_every_policy_tried_in_turn(seed, few_actions):
    model = random_model(random := Random(seed))
    least = CyclicCost(from_written(model).actions, random_goal(model, random), few_actions)
    assert_least(least, model, random)


ARITHMETIC = [{}, {"SHORT_BITS": -1}, {"MOST_UNIT": 0}]  # short integers, long ones, fractions


@settings(max_examples=150)
@given(seeds, st.sampled_from(ARITHMETIC), st.sampled_from([0, 0, 139, 400, -320]))
def test_so_do_costs_without_cycles(seed, limits, power):
    model = random_model(random := Random(seed), 6)
    level = [*random.sample(range(len(model.worlds) - 1), len(model.worlds) - 1), 9]
    onward = [
        action._replace(cost=action.cost * Fraction(10) ** power)
        for action in model.actions
        if set(action.targets) == {action.world}
        or all(level[target] > level[action.world] for target in action.targets)
    ]
    model = replace(model, actions=onward)
    with pytest.MonkeyPatch.context() as patch:
        for name, limit in limits.items():
            patch.setattr(acyclic, name, limit)
        least = acyclic.acyclic_cost(from_written(model).actions, random_goal(model, random))
        assert_least(least, model, random)


@pytest.mark.parametrize("shape", ACYCLIC)
def test_one_pass_agrees_with_policy_iteration(monkeypatch, shape):
    goal, table = game(shape, 150)
    actions, worlds = from_arrays(150, {}, {}, table, False).actions, np.arange(150)
    expected = CyclicCost(actions, goal, 10**9).exact(worlds).tolist()
    for bits in (3000, -1):
        monkeypatch.setattr(acyclic, "SHORT_BITS", bits)
        least = acyclic.acyclic_cost(actions, goal)
        assert_enclosed(least, expected)
        assert least.exact(worlds).tolist() == expected


@settings(max_examples=40)
@given(seeds)
def test_random_games_agree_with_stormpy(seed):
    pytest.importorskip("stormpy")
    from benchmarks import storm

    random = np.random.default_rng(seed)
    size = int(random.integers(5, 60))
    world = np.repeat(np.arange(size), random.integers(1, 4, size))
    traps = random.random(size) < random.choice([0, 0.1])
    ends = [
        [w] if traps[w] else sorted(set(random.integers(0, size, random.integers(1, 4))))
        for w in world
    ]
    action = np.repeat(np.arange(len(world)), [len(own) for own in ends])
    actions = {
        "world": world[action],
        "action": action,
        "target": np.concatenate(ends),
        "weight": random.integers(1, 9, len(action)),
        "cost": random.choice([0, 0, 1, 3, 7], len(world))[action],
    }
    goal = np.arange(size) >= size - 2
    expected = storm.least_costs(storm.exact_model(size, goal, actions), range(size))
    least = CyclicCost(from_arrays(size, {}, {}, actions, False).actions, goal, 0)
    assert_enclosed(least, expected)
    assert least.exact(np.arange(size)).tolist() == expected


@pytest.mark.parametrize("shape", SHAPES)
def test_bounds_are_tight_and_change_no_exact_value(monkeypatch, shape):
    monkeypatch.setattr(equations, "_MOST_DENSE", 0)
    goal, table = game(shape, 200)
    actions, worlds = from_arrays(200, {}, {}, table, False).actions, np.arange(200)
    bounded, expected = CyclicCost(actions, goal), CyclicCost(actions, goal, 10**9).exact(worlds)
    assert_enclosed(bounded, expected)
    assert (bounded.numbers.high - bounded.numbers.low <= 1e-9 * bounded.numbers.low).all()
    assert bounded.exact(worlds).tolist() == expected.tolist()


@settings(max_examples=15)
@given(seeds)
def test_free_loops_do_not_spoil_the_bounds(seed):
    goal, table = game("tangle", 60, seed)
    ends = np.random.default_rng(seed).integers(0, 60, (2, 25))
    free = {"world": ends.ravel(), "target": ends[::-1].ravel(), "action": 1000 + np.arange(50)}
    free |= {"weight": np.ones(50), "cost": np.zeros(50)}
    table = {name: np.r_[table[name], free[name]] for name in table}
    actions, worlds = from_arrays(60, {}, {}, table, False).actions, np.arange(60)
    bounded, expected = CyclicCost(actions, goal, 0), CyclicCost(actions, goal, 10**9).exact(worlds)
    assert_enclosed(bounded, expected)
    assert (bounded.numbers.high - bounded.numbers.low <= 1e-9 * bounded.numbers.low).all()
    assert (actions.steps_to(goal, bounded.policy[bounded.policy >= 0]) >= 0).all()
    assert bounded.exact(worlds).tolist() == expected.tolist()


@pytest.mark.parametrize("factor", [1 - 1e-9, 1 + 1e-9])
def test_a_wrong_guess_is_never_taken_for_a_bound(monkeypatch, factor):
    evaluate = enclosures._RoundedActions.evaluate
    monkeypatch.setattr(
        enclosures._RoundedActions, "evaluate", lambda *given: factor * evaluate(*given)
    )
    goal, table = game("tangle", 60)
    least = CyclicCost(from_arrays(60, {}, {}, table, False).actions, goal)
    assert set(least.numbers.high) == {0, math.inf}


@settings(max_examples=60)
@given(seeds, st.sampled_from([Fraction(0), Fraction(7, 3), math.inf]))
def test_bounds_on_reach_enclose_its_exact_value(seed, budget):
    model = random_model(random := Random(seed))
    chances = reaching.best_chances(from_written(model).actions, random_goal(model, random), budget)
    exact = chances.exact(np.arange(len(chances)))
    for low, value, high in zip(chances.low, exact, chances.high, strict=True):
        assert logged(low) <= value <= logged(high) <= logged(low) + 1e-9


def test_reach_is_enclosed_where_many_worlds_repeat_free_actions():
    goal, actions = game("tangle", 6000)
    assert Model.from_arrays(6000, {"goal": goal}, actions=actions).check("reach(goal, 3) < 1", 0)


def test_a_free_loop_that_doubles_cannot_settle_is_solved_exactly():
    actions = {"world": [0] * 3, "target": [0, 1, 2], "weight": [10**9, 1, 2], "cost": [0] * 3}
    model = Model.from_arrays(3, {"goal": [False, True, False]}, actions=actions)
    assert model.value("reach(goal, 0)", 0) == Fraction(1, 3)


def tangled_chain(seed, size, scale):
    random, chain = Random(seed), MarkovChain([], [], [])
    for state in range(size):
        weights = {to: random.randint(1, 9) for to in random.sample(range(size), 4) if to != state}
        ending = random.randint(1, 3)
        total = sum(weights.values()) + ending + random.randint(0, 1)
        chain.moves.append({to: fmpq(weight, total) for to, weight in weights.items()})
        chain.ending.append(fmpq(ending, total))
        chain.cost.append(scale * fmpq(random.randint(0, 5), 3))
    return chain


@settings(max_examples=6)
@given(seeds)
@pytest.mark.parametrize("scale", [fmpq(1), fmpq(10**400, 7), fmpq(1, 10**400)])
def test_each_exact_solver_agrees_with_dense_algebra(scale, seed):
    chain = tangled_chain(seed, 70, scale)
    matrix = fmpq_mat(70, 70)
    for state, row in enumerate(chain.moves):
        matrix[state, state] = sum(row.values(), chain.ending[state])
        for target, chance in row.items():
            matrix[state, target] = -chance
    expected = matrix.solve(fmpq_mat(70, 1, chain.cost)).entries()
    assert refined_costs(chain) == expected
    assert exact_costs(chain) == expected


def test_a_tie_with_the_budget_is_settled_in_a_large_tangle():
    size, random = 3000, np.random.default_rng(1)
    target = np.c_[random.integers(0, size, (size, 3)), np.full(size, size)].ravel()
    actions = {
        "world": np.repeat(np.arange(size), 4),
        "target": target,
        "probability": np.tile([0.3, 0.3, 0.1, 0.3], size),
    }
    model = Model.from_arrays(size + 1, {"done": np.arange(size + 1) == size}, actions=actions)
    assert model.check("done or cost(done) == 10/3")
    assert not model.check("<10/3 - 1e-40> done", 0)


def walk(size, **values):
    """A fair walk that stays put at 0 and is over at `size`."""
    world = np.repeat(np.arange(size), 2)
    target = np.maximum(world + np.tile([-1, 1], size), 0)
    actions = {"world": world, "target": target, "weight": np.ones(2 * size, dtype=int)}
    return Model.from_arrays(size + 1, {"x": np.arange(size + 1)}, actions=actions | values)


def test_a_long_walk_has_its_known_cost():
    model = walk(3000)
    assert model.check("cost(x == 3000) == 3000 * 3001 - x * (x + 1)")
    assert model.check("x < 3000 and x > 0 -> cost(x == 0) == inf")


def test_costs_beyond_doubles_stay_exact():
    assert walk(80, cost=[Fraction(10**400)] * 160).value("cost(x == 80)", 0) == 6480 * 10**400
    uphill = walk(400, weight=[9, 1] * 400)
    assert uphill.value("cost(x == 400)", 0) == sum(
        Fraction(10 * (9**n - 1), 8) for n in range(1, 401)
    )


def test_a_large_model_shows_close_bounds():
    bounds = walk(600).show("cost(x == 600)", 0)
    assert 360_599.99 < bounds.lower <= 360_600 <= bounds.upper < 360_600.01


def test_a_time_limit_ends_in_unknown():
    goal, actions = game("tangle", 2000)
    model = Model.from_arrays(2000, {"goal": goal}, actions=actions)
    assert model.check("<5> goal", timeout=0).verdict == "unknown"
