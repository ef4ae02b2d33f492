"""An audit as text: one screen, or with `--explain` all the evidence."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from modalhpo.analyses.audit.facts import Point
from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.results import Audit
from modalhpo.base.text import aligned, counted, printable
from modalhpo.report.audit import advice, ranking, sentences
from modalhpo.report.audit.figures import percent, share
from modalhpo.report.audit.steps import Step, next_steps

_WIDTH, _HEIGHT = 100, 25
_LABEL = 11
_INDENT = " " * (_LABEL + 2)
_MOST_SCREENS = 15
_OPTION = re.compile(r"(--[a-z-]+) ")
_GLUE = "\0"  # printable text holds none


class _Point(NamedTuple):
    heading: str
    step: Step
    rank: int
    """The highest are the first to be left to `--explain`."""


def as_text(audit: Audit) -> str:
    claims = [_wrapped(sentences.claim_sentence(audit, c), "", "  ") for c in audit.question.claims]
    pair = ranking.focus(audit)
    if len(audit.searches) > 2:
        top = [*map(printable, ranking.summary(audit)), "", *aligned(ranking.table(audit))]
        top = [line.rstrip() for line in (*top, "", _verdict(pair))]
        room = len(top) + len(claims) + _HEIGHT - 6
    else:
        rest = [_verdict(other) for other in audit.pairs if other is not pair]
        top, room = [*_opening(audit, pair), *rest, ""], _HEIGHT
    points = _points(audit, pair)
    shown = list(points)
    while True:
        left = len(points) - len(shown)
        more = f"{counted(left, 'more point')} and the rest" if left else "The rest"
        lines = [*top, *_labelled(shown), "", *claims, f"{more} of the evidence: --explain"]
        text = "\n".join(lines)
        if text.count("\n") < room or len(shown) == 1:
            return text
        shown.remove(max(reversed(shown), key=lambda point: point.rank))


def explained(audit: Audit) -> str:
    blocks = []
    if len(audit.searches) > 2:
        blocks.append("\n".join(map(printable, ranking.summary(audit))))
        blocks.append("\n".join(line.rstrip() for line in aligned(ranking.table(audit))))
        blocks.append(_listing("Established leads", sentences.order_sentences(audit)))
    if len(audit.pairs) <= _MOST_SCREENS:
        blocks += ["\n".join(_in_full(audit, pair)) for pair in audit.pairs]
    else:
        blocks.append("\n".join(_verdict(pair) for pair in audit.pairs))
        blocks.append(_listing("Ranges", (sentences.searched(audit, m) for m in audit.searches)))
        blocks.append('For the details of a pair, pass --claim "J beats K"; --json has them all.')
    blocks.append(_listing("Notes", advice.notes(audit)))
    if claims := audit.question.claims:
        blocks.append("\n".join(_wrapped(sentences.claim_sentence(audit, c)) for c in claims))
    return "\n\n".join(blocks)


def details(audit: Audit, pair: Pair) -> dict[str, list[Step]]:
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


def _points(audit: Audit, pair: Pair) -> list[_Point]:
    def ranked(heading: str, texts: Iterable[str], rank: int) -> list[_Point]:
        return [_Point(heading, Step(text), rank) for text in texts if text]

    steps = enumerate(next_steps(audit, pair))
    searched = (sentences.searched(audit, name) for name in (pair.leader, pair.other))
    return [
        *ranked("Why", [" ".join(sentences.reasons(audit, pair))], 0),
        *ranked("Searched", searched if len(audit.searches) == 2 else (), 5),
        *ranked("Ties", [" ".join(sentences.tie_sentences(audit, pair))], 4),
        *ranked("Test set", [" ".join(sentences.holdout_sentences(audit, pair))], 2),
        *ranked("Caution", advice.cautions(audit, pair), 4),
        *ranked("Note", advice.as_read(audit), 2),
        *(_Point("Next", step, 1 if at < 2 else 3) for at, step in steps),
    ]


def _labelled(points: Sequence[_Point]) -> Iterator[str]:
    for at, (heading, step, _) in enumerate(points):
        is_first = not at or points[at - 1].heading != heading
        yield _wrapped(step.text, f"  {heading:<{_LABEL}}" if is_first else _INDENT, _INDENT)
        if step.command:  # on one line, so that it can be copied
            yield f"{_INDENT}  {printable(step.command)}"


def _opening(audit: Audit, pair: Pair) -> list[str]:
    lines = sentences.effect_sentence(audit, pair), sentences.scope_sentence(audit, pair.about)
    return [_verdict(pair), *map(printable, lines)]


def _verdict(pair: Pair) -> str:
    return printable(f"{pair.verdict.upper()}: {sentences.headline(pair)}")


def _in_full(audit: Audit, pair: Pair) -> Iterator[str]:
    yield from _opening(audit, pair)
    yield ""
    yield _wrapped(" ".join(sentences.explanation(audit, pair)), "  ", "  ")
    yield ""
    yield from _curve(audit, pair)
    yield from _labelled(
        [_Point(h, step, 0) for h, steps in details(audit, pair).items() for step in steps]
    )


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
        yield "  On the logged trials. No lead is established at any of these counts."
    elif audit.question.overlap == 1:
        yield "  On the logged trials. ** shown for fresh ones"
    else:
        overlap = share(audit.question.overlap)
        yield f"  On the logged trials. * shown for fresh ones, ** even at {overlap} overlap"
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
