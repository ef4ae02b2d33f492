"""Text to syntax, by the grammar in grammars/."""

import difflib
import re
from collections.abc import Iterator
from contextvars import ContextVar
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Literal, NamedTuple

from lark import Lark, Token, Tree, UnexpectedCharacters, UnexpectedToken

from modalhpo.base.errors import InputError, SourceText, Span
from modalhpo.base.text import listed, quoted
from modalhpo.language.syntax import Syntax

MOST_CHARACTERS = 32_000_000
MOST_OPEN_PARTS = 200_000
"""Brackets and operators still waiting for their operand: about 4 for each level of nesting."""
MOST_ERRORS = 100

_TOKENS_TO_TRUST = 3
"""Once a line has been read this far, it is taken to start a new part."""
_MOST_BLOCKS = 8
_LINE_START = re.compile(r"^[^\S\n]*(?=[^\s#])", re.MULTILINE)
_BRACE = re.compile(r'"[^"\n]*"|`[^`\n]*`|#[^\n]*|[{}]')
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
    """For a theory, the error that it raises holds the `others` too."""
    tree, errors = parse_leniently(source, start)
    if errors:
        errors[0].others = errors[1:]
        raise errors[0]
    return tree


def parse_leniently(
    source: SourceText, start: Literal["theory", "phrase"] = "theory"
) -> tuple[Syntax, list[InputError]]:
    """With errors, the tree holds whichever parts could be read."""
    if len(source.text) > MOST_CHARACTERS:
        raise InputError("limit", f"{source.path} is longer than {MOST_CHARACTERS:,} characters")
    reading = _source.set(source)
    try:
        attempt = _Attempt(start)
        if attempt.tree is not None:
            return attempt.tree, []
        attempts = (
            [*islice(_recovered(attempt), MOST_ERRORS + 1)] if start == "theory" else [attempt]
        )
    finally:
        _source.reset(reading)
    errors = [each.error for each in attempts if each.error]
    if len(errors) > MOST_ERRORS:
        message = f"there are more than {MOST_ERRORS} mistakes, and the rest is not read"
        errors[-1] = InputError("limit", message, errors[-1].span)
    parts = dict.fromkeys(part for each in attempts for part in each.parts())
    return Syntax(start, list(parts), Span(source, 0, len(source.text))), errors


@cache
def declaration_words() -> frozenset[str]:
    """The keywords that a declaration starts with."""
    parser, spellings = _lark().parse_interactive("", start="theory"), _spellings()
    first = parser.choices()  # type: ignore[no-untyped-call]
    return frozenset(spellings[name] for name in first if name in spellings)


class _Block(NamedTuple):
    """The parser's stacks just inside an open brace, or at the top of the file."""

    states: list[Any]
    values: list[Any]
    start: int


class _Attempt:
    """Reads from a place in the text to its end, or to the first error."""

    def __init__(self, start: str, place: int = 0, block: _Block | None = None) -> None:
        parser = _lark().parse_interactive(_source.get().text, start=start)
        self._states, self._values = (
            parser.parser_state.state_stack,
            parser.parser_state.value_stack,
        )
        if block:
            self._states[:], self._values[:] = block.states, block.values
            parser.lexer_thread.state.line_ctr.char_pos = place  # type: ignore[union-attr]
        self.tree: Syntax | None = None
        self.start = place
        self._fault: UnexpectedCharacters | UnexpectedToken | None = None
        token, open_parts, offered = None, self._states, 0
        try:
            for token in parser.iter_parse():
                offered += 1
                if len(open_parts) > MOST_OPEN_PARTS:
                    raise InputError("limit", "this is nested too deeply", _span(token))
            self.tree = parser.feed_eof(token)  # type: ignore[no-untyped-call]
            self.end = len(_source.get().text)
        except UnexpectedCharacters as fault:
            self._fault, self.end = fault, fault.pos_in_stream or 0
        except UnexpectedToken as fault:
            is_over = fault.token.type == "$END"
            self._fault, offered = fault, offered - (fault.token is token)
            self.end = len(_source.get().text) if is_over else fault.token.start_pos or 0
        self.taken = offered
        """How many tokens were read."""
        self._source = _source.get()

    @property
    def error(self) -> InputError | None:
        if isinstance(self._fault, UnexpectedToken):
            token = self._fault.token
            span = Span(self._source, token.start_pos or 0, token.end_pos or 0)
            return _unexpected(token, self._fault.expected, span)
        if self._fault is None:
            return None
        span, character = Span(self._source, self.end, self.end + 1), self._fault.char
        return InputError(
            "syntax", f"unexpected {quoted(character)}", span, _HINTS.get(character, "")
        )

    def blocks(self) -> list[_Block]:
        """The top of the file, and the innermost of those that were open at the error."""
        opened: list[int] = []
        for at, value in enumerate(self._values):
            if type(value) is Token and value == "{":
                opened.append(at + 1)
            elif type(value) is Token and value == "}":
                opened.pop()
        states, values = self._states, self._values
        inner = opened[-_MOST_BLOCKS:]
        return [
            _Block(states[:1], [], 0),
            *(_Block(states[: at + 1], values[:at], values[at - 1].end_pos) for at in inner),
        ]

    def parts(self) -> Iterator[Syntax]:
        for value in self.tree.parts if self.tree else self._values:
            found = value.children if isinstance(value, Tree) else [value]
            yield from (part for part in found if type(part) is Syntax)


