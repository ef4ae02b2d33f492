"""How many groups a run takes, and how often it errs, beside a fixed design and a repeated t-test.

A trial's score is normal, and J's are shifted so that J wins a known share of the groups.
"""

import argparse
import math
import random
import time
from collections.abc import Iterator

import numpy as np
from scipy import stats

import modalhpo
from experiments.common import print_table

MOST_GROUPS = 100
# With two trials in a group, this ratio lets both sides have the chance 0.595, as 90% overlap does.
FIXED = {"ratio": "1.212", "chance": 0.8, "power": 0.95, "budget": 2 * 56 * 20}

Verdict = tuple[str | None, int]
"""The winner, and the groups that it took."""


def shift_for(share: float) -> float:
    return math.sqrt(2) * stats.norm.ppf(share)


def run(share: float, seed: int, workers: int = 1, **options: object) -> Verdict:
    def objective(name: str, shift: float):
        def train(trial) -> float:
            score = random.Random(f"{name} {trial.user_attrs['seed']}").gauss(shift, 1)
            if workers > 1:  # J's good trials end first, and K's bad ones
                time.sleep(0.002 * ((score > 0) == (name == "K")))
            return score

        return train

    objectives = {"J": objective("J", shift_for(share)), "K": objective("K", 0)}
    result = modalhpo.run_defended(
        objectives, direction="maximize", seed=seed, workers=workers, progress=False, **options
    )
    return result.winner, result.groups


def t_test(share: float, seed: int) -> Verdict:
    """Paired and two-sided at 5%, after every group from the third."""
    leads = np.random.default_rng(seed).normal(shift_for(share), math.sqrt(2), MOST_GROUPS)
    for groups in range(3, MOST_GROUPS + 1):
        t = leads[:groups].mean() / leads[:groups].std(ddof=1) * math.sqrt(groups)
        if 2 * stats.t.sf(abs(t), groups - 1) < 0.05:
            return "J" if t > 0 else "K", groups
    return None, MOST_GROUPS


def rows(runs: int) -> Iterator[list[str]]:
    judges = {
        "`run_defended`": run,
        "With 4 workers": lambda share, seed: run(share, seed, 4),
        "Fixed design": lambda share, seed: run(share, seed, **FIXED),
        "t-test after every group": t_test,
    }
    for name, judge in judges.items():
        cells = [name]
        for share, counted in ((0.5, ("J", "K")), (0.8, ("J",)), (0.9, ("J",))):
            winners, groups = zip(*(judge(share, seed) for seed in range(runs)), strict=True)
            cells += [f"{sum(w in counted for w in winners) / runs:.1%}", f"{np.mean(groups):.1f}"]
        yield cells


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.stopping_early", description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="for each cell")
    header = ["Equal: a winner", "Groups", "80%: found", "Groups", "90%: found", "Groups"]
    print_table(["", *header], rows(parser.parse_args().runs))


if __name__ == "__main__":
    main()
