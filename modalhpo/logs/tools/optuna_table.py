"""Optuna's `trials_dataframe`. The other Optuna readers build the same frame."""

import math
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np
import polars as pl

from modalhpo.base.text import counted
from modalhpo.logic.arrays import Floats, Ints, Mask
from modalhpo.logs.cells import as_text
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import lowered
from modalhpo.logs.literals import literal
from modalhpo.logs.log import Log, Outcome, changed_ranges, outcomes
from modalhpo.logs.planned import STOPS_EARLY, TUNED
from modalhpo.logs.times import durations, moments
from modalhpo.logs.trials import Origin

SYSTEM = "system_attrs_"
_ADAPTIVE = r"(tpe|gp|cma|sepcma|cmawm):.*|.*:generation"
_GENETIC = r"nsga\w*:generation"
_PLANNED = r"modalhpo:attempt(\..*)?"  # drawn at random by `run_defended`
_STARTUP_TRIALS = 10  # Optuna's samplers draw this many at random, unless told otherwise
_NUMBER = r"-?(inf|\d+\.?\d*(e[+-]?\d+)?)"
_CONTINUOUS = r"\.0*[1-9]\d{11}"

Witness = Callable[[Mask], Ints]
"""Given which trials bear a sampler's mark, the origins that the study shows in other ways."""


def read(frame: Frame, curves: bool) -> list[Log]:
    if (duration := frame.own("duration")) is not None:
        frame = frame.with_columns(durations(duration))
    return [replace(study_log(frame, "Optuna table"), ranges=changed_ranges(_grids(frame)))]


def _grids(frame: Frame) -> dict[str, list[str | None]]:
    """A table has no distributions, but a grid search notes its values in each trial."""
    key = f"{SYSTEM}search_space"
    cells = frame.own(key)
    texts = [] if cells is None else as_text(cells).to_list()
    spaces = {text: _space(text) for text in set(texts)}
    grids = {}
    for heading in frame.starting("params_"):
        name = heading[len("params_") :]
        if f"{key}.{name}" in frame.data.columns:  # a frame's dictionaries are already spread
            grid = as_text(frame.data[f"{key}.{name}"]).to_list()
        elif texts:
            grid = [spaces[text].get(name) for text in texts]
        else:
            continue
        is_set = frame.filled([heading])
        grids[heading] = [it if kept else None for it, kept in zip(grid, is_set, strict=True)]
    return grids


def _space(text: str | None) -> dict[str, str]:
    with suppress(ValueError):
        if isinstance(space := literal(text or "{}"), dict):
            return {name: repr(values) for name, values in space.items()}
    return {}


def study_log(
    frame: Frame,
    format: str,
    maximize: Sequence[bool | None] = (),
    witness: Witness | None = None,
) -> Log:
    values = [*frame.starting("value_", "values_"), *frame.headings.alike("value")]
    params = frame.starting("params_")
    number = frame.doubles("number")
    states = frame.own("state")
    outcome = np.full(len(frame), Outcome.FINISHED) if states is None else outcomes(states, frame)
    outcome[(outcome == Outcome.FINISHED) & _infeasible(frame)] = Outcome.INFEASIBLE
    outcome[(outcome == Outcome.FAILED) & np.isin(number, _retried(frame))] = Outcome.RETRIED
    interrupted = _marked(frame, _PLANNED) & ~_marked(frame, "modalhpo:failure")
    outcome[(outcome == Outcome.FAILED) & interrupted] = Outcome.RETRIED
    origin, notes = _origins(frame, outcome, number, params, witness)
    objective = values[0] if len(values) == 1 else None
    aliases = (
        {"value": objective} if objective else {f"values_{i}": v for i, v in enumerate(values)}
    )
    return Log(
        replace(frame.without(frame.starting(SYSTEM)), aliases=aliases),
        format,
        outcome,
        origin,
        number,
        stops_early=_marked(frame, STOPS_EARLY),
        objective=objective,
        directions={v: up for v, up in zip(values, maximize, strict=False) if up is not None},
        params=params,
        reported=_reported(frame, values),
        notes=notes,
    )


def _reported(frame: Frame, values: Sequence[str]) -> Mask:
    """A pruned trial's value is its last report. A NaN loses to any trial, so it is no report."""
    return frame.filled(values) | _marked(frame, r"completed_rung_\d+")


def _attributes(frame: Frame, pattern: str) -> list[pl.Series]:
    keys = frame.starting(SYSTEM)
    return [
        frame.data[key] for key in keys if re.fullmatch(SYSTEM + f"(?:{pattern})", lowered(key))
    ]


def _marked(frame: Frame, pattern: str) -> Mask:
    return frame.filled([column.name for column in _attributes(frame, pattern)])


def _infeasible(frame: Frame) -> Mask:
    broken = np.zeros(len(frame), dtype=np.bool_)
    for column in _attributes(frame, "(nsga2:|botorch:)?constraints(:.*)?"):
        spelled = as_text(column).str.to_lowercase().str.extract_all(_NUMBER)
        broken |= (spelled.cast(pl.List(pl.Float64)).list.max() > 0).fill_null(False).to_numpy()
    return broken


