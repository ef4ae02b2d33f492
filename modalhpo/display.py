"""How results show themselves at a prompt, in a notebook and as a page.

A result may not import report/, which imports it. So it names its renderers, as
"module:function" within report/, and each is loaded when it is first used.
"""

import os
from pkgutil import resolve_name
from typing import ClassVar

from modalhpo.base.files import PAGE, require_replaceable, write_text


class Printed:
    """Prints as it does on the command line. A dataclass needs `repr=False` to inherit this."""

    __slots__ = ()
    _text: ClassVar[str]

    def __repr__(self) -> str:
        return self._rendered(self._text)

    def _rendered(self, renderer: str, **options: object) -> str:
        text: str = resolve_name(f"modalhpo.report.{renderer}")(self, **options)
        return text


class Paged(Printed):
    """Also has a page with charts."""

    __slots__ = ()
    _page: ClassVar[str]

    def to_html(self, file: str | os.PathLike[str] | None = None) -> str:
        """One self-contained page, which is also written to the file if one is given."""
        if file is not None:
            require_replaceable(file, PAGE)
        page = self._rendered(self._page, whole=True)
        if file is not None:
            write_text(file, page)
        return page

    def _repr_html_(self) -> str:
        return self._rendered(self._page, whole=False)
