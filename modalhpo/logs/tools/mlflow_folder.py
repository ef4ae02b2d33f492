"""MLflow's mlruns folder, or one experiment or run in it."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from modalhpo.base.deadline import check_time
from modalhpo.logs.cells import UNFINISHED
from modalhpo.logs.contents import CUT_SHORT, decoded, first_line, read_bytes, unreadable
from modalhpo.logs.log import Log
from modalhpo.logs.tools.mlflow_models import LoggedModel, untangled
from modalhpo.logs.tools.mlflow_records import Point, Subject, TrackedRun, as_logs

_STATUSES = {"1": "RUNNING", "2": "SCHEDULED", "3": "FINISHED", "4": "FAILED", "5": "KILLED"}
# This loader builds only text, lists and dictionaries, so an id such as 1e5 stays as it is.
_LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


def read(marks: list[Path], curves: bool) -> list[Log]:
    meta = cache(_meta)
    set_aside: Counter[str] = Counter()
    runs: dict[str, TrackedRun] = {}
    model_folders = []
    for path in marks:
        check_time()
        # Models, data sets and traces have such a file too.
        if "model_id" in meta(path) or "source_run_id" in meta(path):
            model_folders += [path.parent] * ("model_id" in meta(path))
        elif "status" in meta(path) and meta(path).keys() & {"run_id", "run_uuid"}:
            experiment = meta(path.absolute().parent.parent / path.name)
            runs[str(path)] = _run(path.parent, meta(path), experiment, set_aside)
        elif not meta(path) and (path.parent / "metrics").is_dir():
            set_aside["with an empty meta.yaml"] += 1
    source = os.path.commonpath([path.parent for path in marks]) or "."
    by_id = {run.id: run for run in runs.values()}
    set_aside["copies of another run"] += len(runs) - len(by_id)
    described = ((folder, meta(folder / "meta.yaml")) for folder in model_folders)
    models = {it["model_id"]: _model(folder, it, by_id, set_aside) for folder, it in described}
    trials = untangled(by_id, models, set_aside)
    return as_logs(trials, source, "MLflow folder", +set_aside)


def _meta(path: Path) -> dict[str, Any]:
    try:
        return (
            dict(yaml.load(decoded(read_bytes(path), path), _LOADER) or {})
            if path.is_file()
            else {}
        )
    except yaml.YAMLError as error:
        raise unreadable(path, f"it is not valid YAML: {first_line(error)}") from None


def _run(
    folder: Path, meta: dict[str, Any], experiment: dict[str, Any], set_aside: Counter[str]
) -> TrackedRun:
    stages = meta.get("lifecycle_stage"), experiment.get("lifecycle_stage")
    is_deleted = "deleted" in stages or ".trash" in folder.parts[-3:]
    start, end = (meta.get(key, "") for key in ("start_time", "end_time"))
    run = TrackedRun(
        meta.get("run_id") or meta["run_uuid"],
        experiment.get("name") or folder.absolute().parent.name,
        meta.get("run_name"),
        "DELETED" if is_deleted else _STATUSES.get(meta["status"], meta["status"]),
        int(start) if start.isdigit() else None,
        int(end) if end.isdigit() else None,
    )
    run.params = _texts(folder, "params")
    run.tags = _texts(folder, "tags")
    if not is_deleted:
        for key, file in _files(folder, "metrics"):
            for rest, points in _points(file, set_aside).items():
                run.points.setdefault((key, _subject("", rest)), []).extend(points)
    return run


def _model(
    folder: Path, meta: dict[str, Any], runs: dict[str, TrackedRun], set_aside: Counter[str]
) -> LoggedModel:
    """A line of its metrics names the run before the data set."""
    for key, file in _files(folder, "metrics"):
        for rest, points in _points(file, set_aside).items():
            if rest and rest[0] in runs:
                runs[rest[0]].tie(key, _subject(meta["model_id"], rest[1:]), points)
    params = _texts(folder, "params")
    is_deleted = meta.get("lifecycle_stage") == "deleted"
    return LoggedModel(meta.get("name", ""), meta.get("source_run_id"), is_deleted, params)


def _subject(model: str, fields: tuple[str, ...]) -> Subject:
    """A data set's name may hold spaces."""
    return Subject(model, " ".join(fields[:-1]), fields[-1]) if fields[1:] else Subject(model)


def _texts(folder: Path, kind: str) -> dict[str, str]:
    """On Windows, MLflow writes these in the local code page."""
    files = _files(folder, kind)
    return {key: read_bytes(file).decode(errors="backslashreplace") for key, file in files}


def _files(folder: Path, kind: str) -> Iterator[tuple[str, str]]:
    """Each key with its path. One with a slash is a file in a subfolder."""
    top = os.path.join(folder, kind, "")
    for parent, _, names in os.walk(top):
        for name in sorted(set(names) - {".DS_Store"}):
            path = os.path.join(parent, name)
            yield path.removeprefix(top).replace(os.sep, "/"), path


def _points(file: str, set_aside: Counter[str]) -> dict[tuple[str, ...], list[Point]]:
    """By the rest of their lines."""
    *lines, last = decoded(read_bytes(file), file).split("\n")
    if _is_whole(last.split(), lines[-1].split() if lines else []):
        lines.append(last)
    elif last.strip():
        set_aside[CUT_SHORT] += 1
    points = defaultdict(list)
    for number, line in enumerate(lines, 1):
        if fields := line.split():
            try:
                step = int(fields[2]) if fields[2:] else 0
                points[tuple(fields[3:])].append((step, int(fields[0]), float(fields[1])))
            except (ValueError, IndexError):
                raise unreadable(file, f"line {number} is no time, value and step") from None
    return points


def _is_whole(fields: list[str], above: list[str]) -> bool:
    """Old versions write no step, so its absence shows a cut only below a line that has one."""
    if len(fields) == 2:
        return len(above) <= 2 and not UNFINISHED.fullmatch(fields[1])
    return len(fields) > 2
