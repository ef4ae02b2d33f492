from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import HealthCheck, settings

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
