"""The scikit-learn searches that MLflow autologs: by default, only their best five candidates."""

import ast
import math
import warnings

import numpy as np
import polars as pl

from modalhpo.logic.arrays import Ints, Mask
from modalhpo.logs.cells import as_text
from modalhpo.logs.frames import Frame
from modalhpo.logs.trials import Origin


def origins(frame: Frame, parent: Ints, live: Mask) -> Ints:
    """Candidates are a fair sample only if their search has kept them all."""
    origin = np.full(len(frame), Origin.UNMARKED)
    ranked = frame.filled(frame.starting("metrics.rank_test_"))
    searches = np.flatnonzero(frame.filled(frame.headings.alike("metrics.best_cv_score")))
    children = np.bincount(parent[live & (parent >= 0)], minlength=len(frame))
    origin[ranked & (parent < 0)] = Origin.ADAPTIVE
    for row in searches.tolist():
        draws, kind = _cell(frame, "params.n_iter", row), _cell(frame, "tags.estimator_name", row)
        space = _cell(frame, "params.param_grid", row)
        size = _size(space or _cell(frame, "params.param_distributions", row))
        size = min(size, int(draws)) if draws.isdecimal() else size
        if children[row] < size or kind.startswith("Halving"):
            origin[ranked & (parent == row)] = Origin.ADAPTIVE
        elif kind in ("GridSearchCV", "RandomizedSearchCV"):
            origin[ranked & (parent == row)] = Origin.INDEPENDENT
    return origin


def failed_fits(frame: Frame) -> Mask:
    """Of candidates that have inherited their search's `error_score`. No fold was scored."""
    names = ("params.error_score", "metrics.mean_test_score", "metrics.mean_score_time")
    columns = [column for column in map(frame.own, names) if column is not None]
    if len(columns) < len(names):
        return np.zeros(len(frame), dtype=np.bool_)
    columns = [c.list.last() if c.dtype == pl.List else c for c in columns]
    stand_in, score, time = (c.cast(pl.Float64, strict=False).to_numpy() for c in columns)
    failed: Mask = (score == stand_in) & (time == 0)
    return failed


def _cell(frame: Frame, name: str, row: int) -> str:
    column = frame.own(name)
    return "" if column is None else (as_text(column.slice(row, 1))[0] or "").strip()


def _size(space: str) -> float:
    """The points of a grid as Python prints it, or infinity. It is parsed, and never evaluated."""
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(space, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return math.inf
    return sum(
        math.prod(map(_choices, grid.values)) if isinstance(grid, ast.Dict) else math.inf
        for grid in (tree.elts if isinstance(tree, ast.List) else [tree])
    )


def _choices(values: ast.expr) -> float:
    match values:
        case ast.List(items) | ast.Tuple(items) | ast.Call(ast.Name("array"), [ast.List(items)]):
            is_abridged = any(isinstance(i, ast.Constant) and i.value is ... for i in items)
            return math.inf if is_abridged else len(items)
        case ast.Call(ast.Name("range"), ends):
            try:
                return len(range(*(int(ast.unparse(end)) for end in ends)))
            except (ValueError, TypeError, OverflowError):
                return math.inf
    return math.inf
