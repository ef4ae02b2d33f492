"""Why a formula is false at a world, in plain words."""

import math
from collections import deque
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.base.text import counted, listed, printable, quoted
from modalhpo.checking.findings import Sketch
from modalhpo.language.printing import written
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Column, Ints, Mask, Numbers
from modalhpo.logic.formulas import Expression, Formula, Term
from modalhpo.logic.numbers import Exact, spelled
from modalhpo.worlds.graphs import marked
from modalhpo.worlds.relations import steps_from
from modalhpo.worlds.semantics import WorldSemantics, relation_name

_MOST_LINES = 24
_MOST_BRANCHES = 12
_MOST_STEPS = 5
_WIDTH = 70


class _FormulaAt(NamedTuple):
    """A formula at a world, whose truth or falsity is to be explained."""

    stage: WorldSemantics
    formula: Formula
    world: int

    @property
    def true(self) -> bool:
        return bool(self.stage.truth_of(self.formula)[self.world])

    def part(self, formula: Formula, world: int | None = None) -> "_FormulaAt":
        return _FormulaAt(self.stage, formula, self.world if world is None else world)


def explain(
    semantics: WorldSemantics, formula: Formula, world: int
) -> tuple[tuple[str, ...], Sketch]:
    """Follows the formula down to the values, arrows and strategies that decide it."""
    teller = _Teller(semantics)
    stack, seen, branches = [_FormulaAt(semantics, formula, world)], set(), 0
    while stack and branches < _MOST_BRANCHES:
        check_time()
        point = stack.pop()
        if point not in seen:
            seen.add(point)
            reasons = teller.reasons(point)
            stack += reversed(reasons)
            branches += not reasons
    return teller.story(bool(stack)), teller.sketch(world)


