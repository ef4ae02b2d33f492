"""A name as a user typed it."""

from typing import NamedTuple

from modalhpo.base.errors import Span


class Name(NamedTuple):
    text: str
    span: Span | None = None
    """None when the name came from an option or a keyword argument."""
