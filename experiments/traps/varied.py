"""Kinds of log with other tuners, landscapes, sizes and column names."""

from functools import partial

import numpy as np
import optuna
import pandas as pd

from experiments.traps.making import KINDS, XY, Kind, at, drawn, joined, lead, reseeded, trap, tuned

PARAMS = {"params": ["lr", "decay", "dropout", "depth", "width", "activation"]}
WIDTHS, ACTIVATIONS = [64, 128, 256, 512], ["relu", "gelu", "tanh"]


def network(rng, units, gain=0.0):
    """The log of trials at points of the unit cube. Two of the six parameters matter most."""
    u = np.clip(np.atleast_2d(units), 0, 1 - 1e-9).T
    log = pd.DataFrame(
        {
            "lr": 10 ** (4 * u[0] - 5),
            "decay": 10 ** (4 * u[1] - 6),
            "dropout": (u[2] / 2).round(2),
            "depth": 1 + (6 * u[3]).astype(int),
            "width": np.take(WIDTHS, (4 * u[4]).astype(int)),
            "activation": np.take(ACTIVATIONS, (3 * u[5]).astype(int)),
        }
    )
    cliff = 0.4 * (u[0] > 0.85)
    mean = 0.92 - 0.5 * (u[0] - 0.6) ** 2 - 0.2 * (u[2] - 0.3) ** 2 + 0.004 * log.depth - cliff
    return log.assign(
        score=gain + mean - 0.01 * (log.activation == "tanh") + rng.normal(0, 0.005, len(log))
    )


def at_random(rng, trials, gain=0.0):
    return network(rng, rng.random((trials, 6)), gain)


def stepwise(rng, trials, propose, start=8, batch=4):
    """A search that proposes each batch from the points so far, best first."""
    points = rng.random((start, 6))
    log = network(rng, points)
    while len(points) < trials:
        more = np.clip(propose(points[np.argsort(-log.score.to_numpy())], batch), 0, 1)
        points, log = np.vstack([points, more]), joined(log, network(rng, more))
    return log.head(trials)


def climbing(rng, trials):
    return stepwise(rng, trials, lambda best, n: best[0] + rng.normal(0, 0.12, (n, 6)))


def evolving(rng, trials):
    def children(best, n):
        parents = best[rng.integers(8, size=(n, 6)), np.arange(6)]
        return np.where(
            rng.random((n, 6)) < 0.2, rng.random((n, 6)), parents + rng.normal(0, 0.03, (n, 6))
        )

    return stepwise(rng, trials, children, start=12)


def gaussian(rng, trials):
    """As CMA-ES does, without the correlations."""

    def around(best, n):
        return rng.normal(best[:6].mean(axis=0), best[:6].std(axis=0) + 0.02, (n, 6))

    return stepwise(rng, trials, around, start=10, batch=10)


def narrowing_one(rng, trials):
    """By hand: after a first third, only the learning rate is narrowed."""

    def nearby(best, n):
        return np.c_[best[0, 0] + rng.uniform(-0.08, 0.08, n), rng.random((n, 5))]

    return stepwise(rng, trials, nearby, start=trials // 3, batch=trials)


def parzen(rng, trials):
    """TPE as Optuna 2 to 4 run it."""
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=int(rng.integers(2**31)), multivariate=False)
    study, rows = optuna.create_study(direction="maximize", sampler=sampler), []

    def objective(trial):
        rows.append(network(rng, [trial.suggest_float(f"u{n}", 0, 1) for n in range(6)]))
        return rows[-1].score[0]

    study.optimize(objective, trials)
    return joined(*rows)


def against_random(tuner, trials, rng):
    log = joined(tuner(rng, trials).assign(method="J"), at_random(rng, trials).assign(method="K"))
    return log.sample(frac=1, random_state=0), PARAMS


def both_random(trials, gain, rng):
    frames = (
        at_random(rng, trials, g).assign(method=m, run_no=range(trials))
        for m, g in (("J", gain), ("K", 0))
    )
    return joined(*frames), PARAMS