class _Teller:
    def __init__(self, semantics: WorldSemantics) -> None:
        self.model = semantics.model
        self.lines: list[str] = []
        self.facts: dict[int, list[str]] = {}
        self.arrows: dict[tuple[int, int, str], None] = {}
        self.here: int | None = None

    def story(self, cut: bool) -> tuple[str, ...]:
        lines = self.lines
        if len(lines) > _MOST_LINES:
            half = _MOST_LINES // 2
            skipped = f"({counted(len(lines) - 2 * half, 'line')} left out)"
            lines = [*lines[:half], skipped, *lines[-half:]]
        return (*lines, *["(and so on)"] * cut)

    def sketch(self, start: int) -> Sketch:
        arrows = list(self.arrows)[:_MOST_LINES]
        worlds = dict.fromkeys([start, *(world for arrow in arrows for world in arrow[:2])])
        name = self.model.name
        return Sketch(
            {name(world): ", ".join(self.facts.get(world, [])[-3:]) for world in worlds},
            tuple((name(source), name(target), label) for source, target, label in arrows),
            name(start),
        )

    def reasons(self, point: _FormulaAt) -> list[_FormulaAt]:
        """Tells what can be told of the point itself, and gives the points that it rests on."""
        node, true = point.formula, point.true
        match node:
            case f.Not(body):
                return [point.part(body)]
            case f.Claim(body=body):
                self._say(point, f"as it means {_text(body)}")
                return [point.part(body)]
            case f.And(parts) | f.Or(parts):
                agreeing = [part for part in map(point.part, parts) if part.true == true]
                return agreeing if true == isinstance(node, f.And) else agreeing[:1]
            case f.Implies(left, right) if true:
                return [point.part(right if point.part(left).true else left)]
            case f.Implies(left, right) | f.Iff(left, right):
                return [point.part(left), point.part(right)]
            case f.Box() | f.Believes() | f.Diamond():
                return self._step(point, node)
            case f.Common():
                return self._common(point, node)
            case f.Announce():
                return self._announcement(point, node)
            case f.Within():
                cost, budget = point.stage.costs[node].numbers, point.stage.value_of(node.budget)
                price, limit = self._apart([cost, budget], point.world)
                verb = "is within" if true else "exceeds"
                self._say(point, f"as the least expected cost, {price}, {verb} the budget {limit}")
                self._strategy(point, node)
            case f.Compare():
                self._comparison(point, node)
            case _:
                self._say(point)
        return []

    def _step(self, point: _FormulaAt, node: f.Box | f.Believes | f.Diamond) -> list[_FormulaAt]:
        stage, name, noun = point.stage, quoted(relation_name(node)), self.model.noun
        near = _successors(point, node)
        if not len(near):
            self._say(point, f"as {name} leads to no {noun} from here")
            return []
        agreeing = near[stage.truth_of(node.body)[near] == point.true]
        example = self.model.first(agreeing)
        self.arrows[point.world, example, relation_name(node)] = None
        body = f"{_text(node.body)} is {_word(point.true)}"
        if len(near) == 1:
            self._say(point, f"as {name} leads only to {self._world(example)}, where {body}")
        else:
            many = "each" if len(agreeing) == len(near) else f"{len(agreeing):,}"
            among = f"{many} of the {counted(len(near), noun)} that {name} leads to"
            which = "namely" if len(agreeing) == 1 else "such as"
            self._say(point, f"as {body} at {among}, {which} {self._world(example)}")
        return self._unless_plain(point.part(node.body, example))

    def _common(self, point: _FormulaAt, node: f.Common) -> list[_FormulaAt]:
        stage, body = point.stage, _text(node.body)
        relations = dict(zip(dict.fromkeys(node.relations), stage.relations(node), strict=True))
        names, here = listed(map(quoted, relations)), marked(point.world, self.model.size)
        if point.true:
            self._say(point, f"as {body} is true wherever steps along {names} lead")
            return []
        near = stage.disjunction([relation.image(here) for relation in relations.values()])
        steps = steps_from(near, list(relations.values()), stage.alive) + 1
        doubted = (steps > 0) & ~stage.truth_of(node.body)
        length = int(steps[doubted].min())
        end = world = self._first(doubted & (steps == length))
        path = []
        for step in range(length - 1, -1, -1) if length <= _MOST_STEPS else ():
            for name, relation in relations.items():
                before = relation.some(marked(world, self.model.size))
                before &= (steps == step) if step else here
                if before.any():
                    path.append((self._first(before), world, name))
                    world = path[-1][0]
                    break
        path.reverse()
        self.arrows.update(dict.fromkeys(path or [(point.world, end, counted(length, "step"))]))
        route = ", then ".join(f"{quoted(name)} leads to {self._world(w)}" for _, w, name in path)
        route = route or f"{counted(length, 'step')} along {names} lead to {self._world(end)}"
        self._say(point, f"as {route}, where {body} is false")
        return self._unless_plain(point.part(node.body, end))

    def _announcement(self, point: _FormulaAt, node: f.Announce) -> list[_FormulaAt]:
        if not point.part(node.announced).true:
            self._say(point, "as what it announces is false here")
            return [point.part(node.announced)]
        after = point.stage.after(point.stage.truth_of(node.announced))
        left = f"{after.alive.sum():,} of {counted(int(point.stage.alive.sum()), self.model.noun)}"
        self._add(point.world, f"Announcing {_text(node.announced)} leaves {left}. Then:")
        return [_FormulaAt(after, node.body, point.world)]

    def _comparison(self, point: _FormulaAt, node: f.Compare) -> None:
        stage, world = point.stage, point.world
        inner = f.walk(node.left, node.right, stop_at=(f.Cost, f.Share, f.Reach))
        measures = [
            term for term in inner if isinstance(term, f.Variable | f.Cost | f.Share | f.Reach)
        ]
        terms: dict[str, Term] = {_text(term): term for term in measures[:_MOST_STEPS]}
        sides = self._apart([stage.value_of(node.left), stage.value_of(node.right)], world)
        values = {text: self._apart([stage.value_of(t)], world)[0] for text, t in terms.items()}
        for side, value in zip((node.left, node.right), sides, strict=True):
            if not isinstance(side, f.Number | f.Text):
                values[_text(side)] = value
        told = listed(f"{text} is {value}" for text, value in values.items())
        self._say(point, told and f"as {told}")
        for term in terms.values():
            if isinstance(term, f.Cost):
                self._strategy(point, term)
            elif isinstance(term, f.Share):
                near = _successors(point, term)
                true = f"{_text(term.body)} is true at {stage.truth_of(term.body)[near].sum():,}"
                among = f"the {counted(len(near), self.model.noun)} that {quoted(term.relation)}"
                self._add(world, f"{true} of {among} leads to.")

    def _strategy(self, point: _FormulaAt, node: f.Cost | f.Within) -> None:
        least, goal, start = point.stage.costs[node], _text(node.body), point.world
        actions = self.model.actions
        if least.goal[start]:
            self._add(start, f"{goal} is already true here.")
        elif least.doom[start]:
            self._add(start, f"No strategy is sure to reach {goal}: {self._trap(point, node)}.")
        else:
            exact = not self.model.will_do(least.numbers.low[start], least.numbers.high[start])
            self._add(start, f"To reach {goal} most cheaply{'' if exact else ', up to rounding'}:")
            for count, world in enumerate(self._visited(point, node)):
                if count == _MOST_STEPS:
                    self.lines.append("    and so on")
                    break
                self.lines.append(
                    f"    at {self._world(world)}, {self._action(least.policy[world])}"
                )
                for at in actions.outcomes(least.policy[world])[:_MOST_STEPS]:
                    if least.goal[target := int(actions.target[at])]:
                        self._note(target, node.body, True)

    def _visited(self, point: _FormulaAt, node: f.Cost | f.Within) -> Iterator[int]:
        """The worlds where the strategy acts, nearest first."""
        least, actions = point.stage.costs[node], self.model.actions
        self._apart([least.numbers], point.world)  # an exact value also settles the policy
        queue, seen = deque([point.world]), {point.world}
        while queue:
            yield (world := queue.popleft())
            for at in actions.outcomes(least.policy[world]):
                if (target := int(actions.target[at])) not in seen and not least.goal[target]:
                    seen.add(target)
                    queue.append(target)

    def _trap(self, point: _FormulaAt, node: f.Cost | f.Within) -> str:
        least, actions = point.stage.costs[node], self.model.actions
        if not least.goal.any():
            return f"it is true at no {self.model.noun}"
        if not actions.at(point.world):
            return "there is no action here"
        if least.doom[point.world] == 1:
            return "no actions lead there"
        onward = np.flatnonzero(~least.goal[actions.world])
        reached = actions.steps_from(marked(point.world, self.model.size), onward) >= 0
        trap = self._first(reached & (least.doom == 1))
        self.arrows[point.world, trap, "may end at"] = None
        self._note(trap, node.body, False)
        return f"each one that might get there risks a dead end, such as {self._world(trap)}"

    def _action(self, action: int) -> str:
        actions, ends = self.model.actions, []
        price, outcomes = _number(actions.cost[action]), actions.outcomes(action)
        for at in outcomes[:_MOST_STEPS]:
            target, chance = int(actions.target[at]), _number(actions.probability[at])
            self.arrows[int(actions.world[action]), target, f"cost {price}, chance {chance}"] = None
            name = quoted(self.model.name(target))
            ends.append(f"{name} (chance {chance})" if len(outcomes) > 1 else name)
        ends += ["elsewhere"] * (len(outcomes) > _MOST_STEPS)
        return f"pay {price} to go to {listed(ends, 'or')}"

    def _apart(self, columns: list[Column], world: int) -> list[str]:
        """The values in words, with enough digits to tell different numbers apart."""
        ends = [(c.low[world], c.high[world]) for c in columns if isinstance(c, Numbers)]
        overlap = len(ends) > 1 and max(low for low, _ in ends) <= min(high for _, high in ends)
        values = [
            float(column.low[world] / 2 + column.high[world] / 2)
            if isinstance(column, Numbers)
            and not overlap
            and self.model.will_do(column.low[world], column.high[world])
            else column.at(world)
            for column in columns
        ]
        for digits in (6, 9, 12, 17, 40):
            words = [_number(value, digits) for value in values]
            if len(set(words)) == len(set(values)):
                break
        return words

    def _unless_plain(self, point: _FormulaAt) -> list[_FormulaAt]:
        """The line that led to a bare flag has said all there is to say."""
        if isinstance(point.formula, f.Atom | f.Truth):
            self._note(point.world, point.formula, point.true)
            return []
        return [point]

    def _say(self, point: _FormulaAt, reason: str = "") -> None:
        text, true = _text(point.formula), point.true
        self._note(point.world, point.formula, true)
        self._add(point.world, f"{text} is {_word(true)}{', ' if reason else ''}{reason}.")

    def _add(self, world: int, line: str) -> None:
        if world != self.here:
            self.here = world
            self.lines.append(f"At {self._world(world)}:")
        self.lines.append(f"  {line}")

    def _note(self, world: int, formula: Formula, true: bool) -> None:
        fact = written(formula if true else f.Not(formula), _WIDTH // 2)
        if fact not in self.facts.setdefault(world, []):
            self.facts[world].append(fact)

    def _world(self, world: int) -> str:
        return self.model.described(world)

    def _first(self, worlds: Mask) -> int:
        return self.model.first(np.flatnonzero(worlds))


def _successors(point: _FormulaAt, node: f.Box | f.Believes | f.Diamond | f.Share) -> Ints:
    stage = point.stage
    return np.flatnonzero(stage.relation(node).image(marked(point.world, stage.size)) & stage.alive)


def _text(expression: Expression) -> str:
    return f"`{printable(written(expression, _WIDTH))}`"


def _word(true: bool) -> str:
    return "true" if true else "false"


def _number(value: Exact | str | None, digits: int = 6) -> str:
    if value is None:
        return "missing"
    if value == math.inf:
        return "infinite"
    return quoted(value) if isinstance(value, str) else spelled(value, digits)
