"""A benchmark audit as a page: the differences task by task, and a diagram of the ranks."""

import numpy as np
from matplotlib.artist import Artist

from modalhpo.analyses.benchmark.analysis import BenchmarkFacts
from modalhpo.analyses.benchmark.matches import TaskPair
from modalhpo.report.audit.ranking import claims_met, tone
from modalhpo.report.audit.sentences import claim_sentence
from modalhpo.report.benchmark import ranking, sentences
from modalhpo.report.benchmark.screen import details
from modalhpo.report.pages import drawing
from modalhpo.report.pages.drawing import COLOURS, FAINT, INK, RULE, Picture, house_style, label
from modalhpo.report.pages.layout import as_title, render

_MOST_CHARTS, _MOST_PAIRS = 10, 300
_MOST_NAMED_TASKS = 60
_ROW, _NAMES = 20, 200


def as_html(audit: BenchmarkFacts, whole: bool) -> str:
    first, place = audit.focus, {name: at for at, name in enumerate(audit.ranking)}
    pairs = sorted(
        audit.pairs, key=lambda p: (p is not first, sorted((place[p.leader], place[p.other])))
    )
    with house_style():
        charts = [
            _differences(audit, pair) if pair.draws else None for pair in pairs[:_MOST_CHARTS]
        ]
        ranks = _ranks(audit) if len(audit.methods) > 2 else None
    verdict, conclusion = sentences.conclusion(audit)
    if len(pairs) == 1:
        verdict, conclusion = first.verdict, as_title(sentences.headline(first), first.leader)
    elif met := claims_met(audit):
        verdict, conclusion = tone(audit), met
    return render(
        "benchmark",
        whole,
        audit=audit,
        verdict=verdict,
        conclusion=conclusion,
        pairs=pairs[:_MOST_PAIRS],
        charts=charts,
        ranks=ranks,
        claim_sentence=claim_sentence,
        details=details,
        ranking=ranking,
        sentences=sentences,
    )


def _differences(audit: BenchmarkFacts, pair: TaskPair) -> Picture:
    """A bar for each task. A failure, or one huge gap, reaches the edge."""
    tasks = np.flatnonzero(pair.shared)
    gaps = np.nan_to_num(pair.differences[tasks], nan=0.0, posinf=np.inf, neginf=-np.inf)
    order = np.argsort(-gaps, kind="stable")
    tasks, gaps = tasks[order], gaps[order]
    sizes = abs(gaps[np.isfinite(gaps) & (gaps != 0)])
    edge = min(sizes.max(), 8 * np.quantile(sizes, 0.75), 1e300) if len(sizes) else 1.0
    is_named = len(tasks) <= _MOST_NAMED_TASKS
    ticks = [label(audit.suite.tasks[task], 18) for task in tasks.tolist() if is_named]
    below = 16 + 7 * max(map(len, ticks)) if is_named else 40
    axes = drawing.chart(920, 250 + below, 70, below, 12, 30)
    won, lost = (outcome[tasks] for outcome in pair.outcomes)
    heights, edges = np.clip(gaps, -edge, edge), np.arange(len(tasks) + 1) - 0.5
    kinds = (
        (won, COLOURS[0], f"{label(pair.leader, 24)} wins"),
        (lost, COLOURS[1], f"{label(pair.other, 24)} wins"),
        (~won & ~lost, "#98a2b3", "tie"),
    )
    marks: list[tuple[Artist, str]] = []
    for chosen, colour, name in (kind for kind in kinds if kind[0].any()):
        if is_named:
            axes.bar(np.flatnonzero(chosen), heights[chosen], 0.8, color=colour)
        else:
            axes.stairs(np.where(chosen, heights, 0), edges, fill=True, color=colour)
        marks.append((axes.patches[-1], f"{name}: {chosen.sum():,}"))
    drawing.legend_above(axes, marks)
    axes.axhline(0, color=INK, lw=0.8)
    axes.set(xlim=(edges[0], edges[-1]), ylabel=f"{label(pair.leader, 24)} ahead by")
    if is_named:
        axes.set_xticks(range(len(tasks)), ticks, rotation=90, fontsize=10)
    else:
        axes.set_xlabel("tasks, in the order of the difference")
    return drawing.picture(axes)


def _ranks(audit: BenchmarkFacts) -> Picture:
    """A row for each method with its mean rank, and beside them a bar for each group."""
    methods, groups = audit.ranking, audit.groups
    ranks, rows = [audit.standings.mean_rank(name) for name in methods], range(len(methods))
    bars = min(16 * len(groups), 300) + 24
    axes = drawing.chart(920, _ROW * len(methods) + 56, _NAMES, 44, bars, 12)
    most = len(audit.table.method.names)
    axes.hlines(rows, 1, ranks, color=RULE, lw=1)
    axes.plot(ranks, rows, "o", color=COLOURS[0], ms=7, clip_on=False)
    axes.set(xlim=(1, most), ylim=(len(methods) - 0.5, -0.5), xlabel="mean rank (1 is best)")
    axes.set_yticks(rows, [label(name, 28) for name in methods], color=INK)
    axes.tick_params(axis="y", length=0, pad=8, color=FAINT)
    for at, group in enumerate(groups):
        beside = most + (most - 1) * (16 + at * (bars - 24) / len(groups)) / (920 - _NAMES - bars)
        ends = methods.index(group[0]), methods.index(group[-1])
        axes.plot([beside] * 2, ends, color=INK, lw=4, solid_capstyle="round", clip_on=False)
    return drawing.picture(axes)
