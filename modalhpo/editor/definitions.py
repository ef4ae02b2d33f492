"""Where a name is declared. It works on the syntax alone, so a theory may have mistakes."""

import os
import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from modalhpo.base.errors import InputError, SourceText, Span
from modalhpo.language.parser import parse_leniently
from modalhpo.language.sources import prelude
from modalhpo.language.syntax import BINDERS, DEFINITIONS, SEARCHES, STATEMENTS, SUBJECTS, Syntax

_NAME_OR_TEXT = re.compile(r'[\w`"]')
_REFERS_TO = {"on": SUBJECTS, "from": ("data",), "choose": SEARCHES}
"""These have names of their own, so the keyword before a name says which is meant."""
_OF_MODELS = ("world", "relation", "rule")
_DECLARING = {*STATEMENTS, *BINDERS, *_OF_MODELS, *DEFINITIONS}.union(*_REFERS_TO.values())


class _Declared(NamedTuple):
    name: Syntax
    kind: str
    scope: Syntax | None
    """The `def` of a parameter, the loop of a variable, or the model of a world or a relation."""


def definition(source: SourceText, place: int, read: Callable[[Path], SourceText]) -> Span | None:
    """Of the name at the place, or the file that is imported there. `read` gives imports."""
    if not (parts := parse_leniently(source)[0]):
        return None
    tokens = parts[0].tokens
    last = bisect_right(tokens.starts, place) - 1
    touched = (t for t in (last - 1, last) if t >= 0 and place <= tokens.span(t, t).end)
    token = next((t for t in touched if _NAME_OR_TEXT.match(tokens.words[t])), None)
    if token is None:
        return None
    around = _around(parts, token)
    if around and around[0].kind == "import":
        return Span(file, 0, 0) if (file := _imported(around[0], read)) else None
    name = tokens.words[token].strip("`")
    named = [declared for file in _files(parts, read) for declared in _declared(name, file)]
    previous = "choose" if any(n.kind == "choose" for n in around) else tokens.words[token - 1]
    found = [d for d in named if d.name in around]
    if previous in _REFERS_TO:
        found += [d for d in named if d.kind in _REFERS_TO[previous]]
    else:
        subjects = [n.part(1).text.strip("`") for n in around if n.kind in ("check", "show")]
        found += [d for d in reversed(named) if d.scope in around]
        of_models = (d for d in named if d.kind in _OF_MODELS)
        found += [d for d in of_models if d.scope and d.scope.part(0).text.strip("`") in subjects]
        # After a syntax error, a world may have lost its model.
        found += [d for d in named if d.kind in (*DEFINITIONS, *_OF_MODELS) and not d.scope]
    return found[0].name.span if found else None


def _around(parts: list[Syntax], token: int) -> list[Syntax]:
    """The nodes that hold a token, outermost first."""
    before = reversed(range(bisect_right(parts, token, key=lambda part: part.at)))
    node, path = next((parts[n] for n in before if _holds(parts[n], token)), None), []
    while node and _holds(node, token):
        path.append(node)
        place = bisect_right(node.shape.parts, token - node.at, key=lambda part: part[1]) - 1
        if place < 0 or node.shape.parts[place][0] is None:
            break
        node = node.part(place)
    return path


def _holds(node: Syntax, token: int) -> bool:
    return node.at <= token < node.at + node.shape.width


def _declared(name: str, parts: list[Syntax]) -> Iterator[_Declared]:
    """A name is declared by the keyword that it follows, or as a parameter of a `def`."""
    spellings = name, f"`{name}`"
    for token, word in enumerate(parts[0].tokens.words if parts else ()):
        match [None, *_around(parts, token)] if word in spellings else []:
            case [*_, Syntax(kind="def") as function, Syntax(kind="names"), Syntax() as own]:
                yield _Declared(own, "def", function)
            case [*_, outer, Syntax(kind=kind) as node, Syntax(kind="name") as own]:
                if kind in _DECLARING and node.at == token - 1:
                    scope = node if kind in BINDERS else outer if kind in _OF_MODELS else None
                    yield _Declared(own, kind, scope)


def _files(parts: list[Syntax], read: Callable[[Path], SourceText]) -> list[list[Syntax]]:
    """Its own parts, those of all that it imports, and last the prelude."""
    files, seen = [parts], {os.path.realpath(parts[0].tokens.source.path)}
    for each in files:
        for part in each:
            file = _imported(part, read) if part.kind == "import" else None
            if file and os.path.realpath(file.path) not in seen:
                seen.add(os.path.realpath(file.path))
                files.append(parse_leniently(file)[0])
    return [*files, prelude()]


def _imported(declaration: Syntax, read: Callable[[Path], SourceText]) -> SourceText | None:
    with suppress(InputError):
        return read(Path(declaration.span.source.path).parent / declaration.part(0).unquoted)
    return None
