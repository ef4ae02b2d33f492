"""The audit on honest random searches: its false winners, refusals, power and intervals."""

import argparse

import numpy as np

import modalhpo
from experiments.common import print_table
from experiments.searches import OPTIONS, searched

_GROUPS = 400_000
"""Simulated to find the true median difference."""


def true_effect(gain: float, trials: int) -> float:
    log = searched(gain, trials=_GROUPS * trials)(np.random.default_rng(0))
    ours, theirs = log["score"].to_numpy().reshape(2, _GROUPS, trials).max(axis=2)
    return float(np.median(ours - theirs))


def row(gain: float, size: int, runs: int) -> list[str]:
    logs = (
        searched(gain, trials=size)(np.random.default_rng([size, seed])) for seed in range(runs)
    )
    pairs = [modalhpo.audit(log, **OPTIONS).pairs[0] for log in logs]
    truths = {trials: true_effect(gain, trials) for trials in {pair.trials for pair in pairs}}
    won = covered = 0
    for pair in pairs:
        won += pair.verdict in ("defended", "fragile", "deceptive") and (
            not gain or pair.leader == "J"
        )
        truth, effect = truths[pair.trials] * (1 if pair.leader == "J" else -1), pair.effect
        covered += (effect.low is None or effect.low <= truth) and (
            effect.high is None or truth <= effect.high
        )
    refused = sum(pair.reason == "adaptive" for pair in pairs)
    return [f"{gain:g}", str(size), *(f"{count / runs:.1%}" for count in (won, refused, covered))]


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.levels", description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="for each row")
    runs = parser.parse_args().runs
    cases = [(0, 6), (0, 15), (0, 40), (0, 100), (0.1, 100), (0.3, 40)]
    header = ["Gain", "Trials each", "A winner", "Taken for a tuner's", "Interval holds the truth"]
    print_table(header, (row(gain, size, runs) for gain, size in cases))


if __name__ == "__main__":
    main()
