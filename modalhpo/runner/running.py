"""A whole run: its studies, this process's share of the trials, and the conclusions."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from optuna.storages import BaseStorage

from modalhpo.base.errors import InputError
from modalhpo.runner.attempts import Objective
from modalhpo.runner.conclusions import DefendedRun, compare
from modalhpo.runner.design import Request, design_of
from modalhpo.runner.ledger import Ledger
from modalhpo.runner.studies import method_studies, open_storage, stored_plan
from modalhpo.runner.worker import Worker

Progress = Callable[[int, int], None]


def run(
    request: Request,
    objectives: Mapping[str, Objective],
    storage: str | BaseStorage | None,
    study_name: str,
    catch: type[Exception] | Sequence[type[Exception]],
    patience: float,
    progress: bool | Progress,
) -> DefendedRun:
    caught = tuple(catch) if isinstance(catch, Sequence) else (catch,)
    if not all(isinstance(kind, type) and issubclass(kind, Exception) for kind in caught):
        raise InputError("bad-option", "catch takes subclasses of Exception, such as ValueError")
    if not (isinstance(patience, int | float) and 0 < patience < math.inf):
        raise InputError("bad-option", "patience must be a positive number of seconds")
    opened = open_storage(storage)
    design = design_of(request, stored_plan(opened, study_name))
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
