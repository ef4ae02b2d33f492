"""Hyperopt's `Trials` in Python."""

from dataclasses import replace
from typing import Any

from modalhpo.logs.frames import read_frame
from modalhpo.logs.log import Log
from modalhpo.logs.tools import hyperopt_table


def read(trials: Any, curves: bool) -> list[Log]:
    # The public list leaves out the trials that raised an error.
    records = [
        trial | {"misc": {"vals": trial["misc"]["vals"]}}
        for trial in getattr(trials, "_dynamic_trials", trials.trials)
    ]
    return hyperopt_table.read(replace(read_frame(records), source="the Trials"), curves)
