"""The experiments that are cheap when shrunk run from end to end."""

from importlib import import_module

import numpy as np
import polars as pl
import pytest

pytest.importorskip("matplotlib")


@pytest.fixture
def people(tmp_path):
    """Random rows with the columns of the COMPAS data."""
    random = np.random.default_rng(0)
    counts = ("age", "juv_fel_count", "juv_misd_count", "juv_other_count", "priors_count")
    words = {"sex": "MF", "race": ("Caucasian", "Other"), "c_charge_degree": "MF"}
    columns = dict.fromkeys(counts, range(9)) | words | {"two_year_recid": (0, 1)}
    table = pl.DataFrame({name: random.choice(list(some), 200) for name, some in columns.items()})
    table.write_csv(tmp_path / "people.csv")
    return tmp_path / "people.csv"


@pytest.mark.parametrize(
    "name, size, printed",
    [
        ("data_order", {"seeds": 2, "runs": 3, "epochs": 2}, "| adversarial order |"),
        ("holdout_reuse", {"repeats": 1, "budgets": (2, 4)}, "Adaptive bound"),
    ],
)
def test_an_experiment_prints_and_draws(name, size, printed, people, tmp_path, capsys):
    data = [people] if name == "data_order" else []
    import_module(f"experiments.{name}").run(*data, tmp_path / "figure.png", **size)
    assert printed in capsys.readouterr().out
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")
