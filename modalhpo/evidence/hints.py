"""What a log would allow beyond what was asked."""

import numpy as np

from modalhpo.evidence import names
from modalhpo.evidence.samples import Sample
from modalhpo.evidence.surprise import rise_together
from modalhpo.logic.arrays import classes

_FEWEST_PAIRS = 6
"""With fewer, even a method that wins them all has no lead."""


def pairing_column(sample: Sample, first: str, second: str) -> tuple[str, bool] | None:
    """One that is named as a seed is, or at whose values the two methods' scores go together; and
    whether they do."""
    roles, table, study = sample.roles, sample.table, sample.selection.study
    if sample.selection.average_repeats:
        return None
    seeds = filter(names.is_seed, table.params or ())
    spare = (name for name, glance in roles.spare.items() if glance.distinct >= _FEWEST_PAIRS)
    found = []
    for name in [study.text] if study else [*seeds, *spare]:
        if names.is_result(name) or (ranks := roles.ranks(name)) is None:
            continue
        keys = ranks[table.entry]
        if not keys.all():
            continue
        keys, sides = classes([keys], len(keys)), []
        for rows in map(table.rows_of, (first, second)):
            sizes = np.bincount(keys[rows], minlength=keys.max() + 1)
            sides.append((sizes, np.bincount(keys[rows], table.rank[rows], len(sizes))))
        (ours, our_sums), (theirs, their_sums) = sides
        shared = (ours > 0) & (theirs > 0)
        if shared.sum() < max(_FEWEST_PAIRS, np.count_nonzero(ours + theirs) / 2):
            continue
        means = our_sums[shared] / ours[shared], their_sums[shared] / theirs[shared]
        chance, single = rise_together(*means), max(ours.max(), theirs.max()) == 1
        is_rerun = names.is_seed(name) or (names.is_run(name) and not names.is_counter(name))
        kinds = table.configuration, table.method.codes
        is_plain = len({int(classes([keys, kind], len(keys)).max()) for kind in kinds}) == 1
        if (is_rerun and (is_plain or study)) or (single and chance < 0.01):
            found.append((chance, name))
    return (min(found)[1], min(found)[0] < 0.05) if found else None


def last_number(sample: Sample, method: str) -> tuple[str, int] | None:
    """A column that numbers the trials, and the highest number in the method's numbering."""
    entry = sample.trials.entry[sample.trials.rows_of(method)]
    for counter in sample.roles.counters:
        if names.is_counter(counter.name) and not np.isnan(counter.numbers[entry]).any():
            shared = np.isin(counter.series, counter.series[entry])
            return counter.name, int(np.nanmax(counter.numbers[shared]))
    return None