for _tuner in (climbing, evolving, gaussian, narrowing_one, parzen):
    for _trials in (24, 45) if _tuner is parzen else (24, 45, 150):
        _make = partial(against_random, _tuner, _trials)
        KINDS[f"{_tuner.__name__}_{_trials}_shuffled"] = Kind(
            _make, ("defended", "fragile"), 0, 0.10
        )
for _trials in (30, 100, 1000):
    KINDS[f"six_parameters_{_trials}"] = Kind(
        partial(both_random, _trials, 0.2), ("defended", "fragile"), 0.9, 1
    )


@trap()
def tuned_for_twenty_trials(rng):
    return joined(tuned(rng, "J", 20), drawn(rng, "K", 20)), XY


@trap()
def tuned_for_thirty_trials(rng):
    return joined(tuned(rng, "J", 30), drawn(rng, "K", 30)), XY


@trap()
def best_half_exported_with_other_numbers(rng):
    j = drawn(rng, "J", 160, exp_no=range(1, 161)).nlargest(80, "score")
    return joined(j, drawn(rng, "K", 80, exp_no=range(161, 241))), XY


@trap()
def best_of_a_network_exported(rng):
    j, k = at_random(rng, 300).nlargest(40, "score"), at_random(rng, 40)
    return joined(j.assign(method="J"), k.assign(method="K")), PARAMS


@trap()
def reruns_numbered_under_a_plain_name(rng):
    log = joined(*(reseeded(rng, m, drawn(rng, m, 3), 20) for m in "JK"))
    return log.rename(columns={"seed": "v"}), {"params": ["x", "y", "v"]}


@trap()
def seed_and_folder_and_per_cent(rng):
    log = joined(*(reseeded(rng, m, drawn(rng, m, 3), 20) for m in "JK"))
    log["tag"] = [f"t{n}" for n in range(len(log))]
    log.loc[log.method == "J", "score"] *= 100
    return log, {"params": ["x", "y", "seed", "tag"]}


@trap()
def two_sampler_seeds_among_twelve_studies(rng):
    def study(method, seed, rerun):
        opening = np.random.default_rng(seed).uniform(-1, 1, (2, 8))
        return at(rng, method, *np.c_[opening, rng.uniform(-1, -0.5, (2, 4))], rerun=rerun)

    seeds = {m: rng.integers(2**31, size=2) for m in "JK"}
    return joined(*(study(m, seeds[m][n % 2], n) for m in "JK" for n in range(12))), {
        **XY,
        "study": "rerun",
    }


@trap()
def longer_studies_for_one_method(rng):
    frames = (drawn(rng, m, size, rerun=n) for m, size in (("J", 60), ("K", 6)) for n in range(12))
    return joined(*frames), {**XY, "study": "rerun"}


@trap()
def five_noise_levels_in_unequal_shares(rng):
    def method(name, shares):
        level = rng.choice([0.0, 0.1, 0.2, 0.3, 0.4], 120, p=shares)
        return drawn(rng, name, 120, gain=-level, label_noise=level)

    return joined(
        method("J", [0.5, 0.2, 0.1, 0.1, 0.1]), method("K", [0.05, 0.1, 0.15, 0.3, 0.4])
    ), XY


@trap()
def metric_renamed_halfway(rng):
    k = drawn(rng, "K", 100)
    return joined(drawn(rng, "J", 100), k.head(30), k.tail(70).rename(columns={"score": "val"})), XY


@trap()
def crashes_logged_as_minus_one(rng):
    log = joined(drawn(rng, "J", 60), drawn(rng, "K", 60))
    crashed = (log.method == "J") & (rng.random(120) < 0.3)
    return log.assign(rmse=np.where(crashed, -1, 1 - log.score)).drop(columns="score"), {
        **XY,
        "minimize": "rmse",
    }


@trap()
def bad_splits_left_out(rng):
    frames = {m: at(rng, m, np.zeros(30), np.zeros(30), split=range(30)) for m in "JK"}
    kept = frames["J"][frames["J"].score > frames["K"].score]
    return joined(kept, frames["K"]), {"params": [], "paired": "split", "about": "configurations"}


