"""Ax's snapshots and summary tables. Scores are observed, never predicted."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from modalhpo.logic.arrays import Ints
from modalhpo.logs.cells import as_labels, by_label
from modalhpo.logs.contents import File
from modalhpo.logs.frames import Frame
from modalhpo.logs.json_text import document, from_json
from modalhpo.logs.log import Log, Outcome, changed_ranges, outcomes
from modalhpo.logs.records import Curve, double_of
from modalhpo.logs.times import seconds_between
from modalhpo.logs.trials import Origin

_UNGUIDED = re.compile(r"(generationstep_\d+_)?(sobol|uniform|factorial|random)", re.IGNORECASE)
_NAMELESS = re.compile(r"(?i:generationstep_\d+)|Manual")
_RANGE_KEYS = ("lower", "upper", "log_scale", "values", "value")
_Json = dict[str, Any]
_Results = dict[tuple[int, str], dict[str, dict[float, float]]]
"""By trial and arm, then by metric, then by step."""


def read_table(frame: Frame, curves: bool) -> list[Log]:
    outcome = outcomes(frame.cells("trial_status"), frame)
    broken = frame.says("is_feasible", "(?i)false")
    outcome[broken & (outcome == Outcome.FINISHED)] = Outcome.INFEASIBLE
    generators = frame.own("generation_method")
    origin = _origins(frame.own("generation_node") if generators is None else generators, outcome)
    return [Log(frame, "Ax table", outcome, origin, frame.doubles("trial_index"))]


def _origins(generators: pl.Series | None, outcome: Ints) -> Ints | Origin:
    if (outcome == Outcome.PRUNED).any():
        return Origin.ADAPTIVE
    names = () if generators is None else as_labels(generators).names
    if generators is None or all(_NAMELESS.fullmatch(name) for name in names):
        return Origin.UNMARKED
    unguided = by_label(generators, lambda name: bool(_UNGUIDED.fullmatch(name)))
    return np.where(unguided, Origin.INDEPENDENT, Origin.ADAPTIVE)


def read_snapshot(file: File, curves: bool) -> list[Log]:
    saved = document(file)
    experiment = saved.get("experiment", saved)
    results = _results(experiment)
    found = [pair for trial in experiment["trials"].values() for pair in _arms(trial, results)]
    if not found:
        return []
    arms, spaces = zip(*found, strict=True)
    frame = Frame.of_records(arms, file, "trial", [arm["trial_index"] for arm in arms])
    data = frame.data
    frame = frame.with_columns(seconds_between(data["time_started"], data["time_completed"]))
    config = experiment.get("optimization_config") or {}
    goals = dict(_goals(config.get("objective") or {}))
    constraints = config.get("outcome_constraints", [])
    absolute = [rule for rule in constraints if "metric" in rule and not rule["relative"]]
    broken = np.array([any(_breaks(arm, rule) for rule in absolute) for arm in arms])
    outcome = outcomes(data["trial_status"], frame)
    outcome[broken & (outcome == Outcome.FINISHED)] = Outcome.INFEASIBLE
    note = "Constraints that are relative, or on several metrics, are not applied."
    params = frame.starting("params.")
    log = Log(
        frame,
        "Ax snapshot",
        outcome,
        _origins(data["generator"], outcome),
        frame.doubles("trial_index"),
        study=experiment.get("name") and str(experiment["name"]),
        objective=next(iter(goals)) if len(goals) == 1 else None,
        directions=goals,
        params=params,
        ranges=changed_ranges({h: [space.get(h) for space in spaces] for h in params}),
        notes=(note,) if len(absolute) < len(constraints) else (),
    )
    return [log]


def _results(experiment: _Json) -> _Results:
    """Data attached later replaces what was attached before."""
    results: _Results = defaultdict(lambda: defaultdict(dict))
    for index, attached in experiment["data_by_trial"].items():
        for _, data in sorted(attached["value"], key=lambda entry: entry[0]):
            table = from_json((data.get("df") or data["full_df"])["value"].encode())
            keys = [info["key"] for info in data.get("map_key_infos", ())]
            steps = table.get(keys[0] if keys else "step", {})
            for row, metric in table["metric_name"].items():
                points = results[int(index), table["arm_name"][row]][metric]
                step = steps.get(row)
                points[math.inf if step is None else step] = double_of(table["mean"][row])
    return results


def _arms(trial: _Json, results: _Results) -> Iterator[tuple[_Json, dict[str, tuple[str, ...]]]]:
    """The record of each arm, and its ranges by heading."""
    runs = trial.get("generator_runs") or [trial.get("generator_run")]
    if older := trial.get("generator_run_structs"):
        runs = [struct["generator_run"] for struct in older]
    abandoned = trial.get("abandoned_arms_metadata", {})
    for run in filter(None, runs):
        for arm in run["arms"]:
            metrics = results.get((trial["index"], arm["name"]), {})
            status = "ABANDONED" if arm["name"] in abandoned else trial["status"]["name"]
            record = {
                **{name: _score(points) for name, points in metrics.items()},
                "trial_index": trial["index"],
                "arm_name": arm["name"],
                "trial_status": status,
                "generator": run.get("generator_key") or run.get("model_key"),
                "time_started": (trial.get("time_run_started") or {}).get("value"),
                "time_completed": (trial.get("time_completed") or {}).get("value"),
                "params": arm["parameters"],
            }
            yield record, _space(run, arm)


def _space(run: _Json, arm: _Json) -> dict[str, tuple[str, ...]]:
    """Ax saves it with each run, unless the experiment's space cannot change."""
    return {
        f"params.{declared['name']}": tuple(repr(declared.get(key)) for key in _RANGE_KEYS)
        for declared in (run.get("search_space") or {}).get("parameters", ())
        if declared["name"] in arm["parameters"]
    }


def _score(points: dict[float, float]) -> float | Curve:
    curve = Curve(points[step] for step in sorted(points))
    return curve if len(curve) > 1 else curve[0]


def _goals(objective: _Json) -> Iterator[tuple[str, bool]]:
    """Each metric that is an objective by itself, and whether it is maximised."""
    for part in objective.get("objectives", ()):
        yield from _goals(part)
    if "metric" in objective:
        yield objective["metric"]["name"], not objective["minimize"]
    for term in objective.get("expression", "").split(","):
        if alone := re.fullmatch(
            r"\s*(-?)\s*(?:[\d.]+\s*\*\s*)?((?:[^+*\s-]|(?<=\S)-| (?![+-]))+?)\s*", term
        ):
            yield alone[2], not alone[1]


def _breaks(arm: _Json, rule: _Json) -> bool:
    value = arm.get(rule["metric"]["name"], math.nan)
    value = value[-1] if isinstance(value, Curve) else value
    return bool(value > rule["bound"] if rule["op"]["name"] == "LEQ" else value < rule["bound"])
