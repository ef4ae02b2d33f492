"""`for`: declarations, repeated with each value in place of a variable."""

from collections.abc import Iterator

from modalhpo.language.definitions import parameters
from modalhpo.language.syntax import Syntax

_HEADED = {"const", "def", "claim", "call", "check", "show", "prove", "loop", "forall", "exists"}
"""The first part of these is a name that is being declared or called, and never a value."""


def rounds(loop: Syntax, values: list[Syntax]) -> Iterator[tuple[str, list[Syntax]]]:
    """For each value: the mark that its names get, such as "[k=1]", and the declarations."""
    variable, _, *body = loop.parts
    uses = list(_uses(variable.text, body))
    for value in values:
        mark = f"[{variable.unquoted}={' '.join(value.text.replace('`', '').split())}]"
        nodes = {
            use.place: value if value.shape.parts else use.spelled_as(value.kind, value.text)
            for use in uses
        }
        yield mark, loop.replacing(nodes).parts[2:]


def _uses(variable: str, body: list[Syntax]) -> Iterator[Syntax]:
    stack = [*body]
    while stack:
        node = stack.pop()
        parts = node.parts
        if node.bare == variable and not node.spelling:
            yield node
        elif node.kind != "column" and variable not in parameters(node):
            if node.kind in ("loop", "forall", "exists") and parts[0].text == variable:
                del parts[2:]  # the inner variable hides this one, except in its own values
            if node.kind in _HEADED or node.kind == "data":
                del parts[node.kind == "data"]
            stack += filter(None, parts)
