"""The bounds on test-set reuse, in words."""

from decimal import ROUND_CEILING
from fractions import Fraction

from modalhpo.analyses.reuse import ReuseFacts
from modalhpo.base.text import counted
from modalhpo.logic.numbers import spelled


def as_text(result: ReuseFacts) -> str:
    queries = counted(result.queries, "query", "queries")
    return "\n".join(
        [
            f"After {queries} of {counted(result.test_size, 'test point')}, with"
            f" {spelled(100 * result.confidence, 15)}% confidence, every score is within",
            f"  {_bound(result.fixed)} of its true value if the queries were fixed in advance",
            f"  {_bound(result.adaptive)} if each could depend on the scores before it",
            *(["A bound of 1 or more promises nothing."] if result.adaptive >= 1 else []),
            "This is for a share of independent points, such as accuracy.",
            "Either of two scores can be that far off, so a lead must exceed twice the bound.",
        ]
    )


def _bound(error: Fraction) -> str:
    return spelled(error, 4, ROUND_CEILING)
