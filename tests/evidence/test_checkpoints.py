"""A row for each checkpoint is told from the data."""

import shlex

import numpy as np
import pandas as pd
import pytest

import modalhpo

OPTIONS = {"method": "m", "maximize": "acc"}


def runs(steps, rise, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {"m": m, "tag": f"{m}-{lr:.4f}", "lr": lr, "t": step, "acc": level + noise - rise / at}
        for m in "AB"
        for n, (lr, level) in enumerate(rng.random((8, 2)))
        for at, (step, noise) in enumerate(zip(steps(n), rng.normal(0, 0.01, 99), strict=False), 1)
    )


@pytest.mark.parametrize("params", ["lr", "none"])
@pytest.mark.parametrize(
    ("steps", "rise"),
    [
        (lambda n: range(4), 0.2),
        (lambda n: [1, 10, 100, 1000][: 3 + n % 2], 0.2),
        (lambda n: range(500, 3000, 500), 0),
        (lambda n: np.arange(1, 6) * (391, 782, 1563)[n % 3], 0.2),
        (lambda n: [f"out/model-{k}.pt" for k in range(8, 14)], 0.2),
    ],
)
def test_checkpoints_under_any_name(steps, rise, params):
    log = runs(steps, rise)
    for layout in (log.drop(columns="tag"), log.sample(frac=1, random_state=0)):
        with pytest.raises(modalhpo.InputError, match="a row for each 't'") as raised:
            modalhpo.audit(layout, **OPTIONS, params=params)
    where = shlex.split(raised.value.hint.partition("--where ")[2])[0].removesuffix(",")
    for remedy in ({"where": where}, {"trust": "t"}):
        notes = modalhpo.inspect(log, **OPTIONS, params=params, **remedy).table.notes
        assert not any("a row for each" in note for note in notes)


@pytest.mark.parametrize("params", ["lr", "none"])
def test_reruns_under_any_name_are_no_checkpoints(params):
    for seed in range(15):
        log = runs(lambda n: range(5), 0, seed)
        log["place"] = log.groupby("tag")["acc"].rank(ascending=False)
        assert modalhpo.inspect(log, **OPTIONS, params=params).table.notes == ()


def test_an_easy_last_fold_is_no_learning_curve():
    log = runs(lambda n: range(5), 0)
    log["acc"] += np.array([0.1, 0, 0.2, 0.05, 0.5])[log["t"]]
    assert modalhpo.inspect(log, **OPTIONS, params="lr").table.notes == ()


def test_a_schedule_does_not_make_each_step_a_trial():
    log = runs(lambda n: range(500, 3000, 500), 0.2).drop(columns="tag")
    log = log.assign(lr=log["lr"] / log["t"]).rename(columns={"t": "step"})
    with pytest.raises(modalhpo.InputError, match="a row for each 'step'"):
        modalhpo.audit(log, **OPTIONS, params="lr")
