"""Running an objective once, on parameters that depend only on its slot."""

import hashlib
import json
import math
from collections.abc import Callable
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.runner.ledger import ATTEMPT, Ledger, marks, slot_of
from modalhpo.runner.liveness import beating

Objective = Callable[[optuna.Trial], float]
Catch = tuple[type[Exception], ...]


class _SlotSampler(optuna.samplers.RandomSampler):
    """Seeds each draw apart, so that neither workers nor interruptions can change it."""

    def __init__(self, ledger: Ledger, attempt: FrozenTrial) -> None:
        super().__init__()
        self._ledger = ledger
        self._key = [marks(attempt)[ATTEMPT]["entropy"], ledger.method, slot_of(attempt)]

    def seed(self, *purpose: str) -> int:
        digest = hashlib.sha256(json.dumps([*self._key, *purpose]).encode()).digest()
        return int.from_bytes(digest[:4])

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        self._ledger.require_ranges({param_name: param_distribution})
        sampler = optuna.samplers.RandomSampler(self.seed("parameter", param_name))
        return sampler.sample_independent(study, trial, param_name, param_distribution)


def run_attempt(
    ledger: Ledger, attempt: FrozenTrial, objective: Objective, catch: Catch, patience: float
) -> None:
    """An exception that is not caught leaves no outcome: a bug must not count against a method."""
    try:
        ledger.study.sampler = sampler = _SlotSampler(ledger, attempt)
        trial = optuna.Trial(ledger.study, attempt._trial_id)
        trial.set_user_attr("group", slot_of(attempt) // ledger.design.trials)
        trial.set_user_attr("seed", sampler.seed("training") // 2)  # some libraries want an int32
        with beating(ledger.storage, attempt, patience):
            outcome = _outcome(ledger.method, objective, trial, catch)
        ledger.require_ranges(trial.distributions)
    except optuna.exceptions.UpdateFinishedTrialError:
        if ledger.is_running(attempt):  # so it is no takeover, but the objective's own error
            ledger.abandon(attempt)
            raise
    except BaseException:
        ledger.abandon(attempt)
        raise
    else:
        ledger.finish(attempt, outcome)


def _outcome(method: str, objective: Objective, trial: optuna.Trial, catch: Catch) -> float | str:
    try:
        value: Any = objective(trial)
    except optuna.TrialPruned:
        return "TrialPruned"
    except (InputError, optuna.exceptions.OptunaError):  # no fault of the method's
        raise
    except catch as error:
        return type(error).__name__
    except Exception as error:
        error.add_note(
            f"This trial of {quoted(method)} is not counted, and runs again on resuming. "
            f"To count such trials as failed, pass catch={type(error).__name__}."
        )
        raise
    try:
        score = float(value)
    except (TypeError, ValueError):
        message = f"the objective of {quoted(method)} returned {quoted(repr(value))}"
        raise InputError("bad-score", message, hint="return one number, or NaN to fail") from None
    return "NaN" if math.isnan(score) else score
