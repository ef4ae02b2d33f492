"""Telling an attempt that is still being run from one whose worker has died."""

import os
import platform
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from modalhpo.logs.planned import BEAT, Attempt

_BEATS_IN_PATIENCE = 4


def process_table() -> str | None:
    """Names the set of processes that this one can see. Containers may share a host's name."""
    try:
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{platform.node()} {boot} {os.readlink('/proc/self/ns/pid')}"
    except OSError:
        return None


@contextmanager
def beating(send: Callable[[int], None], patience: float) -> Iterator[None]:
    ended = threading.Event()

    def beat() -> None:
        for number in count(1):
            if ended.wait(patience / _BEATS_IN_PATIENCE):
                return
            send(number)

    thread = threading.Thread(target=beat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


class Watch:
    """Of one study. It times silences on its own clock, since other machines' may differ."""

    def __init__(self, patience: float) -> None:
        self._patience, self._table = patience, process_table()
        self._heard: dict[int, tuple[object, float]] = {}

    def is_dead(self, attempt: Attempt) -> bool:
        mark, beat, now = attempt.mark, attempt.system.get(BEAT), time.monotonic()
        if self._table and mark["processes"] == self._table and not _exists(mark["pid"]):
            return True
        last, since = self._heard.setdefault(attempt.number, (beat, now))
        if beat != last:
            self._heard[attempt.number] = beat, now
            return False
        # An objective that never lets the beat through must still get to finish some time.
        return bool(now - since > self._patience * 2 ** mark.get("silences", 0))

    def was_silent(self, attempt: Attempt) -> bool:
        return attempt.number in self._heard


def _exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)  # sends nothing
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True
