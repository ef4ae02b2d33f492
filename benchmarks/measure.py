"""Clocks and the row of the benchmark table."""

import multiprocessing
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Timing(Generic[T]):
    seconds: float
    answer: T
    megabytes: float | None = None
    """Peak resident memory, for a whole process."""


@dataclass(frozen=True)
class Row:
    job: str
    ours: Timing
    peer: str = ""
    theirs: Timing | None = None
    note: str = ""


def call(function: Callable[[], T], repeats: int = 3) -> Timing[T]:
    """The fastest of some calls in this process."""
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = function()
        timings.append(Timing(time.perf_counter() - start, answer))
    return min(timings, key=lambda timing: timing.seconds)


def patiently(seconds, function, *arguments):
    """The timing from a process of its own, or None if that takes too long."""
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(function, arguments).get(seconds + 2)  # 2 for start-up
        except multiprocessing.TimeoutError:
            return None


# A child's peak memory starts at its parent's, so a small process stands between them.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
seconds = time.perf_counter() - start
print(os.waitstatus_to_exitcode(status), seconds, usage.ru_maxrss, file=sys.stderr)
"""


def process(
    arguments: Sequence[str | os.PathLike[str]], repeats: int = 3, status: int = 0
) -> Timing[str]:
    """The fastest of some runs of `python ARGUMENTS`, start-up included, with what it printed."""
    timings = []
    for _ in range(repeats):
        command = [sys.executable, "-S", "-c", _LAUNCHER, sys.executable, *arguments]
        ran = subprocess.run(command, capture_output=True, text=True, check=True)
        code, seconds, peak = ran.stderr.split()[-3:]
        if int(code) != status:
            raise RuntimeError(f"{arguments} ended with {code}:\n{ran.stdout}\n{ran.stderr}")
        unit = 2**20 if sys.platform == "darwin" else 2**10
        timings.append(Timing(float(seconds), ran.stdout, int(peak) / unit))
    return min(timings, key=lambda timing: timing.seconds)


def modalhpo(*arguments: str | os.PathLike[str], repeats: int = 3, status: int = 0) -> Timing[str]:
    return process(["-m", "modalhpo", *arguments], repeats, status)
