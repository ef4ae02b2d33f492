"""How any audit is laid out on a terminal."""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from modalhpo.analyses.audit.results import P, SharedFacts
from modalhpo.base.text import aligned, counted, printable
from modalhpo.report.audit.sentences import claim_sentence, no_worse
from modalhpo.report.audit.steps import Step

WIDTH, _HEIGHT = 100, 25
_LABEL = 11
_INDENT = " " * (_LABEL + 2)
_OPTION = re.compile(r"(--[a-z-]+) ")
_GLUE = "\0"  # printable text holds none


class Point(NamedTuple):
    heading: str
    step: Step
    rank: int = 0
    """The highest are the first to be left to `--explain`."""


def points(heading: str, texts: Iterable[str], rank: int) -> list[Point]:
    return [Point(heading, Step(text), rank) for text in texts if text]


def next_points(steps: Iterable[Step]) -> list[Point]:
    return [Point("Next", step, 1 if at < 2 else 3) for at, step in enumerate(steps)]


def verdict_line(audit: SharedFacts[P], pair: P, headline: Callable[[P], str]) -> str:
    kept_up = no_worse(audit, pair)
    return printable(kept_up[0] if kept_up else f"{pair.verdict.upper()}: {headline(pair)}")


def screen(
    audit: SharedFacts[P], top: Sequence[str], headline: Callable[[P], str], found: Sequence[Point]
) -> str:
    """Two methods get one screen. More get as much room below their ranking, which is the top."""
    if len(audit.methods) > 2:
        top = [*top, "", verdict_line(audit, audit.focus, headline)]
    else:
        others = (pair for pair in audit.pairs if pair is not audit.focus)
        top = [*top, *(verdict_line(audit, pair, headline) for pair in others), ""]
    gate, shown = claims(audit), list(found)
    room = _HEIGHT + (len(top) + len(gate) - 6) * (len(audit.methods) > 2)
    while True:
        left = len(found) - len(shown)
        more = f"{counted(left, 'more point')} and the rest" if left else "The rest"
        text = "\n".join([*top, *labelled(shown), "", *gate, f"{more} of the evidence: --explain"])
        if text.count("\n") < room or len(shown) == 1:
            return text
        shown.remove(max(reversed(shown), key=lambda point: point.rank))


def claims(audit: SharedFacts[Any]) -> list[str]:
    return [wrapped(claim_sentence(audit, claim), "", "  ") for claim in audit.question.claims]


def labelled(found: Sequence[Point]) -> Iterator[str]:
    for at, (heading, step, _) in enumerate(found):
        is_first = not at or found[at - 1].heading != heading
        yield wrapped(step.text, f"  {heading:<{_LABEL}}" if is_first else _INDENT, _INDENT)
        if step.command:  # on one line, so that it can be copied
            yield f"{_INDENT}  {printable(step.command)}"


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    return [line.rstrip() for line in aligned(rows)]


def listing(heading: str, items: Iterable[str]) -> str:
    return "\n".join([heading, *(wrapped(item, "  - ", "    ") for item in items)])


def wrapped(text: str, first: str = "", rest: str = "") -> str:
    """An option stays on one line with its value."""
    filled = textwrap.fill(
        _OPTION.sub(rf"\1{_GLUE}", printable(text)),
        WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return filled.replace(_GLUE, " ")
