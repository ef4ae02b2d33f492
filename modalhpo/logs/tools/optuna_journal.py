"""Optuna's journal file, replayed as Optuna replays it."""

from collections import Counter
from typing import Any

from modalhpo.logs.contents import MOST_ROWS, File
from modalhpo.logs.json_text import objects_by_line
from modalhpo.logs.log import Log, setting_aside
from modalhpo.logs.tools.optuna_records import Study, Trial, as_log

_STATES = {0: "RUNNING", 1: "COMPLETE", 2: "PRUNED", 3: "FAIL", 4: "WAITING"}
_MAXIMIZE = {0: None, 1: False, 2: True}
_CREATE_STUDY, _DELETE_STUDY, _STUDY_USER, _STUDY_SYSTEM, _CREATE_TRIAL = range(5)
_PARAM, _STATE, _INTERMEDIATE, _TRIAL_USER, _TRIAL_SYSTEM, _DISCARD = range(5, 11)
_LINES_PER_TRIAL = 3  # at the least: its creation, a parameter and its result


def read(file: File, curves: bool) -> list[Log]:
    journal, most = _Journal(), _LINES_PER_TRIAL * MOST_ROWS
    set_aside: Counter[str] = Counter()
    for number, operation in objects_by_line(file.contents, file, set_aside, most):
        try:
            journal.apply(operation)
        except KeyError as error:
            raise ValueError(f"line {number} has no known {error}") from error
    logs = [as_log(s, str(file), "Optuna journal", curves) for s in journal.studies.values()]
    return setting_aside(logs, set_aside)


class _Journal:
    """Ids are implicit: studies and trials are counted as they are created."""

    def __init__(self) -> None:
        self.studies: dict[int, Study] = {}
        self._names: set[str] = set()
        self._created = 0
        self._trials: dict[int, Trial] = {}

    def apply(self, operation: dict[str, Any]) -> None:
        code = operation["op_code"]
        if code not in range(_DISCARD + 1):
            raise KeyError("op_code")
        if code == _CREATE_STUDY:
            self._create_study(operation)
        elif code <= _CREATE_TRIAL:
            if operation["study_id"] in self.studies:
                self._change_study(code, operation)
        elif code != _DISCARD:
            trial = self._trials.get(operation["trial_id"])
            if trial and trial.state in ("RUNNING", "WAITING"):
                _change_trial(trial, code, operation)

    def _create_study(self, operation: dict[str, Any]) -> None:
        if (name := operation["study_name"]) not in self._names:
            self._names.add(name)
            directions = [_MAXIMIZE[direction] for direction in operation["directions"]]
            self.studies[self._created] = Study(str(name), directions)
            self._created += 1

    def _change_study(self, code: int, operation: dict[str, Any]) -> None:
        study = self.studies[operation["study_id"]]
        if code == _DELETE_STUDY:
            self._names.remove(self.studies.pop(operation["study_id"]).name)
        elif code == _STUDY_USER:
            study.user |= operation["user_attr"]
        elif code == _STUDY_SYSTEM:
            study.system |= operation["system_attr"]
        else:
            study.trials.append(_whole_trial(len(study.trials), operation))
            self._trials[len(self._trials)] = study.trials[-1]


def _whole_trial(number: int, operation: dict[str, Any]) -> Trial:
    get = operation.get
    trial = Trial(
        number,
        _STATES[get("state", 0)],
        get("datetime_start"),
        get("datetime_complete"),
        dict(enumerate(get("values") or [get("value")])),
        user=dict(get("user_attrs", {})),
        system=dict(get("system_attrs", {})),
        intermediate={int(step): value for step, value in get("intermediate_values", {}).items()},
    )
    for name, internal in get("params", {}).items():
        trial.set_param(name, internal, operation["distributions"][name])
    return trial


def _change_trial(trial: Trial, code: int, operation: dict[str, Any]) -> None:
    if code == _PARAM:
        name, internal = operation["param_name"], operation["param_value_internal"]
        trial.set_param(name, internal, operation["distribution"])
    elif code == _STATE:
        if trial.state == "WAITING":
            trial.start = operation.get("datetime_start", trial.start)
        trial.state, trial.end = _STATES[operation["state"]], operation.get("datetime_complete")
        if operation["values"] is not None:
            trial.values = dict(enumerate(operation["values"]))
    elif code == _INTERMEDIATE:
        trial.intermediate[operation["step"]] = operation["intermediate_value"]
    elif code == _TRIAL_USER:
        trial.user |= operation["user_attr"]
    else:
        trial.system |= operation["system_attr"]
