"""Whether a random sampler drew some trials: its generator is wound back, and draws them again.

Optuna's `RandomSampler` takes one double for a number, and one for each choice of a category. If
another version draws otherwise, the values differ and nothing is claimed.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modalhpo.logic.arrays import Floats, Ints
from modalhpo.logs.tools.optuna_ranges import Choices, NumberRange, Range

# A few discrete values may agree by luck, which proves nothing.
_MOST_LUCK = 1e-6
# The constants of the Mersenne Twister, MT19937.
_WORDS, _OFFSET, _TWIST, _TOP = 624, 397, np.uint32(0x9908B0DF), np.uint32(0x80000000)


def drew_last(generator: np.random.RandomState, draws: Sequence[tuple[Range, Any]]) -> bool:
    """Whether these values, in this order, are the last that the generator gave."""
    groups: dict[Range, list[tuple[int, Any]]] = defaultdict(list)
    used = 0
    for extent, value in draws:
        if doubles := _doubles_for(extent):
            groups[extent].append((used, value))
            used += doubles
    stream, luck = _last_doubles(generator, used), 1.0
    for extent, group in groups.items():
        places, values = zip(*group, strict=True)
        if not _agree(extent, stream, np.array(places), values):
            return False
        luck *= _likeliest(extent) ** len(group)
    return luck <= _MOST_LUCK


def _doubles_for(extent: Range) -> int:
    """Optuna does not ask the sampler where there is only one value."""
    if isinstance(extent, Choices):
        return len(extent.spellings) if len(extent.spellings) > 1 else 0
    return int(extent.low < extent.high)


def _agree(extent: Range, stream: Floats, places: Ints, values: Sequence[Any]) -> bool:
    if isinstance(extent, Choices):
        picks = stream[places[:, None] + np.arange(len(extent.spellings))].argmax(axis=1)
        return [extent.spellings[pick] for pick in picks] == list(map(repr, values))
    logged, half = np.array(values, dtype=np.float64), extent.step / 2
    low, high = _scaled(extent, [extent.low - half, extent.high + half])
    drawn, rounding = low + stream[places] * (high - low), 1e-9 * (high - low)
    above = drawn >= _scaled(extent, logged - half) - rounding
    return bool((above & (drawn <= _scaled(extent, logged + half) + rounding)).all())


def _likeliest(extent: Range) -> float:
    """The chance of the likeliest value, which on a log scale is the lowest."""
    if isinstance(extent, Choices):
        return 1 / len(extent.spellings)
    half = extent.step / 2
    low, second, high = _scaled(extent, [extent.low - half, extent.low + half, extent.high + half])
    return float((second - low) / (high - low))


def _scaled(extent: NumberRange, values: Floats | list[float]) -> Floats:
    doubles = np.asarray(values, dtype=np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log(doubles) if extent.log else doubles


def _last_doubles(generator: np.random.RandomState, count: int) -> Floats:
    state: Any = generator.get_state(legacy=False)["state"]
    words, position = state["key"], state["pos"] - 2 * count  # a double takes two words
    while position < 0:
        words, position = _block_before(words), position + _WORDS
    earlier = np.random.RandomState(0)
    earlier.set_state(("MT19937", words, position, 0, 0.0))
    return earlier.random_sample(count)


def _block_before(block: NDArray[np.uint32]) -> NDArray[np.uint32]:
    """Inverts x[k + 624] = x[k + 397] ^ twist(the top bit of x[k], the other bits of x[k + 1])."""
    words = np.concatenate([np.zeros_like(block), block])
    for start in (_WORDS // 2, 0):  # each half depends only on the words after it
        k = np.arange(start - 1, start + _WORDS // 2)
        twisted = words[k + _WORDS] ^ words[k + _OFFSET]
        odd = twisted >> 31
        joined = (twisted ^ odd * _TWIST) << 1 | odd
        words[k[1:]] = joined[1:] & _TOP | joined[:-1] & ~_TOP
    return words[:_WORDS]
