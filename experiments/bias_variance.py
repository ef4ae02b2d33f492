"""Bias, variance and noise under regularisation, bagging and boosting, on Friedman's function."""

from pathlib import Path

import numpy as np
from sklearn.datasets import make_friedman1
from sklearn.ensemble import BaggingRegressor, GradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import modalhpo
from experiments.common import COLUMNS, long_table, options, panels, print_table, save

TRAIN, TEST, REPEATS, NOISE = 200, 400, 5, 1.0
FAMILIES = {
    ("Ridge on cubic features", "penalty"): {
        alpha: make_pipeline(StandardScaler(), PolynomialFeatures(3), Ridge(alpha))
        for alpha in (0.1, 1, 10, 100, 1000)
    },
    ("Bagged trees", "trees"): {
        count: BaggingRegressor(DecisionTreeRegressor(), count, random_state=0)
        for count in (1, 3, 10, 30, 100)
    },
    ("Boosted trees of depth 2", "rounds"): {
        count: GradientBoostingRegressor(n_estimators=count, max_depth=2, random_state=0)
        for count in (3, 10, 30, 100, 300)
    },
}


def run(path: Path, models: int = 40) -> None:
    """Each model has a fresh training set, so that the variance is the true one."""
    features, truth = make_friedman1(TEST, noise=0, random_state=0)
    who = np.repeat(np.arange(TEST), REPEATS)
    labels = truth[who] + np.random.default_rng(0).normal(0, NOISE, len(who))
    samples = [make_friedman1(TRAIN, noise=NOISE, random_state=1 + seed) for seed in range(models)]
    figure, axes = panels(len(FAMILIES))
    rows = []
    for panel, ((family, knob), estimators) in zip(axes, FAMILIES.items(), strict=True):
        parts = []
        for setting, estimator in estimators.items():
            fitted = np.array([estimator.fit(*sample).predict(features) for sample in samples])
            table = long_table(fitted[:, who], individual=who, label=labels)
            result = modalhpo.multiplicity(table, **COLUMNS, label="label", regression=True)
            parts.append(part := result.overall.decomposition)
            known = np.square(fitted.mean(axis=0) - truth).mean()
            rows.append(
                (
                    f"{family}, {knob} {setting}",
                    part.error,
                    part.variance,
                    part.bias,
                    known,
                    part.noise,
                )
            )
        for name in ("error", "variance", "bias", "noise"):
            panel.plot(list(estimators), [getattr(part, name) for part in parts], "o-", label=name)
        panel.set(xscale="log", xlabel=knob, ylabel="squared error", title=family, ylim=(0, None))
    print_table(["Models", "Error", "Variance", "Bias", "Bias from the truth", "Noise"], rows, 2)
    save(figure, path)


if __name__ == "__main__":
    run(options("bias_variance", __doc__).figure)
