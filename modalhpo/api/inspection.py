"""`modalhpo.inspect`"""

import polars as pl

from modalhpo.analyses import inspection
from modalhpo.analyses.log_options import Columns, given_in
from modalhpo.api.display import Printed, frame_of
from modalhpo.logic.selection import About, Layout, Sampler, StepChoice
from modalhpo.report.inspection import as_text


class Inspection(Printed, inspection.InspectionFacts):
    """What was read from a log."""

    __str__ = as_text

    def to_frame(self) -> pl.DataFrame:
        """A row for each method."""
        rows = ({"method": name, **vars(summary)} for name, summary in self.methods.items())
        return frame_of(
            rows, method=str, trials=int, failed=int, best=float, independent=int, adaptive=int
        )


def inspect(
    source: object,
    *,
    method: str | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    params: Columns | None = None,
    cost: str | None = None,
    where: str | None = None,
    failed: str | None = None,
    step: StepChoice | None = None,
    study: str | None = None,
    average_repeats: bool = False,
    paired: str | None = None,
    sampler: Sampler | None = None,
    about: About | None = None,
    trust: Columns | None = None,
    task: Columns | None = None,
    minimize_where: str | None = None,
    columns: Layout | None = None,
    sheet: str | None = None,
) -> Inspection:
    """Reads a log, and counts each method's trials and what was set aside.

    Args:
        source: A path, a database URL, a pandas or Polars frame, or a tuner's own object such as
            an Optuna study; or a list of these; or a dictionary of them by method.
        method: The column that names each trial's method. Default: each study, else each file.
        maximize: The column of scores, if higher is better.
        minimize: The column of scores, if lower is better.
        params: The hyperparameters' columns, or "none".
        cost: The column with what each trial cost. Default: 1.
        where: Keeps only some trials, as in 'dataset == "Cora"'.
        failed: Counts some trials as failures, as in "loss == 0".
        step: How to read a list of scores. Default: its last.
        study: A column that names repeated studies. Each counts as one trial: its best.
        average_repeats: Counts each configuration as one trial: its mean.
        paired: A column such as a seed or a fold. Methods are compared at each of its values.
        sampler: How trials were chosen, if the log does not say.
        about: "configurations" compares the given configurations, and not the methods.
        trust: Columns that mean just what they seem to.
        task: The columns that name a task or data set. Each task is one draw.
        minimize_where: A condition for the tasks in which lower is better.
        columns: Reads a wide table, and says what its columns of numbers are.
        sheet: The sheet of a workbook.
    """
    return Inspection.of(inspection.inspect(source, given_in(inspect, locals())))