def _retried(frame: Frame) -> list[float]:
    columns = _attributes(frame, "failed_trial|retry_history")
    cells = (cell for column in columns for cell in as_text(column).drop_nulls())
    return [float(number) for cell in cells for number in re.findall(r"(?<![.\d])\d+", cell)]


def _origins(
    frame: Frame, outcome: Ints, number: Floats, params: Sequence[str], witness: Witness | None
) -> tuple[Ints, tuple[str, ...]]:
    grid = _marked(frame, f"grid_id|{_PLANNED}")
    unguided = grid | _first_generation(frame)
    guided = _marked(frame, _ADAPTIVE) & ~unguided
    origin = np.full(len(frame), Origin.UNMARKED)
    if guided.any():
        # Before the first mark and after the last, any sampler may have been at work.
        first, last = np.fmin.reduce(number[guided]), np.fmax.reduce(number[guided])
        origin[guided | ((number >= first) & (number <= last))] = Origin.ADAPTIVE
        opening = number < min(first, _STARTUP_TRIALS)
        is_own = not _are_copies(frame, number, opening)
        origin[opening] = Origin.INDEPENDENT if is_own else Origin.ADAPTIVE
    origin[unguided] = Origin.INDEPENDENT
    origin[_marked(frame, TUNED)] = Origin.ADAPTIVE
    if witness:
        origin = np.where(origin == Origin.UNMARKED, witness(guided | unguided), origin)
    is_retry = _marked(frame, "failed_trial")
    origin[_marked(frame, r"fixed_params(\..*)?") & ~is_retry] = Origin.ADAPTIVE
    replayed = _replayed(frame, number, params) & ~grid & ~is_retry
    if not replayed.any():
        return origin, ()
    origin[replayed] = Origin.ADAPTIVE
    return origin, (
        f"{counted(int(replayed.sum()), 'trial')} repeated earlier ones, as when a seeded study "
        "is resumed. These are no new draws.",
    )


def _are_copies(frame: Frame, number: Floats, opening: Mask) -> bool:
    """Trials that `add_trials` took from another study have no mark, but their times show it."""
    start, seconds = moments(frame.own("datetime_start")), frame.own("duration")
    if start is None or seconds is None or not seconds.dtype.is_numeric():
        return False
    if opening.sum() < 3 or np.sum(number == 0) > 1:
        return False
    order, count = np.argsort(number), int(opening.sum())
    start, took = start[order], frame.doubles("duration")[order]
    waits = np.diff(start) - took[:-1]
    is_shuffled = np.mean(np.diff(start[:count]) < 0) > 0.25
    is_made_up = not took[:count].any() and took[count:].all()
    usual = max(float(np.median(took[:count])), 3 * float(np.median(waits[count - 1 :])))
    return bool(is_shuffled or is_made_up or np.median(waits[: count - 1]) > usual > 0)


def _first_generation(frame: Frame) -> Mask:
    """NSGA draws its generation 0 at random. That of CMA-ES clusters around a starting point."""
    first = np.zeros(len(frame), dtype=np.bool_)
    for column in _attributes(frame, _GENETIC):
        first |= frame.doubles(column.name) == 0
    return first


def _replayed(frame: Frame, number: Floats, params: Sequence[str]) -> Mask:
    """Repeats that chance does not explain: of a continuous value, or of the opening trials."""
    hashes = frame.data[list(params)].hash_rows() if params else None
    if hashes is None or hashes.n_unique() == len(frame):
        return np.zeros(len(frame), dtype=np.bool_)
    # Where a table joins studies with one seed, their trials of one number are the same draw.
    keys = [np.unique(key, return_inverse=True)[1] for key in (number, hashes.to_numpy())]
    _, by_number, draw = np.unique(keys[0] * len(frame) + keys[1], True, True)
    settings, drawn = frame.data[list(params)][by_number], hashes[by_number]
    repeats = ~drawn.is_first_distinct().to_numpy()
    digits = [
        as_text(column).str.replace(",", ".").str.contains(_CONTINUOUS) for column in settings
    ]
    unlikely = repeats & np.any([found.fill_null(False).to_numpy() for found in digits], axis=0)
    if (distinct := drawn.n_unique()) > 1:
        # So long a run would come about by chance in fewer than one study in twenty.
        long = math.ceil(math.log(20 * len(frame), distinct))
        for start, end in _reruns_of_the_opening(drawn.to_list()):
            unlikely[start:end] |= end - start >= long
    return np.asarray(unlikely[draw])


def _reruns_of_the_opening(drawn: Sequence[int]) -> list[tuple[int, int]]:
    runs = []
    start = 1
    while start < len(drawn):
        end = start
        while end < len(drawn) and drawn[end] == drawn[end - start]:
            end += 1
        if end > start:
            runs.append((start, end))
        start = max(end, start + 1)
    return runs
