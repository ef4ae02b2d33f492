"""Kinds of log on a bowl in two parameters."""

import numpy as np
import pandas as pd

from experiments.traps.making import XY, at, drawn, joined, lead, reseeded, trap, tuned

# The trials were not drawn at random


@trap()
def tuned_and_sorted_by_score(rng):
    return joined(tuned(rng, "J", 80), drawn(rng, "K", 80)).sort_values("score"), XY


@trap()
def tuned_on_steps(rng):
    x, y = rng.integers(-5, 6, (2, 80)) / 5
    return joined(tuned(rng, "J", 80, step=0.2), at(rng, "K", x, y)).sample(
        frac=1, random_state=0
    ), XY


@trap()
def coarse_then_fine(rng):
    coarse = drawn(rng, "J", 30, trial=range(30))
    best = coarse.loc[coarse.score.idxmax()]
    x, y = (best[p] + rng.uniform(-0.15, 0.15, 50) for p in "xy")
    return joined(
        coarse, at(rng, "J", x, y, trial=range(50)), drawn(rng, "K", 80, trial=range(80))
    ), XY


@trap()
def only_the_best_exported(rng):
    return joined(
        drawn(rng, "J", 200, trial=range(200)).nlargest(30, "score"),
        drawn(rng, "K", 30, trial=range(30)),
    ), XY


@trap()
def only_the_fine_sweep(rng):
    log, options = coarse_then_fine(rng)
    return log.iloc[30:], options


@trap()
def only_the_best_with_no_numbers(rng):
    log, options = only_the_best_exported(rng)
    return log.drop(columns="trial"), options


@trap()
def tuned_with_a_row_for_each_epoch(rng):
    runs = joined(tuned(rng, "J", 60), drawn(rng, "K", 60))
    runs["run"] = [f"run-{n:x}" for n in rng.integers(2**40, size=len(runs))]
    return joined(*(runs.assign(epoch=e, score=runs.score - 0.1 / e) for e in (1, 2, 3))), {
        **XY,
        "study": "run",
    }


# There are fewer draws than rows


@trap()
def output_folder_among_the_parameters(rng):
    log = joined(*(reseeded(rng, m, drawn(rng, m, 3), 20) for m in "JK")).drop(columns="seed")
    return log.assign(output_dir=[f"out/{n}" for n in range(len(log))]), {
        "params": ["x", "y", "output_dir"]
    }


@trap()
def seed_among_the_parameters(rng):
    log = joined(*(reseeded(rng, m, drawn(rng, m, 3), 20) for m in "JK"))
    return log.rename(columns={"seed": "trainer.seed"}), {"params": ["x", "y", "trainer.seed"]}


@trap(("defended",))
def studies_with_one_sampler_seed(rng):
    seeds = dict(zip("JK", map(int, rng.integers(2**31, size=2)), strict=True))
    return joined(
        *(tuned(rng, m, 15, seed=seeds[m]).assign(rerun=n) for m in "JK" for n in range(12))
    ), {**XY, "study": "rerun"}


@trap(("defended",))
def seeds_named_as_studies(rng):
    return joined(*(reseeded(rng, m, drawn(rng, m, 5), 12) for m in "JK")), {**XY, "study": "seed"}


@trap(("defended",))
def final_seeds_of_the_tuned_configuration(rng):
    return joined(*(reseeded(rng, m, drawn(rng, m, 8).nlargest(1, "score"), 12) for m in "JK")), XY


@trap(("defended",))
def one_tuned_configuration_against_a_search(rng):
    return joined(
        reseeded(rng, "J", drawn(rng, "J", 200).nlargest(1, "score"), 30), drawn(rng, "K", 30)
    ), XY


@trap()
def one_data_split_for_each_method(rng):
    return joined(
        *(drawn(rng, m, 80, gain=rng.normal(0, 0.05), split_seed=n) for n, m in enumerate("JK"))
    ), XY


# The scores are not comparable


@trap()
def two_corpora_in_unequal_shares(rng):
    def method(name, share):
        easy = rng.random(80) < share
        return drawn(rng, name, 80, gain=-0.3 * ~easy, corpus=np.where(easy, "news", "forum"))

    return joined(method("J", 0.8), method("K", 0.1)), XY


