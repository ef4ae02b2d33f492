"""A whole run: its studies, this process's share of the trials, and the conclusions."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from optuna.storages import BaseStorage

from modalhpo.analyses.audit.question import Claimed
from modalhpo.base.errors import InputError
from modalhpo.runner.attempts import Catch, Method, Objective
from modalhpo.runner.conclusions import Referee, RunFacts
from modalhpo.runner.design import GroupSettings, RunDesign, readable, required_count
from modalhpo.runner.ledger import Ledger
from modalhpo.runner.stopping import SequentialDesign, stored_design
from modalhpo.runner.studies import Planner, method_studies, open_storage, settled_design
from modalhpo.runner.tuners import Tuner
from modalhpo.runner.worker import Worker

Progress = Callable[[int, int], None]
MOST_WORKERS = 256


class WorkerSettings:
    """How this process runs its trials. None of it shapes the plan."""

    def __init__(self, catch: Any, patience: float, workers: int, progress: Progress) -> None:
        self.catch: Catch = tuple(catch) if isinstance(catch, Sequence) else (catch,)
        if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in self.catch):
            message = "catch takes subclasses of Exception, such as ValueError"
            raise InputError("bad-option", message)
        if not (isinstance(patience, int | float) and 0 < patience < math.inf):
            raise InputError("bad-option", "patience must be a positive number of seconds")
        self.patience, self.progress = patience, progress
        self.threads = required_count(workers, "workers", MOST_WORKERS)


def sequential_planner(asked: SequentialDesign, study_name: str) -> Planner:
    def planner(stored: object, earlier: int) -> RunDesign:
        if stored is None or "ratio" in readable(stored, study_name):
            return asked.after(earlier)
        planned = stored_design(stored, study_name)
        return replace(asked, earlier=planned.earlier, rule=planned.rule)

    return planner


def run(
    groups: GroupSettings,
    planner: Planner,
    objectives: Mapping[str, Objective],
    tuners: Mapping[str, Tuner],
    storage: str | BaseStorage | None,
    study_name: str,
    claims: tuple[Claimed, ...],
    settings: WorkerSettings,
    on_plan: Callable[[RunDesign], None],
) -> RunFacts:
    opened = open_storage(storage)
    design = settled_design(opened, study_name, groups, planner)
    on_plan(design)
    methods = [
        Method(ledger, objectives[ledger.method], tuners[ledger.method], settings.catch, design)
        for ledger in _ledgers(opened, study_name, design)
    ]
    worker = Worker(design, methods, settings.patience, settings.progress)
    worker.run(settings.threads)
    return worker.referee.result(study_name, claims)


def _ledgers(storage: BaseStorage, study_name: str, design: RunDesign) -> list[Ledger]:
    """A run that ended at a broken method tries the latest failures again, its rivals' too."""
    names = method_studies(storage, study_name, design)
    ledgers = [Ledger(method, name, storage, design) for method, name in names.items()]
    referee = Referee(design, [ledger.outcomes for ledger in ledgers])
    is_idle = not any(ledger.running for ledger in ledgers)
    if not (referee.broken() or (is_idle and any(own.seems_broken for own in referee.needs()))):
        return ledgers
    for ledger in ledgers:
        ledger.void_failures()
    return [Ledger(method, name, storage, design) for method, name in names.items()]
