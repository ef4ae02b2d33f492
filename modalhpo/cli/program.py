"""The process around the commands. Nothing but a verdict may end it with 0, 1 or 3."""

import _thread
import gc
import io
import os
import signal
import sys
import time
from contextlib import suppress
from typing import Any, NoReturn

from modalhpo.base.errors import InputError
from modalhpo.base.text import printable
from modalhpo.cli import memory

INTERNAL_ERROR = 70  # EX_SOFTWARE
INTERRUPTED = 130
_SECONDS_TO_UNWIND = 0.5  # so that drafts and temporary files are removed


def main() -> NoReturn:
    try:
        ending = memory.watch()
    except InputError as error:
        _report(error)
        sys.exit(2)
    interrupt = _Interrupt()
    # Importing NumPy and Polars makes many objects and no garbage, and starts idle BLAS threads.
    gc.set_threshold(200_000)
    if sys.argv[1:2] != ["run"]:  # its training scripts would inherit this
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if hasattr(signal, "SIGPIPE"):  # Click would answer a closed pipe with 1
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    status: int | str | None = INTERNAL_ERROR
    try:
        from modalhpo.cli.app import app

        app(prog_name="modalhpo")
    except SystemExit as stated:
        status = stated.code
    except KeyboardInterrupt:
        status = INTERRUPTED
    except BaseException:  # a panic in Polars is no `Exception`
        if not interrupt.seen:  # libraries wrap an interrupt in errors of their own
            if memory.is_nearly_spent():
                os._exit(INTERNAL_ERROR)  # the watching process reports it
            with suppress(Exception):
                _report_fault()
    if interrupt.seen or status == INTERRUPTED:
        _leave()
    gc.freeze()  # the last collection would only delay the exit
    ending()
    sys.exit(status)


class _Interrupt:
    """A thread of its own takes Ctrl-C, since Z3 and Polars may not return to Python for long."""

    def __init__(self) -> None:
        self.seen = False
        if hasattr(signal, "sigwait") and signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # later threads inherit this
            _thread.start_new_thread(self._wait, ())
            sys.unraisablehook = self._in_finalizer

    def _wait(self) -> None:
        signal.sigwait({signal.SIGINT})
        self.seen = True
        _thread.interrupt_main()
        time.sleep(_SECONDS_TO_UNWIND)
        _leave()

    def _in_finalizer(self, unraisable: Any) -> None:
        """Python would print the interrupt and carry on, and Z3 spends long in finalizers."""
        if self.seen:
            _leave()
        sys.__unraisablehook__(unraisable)


def _leave() -> NoReturn:
    """Does not wait for the libraries' threads."""
    from modalhpo.report.progress import on_terminal

    with suppress(OSError):
        if on_terminal():
            os.write(2, b"\r\x1b[K")  # erases the progress line
    os._exit(INTERRUPTED)


def _report_fault() -> None:
    import traceback

    from modalhpo.report.annotations import defused

    sys.stderr.write(defused("\n".join(map(printable, traceback.format_exc().split("\n")))))
    message = "this is a fault in modalhpo or its installation, and no verdict"
    _report(InputError("internal", message))


def _report(error: InputError) -> None:
    """Without Click, which may be what failed."""
    import json

    from modalhpo.report.annotations import annotation, on_github

    print(error, file=sys.stderr)
    if on_github(os.environ):
        print(annotation(f"error[{error.code}]", error.message), file=sys.stderr)
    if "--json" in sys.argv:
        print(json.dumps(error.to_dict(), indent=2))
