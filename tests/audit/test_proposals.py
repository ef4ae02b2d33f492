"""An error about a missing option proposes a command that runs."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

import modalhpo


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, size = np.random.default_rng(0), 40
    columns = {
        "id": range(size),
        "host": rng.choice(["n1", "n2"], size),
        "schedule": rng.choice(["cosine", "step"], size),
        "optimizer": ["sgd", "adam"] * (size // 2),
        "seed": rng.integers(9, size=size),
        "layers": 3,
        **{name: rng.random(size) for name in ("learning rate", "rho", "train_acc", "test_acc")},
        **{name: rng.random(size) for name in ("val_loss", "val_acc", "grad_norm", "runtime")},
    }
    (frame := pd.DataFrame(columns)).to_csv("my runs.csv", index=False)
    return frame


METHOD, SCORE = "--method optimizer", "--maximize val_acc"
PARAMS = "--params 'schedule,learning rate,rho'"


@pytest.mark.parametrize(
    ("given", "proposed"),
    [
        ("audit", f"{METHOD} {SCORE} {PARAMS}"),
        (
            "audit --minimize val_loss --trials 2",
            f"{METHOD} {PARAMS} --minimize val_loss --trials 2",
        ),
        (f"audit {METHOD} {SCORE}", f"{PARAMS} {METHOD} {SCORE}"),
        ("audit --params rho", f"{METHOD} {SCORE} --params rho"),
        ("inspect", f"{METHOD} {SCORE}"),
        ("init -o a.mhpo", f"{METHOD} {SCORE} {PARAMS} --output a.mhpo"),
    ],
)
def test_the_proposed_command_runs(log, cli, given, proposed):
    verb, *options = shlex.split(given)
    refused = cli(verb, "my runs.csv", *options, "--json")
    command = json.loads(refused.stdout)["error"]["command"]
    assert refused.exit_code == 2
    assert command == f"modalhpo {verb} 'my runs.csv' {proposed}"
    assert refused.stderr.endswith(f"run:\n  {command}\n")
    assert cli(*shlex.split(command)[1:]).exit_code == 0


def test_a_frame_gets_a_call(log):
    with pytest.raises(modalhpo.InputError) as raised:
        modalhpo.audit({"a": log[:20], "b": log[20:]}, params="rho")
    assert raised.value.command == "modalhpo.audit(..., maximize='val_acc', params='rho')"


def test_nothing_is_proposed_without_a_likely_column(log):
    with pytest.raises(modalhpo.InputError, match="one-method") as raised:
        modalhpo.audit(log[["rho", "val_acc"]], maximize="val_acc")
    assert raised.value.command == ""
