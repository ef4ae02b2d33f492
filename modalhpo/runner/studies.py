"""The studies of a run: one that holds the plan, and one for each method's trials.

Methods cannot share a study, since Optuna allows a parameter's name only one kind of range.
"""

import logging
import random
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import optuna
from optuna.storages import BaseStorage

from modalhpo.base.errors import InputError
from modalhpo.base.text import printable, quoted
from modalhpo.logs.planned import RUN
from modalhpo.runner.design import GroupSettings, RunDesign
from modalhpo.runner.fixed import FixedDesign

PLAN, METHODS = "modalhpo:plan", "modalhpo:methods"
_TRIES_TO_OPEN = 6
_LOGGERS = ("_in_memory", "_rdb.storage", "journal._storage")

Planner = Callable[[object, int], RunDesign]
"""From the stored plan, or None, and the number of earlier runs."""


def open_storage(storage: str | BaseStorage | None) -> BaseStorage:
    if storage is None or isinstance(storage, BaseStorage):
        return optuna.storages.get_storage(storage)
    if not isinstance(storage, str) or "://" not in storage:
        hint = "write a file as 'sqlite:///runs.db'"
        raise InputError("bad-option", "storage is a database URL or an Optuna storage", hint=hint)
    from sqlalchemy.exc import DBAPIError, SQLAlchemyError

    # SQLite's own five seconds are too few for workers that share a slow disk.
    patient = {"connect_args": {"timeout": 120}} if storage.startswith("sqlite") else {}
    races = DBAPIError, optuna.exceptions.StorageInternalError
    try:
        for _ in range(_TRIES_TO_OPEN - 1):
            with suppress(*races):  # workers that start together race to create Optuna's tables
                return optuna.storages.get_storage(optuna.storages.RDBStorage(storage, patient))
            time.sleep(random.SystemRandom().uniform(0.1, 0.6))
        return optuna.storages.get_storage(optuna.storages.RDBStorage(storage, patient))
    except (*races, SQLAlchemyError, ImportError, RuntimeError, ValueError) as error:
        # The driver's own words. Those around them may repeat the address, with its password.
        cause = str(error.__cause__ or error).partition("\n")[0].replace(storage, "its address")
        raise InputError("bad-storage", f"the storage cannot be opened: {cause}") from None


def create_study(storage: BaseStorage, name: str, direction: str) -> int:
    """Unless it exists. Optuna would announce it, which for a study in memory is at each trial."""
    loggers = [logging.getLogger(f"optuna.storages.{module}") for module in _LOGGERS]

    def is_other(record: logging.LogRecord) -> bool:
        return not record.getMessage().endswith(name)

    for logger in loggers:
        logger.addFilter(is_other)
    try:
        with suppress(optuna.exceptions.DuplicatedStudyError):
            storage.create_new_study([optuna.study.StudyDirection[direction.upper()]], name)
    finally:
        for logger in loggers:
            logger.removeFilter(is_other)
    return storage.get_study_id_from_name(name)


def settled_design(
    storage: BaseStorage, name: str, groups: GroupSettings, planner: Planner
) -> RunDesign:
    """Stores the plan, or insists on the one that is stored, before any study can take a trial."""
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= 200):
        raise InputError("bad-option", "study_name must be printable text of 1 to 200 characters")
    stored = None
    with suppress(KeyError):
        stored = storage.get_study_user_attrs(storage.get_study_id_from_name(name))[PLAN]
    design = planner(stored, 0)  # a plan that cannot be made leaves no trace
    head = create_study(storage, name, groups.direction)
    if stored is None:
        if storage.get_n_trials(head):
            message = f"study {quoted(name)} has trials from before any plan"
            raise InputError("unplanned-study", message, hint="give a new study_name")
        # Runs that start together must see each other before any has its plan.
        storage.set_study_system_attr(head, METHODS, list(groups.methods))
        earlier = 0
        while earlier < (earlier := _earlier_runs(storage, head, groups)):
            design = planner(None, earlier)
        if PLAN not in storage.get_study_user_attrs(head):
            storage.set_study_user_attr(head, PLAN, design.record())
    design.require_same(storage.get_study_user_attrs(head)[PLAN], name)
    return design


def _earlier_runs(storage: BaseStorage, head: int, groups: GroupSettings) -> int:
    """Those that share a pair of methods with this one, finished or not."""
    count = 0
    for study in storage.get_all_studies():
        plan = study.user_attrs.get(PLAN)
        methods = plan.get("methods") if isinstance(plan, dict) else study.system_attrs.get(METHODS)
        if study._study_id < head and isinstance(methods, list):
            count += sum(method in methods for method in groups.methods) > 1
    return count


def method_studies(storage: BaseStorage, name: str, design: RunDesign) -> dict[str, str]:
    """Their names. Each has a copy of a stopping rule, so that an audit of these alone finds it."""
    names = {method: f"{name}/{printable(method)}" for method in design.methods}
    _require_none_deleted(storage, set(names.values()))
    for method, own in names.items():
        study = create_study(storage, own, design.direction)
        storage.set_study_user_attr(study, "method", method)
        if not isinstance(design, FixedDesign) and RUN not in storage.get_study_system_attrs(study):
            storage.set_study_user_attr(study, "study_name", name)
            run: dict[str, Any] = {"name": name, "method": method, "plan": design.record()}
            storage.set_study_system_attr(study, RUN, run)
    return names


def _require_none_deleted(storage: BaseStorage, names: set[str]) -> None:
    """Running one method again, against the others' old scores, is cheaper than the plan allows.

    Every study is made before the first trial. So trials are looked for first, and then a worker
    that is still making the studies cannot be mistaken for a deletion.
    """
    ours = [study for study in storage.get_all_studies() if study.study_name in names]
    if len(ours) == len(names) or not any(storage.get_n_trials(it._study_id) for it in ours):
        return
    if missing := names - {study.study_name for study in storage.get_all_studies()}:
        message = f"study {quoted(min(missing))} is missing, and other methods already have trials"
        raise InputError("missing-study", message, hint="give a new study_name to run them all")
