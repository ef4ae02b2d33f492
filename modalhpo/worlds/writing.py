"""A model as the text of a `model` block."""

from collections.abc import Iterator, Mapping
from functools import cache

from modalhpo.language.printing import written_name, written_number, written_text
from modalhpo.language.theory import Value, WrittenModel


def model_block(model: WrittenModel) -> str:
    """It reads back to the same model. A false flag is written out, which declares it."""
    logic = " in K" if model.in_k else ""
    lines = "".join(f"  {line}\n" for line in _lines(model))
    return f"model {written_name(model.name.text)}{logic} {{\n{lines}}}"


def written_values(values: Mapping[str, Value]) -> str:
    return ", ".join(written_name(name) + _assignment(value) for name, value in values.items())


def _lines(model: WrittenModel) -> Iterator[str]:
    names, number = [*map(written_name, model.worlds)], cache(written_number)
    for name, values in zip(names, model.worlds.values(), strict=True):
        yield f"world {name} {{ {written_values(values)} }}" if values else f"world {name}"
    for name, relation in model.relations.items():
        head = f"relation {written_name(name)} {{"
        lines = [" -> ".join(", ".join(names[w] for w in ends) for ends in a) for a in relation]
        if len(lines) < 2:
            yield " ".join([head, *lines, "}"])
        else:
            yield from [head, *(f"  {line}" for line in lines), "}"]
    for world, chances, targets, cost in model.actions:
        outcomes = " + ".join(
            names[target] if chance == 1 else f"{number(chance)} {names[target]}"
            for chance, target in zip(chances, targets, strict=True)
        )
        yield f"action {names[world]} -> {outcomes} cost {number(cost)}"


def _assignment(value: Value) -> str:
    if isinstance(value, bool):
        return "" if value else " = false"
    return f" = {written_text(value) if isinstance(value, str) else written_number(value)}"
