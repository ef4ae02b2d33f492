"""`for`: declarations, copied once for each value."""

from collections.abc import Iterator
from dataclasses import replace

from modalhpo.language.definitions import parameters
from modalhpo.language.syntax import Syntax
from modalhpo.logic.steps import Step, run

_HEADED = {"const", "def", "claim", "call", "check", "show", "prove", "loop", "forall", "exists"}
"""The first part of these is a name that is being declared or called, and never a value."""


def copies(loop: Syntax, values: list[Syntax]) -> Iterator[tuple[str, list[Syntax]]]:
    """For each value: the mark that its names get, such as "[k=1]", and the declarations."""
    variable, _, *body = loop.parts
    for value in values:
        mark = f"[{variable.name().text}={' '.join(value.text.replace('`', '').split())}]"
        yield mark, [run(_with(part, variable.text, value)) for part in body]


def _with(syntax: Syntax, variable: str, value: Syntax) -> Step[Syntax]:
    if syntax.bare == variable:
        return value if value.parts else replace(value, span=syntax.span, spelling=value.text)
    if not syntax.parts or syntax.kind == "column" or variable in parameters(syntax):
        return syntax
    # An inner loop over the same name hides this one, except in its own values.
    is_hidden = syntax.kind in ("loop", "forall", "exists") and syntax.parts[0].text == variable
    parts = list(syntax.parts)
    for place in range(syntax.kind in _HEADED, 2 if is_hidden else len(parts)):
        if parts[place] and not (syntax.kind == "data" and place == 1):
            parts[place] = yield _with(parts[place], variable, value)
    return replace(syntax, parts=parts)
