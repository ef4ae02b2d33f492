"""The `summary` and `config` of runs, as saved from the API of Weights & Biases."""

from dataclasses import replace

from modalhpo.logs.frames import Frame
from modalhpo.logs.log import Log
from modalhpo.logs.tools import wandb_table


def read(frame: Frame, curves: bool) -> list[Log]:
    params = tuple(h for h in frame.starting("config.") if not h.startswith("config._"))
    (log,) = wandb_table.read(frame, curves)
    return [replace(log, format="Weights & Biases table", params=params or None)]
