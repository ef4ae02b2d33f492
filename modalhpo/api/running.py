"""`modalhpo.run_defended`, which has no command."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from modalhpo.api.display import Printed
from modalhpo.api.plan import Plan
from modalhpo.base.amounts import Amount, Share
from modalhpo.report.defended_runs import as_text
from modalhpo.runner import conclusions
from modalhpo.runner.design import read_request

if TYPE_CHECKING:
    from optuna import Trial
    from optuna.storages import BaseStorage


class DefendedRun(Printed, conclusions.DefendedRun):
    __repr__ = as_text


def run_defended(
    objectives: "Mapping[str, Callable[[Trial], float]]",
    *,
    direction: str,
    trials: int,
    ratio: Amount,
    budget: Amount,
    demon: str = "reruns",
    chance: Share | None = None,
    power: Share | None = None,
    margin: Amount = 0,
    seed: int | None = None,
    storage: "str | BaseStorage | None" = None,
    study_name: str = "defended",
    catch: type[Exception] | Sequence[type[Exception]] = (),
    patience: float = 60,
    progress: bool | Callable[[int, int], None] = True,
) -> DefendedRun:
    """Plans a defended comparison, runs it on Optuna, and concludes or abstains.

    `objectives` has an Optuna objective for each method. A group gives each method `trials`
    random trials. `ratio` bounds how far the densities of two allowed search spaces for one method
    differ, and `budget` is the trials that a deceiver may spend on one pair of methods. `demon`,
    `chance` and `power` are as for `plan`.

    With a `storage`, the same call resumes the run, or joins it from another process. A trial
    fails if it returns NaN or raises one of `catch`. One whose worker is silent for `patience`
    seconds is run again. `progress` may be a function of the trials done and planned.
    """
    if find_spec("optuna") is None:
        raise ModuleNotFoundError("run_defended needs Optuna: pip install optuna", name="optuna")
    from modalhpo.runner.running import run

    request = read_request(
        objectives, direction, trials, ratio, budget, demon, chance, power, margin, seed
    )
    found = run(request, objectives, storage, study_name, catch, patience, progress)
    return DefendedRun.of(found, design=replace(found.design, plan=Plan.of(found.design.plan)))
