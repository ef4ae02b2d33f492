"""The studies of a run: one that holds the plan, and one for each method's trials.

Methods cannot share a study, since Optuna allows a parameter's name only one kind of range.
"""

import random
import time
from contextlib import suppress

import optuna
from optuna.storages import BaseStorage

from modalhpo.base.errors import InputError
from modalhpo.base.text import printable, quoted
from modalhpo.runner.design import Design

PLAN = "modalhpo:plan"
_TRIES_TO_OPEN = 6


def open_storage(storage: str | BaseStorage | None) -> BaseStorage:
    if storage is None or isinstance(storage, BaseStorage):
        return optuna.storages.get_storage(storage)
    if not isinstance(storage, str) or "://" not in storage:
        hint = "write a file as 'sqlite:///runs.db'"
        raise InputError("bad-option", "storage is a database URL or an Optuna storage", hint=hint)
    from sqlalchemy.exc import DBAPIError

    # SQLite's own five seconds are too few for workers that share a slow disk.
    patient = {"connect_args": {"timeout": 120}} if storage.startswith("sqlite") else {}
    for _ in range(_TRIES_TO_OPEN - 1):
        # Workers that start together race to create Optuna's tables.
        with suppress(DBAPIError, optuna.exceptions.StorageInternalError):
            return optuna.storages.get_storage(optuna.storages.RDBStorage(storage, patient))
        time.sleep(random.SystemRandom().uniform(0.1, 0.6))
    return optuna.storages.get_storage(optuna.storages.RDBStorage(storage, patient))


def stored_plan(storage: BaseStorage, name: str) -> object:
    """None if the study or its plan does not exist yet."""
    if not (isinstance(name, str) and name.isprintable() and 0 < len(name) <= 200):
        raise InputError("bad-option", "study_name must be printable text of 1 to 200 characters")
    try:
        return storage.get_study_user_attrs(storage.get_study_id_from_name(name))[PLAN]
    except KeyError:
        return None


def method_studies(storage: BaseStorage, name: str, design: Design) -> dict[str, optuna.Study]:
    """Stores the plan, or insists on the one that is stored, before any study can take a trial."""
    head = _study(storage, name, design)
    if PLAN not in head.user_attrs:
        if head.get_trials(deepcopy=False):
            message = f"study {quoted(name)} has trials from before any plan"
            raise InputError("unplanned-study", message, hint="give a new study_name")
        head.set_user_attr(PLAN, design.record())
    design.require_same(head.user_attrs[PLAN], name)
    names = {method: f"{name}/{printable(method)}" for method in design.methods}
    _require_none_deleted(storage, set(names.values()))
    studies = {method: _study(storage, names[method], design) for method in design.methods}
    for method, study in studies.items():
        study.set_user_attr("method", method)
    return studies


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


def _study(storage: BaseStorage, name: str, design: Design) -> optuna.Study:
    with suppress(optuna.exceptions.DuplicatedStudyError):
        storage.create_new_study([optuna.study.StudyDirection[design.direction.upper()]], name)
    return optuna.load_study(
        study_name=name,
        storage=storage,
        sampler=optuna.samplers.RandomSampler(),
        pruner=optuna.pruners.NopPruner(),
    )
