"""One process's share of a run. Processes meet only in the storage."""

import os
import secrets
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from modalhpo.base.errors import InputError
from modalhpo.base.text import printable, quoted
from modalhpo.logs.planned import ATTEMPT, FAILURE, STOPS_EARLY, TUNED, Attempt
from modalhpo.runner.attempts import Method
from modalhpo.runner.conclusions import Referee
from modalhpo.runner.design import RunDesign
from modalhpo.runner.fixed import FixedDesign
from modalhpo.runner.liveness import Watch, beating, process_table
from modalhpo.runner.outcomes import MethodOutcomes
from modalhpo.runner.scripts import TrainingScript

_STALE_SECONDS = 0.5
_POLL_SECONDS = 0.05
_LINES_SHOWN = 15


class FailingMethod(InputError):
    output = ""

    def __str__(self) -> str:
        lines = self.output.strip().splitlines()[-_LINES_SHOWN:]
        return "\n  | ".join([super().__str__(), *map(printable, lines)])

    def to_dict(self) -> dict[str, object]:
        error = {"code": self.code, "message": self.message, "hint": self.hint}
        return {"error": error | {"output": self.output}}


class Worker:
    def __init__(
        self,
        design: RunDesign,
        methods: Sequence[Method],
        patience: float,
        progress: Callable[[int, int], None],
    ) -> None:
        self._design, self._methods = design, methods
        self._patience, self._progress = patience, progress
        self.referee = Referee(design, [method.ledger.outcomes for method in methods])
        self._watches = {method: Watch(patience) for method in methods}
        self._turn = threading.Condition()
        """Held for all but the objective. Its threads share one view of the storage."""
        self._own: set[tuple[Method, int]] = set()
        self._is_over = False
        self._has_company = any(method.ledger.running for method in methods)
        self._looked, self._table = time.monotonic(), process_table()

    def run(self, threads: int) -> None:
        """Returns when the run has reached its end, whoever ran its trials."""
        self._tell()
        with beating(self._beat, self._patience):
            self._work_in(threads)

    def _beat(self, count: int) -> None:
        for method, number in list(self._own):
            with suppress(Exception):  # at worst, another worker runs the trial again
                method.ledger.beat(number, count)

    def _work_in(self, threads: int) -> None:
        scripts = [m.objective for m in self._methods if isinstance(m.objective, TrainingScript)]
        if threads == 1 and not scripts:
            self._work()
            return
        errors: list[BaseException] = []

        def work() -> None:
            try:
                self._work()
            except BaseException as error:
                errors.append(error)
            finally:
                self._is_over = True

        pool = [
            threading.Thread(target=copy_context().run, args=[work], daemon=True)
            for _ in range(threads)
        ]
        try:
            for thread in pool:
                thread.start()
            while not self._is_over:  # Ctrl-C does not end a longer wait
                pool[0].join(_POLL_SECONDS)
        finally:
            self._is_over = True
            first_errors = list(errors)
            for script in scripts:
                script.end_children()
            # Scripts end at once, and one that had just finished must still be stored.
            for thread in filter(threading.Thread.is_alive, pool if scripts else ()):
                thread.join()
            self._release()
        for thread in pool if not first_errors else ():
            thread.join()
        if first_errors:
            raise first_errors[0]

    def _release(self) -> None:
        """A function cannot be stopped, but its slot can be left for whoever resumes."""
        with self._turn:
            for method, number in self._own:
                if attempt := method.ledger.running.get(number):
                    method.ledger.abandon(attempt)
            self._turn.notify_all()

    def _work(self) -> None:
        while claimed := self._next():
            self._run(*claimed)

    def _next(self) -> tuple[Method, Attempt] | None:
        pause = _POLL_SECONDS
        with self._turn:
            while not self._is_over:
                if self._has_company or time.monotonic() - self._looked > _STALE_SECONDS:
                    self._refresh()
                self._tell()
                if broken := self.referee.broken():
                    raise self._failure(broken)
                if not (needs := self.referee.needs()):
                    return None
                if (free := next(self._free_slots(needs), None)) is None:
                    self._turn.wait(pause)
                    pause = min(2 * pause, self._patience / 8, 1)
                elif attempt := self._claim(*free):
                    return free[0], attempt
        return None

    def _refresh(self) -> None:
        for method in self._methods:
            known = len(method.ledger.trials)
            method.ledger.refresh()
            self._has_company |= len(method.ledger.trials) > known
        self._looked = time.monotonic()

    def _free_slots(self, needs: dict[MethodOutcomes, int]) -> Iterator[tuple[Method, int]]:
        """In the planned order. The methods take turns, so that a change in the machines meets
        them all alike. Idle workers run a few groups ahead, which may turn out not to count."""
        wanted = [method for method in self._methods if method.ledger.outcomes in needs]
        ahead = 2 * sum(len(method.ledger.running) for method in self._methods)
        first = min(len(method.ledger.outcomes.bests) for method in wanted)
        # Past the plan's last group, a method runs only to show that it still works.
        ends = {own: max(n, min(n + ahead, self._design.max_groups)) for own, n in needs.items()}
        for group in range(first, max(ends.values())):
            near = [method for method in wanted if group < ends[method.ledger.outcomes]]
            for slot in wanted[0].ledger.outcomes.slots_of(group):
                for method in [it for it in near if slot not in it.ledger.outcomes.by_slot]:
                    if not self._is_taken(method, slot):
                        yield method, slot
                    if method.tuner:  # its next trial depends on this one
                        near.remove(method)

    def _is_taken(self, method: Method, slot: int) -> bool:
        return any(
            (method, attempt.number) in self._own or not self._watches[method].is_dead(attempt)
            for attempt in method.ledger.attempts[slot].values()
            if attempt.state == "RUNNING"
        )

    def _claim(self, method: Method, slot: int) -> Attempt | None:
        ledger = method.ledger
        earlier = list(ledger.attempts[slot].values())
        dead = [attempt for attempt in earlier if attempt.state == "RUNNING"]
        for attempt in dead:
            ledger.abandon(attempt)
        silences = max((attempt.mark.get("silences", 0) for attempt in earlier), default=0)
        silences += any(map(self._watches[method].was_silent, dead))
        known = len(ledger.trials)
        attempt = ledger.begin(self._marks(method, slot, silences))
        self._has_company |= attempt.number > known
        # Of workers that reach for one slot together, the lowest number has it.
        rivals = (
            other for other in ledger.attempts[slot].values() if other.number < attempt.number
        )
        if slot in ledger.outcomes.by_slot or any(other.state == "RUNNING" for other in rivals):
            ledger.abandon(attempt)
            return None
        self._own.add((method, attempt.number))
        return attempt

    def _marks(self, method: Method, slot: int, silences: int) -> dict[str, Any]:
        design = self._design
        # The fingerprint covers the seed. With the seed alone, a plan that was fitted to one run's
        # scores would be given the same trials again.
        entropy = secrets.token_hex(16) if design.seed is None else design.fingerprint
        mark = {"plan": design.fingerprint, "slot": slot, "silences": silences, "entropy": entropy}
        mark |= {"processes": self._table, "pid": os.getpid(), "waits": True}
        marks: dict[str, Any] = {ATTEMPT: mark | method.settings(slot)}
        marks |= {} if isinstance(design, FixedDesign) else {STOPS_EARLY: True}
        return marks | ({TUNED: True} if method.tuner else {})

    def _entropy(self, method: Method, slot: int) -> str:
        """Every attempt offers some, and all workers agree on which was first. Where methods share
        seeds, the run's first slot speaks for all; it is claimed before any other."""
        if not isinstance(self._design, FixedDesign):
            method, slot = self._methods[0], 0
        attempts = method.ledger.attempts[slot]
        return str(attempts[min(attempts)].mark["entropy"])

    def _run(self, method: Method, attempt: Attempt) -> None:
        ledger, trial = method.ledger, None
        try:
            with self._turn:
                entropy = self._entropy(method, attempt.slot)
            study, trial = method.ask(attempt.slot, entropy)
            outcome = method.run(study, trial)
            with self._turn:
                ledger.finish(attempt, trial.frozen(), outcome)
                method.keep(study, attempt)
                self._own.discard((method, attempt.number))
                self._turn.notify_all()
        except BaseException:
            with self._turn:
                with suppress(Exception):  # what could not be stored may be the very error
                    ledger.abandon(attempt, trial.frozen() if trial else None)
                if attempt.number in ledger.running:
                    ledger.abandon(attempt)
            raise

    def _failure(self, outcomes: MethodOutcomes) -> FailingMethod:
        ledger = next(m.ledger for m in self._methods if m.ledger.outcomes is outcomes)
        failures = outcomes.unsettled_failures()
        first, trials = failures[0], f"{len(failures):,} trials of {quoted(outcomes.method)}"
        which = "the latest " if outcomes.settled else "the first "
        which, when = (which, "") if outcomes.bests[-1] is None else ("", " before it recovered")
        error = FailingMethod(
            "all-failed",
            f"{which}{trials} all failed{when}. The first of them gave: {first.system[FAILURE]}",
            hint="mend that and run again, and these failures will not count",
        )
        error.output = str(ledger.trials[first.number].user_attrs.get("output", ""))
        return error

    def _tell(self) -> None:
        done = sum(len(method.ledger.outcomes.by_slot) for method in self._methods)
        self._progress(done, max(done, self._design.slots * len(self._methods)))
