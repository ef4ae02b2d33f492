"""The log that FLAML's `AutoML` writes to `log_file_name`. Each learner is a study."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from modalhpo.logs.contents import File
from modalhpo.logs.frames import Frame
from modalhpo.logs.json_text import Lines
from modalhpo.logs.log import Log
from modalhpo.logs.records import flat_columns, table_of
from modalhpo.logs.trials import Origin

_ONLY_BETTER = (
    'Unless it is run with log_type="all", FLAML logs only the trials that improve on the best.'
)


def read(file: File, curves: bool) -> list[Log]:
    lines = Lines(file)
    learners: dict[str, dict[int, dict[str, Any]]] = defaultdict(dict)
    for number, record in lines:
        if "curr_best_record_id" not in record:
            learners[record["learner"]][number] = record
    first, *rest = (_learner(str(file), name, records) for name, records in learners.items())
    return [replace(first, frame=replace(first.frame, set_aside=lines.set_aside)), *rest]


def _learner(source: str, name: str, records: dict[int, dict[str, Any]]) -> Log:
    numbers = list(records)
    data = table_of(flat_columns(list(records.values())))
    frame = Frame(data, source, lambda row: f"line {numbers[row]}", {}, {"duration": "trial_time"})
    tried = frame.doubles("iter_per_learner")
    return Log(
        frame,
        "FLAML log",
        origin=Origin.ADAPTIVE,
        order=frame.doubles("record_id"),
        study=name,
        objective="validation_loss",
        directions={"validation_loss": False},
        params=frame.starting("config."),
        notes=(_ONLY_BETTER,) if tried.max() > len(tried) else (),
    )
