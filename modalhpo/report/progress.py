"""A line that shows long work going on, and is gone when it ends."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from modalhpo.base.text import printable

_QUIET_SECONDS = 1.5


class _ProgressLine(threading.Thread):
    """It draws from a thread, since Z3, Polars and objectives do not report as they go."""

    def __init__(self) -> None:
        super().__init__(daemon=True)
        self.subject, self.ended = "", threading.Event()

    def run(self) -> None:
        start = time.monotonic()
        if self.ended.wait(_QUIET_SECONDS):
            return
        from tqdm.auto import tqdm

        class Line(tqdm):  # type: ignore[type-arg]
            _lock = threading.RLock()  # tqdm's own is a semaphore, which Ctrl-C would leak

        # Left to itself, tqdm draws nothing on a terminal that reports no size.
        columns, rows = shutil.get_terminal_size()
        size: dict[str, Any] = {"ncols": columns - 1, "nrows": rows} if on_terminal() else {}
        # With None, it draws on a terminal or in a notebook only. A terminal may go away.
        with (
            suppress(OSError),
            Line(bar_format="{desc}", leave=False, disable=None, **size) as line,
        ):
            while not self.ended.is_set():
                elapsed = tqdm.format_interval(time.monotonic() - start)
                line.set_description_str(f"Working for {elapsed}{self.subject}")
                self.ended.wait(0.5)


_line: ContextVar[_ProgressLine] = ContextVar("progress")


def on_terminal() -> bool:
    return bool(sys.stderr) and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


@contextmanager
def showing_progress(is_wanted: bool) -> Iterator[None]:
    if not is_wanted:
        yield
        return
    token = _line.set(line := _ProgressLine())
    line.start()
    try:
        yield
    finally:
        end_progress()
        _line.reset(token)


def working_on(subject: str) -> None:
    if line := _line.get(None):
        line.subject = f", now on {printable(subject[:80])}"


def working_on_trial(done: int, most: int) -> None:
    working_on(f"trial {min(done + 1, most):,} of at most {most:,}")


def end_progress() -> None:
    if line := _line.get(None):
        line.ended.set()
        line.join()
