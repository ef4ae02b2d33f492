"""One process's share of a run. Workers meet only in the storage."""

import os
import secrets
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from optuna.trial import FrozenTrial, TrialState

from modalhpo.runner.attempts import Catch, Objective, run_attempt
from modalhpo.runner.design import Design
from modalhpo.runner.ledger import ATTEMPT, Ledger, has_outcome, marks
from modalhpo.runner.liveness import Watch, process_table

_REFRESH_SECONDS = 1.0


@dataclass(frozen=True)
class Worker:
    design: Design
    ledgers: Sequence[Ledger]
    objectives: Mapping[str, Objective]
    catch: Catch
    patience: float
    progress: Callable[[int, int], None]

    def run(self) -> None:
        """Returns when every slot has an outcome, whoever ran it."""
        self._tell()
        self._first_attempts()
        watch, pause = Watch(self.patience), 0.05
        while not self._refreshed_and_done():
            if not any(self._take_over(ledger, watch) for ledger in self.ledgers):
                time.sleep(pause)
                pause = min(2 * pause, self.patience / 8)

    def _first_attempts(self) -> None:
        """The methods take turns, so that a change in the machines meets them all alike."""
        due = time.monotonic() + _REFRESH_SECONDS
        while (ledger := min(self.ledgers, key=lambda it: it.begun)).begun < self.design.slots:
            if time.monotonic() > due:
                start = time.monotonic()
                self._refreshed_and_done()
                # Reading a long study must stay a small part of the work.
                due = time.monotonic() + max(_REFRESH_SECONDS, 20 * (time.monotonic() - start))
                continue
            attempt = ledger.begin(self._mark())
            if attempt.number < self.design.slots:
                self._run(ledger, attempt)
            else:  # another worker took the last slot
                ledger.abandon(attempt)

    def _take_over(self, ledger: Ledger, watch: Watch) -> bool:
        """Runs one slot that nobody is working on, if there is one."""
        for slot in sorted(set(range(self.design.slots)) - ledger.outcomes.keys()):
            earlier = ledger.attempts.get(slot, [])
            running = [attempt for attempt in earlier if attempt.state == TrialState.RUNNING]
            if not all(map(watch.is_dead, running)):
                continue
            for attempt in running:
                ledger.abandon(attempt)
            past = [marks(attempt)[ATTEMPT] for attempt in earlier]
            silences = max((mark.get("silences", 0) for mark in past), default=0)
            silences += any(map(watch.was_silent, running))
            mark = self._mark() | {"slot": slot, "silences": silences}
            attempt = ledger.begin(mark | ({"entropy": past[0]["entropy"]} if past else {}))
            # Of workers that reach for one slot together, the lowest number has it.
            ledger.refresh()
            rivals = (other for other in ledger.attempts[slot] if other.number < attempt.number)
            if any(other.state == TrialState.RUNNING or has_outcome(other) for other in rivals):
                ledger.abandon(attempt)
                return False
            self._run(ledger, attempt)
            return True
        return False

    def _mark(self) -> dict[str, Any]:
        # The fingerprint covers the seed. With the seed alone, a plan that was fitted to one run's
        # scores would be given the same trials again.
        entropy = secrets.token_hex(16) if self.design.seed is None else self.design.fingerprint
        return {"entropy": entropy, "processes": process_table(), "pid": os.getpid()}

    def _run(self, ledger: Ledger, attempt: FrozenTrial) -> None:
        run_attempt(ledger, attempt, self.objectives[ledger.method], self.catch, self.patience)
        self._tell()

    def _refreshed_and_done(self) -> bool:
        for ledger in self.ledgers:
            ledger.refresh()
        self._tell()
        return all(len(ledger.outcomes) == self.design.slots for ledger in self.ledgers)

    def _tell(self) -> None:
        done = sum(len(ledger.outcomes) for ledger in self.ledgers)
        self.progress(done, self.design.slots * len(self.ledgers))
