"""The rows that one run logged, as a curve for each metric."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from modalhpo.base.text import quoted
from modalhpo.logs.cells import as_text, typed
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import plain
from modalhpo.logs.records import Curve

Columns = Mapping[str, Sequence[Any]]
"""A cell is None where it is blank, and `ABSENT` where its row lacks the key."""
ABSENT: Any = object()
STEPS = (
    *("epoch", "epochs", "round", "generation", "episode", "iteration", "iter"),
    *("global_step", "step", "steps", "_step", "timestep", "timesteps"),
)
_KEYS = frozenset({"metric", "name", "tag", "key", "param", "parameter", "column_1", "unnamed:_0"})
_PHASES = _KEYS | {"phase", "split", "mode", "set", "stage", "subset", "dataset", "task", "class"}
_SERIES = frozenset({"seed", "fold", "run", "run_id", "trial", "trial_id", "method", "model"})
_OF_TRIALS = _SERIES - {"fold"} | {"number", "config", "batch_size", "lr", "learning_rate"}
_GROUP = re.compile(
    r"(class|cls|label|category|digit|subject|client|group|layer|level|severity|task|dataset|split"
    r"|fold)(_?(id|idx|index|no|number))?"
)
_NUMBERS = frozenset({int, float})
_BLANKS = frozenset({type(None), object})


def columns_in(frame: Frame) -> Columns:
    """Here NaN is a value, and an empty cell is none."""
    columns = {}
    for cells in frame.data:
        values = typed(cells, frame.place, frame.decimal_comma)
        if values.dtype == pl.Float64 and cells.dtype == pl.String:
            is_nan = cells.str.strip_chars().str.to_lowercase() == "nan"
            values = values.set(is_nan.fill_null(False), math.nan)
        elif values.dtype == pl.String:
            values = as_text(values).str.strip_chars().replace("", None)
        columns[cells.name] = values.to_list()
    return columns


def steps_in(columns: Columns) -> list[str]:
    """The headings that count steps, the coarsest first."""
    found = {plain(heading): heading for heading in columns}
    return [found[name] for name in STEPS if name in found]


def values_in(columns: Columns) -> dict[str, Any]:
    """Raises `ValueError` if the rows are not those of one run."""
    steps = steps_in(columns)
    label = _label(columns, steps)
    if label is None:
        return _series(columns, steps)
    groups = defaultdict(list)
    for row, cell in enumerate(columns[label]):
        groups[cell].append(row)
    others = [heading for heading in columns if heading != label]
    metrics = [heading for heading in others if heading not in steps]
    values = {}
    for cell, rows in groups.items():
        name = f"{label}{cell:g}" if type(cell) in _NUMBERS else cell
        own = values_in({heading: [columns[heading][row] for row in rows] for heading in others})
        for heading, value in own.items():
            is_value = plain(heading) == "value" or (metrics == [heading] and plain(label) in _KEYS)
            if not isinstance(name, str):
                values[heading] = value
            else:
                values[name if is_value else f"{name}.{heading}"] = value
    if plain(label) == "fold" and not steps and set(map(type, groups)) <= _NUMBERS:
        for heading in metrics:  # cross-validation's score
            cells = [math.nan if cell is None else cell for cell in columns[heading]]
            if set(map(type, cells)) <= _NUMBERS:
                values[heading] = sum(cells) / len(cells)
    return values


def _label(columns: Columns, steps: list[str]) -> str | None:
    """A column that says which series a row is of, such as `phase`, or `seed` beside `epoch`."""
    for heading, cells in columns.items():
        name = plain(heading)
        if _GROUP.fullmatch(name) and _numbers_groups(cells, [columns[step] for step in steps]):
            return heading
        is_phase = name in _PHASES and any(type(cell) is str for cell in cells)
        if (is_phase and (len(cells) > 1 or name in _KEYS)) or (steps and name in _SERIES):
            distinct = set(cells) - {None, ABSENT}
            # Keys beside a value are names even if there is only one.
            if len(distinct) > 1 or (name in _KEYS and "value" in map(plain, columns)):
                return heading
    return None


def _numbers_groups(cells: Sequence[Any], clocks: list[Sequence[Any]]) -> bool:
    """Whether whole numbers tell apart rows of one step, as the classes 0 to 9 do."""
    numbers = {cell for cell in cells if type(cell) in _NUMBERS}
    is_at_once = len(set(zip(*clocks, strict=True))) < len(cells)
    return is_at_once and len(numbers) > 1 and all(number % 1 == 0 for number in numbers)


def _series(columns: Columns, steps: list[str]) -> dict[str, Any]:
    kinds = {heading: set(map(type, cells)) for heading, cells in columns.items()}
    clocks = [columns[heading] for heading in steps if kinds[heading] <= _NUMBERS]
    times = list(zip(*clocks, strict=True))
    is_shuffled = times != sorted(times)
    # Keras's history has no epochs, but has `val_loss` beside `loss`.
    are_steps = steps or any(f"val_{heading}" in columns for heading in columns)
    values: dict[str, Any] = {}
    for heading, cells in columns.items():
        filled = cells
        if has_blanks := not _BLANKS.isdisjoint(kinds[heading]):
            filled = [cell for cell in cells if cell is not None and cell is not ABSENT]
        if not filled:
            continue
        if len(cells) == 1:
            values[heading] = filled[0]
            continue
        are_numbers = kinds[heading] - _BLANKS <= _NUMBERS
        if not are_steps and _names_rows(plain(heading), are_numbers) and len(set(filled)) > 1:
            raise ValueError(f"its rows differ in {quoted(heading)} and have no epoch or step")
        if not are_numbers:
            values[heading] = next((c for c in filled[::-1] if type(c) is str), filled[-1])
            continue
        if is_shuffled:
            pairs = zip(times, cells, strict=True)
            timed = {time: cell for time, cell in pairs if type(cell) in _NUMBERS}
            # Where steps repeat, the run was resumed or counts anew, and the file's order holds.
            filled = [timed[t] for t in sorted(timed)] if len(timed) == len(filled) else filled
        values[heading] = curve = Curve(filled)
        if has_blanks and not is_shuffled and _breaks_off(columns, cells, len(filled)):
            curve += [math.nan] * (len(cells) - len(filled))
    return values


def _names_rows(name: str, are_numbers: bool) -> bool:
    if are_numbers:
        return name in _OF_TRIALS or name.startswith("param")
    return "time" not in name and "date" not in name


def _breaks_off(columns: Columns, cells: Sequence[Any], count: int) -> bool:
    """pandas saves a diverged run's NaN as blanks. Closing rows differ: they bring new metrics."""
    if count < 2 or any(cell is not None for cell in cells[count:]):
        return False
    starts = (
        next((row for row, cell in enumerate(other) if type(cell) not in _BLANKS), 0)
        for other in columns.values()
    )
    return max(starts) < count


def is_history(columns: Columns) -> bool:
    """Whether the rows pass once through the epochs of one run, and so cannot be trials."""
    steps = [h for h in steps_in(columns) if plain(h) in ("epoch", "global_step", "step")]
    times = list(
        zip(*(columns[h] for h in steps if set(map(type, columns[h])) <= _NUMBERS), strict=True)
    )
    label = _label(columns, steps)
    points: set[object] = (
        set(zip(times, columns[label], strict=True)) if label and times else set(times)
    )
    return len(points) == len(times) > 1 and times == sorted(times) and not names_runs(columns)


def names_runs(columns: Columns) -> bool:
    return any(plain(h) in _SERIES and len(set(cells)) > 1 for h, cells in columns.items())
