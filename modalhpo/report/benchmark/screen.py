"""A benchmark audit as text."""

from collections.abc import Iterator
from functools import partial
from itertools import chain

from modalhpo.analyses.benchmark.analysis import BenchmarkFacts
from modalhpo.analyses.benchmark.matches import TaskPair
from modalhpo.base.text import printable
from modalhpo.report.audit import layout
from modalhpo.report.audit.layout import Point, points
from modalhpo.report.benchmark import ranking, sentences

_MOST_IN_FULL = 28
_verdict = partial(layout.verdict_line, headline=sentences.headline)


def as_text(audit: BenchmarkFacts) -> str:
    pair = audit.focus
    top = list(_ranking(audit)) if len(audit.methods) > 2 else _opening(audit, pair)
    notes = points("Note", sentences.as_read(audit), 2)
    *evidence, steps = details(audit, pair)
    return layout.screen(audit, top, sentences.headline, [*chain(*evidence), *notes, *steps])


def explained(audit: BenchmarkFacts) -> str:
    blocks = ["\n".join(_ranking(audit))] if len(audit.methods) > 2 else []
    if len(audit.pairs) <= _MOST_IN_FULL:
        for pair in audit.pairs:
            lines = layout.labelled(list(chain(*details(audit, pair))))
            blocks.append(
                "\n".join([*_opening(audit, pair)[: 3 if len(audit.pairs) == 1 else 2], *lines])
            )
    else:
        blocks.append(
            "\n".join(f"{_verdict(audit, pair)} ({sentences.record(pair)})" for pair in audit.pairs)
        )
    notes = layout.listing("Notes", [sentences.guarantee(audit), *sentences.as_read(audit)])
    return "\n\n".join(filter(None, [*blocks, notes, "\n".join(layout.claims(audit))]))


def details(audit: BenchmarkFacts, pair: TaskPair) -> list[list[Point]]:
    """Under each heading in turn."""
    return [
        points("Why", [" ".join(sentences.reasons(audit, pair))], 0),
        points("Flip", [sentences.flip_sentence(pair), sentences.picking_sentence(pair)], 4),
        points("Caution", sentences.cautions(audit, pair), 2),
        layout.next_points(sentences.next_steps(audit, pair)),
    ]


def _ranking(audit: BenchmarkFacts) -> Iterator[str]:
    yield from map(printable, ranking.summary(audit))
    yield from ("", *layout.table(ranking.table(audit)))
    if audit.groups:
        yield f"  {ranking.GROUPS}"


def _opening(audit: BenchmarkFacts, pair: TaskPair) -> list[str]:
    lines = sentences.effect_sentence(audit, pair), sentences.scope_sentence(audit)
    return [_verdict(audit, pair), *map(printable, lines)]
