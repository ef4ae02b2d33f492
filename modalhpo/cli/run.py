"""`modalhpo run`"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from modalhpo.base.text import counted
from modalhpo.cli import options
from modalhpo.cli.options import option, repeatable
from modalhpo.cli.output import reporting_errors, show
from modalhpo.report.progress import working_on_trial


@click.command()
@click.argument("file", metavar="FILE.toml", type=click.Path(readable=False))
@repeatable("--claim", '"J beats K"', "Fail unless this is defended.")
@option("--workers", "N", "Scripts to run at once. Default: 1.", type=int)
@option("--study-name", "NAME", "Start or resume the run of this name.")
@options.emit_theory
@options.certificates
@options.as_json
def run(file: str, as_json: bool, **given: Any) -> None:
    """Run training scripts until one method is shown to win.

    The file names each method's command and its ranges. A script prints its score as its last
    line. The same command resumes a run, or joins it from another machine.
    """
    from modalhpo.api.running import run_file

    counts: set[int] = set()

    def progress(done: int, most: int) -> None:
        counts.add(done)
        working_on_trial(done, most)

    with reporting_errors(as_json), _unwinding_on_signals():
        result = run_file(file, progress=progress, **given)
        show(result, as_json)
    if len(counts) == 1 and not as_json:
        stored = f"All {counted(counts.pop(), 'trial')} were already stored, so nothing was run."
        click.echo(f"\n{stored} If a script has changed, give a new --study-name.", err=True)
    sys.exit(result.exit_status)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """A scheduler or a closed terminal must end the scripts too, as Ctrl-C does."""
    is_main = threading.current_thread() is threading.main_thread()
    ending = [it for it in signal.Signals if it.name in ("SIGTERM", "SIGHUP") and is_main]
    usual = [it for it in ending if signal.getsignal(it) is signal.SIG_DFL]  # nohup ignores one
    for number in usual:
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    try:
        yield
    except KeyboardInterrupt:  # Click would exit with 1, which is a verdict
        sys.exit(128 + signal.SIGINT)
    finally:
        for number in usual:
            signal.signal(number, signal.SIG_DFL)
