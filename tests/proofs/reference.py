"""The plain semantics that the provers answer to."""

import itertools
import math
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np

from modalhpo.checking.proofs import prove, validate
from modalhpo.language.theories import parse_theory
from modalhpo.logic import formulas as f
from modalhpo.logic.numbers import ORDERS, calculate

LOGICS = ("K", "KD", "KT", "S4", "KD45", "S5")


def proved(text):
    """The finding for the last statement of a theory."""
    statement = parse_theory(text).statements[-1]
    validate(statement)
    return prove(statement)


class Models(NamedTuple):
    """Many Kripke models at once. Axis 0 is the model."""

    flags: dict
    relations: dict


def in_logic(logic, arrows):
    reflexive = np.einsum("mww->mw", arrows).all(axis=1)
    serial = arrows.any(axis=2).all(axis=1)
    transitive = ~(arrows @ arrows & ~arrows).any(axis=(1, 2))
    euclidean = ~(arrows.transpose(0, 2, 1) @ arrows & ~arrows).any(axis=(1, 2))
    return {
        "K": np.full(len(arrows), True),
        "KD": serial,
        "KT": reflexive,
        "S4": reflexive & transitive,
        "KD45": serial & transitive & euclidean,
        "S5": reflexive & euclidean,
    }[logic]


@cache
def small_models(logic, size, most=6000):
    """Every model over p, q, a and b, or a fixed sample where there are too many."""
    bits = np.array(list(itertools.product((False, True), repeat=size * size)))
    frames = bits.reshape(-1, size, size)
    frames = frames[in_logic(logic, frames)]
    sets = np.array(list(itertools.product((False, True), repeat=size)))
    shape = len(sets), len(sets), len(frames), len(frames)
    picks = np.random.default_rng(0).choice(math.prod(shape), min(most, math.prod(shape)), False)
    p, q, a, b = np.unravel_index(picks, shape)
    return Models({"p": sets[p], "q": sets[q]}, {"a": frames[a], "b": frames[b]})


def as_models(written):
    names = list(written.worlds)
    flags = {
        flag: np.array([[values.get(flag, False) for values in written.worlds.values()]])
        for flag in "pq"
    }
    relations = {}
    for relation, groups in written.relations.items():
        relations[relation] = np.zeros((1, len(names), len(names)), dtype=bool)
        for group in groups:
            for source, target in itertools.product(group.sources, group.targets):
                relations[relation][0, source, target] = True
    return Models(flags, relations)


def truth(models, formula, alive=None):
    if alive is None:
        alive = np.ones_like(models.flags["p"])

    def of(part):
        return truth(models, part, alive)

    def some(arrows, where):
        return (arrows & (where & alive)[:, None, :]).any(axis=2)

    match formula:
        case f.Truth(value):
            return np.full_like(alive, value)
        case f.Atom(name):
            return models.flags[name]
        case f.Not(body):
            return ~of(body)
        case f.And(parts):
            return np.all([of(part) for part in parts], axis=0)
        case f.Or(parts):
            return np.any([of(part) for part in parts], axis=0)
        case f.Implies(left, right):
            return ~of(left) | of(right)
        case f.Iff(left, right):
            return of(left) == of(right)
        case f.Box(relation, body):
            return ~some(models.relations[relation], ~of(body))
        case f.Diamond(relation, body):
            return some(models.relations[relation], of(body))
        case f.Announce(announced, body):
            return ~of(announced) | truth(models, body, alive & of(announced))
        case f.Common(relations, body):
            arrows = np.any([models.relations[name] for name in relations], axis=0)
            doubts = some(arrows, ~of(body))
            for _ in range(alive.shape[1]):
                doubts = doubts | some(arrows, doubts)
            return ~doubts


class Game(NamedTuple):
    """A model of the demon's logic. World 0 is the start."""

    flags: list
    actions: list
    """For each world, its costs and chances. Erasing is among them."""
    grounds: list
    """For each world, sets of worlds. Whatever is true throughout one of them is believed."""
    budgets: dict


