"""One run, given by its folder or by one of its files. Its rows are steps, never trials."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError
from modalhpo.logs.cells import are_filled
from modalhpo.logs.contents import MALFORMED, File
from modalhpo.logs.frames import Frame
from modalhpo.logs.headings import plain
from modalhpo.logs.log import Log
from modalhpo.logs.runs import naming, rows, tools
from modalhpo.logs.runs.finding import RunFinder, own_run, run_file
from modalhpo.logs.runs.naming import Role
from modalhpo.logs.runs.reading import log_of
from modalhpo.logs.runs.run import Run, RunFile
from modalhpo.logs.runs.tree import Folder, listing
from modalhpo.logs.runs.values import as_columns, content_of
from modalhpo.logs.tables import json_lines


def is_one_run(folder: Folder) -> bool:
    """Whether the files of this folder are a run's, rather than tables of trials."""
    own, in_files = own_run(folder, ())
    results = [file for file in own.files if file.role is Role.RESULTS]
    if in_files or not results:
        return False
    if own.tool in (tools.TRAINER, tools.WANDB):
        return True
    has_settings = bool(own.names(Role.SETTINGS))
    if not (own.tool or has_settings or all(naming.is_part(naming.stem(r.name)) for r in results)):
        return False
    try:
        contents = [(file, content_of(file.path)) for file in results]
        if any(_is_of_a_run(file, content, has_settings) for file, content in contents):
            return True
        # This raises if a table's rows are trials.
        return bool(own.tool and all(tools.contents_of(*pair) for pair in contents))
    except (InputError, *MALFORMED):  # reported when the files are read as tables
        return False


def are_of_a_run(folder: Folder) -> bool:
    """Like `is_one_run`, but one object of results needs no settings beside it."""
    results = [name for name in folder.files if naming.role_of(name) is Role.RESULTS]
    if len(results) == 1 and naming.is_part(naming.stem(results[0])):
        file = File(Path(folder.path, results[0]))
        if naming.suffix(results[0]) in ("json", "yaml", "yml") and is_one_object(file):
            return True
    return is_one_run(folder) or any(naming.role_of(n) is Role.EVENTS for n in folder.files)


def _is_of_a_run(file: RunFile, content: Any, has_settings: bool) -> bool:
    if type(content) is dict:
        is_curves = not naming.CURVES.isdisjoint(naming.words(file.name))
        return has_settings and (is_curves or not json_lines.is_table(content))
    columns = content[0] if type(content) is tuple else as_columns(content)
    return naming.is_part(naming.stem(file.name)) and rows.is_history(columns)


def is_lightning_log(frame: Frame, path: Path) -> bool:
    """By its place; or, once moved, by training and validation having rows of their own."""
    is_named = path.name == "metrics.csv"
    if is_named and re.fullmatch(r"version_\d+", path.absolute().parent.name):
        return True
    if is_named and path.with_name("hparams.yaml").is_file():
        return True
    try:
        columns = [frame.values(heading) for heading in frame.data.columns]
    except InputError:
        return False
    if any(column.dtype == pl.String and column.count() for column in columns):
        return False
    metrics = (column for column in columns if plain(column.name) not in rows.STEPS)
    filled = sorted((own for column in metrics if (own := are_filled(column)).any()), key=np.sum)
    is_sparse = any(not (other & filled[-1]).any() for other in filled)
    if not (is_sparse or (is_named and frame.headings.alike("epoch"))):
        return False
    steps = frame.values(frame.headings.alike("step")[0]).drop_nulls()
    # A test after training may count from 0 again.
    is_rising = steps.n_unique() > 1 and (steps.diff() < 0).sum() <= len(steps) // 10
    return is_rising and not rows.names_runs({c.name: c.unique().to_list() for c in columns})


def is_one_object(file: File) -> bool:
    try:
        content = content_of(str(file))
    except (InputError, *MALFORMED):
        return False
    return type(content) is dict and not json_lines.is_table(content)


def read_file(file: File) -> Log:
    """With the settings that its tool keeps beside it."""
    file.end()  # which reports a missing file
    folder = listing(file.path.parent, deepest=0)
    tool = tools.MARKS.get(file.path.name, tools.TENSORBOARD)
    run = tools.wandb_run(folder, ()) if tool == tools.WANDB else None
    files = [run_file(folder, file.path.name), *_settings(folder)]
    return log_of([run or Run((), files, tool)], RunFinder(), file.path)


def read_table(path: Path) -> Log:
    """Lightning's `metrics.csv`, under any name."""
    files = [RunFile(str(path), "metrics.csv", Role.RESULTS), *_settings(listing(path.parent, 0))]
    return log_of([Run((), files, tools.LIGHTNING)], RunFinder(), path)


def _settings(folder: Folder) -> list[RunFile]:
    return [
        run_file(folder, n) for n in ("hparams.yaml", "adapter_config.json") if n in folder.files
    ]
