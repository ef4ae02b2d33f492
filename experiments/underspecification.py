"""Models that tie on validation and differ in use: 100 BERTs, and two tasks for trees."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from scipy.stats import spearmanr
from sklearn.ensemble import HistGradientBoostingRegressor

from experiments.common import options, panels, print_table, save
from modalhpo.logic.arrays import Numbers

MNLI, HANS, SWAP = "MNLI dev acc.", "Overall accuracy", "ln_subject/object_swap"
BERT_TIE, TREE_TIE = Fraction("0.002"), Fraction("0.02")
Cases = tuple[np.ndarray, np.ndarray]


def tied(scores: pl.Series, distance: Fraction) -> np.ndarray:
    """As `within distance of best` decides it: exactly, and inclusively."""
    exact = Numbers.logged(scores.to_numpy())
    bar = exact.at(scores.arg_max()) - distance
    return exact.compare(">=", Numbers.constant(bar, len(scores)))


def cases(random: np.random.Generator, size: int, deployed: bool, shortcut: bool) -> Cases:
    """The outcome rises with each of four features.

    Deployment ends their correlation or, with a shortcut, the link of a fifth feature to them.
    """
    correlation = 0 if deployed and not shortcut else 0.9
    shared, own = random.normal(size=(size, 1)), random.normal(size=(size, 4))
    features = correlation**0.5 * shared + (1 - correlation) ** 0.5 * own
    signal = np.tanh(features).sum(axis=1)
    if shortcut:
        echo = signal + random.normal(0, 0.5, size)
        features = np.c_[features, random.permutation(echo) if deployed else echo]
    return features, signal + random.normal(0, 0.7, size)


def scrambled(features: np.ndarray, seed: int) -> np.ndarray:
    return np.c_[features[:, :4], np.random.default_rng(seed).permutation(features[:, 4])]


def behaviour(model: HistGradientBoostingRegressor, features: np.ndarray, shortcut: bool) -> float:
    """The share of probes passed. It needs neither labels nor data from deployment."""
    usual = model.predict(features)
    if shortcut:
        return float((np.abs(model.predict(scrambled(features, 0)) - usual) < 0.5).mean())
    raised = np.array([model.predict(features + 0.5 * axis) for axis in np.eye(4)])
    return float((raised >= usual).mean())


def search(trials: int, shortcut: bool) -> pl.DataFrame:
    """The same random configurations, plain and with the remedy."""
    random = np.random.default_rng(0)
    train = cases(random, 400, False, shortcut)
    validation, deployment = (cases(random, 2000, later, shortcut) for later in (False, True))
    variants = {"plain": (train, None)}
    if shortcut:
        copies = np.vstack([scrambled(train[0], seed) for seed in (1, 2)])
        variants["augmented"] = (np.r_[train[0], copies], np.tile(train[1], 3)), None
    else:
        variants["monotone"] = train, [1] * 4
    rows = []
    for seed in range(trials):
        setting = {
            "learning_rate": round(10 ** random.uniform(-1.5, -0.5), 3),
            "max_depth": int(random.integers(1, 7)),
            "min_samples_leaf": int(random.integers(2, 41)),
            "max_features": float(random.choice([0.25, 0.5, 1])),
        }
        for name, (examples, constraints) in variants.items():
            model = HistGradientBoostingRegressor(
                **setting, monotonic_cst=constraints, random_state=seed
            ).fit(*examples)
            scores = {
                "validation": model.score(*validation),
                "deployment": model.score(*deployment),
                "behaviour": behaviour(model, validation[0], shortcut),
            }
            rows.append(
                {"training": name, **setting, **{k: round(v, 4) for k, v in scores.items()}}
            )
    return pl.DataFrame(rows)


def tied_trees(table: pl.DataFrame, task: str, panel: Axes) -> Iterator[tuple[object, ...]]:
    for colour, ((name,), some) in enumerate(table.group_by("training", maintain_order=True)):
        ties = some.filter(tied(some["validation"], TREE_TIE))
        spans = (span(ties[column]) for column in ("validation", "deployment", "behaviour"))
        picks = (
            ties.sort(by)["deployment"][-1] for by in ("validation", ["behaviour", "validation"])
        )
        yield f"{task}, {name}", len(ties), *spans, *picks
        panel.plot(some["validation"], some["deployment"], ".", color=f"C{colour}", alpha=0.3)
        panel.plot(
            ties["validation"], ties["deployment"], "o", color=f"C{colour}", label=f"{name}, tied"
        )
    panel.set(xlabel="validation R²", ylabel="deployment R²", title=task)


def run(data: Path, path: Path, log: Path | None = None, trials: int = 40) -> None:
    figure, (left, middle, right) = panels(3)
    berts = pl.read_csv(data).filter(pl.col("Run").str.starts_with("Run "))
    ties = berts.filter(tied(berts[MNLI], BERT_TIE))
    print_table(
        ["BERTs", "Models", "MNLI", "HANS", "Subject and object swapped"],
        (
            (name, len(some), *(span(some[c]) for c in (MNLI, HANS, SWAP)))
            for name, some in (("all", berts), ("tied", ties))
        ),
    )
    print(f"Spearman correlation of MNLI with HANS: {spearmanr(berts[MNLI], berts[HANS])[0]:.2f}")
    print(ties.select("Run", MNLI, HANS, SWAP).sort(HANS).write_csv())
    left.plot(berts[MNLI], berts[HANS], ".", color="0.7", label="all")
    left.plot(ties[MNLI], ties[HANS], "o", label="tied")
    left.set(xlabel="MNLI accuracy", ylabel="HANS accuracy", title="100 seeds of BERT")
    left.legend(loc="upper left", frameon=False, fontsize="small")
    left.locator_params(axis="x", nbins=5)

    rows = list(tied_trees(search(trials, shortcut=False), "Correlated features", middle))
    rows += tied_trees(table := search(trials, shortcut=True), "Shortcut", right)
    if log:
        table.write_csv(log)
    header = ["Trees", "Tied", "Validation", "Deployment", "Behaviour"]
    print_table([*header, "Deployment of the winner", "Of the best behaved"], rows)
    save(figure, path)


def span(values: pl.Series) -> str:
    return f"{values.min():.3f} to {values.max():.3f}"


if __name__ == "__main__":
    given = options(
        "underspecification",
        __doc__,
        "the accuracies by run of BERTs of a feather, as CSV",
        log="where to write the trials of the shortcut task",
    )
    run(given.data, given.figure, given.log)
