"""The acceptance theories, through the command line."""

import json
from pathlib import Path

import pytest

CASES = Path(__file__).parents[1] / "cases"


@pytest.mark.parametrize("name", ["edges", "kripke", "proofs", "tasks", "theorem", "worlds"])
def test_theories_with_their_own_data(cli, name):
    result = cli("check", CASES / f"{name}.mhpo")

    assert result.exit_code == 0, result.output


@pytest.mark.parametrize(("name", "log"), [("figure1", "grid"), ("random_search", "random")])
def test_theories_on_the_published_runs(cli, public_data, name, log):
    data = public_data / "cooper2021" / f"vgg16_{log}.csv"
    result = cli("check", CASES / f"{name}.mhpo", "--data", f"vgg={data}", "--json")

    assert result.exit_code == 0, result.output
    if name == "figure1":
        assert (
            json.loads(result.stdout)["results"][-1].items() >= {"lower": 52, "upper": 52}.items()
        )
