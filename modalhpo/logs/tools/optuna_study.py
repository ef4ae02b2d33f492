"""An Optuna `Study` in Python, on any storage."""

from typing import Any

import numpy as np

from modalhpo.base.text import quoted
from modalhpo.logs.contents import limit_rows
from modalhpo.logs.log import Log
from modalhpo.logs.tools.optuna_ranges import range_of
from modalhpo.logs.tools.optuna_records import MAXIMIZE, Study, Trial, as_log


def read(study: Any, curves: bool) -> list[Log]:
    source = f"study {quoted(study.study_name)}"
    frozen = study.get_trials(deepcopy=False)
    limit_rows(source, len(frozen))
    recorded = Study(
        study.study_name,
        [MAXIMIZE.get(direction.name) for direction in study.directions],
        [_trial(trial) for trial in frozen],
        study.user_attrs,
        # Optuna has no public way to the next three.
        study._storage.get_study_system_attrs(study._study_id),
        generator=_generator(study.sampler),
        startup_trials=getattr(study.sampler, "_n_startup_trials", None),
    )
    return [as_log(recorded, source, "Optuna study", curves)]


def _generator(sampler: Any) -> np.random.RandomState | None:
    """That of a `RandomSampler`, or of the one that a tuner keeps for its start-up trials."""
    inner = (getattr(sampler, name, None) for name in ("_random_sampler", "_independent_sampler"))
    generator = getattr(next(filter(None, inner), sampler), "_rng", None)
    generator = getattr(generator, "_rng", generator)  # newer versions make it on first use
    return generator if isinstance(generator, np.random.RandomState) else None


def _trial(trial: Any) -> Trial:
    start, end = (t and t.isoformat() for t in (trial.datetime_start, trial.datetime_complete))
    return Trial(
        trial.number,
        trial.state.name,
        start,
        end,
        dict(enumerate(trial.values or ())),
        trial.params,
        trial.user_attrs,
        trial.system_attrs,
        trial.intermediate_values,
        {name: range_of(type(it).__name__, vars(it)) for name, it in trial.distributions.items()},
    )
