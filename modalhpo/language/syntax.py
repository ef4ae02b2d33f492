"""Theory text as a tree, before any name is looked up."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from modalhpo.base.errors import InputError, Span
from modalhpo.logic.names import Name

_ESCAPE = re.compile(r"\\u\{([0-9a-fA-F]{1,6})\}")


@dataclass(slots=True, eq=False, repr=False)
class Syntax:
    kind: str
    """The name of the grammar's rule or terminal."""
    parts: list[Any]
    """A `Syntax` for each part but keywords and punctuation; None for an optional one left out."""
    span: Span
    spelling: str | None = None
    """What stands here in place of a loop's variable."""

    @property
    def text(self) -> str:
        source, start, end = self.span
        return self.spelling or source.text[start:end]

    @property
    def bare(self) -> str | None:
        """The word, if this is one name without backticks. Only such names can mean a `def`."""
        return self.text if self.kind == "name" and not self.text.startswith("`") else None

    def name(self) -> Name:
        """What a name, a dotted column or a string spells."""
        if self.kind == "column":
            return Name(".".join(part.name().text for part in self.parts), self.span)
        text = self.text
        return Name(
            _ESCAPE.sub(self._character, text[1:-1]) if text[0] in '`"' else text, self.span
        )

    def names(self) -> tuple[Name, ...]:
        return tuple(part.name() for part in self.parts)

    def descendants(self) -> Iterator[Syntax]:
        stack = [self]
        while stack:
            yield (node := stack.pop())
            stack.extend(part for part in reversed(node.parts) if part)

    def _character(self, escape: re.Match[str]) -> str:
        code = int(escape[1], 16)
        if code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
            raise InputError("syntax", f"{escape[0]} is not a character", self.span)
        return chr(code)
