"""A data order that ends evenly across groups, since the last batches sway a group gap most."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from modalhpo.base.errors import InputError, unknown_name
from modalhpo.base.text import quoted
from modalhpo.logic.arrays import Ints


def balanced_order(
    groups: Iterable[Hashable],
    labels: Iterable[Hashable] | None = None,
    *,
    weights: Mapping[Any, int] | None = None,
    last: int | None = None,
    seed: int = 0,
) -> Ints:
    """An order of the examples, shuffled by `seed`, that ends by taking `groups` in turn.

    With `labels`, each (group, label) pair takes its turn. `weights` gives some of them several
    turns in a round. The rounds go on until one runs out, or fill at most `last` places. They are
    all alike, so any batch among them whose size is a multiple of a round's is exactly balanced.
    """
    members = _members(groups, labels)
    turns = _turns(members, weights or {})
    pattern = np.repeat(np.arange(len(members)), turns)
    rounds = min(len(rows) // turn for rows, turn in zip(members.values(), turns, strict=True))
    if last is not None:
        rounds = min(rounds, last // len(pattern))
    if rounds < 1:
        raise InputError("bad-order", f"there is no room for one round of {len(pattern)} examples")
    random = np.random.default_rng(seed)
    slots = np.tile(random.permutation(pattern), rounds)
    end = np.empty(len(slots), dtype=np.int64)
    shuffled = [random.permutation(rows) for rows in members.values()]
    cut = [np.split(rows, [rounds * turn]) for rows, turn in zip(shuffled, turns, strict=True)]
    end[np.argsort(slots, kind="stable")] = np.concatenate([taken for taken, _ in cut])
    return np.concatenate([random.permutation(np.concatenate([rest for _, rest in cut])), end])


def _members(
    groups: Iterable[Hashable], labels: Iterable[Hashable] | None
) -> dict[Hashable, list[int]]:
    keys = _plain(groups, "groups")
    if labels is not None:
        classes = _plain(labels, "labels")
        if len(classes) != len(keys):
            raise InputError("bad-order", f"{len(keys):,} groups but {len(classes):,} labels")
        keys = list(zip(keys, classes, strict=True))
    members: dict[Hashable, list[int]] = {}
    for row, key in enumerate(keys):
        members.setdefault(key, []).append(row)
    return members


def _plain(values: Iterable[Hashable], what: str) -> list[Hashable]:
    # Tensors hash by identity, so each would be a group of its own.
    plain: list[Hashable] = values.tolist() if hasattr(values, "tolist") else list(values)
    if not plain:
        raise InputError("bad-order", f"the {what} are empty")
    for row, value in enumerate(plain):
        if value is None or str(value) in ("nan", "<NA>"):
            raise InputError("bad-order", f"the {what} lack a value at index {row}")
    return plain


def _turns(members: Mapping[Hashable, list[int]], weights: Mapping[Any, int]) -> list[int]:
    for key, weight in weights.items():
        if key not in members:
            raise unknown_name("group", str(key), map(str, members), None)
        if not (hasattr(weight, "__index__") and 1 <= weight <= len(members[key])):
            message = f"the weight of {quoted(str(key))} must be a whole number"
            raise InputError("bad-order", f"{message} from 1 to {len(members[key]):,}, its size")
    return [weights.get(key, 1) for key in members]
