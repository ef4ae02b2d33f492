"""Ax's summary table, with a row for each arm."""

import re

import numpy as np
import polars as pl

from modalhpo.logic.arrays import Ints
from modalhpo.logs.cells import as_labels
from modalhpo.logs.frames import Frame
from modalhpo.logs.log import Log, Outcome, outcomes
from modalhpo.logs.trials import Origin

_UNGUIDED = re.compile(r"(generationstep_\d+_)?(sobol|uniform|factorial|random)", re.IGNORECASE)
_NAMELESS = re.compile(r"generationstep_\d+", re.IGNORECASE)


def read(frame: Frame, curves: bool) -> list[Log]:
    outcome = outcomes(frame.cells("trial_status"), frame)
    if (feasible := frame.own("is_feasible")) is not None:
        broken = feasible.cast(pl.String).str.contains("(?i)false").fill_null(False).to_numpy()
        outcome[broken & (outcome == Outcome.FINISHED)] = Outcome.INFEASIBLE
    generators = frame.own("generation_method")
    origin = origins(frame.own("generation_node") if generators is None else generators, outcome)
    return [Log(frame, "Ax table", outcome, origin, frame.doubles("trial_index"))]


def origins(generators: pl.Series | None, outcome: Ints) -> Ints | Origin:
    if (outcome == Outcome.PRUNED).any():
        return Origin.ADAPTIVE
    if generators is None:
        return Origin.UNMARKED
    labels = as_labels(generators)
    if all(_NAMELESS.fullmatch(name) or name == "Manual" for name in labels.names):
        return Origin.UNMARKED
    unguided = np.array([bool(_UNGUIDED.fullmatch(name)) for name in (*labels.names, "")])
    return np.where(unguided[labels.codes], Origin.INDEPENDENT, Origin.ADAPTIVE)
