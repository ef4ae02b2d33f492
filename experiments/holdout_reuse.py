"""The boosting attack on a holdout, beside ordinary tuning, against both bounds on reuse."""

from pathlib import Path

import numpy as np
from sklearn.datasets import make_classification
from sklearn.tree import DecisionTreeClassifier

import modalhpo
from experiments.common import options, panels, print_table, save

TRAIN, HOLDOUT, FRESH = 1000, 2000, 40_000
BUDGETS = (10, 30, 100, 300, 1000)


def attack(
    random: np.random.Generator, labels: np.ndarray, budgets: tuple[int, ...]
) -> list[float]:
    """Submits random guesses and then their vote, with those that scored under 1/2 turned over.

    Returns how far the vote's holdout accuracy is above its accuracy on fresh points.
    """
    signs, held = 2 * labels - 1, slice(HOLDOUT)
    vote, excess = random.uniform(-0.5, 0.5, len(labels)), []
    for query in range(1, max(budgets) + 1):
        if query in budgets:  # the vote is itself the last query
            right = np.sign(vote) == signs
            excess.append(right[held].mean() - right[HOLDOUT:].mean())
        guess = 2 * random.integers(2, size=len(labels)) - 1
        vote += guess if (guess[held] == signs[held]).mean() > 0.5 else -guess
    return excess


def tune(
    random: np.random.Generator, features: np.ndarray, labels: np.ndarray, budgets: tuple[int, ...]
) -> list[float]:
    """The same excess for the best of a random search over trees, drawn before any score."""
    held, fresh = slice(TRAIN, TRAIN + HOLDOUT), slice(TRAIN + HOLDOUT, None)
    best, best_score, excess = None, -1.0, []
    for query in range(1, max(budgets) + 1):
        tree = DecisionTreeClassifier(
            max_depth=random.integers(2, 13),
            min_samples_leaf=random.integers(1, 40),
            max_features=random.uniform(0.2, 1),
            random_state=random.integers(2**31),
        ).fit(features[:TRAIN], labels[:TRAIN])
        score = (tree.predict(features[held]) == labels[held]).mean()
        if score > best_score:
            best, best_score = tree, score
        if query in budgets:
            excess.append(best_score - best.score(features[fresh], labels[fresh]))
    return excess


def run(path: Path, repeats: int = 10, budgets: tuple[int, ...] = BUDGETS) -> None:
    found = {"random search": [], "boosting attack": []}
    for seed in range(repeats):
        random = np.random.default_rng(seed)
        features, labels = make_classification(
            TRAIN + HOLDOUT + FRESH, 10, n_informative=6, flip_y=0.2, random_state=seed
        )
        found["random search"].append(tune(random, features, labels, budgets))
        found["boosting attack"].append(attack(random, labels[TRAIN:], budgets))
    bounds = [modalhpo.reuse(test_size=HOLDOUT, queries=count).to_dict() for count in budgets]
    figure, axes = panels(2)
    columns = {}
    for panel, (name, excess) in zip(axes, found.items(), strict=True):
        columns |= {
            f"{name}, mean": np.mean(excess, axis=0),
            f"{name}, most": np.max(excess, axis=0),
        }
        panel.plot(budgets, np.transpose(excess), ".", color="C0", alpha=0.4)
        panel.plot(budgets, np.mean(excess, axis=0), color="C0", label=f"mean of {repeats}")
        for kind, colour in (("fixed", "C2"), ("adaptive", "C3")):
            panel.plot(
                budgets, [b[kind] for b in bounds], "--", color=colour, label=f"{kind} bound"
            )
        panel.set(xscale="log", xlabel="queries", ylabel="holdout minus fresh accuracy")
        panel.set(title=name.capitalize(), ylim=(-0.03, 0.45))
    columns |= {f"{kind} bound": [b[kind] for b in bounds] for kind in ("fixed", "adaptive")}
    print_table(
        ["Queries", *map(str.capitalize, columns)], zip(budgets, *columns.values(), strict=True)
    )
    save(figure, path)


if __name__ == "__main__":
    run(options("holdout_reuse", __doc__).figure)
