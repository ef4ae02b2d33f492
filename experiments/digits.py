"""Random search for SGD and Adam on scikit-learn's digits. Writes the log that the demo reads."""

import argparse
import csv
import time
import warnings
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

EPOCHS = 15


def splits():
    images, labels = load_digits(return_X_y=True)
    x, x_rest, y, y_rest = train_test_split(
        images / 16, labels, train_size=0.4, stratify=labels, random_state=0
    )
    x_val, x_test, y_val, y_test = train_test_split(
        x_rest, y_rest, train_size=0.5, stratify=y_rest, random_state=0
    )
    return (x, y), (x_val, y_val), (x_test, y_test)


def draw(optimizer, random):
    """Both optimizers get the same ranges. Three digits are what is trained and what is logged."""
    return {
        "lr": float(f"{10 ** random.uniform(-4, 0):.3g}"),
        "momentum": round(random.uniform(0.5, 0.95), 3) if optimizer == "SGD" else None,
        "weight_decay": float(f"{10 ** random.uniform(-6, -1):.3g}"),
    }


def trial(optimizer, params, seed, train, validation, test):
    network = MLPClassifier(
        hidden_layer_sizes=(32,),
        solver=optimizer.lower(),
        learning_rate_init=params["lr"],
        momentum=params["momentum"] or 0,
        alpha=params["weight_decay"],
        batch_size=64,
        max_iter=EPOCHS,
        n_iter_no_change=EPOCHS,
        random_state=seed,
    )
    start = time.process_time()
    network.fit(*train)
    seconds = time.process_time() - start
    return {
        "val_accuracy": round(100 * network.score(*validation), 2),
        "test_accuracy": round(100 * network.score(*test), 2),
        "seconds": round(seconds, 4),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=300, help="for each optimizer")
    parser.add_argument("--out", type=Path, default=Path("theories/digits.csv"))
    options = parser.parse_args()
    random, data, rows = np.random.default_rng(0), splits(), []
    warnings.simplefilter("ignore")  # 15 epochs are too few to converge, on purpose
    with threadpool_limits(1):
        for seed in range(2 * options.trials):
            optimizer = ("SGD", "Adam")[seed % 2]
            params = draw(optimizer, random)
            scores = trial(optimizer, params, seed, *data)
            rows.append({"optimizer": optimizer, **params, "seed": seed, **scores})
    with options.out.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)


if __name__ == "__main__":
    main()
