"""What the evidence assumes or leaves out, as sentences. Users' text is not escaped."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from modalhpo.base.text import counted, listed, quoted

if TYPE_CHECKING:
    from modalhpo.evidence.samples import Draws

_CAUSES = {
    "trend": "their scores improve along {column}, as a tuner's do",
    "clustered": "their values of {column} crowd together, as a tuner's do",
    "ranges changed": "the range of {column} was changed during the study",
    "one sampler seed": "they open with the same trials as others, so they had one sampler seed",
    "pruned": "a pruner judged them by earlier trials",
    "declared adaptive": "you declared that a tuner chose them",
}


def left_out(drawn: Mapping[str, Draws]) -> Iterator[str]:
    """Which trials establish nothing, and why. Methods with the same cause share a sentence."""
    causes: dict[tuple[str, str], list[str]] = {}
    for name, draws in drawn.items():
        if draws.independent < draws.logged:
            column = quoted(draws.column) if draws.column else "the order of the trials"
            cause = _CAUSES.get(draws.basis, "a tuner chose them, or they were queued or replayed")
            nouns = "studies" if draws.basis == "one sampler seed" else "trials"
            some = f"{draws.logged - draws.independent:,} of " * bool(draws.independent)
            whose = f"{some}the {draws.logged:,} {nouns} of {name}"
            causes.setdefault((nouns, cause.format(column=column)), []).append(whose)
    for (_, cause), trials in causes.items():
        subject = listed(trials)
        yield f"{subject[0].upper()}{subject[1:]} are not independent: {cause}."


def draw_notes(drawn: Mapping[str, Draws]) -> Iterator[str]:
    """What was found of how each method's trials were chosen."""
    yield from left_out({quoted(name): draws for name, draws in drawn.items()})
    unmarked = [
        n for n, d in drawn.items() if d.basis in ("no trend", "assumed") and d.configurations > 1
    ]
    if unmarked:
        yield (
            f"The log does not say how the trials of {listed(map(quoted, unmarked))} were chosen. "
            "They show no sign of a tuner, and are assumed independent."
        )
    for name, draws in drawn.items():
        if draws.has_repeats:
            yield (
                f"{quoted(name)} repeats configurations: its {counted(draws.independent, 'trial')} "
                f"have {draws.count:,}."
            )
