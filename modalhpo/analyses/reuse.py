"""The error that repeated queries of one test set can hide."""

from dataclasses import dataclass
from fractions import Fraction

from modalhpo.base.amounts import Share, read_share
from modalhpo.display import Printed
from modalhpo.logic.holdout import DEFAULT_CONFIDENCE, adaptive_error, fixed_error


@dataclass(frozen=True, repr=False)
class Reuse(Printed):
    _text = "reuse:as_text"

    test_size: int
    queries: int
    confidence: Fraction
    fixed: Fraction
    """How far any score may be from the truth if no query depends on an earlier score."""
    adaptive: Fraction
    """The same if each may. At 1 or more it says nothing."""

    def to_dict(self) -> dict[str, float]:
        return {
            "test_size": self.test_size,
            "queries": self.queries,
            "confidence": float(self.confidence),
            "fixed": float(self.fixed),
            "adaptive": float(self.adaptive),
        }


def reuse(test_size: int, queries: int, confidence: Share = DEFAULT_CONFIDENCE) -> Reuse:
    """Bounds the error of every one of `queries` scores on [0, 1] from `test_size` points."""
    level = read_share(confidence, "--confidence")
    errors = fixed_error(test_size, queries, level), adaptive_error(test_size, queries, level)
    return Reuse(int(test_size), int(queries), level, *errors)
