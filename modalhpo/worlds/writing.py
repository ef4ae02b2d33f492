"""A model as the text of a `model` block."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from itertools import starmap

from modalhpo.language.printing import written_name, written_number, written_text
from modalhpo.language.theory import Action, World, WrittenModel
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact


def model_block(model: WrittenModel) -> str:
    """It reads back to the same model. A false flag is written out, which declares it."""
    logic = " in K" if model.in_k else ""
    lines = "".join(f"  {line}\n" for line in _lines(model))
    return f"model {written_name(model.name.text)}{logic} {{\n{lines}}}"


def written_values(world: World) -> str:
    return ", ".join(starmap(_value, world.values.items()))


def _lines(model: WrittenModel) -> Iterator[str]:
    spelling = {world.name.text: written_name(world.name.text) for world in model.worlds}

    def names(worlds: Iterable[Name]) -> str:
        return ", ".join(spelling[world.text] for world in worlds)

    for world in model.worlds:
        values = f" {{ {written_values(world)} }}" if world.values else ""
        yield f"world {spelling[world.name.text]}{values}"
    for name, arrows in model.relations.items():
        head = f"relation {written_name(name)} {{"
        lines = [
            f"{names(arrow.sources)} -> {names(arrow.targets)}"
            for arrow in arrows
            if arrow.sources and arrow.targets
        ]
        if len(lines) < 2:
            yield " ".join([head, *lines, "}"])
        else:
            yield from [head, *(f"  {line}" for line in lines), "}"]
    yield from map(_action, model.actions)


@lru_cache(maxsize=1024, typed=True)
def _value(name: str, value: Exact | str | bool) -> str:
    if isinstance(value, bool):
        return written_name(name) + ("" if value else " = false")
    text = written_text(value) if isinstance(value, str) else written_number(value)
    return f"{written_name(name)} = {text}"


def _action(action: Action) -> str:
    outcomes = " + ".join(_outcome(*outcome) for outcome in action.outcomes)
    world, cost = written_name(action.world.text), written_number(action.cost)
    return f"action {world} -> {outcomes} cost {cost}"


def _outcome(chance: Fraction, target: Name) -> str:
    name = written_name(target.text)
    return name if chance == 1 else f"{written_number(chance)} {name}"
