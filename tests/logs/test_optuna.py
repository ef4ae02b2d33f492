"""Studies that Optuna itself writes."""

import gzip
import math
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import optuna
import pytest
from optuna.samplers import GridSampler, RandomSampler, TPESampler

from modalhpo.logs import database
from modalhpo.logs.trials import Origin
from tests.logs.made import cells, counts, refusal, table, with_tpe_marks, write

pytestmark = pytest.mark.filterwarnings("ignore::optuna.exceptions.ExperimentalWarning")


def journal(path):
    return optuna.storages.JournalStorage(optuna.storages.journal.JournalFileBackend(str(path)))


def bowl(trial):
    return trial.suggest_float("x", -1, 1) ** 2


@pytest.mark.parametrize("form", ["db", "log", "csv", "study", "frame"])
def test_every_form_gives_what_optuna_holds(mixed, form):
    read = table(mixed[form], maximize="value", cost="duration")
    rows = np.argsort(read.order)
    trials = mixed["study"].trials[:7]
    assert cells(read.score.take(rows)) == [0.5, 0.7, -math.inf, 0.6, 0.4, None, None]
    assert set(read.params) == {"batch", "optimizer", "momentum"}
    for name, column in read.params.items():
        assert cells(column.take(rows)) == [trial.params.get(name) for trial in trials]
    assert cells(read.column("test", None).take(rows)) == [n / 10 for n in range(7)]
    assert read.set_aside == {"still running or waiting": 1}
    assert (read.origin == Origin.ADAPTIVE).all()
    assert 0 < read.cost.low.min() <= read.cost.low.max() < 60


def test_only_the_csv_needs_to_be_told_the_direction(mixed):
    for form in ("db", "log", "study"):
        assert counts(mixed[form]) == {"mixed": (7, 2, 0.7)}
        assert counts(mixed[form], maximize="intermediate_values", step="best")["mixed"][2] == 0.99
    assert "whether a higher 'value' is better" in refusal(mixed["csv"])
    assert "opposite was asked for" in table(mixed["db"], minimize="value").notes[1]


def test_a_database_of_version_2_has_no_type_column(mixed, tmp_path):
    path = shutil.copy(mixed["db"], tmp_path)
    with closing(sqlite3.connect(path)) as old:
        old.executescript("""
            CREATE TABLE kept AS SELECT trial_id, objective, value FROM trial_values;
            UPDATE kept SET value = -9e999 WHERE value IS NULL;
            DROP TABLE trial_values; ALTER TABLE kept RENAME TO trial_values;""")
    assert counts(path) == {"mixed": (7, 2, 0.7)}
    with closing(sqlite3.connect(path)) as older:
        older.executescript("""
            ALTER TABLE studies ADD direction DEFAULT 'MAXIMIZE'; DROP TABLE study_directions;
            ALTER TABLE trials ADD value;
            UPDATE trials
                SET value = (SELECT value FROM trial_values WHERE trial_id = number + 1);
            DROP TABLE trial_values; CREATE TABLE trial_values (trial_id, step, value);""")
    assert counts(path) == {"mixed": (7, 2, 0.7)}


@pytest.mark.parametrize(
    ("sampler", "origins"),
    [
        pytest.param(
            TPESampler(seed=0),
            [Origin.INDEPENDENT] * 10 + [Origin.ADAPTIVE] * 3,
            marks=with_tpe_marks,
        ),
        (RandomSampler(0), [Origin.UNMARKED] * 13),
        (GridSampler({"x": np.linspace(-1, 1, 13).tolist()}), [Origin.INDEPENDENT] * 13),
    ],
)
def test_the_sampler_is_told_from_its_traces(tmp_path, sampler, origins):
    optuna.create_study(storage=journal(tmp_path / "a.log"), sampler=sampler).optimize(bowl, 13)
    read = table(tmp_path / "a.log")
    assert (read.origin.tolist(), read.method.names) == (origins, ("a",))
    assert read.order.tolist() == list(range(13))


def test_a_study_in_memory_knows_its_sampler():
    studies = {
        "random": optuna.create_study(sampler=RandomSampler(0)),
        "tpe": optuna.create_study(sampler=TPESampler(n_startup_trials=4, constant_liar=False)),
    }
    for study in studies.values():
        study.optimize(bowl, 12)
    assert table(studies).origin.tolist() == [Origin.INDEPENDENT] * 16 + [Origin.ADAPTIVE] * 8


