"""Runs benchmark suites and prints one Markdown table.

A suite is a module here with `rows(scratch, data)`, which yields a `Row` for each job and raises
if our answer and the peer's differ. `data` is the folder of public logs, or None.
"""

import argparse
import importlib
import tempfile
from pathlib import Path

from benchmarks.measure import Row

HERE = Path(__file__).parent
SUITES = sorted(path.stem.removeprefix("bench_") for path in HERE.glob("bench_*.py"))


def line(row: Row) -> str:
    memory = f"{row.ours.megabytes:,.0f}" if row.ours.megabytes else ""
    theirs = f"{row.theirs.seconds:.3g}" if row.theirs else ""
    ratio = f"{float(f'{row.theirs.seconds / row.ours.seconds:.2g}'):,g}" if row.theirs else ""
    cells = (row.job, f"{row.ours.seconds:.3g}", memory, row.peer, theirs, ratio, row.note)
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; default: all")
    parser.add_argument("--data", type=Path, help="the folder of public logs")
    options = parser.parse_args()
    if unknown := set(options.suites) - set(SUITES):
        parser.error(f"no suite {', '.join(sorted(unknown))}")
    print("| Job | Seconds | MB | Peer | Peer's seconds | Times as fast | Note |")
    print("|---|--:|--:|---|--:|--:|---|")
    for name in options.suites or SUITES:
        suite = importlib.import_module(f"benchmarks.bench_{name}")
        with tempfile.TemporaryDirectory() as scratch:
            for row in suite.rows(Path(scratch), options.data):
                print(line(row), flush=True)


if __name__ == "__main__":
    main()
