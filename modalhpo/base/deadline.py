"""The time limit of the statement being decided. Every long loop calls `check_time`."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from modalhpo.base.errors import InputError, OutOfTime

_deadline: ContextVar[float | None] = ContextVar("deadline", default=None)


def require_time_limit(seconds: float | None) -> None:
    if seconds is not None and not 0 < seconds < math.inf:
        raise InputError("range", f"a time limit must be a positive number, not {seconds}")


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    token = _deadline.set(_deadline.get() if seconds is None else time.monotonic() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


def seconds_left() -> float | None:
    deadline = _deadline.get()
    return None if deadline is None else deadline - time.monotonic()


def check_time() -> None:
    deadline = _deadline.get()
    if deadline is not None and time.monotonic() >= deadline:
        raise OutOfTime
