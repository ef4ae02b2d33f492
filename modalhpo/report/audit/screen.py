"""An audit as text: one screen, or with `--explain` all the evidence."""

from collections.abc import Iterator
from functools import partial

from modalhpo.analyses.audit.facts import CurvePoint
from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.results import AuditFacts
from modalhpo.base.text import printable
from modalhpo.report.audit import advice, layout, ranking, sentences
from modalhpo.report.audit.figures import percent, share
from modalhpo.report.audit.layout import listing, points
from modalhpo.report.audit.steps import Step, next_steps

_MOST_SCREENS = 15
_verdict = partial(layout.verdict_line, headline=sentences.headline)


def as_text(audit: AuditFacts) -> str:
    pair, many = audit.focus, len(audit.methods) > 2
    top = _ranking(audit) if many else _opening(audit, pair)
    searched = (sentences.searched(audit, name) for name in (pair.leader, pair.other))
    found = [
        *points("Why", [" ".join(sentences.reasons(audit, pair))], 0),
        *points("Searched", () if many else searched, 5),
        *points("Ties", [" ".join(sentences.tie_sentences(audit, pair))], 4),
        *points("Test set", [" ".join(sentences.holdout_sentences(audit, pair))], 2),
        *points("Caution", advice.cautions(audit, pair), 4),
        *points("Note", advice.as_read(audit), 2),
        *layout.next_points(next_steps(audit, pair)),
    ]
    return layout.screen(audit, top, sentences.headline, found)


def explained(audit: AuditFacts) -> str:
    blocks = []
    if len(audit.methods) > 2:
        blocks.append("\n".join(_ranking(audit)))
        blocks.append(listing("Established leads", sentences.order_sentences(audit)))
    if len(audit.pairs) <= _MOST_SCREENS:
        blocks += ["\n".join(_in_full(audit, pair)) for pair in audit.pairs]
    else:
        blocks.append("\n".join(_verdict(audit, pair) for pair in audit.pairs))
        blocks.append(listing("Ranges", (sentences.searched(audit, m) for m in audit.searches)))
        blocks.append('For the details of a pair, pass --claim "J beats K"; --json has them all.')
    blocks.append(listing("Notes", advice.notes(audit)))
    return "\n\n".join(filter(None, [*blocks, "\n".join(layout.claims(audit))]))


def details(audit: AuditFacts, pair: Pair) -> dict[str, list[Step]]:
    """The paragraphs under each heading of a pair's evidence."""
    paragraphs = {
        "Searched": [sentences.searched(audit, name) for name in (pair.leader, pair.other)],
        "Flip": [sentences.flip_sentence(audit, pair)],
        "Reseed": [sentences.reseed_sentence(audit, pair)],
        "Budget": [" ".join(sentences.budget_sentences(pair))],
        "Ties": [" ".join(sentences.tie_sentences(audit, pair))],
        "Test set": [" ".join(sentences.holdout_sentences(audit, pair))],
        "Caution": list(advice.cautions(audit, pair)),
    }
    steps = {heading: list(map(Step, texts)) for heading, texts in paragraphs.items() if any(texts)}
    return {**steps, "Next": next_steps(audit, pair)}


def _opening(audit: AuditFacts, pair: Pair) -> list[str]:
    lines = sentences.effect_sentence(audit, pair), sentences.scope_sentence(audit, pair.about)
    return [_verdict(audit, pair), *map(printable, lines)]


def _ranking(audit: AuditFacts) -> list[str]:
    return [*map(printable, ranking.summary(audit)), "", *layout.table(ranking.table(audit))]


def _in_full(audit: AuditFacts, pair: Pair) -> Iterator[str]:
    yield from _opening(audit, pair)
    yield ""
    yield layout.wrapped(" ".join(sentences.explanation(audit, pair)), "  ", "  ")
    yield ""
    yield from _curve(audit, pair)
    yield from layout.labelled(
        [layout.Point(h, step) for h, steps in details(audit, pair).items() for step in steps]
    )


def _curve(audit: AuditFacts, pair: Pair) -> Iterator[str]:
    heading = f"{sentences.units(pair).capitalize()} each"
    labels = [heading, *(printable(f"{name} wins") for name in (pair.leader, pair.other))]
    columns = [_cells(pair, point) for point in pair.curve]
    margin = max(map(len, labels))
    width = max(len(cell) for column in columns for cell in column) + 1
    fitting = max((layout.WIDTH - margin - 2) // width, 4)
    for start in range(0, len(columns), fitting):
        rows = zip(*columns[start : start + fitting], strict=True)
        for label, cells in zip(labels, rows, strict=True):
            yield f"  {label:<{margin}} {''.join(c.rjust(width) for c in cells)}".rstrip()
    if not any(point.established for point in pair.curve):
        yield "  On the logged trials. No lead is established at any of these counts."
    elif audit.question.overlap == 1:
        yield "  On the logged trials. ** shown for fresh ones"
    else:
        overlap = share(audit.question.overlap)
        yield f"  On the logged trials. * shown for fresh ones, ** even at {overlap} overlap"
    yield ""


def _cells(pair: Pair, point: CurvePoint) -> list[str]:
    stars = "**" if point.at_overlap else "* "
    chances = (pair.leader, point.chance), (pair.other, point.other_chance)
    return [
        f"{point.trials:,}  ",
        *(percent(c) + (stars if point.established == name else "  ") for name, c in chances),
    ]
