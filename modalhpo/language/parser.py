"""Text to syntax, with every syntax error that is not just an echo of another."""

import difflib
from collections.abc import Iterator
from copy import copy
from itertools import islice
from typing import Any, Literal, NamedTuple

from modalhpo.base.errors import InputError, SourceText
from modalhpo.base.text import listed, quoted
from modalhpo.language.automaton import Stacks, read, shape_of
from modalhpo.language.grammar import grammar, keywords
from modalhpo.language.syntax import Shape, Syntax
from modalhpo.language.tokens import END, STRAY, Tokens, tokens_of

MOST_CHARACTERS = 32_000_000
MOST_ERRORS = 100

_TOKENS_TO_TRUST = 3
"""Once a line has been read this far, it is taken to start a new part."""
_MOST_BLOCKS = 8
_DESCRIPTIONS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "text in double quotes",
    END: "the end",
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


def parse(source: SourceText, start: Literal["theory", "phrase"] = "theory") -> list[Syntax]:
    """The declarations, or the one expression. An error holds the `others` of the theory too."""
    parts, errors = parse_leniently(source, start)
    if errors:
        errors[0].others = errors[1:]
        raise errors[0]
    return parts


def parse_leniently(
    source: SourceText, start: Literal["theory", "phrase"] = "theory"
) -> tuple[list[Syntax], list[InputError]]:
    """With errors, it gives whichever parts could be read."""
    if len(source.text) > MOST_CHARACTERS:
        raise InputError("limit", f"{source.path} is longer than {MOST_CHARACTERS:,} characters")
    first = _Stretch(tokens_of(source), 0, _Opening([grammar().starts[start]], [], 0, None))
    stretches = [*islice(_recovered(first), MOST_ERRORS + 1)] if start == "theory" else [first]
    errors = [stretch.error() for stretch in stretches if not stretch.is_sound]
    if len(errors) > MOST_ERRORS:
        message = f"there are more than {MOST_ERRORS} mistakes, and the rest is not read"
        errors[-1] = InputError("limit", message, errors[-1].span)
    parts = [part for stretch in stretches for part in stretch.parts()]
    return sorted(parts, key=lambda part: part.at) if errors else parts, errors


class _Opening(NamedTuple):
    """The parser's stacks at an open brace, or at the top of the file."""

    states: list[int]
    values: list[Any]
    first: int
    brace: int | None


class _Stretch:
    """The tokens from one inside an opening to the end, or to the first error."""

    def __init__(self, tokens: Tokens, start: int, opening: _Opening) -> None:
        self.tokens, self.start = tokens, start
        states, values, first, brace = opening
        if brace is None:
            self._stacks = Stacks([*states], [], start)
        else:  # the brace takes in what was skipped
            self._stacks = Stacks([*states], [*map(copy, values), Shape("", start - brace)], first)
        fault = read(tokens, self._stacks, start)
        self.is_sound, self.end = fault is None, len(tokens.words) - 1 if fault is None else fault

    def error(self) -> InputError:
        tokens, expected = self.tokens, grammar().moves[self._stacks.states[-1]]
        word, terminal = tokens.words[self.end], tokens.terminals[self.end]
        token = self.end - (terminal == END)
        span, spellings = tokens.span(token, token), grammar().spellings
        words = sorted(spellings[name] for name in expected if name in spellings)
        choices = [text for name, text in _DESCRIPTIONS.items() if name in expected]
        if "NUMBER" in expected:
            choices = ["a name, a number or a formula"]
        else:
            choices += [quoted(own) for own in words if own not in ("share", "common", "<->")]
            choices += ["an operator"] * ("<->" in words)
        hint = f"expected {listed(choices, 'or')}" if len(choices) <= 14 else ""
        if terminal == END:
            return InputError("syntax", "the text ends too soon", span, hint)
        if terminal == STRAY:
            hint = _HINTS.get(word, "")
        elif near := difflib.get_close_matches(word.lower(), words, n=1, cutoff=0.7):
            hint = f"did you mean {quoted(near[0])}?"
        elif word in _HINTS and (word != "=" or "==" in words):
            hint = _HINTS[word]
        elif word == "beats":
            hint = (
                "put a method's name in backticks, as in `resnet-50`, unless it is one plain word"
            )
        elif terminal in ("NUMBER", "STRING") and "QUOTED" in expected:
            hint = "a name goes in backticks, unless it is one plain word"
        elif word in keywords() and not hint:
            hint = "if this is a name, put it in backticks"
        return InputError("syntax", f"unexpected {quoted(word)}", span, hint)

    def openings(self) -> list[_Opening]:
        """The top of the file, and the innermost braces that were open at the error."""
        (states, _, first), values, opened = self._stacks, list[Any](), []
        for (at, shapes), value in zip(self._stacks.placed(), self._stacks.values, strict=True):
            sign = "" if shapes[0].kind else self.tokens.words[at]
            if sign == "{":
                opened.append((len(values), at))
            elif sign == "}":
                opened.pop()
            is_list = value is shapes  # its items are not needed again, only their room
            values.append([Shape("", sum(shape.width for shape in shapes))] if is_list else value)
        inner = opened[-_MOST_BLOCKS:]
        return [
            _Opening(states[:1], [], 0, None),
            *(_Opening(states[: n + 2], values[:n], first, at) for n, at in inner),
        ]

    def parts(self) -> list[Syntax]:
        shapes = [shape for _, own in self._stacks.placed() for shape in own]
        whole = shapes[0] if self.is_sound else shape_of("theory", shapes)
        return Syntax(whole, self._stacks.first, self.tokens).parts


