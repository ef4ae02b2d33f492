"""Hands each source to its reader, and names the methods that no column names."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path

import polars as pl

from modalhpo.base.addresses import Address
from modalhpo.base.collector import collector_paused
from modalhpo.base.deadline import check_time
from modalhpo.base.errors import InputError
from modalhpo.base.text import tallied
from modalhpo.logic.selection import Source
from modalhpo.logs import registry
from modalhpo.logs.contents import MALFORMED, File, first_line, limit_rows, reading, unreadable
from modalhpo.logs.frames import read_frame
from modalhpo.logs.headings import lowered
from modalhpo.logs.literals import with_dictionaries_spread
from modalhpo.logs.log import Log
from modalhpo.logs.runs.naming import Role, is_printed, role_of
from modalhpo.logs.runs.tree import Folder, listing
from modalhpo.logs.tables.footer import without_footer

_LOG_SUFFIXES = frozenset(
    ".csv .tsv .xlsx .parquet .jsonl .ndjson .json .log .db .sqlite .sqlite3 .gz".split()  # noqa: SIM905
)
_DEEPEST_FOLDER = 5


@dataclass(frozen=True, eq=False)
class NamedLog:
    log: Log
    file: str
    """A short name, different for each file."""
    study: str
    """A short name, different for each study."""
    method: str | None
    """The name that the user gave it."""


@collector_paused()
def read_logs(
    sources: Sequence[Source],
    curves: bool,
    sheet: str | None = None,
    wanted: Sequence[str] = (),
    by_column: bool = False,
) -> list[NamedLog]:
    """The `wanted` columns decide between a folder's tables and the runs beside them."""
    found: list[tuple[Path, str | None, list[Log]]] = []
    source = sources[0]
    try:
        if len(sources) > 1 and "study" not in wanted:
            found = _read_together(sources, by_column)
        for number, source in enumerate(() if found else sources, 1):
            for path, logs in _read_source(source.data, curves, sheet, wanted):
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


def _read_together(
    sources: Sequence[Source], by_column: bool
) -> list[tuple[Path, str | None, list[Log]]]:
    """Runs that are given one by one are one log. Empty for any other sources."""
    paths = [
        Path(s.data) for s in sources if isinstance(s.data, str | os.PathLike) and not s.method
    ]
    if len(paths) < len(sources) or (
        len({path.parent for path in paths}) == 1 and not any(map(os.path.isdir, paths))
    ):
        return []
    from modalhpo.logs.runs import alone, finding, given
    from modalhpo.logs.runs.reading import log_of

    def is_run(folder: Folder) -> bool:
        if _marked_files(folder):
            return False
        files = [file for file in _log_files(folder) if not is_printed(file.name)]
        is_table = files and not (alone.is_one_run(folder) or _are_records(files))
        return not is_table and len(finding.RunFinder().runs(folder)) <= 1

    folder, finder = given.gathered(paths, is_run, by_column), finding.RunFinder()
    if not folder or _marked_files(folder) or not (runs := finder.runs(folder)):
        return []
    if paths[0].is_file() and registry.tool_of(File(paths[0])):
        return []
    return [(Path(os.path.abspath(folder.path)), None, [log_of(runs, finder, Path(folder.path))])]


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
    data: object, curves: bool, sheet: str | None, wanted: Sequence[str]
) -> Sequence[tuple[Path | None, list[Log]]]:
    if isinstance(data, Address):
        logs = _read_as(registry.tool_at(data), data, data, curves)
        note = f"The password is left out of commands and theories: set {data.variable} for them."
        notes = (note,) if data.secrets else ()
        return [(data.as_path, [replace(log, notes=log.notes + notes) for log in logs])]
    if not isinstance(data, str | os.PathLike):
        tool = next((t for t, mark in registry.OBJECTS.items() if mark in dir(data)), None)
        logs = _read_as(tool, data, "the object", curves) if tool else _table(data, curves)
        return [(None, logs)]
    if os.path.isdir(data):
        return _read_folder(Path(data), curves, sheet, wanted)
    return [(Path(os.path.abspath(data)), _read_file(File(Path(data), sheet), curves))]


