"""Doubts about what the scores mean."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from modalhpo.base.text import counted, listed, quoted
from modalhpo.evidence import names
from modalhpo.evidence.readings.worlds import Doubt, Inquiry, Side, World, trusting
from modalhpo.evidence.refusals import stand_ins
from modalhpo.evidence.roles import Roles
from modalhpo.evidence.summaries import once
from modalhpo.evidence.surprise import normal_tail
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Floats, Ints, Mask, Numbers, distinct
from modalhpo.logic.numbers import logged, spelled
from modalhpo.logs.log import ENDED_EARLY
from modalhpo.logs.trials import TrialTable

_NEXT_BEST = 6
_APART = 3
"""A placeholder lies this many times as far from the next score as those lie from each other."""
_HUNDREDFOLD, _APART_AS_SHARES = (40, 250), 5


class _Summary(NamedTuple):
    """Of one method's values in a compared column."""

    ends: tuple[float, float]
    large: float
    """The share that is above 1 in size."""
    middles: list[float]
    """The one or two middle sizes of those, and of the rest."""


def _summaries(world: World, inquiry: Inquiry, name: str) -> list[_Summary]:
    return [_summary(inquiry.roles, world.table, rows, name) for rows in world.rows.values()]


@once
def _summary(roles: Roles, table: TrialTable, rows: Ints, name: str) -> _Summary:
    values = _values(table, name)[rows]
    sizes = np.sort(abs(values[_are_scores(values)]))
    small, large = np.split(sizes, sizes.searchsorted([0, 1], "right"))[1:]
    middles = [s[at] for s in (small, large) if len(s) for at in ((len(s) - 1) // 2, len(s) // 2)]
    ends = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
    return _Summary(ends, len(large) / len(rows), middles)


def _are_scores(values: Floats) -> Mask:
    """Not missing, nor what a crash may have logged on either scale."""
    found: Mask = (values != -1) & (abs(values) < 999)
    return found


def _values(table: TrialTable, name: str) -> Floats:
    """All missing, if the column holds text."""
    column = table.column(name, None)
    return column.low if isinstance(column, Numbers) else np.full(len(table), np.nan)


def folds(world: World, inquiry: Inquiry) -> Iterator[World]:
    """Along a learning curve scores improve. Along the folds of a cross-validation they do not."""
    table, roles = world.table, inquiry.roles
    if world.selection.step or roles.is_trusted(table.objective):
        return
    if roles.rises is None:
        return
    flat = [m for m, rows in world.rows.items() if not _mostly_rise(roles, table, rows)]
    if not flat:
        return
    doubt = Doubt(
        (table.objective,),
        f"{quoted(table.objective)} holds lists, and those of {listed(flat)} do not improve as a "
        "learning curve would.",
        (Side("they are folds", {"step": "mean"}), Side("the last value counts", {"step": "last"})),
    )
    means = inquiry.reread(replace(roles.selection, step="mean", where=None, cost=None))
    scores = np.full(len(roles.entries), np.nan)
    scores[means.entry] = means.score.low
    world = world.chosen(doubt, replace(world.selection, step="mean")).compact()
    yield replace(world, table=world.table.scored(scores[world.table.entry]))


@once
def _mostly_rise(roles: Roles, table: TrialTable, rows: Ints) -> bool:
    assert roles.rises is not None
    signs = roles.rises[table.entry[rows]]
    signs = signs[~np.isnan(signs)]
    if (signs > 0).all():
        return True
    return signs.mean() > 0.3 and normal_tail(signs.sum() / np.sqrt(len(signs))) < 0.01


def misplaced(world: World, inquiry: Inquiry) -> Iterator[World]:
    """Trials with no score look like failures, unless the score is under another name."""
    table, roles = world.table, inquiry.roles
    if not roles.patchy:
        return
    missing = np.isnan(table.score.low[rows := world.all_rows])
    unscored = table.entry[rows[missing]]
    unscored = unscored[~roles.failed[unscored]]
    if len(unscored) < 2 or missing.all():
        return
    for name in stand_ins(roles, unscored, table.entry[rows[~missing]]):
        if not roles.is_trusted(name) and isinstance(column := roles.values(name), Numbers):
            doubt = Doubt(
                (name,),
                f"The trials with no {quoted(table.objective)} have {quoted(name)} instead.",
                (
                    Side("that is their score", {}, "put both under one name"),
                    trusting("they failed", name),
                ),
            )
            other = world.supposing(doubt).compact()
            scores = np.where(missing, column.low[other.table.entry], other.table.score.low)
            yield replace(other, table=other.table.scored(scores))


def placeholders(world: World, inquiry: Inquiry) -> Iterator[World]:
    """A script that crashes may still log 0, or -1, which then beats every real score."""
    objective, *reported = inquiry.compared
    ends = [(objective, world.table.maximize), *product(reported, (True, False))]
    for name, is_top in ends:
        bests = [own.ends[is_top] for own in _summaries(world, inquiry, name)]
        if not any(_may_stand_in(best, is_top) for best in bests if not math.isnan(best)):
            continue
        values = _values(world.table, name)[world.all_rows]
        value = _placeholder(values, is_top)
        if value is None or inquiry.roles.is_trusted(name):
            continue
        failed: f.Formula = f.Compare("==", f.Variable(name), f.Number(logged(value)))
        failed = f.Or((world.selection.failed, failed)) if world.selection.failed else failed
        doubt = Doubt(
            (name,),
            f"{np.count_nonzero(values == value):,} trials have exactly {spelled(value)} for "
            f"{quoted(name)}, far from all the rest.",
            (Side("those crashed", {"failed": failed}), trusting("they are real", name)),
        )
        other = world.chosen(doubt, replace(world.selection, failed=failed)).compact()
        scores = np.where(values == value, np.nan, other.table.score.low)
        yield replace(other, table=other.table.scored(scores))


def _placeholder(values: Floats, is_top: bool) -> float | None:
    gains = values * (sign := 1 if is_top else -1)
    best = np.fmax.reduce(gains)
    value = float(best * sign) + 0.0
    if np.count_nonzero(gains == best) < 2 or not _may_stand_in(value, is_top):
        return None
    rest = distinct(gains[gains < best])[-_NEXT_BEST:]
    if len(rest) < 3:
        return None
    is_apart = best - rest[-1] > _APART * np.median(np.diff(rest)) * (1 + 2 / len(rest))
    return value if is_apart else None


def unfinished(world: World, inquiry: Inquiry) -> Iterator[World]:
    """A run that crashes keeps its last score, in a log that does not mark the crash."""
    if ENDED_EARLY not in inquiry.roles.spare or inquiry.roles.is_trusted(ENDED_EARLY):
        return
    failed: f.Formula = f.Atom(ENDED_EARLY)
    scored = world.all_rows[~world.table.score.missing[world.all_rows]]
    if not (count := len(world.table.satisfying(failed, scored))):
        return
    either = f.Or((world.selection.failed, failed)) if world.selection.failed else failed
    doubt = Doubt(
        (ENDED_EARLY,),
        f"{counted(count, 'trial')} ended early, and the log does not say why.",
        (Side("those crashed", {"failed": either}), trusting("they chose to stop", ENDED_EARLY)),
    )
    other = world.chosen(doubt, replace(world.selection, failed=either)).compact()
    scores = other.table.score.low.copy()
    scores[other.table.satisfying(failed, np.arange(len(scores)))] = np.nan
    yield replace(other, table=other.table.scored(scores))


def _may_stand_in(value: float, maximize: bool) -> bool:
    """A perfect accuracy of 1 or 100, or a game's top reward, is a score."""
    if value in (0, -1) or abs(value) >= 1e9:
        return True
    digits = f"{abs(value):.0f}"
    is_round = set(digits) == {"9"} or (
        digits.rstrip("0") == "1" and (abs(value) > 1e3 or not maximize)
    )
    return value == round(value) and is_round and (value < 0 or value > 100)


def percentages(world: World, inquiry: Inquiry) -> Iterator[World]:
    """Values up to 1 beside values about a hundred times as large, and none between them."""
    for name in inquiry.compared:
        summaries = _summaries(world, inquiry, name)
        shares = [own.large for own in summaries]
        # A median of several methods' values lies among their own medians.
        middles = [middle for own in summaries for middle in own.middles]
        if not middles or max(shares) - min(shares) <= 0.15:
            continue
        # One loss may well be 30 times another, but 30 beside 0.9 is no pair of accuracies.
        least = _APART_AS_SHARES if names.is_share(name) else _HUNDREDFOLD[0]
        if max(middles) <= least * min(middles):
            continue
        sizes = abs(values := _values(world.table, name)[world.all_rows])
        are_scores = _are_scores(values)
        large, small = (sizes > 1) & are_scores, (sizes <= 1) & (sizes > 0) & are_scores
        if not large.any() or not small.any() or inquiry.roles.is_trusted(name):
            continue
        ratio = np.median(sizes[large]) / np.median(sizes[small])
        fits = least < ratio < _HUNDREDFOLD[1] and sizes[large].max() <= 100
        apart = np.quantile(sizes[large], 0.1) > _APART_AS_SHARES * np.quantile(sizes[small], 0.9)
        if fits and apart and np.mean(values[are_scores] < 0) < 0.1:
            method = list(world.rows)[int(np.argmax(shares))]
            times = 100 if ratio > _HUNDREDFOLD[0] else round(ratio)
            doubt = Doubt(
                (name,),
                f"{method} has values of {quoted(name)} about {times} times as large as the rest.",
                (
                    Side("those are in per cent", {}, "divide them by 100 in the log"),
                    trusting("all are on one scale", name),
                ),
            )
            other = world.supposing(doubt).compact()
            values = np.where(large, np.round(values / 100, 14), values)
            yield replace(other, table=other.table.with_column(name, Numbers.logged(values)))
