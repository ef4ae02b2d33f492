"""Real processes, real kills and real storages."""

import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

import modalhpo

optuna = pytest.importorskip("optuna")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
PLAN = {"direction": "maximize", "trials": 2, "ratio": 1, "budget": 200, "seed": 7}
EARLY = {"direction": "maximize", "trials": 2, "max_groups": 30, "seed": 7}
WORKER = """
import json, os, pathlib, signal, sys, time
import modalhpo, optuna

role, storage, folder = sys.argv[1], sys.argv[2], pathlib.Path(sys.argv[3])
if "://" not in storage:
    storage = optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(storage))
calls, plan = 0, json.loads(sys.argv[4])

def objective(trial):
    global calls
    calls += 1
    score = trial.suggest_float("x", 0, 1)
    (folder / role).touch()
    while not ((folder / "victim").exists() and (folder / "survivor").exists()):
        time.sleep(0.01)
    if role == "victim" and calls == 2:
        (folder / "killed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    while calls > 3 and not (folder / "killed").exists():
        time.sleep(0.01)
    with open(folder / "finished", "a") as finished:
        print(score, file=finished)
    return score

result = modalhpo.run_defended(dict(a=objective, b=objective), storage=storage, **plan)
print(json.dumps(result.scores))
"""


def uniform(trial):
    return trial.suggest_float("x", 0, 1)


def undisturbed(plan=PLAN):
    return modalhpo.run_defended({"a": uniform, "b": uniform}, **plan).scores


@pytest.mark.parametrize(
    ("kind", "plan"), [("sqlite", PLAN), ("journal", EARLY), ("postgresql", EARLY)]
)
def test_two_workers_and_a_kill_lose_no_trial_and_repeat_none(kind, plan, tmp_path, request):
    files = {"sqlite": f"sqlite:///{tmp_path}/runs.db", "journal": f"{tmp_path}/runs.log"}
    storage = files.get(kind) or request.getfixturevalue("postgresql")
    victim, survivor = (
        subprocess.Popen(
            [sys.executable, "-c", WORKER, role, storage, tmp_path, json.dumps(plan)],
            stdout=subprocess.PIPE,
        )
        for role in ("victim", "survivor")
    )
    try:
        victim.communicate(timeout=120)
        assert victim.returncode == -signal.SIGKILL
        scores = json.loads(survivor.communicate(timeout=120)[0])
    finally:
        victim.kill()
        survivor.kill()
    assert scores == undisturbed(plan)
    finished = list(map(float, (tmp_path / "finished").read_text().split()))
    assert len(set(finished)) == len(finished) and set(finished) >= {*scores["a"], *scores["b"]}
    if kind == "postgresql":
        studies = [optuna.load_study(study_name=f"defended/{m}", storage=storage) for m in "ab"]
        assert modalhpo.audit(studies).scores == scores
    if plan is EARLY:
        assert modalhpo.audit(storage).scores == scores
    else:
        read = modalhpo.inspect(storage.removeprefix("sqlite:///")).methods.values()
        assert [(m.trials, m.failed, m.independent) for m in read] == [(12, 0, 12)] * 2


@pytest.mark.parametrize("silent", [False, True])
def test_a_slow_trial_is_taken_over_only_if_its_worker_is_silent(silent):
    storage, started, released = (
        optuna.storages.InMemoryStorage(),
        *(threading.Event() for _ in "12"),
    )
    results = []

    def slow(trial):
        score = uniform(trial)
        if not started.is_set():
            started.set()
            released.wait(60 if silent else 1.5)
            return 99 if silent else score
        return score

    def work(patience):
        objectives = {"a": slow, "b": uniform}
        results.append(
            modalhpo.run_defended(objectives, storage=storage, patience=patience, **PLAN)
        )

    first = threading.Thread(target=work, args=[600 if silent else 0.1])
    first.start()
    assert started.wait(60)
    start = time.monotonic()
    work(0.2 if silent else 1)
    assert time.monotonic() - start > 0.2
    released.set()
    first.join()
    assert [result.scores for result in results] == [undisturbed()] * 2
    attempts = optuna.load_study(study_name="defended/a", storage=storage).trials
    assert len(attempts) == 12 + silent
