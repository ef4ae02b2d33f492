"""A model as the text of a `model` block."""

from collections.abc import Iterable, Iterator
from fractions import Fraction

from modalhpo.language.printing import written_name, written_number, written_text
from modalhpo.language.theory import Action, World, WrittenModel
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact


def model_block(model: WrittenModel) -> str:
    """It reads back to the same model. A false flag is written out, which declares it."""
    logic = " in K" if model.in_k else ""
    lines = "".join(f"  {line}\n" for line in _lines(model))
    return f"model {written_name(model.name.text)}{logic} {{\n{lines}}}"


def _lines(model: WrittenModel) -> Iterator[str]:
    yield from map(_world, model.worlds)
    for name, arrows in model.relations.items():
        head = f"relation {written_name(name)} {{"
        lines = [
            f"{_names(arrow.sources)} -> {_names(arrow.targets)}"
            for arrow in arrows
            if arrow.sources and arrow.targets
        ]
        if len(lines) < 2:
            yield " ".join([head, *lines, "}"])
        else:
            yield from [head, *(f"  {line}" for line in lines), "}"]
    yield from map(_action, model.actions)


def _names(names: Iterable[Name]) -> str:
    return ", ".join(written_name(name.text) for name in names)


def _world(world: World) -> str:
    values = ", ".join(written_name(name) + _value(value) for name, value in world.values.items())
    return f"world {written_name(world.name.text)}" + (f" {{ {values} }}" if values else "")


def _value(value: Exact | str | bool) -> str:
    if isinstance(value, bool):
        return "" if value else " = false"
    return f" = {written_text(value) if isinstance(value, str) else written_number(value)}"


def _action(action: Action) -> str:
    outcomes = " + ".join(_outcome(*outcome) for outcome in action.outcomes)
    world, cost = written_name(action.world.text), written_number(action.cost)
    return f"action {world} -> {outcomes} cost {cost}"


def _outcome(chance: Fraction, target: Name) -> str:
    name = written_name(target.text)
    return name if chance == 1 else f"{written_number(chance)} {name}"
