"""Fills the templates. Every value is text, and none is markup."""

from functools import cache

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from modalhpo.base.text import counted, listed, printable
from modalhpo.base.version import __version__


def render(template: str, whole: bool, **values: object) -> str:
    """A whole document, or one element for a notebook."""
    page = _environment().get_template(f"{template}.html")
    return page.render(whole=whole, version=__version__, counted=counted, listed=listed, **values)


def as_title(headline: str, name: str) -> str:
    """With a capital, unless it starts with the method's name."""
    return headline if headline.startswith(f"{name} ") else headline[0].upper() + headline[1:]


@cache
def _environment() -> Environment:
    return Environment(
        loader=PackageLoader("modalhpo.report.pages"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _shown(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
