"""Options, data, tables and figures that the experiments share."""

import argparse
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from matplotlib.figure import Figure

FIGURES = Path(__file__).parents[1] / "docs" / "figures"
COMPAS = "ProPublica's COMPAS data as CSV, under its usual filter"
_COUNTS = ["age", "juv_fel_count", "juv_misd_count", "juv_other_count", "priors_count"]


def options(
    name: str, description: str | None, data: str | None = None, **outputs: str
) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"python -m experiments.{name}", description=description)
    if data:
        parser.add_argument("data", type=Path, help=data)
    parser.add_argument("--figure", type=Path, default=FIGURES / f"{name}.png")
    for option, meaning in outputs.items():
        parser.add_argument(f"--{option}", type=Path, help=meaning)
    parsed = parser.parse_args()
    if data and not parsed.data.is_file():
        parser.error(f"no file {parsed.data}")
    return parsed


class People(NamedTuple):
    features: np.ndarray
    labels: np.ndarray
    race: np.ndarray


def compas(path: Path, seed: int = 0) -> tuple[People, People]:
    """An 80/20 split, standardised on the training part. Race is 'white' or 'non-white'."""
    table = pl.read_csv(path)
    categories = table.select("sex", "race", "c_charge_degree").to_dummies()
    features = table.select(_COUNTS).hstack(categories).to_numpy().astype(float)
    race = np.where((table["race"] == "Caucasian").to_numpy(), "white", "non-white")
    labels = table["two_year_recid"].to_numpy()
    train, test = np.split(
        np.random.default_rng(seed).permutation(len(table)), [len(table) * 4 // 5]
    )
    features = (features - features[train].mean(axis=0)) / features[train].std(axis=0)
    return (
        People(features[train], labels[train], race[train]),
        People(features[test], labels[test], race[test]),
    )


COLUMNS = {"model": "model", "individual": "individual", "prediction": "prediction"}


def long_table(
    predictions: np.ndarray, by_model: dict[str, Any] | None = None, **by_individual: Any
) -> pl.DataFrame:
    """A matrix of models by individuals as the table that `multiplicity` reads."""
    model, individual = np.indices(predictions.shape).reshape(2, -1)
    return pl.DataFrame(
        {"model": model, "individual": individual, "prediction": predictions.ravel()}
        | {name: np.asarray(values)[model] for name, values in (by_model or {}).items()}
        | {name: np.asarray(values)[individual] for name, values in by_individual.items()}
    )


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], digits: int = 3) -> None:
    print(f"| {' | '.join(header)} |\n|---{'|--:' * (len(header) - 1)}|")
    for row in rows:
        cells = (f"{cell:.{digits}f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |")
    print()


def panels(count: int) -> tuple[Figure, Any]:
    figure = Figure(figsize=(4 * count, 3.4), dpi=80, layout="constrained")
    axes = figure.subplots(1, count)
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def save(figure: Figure, path: Path) -> None:
    for panel in figure.axes:
        if panel.get_legend_handles_labels()[0] and not panel.get_legend():
            panel.legend(frameon=False, fontsize="small")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, metadata={"Software": None})
    print(f"Drew {path}")