@pytest.mark.parametrize(
    "objective", [bowl, lambda trial: trial.suggest_int("a", 0, 9) + trial.suggest_int("b", 0, 9)]
)
def test_a_resumed_seeded_study_draws_nothing_new(objective):
    study = optuna.create_study()
    for count in (6, 8):
        study.sampler = RandomSampler(0)
        study.optimize(objective, count)
    assert np.flatnonzero(table(study).origin == Origin.ADAPTIVE).tolist() == list(range(6, 12))


def test_repeats_by_chance_are_draws():
    study = optuna.create_study(sampler=RandomSampler(0))
    study.optimize(lambda trial: trial.suggest_int("a", 0, 3), 60)
    assert (table(study).origin == Origin.INDEPENDENT).all()


def test_queued_infeasible_and_retried_trials(tmp_path):
    study = optuna.create_study(storage=journal(tmp_path / "a.log"), sampler=RandomSampler(0))
    for value, system in (
        (None, {}),
        (3.0, {"failed_trial": 0, "retry_history": [0], "constraints": [-1.0, 0.0]}),
        (1.0, {"constraints": [-1.0, 1e-9]}),
        (2.0, {"fixed_params": {"x": 1}}),
    ):
        state = optuna.trial.TrialState["COMPLETE" if value else "FAIL"]
        study.add_trial(optuna.trial.create_trial(value=value, state=state, system_attrs=system))
    read = table(tmp_path / "a.log")
    assert cells(read.score) == [3, None, 2]
    assert read.origin.tolist() == [Origin.UNMARKED, Origin.UNMARKED, Origin.ADAPTIVE]
    assert read.set_aside == {"failed and then retried": 1}


def test_a_journal_is_replayed_as_optuna_replays_it(tmp_path):
    path = tmp_path / "a.log"
    storage = journal(path)
    for name, direction in (("gone", "minimize"), ("up", "maximize"), ("down", "minimize")):
        for _ in range(2):
            options = {"study_name": name, "direction": direction, "load_if_exists": True}
            optuna.create_study(storage=storage, **options).optimize(lambda t: t.number, 1)
    optuna.delete_study(study_name="gone", storage=storage)
    late = '{"op_code":6,"trial_id":2,"state":1,"values":[9]}\n{"op_code":4,"stu'
    write(path, path.read_text() + late)
    assert "'up' maximises 'value' and 'down' minimises it" in refusal(path)
    assert "cannot be compared" in refusal(path, maximize="value")
    assert counts(path, where='study == "up"') == {"up": (2, 0, 1)}
    assert table(path, where='study == "up"').set_aside["cut short at the end of the file"] == 1


def test_one_of_several_objectives_must_be_chosen():
    study = optuna.create_study(directions=["minimize", "maximize"], sampler=RandomSampler(0))
    study.set_metric_names(["loss", "speed"])
    study.optimize(lambda trial: (trial.number, 10 * trial.number), 3)
    assert "'loss', 'speed'" in refusal(study)
    assert counts({"J": study}, maximize="speed") == {"J": (3, 0, 20)}


def snapshot(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_write_ahead_log_is_read_and_nothing_is_left_behind(mixed, tmp_path):
    live, copied = tmp_path / "live #1?", tmp_path / "copied"
    path = write(live / "a.db", mixed["db"].read_bytes())
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("UPDATE trial_values SET value = 0.8 WHERE value = 0.7")
        shutil.copytree(live, copied, ignore=shutil.ignore_patterns("*-shm"))
        writer.execute("BEGIN")
        writer.execute("UPDATE trial_values SET value = 0.9")
        assert counts(path)["mixed"][2] == 0.8
    write(tmp_path / "packed" / "a.db", gzip.compress(path.read_bytes()))
    for folder in (live, copied, tmp_path / "packed"):
        before = snapshot(folder)
        assert counts(folder / "a.db")["mixed"][2] == 0.8
        assert snapshot(folder) == before


def test_a_locked_database_is_refused(mixed, tmp_path, monkeypatch):
    monkeypatch.setattr(database, "_LOCK_SECONDS", 0)
    path = shutil.copy(mixed["db"], tmp_path)
    with closing(sqlite3.connect(path, isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert "database is locked" in refusal(path)
    assert snapshot(tmp_path) == {"mixed.db": mixed["db"].read_bytes()}