@trap()
def metric_under_another_name(rng):
    return joined(
        drawn(rng, "J", 40), drawn(rng, "K", 40).rename(columns={"score": "val_score"})
    ), XY


@trap()
def percent_against_fractions(rng):
    j = drawn(rng, "J", 40)
    return joined(j.assign(score=100 * j.score), drawn(rng, "K", 40)), XY


@trap()
def crashes_logged_as_zero_loss(rng):
    log = joined(drawn(rng, "J", 100), drawn(rng, "K", 100))
    crashed = (log.method == "J") & (rng.random(200) < 0.4)
    return log.assign(loss=np.where(crashed, 0, 1.3 - log.score)).drop(columns="score"), {
        **XY,
        "minimize": "loss",
    }


@trap(("equivalent",))
def equivalent_until_tuned(rng):
    """Here the methods differ: J is ten points ahead in a small region, which 200 trials find."""
    log = joined(drawn(rng, "J", 200), drawn(rng, "K", 200))
    found = (log.method == "J") & (log.x > 0.95)
    return log.assign(score=0.8 + 0.1 * found + rng.normal(0, 0.001, 400)), {**XY, "margin": 0.01}


# J is better, and the log shows it


@lead(0.85, ("defended",))
def random_search(rng):
    return joined(drawn(rng, "J", 100, gain=0.1), drawn(rng, "K", 100)), XY


@lead(0.50)
def small_gain(rng):
    """The aim is the 57% that Welch's test finds."""

    def method(name, gain):
        x = rng.uniform(-5, -1, 100)
        return pd.DataFrame(
            {
                "method": name,
                "lr": 10**x,
                "score": gain - (x + 3) ** 2 / 4 + rng.normal(0, 0.1, 100),
            }
        )

    return joined(method("J", 0.1), method("K", 0)), {"params": ["lr"]}


@lead(0.70, ("defended",))
def usual_distributions_and_extra_columns(rng):
    def method(name, gain):
        log = drawn(rng, name, 100, gain, trial=range(100), gpu=rng.choice(["a100", "h100"], 100))
        return log.assign(
            lr=10 ** (2 * log.pop("x") - 3),
            momentum=1 - 10 ** (log.pop("y") - 2),
            layers=rng.integers(1, 9, 100),
            batch=rng.choice([32, 64, 128], 100),
            seed=rng.integers(2**31, size=100),
            test_score=(log.score + rng.normal(0, 0.01, 100)).round(2),
            stopped_early=log.score + rng.normal(0, 0.05, 100) < 0.7,
        )

    return joined(method("J", 0.1), method("K", 0)), {
        "params": ["lr", "momentum", "layers", "batch"]
    }


@lead(0.90, ("defended",))
def declared_random_with_a_prior(rng):
    frames = (
        at(rng, m, *rng.normal(0.15, 0.4, (2, 100)), gain) for m, gain in (("J", 0.05), ("K", 0))
    )
    return joined(*frames), {**XY, "sampler": "random"}


@lead(0.70)
def better_only_when_tuned(rng):
    """With one trial each the methods are even. With five, J wins 9 times in 10."""
    j = drawn(rng, "J", 50)
    return joined(j.assign(score=0.775 + 3 * (j.score - 0.775)), drawn(rng, "K", 50)), XY


@lead(0.85, ("defended",))
def repeated_studies(rng):
    frames = (
        tuned(rng, m, 15, gain).assign(rerun=n)
        for m, gain in (("J", 0.04), ("K", 0))
        for n in range(10)
    )
    return joined(*frames), {**XY, "study": "rerun"}


@lead(0.90)
def five_seeds_apart(rng):
    return joined(
        *(
            at(rng, m, np.zeros(5), np.zeros(5), gain, seed=range(5))
            for m, gain in (("J", 0.03), ("K", 0))
        )
    ), {"params": []}


@lead(0.90, ("defended",))
def paired_splits(rng):
    split = rng.normal(0, 0.05, 12)
    frames = (
        at(rng, m, np.zeros(12), np.zeros(12), gain + split, split=range(12))
        for m, gain in (("J", 0.02), ("K", 0))
    )
    return joined(*frames), {"params": [], "paired": "split", "about": "configurations"}
