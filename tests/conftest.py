import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, Phase, settings

from modalhpo.cli.app import app

collect_ignore = ["cases"]  # some need public logs, so test_cases.py runs them

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("brief", settings.get_profile("seeded"), max_examples=15)
# Any failure kills a mutant, so there is no need to look for the smallest.
settings.register_profile(
    "mutants", settings.get_profile("brief"), phases=[Phase.explicit, Phase.generate]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def public_data():
    """Other people's logs, which are not part of the project."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public logs are absent")
    return folder


@pytest.fixture(autouse=True)
def _not_on_github(monkeypatch):
    """There, every command would add annotations to its output."""
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@pytest.fixture
def cli():
    """Runs the program in this process. A traceback fails the test."""

    def run(*arguments):
        return CliRunner().invoke(app, [str(a) for a in arguments], catch_exceptions=False)

    return run


@pytest.fixture(scope="session")
def postgresql_server():
    """Its administrator's URL, without a database. Every other user needs a password."""
    pytest.importorskip("psycopg")
    programs = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not programs:
        pytest.skip("Debian's PostgreSQL is absent")
    user = "postgres" if os.getuid() == 0 else None  # the server refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        if user:
            shutil.chown(folder, user)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()

        def run(program, *arguments):
            command = [programs[-1].with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, timeout=120)

        run("initdb", "--no-sync", "--auth=trust", "--username=tester", "--encoding=UTF8")
        rules = "host all tester 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n"
        Path(folder, "data", "pg_hba.conf").write_text(rules)
        settings = f"-h 127.0.0.1 -p {port} -k '' -F"
        run("pg_ctl", "start", "--wait", "--log=server.log", "-o", settings)
        try:
            yield f"postgresql://tester@127.0.0.1:{port}"
        finally:
            run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture
def postgresql(postgresql_server):
    """A new database, as SQLAlchemy spells its URL."""
    import psycopg

    name = f"d{os.urandom(4).hex()}"
    with psycopg.connect(f"{postgresql_server}/postgres", autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    return f"{postgresql_server.replace('://', '+psycopg://')}/{name}"
