"""One method tuned by TPE against itself tuned at random: how often is a winner declared?"""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial

import numpy as np
import optuna
from optuna.samplers import RandomSampler, TPESampler

import modalhpo

WINS = ("defended", "fragile", "deceptive")
"""The verdicts that say that a lead is established."""


def tuned(sampler: Callable, seed: int, trials: int, lead: float = 0.0) -> optuna.Study:
    """A search for the top of a bowl, with noise in each score."""
    noise = np.random.default_rng(seed)

    def accuracy(trial: optuna.Trial) -> float:
        x, y = trial.suggest_float("x", -1, 1), trial.suggest_float("y", -1, 1)
        return 0.9 + lead - 0.2 * ((x - 0.3) ** 2 + y**2) + noise.normal(0, 0.005)

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=sampler(seed=seed))
    study.optimize(accuracy, trials)
    return study


def verdict(source: object, **options: object) -> str:
    (pair,) = modalhpo.audit(source, **options).to_dict()["pairs"]
    return pair["verdict"]


def against_itself(seed: int, trials: int) -> dict[str, str]:
    """The verdict on one pair of studies, as less and less of them is recorded."""
    studies = {
        "TPE": tuned(TPESampler, 2 * seed, trials),
        "random": tuned(RandomSampler, 2 * seed + 1, trials),
    }

    def keeping(*columns: str) -> dict[str, object]:
        frames = {name: study.trials_dataframe() for name, study in studies.items()}
        return {name: frame[[*columns, "params_x", "params_y"]] for name, frame in frames.items()}

    options = {"maximize": "value", "params": "x,y"}
    return {
        "the sampler": verdict(studies),
        "only the order": verdict(keeping("number", "state", "value"), **options),
        "neither": verdict(keeping("value"), **options),
    }


def unmarked(seed: int, trials: int) -> tuple[bool, bool]:
    """With TPE as Optuna 2 to 4 run it: whether there is a winner, and whether the random search is
    taken for a tuned one."""
    samplers = {
        "TPE": partial(TPESampler, multivariate=False, constant_liar=False),
        "random": RandomSampler,
    }
    columns = "number", "value", "params", "state"
    logs = {
        name: tuned(sampler, 2 * seed + at, trials).trials_dataframe(columns)
        for at, (name, sampler) in enumerate(samplers.items())
    }
    result = modalhpo.audit(logs, maximize="value")
    return result.pairs[0].verdict in WINS, not result.searches["random"].draws.count


def over_studies(seed: int, studies: int, trials: int, lead: float) -> str:
    """The verdict when each method has several TPE studies, and each study is one draw."""
    seeds = iter(range(2 * studies * seed, 2 * studies * (seed + 1)))
    logs = {
        name: [tuned(TPESampler, next(seeds), trials, gain) for _ in range(studies)]
        for name, gain in (("J", lead), ("K", 0.0))
    }
    return verdict(logs, study="study")


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.adaptive_tuners", description=__doc__)
    parser.add_argument("--runs", type=int, default=100)
    runs = parser.parse_args().runs
    wins: Counter[str] = Counter()
    for seed in range(runs):
        wins.update({kept: found in WINS for kept, found in against_itself(seed, 100).items()})
    print("| The log records | Runs with a winner |\n|---|--:|")
    for kept, count in wins.items():
        print(f"| {kept} | {count} of {runs} |")
    print("\n| Trials each | Runs with a winner | Random searches refused |\n|---|--:|--:|")
    for trials in (25, 30, 39):
        counts = np.sum([unmarked(seed, trials) for seed in range(3 * runs)], axis=0)
        print(f"| {trials} | {' | '.join(f'{count} of {3 * runs}' for count in counts)} |")
    print("\n| True lead, with 15 TPE studies of 20 trials each | Runs with a winner |\n|---|--:|")
    for lead in (0.0, 0.03):
        verdicts = [over_studies(seed, 15, 20, lead) for seed in range(runs // 5)]
        print(f"| {lead} | {sum(found in WINS for found in verdicts)} of {len(verdicts)} |")


if __name__ == "__main__":
    main()
