"""Declarations of models."""

from collections.abc import Mapping
from fractions import Fraction

from modalhpo.base.errors import InputError
from modalhpo.language.clauses import declared, one_of
from modalhpo.language.definitions import by_name
from modalhpo.language.expressions import Expressions
from modalhpo.language.syntax import Syntax
from modalhpo.language.theory import (
    Action,
    Arrows,
    Data,
    NearBest,
    Same,
    TrialModel,
    Where,
    World,
    WrittenModel,
)
from modalhpo.logic.formulas import Truth
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact, spelled


def written_model(syntax: Syntax, expressions: Expressions) -> WrittenModel:
    head, logic, *items = syntax.parts
    worlds = by_name(item for item in items if item.kind == "world")
    if not worlds:
        raise InputError("missing", "this model has no world", head.span, "add 'world NAME'")
    relations = {
        name: tuple(
            Arrows(*(tuple(_world(end, worlds) for end in ends.parts) for ends in arrows.parts))
            for arrows in relation.parts[1:]
        )
        for name, relation in by_name(item for item in items if item.kind == "relation").items()
    }
    return WrittenModel(
        head.name(),
        tuple(_declared_world(world, expressions) for world in worlds.values()),
        relations,
        tuple(_action(item, worlds, expressions) for item in items if item.kind == "action"),
        _in_k(logic),
    )


def trial_model(
    syntax: Syntax, expressions: Expressions, datasets: Mapping[str, Data]
) -> TrialModel:
    head, source, logic, *rules = syntax.parts
    relations = {name: _rule(rule.parts[1], expressions) for name, rule in by_name(rules).items()}
    data = declared(source, "table or log", datasets)
    across = frozenset(name for name, rule in by_name(rules).items() if rule.parts[2])
    return TrialModel(head.name(), data, relations, _in_k(logic), across)


def _in_k(logic: Syntax | None) -> bool:
    return logic is not None and one_of(logic, "logic of models", ("K", "KD")) == "K"


def _world(name: Syntax, worlds: Mapping[str, Syntax]) -> Name:
    declared(name, "world", worlds)
    return name.name()


def _declared_world(syntax: Syntax, expressions: Expressions) -> World:
    head, *values = syntax.parts
    given = {name: _value(value.parts[1], expressions) for name, value in by_name(values).items()}
    return World(head.name(), given)


def _value(syntax: Syntax | None, expressions: Expressions) -> Exact | str | bool:
    if syntax is None or syntax.bare in ("true", "false"):
        return syntax is None or syntax.bare == "true"
    return syntax.name().text if syntax.kind == "text" else expressions.constant(syntax)


def _not_negative(syntax: Syntax | None, what: str, expressions: Expressions) -> Fraction:
    """One, if it is left out."""
    if syntax is None:
        return Fraction(1)
    if (value := expressions.finite(syntax)) < 0:
        raise InputError("range", f"{what} cannot be negative", syntax.span)
    return value


def _action(syntax: Syntax, worlds: Mapping[str, Syntax], expressions: Expressions) -> Action:
    source, listing, cost = syntax.parts
    outcomes = tuple(
        (_not_negative(chance, "a probability", expressions), _world(target, worlds))
        for chance, target in (outcome.parts for outcome in listing.parts)
    )
    total = sum((chance for chance, _ in outcomes), Fraction(0))
    if total != 1:
        message = f"these probabilities sum to {spelled(total, 30)}, not 1"
        hint = "fractions such as 1/3 are exact" if abs(total - 1) < Fraction(1, 50) else ""
        raise InputError("probabilities", message, listing.span, hint)
    price = _not_negative(cost, "a cost", expressions)
    return Action(_world(source, worlds), outcomes, price, syntax.span)


def _rule(syntax: Syntax, expressions: Expressions) -> Same | Where | NearBest:
    match syntax.kind:
        case "same":
            return Same(syntax.parts[0].names())
        case "all":
            return Where(Truth(True))
        case "where":
            return Where(expressions.formula(syntax.parts[0]))
        case _:
            return NearBest(_not_negative(syntax.parts[0], "a distance", expressions))
