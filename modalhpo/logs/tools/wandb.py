"""The tables that Weights & Biases exports."""

from dataclasses import replace

import numpy as np

from modalhpo.base.errors import InputError
from modalhpo.base.text import counted
from modalhpo.logic.arrays import Mask
from modalhpo.logs.cells import as_labels, by_label
from modalhpo.logs.contents import File
from modalhpo.logs.frames import Frame, read_frame
from modalhpo.logs.log import Log, outcomes, status_word
from modalhpo.logs.tables.footer import without_footer
from modalhpo.logs.times import moments
from modalhpo.logs.tools import plain
from modalhpo.logs.trials import Origin

# An early stopper ends most of a sweep's runs. An accident or two is no sign of one.
_STOPPED_SHARE, _STOPPED_RUNS = 0.05, 2


def read_table(source: Frame | File, curves: bool) -> list[Log]:
    """An export has only the columns that were on show, but its quotes give it away."""
    frame = source if isinstance(source, Frame) else without_footer(read_frame(source))
    states, created, runtime = (frame.own(name) for name in ("State", "Created", "Runtime"))
    if runtime is None:
        runtime = frame.own("summary._runtime")
    if runtime is not None:
        frame = replace(frame, aliases={"duration": runtime.name})
    if states is None:
        return [replace(log, sparse=True) for log in plain.read(frame, curves)]
    killed = by_label(states, lambda state: status_word(state) in ("crashed", "killed"))
    stopped = _in_stopped_sweeps(frame, killed)
    notes = []
    if killed.any():
        notes.append(
            f"Counted as failed: {counted(int(killed.sum()), 'run')} that crashed or got killed. "
            "A run that an early stopper ends looks the same"
            + (", so the runs of such a sweep are not independent." if stopped.any() else ".")
        )
    log = Log(
        frame,
        "Weights & Biases table",
        outcomes(states, frame),
        np.where(stopped, Origin.ADAPTIVE, Origin.UNMARKED),
        plain.wandb_starts(frame) if created is None else moments(created),
        notes=tuple(notes),
    )
    return [log]


def _in_stopped_sweeps(frame: Frame, killed: Mask) -> Mask:
    """Without the column of sweeps, all runs may be of one."""
    sweeps = frame.own("Sweep")
    sweep = np.ones(len(frame), dtype=np.int64) if sweeps is None else as_labels(sweeps).ranks()
    kills = np.bincount(sweep, weights=killed)
    stopped = (kills >= _STOPPED_RUNS) & (kills >= _STOPPED_SHARE * np.bincount(sweep))
    in_stopped: Mask = stopped[sweep] & (sweep > 0)
    return in_stopped


def read_api(frame: Frame, curves: bool) -> list[Log]:
    """The `summary` and `config` of runs, as saved from the API."""
    params = tuple(h for h in frame.starting("config.") if not h.startswith("config._"))
    (log,) = read_table(frame, curves)
    return [replace(log, format="Weights & Biases table", params=params or None)]


def refuse_chart(frame: Frame, curves: bool) -> list[Log]:
    message = (
        f"{frame.source} is a Weights & Biases chart export, not a table of trials: "
        "it has a row for each step, a column for each run, and no parameters"
    )
    raise InputError("not-a-trial-table", message, hint="export the table of runs instead")
