"""Signs that a table's rows are not trials of one task: several data sets, or a row per epoch."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, quoted
from modalhpo.logic.arrays import Ints, Labels, Numbers, classes
from modalhpo.logic.names import Name
from modalhpo.logic.selection import Selection
from modalhpo.logs.cells import as_labels
from modalhpo.logs.headings import short
from modalhpo.logs.pool import Pool

_DATA_SETS = ("dataset", "data_set", "dataset_name", "data_name", "task", "task_name", "benchmark")
_STEPS = ("epoch", "step", "global_step", "_step")
_RUNS = ("run_id", "trial_id", "run", "trial", "trial_number", "run_name", "id")
_FEWEST_STEPS = 3


class _Sign(NamedTuple):
    code: str
    message: str
    hint: str


def likeness_notes(
    pool: Pool, method: Labels, selection: Selection, named: Sequence[Name]
) -> list[str]:
    """A column that the user has `named` is no sign of anything."""
    signs = list(_data_sets(pool, named))[:1]
    if selection.study is None:
        signs += list(_epochs(pool, method, named))[:1]
    if signs and selection.one_data_set:
        raise InputError(signs[0].code, f"the {signs[0].message}", selection.span, signs[0].hint)
    return [f"The {sign.message}." for sign in signs]


def _unnamed(pool: Pool, names: Sequence[str], named: Sequence[Name]) -> Iterator[str]:
    for name in names:
        matches = {h for part in pool.parts for h in part.log.frame.headings.matching(name)}
        for heading in sorted(matches):
            if not any(pool.is_same_column(other, Name(heading)) for other in named):
                yield heading


def _data_sets(pool: Pool, named: Sequence[Name]) -> Iterator[_Sign]:
    for heading in _unnamed(pool, _DATA_SETS, named):
        if len(values := as_labels(pool.text(Name(heading))).names) > 1:
            yield _Sign(
                "pooled-data",
                f"trials pool {len(values):,} data sets: {quoted(short(heading))} holds "
                f"{listed(map(quoted, values), most=5)}",
                f"choose one with --where '{short(heading)} == \"{values[0]}\"', "
                "or list that column in --params if it is one",
            )


def _epochs(pool: Pool, method: Labels, named: Sequence[Name]) -> Iterator[_Sign]:
    """Only in a plain table: a tool's reader already gives one row for each trial."""
    if any(part.log.format != "table" for part in pool.parts):
        return
    for heading in _unnamed(pool, _STEPS, named):
        steps = pool.column(heading, None)
        if not isinstance(steps, Numbers) or steps.missing.any():
            continue
        runs = list(_unnamed(pool, _RUNS, ()))
        run = next((r for r in runs if _are_steps_of(pool, method, r, steps.ranks())), None)
        if run or (not runs and _is_counter(steps)):
            best = f"or take each run's best with --study {run}, " if run else ""
            yield _Sign(
                "row-per-step",
                f"table has a row for each {quoted(heading)} of a run, and these are no trials",
                f"keep one with --where '{heading} == {steps.low.max():.15g}', {best}"
                "or list that column in --params if it is one",
            )


def _are_steps_of(pool: Pool, method: Labels, heading: str, steps: Ints) -> bool:
    """Whether runs have several rows, and several runs pass through the same steps."""
    file = np.repeat(np.arange(len(pool.parts)), [len(part.rows) for part in pool.parts])
    run = classes([file, method.codes, as_labels(pool.text(Name(heading))).ranks()], len(pool))
    points = int(classes([run, steps], len(pool)).max()) + 1
    return points == len(pool) >= 2 * max(int(run.max()) + 1, len(np.unique(steps)))


def _is_counter(steps: Numbers) -> bool:
    """Whether they count up from 0 or 1, with each number equally often and more than once."""
    values, counts = np.unique(steps.low, return_counts=True)
    counts_up = values[0] in (0, 1) and (np.diff(values) == 1).all()
    return bool(counts_up and len(values) >= _FEWEST_STEPS and counts.min() == counts.max() > 1)
