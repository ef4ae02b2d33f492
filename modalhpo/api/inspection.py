"""`modalhpo.inspect`"""

from modalhpo.analyses import inspection
from modalhpo.analyses.log_options import Columns
from modalhpo.api.display import Printed
from modalhpo.report.inspection import as_text


class Inspection(Printed, inspection.Inspection):
    __repr__ = as_text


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
    step: str | None = None,
    study: str | None = None,
    average_repeats: bool = False,
    paired: str | None = None,
    sampler: str | None = None,
    about: str | None = None,
    trust: Columns | None = None,
    task: Columns | None = None,
    minimize_where: str | None = None,
    columns: str | None = None,
    sheet: str | None = None,
) -> Inspection:
    """Reads a log, and counts each method's trials and what was set aside.

    The source is a path, a pandas or Polars frame, an Optuna study or a fitted scikit-learn
    search; or a list of these; or a dictionary of them by the names of their methods.
    """
    reading = {name: value for name, value in locals().items() if name != "source"}
    return Inspection.of(inspection.inspect(source, reading))
