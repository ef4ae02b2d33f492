"""The design check: which of a method's trials can be independent draws.

It can only take a conclusion away. docs/evidence.md gives its rules and how often it errs.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from modalhpo.evidence.identifiers import identifiers
from modalhpo.evidence.roles import Roles
from modalhpo.evidence.spread import Spread, spread_of
from modalhpo.evidence.surprise import (
    centred_ranks,
    normal_tail,
    rank_correlation,
    rise_together,
    together,
)
from modalhpo.logic.arrays import (
    Column,
    Floats,
    Ints,
    Labels,
    Mask,
    Numbers,
    count_distinct,
    distinct,
    examples,
    sorting,
)
from modalhpo.logs.entries import Entries
from modalhpo.logs.log import Log
from modalhpo.logs.trials import Origin, TrialTable

_LEVEL = 0.004
"""For one method, so that a log of two is refused well under 1 time in 20."""
_SHORT = 40
"""A tuner has had little time to show in so few trials, so they get twice the level."""
_DECLARED_LEVEL = 0.0005
_ODD = 0.005
"""A bad fit counts as no rarer than this. One odd parameter may be derived from others, as warm-up
steps are, so it condemns a search only beside another sign."""
_FEWEST_BESIDE_MARKS = 15
"""Where some trials are marked as adaptive, fewer unmarked ones could not be told from them."""
_MOST_TESTED = 20_000
_MOST_RESTARTS = 5
_SORTED = 0.995
"""A column that follows the scores this closely ranks them, and is no clock."""


class Basis(StrEnum):
    """Why a method's trials count, or do not count, as independent draws."""

    MARKED = "marked"
    """The log says how trials were chosen. Those marked as random, quasi-random or grid count."""
    DECLARED = "declared"
    NO_TREND = "no trend"
    """It does not say, and neither the parameters nor any clock show a tuner."""
    ASSUMED = "assumed"
    """As before, but it has no clock."""
    STUDIES = "studies"
    PRUNED = "pruned"
    TUNED = "declared adaptive"
    TREND = "trend"
    CLUSTERED = "clustered"
    RANGES = "ranges changed"
    ONE_SEED = "one sampler seed"


@dataclass(frozen=True, eq=False)
class Design:
    basis: Basis
    counted: Ints
    """The entries that are independent draws."""
    column: str | None = None
    """The one that shows the most of a tuner."""


def design_of(table: TrialTable, rows: Ints, roles: Roles) -> Design:
    """For all of one method's trials, before any condition on parameters or outcomes."""
    sampler, entry, origin = roles.selection.sampler, table.entry[rows], table.origin[rows]
    if changed := _changed_range(table, rows, roles):
        return Design(Basis.RANGES, entry[:0], changed)
    marked, unmarked = origin == Origin.INDEPENDENT, origin == Origin.UNMARKED
    beside_marks = np.count_nonzero(origin == Origin.ADAPTIVE) > np.count_nonzero(unmarked)
    if beside_marks and sampler is None and unmarked.sum() < _FEWEST_BESIDE_MARKS:
        unmarked[:] = False
    if not unmarked.any():
        pruned = roles.entries.pruned[entry].any()
        return Design(Basis.PRUNED if pruned else Basis.MARKED, entry[marked])
    if sampler == "adaptive":
        return Design(Basis.TUNED, entry[marked])
    basis, column = Basis.DECLARED, None
    if sampler != "grid":
        basis, column = _signs(table, rows[marked | unmarked], roles, declared=sampler == "random")
    if basis in (Basis.TREND, Basis.CLUSTERED):
        return Design(basis, entry[marked], column)
    return Design(basis, entry[marked | unmarked])


def after_pruning(table: TrialTable, entries: Entries) -> Ints:
    """The trials' origins, where a pruner judged trials by those before them.

    Trials that follow the last pruned one count as recorded, if so long a run is unlikely to have
    passed that pruner. A trial that reported nothing was ended by its own objective, as an
    invalid configuration is, unless that happens more and more.
    """
    pruned, logs, origin = entries.pruned, entries.log_of, table.origin.copy()
    for log in distinct(logs[pruned]).tolist():
        order, own = entries.parts[log].log.order, np.flatnonzero(logs == log)
        if not _has_pruner(entries.parts[log].log, pruned[own]):
            continue
        judged = own
        if order is not None and not np.isnan(order).any():
            early = order <= order[pruned[own]].max()
            passes = 1 - pruned[own][early].sum() / (early.sum() + 1)
            judged = own[early] if passes ** np.count_nonzero(~early) < _DECLARED_LEVEL else own
        origin[np.isin(table.entry, judged)] = Origin.ADAPTIVE
    return origin


