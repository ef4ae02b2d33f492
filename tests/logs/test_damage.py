"""Whatever happens to a log, reading it ends in a result or in an InputError."""

import contextlib
import json
import re
import sqlite3

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modalhpo
from modalhpo.report.inspection import as_text
from tests.logs import made
from tests.logs.made import run, write

TABLES = {
    "plain": "m,trial,status,lr,acc\nJ,1,ok,0.1,0.5\n"
    'K,2,failed,"1,5",\nK,3,ok,2,1\nMean,2,,1,0.75\n',
    "curves": '{"acc": [[1, 0.5], [2, 0.6]], "p": {"a": 1}}\n{"acc": [], "h": [{"step": 1}]}\n',
    "wandb": "Name,State,Created,Sweep,acc\na,finished,2025-01-01T00:00:00Z,s,1\nb,crashed,,s,2\n",
    "mlflow csv": "run_id,experiment_id,status,start_time,end_time,metrics.acc,params.a,"
    "tags.mlflow.parentRunId\na,1,FINISHED,1/2/24,1/2/24,1,x,\nb,2,FAILED,1/3/24,,2,,a\n",
    "ray csv": "trial_id,training_iteration,done,config/a,acc\n"
    "a,1,False,1,1\na,2,True,1,2\nb,1,1,2,3\n",
    "sklearn": "iter,n_resources,param_a,mean_fit_time,split0_test_score,mean_test_score,acc\n"
    "0,1,1,1,1,-1,1\n0,1,2,1,1,-2,1\n1,3,1,1,1,-1,1\n",
    "ax csv": "trial_index,arm_name,trial_status,generation_node,acc\n0,a,COMPLETED,Sobol,1\n",
}
KINDS = [*TABLES, "xlsx", "parquet", "db", "log", "csv", "mlflow db", "mlruns", "ray", "keras"]
KINDS += ["smac", "ax"]
TOKEN = re.compile(rb'"[^"\n\\]*"|\[[^][]*\]|\{[^{}]*\}|[\w.]+|.', re.DOTALL)
ODD = [b"", b"null", b"[]", b"{}", b'""', b"-1", b"1e999", b"NaN", b"true", b'"x"', b"\n", b","]
ODD += [b"9" * 30, b"[[1]]", b'{"a":{}}', b'"\\ud800"', b"\xff", b'"', b"0.5", b"^.*$", b"*", b";"]


@pytest.fixture(scope="module")
def logs(tmp_path_factory, mixed):
    """For each kind: the log, and its objective."""
    home = tmp_path_factory.mktemp("damage")
    runs = [
        run("a", {"acc": [1.0]}),
        run("b", {"acc": [1, 2]}, {"x": "1"}, {"mlflow.parentRunId": "a"}),
    ]
    frame = pl.DataFrame({"m": ["J", "K"], "acc": [0.5, None]})
    frame.write_excel(home / "a.xlsx")
    frame.write_parquet(home / "a.parquet")
    made.ray_trial(home / "ray", "a", {"x": 1}, [0.1, 0.2])
    made.ray_trial(home / "ray", "b", {"x": 2}, [0.1], done=True)
    made.ray_state(home / "ray", {"a": "TERMINATED", "c": "ERROR"})
    keras = [({"x": 1}, [0.5], "COMPLETED"), ({"x": 2}, [], "RUNNING")]
    smac = [(1, 0, 1, 0.5, 1), (1, 1, 1, 0.6, 1), (2, 0, 1, 0.5, 0)]
    ax = [("Sobol", "COMPLETED", 0.5, 1), ("GPEI", "FAILED")]
    return {
        **{kind: (write(home / f"{kind}.txt", text), "acc") for kind, text in TABLES.items()},
        **{k: (write(home / k, mixed[k].read_bytes()), "value") for k in ("db", "log", "csv")},
        "xlsx": (home / "a.xlsx", "acc"),
        "parquet": (home / "a.parquet", "acc"),
        "mlflow db": (made.mlflow_database(home / "mlflow.db", runs), "acc"),
        "mlruns": (made.mlflow_folder(home / "mlruns", runs), "acc"),
        "ray": (home / "ray", "eval/score"),
        "keras": (made.keras_project(home / "keras", keras, {"num_initial_points": 1}), "val_loss"),
        "smac": (made.smac_history(home / "smac", smac, ["Random Search", None]), "cost"),
        "ax": (made.ax_snapshot(home / "ax.json", ax, {"expression": "-val-loss"}, 2), "val-loss"),
    }


def damage_text(path, random):
    tokens = TOKEN.findall(path.read_bytes()) or [b""]
    for _ in range(random.randint(1, 3)):
        tokens[random.randrange(len(tokens))] = random.choice(random.choice([ODD, ODD, tokens]))
    path.write_bytes(b"".join(tokens[: random.choice([None, None, random.randrange(len(tokens))])]))


def damage_cells(path, random):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute("PRAGMA synchronous = OFF")
        query = """SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c
            WHERE t.type = 'table'"""
        name, column = random.choice(database.execute(query).fetchall())
        value = random.choice([None, -1, 1e300, b"\xff", *(odd.decode("latin-1") for odd in ODD)])
        with contextlib.suppress(sqlite3.IntegrityError):
            update = f'UPDATE {name} SET "{column}" = ? WHERE rowid <= ?'
            database.execute(update, (value, random.choice([1, 99])))


def read_fully(log, objective, step):
    read = modalhpo.inspect(log, minimize=objective, step=step)
    json.dumps(read.to_dict(), allow_nan=False)
    as_text(read).encode()
    for name in read.table.columns:
        assert len(read.table.column(name, None)) == len(read.table)
    assert len(read.table.configuration) == len(read.table.origin) == len(read.table)
    assert read.table.place(len(read.table) - 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=12)
@given(random=st.randoms(use_true_random=True))
def test_a_damaged_log_is_read_or_refused(logs, kind, random):
    log, objective = logs[kind]
    path = random.choice(sorted(p for p in log.rglob("*") if p.is_file()) or [log])
    whole = path.read_bytes()
    try:
        (damage_cells if kind in ("db", "mlflow db") and random.random() < 0.8 else damage_text)(
            path, random
        )
        with contextlib.suppress(modalhpo.InputError):
            read_fully(
                log, random.choice([objective, objective, None]), random.choice(["last", "best"])
            )
    finally:
        path.write_bytes(whole)


@pytest.mark.parametrize("kind", KINDS)
def test_each_log_is_read_before_it_is_damaged(logs, kind):
    read_fully(*logs[kind], "best")
