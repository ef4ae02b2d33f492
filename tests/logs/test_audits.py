"""What the audit makes of the logs as they are read."""

import json

import numpy as np
import pytest

import modalhpo
from experiments.adaptive_tuners import against_itself, over_studies
from tests.logs.made import write


def test_a_better_tuner_is_not_taken_for_a_better_method():
    verdicts = against_itself(1, trials=60)
    assert set(verdicts.values()) == {"undecided"}


def test_repeated_studies_establish_a_real_lead():
    assert over_studies(0, studies=12, trials=12, lead=0.1) == "defended"


def test_the_audit_is_the_same_however_the_file_was_saved(tmp_path):
    random = np.random.default_rng(0)
    rows = [
        f"{method},{random.random():.4f},{random.uniform(low, 0.9):.3f}\n"
        for method, low in (("J", 0.8), ("K", 0.5))
        for _ in range(30)
    ]
    header, body = "method,lr,acc\n", "".join(rows)

    def audit(text):
        log = write(tmp_path / "a.csv", text)
        return modalhpo.audit(log, method="method", maximize="acc", params="lr").to_dict()

    clean = audit(header + body)
    assert clean["pairs"][0]["leader"] == "J"
    for text in (
        (header + body).replace(",", ";").replace(".", ","),
        "\ufeff" + header + body,
        "Sweep of May\n" + header + body,
        header + "\n" + ",,\n".join(rows),
        header.upper() + body,
        (header + body).replace(",", " , "),
        header + "".join(sorted(rows, key=lambda row: row[-6:])),
    ):
        assert audit(text) == clean


def test_deberta_v3_is_defended(public_data):
    options = {"maximize": "learning_curves.matched", "params": "learning_rate,warmup_steps"}
    (pair,) = modalhpo.audit(public_data / "opda-deberta", **options).to_dict()["pairs"]
    assert "v3" in pair["leader"]
    assert (pair["verdict"], pair["trials"]) == ("defended", 5)
    assert pair["chance"] == pytest.approx(0.993, abs=0.001)


def test_tpe_studies_without_a_mark_are_undecided(public_data, cli):
    log = public_data / "optuna-db-bank" / "optuna.db"
    pairs = json.loads(cli("audit", log, "--json").stdout)["pairs"]
    assert [pair["verdict"] for pair in pairs] == ["undecided"] * 3
    assert "undecided, adaptive" in cli("audit", log).stdout
