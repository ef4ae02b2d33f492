"""A method's scores against its parameters, with the box that flips the winner.

All of a method's panels share one canvas: Matplotlib takes too long over hundreds of axes.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgb

from modalhpo.analyses.audit.results import AuditFacts
from modalhpo.chances.searches import Limits
from modalhpo.logic.arrays import Floats, Ints
from modalhpo.report.pages import drawing
from modalhpo.report.pages.drawing import ALARM, FAINT, INK, PAPER, RULE, Picture, label
from modalhpo.report.pages.scales import LabelScale, NumberScale, ScoreScale, Spans, setting_scale

_WIDTH, _LEFT = 920, 60
_ABOVE, _BELOW, _GAP, _PAD = 24, 24, 16, 8
_FAILED = 12
"""The height of the strip for failed trials."""
_MOST_COLUMNS = 5
_MOST_DOTS = 40_000
"""On a page. Beyond it trials are counted in cells, whose number does not grow with the log."""
_FINE_PANELS = 60
_SHADES = 6
_BOX = "#8a5a00"


class Scores:
    """Draws on scales that all the methods share."""

    def __init__(self, audit: AuditFacts, methods: Sequence[str]) -> None:
        self.searches = audit.searches
        self.table = table = audit.sample.trials
        rows = np.concatenate([table.rows_of(name) for name in audit.searches])
        self.scale = ScoreScale.of(table, rows)
        self.heights = self.scale.place(table.score.low)
        self.setting = cache(lambda param: setting_scale((table.params or {})[param], rows))
        panels = {name: len(audit.searches[name].ranges) for name in methods}
        self.as_dots = sum(len(table.rows_of(n)) * c for n, c in panels.items()) <= _MOST_DOTS
        self.cell = 2 if sum(panels.values()) <= _FINE_PANELS else 4
        self.columns = min(max(*panels.values(), 3), _MOST_COLUMNS)

    def picture(
        self, method: str, params: Sequence[str], colour: str, box: Limits, rival: str | None
    ) -> Picture:
        sheet = _PanelGrid(len(params), self.columns, bool(self.table.score.missing.any()))
        rows = self.table.rows_of(method)
        rank, heights = self.table.rank[rows], self.heights[rows]
        best = np.flatnonzero((rank == rank.max()) & (rank > 0))
        shades = np.zeros((sheet.height // self.cell, _WIDTH // self.cell))
        dots, stars = [], []
        for panel, param in enumerate(params):
            scale = self.setting(param)
            places = scale.places(rows, rank)
            unset = np.isnan(places)
            sheet.frame(panel, _title(param, scale, int(unset.sum()), sheet.letters), scale)
            if panel % self.columns == 0:
                sheet.score_ticks(panel, self.scale)
            if param in box:
                searched = self.searches[method].ranges[param]
                sheet.box(panel, scale.spans(box[param]), scale.spans(searched))
            x, y = sheet.x(panel, places), sheet.y(panel, heights)
            if self.as_dots:
                dots.append(np.stack([x[~unset], y[~unset]]))
            else:
                _shade(shades, x[~unset] // self.cell, y[~unset] // self.cell)
            if len(starred := best[~unset[best]]):
                stars.append((x[starred].min(), y[starred[0]]))
        if rival is not None:
            sheet.level(len(params), self._best_height(self.table.rows_of(rival)))
        if self.as_dots:
            _draw_dots(sheet.axes, np.concatenate(dots, axis=1), colour)
        else:
            _draw_shades(sheet.axes, shades, self.cell, colour)
        if stars:
            sheet.axes.plot(*zip(*stars, strict=True), "*", ms=13, c=INK, mec="white", mew=0.7)
        return sheet.finished()

    def _best_height(self, rows: Ints) -> float:
        return float(self.heights[rows[self.table.rank[rows].argmax()]])


def _title(param: str, scale: NumberScale | LabelScale, unset: int, letters: int) -> str:
    remarks = ["log"] * scale.is_log + [f"{unset:,} unset"] * bool(unset)
    remark = f" ({', '.join(remarks)})" if remarks else ""
    return label(param, max(letters - len(remark), 9)) + remark


class _PanelGrid:
    """A grid of panels, numbered along its rows."""

    def __init__(self, panels: int, columns: int, has_failures: bool) -> None:
        self.columns, self.strip = columns, _FAILED * has_failures
        self.wide = (_WIDTH - _LEFT) // columns - _GAP
        self.tall = (152 if columns <= 3 else 112) + self.strip
        self.letters = self.wide // 7
        self.height = -(-panels // columns) * (_ABOVE + self.tall + _BELOW)
        self.axes = drawing.canvas(_WIDTH, self.height)
        self._frames: list[list[tuple[float, float]]] = []

    def corner(self, panel: int) -> tuple[int, int]:
        row, column = divmod(panel, self.columns)
        return _LEFT + column * (self.wide + _GAP), row * (_ABOVE + self.tall + _BELOW) + _ABOVE

    def x(self, panel: int, places: Floats) -> Floats:
        return self.corner(panel)[0] + _PAD + places * (self.wide - 2 * _PAD)

    def y(self, panel: int, heights: Floats) -> Floats:
        top = self.corner(panel)[1]
        scored = top + _PAD + (1 - heights) * (self.tall - self.strip - 2 * _PAD)
        return np.where(np.isnan(heights), top + self.tall - _FAILED / 2, scored)

    def frame(self, panel: int, title: str, scale: NumberScale | LabelScale) -> None:
        left, top = self.corner(panel)
        self._frames.append(self._band(panel, left, left + self.wide))
        self.axes.text(left, top - 7, title)
        for place, text in scale.ticks():
            side = {0.0: "left", 1.0: "right"}.get(place, "center")
            x = float(self.x(panel, np.array(place)))
            self.axes.text(x, top + self.tall + 13, text, ha=side, size=9.5, color=FAINT)

    def score_ticks(self, panel: int, scale: ScoreScale) -> None:
        for height, text in [*scale.ticks(), *[(np.nan, "failed")] * bool(self.strip)]:
            y, colour = float(self.y(panel, np.array(height))), ALARM if text == "failed" else FAINT
            self.axes.text(_LEFT - 5, y + 3, text, ha="right", size=9.5, color=colour)

    def box(self, panel: int, inside: Spans, searched: Spans) -> None:
        """What the box cuts off is hatched."""
        kept, whole = (
            [self._band(panel, *self.x(panel, np.array(span)) + np.array([-1, 1])) for span in side]
            for side in (inside, searched)
        )
        self.axes.add_collection(PolyCollection(whole, fc="#e9ebef", ec=RULE, hatch="//", lw=0))
        self.axes.add_collection(PolyCollection(kept, fc="#fff7e0", lw=0))
        self.axes.add_collection(PolyCollection(kept, fc="none", ec=_BOX, lw=1.5, zorder=3))

    def level(self, panels: int, height: float) -> None:
        if not np.isnan(height):
            lines = [self._across(p, float(self.y(p, np.array(height)))) for p in range(panels)]
            self.axes.add_collection(LineCollection(lines, colors=INK, lw=0.8, ls="--"))

    def finished(self) -> Picture:
        self.axes.add_collection(PolyCollection(self._frames, fc=PAPER, ec=RULE, lw=0.8, zorder=0))
        if self.strip:
            floors = (self.corner(p)[1] + self.tall - self.strip for p in range(len(self._frames)))
            lines = [self._across(panel, y) for panel, y in enumerate(floors)]
            self.axes.add_collection(LineCollection(lines, colors=RULE, lw=0.8))
        self.axes.set(xlim=(0, _WIDTH), ylim=(self.height, 0))
        return drawing.picture(self.axes)

    def _band(self, panel: int, left: float, right: float) -> list[tuple[float, float]]:
        top = self.corner(panel)[1]
        return [(left, top), (right, top), (right, top + self.tall), (left, top + self.tall)]

    def _across(self, panel: int, y: float) -> list[tuple[float, float]]:
        left = self.corner(panel)[0]
        return [(left, y), (left + self.wide, y)]


def _draw_dots(axes: Axes, dots: Floats, colour: str) -> None:
    x, y = dots[:, np.lexsort(dots)]
    axes.plot(x, y, "o", ms=4, mew=0, color=colour, alpha=0.6, rasterized=True)


def _shade(shades: Floats, across: Floats, down: Floats) -> None:
    """Darker with the logarithm of the count, and visible from one trial on."""
    cells = (down * shades.shape[1] + across).astype(np.int64)
    counts = np.bincount(cells)
    filled = np.flatnonzero(counts)
    depth = np.log(counts[filled]) / np.log(max(counts.max(initial=0), 4))
    shades.flat[filled] = 0.35 + 0.65 * np.round(depth * _SHADES) / _SHADES


def _draw_shades(axes: Axes, shades: Floats, cell: int, colour: str) -> None:
    image = np.empty((*shades.shape, 4), dtype=np.uint8)
    image[..., :3], image[..., 3] = np.multiply(to_rgb(colour), 255), shades * 255
    extent = 0, cell * shades.shape[1], cell * shades.shape[0], 0
    axes.imshow(image, extent=extent, interpolation="none", aspect="auto", zorder=1.5)
