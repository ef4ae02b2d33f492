"""A training script as an objective. No shell is involved."""

import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, Any

import optuna
from optuna.distributions import BaseDistribution, distribution_to_json

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.runner.design import digest

PLACEHOLDER = re.compile(r"\{\{([^\W\d][\w.-]*)\}\}|\{([^\W\d][\w.-]*)\}")
"""`{{name}}` stands for the text `{name}`. Other braces, as in JSON, are left alone."""
BUILT_IN = ("seed", "group", "trial")
_KEPT_BYTES = 8_000
_GUARD = "import os, sys; getattr(os, 'killpg', os.kill)(int(sys.stdin.read()), 9)"
"""Ends a script and all that it started, once the pipe that gave its number is closed. The system
closes that pipe however the runner dies, even by SIGKILL."""


class ScriptFailed(Exception):
    """A failed trial, and why."""


class _Ended(BaseException):
    """The run ended the script, so its trial has no outcome."""


class TrainingScript:
    def __init__(
        self,
        command: Sequence[str],
        space: Mapping[str, BaseDistribution],
        timeout: float | None,
        folder: Path,
    ) -> None:
        self._command, self._space, self._timeout, self._folder = command, space, timeout, folder
        ranges = {name: distribution_to_json(it) for name, it in space.items()}
        self.fingerprint = digest([command, ranges, timeout])
        self._lifelines: set[IO[bytes]] = set()
        self._lock, self._is_ended = threading.Lock(), False

    def __call__(self, trial: optuna.Trial) -> float:
        values = {name: trial._suggest(name, it) for name, it in self._space.items()}
        values |= {**trial.user_attrs, "trial": trial.number}

        def filled(match: re.Match[str]) -> str:
            value = values[match[2]] if match[2] else f"{{{match[1]}}}"
            return str(value).lower() if isinstance(value, bool) else str(value)

        arguments = [PLACEHOLDER.sub(filled, argument) for argument in self._command]
        # Files, since a pipe would fill the memory, and stay open while any grandchild lives.
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as errors:
            failure = self._run(arguments, out, errors)
            printed, complaints = _tail(out), _tail(errors)
        if failure is None:
            last, score = _last_line(printed)
            if score is not None:
                return score
            failure = f"a last line that is no number, {quoted(last)}" if last else "no output"
        trial.set_user_attr("output", "\n".join(filter(None, [printed.rstrip(), complaints])))
        raise ScriptFailed(failure)

    def end_children(self) -> None:
        with self._lock:
            self._is_ended = True
            for lifeline in self._lifelines:
                lifeline.close()

    def _run(self, arguments: list[str], out: IO[bytes], errors: IO[bytes]) -> str | None:
        """How it failed, if it did."""
        with self._start([sys.executable, "-SI", "-c", _GUARD], PIPE, DEVNULL, DEVNULL) as guard:
            assert guard.stdin is not None
            with self._lock, _interrupts_let_through():
                if self._is_ended:
                    raise _Ended
                child = self._start(arguments, DEVNULL, out, errors)
                guard.stdin.write(b"%d" % child.pid)
                self._lifelines.add(guard.stdin)
            try:
                if not (status := child.wait(self._timeout)):
                    if _last_line(_tail(out))[1] is not None:
                        guard.kill()  # only a failure ends what the script has left running
                    return None
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()
                return f"no end within the timeout of {self._timeout:g} s"
            finally:
                with self._lock:
                    self._lifelines.discard(guard.stdin)
        if self._is_ended:
            raise _Ended
        return f"signal {-status}" if status < 0 else f"exit status {status}"

    def _start(self, arguments: list[str], *streams: int | IO[bytes]) -> subprocess.Popen[bytes]:
        """In a session of its own, which no signal to the runner's reaches."""
        given: dict[str, Any] = dict(zip(("stdin", "stdout", "stderr"), streams, strict=True))
        try:
            return subprocess.Popen(arguments, 0, cwd=self._folder, start_new_session=True, **given)
        except (OSError, ValueError) as error:
            why = error.strerror if isinstance(error, OSError) else error
            message = f"cannot start {quoted(arguments[0])}: {why}"
            raise InputError("cannot-start", message) from None


@contextmanager
def _interrupts_let_through() -> Iterator[None]:
    """The command line blocks SIGINT in its threads, and a child would inherit that."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    blocked = signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


def _last_line(printed: str) -> tuple[str, float | None]:
    """With its score, if it is one."""
    last = (printed.strip().splitlines() or [""])[-1].strip()
    with suppress(ValueError):
        if math.isfinite(score := float(last)):
            return last, score
    return last, None


def _tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _KEPT_BYTES, 0))
    return file.read(_KEPT_BYTES).decode(errors="replace")
