"""`multiplicity`: the predictions of many models on the same individuals, summed up."""

import math
from collections.abc import Iterator
from fractions import Fraction

import numpy as np
import polars as pl

from modalhpo.analyses.multiplicity.consistency import Abstainer
from modalhpo.analyses.multiplicity.factors import are_crossed, attribute
from modalhpo.analyses.multiplicity.gaps import compare_groups
from modalhpo.analyses.multiplicity.metrics import GroupedMetric, metrics_of
from modalhpo.analyses.multiplicity.reading import TypedPredictions
from modalhpo.analyses.multiplicity.results import Figures, MetricRange, MultiplicityFacts
from modalhpo.analyses.multiplicity.uncertainty import PredictionSpread, decompose, spread_of
from modalhpo.base.text import counted, listed, quoted
from modalhpo.logic.arrays import Floats, Mask, distinct


def multiplicity(
    reading: TypedPredictions,
    abstain_below: Fraction,
    coin_flip: Fraction,
    agree: Fraction,
    interval: Fraction,
) -> MultiplicityFacts:
    table, decisions = reading.table, reading.decisions
    abstainer = Abstainer(decisions, table.seen, abstain_below, coin_flip) if decisions else None
    metrics = metrics_of(table, decisions)
    spread = None if reading.kind == "classes" else spread_of(table.values, interval)

    def figures(members: Mask, rates: dict[str, Floats]) -> Figures:
        return Figures(
            int(members.sum()),
            abstainer.summary(members) if abstainer else None,
            decompose(spread, table.seen, reading.targets, members) if spread else None,
            {
                name: MetricRange(*map(float, (v.min(), v.mean(), v.max())))
                for name, v in rates.items()
            },
            float(spread.variance[members].mean()) if spread else None,
            float((spread.high - spread.low)[members].mean()) if spread else None,
        )

    needed = math.ceil(agree * len(table.models))
    overall = {name: metric.overall() for name, metric in metrics.items()}
    gaps = {n: found for n, m in metrics.items() if (found := compare_groups(m, table, needed))}
    return MultiplicityFacts(
        kind=reading.kind,
        models=len(table.models),
        overall=figures(np.ones(len(table.individuals), dtype=np.bool_), overall),
        groups={
            name: figures(table.groups.codes == code, _within(metrics, code))
            for code, name in enumerate(table.groups.names)
        },
        gaps=gaps,
        factors=attribute(table.factors, {n: g.by_model for n, g in gaps.items()}, overall),
        by_individual=_by_individual(reading, abstainer, spread),
        classes=decisions.names if decisions else (),
        positive=decisions.positive_name if decisions else None,
        abstain_below=float(abstain_below),
        coin_flip=float(coin_flip),
        agree=needed,
        interval=float(interval),
        notes=(*reading.notes, *_notes(reading, metrics)),
    )


def _within(metrics: dict[str, GroupedMetric], group: int) -> dict[str, Floats]:
    return {name: metric.within(group) for name, metric in metrics.items() if group in metric.cases}


def _by_individual(
    reading: TypedPredictions, abstainer: Abstainer | None, spread: PredictionSpread | None
) -> pl.DataFrame:
    table = reading.table
    columns = [pl.Series("individual", table.individuals)]
    if table.groups.names:
        columns.append(pl.Series("group", [*table.groups.names, None]).gather(table.groups.codes))
    if abstainer:
        columns += [
            pl.Series("self_consistency", abstainer.agreeing / abstainer.pairs),
            pl.Series("abstained", abstainer.abstains),
            pl.Series("coin_flip", abstainer.flips),
        ]
    if spread:
        columns += [pl.Series(name, values) for name, values in vars(spread).items()]
    return pl.DataFrame(columns)


def _notes(reading: TypedPredictions, metrics: dict[str, GroupedMetric]) -> Iterator[str]:
    table, decisions = reading.table, reading.decisions
    groups = table.groups.names
    labelled = len(distinct(table.seen.individual))
    if 0 < labelled < len(table.individuals):
        lacking = counted(len(table.individuals) - labelled, "individual")
        yield f"errors leave out {lacking} with no label"
    if labelled < len(table.seen.individual):
        yield "some individuals have several labels, and each label counts once in the errors"
    if groups and (ungrouped := int((table.groups.codes < 0).sum())):
        yield (
            f"only the figures for everybody count {counted(ungrouped, 'individual')} in no group"
            " (a blank, or a word for one such as NA)"
        )
    if len(groups) == 1:
        yield "there is only one group, so there are no gaps"
    for name, metric in metrics.items():
        if empty := [
            quoted(group) for code, group in enumerate(groups) if code not in metric.cases
        ]:
            yield f"the {name.replace('_', ' ')} has no cases, and so no gap, in {listed(empty)}"
    if decisions and decisions.positive is None and groups:
        yield "name a class with --positive to get its selection, true and false positive rates"
    if not are_crossed(table.factors):
        yield "the factors are not evenly crossed, so their shares can overlap"
