"""A benchmark's methods in one table. Users' text is not escaped."""

from collections import Counter
from itertools import count, product
from string import ascii_lowercase

from modalhpo.analyses.audit.facts import LEADS
from modalhpo.analyses.benchmark.analysis import BenchmarkFacts
from modalhpo.analyses.benchmark.matches import TaskPair
from modalhpo.report.audit.ranking import claims_met, focus, opening, outcome
from modalhpo.report.benchmark import sentences

GROUPS = "Methods that share a letter cannot be told apart. Sharing none does not show a lead."


def summary(audit: BenchmarkFacts) -> list[str]:
    """The verdict, the size of the effect, and the scope."""
    text = claims_met(audit) or opening(*sentences.conclusion(audit))
    effect = sentences.effect_sentence(audit, focus(audit, audit.ranking))
    return [text, effect, sentences.scope_sentence(audit)]


def against_the_first(audit: BenchmarkFacts) -> dict[str, TaskPair]:
    first = audit.ranking[0]
    pairs = (pair for pair in audit.pairs if first in (pair.leader, pair.other))
    return {pair.other if pair.leader == first else pair.leader: pair for pair in pairs}


def table(audit: BenchmarkFacts) -> list[list[str]]:
    """With a heading."""
    first, rivals = audit.ranking[0], against_the_first(audit)
    leads = {(pair.leader, pair.other) for pair in audit.pairs if pair.verdict in LEADS}
    beaten = Counter(leader for leader, _ in leads)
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
                f"{beaten[name]:,}",
                f"{own[0]}-{own[-1]}" if len(own) > 3 else " ".join(own),
                *((sentences.record(pair, name), outcome(pair, first)) if pair else ("", "")),
            ]
        )
    return rows if letters else [row[:4] + row[5:] for row in rows]
