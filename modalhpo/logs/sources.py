"""Hands each source to its reader, and names the methods that no column names."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

import polars as pl

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import InputError
from modalhpo.logic.selection import Source
from modalhpo.logs import registry
from modalhpo.logs.contents import File, first_line, limit_rows, reading, unreadable
from modalhpo.logs.frames import read_frame
from modalhpo.logs.headings import lowered
from modalhpo.logs.literals import with_dictionaries_spread
from modalhpo.logs.log import Log
from modalhpo.logs.tables.footer import without_footer

_LOG_SUFFIXES = frozenset(
    ".csv .tsv .xlsx .parquet .jsonl .ndjson .json .log .db .sqlite .sqlite3 .gz".split()  # noqa: SIM905
)
_DEEPEST_FOLDER = 5
# What a reader meets when a file has its tool's name or opening, but not its tool's layout.
_MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError)


@dataclass(frozen=True, eq=False)
class NamedLog:
    log: Log
    file: str
    """A short name, different for each file."""
    study: str
    """A short name, different for each study."""
    method: str | None
    """The name that the user gave it."""


def read_logs(sources: Sequence[Source], curves: bool, sheet: str | None = None) -> list[NamedLog]:
    found: list[tuple[Path, str | None, list[Log]]] = []
    for number, source in enumerate(sources, 1):
        try:
            for path, logs in _read_source(source.data, curves, sheet):
                if path and any(path == other for other, _, _ in found) and not source.method:
                    raise InputError("repeated-log", f"{path} is given twice")
                found.append((path or Path(f"log {number}"), source.method, logs))
        except InputError as error:
            raise InputError(error.code, error.message, source.span, error.hint) from None
    limit_rows("the log", sum(len(log.frame) for _, _, logs in found for log in logs))
    files = _short_names([path for path, _, _ in found])
    uses = Counter(log.study for _, _, logs in found for log in logs)
    return [
        NamedLog(log, file, _study_name(log.study, file, len(logs), uses[log.study]), method)
        for file, (_, method, logs) in zip(files, found, strict=True)
        for log in logs
    ]


def _study_name(study: str | None, file: str, in_file: int, uses: int) -> str:
    if study is None or (in_file == 1 and (uses > 1 or study.startswith("no-name-"))):
        return file
    return study if uses == 1 else f"{file}/{study}"


def _short_names(paths: Sequence[Path]) -> list[str]:
    """The stems, or as much more of the paths as tells them apart."""
    stems = [Path(p.name.removesuffix(".gz")).stem if p.is_file() else p.name for p in paths]
    count = len(set(paths))
    for depth in range(max(len(path.parts) for path in paths)):
        folders = [path.parent.parts[-depth:] if depth else () for path in paths]
        for ends in (stems, [path.name for path in paths]):
            names = ["/".join((*folder, end)) for folder, end in zip(folders, ends, strict=True)]
            if len(set(names)) == count:
                return names
    return [str(path) for path in paths]


def _read_source(
    data: object, curves: bool, sheet: str | None
) -> Iterator[tuple[Path | None, list[Log]]]:
    if not isinstance(data, str | os.PathLike):
        tool = next((t for t, mark in registry.OBJECTS.items() if mark in dir(data)), None)
        yield None, _read_as(tool, data, "the object", curves) if tool else _table(data, curves)
        return
    text = os.fspath(data)
    if "://" in text and not text.startswith("sqlite:///"):
        hint = "give a file or a folder; in Python, an Optuna study can be on any storage"
        raise InputError("no-file", "a log cannot be read from an address", hint=hint)
    path = Path(text.removeprefix("sqlite:///"))
    with reading(path):
        is_folder = path.is_dir()
    if not is_folder:
        yield Path(os.path.abspath(path)), _read_file(File(path, sheet), curves)
        return
    marked = _marked_files(path)
    logs = _read_as(*marked, path, curves) if marked else []
    # Beside an mlflow.db, the mlruns folder holds no runs.
    if any(len(log.frame) or log.frame.set_aside for log in logs):
        yield Path(os.path.abspath(path)), logs
    else:
        for file in _log_files(path):
            yield Path(os.path.abspath(file)), _read_file(File(file, sheet), curves)


def _read_file(file: File, curves: bool) -> list[Log]:
    tool_found = next((tool for tool, fits in registry.FILES.items() if fits(file)), None)
    if tool_found is None:
        return _table(file, curves)
    source = [file.path] if tool_found in registry.FOLDERS else file
    return _read_as(tool_found, source, file, curves)


def _table(source: object, curves: bool) -> list[Log]:
    frame = with_dictionaries_spread(without_footer(read_frame(source)))
    headings = {lowered(heading) for heading in frame.data.columns}
    tool = next(tool for tool, fits in registry.FRAMES.items() if fits(headings))
    return _read_as(tool, frame, frame.source, curves)


def _read_as(tool: str, source: object, name: object, curves: bool) -> list[Log]:
    check_time()
    reader = import_module(f"modalhpo.logs.tools.{tool}")
    try:
        logs: list[Log] = reader.read(source, curves)
    except InputError:
        raise
    except (*_MALFORMED, pl.exceptions.PolarsError) as error:
        why = f"{error} is missing" if isinstance(error, KeyError) else first_line(error)
        raise unreadable(name, f"it is damaged, or of an unknown layout: {why}") from error
    return logs


def _marked_files(folder: Path) -> tuple[str, list[Path]] | None:
    """The tool that wrote the folder, and the files that show it."""
    found: dict[str, list[Path]] = {tool: [] for tool in registry.FOLDERS}
    for parent, folders, files in os.walk(folder):
        check_time()
        deep = len(Path(parent).parts) - len(folder.parts) >= _DEEPEST_FOLDER
        folders[:] = [] if deep else sorted(set(folders) - registry.SKIPPED_FOLDERS)
        for tool, marks in registry.FOLDERS.items():
            found[tool] += [Path(parent, mark) for mark in sorted(marks.intersection(files))]
    return next(((tool, paths) for tool, paths in found.items() if paths), None)


def _log_files(folder: Path) -> list[Path]:
    with reading(folder):
        files = [
            path
            for path in sorted(folder.iterdir())
            if path.suffix.lower() in _LOG_SUFFIXES and not path.name.startswith((".", "~$"))
        ]
    if not files:
        hint = "give a table, a database, or a folder that MLflow, Ray, Keras Tuner or SMAC wrote"
        raise InputError("no-trials", f"{folder} holds no log", hint=hint)
    return files
