"""Doing what `Next` says, and running its command, leads to a verdict."""

import json
import re
import shlex

import numpy as np
import pytest

from experiments.traps.making import at, drawn, joined, tuned

FLAGS = ["--method", "method", "--maximize", "score", "--params", "x,y"]
GAINS = {"J": 0.1, "K": 0}


@pytest.fixture
def audit(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        words = shlex.split(arguments[0])[2:] if " " in arguments[0] else arguments
        return json.loads(cli("audit", *words, "--json").stdout)["pairs"][0]

    return run


def number_in(step):
    return int(
        re.search(r"\b(\d[\d,]*) (trials|random|times|seeds)", step["text"])[1].replace(",", "")
    )


@pytest.mark.parametrize("start", [3, 8, 25])
def test_more_trials(audit, start):
    random = np.random.default_rng(start)
    log = joined(
        *(drawn(random, name, start, gain + 0.05 * bool(gain)) for name, gain in GAINS.items())
    )
    log.to_csv("my log.csv", index=False)
    pair = audit("modalhpo audit 'my log.csv' " + " ".join(FLAGS))
    for _ in range(3):
        if pair["verdict"] == "defended":
            break
        step = pair["next"][0]
        more = number_in(step) - len(log) // 2
        log = joined(log, *(drawn(random, n, more, g + 0.05 * bool(g)) for n, g in GAINS.items()))
        log.to_csv("my log.csv", index=False)
        pair = audit(step["command"])
    assert (pair["verdict"], pair["leader"]) == ("defended", "J")


def test_random_trials_after_a_tuned_table(audit):
    random = np.random.default_rng(0)
    log = joined(
        tuned(random, "J", 50, 0.1).assign(trial=range(50)), drawn(random, "K", 80, trial=range(80))
    )
    log.to_csv("a.csv", index=False)
    step, *_, studies = audit("a.csv", *FLAGS)["next"]
    count = number_in(step)
    joined(log, drawn(random, "J", count, 0.1, trial=range(50, 50 + count))).to_csv(
        "a.csv", index=False
    )
    pair = audit(step["command"])
    assert pair["verdict"] in ("defended", "fragile") and pair["draws"] == count
    reruns = (
        tuned(random, n, 12, g).assign(rerun=r)
        for n, g in GAINS.items()
        for r in range(number_in(studies))
    )
    joined(*reruns).to_csv("studies.csv", index=False)
    assert audit(studies["command"])["verdict"] == "defended"


@pytest.mark.parametrize("pruning", [False, True])
def test_random_trials_after_tuned_optuna_studies(audit, pruning):
    optuna = pytest.importorskip("optuna")
    optuna.logging.set_verbosity("ERROR")
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend("a.log"))

    def run(sampler, trials, prunes):
        for seed, (name, gain) in enumerate(GAINS.items()):

            def score(trial, gain=gain):
                x = trial.suggest_float("x", -1, 1)
                if prunes and trial.number % 3 == 2:
                    trial.report(0, 0)
                    raise optuna.TrialPruned
                return 3 * gain - x**2

            options = {"study_name": name, "direction": "maximize", "load_if_exists": True}
            optuna.create_study(
                storage=storage, sampler=sampler(seed=seed + trials), **options
            ).optimize(score, trials)

    run(optuna.samplers.TPESampler, 25, pruning)
    step = audit("a.log")["next"][0]
    run(optuna.samplers.RandomSampler, number_in(step), False)
    assert audit(step["command"])["verdict"] == "defended"
    assert audit("a.log")["draws"] >= 60  # they count without the condition too


def test_equal_methods_are_shown_alike_and_a_clear_lead_is_not(audit):
    random = np.random.default_rng(1)
    joined(drawn(random, "J", 200), drawn(random, "K", 200)).to_csv("a.csv", index=False)
    (step,) = (step for step in audit("a.csv", *FLAGS)["next"] if "alike" in step["text"])
    assert audit(step["command"])["verdict"] == "equivalent"
    joined(drawn(random, "J", 6, 0.2), drawn(random, "K", 6)).to_csv("a.csv", index=False)
    pair = audit("a.csv", *FLAGS)
    assert pair["chance"] > 0.7 and "alike" not in str(pair["next"])


def test_a_claim_of_closeness_gets_advice_for_that_claim(audit, cli):
    random = np.random.default_rng(3)
    log = joined(drawn(random, "J", 12), drawn(random, "K", 12))
    log.to_csv("a.csv", index=False)
    (step,) = audit("a.csv", *FLAGS, "--claim", "J no worse than K by 0.15")["next"]
    joined(log, *(drawn(random, name, number_in(step)) for name in "JK")).to_csv(
        "a.csv", index=False
    )
    result = cli(*shlex.split(step["command"])[1:])
    assert result.exit_code == 0, result.output


def test_seeds_of_two_configurations(audit):
    random = np.random.default_rng(0)
    frames = (at(random, name, np.zeros(12), np.zeros(12), gain) for name, gain in GAINS.items())
    joined(*frames).to_csv("a.csv", index=False)
    assert audit(audit("a.csv", *FLAGS)["next"][0]["command"])["verdict"] == "defended"
