"""What was read from a log, as text."""

from modalhpo.analyses.inspection import InspectionFacts, MethodSummary
from modalhpo.base.text import aligned, counted, listed, printable
from modalhpo.logic.numbers import spelled
from modalhpo.logs.headings import short

_MOST_METHODS = 50


def as_text(inspection: InspectionFacts) -> str:
    table = inspection.table
    params = "not recorded" if table.params is None else listed(table.params) or "none"
    lines = [
        f"Read {counted(len(table), 'trial')} from {table.source} ({listed(table.formats)}).",
        f"Objective: {'maximize' if table.maximize else 'minimize'} {table.objective}",
        f"Parameters: {params}",
        *([f"Cost: {table.cost_name}"] if table.cost_name else []),
        f"Columns: {listed(dict.fromkeys(map(short, table.columns)))}",
        "",
        *_method_lines(inspection),
    ]
    if table.set_aside:
        lines += ["", "Set aside:", *(f"  {n:,} {why}" for why, n in table.set_aside.items())]
    if table.notes:
        lines += ["", *table.notes]
    return "\n".join(map(printable, lines))


def _method_lines(inspection: InspectionFacts) -> list[str]:
    rows, samplings = [("Method", "Trials", "Failed", "Best")], ["Sampling"]
    for name, method in list(inspection.methods.items())[:_MOST_METHODS]:
        best = "none" if method.best is None else spelled(method.best, 10)
        rows.append((name, f"{method.trials:,}", f"{method.failed:,}", best))
        samplings.append(_sampling(method))
    lines = [f"{line}  {how}" for line, how in zip(aligned(rows), samplings, strict=True)]
    if (more := len(inspection.methods) - _MOST_METHODS) > 0:
        lines.append(f"  and {more:,} more, which --json lists")
    return lines


def _sampling(method: MethodSummary) -> str:
    counts = {
        "random or grid": method.independent,
        "not independent": method.adaptive,
        "not recorded": method.trials - method.independent - method.adaptive,
    }
    return ", ".join(
        kind if count == method.trials else f"{count:,} {kind}"
        for kind, count in counts.items()
        if count
    )
