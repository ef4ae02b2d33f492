"""A counterexample's worlds as a graph, in rows by their distance from the one at fault."""

import textwrap
from collections.abc import Mapping
from itertools import groupby

import networkx as nx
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
    arrows: nx.DiGraph[str] = nx.DiGraph()
    arrows.add_node(sketch.at_fault)
    arrows.add_edges_from((source, target, {text: None}) for source, target, text in sketch.arrows)
    rows = _rows(sketch, nx.single_source_shortest_path_length(arrows, sketch.at_fault))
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
    labels = {
        (source, target): _wrapped(", ".join(texts), 22)
        for source, target, texts in arrows.edges(centres, data=True)
        if target in centres
    }
    for (source, target), text in labels.items():
        back = labels.get((target, source))
        if source == target:
            _loop(axes, centres[source], text)
        elif back != text or source < target:
            start, end = centres[source], centres[target]
            across, down = end - start
            curvature = _bend(end - start, is_alone=back in (None, text)) / np.hypot(across, down)
            arrow = FancyArrowPatch(
                tuple(start), tuple(end), patchA=boxes[source], patchB=boxes[target]
            )
            arrow.set(arrowstyle="<|-|>" if back == text else "-|>", color=FAINT, mutation_scale=14)
            arrow.set_connectionstyle("arc3", rad=curvature)
            axes.add_artist(arrow)  # `add_patch` would trace it a second time, for the limits
            x, y = (start + end) / 2 + curvature / 2 * np.array([-down, across])
            axes.text(x, y, text, ha="center", va="center", size=10, color=INK, bbox=_CLEAR)
    return drawing.picture(axes)


def _rows(sketch: Sketch, depths: Mapping[str, int]) -> list[list[str]]:
    """Of the nearest worlds. Those that the one at fault does not lead to come last."""
    nearest = list(dict.fromkeys([*depths, *sketch.worlds]))[:MOST_WORLDS]
    levels = [list(level) for _, level in groupby(nearest, depths.get)]
    return [level[at : at + _IN_ROW] for level in levels for at in range(0, len(level), _IN_ROW)]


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
    axes.add_artist(box).set_zorder(2)
    axes.text(x, y - 14 * bool(facts), label(name, 25), ha="center", va="center", weight="bold")
    axes.text(x, y + 9, _wrapped(facts, _LETTERS), ha="center", va="center", size=10)
    return box


def _loop(axes: Axes, centre: Floats, text: str) -> None:
    x, y = centre + np.array([_WIDE / 2 - 24, -_TALL / 2])
    bent = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=-1.5", "color": FAINT}
    axes.annotate("", (x + 14, y), (x - 14, y), arrowprops=bent)
    axes.text(x, y - 23, label(text.replace("\n", " "), 22), ha="center", size=10)


def _wrapped(text: str, letters: int) -> str:
    return textwrap.fill(printable(text), letters, max_lines=2, placeholder=" …")
