"""The export of a Weights & Biases chart, which holds no trials."""

from modalhpo.base.errors import InputError
from modalhpo.logs.frames import Frame
from modalhpo.logs.log import Log


def read(frame: Frame, curves: bool) -> list[Log]:
    message = (
        f"{frame.source} is a Weights & Biases chart export, not a table of trials: "
        "it has a row for each step, a column for each run, and no parameters"
    )
    raise InputError("not-a-trial-table", message, hint="export the table of runs instead")
