"""`modalhpo.multiplicity`"""

from collections.abc import Sequence
from typing import TypeAlias

from modalhpo.analyses.multiplicity import analysis, results
from modalhpo.analyses.multiplicity.predictions import Columns
from modalhpo.analyses.multiplicity.reading import read_predictions
from modalhpo.api.display import Paged
from modalhpo.base.amounts import Share, read_share
from modalhpo.base.errors import InputError
from modalhpo.base.files import FilePath
from modalhpo.report.multiplicity import as_text

Names: TypeAlias = str | Sequence[str]


class Multiplicity(Paged, results.MultiplicityFacts):
    """What changes on retraining. `by_individual` is a frame with a row for each individual."""

    __str__ = as_text

    def _page(self, whole: bool) -> str:
        from modalhpo.report.pages.multiplicity import as_html

        return as_html(self, whole)


def multiplicity(
    source: FilePath | object,
    *,
    model: Names,
    individual: Names,
    prediction: str,
    label: str | None = None,
    group: Names | None = None,
    factor: Names | None = None,
    abstain_below: Share = 0.75,
    coin_flip: Share = 0.55,
    agree: Share = 1,
    positive: object = None,
    threshold: Share = 0.5,
    interval: Share = 0.95,
    regression: bool = False,
    html: FilePath | None = None,
) -> Multiplicity:
    """Self-consistency, group gaps and uncertainty, from a row for each model and individual.

    Args:
        source: A path, or a pandas or Polars frame.
        model: The columns that name a model.
        individual: The columns that name an individual.
        prediction: The column with a class, a probability or a number.
        label: The column with the true outcome.
        group: The columns with an individual's group. Several are intersected.
        factor: Columns that may explain the variance, such as a seed.
        abstain_below: Abstain where self-consistency is below this.
        coin_flip: A coin flip has at most this self-consistency.
        agree: The share of models that must agree on the sign of a gap.
        positive: The positive class, if it is not 1, true or yes.
        threshold: A probability above this predicts the positive class.
        interval: The central share of the models that an interval covers.
        regression: The predictions are numbers, not classes.
        html: A file for a page with charts.
    """
    levels = read_share(abstain_below, "--abstain-below"), read_share(coin_flip, "--coin-flip")
    agreeing, central = read_share(agree, "--agree"), read_share(interval, "--interval")
    if 2 * agreeing <= 1:
        message = "--agree must be more than half, or opposite signs could both be believed"
        raise InputError("bad-option", message)
    columns = Columns(
        _each(model), _each(individual), prediction, label, _each(group), _each(factor)
    )
    cut = read_share(threshold, "--threshold")
    reading = read_predictions(source, columns, regression, positive, cut)
    result = Multiplicity.of(analysis.multiplicity(reading, *levels, agreeing, central))
    if html is not None:
        result.to_html(html)
    return result


def _each(names: Names | None) -> Sequence[str]:
    return [names] if isinstance(names, str) else names or ()
