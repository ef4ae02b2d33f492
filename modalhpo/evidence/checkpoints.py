"""Tells from the data that a column counts the steps of runs, whatever it is called.

Seeds and folds also repeat a configuration. But scores improve along steps, or else the steps
come at a stride, as in 500, 1000, 1500.
"""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from modalhpo.base.errors import InputError
from modalhpo.evidence import names
from modalhpo.evidence.roles import Roles
from modalhpo.evidence.summaries import repeats_in
from modalhpo.evidence.surprise import normal_tail, rank_correlation
from modalhpo.logic.arrays import Column, Floats, Ints, Labels, classes, distinct, sorting

FEWEST_STEPS = 3
_MOST_ROWS = 20_000
_MOST = 0.8
"""The share of rows that must fit, since a run may skip a step or end between two."""
_LEAST_STRIDE = 10
_LEAST_RISE, _LEVEL = 0.3, 0.0005
_IN_ORDER = 1.645
"""Standard deviations that luck exceeds 1 time in 20."""


def checkpoint_column(roles: Roles, rows: Ints, columns: list[str]) -> tuple[str, int] | None:
    """One of the columns, and the entry of its last step."""
    table = roles.trials
    if not (columns := [c for c in columns if _may_count_steps(roles, c)]):
        return None
    each = (repeats_in(roles, table, table.rows_of(m)).configurations for m in table.method.names)
    if is_varied := bool(table.params) and sum(each) > len(table) / 2:
        # A schedule changes a parameter at each step, but such a table is usually one of trials.
        columns = [c for c in columns if names.is_step(c) or "checkpoint" in names.words(c)]
    if not columns:
        return None
    rows, kind = np.sort(rows), table.method.codes if is_varied else table.configuration
    rows = rows[sorting(kind[rows])[:_MOST_ROWS]]
    entry = table.entry[rows]
    setting = classes([roles.entries.log_of[entry], kind[rows]], len(rows))
    kept = np.zeros(len(roles.entries), dtype=np.bool_)
    kept[entry] = True
    some, places = roles.entries.keeping(kept), (np.cumsum(kept) - 1)[entry]

    @cache
    def values(name: str) -> Column | None:
        try:
            return some.column(name, None, as_curve=False).take(places)
        except InputError:
            return None

    for name in columns:
        if (steps := _numbers(values(name))) is None:
            continue
        others = ((other, values(other)) for other in roles.spare if other != name)
        for run in _groupings(setting, steps, others):
            if _are_steps(run, steps, table.rank[rows]):
                return name, int(entry[steps.argmax()])
    return None


def _may_count_steps(roles: Roles, name: str) -> bool:
    others = names.is_seed, names.is_run, names.is_data_set, names.is_outcome
    return roles.spare[name].distinct >= FEWEST_STEPS and not any(f(name) for f in others)


def _numbers(column: Column | None) -> Floats | None:
    """Of text such as "checkpoint-500", its last number. None unless values recur."""
    if column is None:
        return None
    if isinstance(column, Labels):
        used, codes = np.unique(column.codes, return_inverse=True)
        found = (re.findall(r"\d{1,15}", column.names[c]) if c >= 0 else [] for c in used.tolist())
        values = np.array([float(digits[-1]) if digits else math.nan for digits in found])[codes]
    else:
        values = column.low
    recur = np.isfinite(values).all() and len(distinct(values)) <= _MOST * len(values)
    return values if recur else None


def _groupings(
    setting: Ints, steps: Floats, others: Iterable[tuple[str, Column | None]]
) -> Iterator[Ints]:
    """What may be a run: a configuration, rows that count up, or what another column names."""
    yield setting
    yield classes([setting, np.r_[0, np.cumsum(np.diff(steps) <= 0)]], len(steps))
    for other, column in others:
        names_runs = names.is_seed(other) or names.is_run(other) or names.is_counter(other)
        if column is not None and (names_runs or isinstance(column, Labels)):
            yield classes([setting, column.ranks()], len(steps))


def _are_steps(run: Ints, steps: Floats, scores: Ints) -> bool:
    order = np.lexsort((steps, run))
    run, steps, scores = run[order], steps[order], scores[order]
    sizes = np.bincount(run)
    long, first = sizes[run] >= FEWEST_STEPS, (np.cumsum(sizes) - sizes)[run]
    place = np.arange(len(run)) - first
    if len(sizes) < 2 or long.mean() < _MOST or ((np.diff(steps) == 0) & (place[1:] > 0)).any():
        return False
    stride = steps[first + (sizes[run] > 1)] - steps[first]
    strided = (steps[first] % np.where(stride > 0, stride, 1) == 0) & np.isclose(
        steps, steps[first] + place * stride, rtol=1e-3
    )
    shared = steps == steps[run == sizes.argmax()][place]
    if max(strided.mean(), shared.mean()) < _MOST:
        return False
    if np.mean(strided & (stride >= _LEAST_STRIDE) & (steps[first] <= stride)) >= _MOST:
        return True
    x, y = (v - (np.bincount(run, v) / sizes)[run] for v in (place, scores))
    spread = np.sqrt(np.bincount(run, x * x) * np.bincount(run, y * y))
    rises = np.bincount(run, x * y) / np.where(spread > 0, spread, 1)
    surprise = normal_tail(float(rises @ np.sqrt(sizes - 1)) / math.sqrt(len(sizes)))
    if rises.mean() <= _LEAST_RISE or surprise >= _LEVEL:
        return False
    # Folds are numbered 1, 2, 3 too, and an easy one lifts every run. So their order must count.
    means = np.bincount(place, y) / np.bincount(place)
    rise = rank_correlation(np.arange(len(means)), means)
    return bool((stride != 1).any() or rise > 0.99 or rise * math.sqrt(len(means) - 1) > _IN_ORDER)
