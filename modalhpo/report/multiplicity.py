"""What retraining changes, in words and small tables."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from modalhpo.analyses.multiplicity.consistency import Consistency
from modalhpo.analyses.multiplicity.factors import FactorEffect
from modalhpo.analyses.multiplicity.gaps import GroupGap
from modalhpo.analyses.multiplicity.results import Figures, MultiplicityFacts
from modalhpo.base.text import aligned, counted, listed, quoted

_CDF_LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.99)
_MOST_NAMED = 5
_MOST_PAIRS = 3


class FigureTable(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


Block: TypeAlias = str | FigureTable


def as_text(result: MultiplicityFacts) -> str:
    texts = ("\n".join(map(_laid_out, blocks)) for blocks in sections(result).values())
    return "\n\n".join([headline(result), *texts])


def headline(result: MultiplicityFacts) -> str:
    text = (
        f"{counted(result.models, 'model')} on {counted(result.overall.individuals, 'individual')}"
    )
    if len(result.classes) > 2:
        names = listed(map(quoted, result.classes), most=_MOST_NAMED)
        text += f", in {len(result.classes):,} classes: {names}"
    if result.positive is not None:
        text += f"; the positive class is {quoted(result.positive)}"
    return text


def sections(result: MultiplicityFacts) -> dict[str, list[Block]]:
    """By heading, those that have something to say."""
    parts: dict[str, Iterable[Block]] = {
        "Self-consistency": _consistency(result),
        "Abstaining": _abstention(result),
        "Uncertainty": _uncertainty(result),
        "Bias and variance": _decomposition(result),
        "Groups": _gaps(result),
        "Causes of variance": _factors(result),
        "Notes": (f"Note: {note}." for note in result.notes),
    }
    return {heading: blocks for heading, part in parts.items() if (blocks := list(part))}


def _parts(result: MultiplicityFacts) -> list[tuple[str, Figures]]:
    return [("everybody", result.overall), *result.groups.items()]


def _votes(result: MultiplicityFacts) -> list[tuple[str, Consistency]]:
    return [(name, part.consistency) for name, part in _parts(result) if part.consistency]


def _consistency(result: MultiplicityFacts) -> Iterator[Block]:
    if not (overall := result.overall.consistency):
        return
    yield f"Two models agree on an individual {_percent(overall.mean)} of the time."
    flips = (
        f"Coin flips (self-consistency at most {result.coin_flip:g}):"
        f" {counted(overall.coin_flips, 'individual')}, or {_percent(overall.coin_flip_rate)}"
    )
    names = listed(map(quoted, result.coin_flips), most=_MOST_NAMED)
    yield f"{flips}: {names}." if names else f"{flips}."
    yield _table(
        ["self-consistency", "individuals", "mean", "coin flips", *(f"<={x}" for x in _CDF_LEVELS)],
        (
            [name, f"{votes.individuals:,}", f"{votes.mean:.3f}", _percent(votes.coin_flip_rate)]
            + [_percent(_share_at_most(votes, level)) for level in _CDF_LEVELS]
            for name, votes in _votes(result)
        ),
    )


def _share_at_most(votes: Consistency, level: float) -> float:
    steps = bisect_right(votes.cdf, level, key=lambda step: step[0])
    return votes.cdf[steps - 1][1] if steps else 0


def _abstention(result: MultiplicityFacts) -> Iterator[Block]:
    if not (overall := result.overall.consistency):
        return
    yield (
        f"Abstaining below {result.abstain_below:g} leaves"
        f" {counted(overall.abstained, 'individual')} undecided,"
        f" or {_percent(overall.abstention_rate)}."
    )
    header = ["", "abstained", "error of one model", "of the vote", "on kept", "on abstained"]
    rows = []
    for name, votes in _votes(result):
        vote = votes.vote_error
        shares = (votes.abstention_rate, votes.model_error.all, vote.all, vote.kept, vote.abstained)
        rows.append([name, *map(_percent, shares)])
    if overall.vote_error.all is not None:
        yield _table(header, rows)
    elif result.groups:
        yield _table(header[:2], (row[:2] for row in rows))


def _uncertainty(result: MultiplicityFacts) -> Iterator[Block]:
    if result.overall.predictive_variance is None:
        return
    yield f"Spread of the predictions, with the central {100 * result.interval:g}% of the models:"
    yield _table(
        ["", "mean variance", "mean width of the interval"],
        (
            [name, _number(part.predictive_variance), _number(part.interval_width)]
            for name, part in _parts(result)
        ),
    )
    least_sure = result.by_individual.sort("variance", descending=True, maintain_order=True)
    keys = ("mean", "variance", "low", "high")
    yield "The individuals whose predictions vary most (--json lists all):"
    yield _table(
        ["", *keys],
        (
            [row["individual"], *(_number(row[key]) for key in keys)]
            for row in least_sure.head(_MOST_NAMED).to_dicts()
        ),
    )


def _decomposition(result: MultiplicityFacts) -> Iterator[Block]:
    if not (overall := result.overall.decomposition):
        return
    keys = ["error", "variance", "bias_plus_noise"]
    keys += [] if overall.noise is None else ["bias", "noise"]
    yield "Squared error of one model, and its parts:"
    yield _table(
        ["", *map(_words, keys)],
        (
            [name, *(_number(getattr(part.decomposition, key)) for key in keys)]
            for name, part in _parts(result)
            if part.decomposition
        ),
    )


def _gaps(result: MultiplicityFacts) -> Iterator[Block]:
    if not result.gaps:
        return
    needed = "all" if result.agree == result.models else f"{result.agree:,} of the"
    yield f"Gaps between groups. A sign is believed if {needed} {result.models:,} models give it."
    for metric, gaps in result.gaps.items():
        few = len(gaps.pairs) <= _MOST_PAIRS
        for gap in gaps.pairs if few else [gaps.widest]:
            yield (
                f"  {_words(metric)}, {' minus '.join(map(quoted, gap.between))}:"
                f" {gap.min:.3g} to {gap.max:.3g}; {_sign(gap)}"
            )
        if not few:
            believed = sum(gap.sign is not None for gap in gaps.pairs)
            yield (
                f"    That is the widest of {len(gaps.pairs):,} pairs;"
                f" the sign is believed in {believed:,} (--json lists all)."
            )


def _sign(gap: GroupGap) -> str:
    if gap.sign:
        return f"believed {gap.sign}"
    counts = ", ".join(f"{count:,} {sign}" for sign, count in gap.signs.items() if count)
    return f"no sign believed ({counts})"


def _factors(result: MultiplicityFacts) -> Iterator[Block]:
    if not result.factors:
        return
    factors = list(result.factors.values())
    effects: dict[str, list[FactorEffect]] = {}
    for factor in factors:
        for pattern, found in (("gap in {}", factor.gaps), ("overall {}", factor.overall)):
            for metric, effect in found.items():
                effects.setdefault(pattern.format(_words(metric)), []).append(effect)
    yield (
        "Share of the variance over models that goes with each factor"
        " (and the standard deviation if it alone varies):"
    )
    yield _table(
        ["", *result.factors],
        [
            *([name, *map(_effect, row)] for name, row in effects.items()),
            ["share by chance", *(_percent(factor.by_chance) for factor in factors)],
        ],
    )
    for metric, gaps in result.gaps.items():
        if _MOST_PAIRS >= len(gaps.pairs) > 1:
            pair = " minus ".join(map(quoted, gaps.widest.between))
            yield f"  The gap in {_words(metric)} is that of the widest pair, {pair}."


def _effect(effect: FactorEffect) -> str:
    if effect.variance_alone is None:
        return _percent(effect.share)
    return f"{_percent(effect.share)} ({effect.variance_alone**0.5:.2g})"


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> FigureTable:
    return FigureTable(header, list(rows))


def _laid_out(block: Block) -> str:
    return block if isinstance(block, str) else "\n".join(aligned([block.header, *block.rows]))


def _words(key: str) -> str:
    return key.replace("_", " ")


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}"
