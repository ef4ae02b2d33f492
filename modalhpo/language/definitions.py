"""The constants, claims and `def`s of a theory, checked for calls and recursion."""

from collections.abc import Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from modalhpo.base.errors import InputError, unknown_name
from modalhpo.base.text import counted, quoted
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


def by_name(declarations: Iterable[Syntax]) -> dict[str, Syntax]:
    named: dict[str, Syntax] = {}
    for declaration in declarations:
        name = name_of(declaration).name()
        if name.text in named:
            hint = f"the first is at {name_of(named[name.text]).span}"
            raise InputError("duplicate", f"{quoted(name.text)} is declared twice", name.span, hint)
        named[name.text] = declaration
    return named


def name_of(declaration: Syntax) -> Syntax:
    if declaration.kind == "name":
        return declaration
    name: Syntax = declaration.parts[declaration.kind == "data"]
    return name


def parameters(definition: Syntax) -> list[str]:
    listing = definition.parts[1] if definition.kind == "def" else None
    return list(by_name(listing.parts)) if listing else []


def is_built_in(name: str, definitions: Mapping[str, Syntax]) -> bool:
    is_replaced = name in _REPLACEABLE and name in definitions and definitions[name].kind == "def"
    return name in BUILT_IN and not is_replaced


def check_definitions(definitions: Mapping[str, Syntax]) -> None:
    uses = {}
    for name, definition in definitions.items():
        head = name_of(definition)
        is_taken = definition.kind == "def" and is_built_in(name, definitions)
        if not head.bare or name in _RESERVED or is_taken:
            reason = "has a meaning already" if head.bare else "is in backticks, like a column"
            raise InputError("reserved", f"{quoted(name)} {reason}", head.span, "pick another name")
        uses[name] = list(_used(definition, definitions))
    try:
        TopologicalSorter(uses).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        message = f"{quoted(cycle[0])} is defined in terms of itself ({' -> '.join(cycle[:20])})"
        hint = "definitions cannot be recursive; put a column of the same name in backticks"
        raise InputError("recursion", message, name_of(definitions[cycle[0]]).span, hint) from None


def check_call(call: Syntax, definitions: Mapping[str, Syntax]) -> None:
    head, *arguments = call.parts
    name = head.name().text
    if is_built_in(name, definitions):
        least, most = BUILT_IN[name]
    elif name in definitions and definitions[name].kind == "def":
        least = most = len(parameters(definitions[name]))
    else:
        functions = [name for name, known in definitions.items() if known.kind == "def"]
        raise unknown_name("function", name, [*BUILT_IN, *functions], head.span)
    if not least <= len(arguments) <= (len(arguments) if most is None else most):
        range_of = "" if least == most else f"{least} to " if most else "at least "
        takes = f"{range_of}{counted(most or least, 'argument')}"
        raise InputError("arity", f"{quoted(name)} takes {takes}, not {len(arguments)}", call.span)


def _used(definition: Syntax, definitions: Mapping[str, Syntax]) -> Iterator[str]:
    """The definitions that this one's body refers to."""
    body, local = definition.parts[-1], set(parameters(definition))
    not_values: set[Syntax] = set()
    for node in body.descendants() if body else ():
        match node.kind:
            case "call":
                check_call(node, definitions)
                not_values.add(node.parts[0])
                if not is_built_in(function := node.parts[0].name().text, definitions):
                    yield function
                elif function in OF_METHODS:
                    not_values.update(node.parts)
            case "forall" | "exists":
                variable, _, scope = node.parts
                not_values.update(
                    n for n in (variable, *scope.descendants()) if n.bare == variable.text
                )
            case "column" | "names":
                not_values.update(node.parts)
            case "beats":
                not_values.update(node.parts[:2])
            case "field":
                not_values.add(node.parts[1])
            case "name" if node not in not_values and node.text not in local:
                if node.text in definitions and definitions[node.text].kind != "def":
                    yield node.text
