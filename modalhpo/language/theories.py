"""Text to a checked theory, or to a single formula."""

from __future__ import annotations

import os
from collections import ChainMap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, get_args

from modalhpo.base.addresses import Address
from modalhpo.base.collector import collector_paused
from modalhpo.base.errors import InputError, SourceText, unknown_name
from modalhpo.language import models, procedures
from modalhpo.language.clauses import by_name, declared, declared_twice, name_of, one_of
from modalhpo.language.expressions import Expressions
from modalhpo.language.loops import rounds
from modalhpo.language.parser import parse
from modalhpo.language.printing import written_text
from modalhpo.language.sources import read_source, with_imports
from modalhpo.language.syntax import DEFINITIONS, SEARCHES, STATEMENTS, SUBJECTS, Syntax
from modalhpo.language.theory import (
    Check,
    Data,
    DataSearch,
    Prove,
    RatioSearch,
    Show,
    Statement,
    Subject,
    Theory,
    Verdict,
)
from modalhpo.logic.formulas import Formula, Logic, Reach, Tail, Term, walk
from modalhpo.logic.names import Name

MOST_LOOPS = 20


@collector_paused()
def load_theories(
    paths: Sequence[str | os.PathLike[str]],
    constants: Mapping[str, str],
    data: Mapping[str, Path | Address],
) -> list[Theory]:
    """Each replacement of a constant or a path must apply to at least one of the theories."""
    theories = [with_imports(read_source(path)) for path in paths]
    everything = [part for files in theories for parts in files.values() for part in parts]
    names = (d.part(0).text for d in everything if d.kind == "const")
    keys = (key for d in everything if d.kind == "data" for key in procedures.path_keys(d))
    for what, given, listing in (("constant", constants, names), ("data", data, keys)):
        if given and (unknown := sorted(set(given) - (known := set(listing)))):
            raise unknown_name(f"{what} named", unknown[0], known, None)
    return [_theory(files, constants, data) for files in theories]


@collector_paused()
def parse_theory(text: str, path: str = "<text>") -> Theory:
    """Paths in the text are relative to `path`'s folder."""
    return _theory(with_imports(SourceText(path, text)), {}, {})


def parse_formula(text: str, origin: str = "<formula>") -> Formula:
    return Expressions({}, len(text)).formula(_phrase(text, origin))


def parse_term(text: str, origin: str = "<term>") -> Term:
    return Expressions({}, len(text)).term(_phrase(text, origin))


def _phrase(text: str, origin: str) -> Syntax:
    return parse(SourceText(origin, text), "phrase")[0]


def _of_kind(declarations: Iterable[Syntax], *kinds: str) -> list[Syntax]:
    return [declaration for declaration in declarations if declaration.shape.kind in kinds]


def _theory(
    files: Mapping[SourceText, list[Syntax]],
    constants: Mapping[str, str],
    paths: Mapping[str, Path | Address],
) -> Theory:
    declarations, source = [part for parts in files.values() for part in parts], [*files][-1]
    definitions = by_name(_of_kind(declarations, *DEFINITIONS))
    for name, text in constants.items():
        if name in definitions and definitions[name].kind == "const":
            definitions[name] = _overridden(definitions[name], text)
    reader = _TheoryReader(source, paths)
    expressions = Expressions(definitions, sum(len(file.text) for file in files))
    reader.read(declarations, _Namespace(expressions))
    return Theory(
        source.path,
        tuple(reader.statements.values()),
        tuple(d for d in reader.declared if d.name.span and d.name.span.source is source),
        tuple(name for name, definition in definitions.items() if definition.shape.kind != "def"),
    )


