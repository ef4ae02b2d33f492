"""The error that repeated queries of one test set can hide."""

from dataclasses import dataclass
from fractions import Fraction

from modalhpo.logic.holdout import adaptive_error, fixed_error


@dataclass(frozen=True)
class ReuseFacts:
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


def reuse(test_size: int, queries: int, level: Fraction) -> ReuseFacts:
    errors = fixed_error(test_size, queries, level), adaptive_error(test_size, queries, level)
    return ReuseFacts(int(test_size), int(queries), level, *errors)
