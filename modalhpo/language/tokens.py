"""Text to tokens, by the grammar's terminals."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate
from operator import itemgetter

from modalhpo.base.errors import SourceText, Span
from modalhpo.language.grammar import grammar

END, STRAY = "$END", "$STRAY"
"""The terminals of the end of the text, and of a character that starts no token."""
_BATCH = 30_000  # characters, whose tokens then fit in the processor's cache


@dataclass(frozen=True, slots=True, eq=False)
class Tokens:
    """The last one is the end of the text."""

    source: SourceText
    terminals: list[str]
    words: list[str]
    starts: Sequence[int]

    def span(self, first: int, last: int) -> Span:
        fields = self.source, self.starts[first], self.starts[last] + len(self.words[last])
        return tuple.__new__(Span, fields)  # in half the time of `Span(...)`, and each node has one

    def indent(self, token: int) -> int | None:
        """None unless the token is the first on its line."""
        start, before = self.starts[token], self.starts[token - 1] if token else 0
        line_break = self.source.text.rfind("\n", before, start)
        return None if token and line_break < 0 else start - line_break - 1


def tokens_of(source: SourceText) -> Tokens:
    """A piece is a token with the space and comments after it. Each distinct one is read once."""
    text, lexicon, (ignored, piece, _) = source.text, _Lexicon(), _patterns()
    terminals, words, starts = list[str](), list[str](), array("i")
    place = 0
    while (gap := ignored.match(text, place)) and gap.end() < len(text):
        place = text.find("\n", gap.end() + _BATCH) + 1 or len(text)
        pieces = piece.findall(text, gap.end(), place)
        starts.fromlist(list(accumulate(map(len, pieces[:-1]), initial=gap.end())))
        found = list(map(lexicon.__getitem__, pieces))
        terminals += map(itemgetter(0), found)
        words += map(itemgetter(1), found)
    starts.append(len(text))
    terminals.append(END)
    words.append("")
    for terminal, pattern in grammar().lookaheads.items():
        for match in re.finditer(pattern, text):
            if starts[token := bisect_left(starts, match.start())] == match.start():
                terminals[token] = terminal
    return Tokens(source, terminals, words, starts)


def plainer(terminal: str, word: str) -> str:
    """What a keyword is taken for where the grammar has no use for it."""
    if terminal in grammar().lookaheads:
        return _Lexicon()[word][0]
    return "NAME" if word.isalpha() else terminal


class _Lexicon(dict[str, tuple[str, str]]):
    """The terminal and the word of each piece."""

    def __init__(self) -> None:
        self._token = _patterns()[2].match
        self._fixed = {word: terminal for terminal, word in grammar().spellings.items()}
        self._terminals = [STRAY, *grammar().patterns]

    def __missing__(self, piece: str) -> tuple[str, str]:
        match = self._token(piece)
        assert match is not None
        word = match[0]
        found = self[piece] = self._fixed.get(word) or self._terminals[match.lastindex or 0], word
        return found


@cache
def _patterns() -> tuple[re.Pattern[str], ...]:
    """For what is ignored, for a piece, and for a token with a group for each terminal."""
    ignored, patterns = f"(?:{grammar().ignored})*", grammar().patterns.values()
    signs = [sign for sign in grammar().spellings.values() if sign[1:] and not sign.isalpha()]
    others = [*map(re.escape, sorted(signs, key=len, reverse=True)), r"\S"]
    piece = f"(?:{'|'.join([*patterns, *others])}){ignored}"
    token = "|".join([*(f"({pattern})" for pattern in patterns), *others])
    return tuple(map(re.compile, (ignored, piece, token)))