def _has_pruner(log: Log, pruned: Mask) -> bool:
    if (pruned & log.reported).any() or log.order is None or np.isnan(log.order).any():
        return True
    order = np.argsort(log.order)
    if log.params:  # repeats grow more frequent by themselves, and objectives often skip them
        order = order[log.frame.data[list(log.params)][order].hash_rows().is_first_distinct()]
    return rise_together(log.order[order], pruned[order].astype(np.int64)) < _LEVEL


def _changed_range(table: TrialTable, rows: Ints, roles: Roles) -> str | None:
    """A range that depends on another parameter goes to and fro. One that was edited stays."""
    entries, entry = roles.entries, table.entry[rows]
    if not any(part.log.ranges for part in entries.parts):
        return None
    logs = entries.log_of[entry]
    order = np.lexsort((entry if table.order is None else table.order[rows], logs))
    for name in table.params or ():
        ranges = entries.ranges(name)[entry][order]
        for log in distinct(logs).tolist():
            own = ranges[(logs[order] == log) & (ranges >= 0)]
            changes, kinds = np.count_nonzero(np.diff(own)), len(distinct(own))
            # Workers in parallel may blur an edit a little.
            if kinds > 1 and changes <= max(kinds - 1, len(own) / 10) and kinds <= len(own) / 2:
                return name
    return None


@np.errstate(all="ignore")
def _signs(table: TrialTable, rows: Ints, roles: Roles, declared: bool) -> tuple[Basis, str | None]:
    table = table.without_params(identifiers(table, rows))
    if len(rows) > _MOST_TESTED:  # evenly by score, so that the order of the rows does not matter
        by_score = rows[sorting(table.rank[rows])]
        rows = np.sort(by_score[:: math.ceil(len(rows) / _MOST_TESTED)])
    table = table.take(rows)
    sizes = np.bincount(table.configuration)
    if len(sizes) == 1:
        return Basis.ASSUMED, None
    gains = centred_ranks(table.rank)
    clocks = list(_clocks(table, roles))
    if _is_grid(table, sizes, [times for _, times in clocks]):
        return Basis.NO_TREND, None
    drawn = once = np.arange(len(table))
    if (reruns := _without_reruns(table, sizes)) is not None:
        drawn, once = reruns, distinct(reruns)
        gains = (np.bincount(table.configuration, gains) / sizes)[table.configuration]
    drifts = [(_drift(times[once], gains[once]), name) for name, times in clocks]
    drift, clock = min(drifts, key=lambda pair: pair[0], default=(1.0, None))
    drift = 1 - (1 - drift) ** len({round(math.log(p), 3) for p, _ in drifts})
    if declared:
        return (
            (Basis.TREND, clock) if clocks and drift < _DECLARED_LEVEL else (Basis.DECLARED, None)
        )
    params = table.params or {}
    spreads = {n: s for n in params if (s := spread_of(params[n].take(drawn), gains[drawn]))}
    timed = [drift] if clocks else []
    level = _LEVEL * (2 if len(drawn) <= _SHORT else 1)
    # A tuner may move every parameter a little, or just the one that matters.
    alone = {name: _chance([spread], timed) * len(spreads) for name, spread in spreads.items()}
    if min([_chance(list(spreads.values()), timed), *alone.values()]) >= level:
        return Basis.NO_TREND if clocks else Basis.ASSUMED, None
    if not spreads or (clocks and drift < _chance(list(spreads.values()), [])):
        return Basis.TREND, clock
    return Basis.CLUSTERED, min(alone, key=alone.__getitem__)


def _chance(spreads: list[Spread], drifts: list[float]) -> float:
    """That random trials show so much of a tuner."""
    if not spreads:
        return min(drifts, default=1.0)
    fit = together([max(spread.fit, _ODD) for spread in spreads])
    crowding = normal_tail(sum(spread.crowding for spread in spreads) / math.sqrt(len(spreads)))
    return together([fit, crowding, *drifts])


