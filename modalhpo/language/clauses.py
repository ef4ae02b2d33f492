"""Checks that the blocks of several declarations share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from modalhpo.base.errors import InputError, Span, unknown_name
from modalhpo.base.text import quoted
from modalhpo.language.syntax import Syntax
from modalhpo.logic.names import Name

T = TypeVar("T")
W = TypeVar("W", bound=str)


def once_each(clauses: Iterable[Syntax]) -> dict[str, Syntax]:
    found: dict[str, Syntax] = {}
    for clause in clauses:
        if found.setdefault(clause.kind, clause) is not clause:
            hint = "join the conditions with 'and'" if clause.kind == "where" else "remove one"
            raise InputError("duplicate", "this is given twice", clause.span, hint)
    return found


def one_of(word: Syntax, what: str, choices: Sequence[W]) -> W:
    for choice in choices:
        if word.text == choice:
            return choice
    raise unknown_name(what, word.text, choices, word.span)


def declared(name: Syntax, what: str, known: Mapping[str, T]) -> T:
    if (found := known.get(name.unquoted)) is None:
        raise unknown_name(what, name.unquoted, known, name.span)
    return found


def by_name(declarations: Iterable[Syntax]) -> dict[str, Syntax]:
    named: dict[str, Syntax] = {}
    for declaration in declarations:
        name = name_of(declaration)
        if (first := named.setdefault(name.unquoted, declaration)) is not declaration:
            raise declared_twice(name.name(), name_of(first).span)
    return named


def declared_twice(name: Name, first: Span | None) -> InputError:
    message = f"{quoted(name.text)} is declared twice"
    return InputError("duplicate", message, name.span, f"the first is at {first}")


def name_of(declaration: Syntax) -> Syntax:
    kind = declaration.shape.kind
    return declaration if kind == "name" else declaration.part(kind == "data")
