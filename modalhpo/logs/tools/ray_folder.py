"""Ray Tune's experiment folders. Pickles in them are never opened."""

import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from modalhpo.base.deadline import check_time
from modalhpo.logs.contents import read_bytes, unreadable
from modalhpo.logs.frames import Frame, read_frame
from modalhpo.logs.json_text import document, objects_by_line
from modalhpo.logs.log import OUTCOMES, Log, Outcome, status_word, study_names
from modalhpo.logs.records import flat_columns, table_of
from modalhpo.logs.tools.ray_table import by_trial, experiment_log
from modalhpo.logs.trials import Origin

_STATE = "experiment_state-*.json"
_ADAPTIVE_FILES = ("searcher-state-*", "search_gen_state-*", "pbt_global.txt", "pbt_policy_*")
_VARIANT_ID = re.compile(r"[0-9a-f]{5}_\d{5}")  # only the random and grid generator gives these
_CLOCKS = {"training_iteration", "time_total_s", "timesteps_total"}


@dataclass
class _Trial:
    id: str
    outcome: Outcome
    config: dict[str, Any]
    reports: list[dict[str, Any]] = field(default_factory=list)
    was_perturbed: bool = False


def read(marks: list[Path], curves: bool) -> list[Log]:
    experiments: dict[Path, set[Path]] = defaultdict(set)
    for mark in marks:
        if mark.match(_STATE):
            experiments[mark.parent] |= {path.parent for path in mark.parent.glob("*/result.json")}
        else:
            folder = mark.parent if mark.parent.name else mark.parent.absolute()
            experiments[folder.parent].add(folder)
    names = study_names(list(experiments))
    return [
        replace(_experiment(folder, sorted(trials)), study=name)
        for name, (folder, trials) in zip(names, experiments.items(), strict=True)
    ]


def read_results(results: Any, curves: bool) -> list[Log]:
    """A `ResultGrid` or an `ExperimentAnalysis`. Its folder has the failures that frames lack."""
    if not (states := sorted(Path(results.experiment_path).glob(_STATE))):
        why = "their experiment's folder is not on this machine"
        raise unreadable("Ray Tune's results", why, "copy it here, and give its path")
    return read(states[-1:], curves)


def _experiment(folder: Path, trial_folders: list[Path]) -> Log:
    states = _states(folder)
    by_folder = {_folder_name(state): state for state in states}
    set_aside: Counter[str] = Counter()
    trials = [_trial(path, by_folder.pop(path.name, {}), set_aside) for path in trial_folders]
    seen = {trial.id for trial in trials}
    for state in states:
        if state["trial_id"] not in seen:
            if _outcome(state) != Outcome.FINISHED:
                trials.append(_Trial(state["trial_id"], _outcome(state), state.get("config", {})))
            else:
                set_aside["without a folder of results"] += 1
    reports = [report for at, trial in enumerate(trials) for report in _rows(trial, at)]
    frame = by_trial(Frame(table_of(flat_columns(reports)), str(folder), str))
    ids = [trials[int(at)].id for at in frame.data["trial_id"]]
    frame = frame.with_columns(pl.Series("trial_id", ids, pl.String))
    frame = replace(frame, row=lambda row: f"trial {ids[row]}", set_aside=set_aside)
    stops_on_score = any(set(state.get("stopping_criterion") or ()) - _CLOCKS for state in states)
    outcome = np.array([trial.outcome for trial in trials])
    origin = _origin(folder, trials)
    if stops_on_score and origin == Origin.INDEPENDENT:  # a scheduler may be at work as well
        origin = Origin.UNMARKED
    return experiment_log(frame, "Ray Tune folder", outcome, origin, stops_on_score)


def _rows(trial: _Trial, at: int) -> list[dict[str, Any]]:
    """Keyed by the trial's position, since a folder need not tell its id."""
    rows = [
        {"training_iteration": n, **report} for n, report in enumerate(trial.reports or [{}], 1)
    ]
    for row in rows:
        row["trial_id"] = f"{at:09}"
    if not trial.reports:
        rows[0]["training_iteration"] = None
    if not any(key.startswith("config/") for key in rows[-1]):
        rows[-1]["config"] = trial.config
    return rows


def _states(folder: Path) -> list[dict[str, Any]]:
    """Ray saves each trial as JSON text: once, or in a pair with its run's details."""
    if not (paths := sorted(folder.glob(_STATE))):
        return []
    saved = document(paths[-1])
    entries = saved.get("trial_data") or saved.get("checkpoints") or []
    firsts = (entry[0] if isinstance(entry, list) else entry for entry in entries)
    return [json.loads(first) if isinstance(first, str) else first for first in firsts]


def _folder_name(state: dict[str, Any]) -> str:
    return re.split(r"[/\\]", state.get("relative_logdir") or state.get("logdir") or "")[-1]


def _outcome(state: dict[str, Any]) -> Outcome:
    return OUTCOMES[status_word(state["status"])]


def _trial(folder: Path, state: dict[str, Any], set_aside: Counter[str]) -> _Trial:
    check_time()
    reports = _reports(folder, set_aside)
    configs = [report.pop("config") for report in reports if "config" in report]
    if not configs and (folder / "params.json").is_file():
        configs = [document(folder / "params.json")]
    if state:
        outcome = _outcome(state)
    else:
        outcome = Outcome.FAILED if (folder / "error.txt").exists() else Outcome.FINISHED
    name = state.get("trial_id") or (reports and reports[-1].get("trial_id")) or folder.name
    config = configs[-1] if configs else state.get("config", {})
    perturbed = json.dumps(configs[:1]) != json.dumps(configs[-1:])
    return _Trial(str(name), outcome, config, [_scalars(r) for r in reports], perturbed)


def _reports(folder: Path, set_aside: Counter[str]) -> list[dict[str, Any]]:
    """progress.csv lacks the keys that the first report lacked, so it is the second choice."""
    if (path := folder / "result.json").is_file():
        return [report for _, report in objects_by_line(read_bytes(path), path, set_aside)]
    if (path := folder / "progress.csv").is_file() and path.stat().st_size:
        frame = read_frame(path)
        set_aside.update(frame.set_aside)
        return pl.DataFrame([frame.values(name) for name in frame.data.columns]).to_dicts()
    return []


def _scalars(report: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested keys joined as Ray joins them. Ray writes some kinds of NaN as "null"."""
    flat: dict[str, Any] = {}
    for key, value in report.items():
        if isinstance(value, dict):
            flat |= _scalars(value, f"{prefix}{key}/")
        elif not isinstance(value, list):
            flat[prefix + key] = np.nan if value in ("null", "nan") else value
    return flat


def _origin(folder: Path, trials: list[_Trial]) -> Origin:
    has_searcher = any(any(folder.glob(pattern)) for pattern in _ADAPTIVE_FILES)
    if has_searcher or any(trial.was_perturbed for trial in trials):
        return Origin.ADAPTIVE
    are_variants = all(_VARIANT_ID.search(trial.id) for trial in trials)
    if are_variants or any(folder.glob("basic-variant-state-*")):
        return Origin.INDEPENDENT
    return Origin.UNMARKED
