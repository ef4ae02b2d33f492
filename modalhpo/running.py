"""`run_defended`, which has no command: it joins the run to its progress bar."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from modalhpo.base.amounts import Amount, Share
from modalhpo.base.errors import InputError
from modalhpo.runner.conclusions import DefendedRun, compare
from modalhpo.runner.design import design_of

if TYPE_CHECKING:
    from optuna import Trial
    from optuna.storages import BaseStorage

Progress = Callable[[int, int], None]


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
    progress: bool | Progress = True,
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
    from modalhpo.runner.ledger import Ledger
    from modalhpo.runner.studies import method_studies, open_storage
    from modalhpo.runner.worker import Worker

    caught = tuple(catch) if isinstance(catch, Sequence) else (catch,)
    if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in caught):
        raise InputError("bad-option", "catch takes subclasses of Exception, such as ValueError")
    if not (isinstance(patience, int | float) and 0 < patience < math.inf):
        raise InputError("bad-option", "patience must be a positive number of seconds")
    design = design_of(
        objectives, direction, trials, ratio, budget, demon, chance, power, margin, seed
    )
    opened = open_storage(storage)
    studies = method_studies(opened, study_name, design)
    ledgers = [Ledger(method, study, opened, design) for method, study in studies.items()]
    with _reporter(progress, sum(len(ledger.outcomes) for ledger in ledgers)) as tell:
        Worker(design, ledgers, objectives, caught, patience, tell).run()
    scores = {ledger.method: ledger.scores() for ledger in ledgers}
    ranges = {it.method: {name: _extent(r) for name, r in it.ranges.items()} for it in ledgers}
    return DefendedRun(design, compare(design, scores), scores, ranges)


@contextmanager
def _reporter(progress: bool | Progress, done_before: int) -> Iterator[Progress]:
    if callable(progress):
        yield progress
        return
    from tqdm.auto import tqdm

    # With None, tqdm draws on a terminal or in a notebook only.
    with tqdm(initial=done_before, unit="trial", disable=None if progress else True) as bar:

        def tell(done: int, planned: int) -> None:
            if bar.total != planned:
                bar.total = planned
                bar.refresh()
            bar.update(done - bar.n)

        yield tell


def _extent(distribution: Any) -> str:
    if hasattr(distribution, "choices"):
        return f"in {{{', '.join(map(str, distribution.choices))}}}"
    scale = " (log)" if distribution.log else ""
    is_usual = distribution.step is None or repr(distribution.step) == "1"
    step = "" if is_usual else f" by {distribution.step}"
    return f"from {distribution.low} to {distribution.high}{step}{scale}"
