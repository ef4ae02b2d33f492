"""How results show themselves at a prompt, in a notebook and as a page.

Lower folders return dataclasses of plain facts. A public result inherits from one of them and from
a class here, and takes its `__str__` from report/.
"""

import textwrap
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

from modalhpo.base.files import PAGE, FilePath, require_replaceable, write_text

if TYPE_CHECKING:
    import polars as pl


class Printed(ABC):
    @classmethod
    def of(cls, facts: Any, **replaced: object) -> Self:
        """The same facts. `replaced` is for parts that should print themselves too."""
        return cls(**{field.name: getattr(facts, field.name) for field in fields(facts)} | replaced)

    @abstractmethod
    def __str__(self) -> str:
        """What the command prints."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {textwrap.shorten(self._headline(), 100)}>"

    def _headline(self) -> str:
        return str(self).partition("\n")[0]

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """IPython has room for it all."""
        printer.text(str(self))


class Paged(Printed):
    @abstractmethod
    def _page(self, whole: bool) -> str:
        """Imports its renderer itself, since Jinja is slow to load and most runs need no page."""

    def to_html(self, file: FilePath | None = None) -> str:
        """One self-contained page, which is also written to the file if one is given."""
        if file is not None:
            require_replaceable(file, PAGE)
        page = self._page(whole=True)
        if file is not None:
            write_text(file, page)
        return page

    def _repr_html_(self) -> str:
        return self._page(whole=False)


def frame_of(rows: Iterable[Mapping[str, Any]], **columns: Any) -> "pl.DataFrame":
    """With these columns and types, even where all of a column's values are None."""
    import polars as pl

    return pl.DataFrame(
        [[row.get(name) for name in columns] for row in rows], columns, orient="row"
    )
