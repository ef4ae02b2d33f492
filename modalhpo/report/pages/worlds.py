"""A counterexample's worlds as a graph, in rows by their distance from the one at fault."""

import textwrap
from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch

from modalhpo.base.text import printable
from modalhpo.checking.findings import Sketch
from modalhpo.logic.arrays import Floats
from modalhpo.report.pages import drawing
from modalhpo.report.pages.drawing import ALARM, FAINT, INK, PAPER, Picture, label

MOST_WORLDS = 12
_WIDTH, _IN_ROW = 920, 4
_WIDE, _TALL, _PITCH, _MARGIN = 206, 58, 140, 40
_LETTERS = 34
_CLEAR = {"fc": "white", "ec": "none", "pad": 1.5}


def graph(sketch: Sketch) -> Picture:
    rows = _rows(sketch)
    axes = drawing.canvas(
        _WIDTH, (len(rows) - 1) * _PITCH + _TALL + 2 * _MARGIN + 16 * (len(rows[-1]) > 1)
    )
    centres = {
        world: np.array([_WIDTH * (at + 0.5) / len(row), _MARGIN + _TALL / 2 + depth * _PITCH])
        for depth, row in enumerate(rows)
        for at, world in enumerate(row)
    }
    boxes = {
        world: _world(axes, centre, world, sketch.worlds.get(world, ""), world == sketch.at_fault)
        for world, centre in centres.items()
    }
    labels = _labels(sketch, centres)
    for (source, target), text in labels.items():
        back = labels.get((target, source))
        if source == target:
            _loop(axes, centres[source], text)
        elif back != text or source < target:
            start, end = centres[source], centres[target]
            bend = _bend(end - start, is_alone=back in (None, text))
            _arrow(axes, (start, end), (boxes[source], boxes[target]), text, bend, back == text)
    return drawing.picture(axes)


def _rows(sketch: Sketch) -> list[list[str]]:
    depths = {sketch.at_fault: 0}
    nearest = [sketch.at_fault]
    for world in nearest:
        for source, target, _ in sketch.arrows:
            if source == world and target not in depths and len(depths) < MOST_WORLDS:
                depths[target] = depths[world] + 1
                nearest.append(target)
    apart = [world for world in sketch.worlds if world not in depths]
    depths |= dict.fromkeys(apart[: MOST_WORLDS - len(depths)], max(depths.values()) + 1)
    levels = [[w for w in depths if depths[w] == d] for d in range(max(depths.values()) + 1)]
    return [level[at : at + _IN_ROW] for level in levels for at in range(0, len(level), _IN_ROW)]


def _labels(sketch: Sketch, drawn: Mapping[str, Floats]) -> dict[tuple[str, str], str]:
    merged: dict[tuple[str, str], dict[str, None]] = {}
    for source, target, text in sketch.arrows:
        if source in drawn and target in drawn:
            merged.setdefault((source, target), {})[text] = None
    return {ends: _wrapped(", ".join(texts), 22) for ends, texts in merged.items()}


def _bend(step: Floats, is_alone: bool) -> float:
    """Far enough to pass the worlds in between, or else the arrow that comes back."""
    across, down = np.abs(step)
    if down > _PITCH:
        return 1.8 * _WIDE if across < _WIDE else _WIDE / 2
    if not down:
        return 2.2 * _TALL
    return 0 if is_alone else 130 if across < _WIDE / 2 else 70


def _world(axes: Axes, centre: Floats, name: str, facts: str, at_fault: bool) -> FancyBboxPatch:
    x, y = centre
    fill, edge = ("#fef3f2", ALARM) if at_fault else (PAPER, FAINT)
    corner = x - _WIDE / 2, y - _TALL / 2
    box = FancyBboxPatch(corner, _WIDE, _TALL, "round,pad=0,rounding_size=9", fc=fill, ec=edge)
    axes.add_patch(box).set_zorder(2)
    axes.text(x, y - 14 * bool(facts), label(name, 25), ha="center", va="center", weight="bold")
    axes.text(x, y + 9, _wrapped(facts, _LETTERS), ha="center", va="center", size=10)
    return box


def _arrow(
    axes: Axes,
    ends: tuple[Floats, Floats],
    boxes: tuple[FancyBboxPatch, FancyBboxPatch],
    text: str,
    bend: float,
    both_ways: bool,
) -> None:
    start, end = ends
    across, down = end - start
    curvature = bend / float(np.hypot(across, down))
    arrow = FancyArrowPatch(
        tuple(start),
        tuple(end),
        patchA=boxes[0],
        patchB=boxes[1],
        arrowstyle="<|-|>" if both_ways else "-|>",
        connectionstyle=f"arc3,rad={curvature}",
        mutation_scale=14,
        color=FAINT,
    )
    axes.add_patch(arrow)
    x, y = (start + end) / 2 + curvature / 2 * np.array([-down, across])
    axes.text(x, y, text, ha="center", va="center", size=10, color=INK, bbox=_CLEAR)


def _loop(axes: Axes, centre: Floats, text: str) -> None:
    x, y = centre + np.array([_WIDE / 2 - 24, -_TALL / 2])
    bent = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=-1.5", "color": FAINT}
    axes.annotate("", (x + 14, y), (x - 14, y), arrowprops=bent)
    axes.text(x, y - 23, label(text.replace("\n", " "), 22), ha="center", size=10)


def _wrapped(text: str, letters: int) -> str:
    return textwrap.fill(printable(text), letters, max_lines=2, placeholder=" …")
