"""Text to a checked theory, or to a single formula."""

import gc
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import get_args

from modalhpo.base.errors import SourceText, unknown_name
from modalhpo.language import models, procedures
from modalhpo.language.clauses import declared, one_of
from modalhpo.language.definitions import by_name, check_definitions
from modalhpo.language.expressions import Expressions
from modalhpo.language.parser import parse
from modalhpo.language.printing import written_text
from modalhpo.language.sources import prelude, read_source, with_imports
from modalhpo.language.syntax import Syntax
from modalhpo.language.theory import Check, Prove, Show, Statement, Subject, Theory, Verdict
from modalhpo.logic.formulas import Formula, Logic, Term


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes many objects and no garbage, so searching for cycles would double its time."""
    was_running = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_running:
            gc.enable()


@_collector_paused()
def load_theories(
    paths: Sequence[str | os.PathLike[str]],
    constants: Mapping[str, str],
    data: Mapping[str, Path],
) -> list[Theory]:
    """Each replacement of a constant or a path must apply to at least one of the theories."""
    forests = [with_imports(read_source(path)) for path in paths]
    everything = [tree for trees in forests for tree in trees]
    declared_constants = {d.parts[0].text for d in _of_kind(everything, "const")}
    keys = {key for d in _of_kind(everything, "data") for key in procedures.path_keys(d)}
    for what, given, known in (("constant", constants, declared_constants), ("data", data, keys)):
        if unknown := sorted(set(given) - known):
            raise unknown_name(f"{what} named", unknown[0], known, None)
    return [_theory(trees, constants, data) for trees in forests]


@_collector_paused()
def parse_theory(text: str, path: str = "<text>") -> Theory:
    """Paths in the text are relative to `path`'s folder."""
    return _theory(with_imports(SourceText(path, text)), {}, {})


def parse_formula(text: str, origin: str = "<formula>") -> Formula:
    return _expressions({}, len(text)).formula(_phrase(text, origin))


def parse_term(text: str, origin: str = "<term>") -> Term:
    return _expressions({}, len(text)).term(_phrase(text, origin))


def _phrase(text: str, origin: str) -> Syntax:
    phrase: Syntax = parse(SourceText(origin, text), "phrase").parts[0]
    return phrase


def _of_kind(trees: Sequence[Syntax], *kinds: str) -> list[Syntax]:
    return [part for tree in trees for part in tree.parts if part.kind in kinds]


def _expressions(definitions: Mapping[str, Syntax], size: int) -> Expressions:
    definitions = {**by_name(prelude().parts), **definitions}
    check_definitions(definitions)
    return Expressions(definitions, prelude().span.source, size)


def _theory(
    trees: Sequence[Syntax], constants: Mapping[str, str], paths: Mapping[str, Path]
) -> Theory:
    def named(*kinds: str) -> dict[str, Syntax]:
        return by_name(_of_kind(trees, *kinds))

    definitions = named("const", "def", "claim")
    for name, definition in definitions.items():
        if definition.kind == "const" and name in constants:
            definitions[name] = _overridden(definition, constants[name])
    expressions = _expressions(definitions, sum(len(tree.span.source.text) for tree in trees))
    for definition in definitions.values():  # a mistake is reported even if nothing uses it
        expressions.check(definition)
    data = {n: procedures.data(d, expressions, paths) for n, d in named("data").items()}
    searches = {
        name: procedures.search(syntax, expressions, data)
        for name, syntax in named("search", "ratio_search").items()
    }
    subjects: dict[str, Subject] = {}
    for name, syntax in named("procedure", "model", "trial_model").items():
        if syntax.kind == "procedure":
            subjects[name] = procedures.procedure(syntax, expressions, searches)
        elif syntax.kind == "model":
            subjects[name] = models.written_model(syntax, expressions)
        else:
            subjects[name] = models.trial_model(syntax, expressions, data)
    source = trees[-1].span.source
    statements = by_name(_of_kind(trees[-1:], "check", "show", "prove")).values()
    declarations = (*data.values(), *searches.values(), *subjects.values())
    return Theory(
        source.path,
        tuple(_statement(syntax, expressions, subjects) for syntax in statements),
        tuple(d for d in declarations if d.name.span and d.name.span.source is source),
        tuple(name for name, definition in definitions.items() if definition.kind != "def"),
    )


def _overridden(constant: Syntax, text: str) -> Syntax:
    name, value = constant.parts
    if value.kind == "text" and not text.startswith('"'):  # a shell takes the quotes away
        text = written_text(text)
    return replace(constant, parts=[name, _phrase(text, f"--const {name.text}")])


def _statement(
    syntax: Syntax, expressions: Expressions, subjects: Mapping[str, Subject]
) -> Statement:
    head, about, given, body, *rest = syntax.parts
    expect = one_of(rest[0], "verdict", list(Verdict)) if rest and rest[0] else Verdict.HOLDS
    if syntax.kind == "prove":
        logic = one_of(about, "logic", get_args(Logic))
        assuming = expressions.formula(given, logic == "demon") if given else None
        formula = expressions.formula(body, logic == "demon")
        return Prove(head.name(), logic, formula, assuming, expect)
    subject = declared(about, "procedure or model", subjects)
    world = given.name() if given else None
    if syntax.kind == "show":
        return Show(head.name(), subject, expressions.term(body), world)
    return Check(head.name(), subject, expressions.formula(body), world, expect)
