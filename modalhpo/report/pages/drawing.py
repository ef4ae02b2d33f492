"""What every chart shares: its style, its size in CSS pixels, and its way into a page."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import quote

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from modalhpo.base.text import printable

INK, FAINT, RULE, PAPER, ALARM = "#1c2430", "#5b6675", "#d5dae1", "#f6f8fa", "#b42318"
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#7a5195", "#8c6d31")
"""The first six are Okabe and Ito's, which colour-blind readers can tell apart."""

_DPI = 72  # so that a point is a pixel
_STYLE = {
    "text.parse_math": False,
    "svg.fonttype": "none",  # the browser sets the text, in any script
    "svg.hashsalt": "modalhpo",  # the same result gives the same bytes
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
    "font.size": 11,
    "text.color": INK,
    "axes.edgecolor": RULE,
    "axes.labelcolor": FAINT,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "legend.frameon": False,
}


class Picture(NamedTuple):
    """For an <img>, in which an SVG can neither run nor fetch anything."""

    uri: str
    width: int
    height: int


@contextmanager
def house_style() -> Iterator[None]:
    """Whatever the user's own settings are, which are restored."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


def chart(width: int, height: int, left: int, bottom: int, right: int, top: int) -> Axes:
    """With these margins, which are quicker to fix than to measure."""
    figure = Figure((width / _DPI, height / _DPI), dpi=_DPI)
    inner = (width - left - right) / width, (height - bottom - top) / height
    return figure.add_axes((left / width, bottom / height, *inner))


def canvas(width: int, height: int) -> Axes:
    """Bare, and measured in pixels from the top left."""
    axes = chart(width, height, 0, 0, 0, 0)
    axes.set(xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return axes


def legend_above(axes: Axes, marks: Iterable[tuple[Artist, str]]) -> None:
    artists, names = zip(*marks, strict=True)
    axes.legend(artists, names, loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0)


def picture(axes: Axes) -> Picture:
    figure, svg = axes.get_figure(root=True), io.StringIO()
    assert figure is not None
    width, height = (round(inches * _DPI) for inches in figure.get_size_inches())
    unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
    figure.savefig(svg, format="svg", dpi=2 * _DPI, metadata=unsigned)
    drawn = svg.getvalue()
    body = " ".join(drawn[drawn.index("<svg") :].split())
    return Picture(f"data:image/svg+xml,{quote(body, safe=' /=:;,+()')}", width, height)


def label(text: str, most: int) -> str:
    """Cut in the middle, since long names often differ only at one end."""
    shown = printable(text)
    if len(shown) <= most:
        return shown
    return f"{shown[: most // 2]}…{shown[len(shown) - (most - 1) // 2 :]}"
