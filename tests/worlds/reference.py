"""The semantics of a model, too plain to be wrong, and random models and formulas to try it on."""

import itertools
import math
from fractions import Fraction
from types import SimpleNamespace

from hypothesis import strategies as st

from modalhpo.language.theory import Action, Arrows, WrittenModel
from modalhpo.logic import formulas as f
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import ORDERS, calculate

RELATIONS = ("belief", "r")


class Undefined(Exception):
    pass


class Reference:
    def __init__(self, model):
        self.values = model.worlds
        self.everything = names = tuple(model.worlds)
        self.pairs = {
            name: {(names[s], names[t]) for a in arrows for s in a.sources for t in a.targets}
            for name, arrows in model.relations.items()
        }
        self.actions = {world: [] for world in names}
        for world, chances, targets, cost in model.actions:
            outcomes = [(chance, names[to]) for chance, to in zip(chances, targets, strict=True)]
            self.actions[names[world]].append(SimpleNamespace(outcomes=outcomes, cost=cost))
        self.known = {}

    def near(self, relation, world, alive):
        return [other for other in alive if (world, other) in self.pairs[relation]]

    def holds(self, node, world, alive=None):
        alive = self.everything if alive is None else alive

        def here(part):
            return self.holds(part, world, alive)

        def there(worlds):
            return [self.holds(node.body, other, alive) for other in worlds]

        match node:
            case f.Atom(name):
                return self.values[world].get(name, False)
            case f.Truth(value):
                return value
            case f.Not(body):
                return not here(body)
            case f.And(parts):
                return all(map(here, parts))
            case f.Or(parts):
                return any(map(here, parts))
            case f.Implies(left, right):
                return not here(left) or here(right)
            case f.Iff(left, right):
                return here(left) == here(right)
            case f.Believes():
                return all(there(self.near("belief", world, alive)))
            case f.Box(relation):
                return all(there(self.near(relation, world, alive)))
            case f.Diamond(relation):
                return any(there(self.near(relation, world, alive)))
            case f.Common(relations):
                reached = set()
                for _ in alive:
                    sources = [world, *reached]
                    reached |= {
                        t for r in relations for s in sources for t in self.near(r, s, alive)
                    }
                return all(there(reached))
            case f.Announce(announced, body):
                if not here(announced):
                    return True
                left = tuple(other for other in alive if self.holds(announced, other, alive))
                return self.holds(body, world, left)
            case f.Within(budget, body):
                return here(f.Compare("<=", f.Cost(body), budget))
            case f.Compare(order, left, right):
                sides = self.value(left, world, alive), self.value(right, world, alive)
                return None not in sides and ORDERS[order](*sides)

    def value(self, node, world, alive):
        match node:
            case f.Number(value):
                return value
            case f.Variable(name):
                return self.values[world].get(name)
            case f.Arithmetic(how, left, right):
                sides = self.value(left, world, alive), self.value(right, world, alive)
                return None if None in sides else calculate(how, *sides)
            case f.Share(relation, body):
                if not (near := self.near(relation, world, alive)):
                    raise Undefined
                return Fraction(sum(self.holds(body, other, alive) for other in near), len(near))
            case f.Cost(body):
                goal = frozenset(other for other in alive if self.holds(body, other, alive))
                return self.costs(goal)[world]

    def costs(self, goal):
        """The least over all ways to pick one action for each world."""
        if goal not in self.known:
            acting = [world for world, own in self.actions.items() if own and world not in goal]
            tried = [
                self.policy_costs(dict(zip(acting, picks, strict=True)), goal)
                for picks in itertools.product(*(self.actions[world] for world in acting))
            ]
            self.known[goal] = {w: min(costs[w] for costs in tried) for w in self.everything}
        return self.known[goal]

    def policy_costs(self, policy, goal):
        reach = {world: {world} for world in self.everything}
        for _ in reach:
            for world, action in policy.items():
                reach[world].update(*(reach[to] for chance, to in action.outcomes if chance))
        sure = [world for world in policy if all(reach[other] & goal for other in reach[world])]
        rows = [
            [(world == other) - chance_of(policy[world], other) for other in sure]
            + [policy[world].cost]
            for world in sure
        ]
        for place in range(len(rows)):
            pivot = rows[place] = [entry / rows[place][place] for entry in rows[place]]
            rows = [
                row
                if row is pivot
                else [a - row[place] * b for a, b in zip(row, pivot, strict=True)]
                for row in rows
            ]
        costs = {world: Fraction(0) if world in goal else math.inf for world in self.everything}
        return costs | {world: row[-1] for world, row in zip(sure, rows, strict=True)}


def chance_of(action, world):
    return sum((chance for chance, to in action.outcomes if to == world), Fraction(0))


def random_model(random, most=5):
    names = range(random.randint(2, most))

    def some():
        return tuple(random.choices(names, k=random.randint(1, 3)))

    def world(name):
        values = {flag: random.random() < 0.4 for flag in "pq"}
        if name == 0 or random.random() < 0.8:
            values["x"] = Fraction(random.randint(0, 6), random.choice([1, 3, 10]))
        return f"w{name}", values

    def action(name):
        targets = some()
        weights = [random.randint(place == 0, 3) for place in range(len(targets))]
        chances = (Fraction(weight, sum(weights)) for weight in weights)
        cost = Fraction(random.choice([0, 0, 1, 2, 5]), random.choice([1, 1, 3]))
        return Action(name, tuple(chances), targets, cost)

    actions = [action(name) for name in names for _ in range(random.choice([0, 1, 2, 2, 2, 3]))]
    random.shuffle(actions)
    relations = {
        name: tuple(Arrows(some(), some()) for _ in range(random.randint(0, 4)))
        for name in RELATIONS
    }
    return WrittenModel(Name("m"), dict(map(world, names)), relations, tuple(actions), True)


def random_formula(random, depth, costs=True, total=False):
    """A `total` formula has a value everywhere: a cost or an announcement reads many worlds."""

    def part(**changes):
        return random_formula(random, depth - 1, **{"costs": costs, "total": total, **changes})

    def number():
        return f.Number(Fraction(random.randint(0, 6), random.choice([1, 2, 3])))

    def term():
        kinds = [lambda: f.Variable("x"), number]
        if costs:
            kinds.append(lambda: f.Cost(part(total=True)))
        if not total:
            kinds.append(lambda: f.Share(relation, part()))
        return random.choice(kinds)()

    def sum_or_term():
        how = random.choice(["+", "min", "max", *([] if total else "-/*")])
        return f.Arithmetic(how, term(), term()) if random.random() < 0.4 else term()

    if depth == 0:
        return f.Atom(random.choice("pq"))
    relation = random.choice(RELATIONS)
    kinds = [
        lambda: f.Not(part()),
        lambda: random.choice([f.And, f.Or])((part(), part())),
        lambda: random.choice([f.Implies, f.Iff])(part(), part()),
        lambda: random.choice([f.Box, f.Diamond])(relation, part()),
        lambda: f.Believes(part()),
        lambda: f.Common(random.choice([RELATIONS, (relation,)]), part()),
        lambda: f.Announce(part(costs=False, total=True), part(costs=False)),
        lambda: f.Compare(random.choice(list(ORDERS)), sum_or_term(), sum_or_term()),
    ]
    if costs:
        kinds.append(lambda: f.Within(number(), part(total=True)))
    return random.choice(kinds)()


seeds = st.integers(0, 2**32)
