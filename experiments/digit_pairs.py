"""Makes theories/digit_pairs.csv: four classifiers on 45 small tasks, as a paper would print them.

Each task is to tell two handwritten digits apart after seeing 10 examples of each. A cell is the
mean and standard deviation of the test accuracy, in per cent, over 10 choices of those examples.
"""

from itertools import combinations
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

MODELS = {
    "SVM": SVC(),
    "Logistic": LogisticRegression(),
    "3-NN": KNeighborsClassifier(3),
    "Forest": RandomForestClassifier(50, random_state=0),
}


def main() -> None:
    images, labels = load_digits(return_X_y=True)
    splits, rows, means = StratifiedShuffleSplit(10, train_size=20, random_state=0), [], []
    for pair in combinations(range(10), 2):
        kept = np.isin(labels, pair)
        scores = [
            100 * cross_val_score(m, images[kept] / 16, labels[kept], cv=splits)
            for m in MODELS.values()
        ]
        rows.append(
            ["{} vs {}".format(*pair), *(f"{s.mean():.2f} ± {s.std():.2f}" for s in scores)]
        )
        means.append(np.mean(scores, axis=1))
    rows.append(["Average", *(f"{mean:.2f}" for mean in np.mean(means, axis=0))])
    table = pl.DataFrame(rows, ["task", *MODELS], orient="row")
    table.write_csv(Path(__file__).parents[1] / "theories" / "digit_pairs.csv")


if __name__ == "__main__":
    main()
