"""Which column a user means by a name."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from unicodedata import normalize

from modalhpo.base.errors import InputError, Span, unknown_name
from modalhpo.base.text import listed, quoted

_PREFIX = re.compile(
    r"(params?[_ .]|config[/.]|(metrics|tags|summary)\.|user[_ ]attrs[_ ]|values?_(?!\d+$))(?=.)",
    re.IGNORECASE,
)
_BREAKS = re.compile(r"[\s_./-]+")
_COPY = re.compile(r" \(column \d+\)$")


def short(heading: str) -> str:
    """The heading without the prefix that a tool gave it."""
    prefix = _PREFIX.match(heading)
    return heading[prefix.end() :] if prefix else heading


@lru_cache(maxsize=2**12)
def plain(name: str) -> str:
    """Equal for names that differ only in letter case or in what parts their words."""
    return _BREAKS.sub("_", normalize("NFC", name).strip().casefold())


def lowered(heading: str) -> str:
    """As tools spell their own headings. Unlike `plain`, this keeps their prefixes apart."""
    return heading.lower().replace(" ", "_")


def distinct(cells: Sequence[str]) -> list[str]:
    """A heading for each cell of a header, even a blank or a repeated one."""
    headings: dict[str, None] = {}
    for number, cell in enumerate(cells, 1):
        heading = " ".join(cell.split())
        while not heading or heading in headings:
            heading = f"{heading} (column {number})" if heading else f"column {number}"
        headings[heading] = None
    return list(headings)


class Headings:
    def __init__(
        self, headings: Iterable[str], aliases: Mapping[str, str | tuple[str, ...]]
    ) -> None:
        self._exact: dict[str, list[str]] = {}
        self._loose: dict[str, list[str]] = {}
        self._short: dict[str, list[str]] = {}
        for heading in headings:
            name = _COPY.sub("", heading)
            self._exact.setdefault(name, []).append(heading)
            if name != heading:
                self._exact[heading] = [heading]
            self._loose.setdefault(plain(name), []).append(heading)
            self._short.setdefault(plain(short(name)), []).append(heading)
        for alias, meant in aliases.items():
            if isinstance(meant, str):
                self._short.setdefault(plain(alias), [meant])
            elif set(self._short.setdefault(plain(alias), [*meant])) < set(meant):
                self._short[plain(alias)] = [*meant]

    def alike(self, name: str) -> list[str]:
        return self._loose.get(plain(name), [])

    def matching(self, name: str) -> list[str]:
        """The closest matches: as typed, else in another spelling, else with a tool's prefix."""
        return self._exact.get(name) or self.alike(name) or self._short.get(plain(name), [])

    def find(self, name: str, source: str, span: Span | None) -> str | None:
        matches = self.matching(name)
        if len(matches) > 1:
            message = f"{quoted(name)} could be {listed(map(quoted, matches), 'or')} in {source}"
            hint = "rename one of them" if name in matches else "give the full name"
            raise InputError("ambiguous-column", message, span, hint)
        return matches[0] if matches else None


def unknown_column(name: str, headings: Iterable[str], span: Span | None) -> InputError:
    return unknown_name("column", name, {short(heading) for heading in headings}, span)
