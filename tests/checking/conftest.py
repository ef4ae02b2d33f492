import pytest

from modalhpo.checking.theories import check_theory
from modalhpo.language.theories import parse_theory


@pytest.fixture(scope="session")
def checked(request):
    """Checks theory text. Its paths are relative to the acceptance cases."""

    def run(text, **tables):
        path = request.config.rootpath / "tests" / "cases" / "text.mhpo"
        return check_theory(parse_theory(text, str(path)), tables)

    return run