@dataclass(frozen=True)
class _Namespace:
    """What can be named at the top of a theory, or in one round of a loop."""

    expressions: Expressions
    data: ChainMap[str, Data] = field(default_factory=ChainMap)
    searches: ChainMap[str, DataSearch | RatioSearch] = field(default_factory=ChainMap)
    subjects: ChainMap[str, Subject] = field(default_factory=ChainMap)
    marks: tuple[str, ...] = ()

    def inner(self, declarations: Sequence[Syntax], mark: str) -> _Namespace:
        expressions = self.expressions.with_more(by_name(_of_kind(declarations, *DEFINITIONS)))
        known = self.data.new_child(), self.searches.new_child(), self.subjects.new_child()
        return _Namespace(expressions, *known, (*self.marks, mark))

    def marked(self, name: Syntax) -> Name:
        return Name(name.unquoted + "".join(self.marks), name.span)


class _TheoryReader:
    def __init__(self, source: SourceText, paths: Mapping[str, Path | Address]) -> None:
        self._source, self._paths = source, paths
        self.declared: list[Data | DataSearch | RatioSearch | Subject] = []
        self.statements: dict[str, Statement] = {}

    def read(self, declarations: Sequence[Syntax], names: _Namespace) -> None:
        stages: list[tuple[ChainMap[str, Any], tuple[str, ...]]] = [
            (names.data, ("data",)),
            (names.searches, SEARCHES),
            (names.subjects, SUBJECTS),
        ]
        for known, kinds in stages:
            for name, syntax in by_name(_of_kind(declarations, *kinds)).items():
                if name in known:
                    raise declared_twice(name_of(syntax).name(), known[name].name.span)
                own = self._declaration(syntax, names)
                known[name] = own = replace(own, name=names.marked(name_of(syntax)))
                self.declared.append(own)
        for syntax in _of_kind(declarations, "loop", *STATEMENTS):
            if syntax.tokens.source is not self._source:
                continue
            if syntax.kind == "loop":
                self._loop(syntax, names)
                continue
            statement = _statement(syntax, names)
            if (first := self.statements.setdefault(statement.name.text, statement)) != statement:
                raise declared_twice(statement.name, first.name.span)

    def _declaration(
        self, syntax: Syntax, names: _Namespace
    ) -> Data | DataSearch | RatioSearch | Subject:
        match syntax.kind:
            case "data":
                return procedures.data(syntax, names.expressions, self._paths)
            case "procedure":
                return procedures.procedure(syntax, names.expressions, names.searches)
            case "model":
                return models.written_model(syntax, names.expressions)
            case "trial_model":
                return models.trial_model(syntax, names.expressions, names.data)
            case _:
                return procedures.search(syntax, names.expressions, names.data)

    def _loop(self, loop: Syntax, names: _Namespace) -> None:
        if len(names.marks) == MOST_LOOPS:
            raise InputError("limit", f"loops can be nested {MOST_LOOPS} deep", loop.parts[0].span)
        for mark, body in rounds(loop, names.expressions.values(loop.parts[1], loop.parts[2:])):
            self.read(body, names.inner(body, mark))


def _overridden(constant: Syntax, text: str) -> Syntax:
    name, value = constant.parts
    if value.kind == "text" and not text.startswith('"'):  # a shell takes the quotes away
        text = written_text(text)
    return constant.replacing({value.place: _phrase(text, f"--const {name.text}")})


def _statement(syntax: Syntax, names: _Namespace) -> Statement:
    head, about, given, body, *rest = syntax.parts
    name, expressions = names.marked(head), names.expressions
    expect = one_of(rest[0], "verdict", list(Verdict)) if rest and rest[0] else Verdict.HOLDS
    if syntax.kind == "prove":
        logic = one_of(about, "logic", get_args(Logic))
        assuming = expressions.formula(given, logic == "demon") if given else None
        formula = expressions.formula(body, logic == "demon")
        for node in walk(formula, assuming or formula):
            if isinstance(node, Reach | Tail):
                message, hint = (
                    "no logic here has laws for this",
                    "check it on a procedure or a model",
                )
                raise InputError("misplaced", message, node.span, hint)
        return Prove(name, logic, formula, assuming, expect)
    subject = declared(about, "procedure or model", names.subjects)
    world = given.name() if given else None
    if syntax.kind == "show":
        return Show(name, subject, expressions.term(body), world)
    return Check(name, subject, expressions.formula(body), world, expect)
