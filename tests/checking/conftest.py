from types import SimpleNamespace

import pytest

from modalhpo.checking.theories import check_theory
from modalhpo.language.theories import parse_theory
from modalhpo.logs.trials import TrialTable


@pytest.fixture(scope="session")
def checked(request):
    """Checks theory text. Its paths are relative to the acceptance cases."""

    def run(text, **tables):
        path = request.config.rootpath / "tests" / "cases" / "text.mhpo"
        samples = {
            name: SimpleNamespace(table=rows, cautions=lambda pools: [])
            if isinstance(rows, TrialTable)
            else rows
            for name, rows in tables.items()
        }
        return check_theory(parse_theory(text, str(path)), samples)

    return run
