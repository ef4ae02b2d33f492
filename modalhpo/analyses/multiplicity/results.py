"""What `multiplicity` finds, and its JSON."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

import polars as pl

from modalhpo.analyses.multiplicity.consistency import Consistency
from modalhpo.analyses.multiplicity.factors import Factor
from modalhpo.analyses.multiplicity.gaps import MetricGaps
from modalhpo.analyses.multiplicity.uncertainty import Decomposition

Kind = Literal["classes", "probabilities", "regression"]


@dataclass(frozen=True)
class MetricRange:
    """Of a metric over the models."""

    min: float
    mean: float
    max: float


@dataclass(frozen=True)
class Figures:
    """Of everybody, or of one group."""

    individuals: int
    consistency: Consistency | None
    """None for regression."""
    decomposition: Decomposition | None
    """None for classes, and where nobody has a label."""
    metrics: dict[str, MetricRange]
    predictive_variance: float | None
    """The mean over the individuals. None for classes, as is the width."""
    interval_width: float | None


@dataclass(frozen=True, eq=False)
class MultiplicityFacts:
    kind: Kind
    models: int
    overall: Figures
    groups: dict[str, Figures]
    gaps: dict[str, MetricGaps]
    factors: dict[str, Factor]
    by_individual: pl.DataFrame
    """One row for each individual."""
    classes: tuple[str, ...]
    """Empty for regression."""
    positive: str | None
    abstain_below: float
    coin_flip: float
    agree: int
    """How many models must give a gap the same sign for it to be believed."""
    interval: float
    notes: tuple[str, ...]

    @property
    def coin_flips(self) -> list[str]:
        """The individuals who are coin flips, the least consistent first."""
        if self.overall.consistency is None:
            return []
        flips = self.by_individual.filter("coin_flip")
        return flips.sort("self_consistency", maintain_order=True)["individual"].to_list()

    def to_dict(self) -> dict[str, Any]:
        overall = self._figures(self.overall)
        if overall["coin_flips"]:
            overall["coin_flips"]["individuals"] = self.coin_flips
        return {
            "kind": self.kind,
            "models": self.models,
            "classes": list(self.classes),
            "positive": self.positive,
            **overall,
            "groups": {name: self._figures(figures) for name, figures in self.groups.items()},
            "agree": self.agree,
            "gaps": {
                metric: asdict(gaps.widest)
                | {"between": list(gaps.widest.between), "believed": gaps.widest.sign is not None}
                | {"pairs": [asdict(gap) | {"between": list(gap.between)} for gap in gaps.pairs]}
                for metric, gaps in self.gaps.items()
            },
            "factors": {name: asdict(factor) for name, factor in self.factors.items()},
            "notes": list(self.notes),
            "by_individual": self.by_individual.to_dicts(),
        }

    def _figures(self, figures: Figures) -> dict[str, Any]:
        found: dict[str, Any] = {
            "individuals": figures.individuals,
            **dict.fromkeys(("self_consistency", "abstention", "coin_flips", "uncertainty")),
            "decomposition": figures.decomposition and asdict(figures.decomposition),
            "metrics": {name: asdict(values) for name, values in figures.metrics.items()},
        }
        if votes := figures.consistency:
            found["self_consistency"] = {"mean": votes.mean, "cdf": list(map(list, votes.cdf))}
            found["abstention"] = {
                "below": self.abstain_below,
                "count": votes.abstained,
                "rate": votes.abstention_rate,
                "vote_error": asdict(votes.vote_error),
                "model_error": asdict(votes.model_error),
            }
            found["coin_flips"] = {
                "at_most": self.coin_flip,
                "count": votes.coin_flips,
                "rate": votes.coin_flip_rate,
            }
        if figures.predictive_variance is not None:
            found["uncertainty"] = {
                "variance": figures.predictive_variance,
                "interval": self.interval,
                "interval_width": figures.interval_width,
            }
        return found
