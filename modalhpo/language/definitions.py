"""The constants, claims and `def`s of a theory, checked for calls and recursion."""

from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from modalhpo.base.errors import InputError, unknown_name
from modalhpo.base.text import counted, quoted
from modalhpo.language.clauses import by_name, name_of
from modalhpo.language.syntax import Syntax

BUILT_IN = {
    "abs": (1, 1),
    "best": (1, 1),
    "chance": (1, 1),
    "cost": (1, 1),
    "max": (2, None),
    "mean": (1, 1),
    "median": (1, 1),
    "min": (2, None),
    "reach": (2, 2),
    "reuse_adaptive": (2, 3),
    "reuse_fixed": (2, 3),
    "tail": (3, 3),
}
"""The least and the most arguments of each."""
OF_METHODS = ("best", "mean", "median")
_REPLACEABLE = {"mean", "median", "reach", "tail"}
"""Names so common that a `def` may take them."""
_RESERVED = {"true", "false", "inf", "B"}


def parameters(definition: Syntax) -> list[str]:
    listing = definition.parts[1] if definition.kind == "def" else None
    return list(by_name(listing.parts)) if listing else []


def is_built_in(name: str, definitions: Mapping[str, Syntax]) -> bool:
    is_replaced = name in _REPLACEABLE and name in definitions and definitions[name].kind == "def"
    return name in BUILT_IN and not is_replaced


def check_definitions(own: Mapping[str, Syntax], definitions: Mapping[str, Syntax]) -> None:
    """Recursion through a constant or a claim is found later, when that is evaluated."""
    calls = {}
    for name, definition in own.items():
        head, is_def = definition.part(0), definition.shape.kind == "def"
        if not head.bare or name in _RESERVED or (is_def and is_built_in(name, definitions)):
            reason = "has a meaning already" if head.bare else "is in backticks, like a column"
            raise InputError("reserved", f"{quoted(name)} {reason}", head.span, "pick another name")
        if is_def:
            calls[name] = list(_called(definition, definitions))
    try:
        TopologicalSorter(calls).prepare()
    except CycleError as error:
        raise recursion(error.args[1][::-1], definitions) from None


def recursion(cycle: list[str], definitions: Mapping[str, Syntax]) -> InputError:
    message = f"{quoted(cycle[0])} is defined in terms of itself ({' -> '.join(cycle[:20])})"
    hint = "definitions cannot be recursive; put a column of the same name in backticks"
    return InputError("recursion", message, name_of(definitions[cycle[0]]).span, hint)


def check_call(call: Syntax, definitions: Mapping[str, Syntax]) -> None:
    head, given = call.part(0), len(call.shape.parts) - 1
    name = head.unquoted
    if is_built_in(name, definitions):
        least, most = BUILT_IN[name]
    elif name in definitions and definitions[name].kind == "def":
        listing = definitions[name].shape.parts[1][0]
        least = most = len(listing.parts) if listing else 0
    else:
        functions = [name for name, known in definitions.items() if known.kind == "def"]
        raise unknown_name("function", name, [*BUILT_IN, *functions], head.span)
    if not least <= given <= (given if most is None else most):
        range_of = "" if least == most else f"{least} to " if most else "at least "
        takes = f"{range_of}{counted(most or least, 'argument')}"
        raise InputError("arity", f"{quoted(name)} takes {takes}, not {given}", call.span)


def _called(definition: Syntax, definitions: Mapping[str, Syntax]) -> Iterator[str]:
    parameters(definition)  # none may be given twice
    for node in definition.part(2).descendants():
        if node.kind == "call":
            check_call(node, definitions)
            if not is_built_in(name := node.part(0).unquoted, definitions):
                yield name
