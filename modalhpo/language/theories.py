"""Text to a checked theory, or to a single formula."""

from __future__ import annotations

import gc
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar, get_args

from modalhpo.base.addresses import Address
from modalhpo.base.errors import InputError, SourceText, unknown_name
from modalhpo.base.text import quoted
from modalhpo.language import models, procedures
from modalhpo.language.clauses import declared, one_of
from modalhpo.language.definitions import by_name, check_definitions, name_of
from modalhpo.language.expressions import Expressions
from modalhpo.language.loops import copies
from modalhpo.language.parser import parse
from modalhpo.language.printing import written_text
from modalhpo.language.sources import prelude, read_source, with_imports
from modalhpo.language.syntax import Syntax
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

D = TypeVar("D", bound=Data | DataSearch | RatioSearch | Subject | Statement)
_DEFINITIONS = ("const", "def", "claim")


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
    data: Mapping[str, Path | Address],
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
    trees: Sequence[Syntax], constants: Mapping[str, str], paths: Mapping[str, Path | Address]
) -> Theory:
    declarations = [part for tree in trees for part in tree.parts]
    definitions = by_name(_of_kind(trees, *_DEFINITIONS))
    for name, definition in definitions.items():
        if definition.kind == "const" and name in constants:
            definitions[name] = _overridden(definition, constants[name])
    expressions = _expressions(definitions, sum(len(tree.span.source.text) for tree in trees))
    source = trees[-1].span.source
    reader = _Reader(source, paths)
    reader.read(declarations, _Block(expressions, definitions))
    return Theory(
        source.path,
        tuple(reader.statements.values()),
        tuple(d for d in reader.declared if d.name.span and d.name.span.source is source),
        tuple(name for name, definition in definitions.items() if definition.kind != "def"),
    )


@dataclass(frozen=True)
class _Block:
    """What can be named at the top of a theory, or in one round of a loop."""

    expressions: Expressions
    definitions: Mapping[str, Syntax]
    data: dict[str, Data] = field(default_factory=dict)
    searches: dict[str, DataSearch | RatioSearch] = field(default_factory=dict)
    subjects: dict[str, Subject] = field(default_factory=dict)
    marks: tuple[str, ...] = ()

    def inner(self, declarations: Sequence[Syntax], mark: str) -> _Block:
        own = [d for d in declarations if d.kind in _DEFINITIONS]
        definitions = by_name([*self.definitions.values(), *own]) if own else self.definitions
        expressions = self.expressions.with_more(by_name(own)) if own else self.expressions
        known = dict(self.data), dict(self.searches), dict(self.subjects)
        return _Block(expressions, definitions, *known, (*self.marks, mark))

    def marked(self, declared: D) -> D:
        name = declared.name._replace(text=declared.name.text + "".join(self.marks))
        return replace(declared, name=name) if self.marks else declared


class _Reader:
    def __init__(self, source: SourceText, paths: Mapping[str, Path | Address]) -> None:
        self._source, self._paths = source, paths
        self.declared: list[Data | DataSearch | RatioSearch | Subject] = []
        self.statements: dict[str, Statement] = {}

    def read(self, declarations: Sequence[Syntax], block: _Block) -> None:
        def declare(known: dict[str, Any], read: Callable[[Syntax], Any], *kinds: str) -> None:
            for name, syntax in by_name(d for d in declarations if d.kind in kinds).items():
                _require_new(name_of(syntax).name(), known)
                known[name] = block.marked(read(syntax))
                self.declared.append(known[name])

        def subject(syntax: Syntax) -> Subject:
            if syntax.kind == "procedure":
                return procedures.procedure(syntax, expressions, block.searches)
            if syntax.kind == "model":
                return models.written_model(syntax, expressions)
            return models.trial_model(syntax, expressions, block.data)

        expressions = block.expressions
        for definition in block.definitions.values():  # a mistake is reported even if it is unused
            expressions.check(definition)
        declare(block.data, lambda d: procedures.data(d, expressions, self._paths), "data")
        declare(
            block.searches,
            lambda d: procedures.search(d, expressions, block.data),
            "search",
            "ratio_search",
        )
        declare(block.subjects, subject, "procedure", "model", "trial_model")
        for syntax in (d for d in declarations if d.span.source is self._source):
            if syntax.kind == "loop":
                self._loop(syntax, block)
            elif syntax.kind in ("check", "show", "prove"):
                statement = block.marked(_statement(syntax, expressions, block.subjects))
                _require_new(statement.name, self.statements)
                self.statements[statement.name.text] = statement

    def _loop(self, loop: Syntax, block: _Block) -> None:
        if len(block.marks) == MOST_LOOPS:
            raise InputError("limit", f"loops can be nested {MOST_LOOPS} deep", loop.parts[0].span)
        for mark, body in copies(loop, block.expressions.values(loop.parts[1], loop.parts[2:])):
            self.read(body, block.inner(body, mark))


def _require_new(name: Name, known: Mapping[str, Any]) -> None:
    if name.text in known:
        hint = f"the first is at {known[name.text].name.span}"
        raise InputError("duplicate", f"{quoted(name.text)} is declared twice", name.span, hint)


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
        for node in walk(formula, assuming or formula):
            if isinstance(node, Reach | Tail):
                message, hint = (
                    "no logic here has laws for this",
                    "check it on a procedure or a model",
                )
                raise InputError("misplaced", message, node.span, hint)
        return Prove(head.name(), logic, formula, assuming, expect)
    subject = declared(about, "procedure or model", subjects)
    world = given.name() if given else None
    if syntax.kind == "show":
        return Show(head.name(), subject, expressions.term(body), world)
    return Check(head.name(), subject, expressions.formula(body), world, expect)
