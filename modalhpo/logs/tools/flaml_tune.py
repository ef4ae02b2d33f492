"""The text that `flaml.tune.run` writes to `log_file_name`."""

import re
from typing import Any

import numpy as np
import polars as pl

from modalhpo.base.deadline import check_time
from modalhpo.logs.contents import CUT_SHORT, File, limit_rows, unreadable
from modalhpo.logs.frames import Frame
from modalhpo.logs.literals import literal
from modalhpo.logs.log import Log
from modalhpo.logs.records import flat_columns, table_of
from modalhpo.logs.trials import Origin

_LINE = re.compile(
    r"Using search algorithm (?P<searcher>\w+)|trial (?P<trial>\d+) config: (?P<config>.*)"
    r"|result: (?P<result>.*)"
)


def read(file: File, curves: bool) -> list[Log]:
    """FLAML appends to the file, so it may hold several searches."""
    *lines, last = file.text.split("\n")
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
    data = table_of(flat_columns([_metrics(trial.pop("reports")) | trial for trial in trials]))
    set_aside = {CUT_SHORT: 1} if is_cut else {}
    frame = Frame(data, str(file), lambda row: f"line {places[row]}", set_aside)
    if "time_total_s" in data.columns and "duration" not in data.columns:
        frame = frame.with_columns(data["time_total_s"].fill_null(0).alias("duration"))
    is_open = data["searcher"].cast(pl.String).fill_null("").is_in(["", "RandomSearch"]).to_numpy()
    origin = np.where(is_open, Origin.UNMARKED, Origin.ADAPTIVE)
    order, params = np.array(places, dtype=np.float64), frame.starting("config.")
    return [Log(frame, "FLAML log", origin=origin, order=order, params=params)]


def _dictionary(text: str, file: File, number: int) -> dict[str, Any]:
    try:
        return dict(literal(text))
    except (ValueError, TypeError, RecursionError):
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
