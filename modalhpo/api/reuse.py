"""`modalhpo.reuse`"""

from modalhpo.analyses import reuse as analysis
from modalhpo.api.display import Printed
from modalhpo.base.amounts import Share, read_share
from modalhpo.logic.holdout import DEFAULT_CONFIDENCE
from modalhpo.report.reuse import as_text


class Reuse(Printed, analysis.ReuseFacts):
    __repr__ = as_text


def reuse(test_size: int, queries: int, confidence: Share = DEFAULT_CONFIDENCE) -> Reuse:
    """Bounds the error of every one of `queries` scores on [0, 1] from `test_size` points."""
    return Reuse.of(analysis.reuse(test_size, queries, read_share(confidence, "--confidence")))
