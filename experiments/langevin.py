"""Bayesian logistic regression by Langevin steps, with and without Metropolis-Hastings.

With two weights the posterior is known by quadrature. Each chain's last draw is one model.
"""

from pathlib import Path

import numpy as np
from scipy.special import expit

import modalhpo
from experiments.common import COLUMNS, long_table, options, panels, print_table, save

EXAMPLES, PRIOR_VARIANCE = 60, 4.0
STEPS = (0.01, 0.03, 0.1, 0.2, 0.3)
POINTS = np.c_[np.ones(61), np.linspace(-3, 3, 61)]


class Posterior:
    def __init__(self, random: np.random.Generator) -> None:
        self.features = np.c_[np.ones(EXAMPLES), random.normal(size=EXAMPLES)]
        self.labels = random.random(EXAMPLES) < expit(self.features @ [-0.5, 1.5])

    def at(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log density, up to a constant, and its gradient, for each row of weights."""
        logits = weights @ self.features.T
        fit = (logits * self.labels - np.logaddexp(0, logits)).sum(axis=1)
        gradient = (self.labels - expit(logits)) @ self.features - weights / PRIOR_VARIANCE
        return fit - np.square(weights).sum(axis=1) / (2 * PRIOR_VARIANCE), gradient

    def predictive(self) -> dict[str, np.ndarray]:
        axis = np.linspace(-8, 8, 401)
        grid = np.stack(np.meshgrid(axis, axis), axis=-1).reshape(-1, 2)
        mass = np.exp(self.at(grid)[0])
        mass /= mass.sum()
        chances = expit(grid @ POINTS.T)
        mean, positive = mass @ chances, mass @ (chances > 0.5)
        low, high = np.quantile(
            chances, [0.025, 0.975], axis=0, weights=mass, method="inverted_cdf"
        )
        return {
            "mean": mean,
            "variance": mass @ np.square(chances - mean),
            "low": low,
            "high": high,
            "self_consistency": positive**2 + (1 - positive) ** 2,
        }


def sample(
    posterior: Posterior, step: float, corrected: bool, chains: int, length: int
) -> tuple[np.ndarray, float]:
    """The chains' last draws, and the share of proposals that were taken."""
    random = np.random.default_rng(1)
    weights = np.zeros((chains, 2))
    density, gradient = posterior.at(weights)
    taken = 0.0
    for _ in range(length):
        noise = random.normal(size=weights.shape)
        proposal = weights + step * gradient + (2 * step) ** 0.5 * noise
        new_density, new_gradient = posterior.at(proposal)
        back = np.square(weights - proposal - step * new_gradient).sum(axis=1) / (4 * step)
        ratio = new_density - density - back + np.square(noise).sum(axis=1) / 2
        take = (np.log(random.random(chains)) < ratio) | (not corrected)
        weights[take], density[take] = proposal[take], new_density[take]
        gradient[take] = new_gradient[take]
        taken += take.mean() / length
    return weights, taken


def run(path: Path, chains: int = 2000, length: int = 600) -> None:
    posterior = Posterior(np.random.default_rng(0))
    known = posterior.predictive()
    figure, (left, right) = panels(2)
    left.fill_between(POINTS[:, 1], known["low"], known["high"], color="0.85", label="posterior")
    rows = []
    for name, corrected, colour in (("uncorrected", False, "C1"), ("corrected", True, "C0")):
        ratios = []
        for step in STEPS:
            draws, taken = sample(posterior, step, corrected, chains, length)
            found = modalhpo.multiplicity(
                long_table(expit(draws @ POINTS.T)), **COLUMNS
            ).by_individual
            ratios.append(found["variance"].mean() / known["variance"].mean())
            off = [
                np.abs(found[key].to_numpy() - known[key]).max()
                for key in ("mean", "self_consistency")
            ]
            rows.append((name, str(step), taken, ratios[-1], *off))
        left.plot(POINTS[:, 1], found["low"], color=colour, label=name)
        left.plot(POINTS[:, 1], found["high"], color=colour)
        right.plot(STEPS, ratios, "o-", color=colour, label=name)
    header = ["Sampler", "Step", "Accepted", "Variance over the posterior's"]
    print_table([*header, "Worst error of the mean", "Worst error of self-consistency"], rows)
    left.set(
        xlabel="feature", ylabel="predicted chance", title=f"95% intervals at step {STEPS[-1]}"
    )
    right.axhline(1, color="grey", linestyle=":")
    right.set(
        xscale="log", xlabel="step", ylabel="ratio to the posterior's", title="Predictive variance"
    )
    save(figure, path)


if __name__ == "__main__":
    run(options("langevin", __doc__).figure)
