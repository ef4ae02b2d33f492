"""Where a name is declared. It works on the syntax alone, so a theory may have mistakes."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from modalhpo.base.errors import InputError, SourceText, Span
from modalhpo.language.parser import declaration_words, parse_leniently
from modalhpo.language.sources import prelude
from modalhpo.language.syntax import Syntax

_TOKEN = re.compile(r'#.*|"[^"]*"|`[^`]*`|\w+')
_WORD = re.compile(r"\w*")
_BINDS = re.compile(r"\s+in\b")
_STATEMENTS = {"check", "show", "prove"}
"""Nothing refers to their names."""
_OF_MODELS = {"world", "relation"}
_REFERS_TO = {"on": {"procedure", "model"}, "from": {"table", "log"}, "choose": {"search"}}
"""These have names of their own, so the keyword before a name says which is meant."""


class _Declared(NamedTuple):
    name: Syntax
    keyword: str
    scope: Syntax | None = None
    """For a parameter or a bound name."""
    model: Syntax | None = None


def definition(source: SourceText, place: int, read: Callable[[Path], SourceText]) -> Span | None:
    """Of the name at the place, or the file that is imported there. `read` gives imports."""
    start = source.text.rfind("\n", 0, place) + 1
    line = source.text[start:].partition("\n")[0]
    token = next((t for t in _TOKEN.finditer(line) if t.start() <= place - start <= t.end()), None)
    if token is None or token[0].startswith("#"):
        return None
    tree = parse_leniently(source)[0]
    around = [n for n in tree.descendants() if n.span.start <= start + token.start() < n.span.end]
    if token[0].startswith('"'):
        found = (_imported(node, read) for node in around if node.kind == "import")
        return next((Span(file, 0, 0) for file in found if file), None)
    text = token[0].strip("`")
    named = [d for t in _trees(tree, read) for d in _declared(t) if d.name.text.strip("`") == text]
    for declared in named:
        if declared.name in around:
            return declared.name.span
    keywords = (word for word in reversed(re.findall(r"\w+", line[: token.start()])))
    previous = "choose" if any(n.kind == "choose" for n in around) else next(keywords, "")
    if previous in _REFERS_TO:
        return next((d.name.span for d in named if d.keyword in _REFERS_TO[previous]), None)
    return _nearest(named, around)


def _nearest(named: list[_Declared], around: list[Syntax]) -> Span | None:
    subjects = {
        part.text.strip("`")
        for node in around
        if _keyword(node) in {*_STATEMENTS, "model"}
        for part in node.parts[:2]
        if part and part.kind == "name"
    }
    others = _STATEMENTS.union(_OF_MODELS, *_REFERS_TO.values())
    bound = [d for d in reversed(named) if d.scope in around]
    of_model = [d for d in named if d.model and d.model.text.strip("`") in subjects]
    anywhere = [d for d in named if not d.scope and d.keyword not in others]
    return next((declared.name.span for declared in (*bound, *of_model, *anywhere)), None)


def _declared(tree: Syntax) -> Iterator[_Declared]:
    """A name is declared by the keyword that it follows, or bound by the `in` that follows it."""
    model = None
    for node in tree.descendants():
        name = node.parts[0] if node.parts else None
        if not name or name.kind != "name":
            names = [part for part in node.parts[:2] if part and part.kind == "name"]
            if not (name := next(iter(names), None)):
                continue
        text, keyword = node.span.source.text, _keyword(node)
        if not keyword or text[node.span.start : name.span.start].strip() != keyword:
            continue
        if keyword in _OF_MODELS:
            yield _Declared(name, keyword, model=model)
        elif keyword not in {*_STATEMENTS, "model"} and _BINDS.match(text, name.span.end):
            yield _Declared(name, keyword, scope=node)
        elif keyword in declaration_words():
            model = name if keyword == "model" else model
            yield _Declared(name, keyword)
            lists = (part for part in node.parts if part and part.kind == "names")
            yield from (_Declared(own, keyword, node) for part in lists for own in part.parts)


def _keyword(node: Syntax) -> str:
    word = _WORD.match(node.span.source.text, node.span.start)
    return word[0] if word else ""


def _trees(tree: Syntax, read: Callable[[Path], SourceText]) -> list[Syntax]:
    """Its own, those of all that it imports, and last the prelude."""
    trees, seen = [tree], {os.path.realpath(tree.span.source.path)}
    for each in trees:
        for part in each.parts:
            file = _imported(part, read) if part.kind == "import" else None
            if file and os.path.realpath(file.path) not in seen:
                seen.add(os.path.realpath(file.path))
                trees.append(parse_leniently(file)[0])
    return [*trees, prelude()]


def _imported(declaration: Syntax, read: Callable[[Path], SourceText]) -> SourceText | None:
    with suppress(InputError):
        return read(Path(declaration.span.source.path).parent / declaration.parts[0].name().text)
    return None
