"""Optuna's SQLite storage, from version 2 on."""

import json
import math
from collections.abc import Iterable
from sqlite3 import Connection
from typing import Any

from modalhpo.logs.contents import File
from modalhpo.logs.database import columns_in, limit_table, opened, tables_of
from modalhpo.logs.log import Log
from modalhpo.logs.tools.optuna_ranges import Range, chosen, stored_choices, stored_range
from modalhpo.logs.tools.optuna_records import MAXIMIZE, Study, Trial, as_log

_NOT_FINITE = {"INF_POS": math.inf, "INF_NEG": -math.inf}


def read(file: File, curves: bool) -> list[Log]:
    with opened(file) as database:
        limit_table(database, "trials", file)
        studies = _studies(database)
        trials = _trials(database, studies)
        _add_values(database, trials, curves)
        usual_ranges = _add_params(database, trials)
        for study in studies.values():
            study.usual_ranges = usual_ranges
        for kind, owners in (("study", studies), ("trial", trials)):
            for side in ("user", "system"):
                query = f'SELECT {kind}_id, "key", value_json FROM {kind}_{side}_attributes'
                for owner, key, value in database.execute(query):
                    if owner in owners:
                        getattr(owners[owner], side)[key] = json.loads(value)
    return [as_log(study, str(file), "Optuna database", curves) for study in studies.values()]


def _studies(database: Connection) -> dict[int, Study]:
    names = database.execute("SELECT study_id, study_name FROM studies")
    studies = {key: Study(name) for key, name in names}
    query = "SELECT study_id, direction FROM study_directions ORDER BY objective"
    if "study_directions" not in tables_of(database):  # before 2.4
        query = "SELECT study_id, direction FROM studies"
    for key, direction in database.execute(query):
        if key in studies:
            studies[key].maximize.append(MAXIMIZE.get(direction))
    return studies


def _trials(database: Connection, studies: dict[int, Study]) -> dict[int, Trial]:
    trials = {}
    query = """SELECT trial_id, study_id, number, state, datetime_start, datetime_complete
        FROM trials ORDER BY trial_id"""
    for key, study, *fields in database.execute(query):
        if study in studies:
            trials[key] = Trial(*fields)
            studies[study].trials.append(trials[key])
    return trials


def _add_values(database: Connection, trials: dict[int, Trial], curves: bool) -> None:
    if "objective" in columns_in(database, "trial_values"):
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


def _typed(database: Connection, table: str, index: str, value: str) -> Iterable[Any]:
    """From version 3, an infinity is a NULL with its sign in the next column."""
    kind = f"{value}_type" if f"{value}_type" in columns_in(database, table) else "NULL"
    return database.execute(f"SELECT trial_id, {index}, {value}, {kind} FROM {table}")


def _add_params(database: Connection, trials: dict[int, Trial]) -> dict[str, Range]:
    """Returns the first range of each name. For speed, a trial notes only those that differ."""
    first: dict[str, tuple[str, list[Any] | None]] = {}
    query = "SELECT trial_id, param_name, param_value, distribution_json FROM trial_params"
    for key, name, value, distribution in database.execute(query):
        if (trial := trials.get(key)) is None:
            continue
        if name not in first:
            first[name] = distribution, stored_choices(distribution)
        usual, choices = first[name]
        if distribution != usual:
            trial.ranges[name], choices = stored_range(distribution), stored_choices(distribution)
        trial.params[name] = value if choices is None else chosen(value, choices)
    return {name: stored_range(usual) for name, (usual, _) in first.items()}
