"""A benchmark audit for a paper. In its tables, bold means established, and not merely highest."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from modalhpo.analyses.audit.facts import LEADS
from modalhpo.analyses.benchmark.analysis import BenchmarkFacts
from modalhpo.base.text import counted, listed
from modalhpo.evidence.tasks import turned_in
from modalhpo.report.audit.figures import share
from modalhpo.report.audit.markup import AppendixTable, Bold
from modalhpo.report.audit.sentences import claim_sentence
from modalhpo.report.benchmark import ranking, sentences

_MOST_TASKS, _MOST_METHODS = 150, 8
"""Beyond these, the scores of each task would not fit a paper."""


def written_up(audit: BenchmarkFacts) -> tuple[str, list[AppendixTable]]:
    return " ".join(_paragraph(audit)), list(_tables(audit))


def _paragraph(audit: BenchmarkFacts) -> Iterator[str]:
    pair, name = audit.focus, audit.question.report_on or audit.table.objective
    yield (
        f"We compared {listed(audit.ranking)} by {name} on "
        f"{counted(len(audit.suite.tasks), 'task')}."
    )
    yield (
        "We say that one method beats another if, as they were run here, it wins a new task more "
        "often than not, by an exact sign test in which ties count against it. Such a lead is "
        "defended if it holds under every weighting of the tasks that keeps "
        f"{share(audit.question.overlap)}."
    )
    if len(audit.pairs) > 1:
        yield f"The pairs share the level by Holm's method. {sentences.conclusion(audit)[1]}"
    yield f"The verdict of modalhpo is {pair.verdict}: {sentences.headline(pair)}"
    yield sentences.effect_sentence(audit, pair)
    yield sentences.flip_sentence(pair)
    yield from sentences.cautions(audit, pair)
    yield from (claim_sentence(audit, claim) for claim in audit.question.claims)
    yield sentences.guarantee(audit)
    yield from sentences.as_read(audit, advising=False)


def _tables(audit: BenchmarkFacts) -> Iterator[AppendixTable]:
    header, *rows = ranking.table(audit)
    rivals = audit.against_the_first
    for row in rows:
        if row[0] in rivals and rivals[row[0]].verdict in LEADS:
            row[-1] = Bold(row[-1])
    if rows[0][3] == f"{len(audit.table.method.names) - 1:,}":
        rows[0][0] = Bold(rows[0][0])
    caption = (
        "The ranking. Beats: how many methods it is shown to beat. A verdict is bold if it is an "
        "established lead, and a name if its lead over every other method is established. "
    )
    yield AppendixTable(
        caption + (ranking.GROUPS if audit.groups else "").strip(),
        header,
        rows,
        f"wrrr{'l' * bool(audit.groups)}rw",
    )
    if len(audit.suite.tasks) <= _MOST_TASKS and len(audit.methods) <= _MOST_METHODS:
        caption = (
            "The score in each task. One is bold only if the runs inside that task, taken by "
            "themselves, establish its lead over every other method here."
        )
        yield AppendixTable(
            caption, ["Task", *audit.ranking], list(_scores(audit)), "w" + "r" * len(audit.methods)
        )


def _scores(audit: BenchmarkFacts) -> Iterator[list[str]]:
    sample, methods, trials = audit.sample, audit.ranking, audit.sample.trials
    assert trials.tasks is not None
    gains = np.array([audit.suite.entrant(method).scores for method in methods])
    turned = (
        np.bincount(trials.tasks.codes, turned_in(trials, sample.roles.entries, sample.selection))
        > 0
    )
    # In the order of the table that was read.
    for task in np.argsort(np.unique(trials.tasks.codes, return_index=True)[1]).tolist():
        name = audit.suite.tasks[task]
        own, sign = gains[:, task], 1 if audit.question.higher != turned[task] else -1
        sizes = abs(own[np.isfinite(own) & (own != 0)])
        decimals = (
            min(max(3 - math.floor(math.log10(np.median(sizes))), 0), 12) if len(sizes) else 0
        )
        cells = [
            "" if np.isnan(g) else "failed" if g == -np.inf else f"{sign * g + 0.0:.{decimals}f}"
            for g in own.tolist()
        ]
        best, *rest = np.argsort(-own).tolist()
        rivals = [methods[at] for at in rest if cells[at]]
        if rivals and all(
            audit.standings.leads_inside(methods[best], m, Fraction(0), task) for m in rivals
        ):
            cells[best] = Bold(cells[best])
        yield [name, *cells]
