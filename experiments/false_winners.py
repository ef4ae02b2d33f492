"""How often each way of comparing two searches declares a winner, where the truth is known."""

import argparse
import warnings
from collections import Counter

import numpy as np
import polars as pl
from opda.nonparametric import EmpiricalDistribution
from scipy import stats

import modalhpo
from experiments.common import print_table
from experiments.searches import BLIND, GAIN, NO_GAIN, OPTIONS, Scenario

JUDGES = ["Best trial", "Welch", "Mann-Whitney", "opda", "`fragile` or better", "`defended`"]
FAILED = -100.0  # below any score


def winners(log: pl.DataFrame) -> tuple[list[str | None], bool]:
    """Each judge's winner, and whether the audit warns that K's best trial is at an edge."""
    result = modalhpo.audit(log, **OPTIONS)
    (pair,) = result.pairs
    scores = [log.filter(method=name)["score"] for name in "JK"]
    j, k = (s.drop_nans().to_numpy() for s in scores)  # as people do with failed trials
    welch, ranks = stats.ttest_ind(j, k, equal_var=False), stats.mannwhitneyu(j, k)
    (j_low, j_high), (k_low, k_high) = (median_best(s, pair.trials) for s in scores)
    return [
        ahead(j.max() - k.max()),
        ahead(welch.statistic * (welch.pvalue < 0.05)),
        ahead((ranks.statistic - len(j) * len(k) / 2) * (ranks.pvalue < 0.05)),
        ahead(int(j_low > k_high) - int(k_low > j_high)),
        pair.leader if pair.verdict in ("fragile", "defended") else None,
        pair.leader if pair.verdict == "defended" else None,
    ], bool(result.searches["K"].edges)


def ahead(difference: float) -> str | None:
    return "J" if difference > 0 else "K" if difference < 0 else None


def median_best(scores: pl.Series, trials: int) -> list[float]:
    """opda's default 95% band on the median of the best of so many trials."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # about ties
        low, _, high = EmpiricalDistribution.confidence_bands(
            scores.fill_nan(FAILED).to_numpy(), 0.95, n_jobs=1
        )
    return sorted(float(band.quantile_tuning_curve([trials])[0]) for band in (low, high))


def row(name: str, scenario: Scenario, counted: str, runs: int) -> list[str]:
    tally, edges = Counter[str](), 0
    for seed in range(runs):
        found, edge = winners(scenario(np.random.default_rng(seed)))
        tally.update(j for j, won in zip(JUDGES, found, strict=True) if won and won in counted)
        edges += edge
    return [name, *(f"{n / runs:.1%}" for n in (*(tally[j] for j in JUDGES), edges))]


def main() -> None:
    parser = argparse.ArgumentParser("python -m experiments.false_winners", description=__doc__)
    parser.add_argument("--runs", type=int, default=200, help="for each row")
    runs = parser.parse_args().runs
    for title, scenarios, counted in (
        ("No gain: any winner", NO_GAIN, "JK"),
        ("J is better: J wins", GAIN, "J"),
        ("No gain: any winner", BLIND, "JK"),
    ):
        rows = (row(name, scenario, counted, runs) for name, scenario in scenarios.items())
        print_table([title, *JUDGES, "Edge warning"], rows)


if __name__ == "__main__":
    main()