def _read_folder(
    path: Path, curves: bool, sheet: str | None, wanted: Sequence[str]
) -> list[tuple[Path, list[Log]]]:
    """A tuner's folder; else the tables in it, if they have what is wanted; else its runs."""
    from modalhpo.logs.runs import alone, finding
    from modalhpo.logs.runs.reading import log_of

    folder, whole = listing(path), Path(os.path.abspath(path))
    marked = _marked_files(folder)
    logs = _read_as(*marked, path, curves) if marked else []
    # Beside an mlflow.db, the mlruns folder holds no runs.
    if any(len(log.frame) or log.frame.set_aside for log in logs):
        return [(whole, logs)]
    finder = finding.RunFinder()

    def runs(are_all: bool) -> list[tuple[Path, list[Log]]]:
        """Beside tables, it takes a tool's run or several runs in folders."""
        found = finder.runs(folder)
        names = {inner.name for inner in folder.folders}
        below = [run for run in found if run.results and names.intersection(run.place[:1])]
        if (found and are_all) or len(below) > 1 or any(run.tool for run in found):
            return [(whole, [log_of(found, finder, path)])]
        return []

    files = _log_files(folder)
    if not files or alone.is_one_run(folder) or _are_records(files):
        if found := runs(are_all=True):
            return found
        if not files:
            reasons = tallied(+finder.set_aside)
            hint = "give a table, a database, a tuner's folder, or a folder of runs"
            hint = f"set aside: {reasons}" if reasons else hint
            raise InputError("no-trials", f"{path} holds no log", hint=hint)
    tables, errors = [], []
    for file in files:
        try:
            tables.append((Path(os.path.abspath(file)), _read_file(File(file, sheet), curves)))
        except InputError as error:
            # Settings and printed output lie beside runs. A faulty table may be what was meant.
            if file.suffix.lower() not in (".json", ".log"):
                raise
            errors.append(error)
    rows = sum(len(log.frame) for _, own in tables for log in own)
    if rows < 2 or not _have(tables, wanted):
        try:
            found = runs(are_all=False)
        except InputError:
            if all(file.suffix.lower() in (".json", ".log") for file in files):
                raise
            found = []
        are_notes = all(file.suffix.lower() == ".log" for file in files)
        if found and (_have(found, wanted) or errors or are_notes):
            return found
    if errors:
        raise errors[0]
    return tables


def _have(found: list[tuple[Path, list[Log]]], wanted: Sequence[str]) -> bool:
    frames = [log.frame for _, logs in found for log in logs]
    return all(n == "study" or any(f.headings.matching(n) for f in frames) for n in wanted)


def _are_records(files: list[Path]) -> bool:
    """Whether the first few are each one JSON object, which is no table and no tuner's log."""
    from modalhpo.logs.runs import alone

    objects = [file for file in files if file.suffix.lower() != ".log"]
    if {file.suffix.lower() for file in objects} != {".json"}:
        return False
    return all(not registry.tool_of(f) and alone.is_one_object(f) for f in map(File, objects[:20]))


def _read_file(file: File, curves: bool) -> list[Log]:
    if file.path.name in registry.RUN_FILES or role_of(file.path.name) is Role.EVENTS:
        from modalhpo.logs.runs import alone

        return [alone.read_file(file)]
    tool_found = registry.tool_of(file)
    if tool_found is None:
        return _table(file, curves)
    source = [file.path] if tool_found in registry.FOLDERS else file
    return _read_as(tool_found, source, file, curves)


def _table(source: object, curves: bool) -> list[Log]:
    frame = with_dictionaries_spread(without_footer(read_frame(source)))
    headings = {lowered(heading) for heading in frame.data.columns}
    tool = next(tool for tool, fits in registry.FRAMES.items() if fits(headings))
    if tool == "plain" and "step" in headings and isinstance(source, File):
        from modalhpo.logs.runs import alone

        if alone.is_lightning_log(frame, source.path):
            return [alone.read_table(source.path)]
    return _read_as(tool, frame, frame.source, curves)


def _read_as(tool: str, source: object, name: object, curves: bool) -> list[Log]:
    check_time()
    module, _, function = tool.partition(".")
    read = getattr(import_module(f"modalhpo.logs.tools.{module}"), function or "read")
    try:
        logs: list[Log] = read(source, curves)
    except InputError:
        raise
    except (*MALFORMED, pl.exceptions.PolarsError) as error:
        why = f"{error} is missing" if isinstance(error, KeyError) else first_line(error)
        raise unreadable(name, f"it is damaged, or of an unknown layout: {why}") from error
    return logs


def _marked_files(root: Folder) -> tuple[str, list[Path]] | None:
    """The tuner that wrote the folder, and the files that show it."""
    folders = list(root.below(_DEEPEST_FOLDER, registry.SKIPPED_FOLDERS))
    for tool, marks in registry.FOLDERS.items():
        paths = [Path(f.path, name) for f in folders for name in f.files if name in marks]
        with reading(Path(root.path)):
            if paths and registry.CONFIRMED.get(tool, bool)(paths):
                return tool, paths
    return None


def _log_files(folder: Folder) -> list[Path]:
    return [
        Path(folder.path, name)
        for name in folder.files
        if os.path.splitext(name)[1].lower() in _LOG_SUFFIXES and not name.startswith((".", "~$"))
    ]
