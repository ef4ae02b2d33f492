"""What retraining changes, in words and small tables."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from modalhpo.analyses.multiplicity.consistency import Consistency
from modalhpo.analyses.multiplicity.factors import FactorEffect
from modalhpo.analyses.multiplicity.gaps import GroupGap
from modalhpo.analyses.multiplicity.results import Figures, MultiplicityFacts
from modalhpo.base.text import aligned, counted, listed, quoted

_CDF_LEVELS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.99)
_MOST_NAMED = 5
_MOST_PAIRS = 3


Block: TypeAlias = str | list[list[str]]
"""A line of text, or a table with its header first."""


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
    rows = [["self-consistency", "individuals", "mean", "coin flips"]]
    rows[0] += (f"<={level}" for level in _CDF_LEVELS)
    for name, votes in _votes(result):
        shares = votes.coin_flip_rate, *(_share_at_most(votes, level) for level in _CDF_LEVELS)
        rows.append([name, f"{votes.individuals:,}", f"{votes.mean:.3f}", *map(_percent, shares)])
    yield rows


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
    rows = [["", "abstained", "error of one model", "of the vote", "on kept", "on abstained"]]
    for name, votes in _votes(result):
        vote = votes.vote_error
        shares = (votes.abstention_rate, votes.model_error.all, vote.all, vote.kept, vote.abstained)
        rows.append([name, *map(_percent, shares)])
    if overall.vote_error.all is not None:
        yield rows
    elif result.groups:
        yield [row[:2] for row in rows]


def _uncertainty(result: MultiplicityFacts) -> Iterator[Block]:
    if result.overall.predictive_variance is None:
        return
    yield f"Spread of the predictions, with the central {100 * result.interval:g}% of the models:"
    spreads = [(name, it.predictive_variance, it.interval_width) for name, it in _parts(result)]
    yield _numbers(["mean variance", "mean width of the interval"], spreads)
    least_sure = result.by_individual.sort("variance", descending=True, maintain_order=True)
    keys = ["mean", "variance", "low", "high"]
    yield "The individuals whose predictions vary most (--json lists all):"
    yield _numbers(keys, least_sure.head(_MOST_NAMED).select("individual", *keys).rows())


def _decomposition(result: MultiplicityFacts) -> Iterator[Block]:
    if not (overall := result.overall.decomposition):
        return
    keys = ["error", "variance", "bias_plus_noise"]
    keys += [] if overall.noise is None else ["bias", "noise"]
    yield "Squared error of one model, and its parts:"
    parts = [(name, part.decomposition) for name, part in _parts(result) if part.decomposition]
    yield _numbers(keys, [(name, *(getattr(it, key) for key in keys)) for name, it in parts])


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
    yield [
        ["", *result.factors],
        *([name, *map(_effect, row)] for name, row in effects.items()),
        ["share by chance", *(_percent(factor.by_chance) for factor in factors)],
    ]
    for metric, gaps in result.gaps.items():
        if _MOST_PAIRS >= len(gaps.pairs) > 1:
            pair = " minus ".join(map(quoted, gaps.widest.between))
            yield f"  The gap in {_words(metric)} is that of the widest pair, {pair}."


def _effect(effect: FactorEffect) -> str:
    if effect.variance_alone is None:
        return _percent(effect.share)
    return f"{_percent(effect.share)} ({effect.variance_alone**0.5:.2g})"


def _laid_out(block: Block) -> str:
    return block if isinstance(block, str) else "\n".join(aligned(block))


def _words(key: str) -> str:
    return key.replace("_", " ")


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"


def _numbers(keys: Sequence[str], rows: Iterable[Sequence[Any]]) -> Block:
    cells = ([name, *("-" if x is None else f"{x:.4g}" for x in row)] for name, *row in rows)
    return [["", *map(_words, keys)], *cells]
