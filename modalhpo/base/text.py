"""Wording that every message shares."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence

# A password may hold an unescaped @ or a space. Digits alone may be a port.
_PASSWORD = (
    r"(?i)((?:\w\w:/|(?:sql|postgres|mariadb)[\w+]{0,20}[:/])/{0,2}[^\s:/]{0,200}:)"
    r"((?!\d+\b|\s).{0,500}|\S{0,500})(?=@)"
    r"""|((?:password|passwd|pwd)=)([^&\s"']+)"""
)


def without_passwords(text: str) -> str:
    """With a star for each character of a password in a URL, so that places in it stay true."""
    if "@" not in text and "=" not in text:
        return text
    return re.sub(_PASSWORD, lambda at: (at[1] or at[3]).ljust(len(at[0]), "*"), text)


def printable(text: str) -> str:
    """The text with control characters spelled out, so that a terminal cannot act on them."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(name: str) -> str:
    """A user's name for a message: quoted, printable and of bounded length."""
    name = without_passwords(name)
    return f"'{printable(name if len(name) <= 80 else name[:77] + '...')}'"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def listed(items: Iterable[str], last: str = "and", most: int = 30) -> str:
    words = list(items)
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    if len(words) < 2:
        return "".join(words)
    return f"{', '.join(words[:-1])} {last} {words[-1]}"


def tallied(counts: Mapping[str, int]) -> str:
    """As in "3 deleted and 1 still running"."""
    return listed(f"{count:,} {kind}" for kind, count in counts.items())


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """The indented lines of a table, with names at the left and figures set to the right."""
    cells = [list(map(printable, row)) for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*cells, strict=True))
    return [
        "  ".join(["", name.ljust(first), *map(str.rjust, figures, widths)])
        for name, *figures in cells
    ]


def suggestion(name: str, known: Iterable[str]) -> str:
    """What to try in place of an unknown name: its nearest match, or else the choices."""
    choices = {choice.casefold(): choice for choice in sorted(known)}
    if near := difflib.get_close_matches(name.casefold(), choices, n=1):
        return f"did you mean {quoted(choices[near[0]])}?"
    return f"choose from {listed(map(quoted, choices.values()), 'or')}" if choices else ""