def _recovered(attempt: _Attempt | None) -> Iterator[_Attempt]:
    """Each attempt that ended in a mistake of its own, and last any that reached the end.

    It knows only of lines and braces, so it serves for any declaration that the grammar may have.
    """
    owed = 0
    while attempt:
        text = _source.get().text
        if owed and text.startswith("}", attempt.end):
            owed -= 1  # its brace was skipped, and its contents were read as declarations
            attempt, owed = _resumed(attempt, attempt.end + 1, owed)
        else:
            yield attempt
            attempt, owed = _resumed(attempt, attempt.end, owed)


def _resumed(failed: _Attempt, skip_from: int, owed: int) -> tuple[_Attempt | None, int]:
    """At the first line that starts a part of an open block. `owed` counts skipped open braces."""
    text, blocks = _source.get().text, failed.blocks()
    if failed.end >= len(text):
        return None, owed
    # The line of the error may be sound, and the one before it unfinished.
    for line in _LINE_START.finditer(text, text.rfind("\n", 0, failed.end) + 1):
        place = line.end()
        if place <= failed.start:
            continue
        for piece in _BRACE.finditer(text, skip_from, place):
            if piece[0] == "{" or (piece[0] == "}" and owed):
                owed += 1 if piece[0] == "{" else -1
            elif piece[0] == "}" and len(blocks) > 1:
                blocks.pop()
        skip_from = max(skip_from, place)
        doubtful = []
        for block in reversed(blocks) if text[place] != "}" else ():
            attempt = _Attempt("theory", place, block)
            if attempt.end <= failed.end:
                continue
            if attempt.tree or attempt.taken >= _TOKENS_TO_TRUST:
                return attempt, owed
            if _starts_a_part(text, line, block, attempt.taken, owed):
                doubtful.append(attempt)
        if doubtful:
            return max(doubtful, key=lambda attempt: attempt.taken), owed
    return None, owed


def _starts_a_part(text: str, line: re.Match[str], block: _Block, taken: int, owed: int) -> bool:
    """Or else it continues the broken one: it is indented further, or starts with an operator."""
    first = _LINE_START.search(text, block.start)
    if first is None or len(line[0]) > len(first[0]) or owed:
        return False
    word = re.compile(r"\w+|\S").match(text, line.end())
    assert word is not None
    return taken > 0 or not any(fixed.startswith(word[0]) for fixed in _spellings().values())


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


@cache
def _spellings() -> dict[str, str]:
    return {t.name: t.pattern.value for t in _lark().terminals if t.pattern.type == "str"}


def _unexpected(token: Token, expected: set[str], span: Span) -> InputError:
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
        return InputError("syntax", "the text ends too soon", span, hint)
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
    return InputError("syntax", f"unexpected {quoted(token)}", span, hint)
