"""What the studies of one method are to each other."""

import math
from collections import Counter
from enum import Enum, auto

import numpy as np

from modalhpo.logic.arrays import Ints, Mask, classes, examples

_FEW, _SEVERAL = 3, 5
"""A long study may well open with a few defaults that were queued by hand."""
_LEVEL = 0.001


class Studies(Enum):
    TRIALS = auto()
    """Each has one configuration, and they differ: each is a trial."""
    RERUNS = auto()
    """Most run only what the others run too."""
    SEARCHES = auto()
    """Each made its own choices."""


def kind_of(study: Ints, configuration: Ints) -> Studies:
    study, configuration = (classes([key], len(key)) for key in (study, configuration))
    studies, configurations = int(study.max()) + 1, int(configuration.max()) + 1
    cells = examples(classes([study, configuration], len(study)))
    others = (np.bincount(configuration[cells]) - 1)[configuration[cells]]
    sizes = np.bincount(study[cells])
    # Runs get lost, and often only the best configurations are given more seeds.
    shared = np.bincount(study[cells], others) / sizes / max(studies - 1, 1)
    has_own = np.bincount(study[cells], others == 0) > 0
    if configurations == 1 or (np.median(shared) >= 0.5 and has_own.mean() < 0.5):
        return Studies.RERUNS
    return Studies.TRIALS if len(cells) == studies else Studies.SEARCHES


def with_own_seed(study: Ints, configuration: Ints) -> Mask:
    """The trials of those studies that do not replay an earlier one's sampler.

    Studies with one sampler seed open alike. In any order of the rows, that shows as several
    configurations that exactly the same studies ran, more than chance would give.
    """
    study, configuration = (classes([key], len(key)) for key in (study, configuration))
    cells = examples(classes([configuration, study], len(study)))
    studies, ran = int(study.max()) + 1, np.bincount(configuration[cells])
    members = np.split(study[cells], np.cumsum(ran)[:-1]) if (ran > 1).any() else []
    alike = Counter(tuple(members[at].tolist()) for at in np.flatnonzero(ran > 1).tolist())
    replays = np.zeros(studies, dtype=np.bool_)
    for group, shared in alike.items():
        is_many = shared >= _SEVERAL or (shared >= _FEW and 4 * shared * studies >= len(cells))
        if is_many and _is_no_chance(shared, len(group), studies, ran):
            replays[list(group[1:])] = True
    own: Mask = ~replays[study]
    return own


def _is_no_chance(shared: int, size: int, studies: int, ran: Ints) -> bool:
    if size == studies:  # in a small space, as many would have been run by most of them
        return shared > int(np.count_nonzero((2 * ran > studies) & (ran < studies)))
    groups = math.lgamma(studies + 1) - math.lgamma(size + 1) - math.lgamma(studies - size + 1)
    mean = math.log(np.count_nonzero(ran == size)) - groups
    # A Poisson tail is at most mean^t / t!, for each of the groups of that size.
    return groups + shared * mean - math.lgamma(shared + 1) < math.log(_LEVEL)
