"""A small network on COMPAS: how the order of the data moves the gaps between groups."""

import copy
from pathlib import Path

import numpy as np
from scipy.special import expit
from scipy.stats import ks_2samp

import modalhpo
from experiments.common import (
    COLUMNS,
    COMPAS,
    People,
    compas,
    long_table,
    options,
    panels,
    print_table,
    save,
)

HIDDEN, BATCH, RATE = 32, 32, 0.05
GAP = "true_positive_rate"
# Three times the turns for non-white people who reoffended and white people who did not.
ADVERSARIAL = {("non-white", 1): 3, ("white", 0): 3}


class Networks:
    """Networks with one hidden layer, trained side by side by plain SGD, each in its own order."""

    def __init__(self, seeds: np.ndarray, inputs: int) -> None:
        randoms = [np.random.default_rng([0, seed]) for seed in seeds]
        self.first = np.stack([r.normal(0, (2 / inputs) ** 0.5, (inputs, HIDDEN)) for r in randoms])
        self.second = np.stack([r.normal(0, HIDDEN**-0.5, (HIDDEN, 1)) for r in randoms])
        self.first_bias = np.zeros((len(seeds), 1, HIDDEN))
        self.second_bias = np.zeros((len(seeds), 1, 1))

    def forward(self, features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hidden = np.maximum(features @ self.first + self.first_bias, 0)
        return hidden, hidden @ self.second + self.second_bias

    def epoch(self, train: People, orders: np.ndarray) -> None:
        # The odd examples are dropped from the start, so that the last batch is a whole one.
        for start in range(orders.shape[1] % BATCH, orders.shape[1], BATCH):
            rows = orders[:, start : start + BATCH]
            features = train.features[rows]
            hidden, logits = self.forward(features)
            outer = (expit(logits) - train.labels[rows][..., None]) * (RATE / BATCH)
            inner = outer * self.second.mT * (hidden > 0)
            self.second -= hidden.mT @ outer
            self.second_bias -= outer.sum(axis=1, keepdims=True)
            self.first -= features.mT @ inner
            self.first_bias -= inner.sum(axis=1, keepdims=True)

    def predict(self, people: People) -> np.ndarray:
        return self.forward(people.features)[1][..., 0] > 0


def shuffles(seeds: np.ndarray, epoch: int, size: int) -> np.ndarray:
    return np.stack([np.random.default_rng([1, seed, epoch]).permutation(size) for seed in seeds])


def trained(train: People, inits: np.ndarray, orders: np.ndarray, epochs: int) -> Networks:
    networks = Networks(inits, train.features.shape[1])
    for epoch in range(epochs):
        networks.epoch(train, shuffles(orders, epoch, len(train.labels)))
    return networks


def run(data: Path, path: Path, seeds: int = 10, runs: int = 50, epochs: int = 60) -> None:
    train, test = compas(data)

    def analyse(predictions: np.ndarray, **factors: np.ndarray):
        table = long_table(predictions, factors, label=test.labels, race=test.race)
        return modalhpo.multiplicity(
            table, **COLUMNS, label="label", group="race", factor=list(factors)
        )

    inits, orders = np.indices((seeds, seeds)).reshape(2, -1)
    networks = trained(train, inits, orders, epochs)
    crossed = analyse(networks.predict(test), shuffling=orders, initialisation=inits)
    shares = {name: [e.share for e in f.gaps.values()] for name, f in crossed.factors.items()}
    print_table(
        ["Share of the gap's variance", *shares], zip(crossed.gaps, *shares.values(), strict=True)
    )

    one, checkpoints = trained(train, np.array([0]), np.array([0]), epochs - 1), []
    for epoch in range(epochs - 1, epochs - 1 + runs):
        one.epoch(train, shuffles(np.array([0]), epoch, len(train.labels)))
        checkpoints.append(one.predict(test)[0])
    many = trained(train, np.arange(runs), np.arange(runs), epochs)
    results = {
        "separate runs": analyse(many.predict(test)),
        "epochs of one run": analyse(np.array(checkpoints)),
    }
    samples = [result.gaps[GAP].by_model for result in results.values()]
    distance = ks_2samp(*samples).statistic
    print(f"Kolmogorov-Smirnov distance of the runs from the epochs: {distance:.2f}\n")
    for name, weights in (("balanced order", None), ("adversarial order", ADVERSARIAL)):
        tuned = copy.deepcopy(many)
        ends = [
            modalhpo.balanced_order(train.race, train.labels, weights=weights, seed=s)
            for s in range(runs)
        ]
        tuned.epoch(train, np.array(ends))
        results[name] = analyse(tuned.predict(test))
    print_table(
        ["Models", "Error", "Mean gap", "Deviation", "Least", "Most", "Sign believed"],
        (
            (
                name,
                r.overall.metrics["error"].mean,
                g.mean,
                r.gaps[GAP].by_model.std(ddof=1),
                g.min,
                g.max,
                g.sign or "none",
            )
            for name, r in results.items()
            for g in [r.gaps[GAP].widest]
        ),
    )

    figure, (left, right) = panels(2)
    places = np.arange(len(crossed.gaps))
    for shift, (name, values) in zip((-0.2, 0.2), shares.items(), strict=True):
        left.bar(places + shift, values, 0.4, label=name)
    left.axhline(
        crossed.factors["shuffling"].by_chance, color="grey", linestyle=":", label="chance"
    )
    left.set_xticks(places, ["selection", "error", "TPR", "FPR"])
    left.set(ylim=(0, 1.3), ylabel="share of the gap's variance", title=f"{seeds} by {seeds} seeds")
    names = [name.replace(" ", "\n", 1) for name in results]
    right.boxplot([r.gaps[GAP].by_model for r in results.values()], tick_labels=names)
    right.set(ylabel="TPR, non-white minus white", title=f"{runs} models each")
    save(figure, path)


if __name__ == "__main__":
    given = options("data_order", __doc__, COMPAS)
    run(given.data, given.figure)
