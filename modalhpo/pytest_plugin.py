"""Each `check`, `prove` and `show` of a `.mhpo` file is a test.

Pytest loads this in every project, so the checker is imported only once a theory is found.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from modalhpo.checking.theories import Checker
    from modalhpo.language.theory import Statement


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("modalhpo_timeout", "A time limit in seconds for each statement of a theory.")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "modalhpo: a statement of a .mhpo theory")


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> TheoryFile | None:
    # As in `modalhpo check .`: macOS and editors leave hidden files such as `._claims.mhpo`.
    hidden = file_path.name.startswith(".") and not parent.session.isinitpath(file_path)
    if hidden or file_path.suffix != ".mhpo":
        return None
    file = TheoryFile.from_parent(parent, path=file_path)
    if (nodeid := _shown(file.nodeid)) == file.nodeid:
        return file
    return TheoryFile.from_parent(parent, path=file_path, name=_shown(file.name), nodeid=nodeid)


class TheoryFile(pytest.File):
    def collect(self) -> Iterator[StatementItem]:
        from modalhpo.base.errors import InputError
        from modalhpo.language.discovery import has_statements
        from modalhpo.language.theories import load_theories

        try:
            if not has_statements(self.path):
                return
            from modalhpo.checking.theories import Checker

            (theory,) = load_theories([self.path], {}, {})
            checker = Checker(theory, {}, self._timeout())
        except InputError as error:
            raise self.CollectError(_for_log(str(error))) from None
        for statement in theory.statements:
            name = _shown(statement.name.text)
            yield StatementItem.from_parent(self, name=name, checker=checker, statement=statement)

    def _timeout(self) -> float | None:
        from modalhpo.base.amounts import read_quantity
        from modalhpo.logic.numbers import nearest_double

        given = self.config.getini("modalhpo_timeout")
        return nearest_double(read_quantity(given, "modalhpo_timeout")) if given else None


class StatementItem(pytest.Item):
    def __init__(self, *, checker: Checker, statement: Statement, **node: Any) -> None:
        super().__init__(**node)
        self._checker, self._statement = checker, statement
        self.add_marker("modalhpo")

    def runtest(self) -> None:
        from modalhpo.base.errors import InputError
        from modalhpo.report.checks import explained

        try:
            result = self._checker.result(self._statement)
        except InputError as error:
            raise pytest.fail.Exception(_for_log(str(error)), pytrace=False) from None
        if not result.ok:
            pytest.fail(_for_log(explained(result)), pytrace=False)
        self.add_report_section("call", "verdict", _for_log(explained(result)))

    def reportinfo(self) -> tuple[Path, int, str]:
        span = self._statement.name.span
        return Path(_shown(str(self.path))), span.line - 1 if span else 0, self.name


def _shown(name: str) -> str:
    """Pytest prints the names of files and tests as they are."""
    from modalhpo.base.text import printable

    return _for_log(printable(name))


def _for_log(text: str) -> str:
    from modalhpo.report.annotations import defused, on_github

    return defused(text) if on_github(os.environ) else text
