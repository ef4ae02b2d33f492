"""How results show themselves at a prompt, in a notebook and as a page.

Lower folders return dataclasses of plain facts. A public result inherits from one of them and from
a class here, and takes its `__repr__` from report/.
"""

import os
from abc import ABC, abstractmethod
from dataclasses import fields
from typing import Any, Self

from modalhpo.base.files import PAGE, require_replaceable, write_text


class Printed(ABC):
    @classmethod
    def of(cls, facts: Any, **replaced: object) -> Self:
        """The same facts. `replaced` is for parts that should print themselves too."""
        return cls(**{field.name: getattr(facts, field.name) for field in fields(facts)} | replaced)

    @abstractmethod
    def __repr__(self) -> str:
        """What the command prints."""


class Paged(Printed):
    @abstractmethod
    def _page(self, whole: bool) -> str:
        """Imports its renderer itself, since Jinja is slow to load and most runs need no page."""

    def to_html(self, file: str | os.PathLike[str] | None = None) -> str:
        """One self-contained page, which is also written to the file if one is given."""
        if file is not None:
            require_replaceable(file, PAGE)
        page = self._page(whole=True)
        if file is not None:
            write_text(file, page)
        return page

    def _repr_html_(self) -> str:
        return self._page(whole=False)
