"""`modalhpo.check`"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction

from modalhpo.api.display import Paged, Printed
from modalhpo.checking import results
from modalhpo.checking import theories as checker
from modalhpo.checking.theories import FilePath
from modalhpo.report.checks import as_text, explained


class Result(Printed, results.StatementFacts):
    __repr__ = explained


class Report(Paged, results.CheckFacts):
    __repr__ = as_text

    def _page(self, whole: bool) -> str:
        from modalhpo.report.pages.checks import as_html

        return as_html(self, whole)


def check(
    theories: FilePath | Sequence[FilePath],
    *,
    const: Mapping[str, str | int | float | Fraction] | None = None,
    data: Mapping[str, FilePath] | None = None,
    timeout: float | None = None,
    certificates: FilePath | None = None,
    html: FilePath | None = None,
    progress: Callable[[str], None] | None = None,
) -> Report:
    """Checks theory files, or folders of them. Bad input raises `InputError`.

    `const` and `data` replace constants and paths by name. `timeout` is in seconds, for each
    statement. `certificates` is a folder for SMT-LIB files, and `html` a file for a page.
    `progress` is told each statement's name before it is decided.
    """
    found = checker.check(theories, const, data, timeout, certificates, progress)
    report = Report.of(found, results=tuple(map(Result.of, found.results)))
    if html is not None:
        report.to_html(html)
    return report
