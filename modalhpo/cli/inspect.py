"""`modalhpo inspect`"""

from modalhpo.cli import log_options as options
from modalhpo.cli.output import Json, reporting_errors, show


def inspect(
    logs: options.Logs,
    method: options.Method = None,
    maximize: options.Maximize = None,
    minimize: options.Minimize = None,
    params: options.Params = None,
    cost: options.Cost = None,
    where: options.Where = None,
    step: options.Step = "last",
    study: options.Study = None,
    as_json: Json = False,
) -> None:
    """Show what is read from a log, and what is set aside."""
    from modalhpo.analyses import inspection
    from modalhpo.report.inspection import as_text

    with reporting_errors(as_json):
        result = inspection.inspect(
            logs,
            method=method,
            maximize=maximize,
            minimize=minimize,
            params=params,
            cost=cost,
            where=where,
            step=step,
            study=study,
        )
        show(result, as_json, as_text)
