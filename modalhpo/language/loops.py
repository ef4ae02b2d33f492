"""`for`: declarations, repeated with each value in place of a variable."""

from collections.abc import Iterator

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.language.definitions import parameters
from modalhpo.language.syntax import BINDERS, DEFINITIONS, STATEMENTS, Syntax

_HEADED = {*DEFINITIONS, *STATEMENTS, *BINDERS, "call"}
"""The first part of these is a name that is being declared or called, and never a value."""


def rounds(loop: Syntax, values: list[Syntax]) -> Iterator[tuple[str, list[Syntax]]]:
    """For each value: the mark that its names get, such as "[k=1]", and the declarations."""
    variable, _, *body = loop.parts
    found = list(_uses(variable.text, body))
    uses, inner = [use for use, _ in found], {name for _, names in found for name in names}
    for value in values:
        if clash := next((part for part in value.descendants() if part.bare in inner), None):
            message = (
                f"{quoted(clash.text)} is also a variable inside this loop, which would hide it"
            )
            raise InputError("duplicate", message, clash.span, "give that variable another name")
        mark = f"[{variable.unquoted}={' '.join(value.text.replace('`', '').split())}]"
        nodes = {
            use.place: value if value.shape.parts else use.spelled_as(value.kind, value.text)
            for use in uses
        }
        yield mark, loop.replacing(nodes).parts[2:]


def _uses(variable: str, body: list[Syntax]) -> Iterator[tuple[Syntax, frozenset[str]]]:
    """Each with the parameters and quantified variables around it."""
    stack = [(node, frozenset[str]()) for node in body]
    while stack:
        node, around = stack.pop()
        parts = node.parts
        if node.bare == variable and not node.spelling:
            yield node, around
        elif node.kind != "column" and variable not in parameters(node):
            if node.kind in BINDERS and parts[0].text == variable:
                del parts[2:]  # the inner variable hides this one, except in its own values
            if node.kind in ("forall", "exists") and parts[2:]:
                stack.append((parts.pop(), around | {parts[0].text}))
            if node.kind in _HEADED or node.kind == "data":
                del parts[node.kind == "data"]
            around |= set(parameters(node))
            stack += ((part, around) for part in parts if part)