def _clocks(table: TrialTable, roles: Roles) -> Iterator[tuple[str | None, Floats]]:
    trusted = [times[table.entry] for name, times in roles.clocks.items() if roles.is_trusted(name)]
    clocks: list[tuple[str | None, Floats]] = []
    for name, times in roles.clocks.items():
        times = times[table.entry]
        clocks.append((name, times))
        # Numbers that start again mark a second sweep, which the rows show in their order.
        restarts = np.r_[0, np.cumsum(np.diff(times) <= 0)]
        if 0 < restarts[-1] <= min(_MOST_RESTARTS, len(times) / 10):
            clocks.append((name, times + restarts * (np.ptp(times) + 1)))
    if table.order is not None:
        clocks.append((None, table.order))
    for label, times in clocks:
        is_trusted = any(np.array_equal(times, t) for t in trusted) or roles.is_trusted(label or "")
        if not is_trusted and len(distinct(times[~np.isnan(times)])) > 1:
            yield label, times


def _drift(times: Floats, gains: Floats) -> float:
    timed = ~np.isnan(times)
    if timed.sum() < 3:
        return 1.0
    rise = rank_correlation(times[timed], gains[timed])
    return 1.0 if rise > _SORTED else normal_tail(rise * math.sqrt(timed.sum() - 1))


def _is_grid(table: TrialTable, sizes: Ints, clocks: list[Floats]) -> bool:
    """Every combination equally often, or one parameter taken in order. Its scores may drift."""
    if np.mean(sizes == np.median(sizes)) < 0.9 or sizes.max() > 2 * np.median(sizes):
        return False
    params, points = table.params or {}, examples(table.configuration)
    axes: dict[str, Ints] = {}
    for name, count in sorted(_distinct(table).items(), key=lambda item: -item[1]):
        ranks = params[name].take(points).ranks()
        # One that another parameter settles, as a last rate of a tenth of the first, adds no point.
        if count > 1 and not any(
            count_distinct(axis, ranks) == count_distinct(axis) for axis in axes.values()
        ):
            axes[name] = ranks
    if len(axes) == 1:
        values = params[next(iter(axes))].ranks()
        return any(abs(rank_correlation(times, values)) > 0.95 for times in clocks)
    if max(map(count_distinct, axes.values())) > len(points) / 2:
        return False
    # A choice, such as a kernel, may have a grid of its own.
    choices = (axis for name, axis in axes.items() if isinstance(params[name], Labels))
    for branch in (np.zeros_like(points), *choices):
        branches = (branch == value for value in distinct(branch))
        if len(points) >= 0.9 * sum(
            math.prod(count_distinct(a[b]) for a in axes.values()) for b in branches
        ):
            return True
    return False


def _distinct(table: TrialTable) -> dict[str, int]:
    params = table.params or {}
    return {name: count_distinct(params[name].ranks()) for name in params}


def _without_reruns(table: TrialTable, sizes: Ints) -> Ints | None:
    """A configuration's first row, for each time that it was drawn. None if each row was drawn."""
    if len(sizes) == len(table):
        return None
    params, seeds = table.params or {}, int(np.bincount(sizes).argmax())
    vast = math.prod(_distinct(table).values()) >= 20 * len(sizes)
    precise = len(sizes) > len(table) / 2 and any(map(_has_many_digits, params.values()))
    if vast or precise:  # then nothing recurs by chance
        times = np.ones_like(sizes)
    elif seeds > 1 and np.mean(sizes % seeds == 0) >= 0.7:
        times = np.maximum(np.round(sizes / seeds), 1).astype(np.int64)
    else:
        return None
    earliest = np.argsort(-(table.entry if table.order is None else table.order), kind="stable")
    first = earliest[examples(table.configuration[earliest])]
    return np.repeat(first, times)


def _has_many_digits(column: Column) -> bool:
    values = column.low[:200] if isinstance(column, Numbers) else ()
    return 2 * sum(float(f"{v:.6g}") != float(f"{v:.12g}") for v in values if v == v) > len(values)
