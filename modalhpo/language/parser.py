"""Text to syntax, by the grammar in grammars/."""

import difflib
import re
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any, Literal

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from modalhpo.base.errors import InputError, SourceText, Span
from modalhpo.base.text import listed, quoted
from modalhpo.language.syntax import Syntax

MOST_CHARACTERS = 32_000_000
MOST_OPEN_PARTS = 200_000
"""Brackets and operators still waiting for their operand: about 4 for each level of nesting."""

_GRAMMAR = Path(__file__).parent.parent / "grammars" / "modalhpo.lark"
_CONTENT = {"NAME", "STRING", "TABLE", "LOG"}
_LEAVES = {"name", "order", "number", "percent", "text"}
_DESCRIPTIONS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "text in double quotes",
    "$END": "the end",
}
_HINTS = {
    "=": "compare with '=='",
    "&": "write 'and'",
    "|": "write 'or'",
    "!": "write 'not'",
    "~": "write 'not'",
    "'": "put text in double quotes, and a name in backticks",
    '"': "the quote is not closed on this line",
    "`": "the backtick is not closed on this line",
    "-": "put a name that holds '-' in backticks",
    ";": "nothing needs to separate declarations",
}
_source: ContextVar[SourceText] = ContextVar("source")


def parse(source: SourceText, start: Literal["theory", "phrase"]) -> Syntax:
    if len(source.text) > MOST_CHARACTERS:
        raise InputError("limit", f"{source.path} is longer than {MOST_CHARACTERS:,} characters")
    reading = _source.set(source)
    try:
        parser = _lark().parse_interactive(source.text, start=start)
        open_parts, token = parser.parser_state.state_stack, None
        for token in parser.iter_parse():
            if len(open_parts) > MOST_OPEN_PARTS:
                raise InputError("limit", "this is nested too deeply", _span(token))
        tree: Syntax = parser.feed_eof(token)  # type: ignore[no-untyped-call]
        return tree
    except UnexpectedCharacters as error:
        span = Span(source, error.pos_in_stream or 0, (error.pos_in_stream or 0) + 1)
        hint = _HINTS.get(error.char, "")
        raise InputError("syntax", f"unexpected {quoted(error.char)}", span, hint) from None
    except UnexpectedToken as error:
        raise _unexpected(error.token, error.expected) from None
    finally:
        _source.reset(reading)


@cache
def keywords() -> frozenset[str]:
    """Read from the grammar's text: building the parser takes longer than a small audit."""
    return frozenset(re.findall(r'"([A-Za-z]+)"', _GRAMMAR.read_text(encoding="utf-8")))


class _WholeWords:
    """Lets a name match everywhere, so that `order` is never read as `or der`."""

    always_accept = ("NAME",)

    def process(self, stream: Iterator[Token]) -> Iterator[Token]:
        return stream


@cache
def _lark() -> Lark:
    return Lark(
        _GRAMMAR.read_text(encoding="utf-8"),
        parser="lalr",
        start=["theory", "phrase"],
        keep_all_tokens=True,
        postlex=_WholeWords(),
        tree_class=_node,
    )


def _node(kind: str, children: list[Any]) -> Any:
    if kind[0] == "_":  # Lark splices these into their parent
        return Tree(kind, children)
    present = [child for child in children if child is not None]
    source = _source.get()
    if not present:
        return Syntax(kind, [], Span(source, 0, 0))
    first, last = present[0], present[-1]
    start = first.span.start if type(first) is Syntax else first.start_pos
    end = last.span.end if type(last) is Syntax else last.end_pos
    if len(present) < len(children):  # Lark gives a None for each word of a clause left out
        children = [c for i, c in enumerate(children) if c or not i or children[i - 1]]
    parts = [
        Syntax(child.type, [], _span(child)) if type(child) is Token else child
        for child in (() if kind in _LEAVES else children)
        if type(child) is not Token or child.type in _CONTENT
    ]
    return Syntax(str(kind), parts, Span(source, start, end))


def _span(token: Token) -> Span:
    return Span(_source.get(), token.start_pos or 0, token.end_pos or 0)


def _spellings() -> dict[str, str]:
    return {t.name: t.pattern.value for t in _lark().terminals if t.pattern.type == "str"}


def _unexpected(token: Token, expected: set[str]) -> InputError:
    spellings = _spellings()
    words = sorted(spellings[name] for name in expected if name in spellings)
    choices = [text for name, text in _DESCRIPTIONS.items() if name in expected]
    if "NUMBER" in expected:
        choices = ["a name, a number or a formula"]
    else:
        choices += [quoted(word) for word in words if word not in ("share", "common", "<->")]
        choices += ["an operator"] * ("<->" in words)
    hint = f"expected {listed(choices, 'or')}" if len(choices) <= 14 else ""
    if token.type == "$END":
        return InputError("syntax", "the text ends too soon", _span(token), hint)
    if near := difflib.get_close_matches(token.lower(), words, n=1, cutoff=0.7):
        hint = f"did you mean {quoted(near[0])}?"
    elif token in _HINTS and (token != "=" or "==" in words):
        hint = _HINTS[token]
    elif token == "beats":
        hint = "put a method's name in backticks, as in `resnet-50`, unless it is one plain word"
    elif token.type in ("NUMBER", "STRING") and "QUOTED" in expected:
        hint = "a name goes in backticks, unless it is one plain word"
    elif token in keywords() and not hint:
        hint = "if this is a name, put it in backticks"
    return InputError("syntax", f"unexpected {quoted(token)}", _span(token), hint)