def _recovered(stretch: _Stretch | None) -> Iterator[_Stretch]:
    """Each stretch that ended in a mistake of its own, and last any that reached the end.

    It knows only of lines and braces, so it serves for any declaration that the grammar may have.
    """
    owed = 0
    while stretch:
        # Then its brace was skipped, and its contents were read as declarations.
        if not (is_echo := owed > 0 and stretch.tokens.words[stretch.end] == "}"):
            yield stretch
        stretch, owed = _resumed(stretch, stretch.end + is_echo, owed - is_echo)


def _resumed(failed: _Stretch, skip_from: int, owed: int) -> tuple[_Stretch | None, int]:
    """At the first line that starts a part of an open block. `owed` counts skipped open braces."""
    tokens, end, line = failed.tokens, len(failed.tokens.words) - 1, failed.end
    if failed.end == end:
        return None, owed
    while tokens.indent(line) is None:  # this line may be sound, and the one before it unfinished
        line -= 1
    openings = failed.openings()
    for at in range(max(line, failed.start + 1), end):
        if tokens.indent(at) is None:
            continue
        for word in tokens.words[skip_from:at]:
            if word == "{" or (word == "}" and owed):
                owed += 1 if word == "{" else -1
            elif word == "}" and len(openings) > 1:
                openings.pop()
        skip_from = max(skip_from, at)
        doubtful = []
        for opening in reversed(openings) if tokens.words[at] != "}" else ():
            stretch = _Stretch(tokens, at, opening)
            if stretch.end <= failed.end:
                continue
            if stretch.is_sound or stretch.end - at >= _TOKENS_TO_TRUST:
                return stretch, owed
            if not owed and _starts_a_part(stretch, opening):
                doubtful.append(stretch)
        if doubtful:
            return max(doubtful, key=lambda stretch: stretch.end), owed
    return None, owed


def _starts_a_part(stretch: _Stretch, opening: _Opening) -> bool:
    """Or else it continues the broken one: it is indented further, or starts with an operator."""
    tokens, at = stretch.tokens, stretch.start
    indents = map(tokens.indent, range(0 if opening.brace is None else opening.brace + 1, at + 1))
    if (tokens.indent(at) or 0) > next(indent for indent in indents if indent is not None):
        return False
    fixed = grammar().spellings.values()
    return stretch.end > at or not any(word.startswith(tokens.words[at]) for word in fixed)