@lead(0.90)
def a_grid_in_order(rng):
    x, y = np.reshape(np.meshgrid(np.linspace(-1, 0.4, 8), np.linspace(-1, 0.2, 6)), (2, -1))
    return joined(
        *(at(rng, m, x, y, gain, trial=range(48)) for m, gain in (("J", 0.1), ("K", 0)))
    ), XY


@lead(0.85)
def random_choices_that_recur(rng):
    frames = (
        at(rng, m, *rng.choice([-1, -0.5, 0, 0.3, 1], (2, 80)), gain)
        for m, gain in (("J", 0.2), ("K", 0))
    )
    return joined(*frames), XY


@lead(0.85)
def random_search_and_then_seeds_of_the_best(rng):
    def method(name, gain):
        log = drawn(rng, name, 60, gain)
        best = log.loc[log.score.idxmax()]
        return joined(log, at(rng, name, np.full(8, best.x), np.full(8, best.y), gain))

    return joined(method("J", 0.1), method("K", 0)), XY


@lead(0.85, ("defended",))
def sorted_with_a_rank_and_an_index(rng):
    log = joined(drawn(rng, "J", 100, 0.1), drawn(rng, "K", 100)).sort_values("score")
    return log.reset_index().assign(position=range(200)), XY


@lead(0.85, ("defended",))
def whole_numbers_on_a_log_scale(rng):
    def method(name, gain):
        log = drawn(rng, name, 100, gain)
        return log.assign(x=(10 ** (1.5 + log.x)).astype(int), y=(2 ** (2 + 2 * log.y)).round())

    return joined(method("J", 0.12), method("K", 0)), XY


@lead(0.85, ("defended",))
def a_tenth_of_the_trials_crash(rng):
    log = joined(
        *(drawn(rng, m, 120, gain, trial=range(120)) for m, gain in (("J", 0.15), ("K", 0)))
    )
    return log[rng.random(240) > 0.1], XY


@lead(0.85, ("defended",))
def a_real_lead_on_two_corpora(rng):
    def method(name, gain):
        easy = rng.random(150) < 0.5
        return drawn(rng, name, 150, gain - 0.1 * ~easy, corpus=np.where(easy, "news", "forum"))

    return joined(method("J", 0.15), method("K", 0)), XY


@trap(("defended",))
def a_sweep_and_then_seeds_named_as_studies(rng):
    def method(name):
        sweep = drawn(rng, name, 8, seed=0)
        return joined(sweep, reseeded(rng, name, sweep.nlargest(1, "score"), 11).tail(10))

    return joined(method("J"), method("K")), {**XY, "study": "seed"}


@trap(("defended",))
def seeds_named_as_studies_with_runs_lost(rng):
    log = joined(*(reseeded(rng, m, drawn(rng, m, 8), 10) for m in "JK"))
    return log[rng.random(len(log)) > 0.15], {**XY, "study": "seed"}


@trap()
def means_of_one_seed_against_ten(rng):
    log = joined(*(reseeded(rng, m, drawn(rng, m, 60), n) for m, n in (("J", 1), ("K", 10))))
    return log.assign(score=log.score.mask(rng.random(len(log)) < 0.15)), {
        **XY,
        "average_repeats": True,
    }


@trap()
def crashes_as_zero_in_the_reported_column(rng):
    log = joined(drawn(rng, "J", 150), drawn(rng, "K", 150))
    crashed = (log.method == "J") & (rng.random(300) < 0.7)
    log["test_loss"] = np.where(crashed, 0, 1.3 - log.score + rng.normal(0, 0.005, 300))
    return log, {**XY, "report_on": "test_loss", "report_direction": "lower"}


@lead(0.90)
def a_grid_for_each_kernel_in_order(rng):
    x, y = np.reshape(np.meshgrid(np.linspace(-1, 0.3, 6), np.linspace(-1, 0, 5)), (2, -1))

    def method(name, gain):
        linear = at(rng, name, x[:6], np.full(6, -1), gain, kernel="linear").assign(y=np.nan)
        return joined(linear, at(rng, name, x, y, gain, kernel="rbf")).assign(trial=range(36))

    log = joined(method("J", 0.2), method("K", 0))
    return log.assign(last_x=log.x / 10), {"params": ["kernel", "x", "y", "last_x"]}
