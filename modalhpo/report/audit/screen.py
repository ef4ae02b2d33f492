"""An audit as text: one screen for each pair."""

import re
import textwrap
from collections.abc import Iterable, Iterator

from modalhpo.analyses.audit.results import Audit, Pair, Point
from modalhpo.base.text import printable
from modalhpo.report.audit import advice, sentences
from modalhpo.report.audit.figures import percent, share

_WIDTH = 100
_LABEL = 11
_MOST_SCREENS = 15
_OPTION = re.compile(r"(--[a-z-]+) ")
_GLUE = "\0"  # printable text holds none


def as_text(audit: Audit) -> str:
    table, many = audit.table, len(audit.searches) > 2
    size = sentences.runs(audit.pairs[0], len(table))
    title = f"{table.source}: {size}, compared on {sentences.metric(audit)}"
    blocks = [_wrapped(title)]
    if many:
        blocks.append(_listing("Established leads", sentences.order_sentences(audit)))
    if len(audit.pairs) <= _MOST_SCREENS:
        blocks += ["\n".join(_screen(audit, pair)) for pair in audit.pairs]
    else:
        blocks.append("\n".join(_headline(pair) for pair in audit.pairs))
        blocks.append(_listing("Ranges", (sentences.searched(audit, m) for m in audit.searches)))
        blocks.append('For the details of a pair, pass --claim "J beats K"; --json has them all.')
    blocks.append(_listing("Notes", advice.notes(audit)))
    if claims := audit.question.claims:
        blocks.append("\n".join(_wrapped(sentences.claim_sentence(audit, c)) for c in claims))
    return "\n\n".join(blocks)


def details(audit: Audit, pair: Pair) -> dict[str, list[str]]:
    """The paragraphs under each heading of a pair's screen."""
    paragraphs = {
        "Searched": [sentences.searched(audit, name) for name in (pair.leader, pair.other)],
        "Flip": [sentences.flip_sentence(audit, pair)],
        "Reseed": [" ".join(sentences.reseed_sentences(audit, pair))],
        "Budget": [" ".join(sentences.budget_sentences(pair))],
        "Ties": [" ".join(sentences.tie_sentences(audit, pair))],
        "Test set": [" ".join(sentences.holdout_sentences(audit, pair))],
        "Caution": list(advice.cautions(audit, pair)),
        "Next": list(advice.next_steps(audit, pair)),
    }
    return {heading: texts for heading, texts in paragraphs.items() if any(texts)}


def _screen(audit: Audit, pair: Pair) -> Iterator[str]:
    yield _headline(pair)
    yield _wrapped(" ".join(sentences.explanation(audit, pair)), "  ", "  ")
    yield ""
    yield from _curve(audit, pair)
    indent = " " * (_LABEL + 2)
    for heading, texts in details(audit, pair).items():
        for at, text in enumerate(texts):
            yield _wrapped(text, indent if at else f"  {heading:<{_LABEL}}", indent)


def _headline(pair: Pair) -> str:
    return _wrapped(f"{pair.verdict.upper()}: {sentences.headline(pair)}", "", "  ")


def _curve(audit: Audit, pair: Pair) -> Iterator[str]:
    heading = f"{sentences.units(pair).capitalize()} each"
    labels = [heading, *(printable(f"{name} wins") for name in (pair.leader, pair.other))]
    columns = [_cells(pair, point) for point in pair.curve]
    margin = max(map(len, labels))
    width = max(len(cell) for column in columns for cell in column) + 1
    fitting = max((_WIDTH - margin - 2) // width, 4)
    for start in range(0, len(columns), fitting):
        rows = zip(*columns[start : start + fitting], strict=True)
        for label, cells in zip(labels, rows, strict=True):
            yield f"  {label:<{margin}} {''.join(c.rjust(width) for c in cells)}".rstrip()
    if not any(point.established for point in pair.curve):
        yield "  No lead is established at any of these."
    elif audit.question.overlap == 1:
        yield "  ** established for these searches"
    else:
        overlap = share(audit.question.overlap)
        yield f"  * established for these searches, ** and for any that keep {overlap} of them"
    yield ""


def _cells(pair: Pair, point: Point) -> list[str]:
    stars = "**" if point.at_overlap else "* "
    chances = (pair.leader, point.chance), (pair.other, point.other_chance)
    return [
        f"{point.trials:,}  ",
        *(percent(c) + (stars if point.established == name else "  ") for name, c in chances),
    ]


def _listing(heading: str, items: Iterable[str]) -> str:
    return "\n".join([heading, *(_wrapped(item, "  - ", "    ") for item in items)])


def _wrapped(text: str, first: str = "", rest: str = "") -> str:
    """An option stays on one line with its value."""
    filled = textwrap.fill(
        _OPTION.sub(rf"\1{_GLUE}", printable(text)),
        _WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return filled.replace(_GLUE, " ")
