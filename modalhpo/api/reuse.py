"""`modalhpo.reuse`"""

from modalhpo.analyses import reuse as analysis
from modalhpo.api.display import Printed
from modalhpo.base.amounts import Share, read_share
from modalhpo.logic.holdout import DEFAULT_CONFIDENCE
from modalhpo.report.reuse import as_text


class Reuse(Printed, analysis.ReuseFacts):
    """The error that a test set can hide, for fixed and for adaptive queries."""

    __str__ = as_text


def reuse(test_size: int, queries: int, confidence: Share = DEFAULT_CONFIDENCE) -> Reuse:
    """How far any score from 0 to 1 may be from the truth, when a test set is used again.

    Args:
        test_size: The points in the test set.
        queries: How many scores it gave.
        confidence: The chance that the bound holds for all of them together.
    """
    return Reuse.of(analysis.reuse(test_size, queries, read_share(confidence, "--confidence")))
