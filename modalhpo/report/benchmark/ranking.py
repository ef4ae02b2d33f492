"""A benchmark's methods in one table. Users' text is not escaped."""

from itertools import count, product
from string import ascii_lowercase

from modalhpo.analyses.benchmark.analysis import BenchmarkFacts
from modalhpo.report.audit.ranking import claims_met, opening, outcome
from modalhpo.report.benchmark import sentences

GROUPS = (
    "Methods that share a letter cannot be told apart. Only a verdict shows that one is better."
)


def summary(audit: BenchmarkFacts) -> list[str]:
    """The verdict, the size of the effect, and the scope."""
    text = claims_met(audit) or opening(*sentences.conclusion(audit))
    effect = sentences.effect_sentence(audit, audit.focus)
    return [text, effect, sentences.scope_sentence(audit)]


def table(audit: BenchmarkFacts) -> list[list[str]]:
    """With a heading."""
    first, rivals = audit.ranking[0], audit.against_the_first
    names = ("".join(name) for size in count(1) for name in product(ascii_lowercase, repeat=size))
    letters = list(zip(audit.groups, names, strict=False))
    rows = [["Method", "Tasks", "Mean rank", "Beats", "Group", "Won-lost-tied", f"Against {first}"]]
    for name in audit.ranking:
        own = [letter for group, letter in letters if name in group]
        pair = rivals.get(name)
        rows.append(
            [
                name,
                f"{audit.suite.entrant(name).ran.sum():,}",
                f"{audit.standings.mean_rank(name):.2f}",
                f"{len(audit.leads[name]):,}",
                f"{own[0]}-{own[-1]}" if len(own) > 3 else " ".join(own),
                *((sentences.record(pair, name), outcome(pair, first)) if pair else ("", "")),
            ]
        )
    return rows if letters else [row[:4] + row[5:] for row in rows]
