"""Databases by URL, on a real PostgreSQL."""

import gzip
import pickle
import shlex
import socket
import sys
import traceback
from pathlib import Path

import optuna
import pytest
import sqlalchemy

import modalhpo
from modalhpo.base.addresses import located
from modalhpo.logs.database import opened
from tests.logs.conftest import run_mixed_study
from tests.logs.made import DATA, cells, counts, refusal, table, write

psycopg = pytest.importorskip("psycopg")
PASSWORD, ESCAPED = "hun@ter/2: #x", "hun%40ter%2F2%3A%20%23x"


def leaks(text):
    return "hun" in text.replace("hundred", "") or "ter/2" in text or "ter%2F2" in text


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("PGPASSWORD", raising=False)


def guarded(url, password=ESCAPED):
    """The database's URL for a new user, who has a password and may only read."""
    user = f"reader_{url.rpartition('/')[2]}"
    with psycopg.connect(url.replace("+psycopg", ""), autocommit=True) as connection:
        connection.execute(
            f"CREATE ROLE {user} LOGIN PASSWORD '{PASSWORD}' IN ROLE pg_read_all_data"
        )
    return url.replace("tester", f"{user}:{password}")


def test_optuna_on_a_server_is_read_as_from_a_file(postgresql, mixed):
    run_mixed_study(postgresql)
    url = guarded(postgresql)
    as_option = url.replace(f":{ESCAPED}", "") + f"?sslmode=disable&password={ESCAPED}"
    filed = table(mixed["db"], step="best")
    for spelling in (url, url.replace(ESCAPED, PASSWORD), as_option, url.replace("ql+psycopg", "")):
        read = table(spelling, step="best", cost="duration")
        assert not leaks(read.source)
        assert (cells(read.score), read.set_aside) == (cells(filed.score), filed.set_aside)
        assert all(cells(read.params[name]) == cells(it) for name, it in filed.params.items())
    assert leaks(url) and "authentication failed" in refusal(url.replace("hun", "pun"))


def test_mlflow_on_a_server_is_read_as_from_a_file(postgresql):
    file = write(Path("mlflow.db"), gzip.decompress((DATA / "mlflow_3.db.gz").read_bytes()))
    source, target = (sqlalchemy.create_engine(url) for url in ("sqlite:///mlflow.db", postgresql))
    with source.connect() as old, target.begin() as new:
        (schema := sqlalchemy.MetaData()).reflect(old)
        for stored in schema.tables.values():
            kinds = {"FLOAT": sqlalchemy.Double, "BOOLEAN": sqlalchemy.Boolean}
            columns = (sqlalchemy.Column(c.name, kinds.get(str(c.type), c.type)) for c in stored.c)
            (copy := sqlalchemy.Table(stored.name, sqlalchemy.MetaData(), *columns)).create(new)
            new.execute(copy.insert(), old.execute(stored.select()).mappings().all())
    for objective in ("accuracy.test", "mean_test_score"):
        assert counts(postgresql, maximize=objective) == counts(file, maximize=objective)
    with target.begin() as new:  # as before version 3, where only the last values are fetched
        new.exec_driver_sql("DROP TABLE logged_models")
    assert counts(postgresql, maximize="accuracy")["checkpoints"] == (1, 0, 0.8)


def test_the_server_refuses_any_write(postgresql):
    with (
        pytest.raises(modalhpo.InputError, match="read-only transaction"),
        opened(located(postgresql)) as database,
    ):
        database.rows("CREATE TABLE t (a int)")
    assert "neither Optuna's nor MLflow's" in refusal(postgresql)


def test_nothing_shows_the_password_and_all_still_runs(postgresql, cli, monkeypatch):
    for lead, name in enumerate("ab"):
        study = optuna.create_study(storage=postgresql, study_name=name)
        study.sampler = optuna.samplers.RandomSampler(lead)
        study.optimize(lambda trial: trial.suggest_float("x", 0, 1), 8)
    url = guarded(postgresql)
    write(Path("own.mhpo"), f'table t = "{url}" {{ method nope }}\nprove p in K: true\n')
    shown = [
        cli(*arguments).output
        for arguments in (
            ["audit", url, "--emit-theory", "t.mhpo", "--html", "a.html", "--certificates", "c"],
            *(["audit", url, flag] for flag in ("--json", "--explain", "--markdown", "--latex")),
            ["inspect", url, url],
            ["init", url],
            ["check", "t.mhpo", "--data", f"trials={url}", "--html", "c.html", "--junit", "c.xml"],
            ["check", "own.mhpo", "--json", "--junit", "own.xml"],
        )
    ]
    assert "as expected" in shown[-2] and "no column 'nope'" in shown[-1]
    result = modalhpo.audit(url)
    written = [p.read_text() for p in Path().rglob("*.*") if p.name != "own.mhpo"]
    assert len(written) >= 6
    assert not any(map(leaks, [*shown, *written, repr(result.sources), result._repr_html_()]))
    assert not leaks(pickle.dumps(result).decode("latin-1"))

    assert "set PGPASSWORD" in shown[0]
    lines = (line.strip() for line in shown[0].splitlines())
    again = shlex.split(next(line for line in lines if line.startswith("modalhpo audit")))[1:]
    for arguments in (again, ["check", "t.mhpo"], ["check", "theory.mhpo"]):
        monkeypatch.delenv("PGPASSWORD", raising=False)
        assert "the environment variable PGPASSWORD" in cli(*arguments).output
        monkeypatch.setenv("PGPASSWORD", PASSWORD)
        assert cli(*arguments).exit_code == 0


@pytest.fixture
def closed():
    """A port of ours on which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:{password}@{host}/db",
        "mysql+pymysql://me:{password}@{host}/db",
        "mysql://me@{host}/db?passwd={escaped}",
        "mysql://me:{password}@{host}/db?init_command=x",
        "postgresql://me:{password}@{host}/db?nonsense=1",
        "postgresql://me:{password}@{host}x/db",
        "postgresql://me:{escaped}/db",
        "postgresql//me:{password}@{host}/db",
        "oracle://me:{password}@{host}/db",
    ],
)
def test_no_mistake_shows_the_password(url, closed, cli):
    url = url.format(password=PASSWORD, escaped=ESCAPED, host=closed)
    with pytest.raises(modalhpo.InputError) as raised:
        modalhpo.inspect(url)
    assert not leaks("".join(traceback.format_exception(raised.value)))
    mistakes = [["audit", url, "--json"]]
    if "@" in url:
        write(Path("t.mhpo"), f'log "{url}"')
        mistakes += [
            [url],
            ["check", url],
            ["check", "t.mhpo"],
            ["multiplicity", url],
            ["plan", url],
        ]
    for arguments in mistakes:
        result = cli(*arguments)
        assert result.exit_code == 2
        assert not leaks(result.output)


def test_a_missing_driver_is_named(closed, monkeypatch):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    assert "pip install 'pymysql[rsa]'" in refusal(f"mysql://me@{closed}/db")


def test_an_sqlite_url_is_a_file(mixed, cli):
    write(Path("logs/a.db"), mixed["db"].read_bytes())
    for url in ("sqlite:///logs/a.db", f"sqlite+pysqlite:///{mixed['db']}?timeout=9"):
        assert counts(url) == counts(mixed["db"])
    assert cli("init", "sqlite:///logs/a.db").exit_code == 0
    theory = Path("theory.mhpo").read_text()
    assert '"logs/a.db"' in theory
    write(Path("logs/t.mhpo"), theory.replace("logs/a.db", "sqlite:///a.db"))
    assert cli("check", "logs/t.mhpo").exit_code == 0
