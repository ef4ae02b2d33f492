"""Optuna's database, from version 2 on."""

import json
import math
from collections.abc import Iterable
from typing import Any

from modalhpo.logs.database import Database, Store, opened
from modalhpo.logs.log import Log
from modalhpo.logs.tools.optuna_records import MAXIMIZE, Study, Trial, as_log

_NOT_FINITE = {"INF_POS": math.inf, "INF_NEG": -math.inf}


def read(store: Store, curves: bool) -> list[Log]:
    with opened(store) as database:
        database.limit("trials")
        studies = _studies(database)
        trials = _trials(database, studies)
        _add_values(database, trials, curves)
        query = "SELECT trial_id, param_name, param_value, distribution_json FROM trial_params"
        for key, name, value, distribution in database.rows(query):
            if key in trials:
                trials[key].set_param(name, value, distribution)
        for kind, owners in (("study", studies), ("trial", trials)):
            for side in ("user", "system"):
                query = f"SELECT {kind}_id, a.key, value_json FROM {kind}_{side}_attributes a"
                for owner, key, value in database.rows(query):
                    if owner in owners:
                        getattr(owners[owner], side)[key] = json.loads(value)
    return [as_log(study, str(store), "Optuna database", curves) for study in studies.values()]


def _studies(database: Database) -> dict[int, Study]:
    names = database.rows("SELECT study_id, study_name FROM studies ORDER BY study_id")
    studies = {key: Study(name) for key, name in names}
    query = "SELECT study_id, direction FROM study_directions ORDER BY objective"
    if "study_directions" not in database.tables:  # before 2.4
        query = "SELECT study_id, direction FROM studies"
    for key, direction in database.rows(query):
        if key in studies:
            studies[key].maximize.append(MAXIMIZE.get(direction))
    return studies


def _trials(database: Database, studies: dict[int, Study]) -> dict[int, Trial]:
    trials = {}
    query = """SELECT trial_id, study_id, number, state, datetime_start, datetime_complete
        FROM trials ORDER BY trial_id"""
    for key, study, number, state, start, end in database.rows(query):
        if study in studies:
            trials[key] = Trial(number, state, start and str(start), end and str(end))
            studies[study].trials.append(trials[key])
    return trials


def _add_values(database: Database, trials: dict[int, Trial], curves: bool) -> None:
    if "objective" in database.columns("trial_values"):
        values = _typed(database, "trial_values", "objective", "value")
        steps = "trial_intermediate_values", "step", "intermediate_value"
    else:  # before 2.4
        values = _typed(database, "trials", "0", "value")
        steps = "trial_values", "step", "value"
    for key, objective, value, kind in values:
        if key in trials:
            trials[key].values[objective] = _NOT_FINITE.get(kind, value)
    for key, step, value, kind in _typed(database, *steps) if curves else ():
        if key in trials:
            trials[key].intermediate[step] = _NOT_FINITE.get(kind, value)


def _typed(database: Database, table: str, index: str, value: str) -> Iterable[Any]:
    """From version 3, an infinity is a NULL with its sign in the next column."""
    kind = f"{value}_type" if f"{value}_type" in database.columns(table) else "NULL"
    return database.rows(f"SELECT trial_id, {index}, {value}, {kind} FROM {table}")
