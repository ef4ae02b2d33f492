"""Declarations of models."""

from collections.abc import Mapping
from fractions import Fraction

from modalhpo.base.errors import InputError
from modalhpo.language.clauses import by_name, declared, one_of
from modalhpo.language.expressions import Expressions
from modalhpo.language.syntax import Syntax
from modalhpo.language.theory import (
    Action,
    Arrows,
    Data,
    NearBest,
    Same,
    TrialModel,
    Value,
    Where,
    WrittenModel,
)
from modalhpo.logic.formulas import Truth
from modalhpo.logic.numbers import spelled

_ONE = Fraction(1)


def written_model(syntax: Syntax, expressions: Expressions) -> WrittenModel:
    head, logic, *items = syntax.parts
    worlds, relations, actions = (
        [item for item in items if item.shape.kind == kind]
        for kind in ("world", "relation", "action")
    )
    if not worlds:
        raise InputError("missing", "this model has no world", head.span, "add 'world NAME'")
    named = by_name(worlds)
    reader = _ModelReader({name: number for number, name in enumerate(named)}, expressions)
    return WrittenModel(
        head.name(),
        {name: reader.values(world) for name, world in named.items()},
        {name: [*map(reader.arrows, own.parts[1:])] for name, own in by_name(relations).items()},
        [*map(reader.action, actions)],
        _in_k(logic),
    )


class _ModelReader:
    def __init__(self, numbers: Mapping[str, int], expressions: Expressions) -> None:
        self._numbers, self._expressions = numbers, expressions
        self._chances: dict[tuple[object, ...], tuple[Fraction, ...]] = {}
        """Those that were found to sum to 1, by their spelling."""

    def values(self, world: Syntax) -> dict[str, Value]:
        values = world.parts[1:]
        given = {name.unquoted: self._value(value) for name, value in (v.parts for v in values)}
        if len(given) < len(values):
            by_name(values)
        return given

    def arrows(self, arrows: Syntax) -> Arrows:
        sources, targets = arrows.parts
        return Arrows((*map(self._world, sources.parts),), (*map(self._world, targets.parts),))

    def action(self, action: Syntax) -> Action:
        source, listing, cost = action.parts
        given, ends = zip(*[outcome.parts for outcome in listing.parts], strict=True)
        targets = tuple(map(self._world, ends))
        key = tuple([chance and chance.key for chance in given])
        if key not in self._chances:
            chances = tuple(_amount(each, "a probability", self._expressions) for each in given)
            if (total := sum(chances[1:], chances[0])) != 1:
                message = f"these probabilities sum to {spelled(total, 30)}, not 1"
                hint = "fractions such as 1/3 are exact" * (abs(total - 1) < Fraction(1, 50))
                raise InputError("probabilities", message, listing.span, hint)
            self._chances[key] = chances
        price = _amount(cost, "a cost", self._expressions)
        return Action(self._world(source), self._chances[key], targets, price)

    def _world(self, name: Syntax) -> int:
        return declared(name, "world", self._numbers)

    def _value(self, syntax: Syntax | None) -> Value:
        if syntax is None or syntax.bare in ("true", "false"):
            return syntax is None or syntax.bare == "true"
        return syntax.unquoted if syntax.kind == "text" else self._expressions.constant(syntax)


def trial_model(
    syntax: Syntax, expressions: Expressions, datasets: Mapping[str, Data]
) -> TrialModel:
    head, source, logic, *rules = syntax.parts
    named = by_name(rules)
    relations = {name: _rule(rule.parts[1], expressions) for name, rule in named.items()}
    data = declared(source, "table or log", datasets)
    across = frozenset(name for name, rule in named.items() if rule.parts[2])
    return TrialModel(head.name(), data, relations, _in_k(logic), across)


def _in_k(logic: Syntax | None) -> bool:
    return logic is not None and one_of(logic, "logic of models", ("K", "KD")) == "K"


def _amount(syntax: Syntax | None, what: str, expressions: Expressions) -> Fraction:
    """One, if it is left out."""
    if syntax is None:
        return _ONE
    if (value := expressions.finite(syntax)).numerator < 0:
        raise InputError("range", f"{what} cannot be negative", syntax.span)
    return value


def _rule(syntax: Syntax, expressions: Expressions) -> Same | Where | NearBest:
    match syntax.kind:
        case "same":
            return Same(syntax.parts[0].names())
        case "all":
            return Where(Truth(True))
        case "where":
            return Where(expressions.formula(syntax.parts[0]))
        case _:
            return NearBest(_amount(syntax.parts[0], "a distance", expressions))
