"""The values of all runs as one table, with a column for each name."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import InputError
from modalhpo.logs.headings import distinct, plain
from modalhpo.logs.records import Curve, columns_of, curve_column, curve_of, valid_text
from modalhpo.logs.runs import naming
from modalhpo.logs.runs.values import Values

Cells = dict[int, Any]
"""By the run's row."""
_MOST_CELLS = 100_000_000
_TOLERANCE = 1e-6  # TensorBoard keeps single precision


@dataclass
class RunTable:
    data: pl.DataFrame
    aliases: Mapping[str, tuple[str, ...]]
    settings: dict[str, Cells]
    """The columns that come from settings."""


@dataclass
class RunColumns:
    """For each name, what each file of each run gives it."""

    cells: dict[str, dict[str, Cells]] = field(default_factory=dict)
    settings: set[tuple[str, str]] = field(default_factory=set)

    def add(self, row: int, source: str, values: Values, are_settings: bool) -> None:
        for name, value in values.items():
            try:
                self.cells[name][source][row] = value
            except KeyError:
                self.cells.setdefault(name, {})[source] = {row: value}
                if are_settings:
                    self.settings.add((name, source))

    def keep(self, rows: set[int]) -> None:
        """Forgets what only other rows have."""
        for name, sources in list(self.cells.items()):
            self.cells[name] = {s: own for s, own in sources.items() if not rows.isdisjoint(own)}
            if not self.cells[name]:
                del self.cells[name]

    def merged(self, rows: list[int], folder: str) -> RunTable:
        """A name that two files of a run disagree on gets a column for each file."""
        if len(self.cells) * len(rows) > _MOST_CELLS:
            message = f"the {len(rows):,} runs in {folder} have {len(self.cells):,} different names"
            raise InputError("too-large", f"{message}, which is over {_MOST_CELLS:,} cells")
        columns: list[tuple[str, Cells, bool]] = []
        aliases: dict[str, list[int]] = defaultdict(list)
        leaves: dict[str, list[int]] = defaultdict(list)
        for name, sources, settings in self._names():
            check_time()
            labels, agreed = _labels(list(sources)), _agreed(sources)
            if agreed is not None:
                columns.append((name, agreed, bool(settings)))
            for source, cells in sources.items():
                if agreed is None:
                    columns.append((f"{labels[source]}.{name}", cells, source in settings))
                    aliases[name].append(len(columns) - 1)
                for label in {labels[source], source, naming.stem(source)}:
                    aliases[f"{label}.{name}"].append(len(columns) - 1)
                if "." in name and not name.startswith("path."):
                    leaves[name.rpartition(".")[2]].append(len(columns) - 1)
        headings = distinct([valid_text(name) for name, _, _ in columns])
        named = list(zip(headings, columns, strict=True))
        leaves.pop("study", None)
        return RunTable(
            pl.DataFrame([_column(h, list(map(cells.get, rows))) for h, (_, cells, _) in named]),
            {
                alias: tuple(headings[at] for at in dict.fromkeys(places))
                for alias, places in (leaves | aliases).items()
            },
            {heading: cells for heading, (_, cells, is_setting) in named if is_setting},
        )

    def _names(self) -> Iterator[tuple[str, dict[str, Cells], set[str]]]:
        """Spellings such as `val_acc` and `Val Acc` are one name, unless a file has both."""
        spellings: dict[str, list[tuple[str, dict[str, Cells], set[str]]]] = defaultdict(list)
        for name, sources in self.cells.items():
            settings = {source for source in sources if (name, source) in self.settings}
            for _, known, known_settings in spellings[plain(name)]:
                if all(known.get(s, {}).keys().isdisjoint(cells) for s, cells in sources.items()):
                    for source, cells in sources.items():
                        known.setdefault(source, {}).update(cells)
                    known_settings |= settings
                    break
            else:
                spellings[plain(name)].append((name, sources, settings))
        for alike in spellings.values():
            yield from alike


def _labels(sources: list[str]) -> dict[str, str]:
    """As little of each file's path as tells it from the others."""
    ways = {s: (naming.stem(s.rpartition("/")[2]), naming.stem(s).lstrip("."), s) for s in sources}
    uses = Counter(way for own in ways.values() for way in set(own))
    return {s: next((way for way in own if uses[way] == 1), s) for s, own in ways.items()}


def _agreed(sources: dict[str, Cells]) -> Cells | None:
    """None if two files of any run disagree. A final value agrees with a curve that ends in it."""
    first, *others = (sources[s] for s in sorted(sources, key=lambda s: not naming.suffix(s)))
    agreed = dict(first) if others else first
    for cells in others:
        for row, value in cells.items():
            known = agreed.setdefault(row, value)
            if known is value or known == value:
                continue
            try:
                ours, theirs = curve_of(known), curve_of(value)
            except (ValueError, OverflowError):
                if str(known) == str(value):
                    continue
                return None
            if len(ours) != len(theirs) and min(len(ours), len(theirs)) > 1:
                return None
            if not all(map(_is_close, ours[::-1], theirs[::-1])):
                return None
            if len(theirs) > len(ours):
                agreed[row] = Curve(theirs[: len(theirs) - len(ours)] + ours)
    return agreed


def _is_close(one: float, other: float) -> bool:
    return math.isclose(one, other, rel_tol=_TOLERANCE) or (one != one and other != other)


def _column(heading: str, values: list[Any]) -> pl.Series:
    if Curve in set(map(type, values)):
        with suppress(ValueError, TypeError, OverflowError):  # text, reported if it is used
            return curve_column(heading, [None if v is None else curve_of(v) for v in values])
    return columns_of(heading, values)[0]
