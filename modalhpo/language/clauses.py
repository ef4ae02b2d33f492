"""Checks that the blocks of several declarations share."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeVar

from modalhpo.base.errors import InputError, unknown_name
from modalhpo.language.syntax import Syntax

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
    text = name.name().text
    if text not in known:
        raise unknown_name(what, text, known, name.span)
    return known[text]
