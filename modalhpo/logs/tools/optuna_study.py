"""An Optuna `Study` in Python, on any storage."""

import math
from typing import Any

from modalhpo.base.text import quoted
from modalhpo.logs.contents import limit_rows
from modalhpo.logs.log import Log
from modalhpo.logs.tools.optuna_ranges import range_of
from modalhpo.logs.tools.optuna_records import MAXIMIZE, Study, Trial, as_log

_INDEPENDENT = ("RandomSampler", "QMCSampler", "GridSampler", "BruteForceSampler")


def read(study: Any, curves: bool) -> list[Log]:
    source = f"study {quoted(study.study_name)}"
    frozen = study.get_trials(deepcopy=False)
    limit_rows(source, len(frozen))
    recorded = Study(
        study.study_name,
        [MAXIMIZE.get(direction.name) for direction in study.directions],
        [_trial(trial) for trial in frozen],
        study.user_attrs,
        {"study:metric_names": getattr(study, "metric_names", None)},
        random_trials=_random_trials(study),
    )
    return [as_log(recorded, source, "Optuna study", curves)]


def _random_trials(study: Any) -> float | None:
    """A study loaded from a storage has the default sampler, whichever one ran it."""
    name = type(study.sampler).__name__
    if name in _INDEPENDENT:
        return math.inf
    was_run_here = type(getattr(study, "_storage", None)).__name__ == "InMemoryStorage"
    return getattr(study.sampler, "_n_startup_trials", 0) if was_run_here else None


def _trial(trial: Any) -> Trial:
    start, end = (t and t.isoformat() for t in (trial.datetime_start, trial.datetime_complete))
    # Optuna has deprecated the public name, and warns when it is used.
    system = trial._system_attrs if hasattr(trial, "_system_attrs") else trial.system_attrs
    return Trial(
        trial.number,
        trial.state.name,
        start,
        end,
        dict(enumerate(trial.values or ())),
        trial.params,
        trial.user_attrs,
        system,
        trial.intermediate_values,
        {name: range_of(type(it).__name__, vars(it)) for name, it in trial.distributions.items()},
    )
