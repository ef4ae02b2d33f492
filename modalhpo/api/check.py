"""`modalhpo.check`"""

from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from modalhpo.api.display import Paged, Printed, frame_of
from modalhpo.base.files import FilePath
from modalhpo.checking import results
from modalhpo.checking import theories as checker
from modalhpo.report.checks import as_text, explained

if TYPE_CHECKING:
    import polars as pl


class Statement(Printed, results.StatementFacts):
    """The outcome of one `check`, `prove` or `show`."""

    __str__ = explained


class CheckReport(Paged, results.CheckFacts):
    """The outcome of each statement, by its name. It is true if all are as expected."""

    __str__ = as_text

    def _headline(self) -> str:
        return str(self).rpartition("\n")[2]

    def to_frame(self) -> "pl.DataFrame":
        """A row for each statement. `lower` and `upper` are the bounds of a `show`."""
        rows = [result.to_dict() for result in self.results]
        for row in rows:  # beyond a double, the JSON has text
            row |= {end: float(str(row[end])) for end in ("lower", "upper") if end in row}
        words = dict.fromkeys(("name", "verdict", "expected"), str)
        return frame_of(rows, **words, ok=bool, lower=float, upper=float, file=str, line=int)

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
) -> CheckReport:
    """Checks theory files, or folders of them. Bad input raises `InputError`.

    Args:
        theories: A path, or several.
        const: New values for constants, by name.
        data: New paths for tables and logs, by name.
        timeout: The most seconds for each statement.
        certificates: A folder for SMT-LIB files that another solver can check.
        html: A file for a page.
        progress: Is told each statement's name before it is decided.
    """
    found = checker.check(theories, const, data, timeout, certificates, progress)
    report = CheckReport.of(found, results=tuple(map(Statement.of, found.results)))
    if html is not None:
        report.to_html(html)
    return report
