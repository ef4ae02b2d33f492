"""A line on the terminal that shows long work going on, and is gone when it ends."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from modalhpo.base.text import printable

ERASE = "\r\x1b[K"
_QUIET_SECONDS = 1.5
_NO_WRAP, _WRAP = "\x1b[?7l", "\x1b[?7h"


class _Line:
    def __init__(self) -> None:
        import threading

        self.subject = ""
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._draw, daemon=True)
        self._thread.start()

    def end(self) -> None:
        self._ended.set()
        self._thread.join()

    def _draw(self) -> None:
        start = time.monotonic()
        if self._ended.wait(_QUIET_SECONDS):
            return
        with suppress(OSError):  # the terminal has gone
            while not self._ended.is_set():
                text = f"Working for {time.monotonic() - start:.0f} s{self.subject}"
                print(ERASE, _NO_WRAP, text, _WRAP, sep="", end="", file=sys.stderr, flush=True)
                self._ended.wait(0.25)
            print(ERASE, end="", file=sys.stderr, flush=True)


_line: ContextVar[_Line | None] = ContextVar("progress", default=None)


def on_terminal() -> bool:
    return bool(sys.stderr) and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"


@contextmanager
def showing_progress() -> Iterator[None]:
    token = _line.set(_Line() if on_terminal() else None)
    try:
        yield
    finally:
        end_progress()
        _line.reset(token)


def working_on(subject: str) -> None:
    if line := _line.get():
        line.subject = f", now on {printable(subject[:80])}"


def end_progress() -> None:
    if line := _line.get():
        line.end()
