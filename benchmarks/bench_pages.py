"""Pages and their sizes. One for a million trials must stay under 5 MB and take under 10 s."""

from collections.abc import Iterator
from pathlib import Path

import modalhpo
from benchmarks import measure
from benchmarks.bench_audit import write_log
from benchmarks.measure import Row

MOST_BYTES = 5_000_000
LOGS = [(200, 2, 3), (20_000, 2, 3), (500_000, 2, 3), (1_000, 15, 30)]


def rows(scratch: Path, data: Path | None) -> Iterator[Row]:
    log, page = scratch / "log.csv", scratch / "page.html"
    for trials, methods, params in LOGS:
        size = f"{trials * methods:,} trials, {methods} methods, {params} parameters"
        options = write_log(log, trials, methods, params)
        whole = measure.modalhpo("audit", *options, "--html", page, repeats=1 if methods > 2 else 3)
        if (written := page.stat().st_size) >= MOST_BYTES:
            raise AssertionError(f"the page of {size} takes {written:,} bytes")
        note = f"the page is {written / 1e6:.2g} MB"
        yield Row(f"`audit --html` of {size}, whole process", whole, note=note)
        audit = modalhpo.audit(log, method="method", maximize="score", params=options[-1])
        yield Row(f"`to_html()` of {size}", measure.call(audit.to_html, repeats=2))
