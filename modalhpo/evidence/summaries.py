"""What the readings ask of one method's rows. All of its pairs share the answers."""

import math
from collections.abc import Callable, Hashable
from typing import Any, Concatenate, NamedTuple, ParamSpec, TypeVar

import numpy as np

from modalhpo.evidence.roles import Roles
from modalhpo.logic.arrays import Ints, Labels, classes
from modalhpo.logs.trials import TrialTable

P = ParamSpec("P")
T = TypeVar("T")
_TAIL = 0.05


def once(
    find: Callable[Concatenate[Roles, TrialTable, Ints, P], T],
) -> Callable[Concatenate[Roles, TrialTable, Ints, P], T]:
    """Remembers the answer for the very same array of rows, as long as the log is in use."""

    def remembered(roles: Roles, table: TrialTable, rows: Ints, /, *more: Any, **_: Any) -> T:
        key: Hashable = find, table, id(rows), more
        if (found := roles.found.get(key)) is None:
            # Keeping the rows keeps their id from being used again.
            found = roles.found[key] = find(roles, table, rows, *more), rows  # type: ignore[call-arg]
        answer: T = found[0]
        return answer

    return remembered


class Extent(NamedTuple):
    """Of a parameter with a number in every row."""

    low: float
    high: float
    inner_low: float
    inner_high: float
    """Under a tenth of the values lie beyond these two."""
    is_distinct: bool


@once
def extent(roles: Roles, table: TrialTable, rows: Ints, name: str) -> Extent | None:
    assert table.params
    if isinstance(column := table.params[name], Labels):
        return None
    values, tail = np.sort(column.low[rows]), math.ceil(len(rows) * _TAIL) - 1
    ends = values[[0, -1, tail, -1 - tail]].tolist()
    is_distinct = bool((values[1:] != values[:-1]).all())
    return None if math.isnan(values[-1]) else Extent(*ends, is_distinct)  # type: ignore[call-arg]


class Repeats(NamedTuple):
    configurations: int
    most: int
    """The rows of the commonest one."""


@once
def repeats_in(roles: Roles, table: TrialTable, rows: Ints) -> Repeats:
    first = next(iter(table.params or ()), None)
    if first is not None and (own := extent(roles, table, rows, first)) and own.is_distinct:
        return Repeats(len(rows), 1)  # as is usual, and then configurations need no numbers
    sizes = np.bincount(classes([table.configuration[rows]], len(rows)))
    return Repeats(len(sizes), int(sizes.max()))