def random_game(random):
    worlds = range(random.choice([2, 3, 3, 4]))

    def action(world):
        """Most lead one step on, so that long ways are common."""
        target = (world + 1) % len(worlds) if random.random() < 0.6 else random.choice(worlds)
        other = random.choice([w for w in worlds if w != target])
        chance = Fraction(random.choice([1, 2, 2, 3, 4, 4, 4, 4]), 4)
        chances = {target: chance} | ({other: 1 - chance} if chance < 1 else {})
        return Fraction(random.choice([0, 1, 1, 2])), chances

    def grounds():
        chosen = []
        for _ in range(random.randint(0, 3)):
            ground = set(random.sample(worlds, random.randint(1, len(worlds))))
            chosen += [ground] * all(ground & other for other in chosen)
        return chosen

    erase = Fraction(0), {0: Fraction(1)}
    return Game(
        [{flag for flag in "pq" if random.random() < (0.4 if w else 0.2)} for w in worlds],
        [[erase, *(action(w) for _ in range(random.choice([0, 1, 1, 2])))] for w in worlds],
        [grounds() for _ in worlds],
        {name: Fraction(random.choice([0, 2, 2, 3, 4, 8]), 2) for name in "ts"},
    )


def policy_costs(policy, goal):
    """By Gauss-Jordan elimination, over the worlds from which the policy is sure to finish."""
    worlds = range(len(policy))
    hopeful = set(goal)
    for _ in worlds:
        hopeful |= {w for w in worlds if hopeful & policy[w][1].keys()}
    sure = set(hopeful)
    for _ in worlds:
        sure = {w for w in sure if w in goal or policy[w][1].keys() <= sure}
    rest = sorted(sure - goal)
    rows = [
        [(v == w) - policy[w][1].get(v, Fraction(0)) for v in rest] + [policy[w][0]] for w in rest
    ]
    for i in range(len(rest)):
        pivot = [x / rows[i][i] for x in rows[i]]
        rows = [[x - row[i] * y for x, y in zip(row, pivot, strict=True)] for row in rows]
        rows[i] = pivot
    costs = {w: row[-1] for w, row in zip(rest, rows, strict=True)} | dict.fromkeys(goal, 0)
    return [costs.get(w, math.inf) for w in worlds]


class Play:
    """Truth in a game, with each cost found by trying every policy."""

    def __init__(self, game):
        self.game = game
        self.worlds = frozenset(range(len(game.flags)))
        self.costs, self.where = cache(self._costs), cache(self._where)

    def _costs(self, goal):
        tried = [policy_costs(policy, goal) for policy in itertools.product(*self.game.actions)]
        return [min(column) for column in zip(*tried, strict=True)]

    def value(self, term, world):
        match term:
            case f.Number(value):
                return value
            case f.Variable(name):
                return self.game.budgets[name]
            case f.Arithmetic(how, left, right):
                return calculate(how, self.value(left, world), self.value(right, world))
            case f.Cost(body):
                return self.costs(self.where(body))[world]

    def _where(self, formula):
        worlds, where, value = self.worlds, self.where, self.value
        match formula:
            case f.Truth(true):
                return worlds if true else frozenset()
            case f.Atom(name):
                return frozenset(w for w in worlds if name in self.game.flags[w])
            case f.Not(body):
                return worlds - where(body)
            case f.And(parts):
                return worlds.intersection(*map(where, parts))
            case f.Or(parts):
                return frozenset().union(*map(where, parts))
            case f.Implies(left, right):
                return worlds - where(left) | where(right)
            case f.Believes(body):
                true = where(body)
                return frozenset(w for w in worlds if any(g <= true for g in self.game.grounds[w]))
            case f.Within(budget, body):
                return where(f.Compare("<=", f.Cost(body), budget))
            case f.Compare(order, left, right):
                return frozenset(
                    w for w in worlds if ORDERS[order](value(left, w), value(right, w))
                )
