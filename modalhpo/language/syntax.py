"""Theory text as a tree, before any name is looked up.

A long theory repeats a few shapes with other words in them. So each shape is stored once, and a
node is made when it is asked for, from a shape and the token where it starts.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from modalhpo.base.errors import InputError, Span
from modalhpo.language.tokens import Tokens
from modalhpo.logic.names import Name

DEFINITIONS = ("const", "def", "claim")
SEARCHES = ("search", "ratio_search")
SUBJECTS = ("procedure", "model", "trial_model")
STATEMENTS = ("check", "show", "prove")
BINDERS = ("loop", "forall", "exists")
_ESCAPE = re.compile(r"\\u\{([0-9a-fA-F]{1,6})\}")


@dataclass(slots=True, eq=False, repr=False)
class Shape:
    kind: str
    """The name of the grammar's rule or terminal. Empty for a keyword or a sign."""
    width: int
    """In tokens."""
    parts: tuple[tuple[Shape | None, int], ...] = ()
    """Each with the number of tokens before it."""


@dataclass(slots=True, repr=False)
class Syntax:
    shape: Shape
    at: int
    tokens: Tokens
    replaced: Mapping[tuple[Shape, int], Syntax] | None = None
    """What stands in place of some nodes below this one, such as a loop's variable."""
    spelling: str | None = None
    """The text of a leaf that replaces another, and keeps that one's place."""

    @property
    def kind(self) -> str:
        return self.shape.kind

    @property
    def parts(self) -> list[Any]:
        """A `Syntax` for each part but keywords and signs; None for an optional one left out."""
        at, tokens, replaced = self.at, self.tokens, self.replaced
        parts = [
            shape and Syntax(shape, at + offset, tokens, replaced)
            for shape, offset in self.shape.parts
        ]
        if replaced:
            return [part and replaced.get(part.place, part) for part in parts]
        return parts

    def part(self, place: int) -> Syntax:
        """One that is never left out."""
        shape, offset = self.shape.parts[place]
        assert shape is not None
        part = Syntax(shape, self.at + offset, self.tokens, self.replaced)
        return self.replaced.get(part.place, part) if self.replaced else part

    @property
    def place(self) -> tuple[Shape, int]:
        """Tells this node from the others of its text."""
        return self.shape, self.at

    @property
    def key(self) -> object:
        """Equal only for nodes that read the same."""
        return object() if self.replaced else self.text

    @property
    def span(self) -> Span:
        return self.tokens.span(self.at, self.at + self.shape.width - 1)

    @property
    def text(self) -> str:
        if self.spelling or self.shape.width == 1:
            return self.spelling or self.tokens.words[self.at]
        tokens, last = self.tokens, self.at + self.shape.width - 1
        return tokens.source.text[tokens.starts[self.at] : tokens.starts[last]] + tokens.words[last]

    @property
    def bare(self) -> str | None:
        """The word, if this is one name without backticks. Only such names can mean a `def`."""
        return text if self.shape.kind == "name" and (text := self.text)[0] != "`" else None

    @property
    def unquoted(self) -> str:
        """What a name, a dotted column or a string spells."""
        if self.shape.kind == "column":
            return ".".join(part.unquoted for part in self.parts)
        text = self.spelling or self.tokens.words[self.at]
        return unquoted(text, self.span) if text[0] in '`"' else text

    def name(self) -> Name:
        return Name(self.unquoted, self.span)

    def names(self) -> tuple[Name, ...]:
        return tuple(part.name() for part in self.parts)

    def descendants(self) -> Iterator[Syntax]:
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack += filter(None, reversed(node.parts))

    def spelled_as(self, kind: str, text: str) -> Syntax:
        """A leaf in this node's place."""
        return Syntax(Shape(kind, self.shape.width), self.at, self.tokens, None, text)

    def replacing(self, nodes: Mapping[tuple[Shape, int], Syntax]) -> Syntax:
        return Syntax(self.shape, self.at, self.tokens, {**(self.replaced or {}), **nodes})


def unquoted(text: str, span: Span | None) -> str:
    """What stands between backticks or quotes."""

    def character(escape: re.Match[str]) -> str:
        code = int(escape[1], 16)
        if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            raise InputError("syntax", f"{escape[0]} is not a character", span)
        return chr(code)

    return _ESCAPE.sub(character, text[1:-1])
