"""Keras Tuner's project folders."""

import math
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from modalhpo.logic.arrays import Floats, Ints
from modalhpo.logs.frames import Frame
from modalhpo.logs.json_text import document
from modalhpo.logs.log import Log, changed_ranges, outcomes, study_names
from modalhpo.logs.records import double_of
from modalhpo.logs.trials import Origin

_FEWEST_INITIAL_POINTS = 3  # the default is three for each parameter, of which more may appear
_RANGE_KEYS = ("min_value", "max_value", "step", "sampling", "values", "value")


def read(marks: list[Path], curves: bool) -> list[Log]:
    projects: dict[Path, list[Path]] = defaultdict(list)
    for mark in marks:
        if mark.name == "oracle.json":
            projects[mark.parent] += sorted(mark.parent.glob("*/trial.json"))
        else:
            projects[mark.parent.parent].append(mark)
    return [
        replace(_project(folder, paths), study=name)
        for name, (folder, paths) in zip(study_names(list(projects)), projects.items(), strict=True)
        if paths
    ]


def _project(folder: Path, paths: list[Path]) -> Log:
    trials = list(map(document, paths))
    oracle = document(folder / "oracle.json") if (folder / "oracle.json").is_file() else None
    records = [_record(trial) for trial in trials]
    directions = {
        name: metric["direction"] == "max"
        for trial in trials
        for name, metric in trial["metrics"]["metrics"].items()
    }
    objective = _objective(records, directions)
    if objective in directions:
        directions["score"] = directions[objective]
    ids = [str(trial["trial_id"]) for trial in trials]
    frame = Frame.of_records(records, folder, "trial", ids)
    order = _order(ids, oracle or {})
    params, spaces = frame.starting("params."), [_space(t["hyperparameters"]) for t in trials]
    is_hyperband = bool(frame.starting("tuner/")) or "brackets" in (oracle or {})
    continued = sum("tuner/trial_id" in record for record in records)
    note = (
        f"Hyperband gave more epochs to the better trials, and {continued:,} of the "
        f"{len(trials):,} continue another. None is an independent draw."
    )
    return Log(
        frame,
        "Keras Tuner folder",
        outcomes(frame.data["status"], frame),
        Origin.ADAPTIVE if is_hyperband else _origins(oracle, order),
        order,
        objective=objective,
        directions=directions,
        params=params,
        ranges=changed_ranges({h: [space.get(h) for space in spaces] for h in params}),
        notes=(note,) if is_hyperband else (),
    )


def _record(trial: dict[str, Any]) -> dict[str, Any]:
    record = {"trial_id": trial["trial_id"], "status": trial["status"]}
    for name, metric in trial["metrics"]["metrics"].items():
        record[name] = _at_best_step(metric["observations"], trial.get("best_step"))
    record["score"] = double_of(trial["score"])
    for name, value in trial["hyperparameters"]["values"].items():
        record[name if name.startswith("tuner/") else f"params.{name}"] = value
    return record


def _space(hyperparameters: dict[str, Any]) -> dict[str, tuple[str, ...]]:
    """By heading. A name may be declared under several conditions, each with its own range."""
    values = hyperparameters["values"]
    space = {}
    for entry in hyperparameters.get("space", ()):
        config = entry["config"]
        parents = [condition["config"] for condition in config.get("conditions", ())]
        if config["name"] in values and all(values.get(p["name"]) in p["values"] for p in parents):
            extent = (repr(config.get(key)) for key in _RANGE_KEYS)
            space[f"params.{config['name']}"] = (entry["class_name"], *extent)
    return space


def _at_best_step(observations: list[dict[str, Any]], best_step: int | None) -> float:
    """The mean over repeated executions, as Keras Tuner takes it."""
    seen = [point for point in observations if point["step"] == best_step] or observations
    values = np.atleast_1d(seen[-1]["value"]).tolist() if seen else []
    return float(np.mean([double_of(value) for value in values])) if values else math.nan


def _objective(records: list[dict[str, Any]], directions: dict[str, bool]) -> str:
    """Its name is not saved. It is the metric that equals each trial's score."""
    scored = [record for record in records if math.isfinite(record["score"])]
    names = [
        name
        for name in directions
        if all(math.isclose(r.get(name, math.nan), r["score"], rel_tol=1e-9) for r in scored)
    ]
    if len({directions[name] for name in names}) != 1:
        return "score"
    return min(names, key=lambda name: (not name.startswith("val_"), name))


def _order(ids: list[str], oracle: dict[str, Any]) -> Floats | None:
    """Older versions name trials by a hash, and keep no order."""
    started = {str(name): at for at, name in enumerate(oracle.get("start_order", ()))}
    if started:
        return np.array([started.get(name, np.nan) for name in ids], dtype=np.float64)
    if all(name.isdecimal() and len(name) < 10 for name in ids):
        return np.array([int(name) for name in ids], dtype=np.float64)
    return None


def _origins(oracle: dict[str, Any] | None, order: Floats | None) -> Ints | Origin:
    if oracle is None:
        return Origin.UNMARKED
    if "num_initial_points" not in oracle:
        return Origin.INDEPENDENT
    if order is None:
        return Origin.ADAPTIVE
    initial = oracle["num_initial_points"] or _FEWEST_INITIAL_POINTS
    return np.where(order < initial, Origin.INDEPENDENT, Origin.ADAPTIVE)
