"""SMAC's runhistory.json. A trial is a configuration, averaged at its highest budget."""

import math
import re
from collections import defaultdict
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from modalhpo.logic.arrays import Ints
from modalhpo.logic.numbers import logged
from modalhpo.logs.frames import Frame
from modalhpo.logs.json_text import document
from modalhpo.logs.log import SET_ASIDE, Log, Outcome, study_names
from modalhpo.logs.records import double_of
from modalhpo.logs.trials import Origin

_STATUSES = {0: "RUNNING", 1: "SUCCESS", 2: "CRASHED", 3: "TIMEOUT", 4: "MEMORYOUT"}
_FIELDS = ("config_id", "instance", "seed", "budget", "cost", "time", "status", "starttime")
_UNGUIDED = re.compile(
    r"initial design(?!.*(default|additional)).*|random search|random initial design\.?|sobol|lhd",
    re.IGNORECASE,
)


class _Run(NamedTuple):
    budget: float
    costs: list[float]
    seconds: float
    status: str


def read(marks: list[Path], curves: bool) -> list[Log]:
    return list(map(_history, marks, study_names([mark.parent for mark in marks])))


def _history(path: Path, study: str) -> Log:
    history = document(path)
    runs: dict[int, list[_Run]] = defaultdict(list)
    running = 0
    for row in history["data"]:
        config, run = _run(row)
        if run.status == "RUNNING":  # its cost is the placeholder 2147483647
            running += 1
        else:
            runs[config].append(run)
    widest = max((len(run.costs) for some in runs.values() for run in some), default=1)
    names = _objectives(path, widest)
    configs = sorted(runs)
    tops = [_at_highest_budget(runs[config]) for config in configs]
    records = [
        {
            "config_id": config,
            **{name: _mean(top, at) for at, name in enumerate(names)},
            "budget": top[0].budget,
            "runs": len(top),
            "duration": math.fsum(run.seconds for run in runs[config]),
            "params": history["configs"][str(config)],
        }
        for config, top in zip(configs, tops, strict=True)
    ]
    frame = Frame.of_records(records, path, "configuration", configs)
    aliases = {"cost": names[0]} if len(names) == 1 else {}
    frame = replace(frame, set_aside={SET_ASIDE[Outcome.RUNNING]: running}, aliases=aliases)
    failed = [any(run.status != "SUCCESS" for run in top) for top in tops]
    was_raced = len({(top[0].budget, len(top)) for top in tops}) > 1
    origins = [history.get("config_origins", {}).get(str(config)) for config in configs]
    return Log(
        frame,
        "SMAC run history",
        np.where(np.array(failed, dtype=np.bool_), Outcome.FAILED, Outcome.FINISHED),
        Origin.ADAPTIVE if was_raced else _origins(origins),
        np.array(configs, dtype=np.float64),
        study=study if path.name == "runhistory.json" else None,
        objective=names[0] if len(names) == 1 else None,
        directions=dict.fromkeys(names, False),
        params=frame.starting("params."),
        notes=_notes(any(len(some) > 1 for some in runs.values()), was_raced),
    )


def _run(row: Any) -> tuple[int, _Run]:
    if isinstance(row, list):
        cells = [*row[0], *row[1]] if isinstance(row[0], list) else row  # a pair before 2.0
        # Some versions have cpu_time before the status, which makes one cell more.
        row = dict(zip(_FIELDS, cells[:6] + cells[7:] if len(cells) > 10 else cells, strict=False))
    status, cost = row["status"], row["cost"]
    return int(row["config_id"]), _Run(
        double_of(row.get("budget") or 0),
        [double_of(value) for value in (cost if isinstance(cost, list) else [cost])],
        double_of(row["time"]),
        status["__enum__"].rpartition(".")[2] if isinstance(status, dict) else _STATUSES[status],
    )


def _objectives(path: Path, count: int) -> list[str]:
    scenario = path.with_name("scenario.json")
    names = document(scenario).get("objectives") if scenario.is_file() else None
    names = [names] if isinstance(names, str) else names
    if names and len(names) >= count:
        return [str(name) for name in names]
    return ["cost"] if count == 1 else [f"cost_{at}" for at in range(count)]


def _at_highest_budget(runs: list[_Run]) -> list[_Run]:
    highest = max(runs, key=lambda run: run.budget)
    return [run for run in runs if run is highest or run.budget == highest.budget]


def _mean(runs: list[_Run], objective: int) -> float:
    """The double nearest the exact mean, whatever the order of the runs."""
    costs = [run.costs[objective] if objective < len(run.costs) else math.nan for run in runs]
    if len(costs) == 1 or not all(map(math.isfinite, costs)):
        return sum(costs)
    return float(sum(map(logged, costs), Fraction()) / len(costs))


def _origins(origins: list[str | None]) -> Ints | Origin:
    if not any(origins):
        return Origin.UNMARKED
    unguided = [bool(_UNGUIDED.fullmatch(origin or "")) for origin in origins]
    return np.where(unguided, Origin.INDEPENDENT, Origin.ADAPTIVE)


def _notes(has_repeats: bool, was_raced: bool) -> tuple[str, ...]:
    notes = {
        "Each configuration is one trial: its mean over seeds and instances at its highest "
        "budget.": has_repeats,
        "SMAC gave more runs or a higher budget to the better configurations, so they are not "
        "independent.": was_raced,
    }
    return tuple(note for note, applies in notes.items() if applies)
