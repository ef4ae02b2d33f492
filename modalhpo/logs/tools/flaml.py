"""What FLAML's `AutoML` and `tune.run` write to `log_file_name`."""

import re
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.logs.contents import CUT_SHORT, File, decoded, limit_rows, unreadable
from modalhpo.logs.frames import Frame
from modalhpo.logs.json_text import objects_by_line
from modalhpo.logs.literals import literal
from modalhpo.logs.log import Log, setting_aside
from modalhpo.logs.trials import Origin

_ONLY_BETTER = (
    'Unless it is run with log_type="all", FLAML logs only the trials that improve on the best.'
)
_LINE = re.compile(
    r"Using search algorithm (?P<searcher>\w+)|trial (?P<trial>\d+) config: (?P<config>.*)"
    r"|result: (?P<result>.*)"
)


def read_automl(file: File, curves: bool) -> list[Log]:
    """Each learner is a study."""
    set_aside: Counter[str] = Counter()
    learners: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    for number, record in objects_by_line(file.contents, file, set_aside):
        if "curr_best_record_id" not in record:
            learners[record["learner"]][number] = record
    return setting_aside([_learner(file, *learner) for learner in learners.items()], set_aside)


def _learner(file: File, name: str, records: dict[int, dict[str, Any]]) -> Log:
    frame = Frame.of_records([*records.values()], file, "line", [*records])
    tried = frame.doubles("iter_per_learner")
    return Log(
        replace(frame, aliases={"duration": "trial_time"}),
        "FLAML log",
        origin=Origin.ADAPTIVE,
        order=frame.doubles("record_id"),
        study=name,
        objective="validation_loss",
        directions={"validation_loss": False},
        params=frame.starting("config."),
        notes=(_ONLY_BETTER,) if tried.max() > len(tried) else (),
    )


def read_tune(file: File, curves: bool) -> list[Log]:
    """FLAML appends to the file, so it may hold several searches."""
    *lines, last = decoded(file.contents, file).split("\n")
    limit_rows(file, len(lines))
    is_cut = bool(last.strip()) and not last.rstrip().endswith("}")
    trials: list[dict[str, Any]] = []
    named, searcher, search, places = "", "", 0, []
    for number, line in enumerate(lines if is_cut else [*lines, last], 1):
        if not (found := _LINE.match(line)):
            continue
        check_time()
        if found["searcher"]:
            named = found["searcher"]
        elif found["config"]:
            if named or found["trial"] == "1":  # a searcher given as an object is not named
                named, searcher, search = "", named, search + 1
            config = _dictionary(found["config"], file, number)
            trials.append({"search": search, "searcher": searcher, "config": config, "reports": []})
            places.append(number)
        elif trials:
            trials[-1]["reports"].append(_dictionary(found["result"], file, number))
    if not any(trial["reports"] for trial in trials):
        raise unreadable(file, "it holds no results", "FLAML logs them only with verbose=3")
    records = [_metrics(trial.pop("reports")) | trial for trial in trials]
    frame = Frame.of_records(records, file, "line", places).setting_aside({CUT_SHORT: int(is_cut)})
    if "time_total_s" in frame.data and "duration" not in frame.data:
        frame = frame.with_columns(frame.data["time_total_s"].fill_null(0).alias("duration"))
    is_open = [trial["searcher"] in ("", "RandomSearch") for trial in trials]
    origin = np.where(is_open, Origin.UNMARKED, Origin.ADAPTIVE)
    order, params = np.array(places, dtype=np.float64), frame.starting("config.")
    return [Log(frame, "FLAML log", origin=origin, order=order, params=params)]


def _dictionary(text: str, file: File, number: int) -> dict[str, Any]:
    try:
        return dict(literal(text))
    except (ValueError, TypeError):
        raise unreadable(file, f"line {number} holds more than numbers and text") from None


def _metrics(reports: list[dict[str, Any]]) -> dict[str, Any]:
    """A number that is reported several times is a curve."""
    metrics: dict[str, list[Any]] = {}
    for key, value in (pair for report in reports for pair in report.items()):
        if key != "config" and not key.startswith("config/"):
            metrics.setdefault(key, []).append(value)
    return {
        key: values
        if len(values) > 1 and key != "time_total_s" and isinstance(values[-1], int | float)
        else values[-1]
        for key, values in metrics.items()
    }
