"""What the runner adds to a trial on SQLite, beside Optuna's own loop on the same objective."""

import time
from collections.abc import Iterator
from pathlib import Path

import optuna

import modalhpo
from benchmarks.measure import Row, Timing

TRIALS = 10


def rows(scratch: Path, data: Path | None) -> Iterator[Row]:
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    for params in (1, 5):
        starts: list[float] = []

        def objective(trial, params=params, starts=starts):
            starts.append(time.perf_counter())
            return sum(trial.suggest_float(f"x{at}", 0, 1) for at in range(params))

        def pace(starts=starts) -> Timing[None]:
            seconds = (starts[-1] - starts[0]) / (len(starts) - 1)
            starts.clear()
            return Timing(seconds, None)

        ours, theirs = (f"sqlite:///{scratch}/{name}{params}.db" for name in ("ours", "theirs"))
        objectives = dict.fromkeys("JK", objective)
        modalhpo.run_defended(
            objectives, direction="maximize", trials=TRIALS, max_groups=30, storage=ours, seed=0
        )
        count, own = len(starts), pace()
        study = optuna.create_study(storage=theirs, sampler=optuna.samplers.RandomSampler(0))
        study.optimize(objective, count)
        job = f"A trial of `run_defended` on SQLite, with {params} of its parameters to draw"
        yield Row(job, own, "Optuna's `optimize`", pace(), f"mean of {count} trials")
