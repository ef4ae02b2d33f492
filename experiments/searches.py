"""Simulated searches of two methods, J and K, on one task whose truth is known."""

from collections.abc import Callable

import numpy as np
import polars as pl

OPTIONS = {"method": "method", "maximize": "score", "params": "log_lr"}
Scenario = Callable[[np.random.Generator], pl.DataFrame]


def scored(
    random: np.random.Generator, j: np.ndarray, k: np.ndarray, gain: float = 0
) -> pl.DataFrame:
    """The log of these log10 learning rates. J scores `gain` more than K at each."""
    is_j, rate = np.repeat([True, False], [len(j), len(k)]), np.r_[j, k]
    score = gain * is_j - (rate + 3) ** 2 / 4 + random.normal(0, 0.1, len(rate))
    return pl.DataFrame({"method": np.where(is_j, "J", "K"), "log_lr": rate, "score": score})


def rates(random: np.random.Generator, count: int = 100) -> np.ndarray:
    return random.uniform(-5, -1, count)


def searched(gain: float = 0, shift: float = 0, trials: int = 100) -> Scenario:
    return lambda random: scored(random, rates(random, trials), rates(random, trials) + shift, gain)


def ties_and_failures(random: np.random.Generator) -> pl.DataFrame:
    log = searched()(random)
    coarse = np.round(log["score"].to_numpy() * 4) / 4
    return log.with_columns(score=np.where(random.random(len(log)) < 0.3, np.nan, coarse))


def shared_grid(random: np.random.Generator) -> pl.DataFrame:
    grid = np.repeat(np.linspace(-5, -1, 20), 5)
    return scored(random, grid, grid)


def same_configurations(random: np.random.Generator) -> pl.DataFrame:
    both = rates(random)
    return scored(random, both, both)


def one_bad_configuration(random: np.random.Generator) -> pl.DataFrame:
    return scored(random, rates(random), np.where(random.random(100) < 0.8, -5, rates(random)))


def one_seed_against_five(random: np.random.Generator) -> pl.DataFrame:
    return scored(random, rates(random), np.repeat(rates(random), 5))


def three_configurations(random: np.random.Generator) -> pl.DataFrame:
    return scored(random, np.repeat(rates(random, 3), 40), np.repeat(rates(random, 3), 40))


NO_GAIN: dict[str, Scenario] = {
    "Same range": searched(),
    "K's range shifted by 0.4": searched(shift=0.4),
    "K's range shifted by 1": searched(shift=1),
    "Heavy ties, and 30% of trials fail": ties_and_failures,
    "A shared grid of 20 points by 5 seeds": shared_grid,
    "The same configurations in both": same_configurations,
    "K draws one bad configuration 80% of the time": one_bad_configuration,
    "1 seed against 5": one_seed_against_five,
    "3 configurations of 40 seeds each": three_configurations,
}
GAIN: dict[str, Scenario] = {
    "Gain 0.1": searched(0.1),
    "Gain 0.3": searched(0.3),
    **{f"Gain 0.3, {n} trials each": searched(0.3, trials=n) for n in (20, 39, 40, 59, 60)},
}
BLIND: dict[str, Scenario] = {"K's range shifted by 3, past the optimum": searched(shift=3)}
