"""The chance of winning against the number of trials, and the CDF of self-consistency."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import PercentFormatter

from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.multiplicity.consistency import Consistency
from modalhpo.report.pages import drawing
from modalhpo.report.pages.drawing import COLOURS, FAINT, INK, PAPER, RULE, Picture, label

_MOST_TICKS = 7
_MOST_STEPS = 1000


def chances(pair: Pair, colours: tuple[str, str]) -> Picture:
    axes = drawing.chart(540, 260, left=44, bottom=40, right=16, top=28)
    at = np.log2([point.trials for point in pair.curve])
    sides = {
        pair.leader: np.array([point.chance for point in pair.curve]),
        pair.other: np.array([point.other_chance for point in pair.curve]),
    }
    lines = []
    for (name, wins), colour in zip(sides.items(), colours, strict=True):
        lines += axes.plot(at, wins, "o-", color=colour, mfc="white", ms=6, lw=1.8)
        sure = np.array([point.established == name for point in pair.curve])
        axes.plot(at[sure], wins[sure], "o", color=colour, ms=6)
    axes.axhline(0.5, color=FAINT, lw=0.8, ls="--", zorder=1)
    axes.axvline(math.log2(pair.trials), color=RULE, lw=9, alpha=0.6, zorder=0)
    powers = range(0, int(at[-1]) + 1, int(at[-1]) // _MOST_TICKS + 1)
    axes.set_xticks(powers, [f"{2**power:,}" for power in powers])
    axes.set(ylim=(-0.04, 1.04), yticks=[0, 0.25, 0.5, 0.75, 1], xlabel="trials for each method")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    drawing.legend_above(axes, zip(lines, (f"{label(n, 24)} wins" for n in sides), strict=True))
    return drawing.picture(axes)


def consistency(
    overall: Consistency, groups: Mapping[str, Consistency], abstain_below: float
) -> Picture:
    axes = drawing.chart(920, 340, left=64, bottom=42, right=220, top=22)
    lines = axes.step(*_steps(overall.cdf), where="post", color=INK, lw=2.4, zorder=3)
    for votes, colour in zip(groups.values(), COLOURS, strict=False):
        lines += axes.step(*_steps(votes.cdf), where="post", color=colour, lw=1.5)
    start = min(overall.cdf[0][0], 0.5, abstain_below) - 0.01
    axes.axvspan(start, abstain_below, color=PAPER, zorder=0)
    axes.axvline(abstain_below, color=FAINT, lw=0.8, ls="--")
    axes.text(abstain_below, 1.04, f"abstain below {abstain_below:g}", ha="center", color=FAINT)
    axes.set(xlim=(start, 1.005), ylim=(0, 1.02), xlabel="self-consistency")
    axes.set_ylabel("individuals at or below it")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    names = ["everybody", *(label(name, 24) for name in groups)]
    axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1.01, 1))
    return drawing.picture(axes)


def _steps(cdf: Sequence[tuple[float, float]]) -> tuple[list[float], list[float]]:
    """Of the steps within one pixel, the last."""
    kept = {math.ceil(level * _MOST_STEPS): (level, share) for level, share in cdf}.values()
    return [cdf[0][0], *(level for level, _ in kept), 1], [0, *(share for _, share in kept), 1]
