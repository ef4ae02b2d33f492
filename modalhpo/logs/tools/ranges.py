"""The range that a log records for a parameter in each trial, and where it changes."""

from collections.abc import Hashable, Iterable, Mapping

import numpy as np

from modalhpo.logic.arrays import Ints


def changed_ranges(recorded: Mapping[str, Iterable[Hashable]]) -> dict[str, Ints]:
    """`Log.ranges`, from each record's range under each heading, or None where it has none."""
    changed = {}
    for heading, ranges in recorded.items():
        code_of: dict[Hashable, int] = {}
        codes = [-1 if it is None else code_of.setdefault(it, len(code_of)) for it in ranges]
        if len(code_of) > 1:
            changed[heading] = np.array(codes, dtype=np.int64)
    return changed
