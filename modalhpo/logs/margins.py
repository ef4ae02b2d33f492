"""The rows and columns of a wide table that hold no scores: summaries, and facts such as sizes.

A method may be called Fed-Avg and a task N-MNIST, so every word of a name must fit.
"""

import re
import warnings
from collections.abc import Callable, Sequence

import numpy as np

from modalhpo.logic.arrays import Floats, Mask

_WAYS: dict[str, list[Callable[..., Floats]]] = {
    "mean": [np.nanmean],
    "median": [np.nanmedian],
    "sum": [np.nansum],
    "total": [np.nansum, np.nanmean],
    "min": [np.nanmin],
    "max": [np.nanmax],
    "best": [np.nanmin, np.nanmax],
}
"""A method may be called so, and then its numbers must bear the name out."""
_SUMMARIES = "avg average averages overall gmean geomean wins win losses ties rank ranks std stdev"
_SUMMARIES += " sd sem ci pvalue improvement iqm δ delta diff difference"
_ABOUT_SUMMARIES = (
    "score scores acc accuracy error err all tasks datasets of over no number value p"
)
_ABOUT_SUMMARIES += " w t l geo geometric arithmetic harmonic normalized macro weighted column"
_FACTS = "n params parameters param size year flops gflops macs classes features samples instances"
_FACTS += " length time runtime duration memory latency throughput speed cost dim dimensions epochs"
_ABOUT_FACTS = (
    "num no of train training test inference model total m b k g s ms sec min h mb gb gpu"
)
_REPEAT = re.compile(r"((seed|run|fold|rep|repeat|split|trial) ?)?\d+")


def words_of(name: str) -> list[str]:
    """Without a remark in brackets, such as a unit."""
    bare = re.sub(r"[(\[].*", "", name) or name
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", bare).casefold())


def is_repeat(name: str) -> bool:
    return bool(_REPEAT.search(" ".join(words_of(name))))


def summaries(names: Sequence[str], lines: Floats) -> Mask:
    """Which lines sum up the others: by their names, or as the mean that ends the table."""
    words = [words_of(name) for name in names]
    found = np.array([_is_summary(name, own) for name, own in zip(names, words, strict=True)])
    statistic = [own[0] if len(own) == 1 and own[0] in _WAYS else "" for own in words]
    maybe = np.array(list(map(bool, statistic)))
    maybe[np.flatnonzero(~found)[-1:]] = True
    rest = lines[~found & ~maybe]
    for at in np.flatnonzero(maybe & ~found).tolist():
        if len(rest) > (1 if statistic[at] else 2):
            # Means of parts of the table recur under one name, each after its part.
            before = lines[:at][~(found | maybe)[:at]]
            parts = (
                [before[start:] for start in range(len(before) - 1)][-30:] if statistic[at] else []
            )
            found[at] = any(_sums_up(lines[at], part, statistic[at]) for part in (rest, *parts))
    return found


def facts(headings: Sequence[str], scores: Floats, one_scale: bool) -> Mask:
    """Columns such as a data set's size. Beside shares or percentages, they stand out by that
    too."""
    found = np.array(
        [h.startswith("#") or _fits(words_of(h), _FACTS, _ABOUT_FACTS) for h in headings]
    )
    whole = ((scores == np.round(scores)) | np.isnan(scores)).all(axis=0)
    sizes = np.nan_to_num(abs(scores)).max(axis=0)
    others = ~whole & ~found
    if one_scale and others.sum() > 1 and sizes[others].max() <= 100:
        found |= whole & (sizes > 300)
    return found


def _is_summary(name: str, words: list[str]) -> bool:
    statistics = " ".join(_WAYS)
    is_qualified = len(words) > 1 or bool(re.search(r"\(", name))
    if _fits(words, _SUMMARIES, f"{_ABOUT_SUMMARIES} {statistics}") or words == ["w", "t", "l"]:
        return True
    if is_qualified and _fits(words, "mean median total", _ABOUT_SUMMARIES):
        return True
    return len(words) > 1 and (words[0] == "average" or words[-1] in ("std", "stdev", "sem"))


def _fits(words: list[str], cores: str, others: str) -> bool:
    core = set(cores.split())
    return not core.isdisjoint(words) and set(words) <= core | set(others.split())


def _sums_up(line: Floats, rest: Floats, statistic: str) -> bool:
    known = ~np.isnan(line)
    # A mean is rounded as it is shown, which is far finer than the lines differ.
    units = (10.0**-d for d in range(9) if (np.round(line[known], d) == line[known]).all())
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # of empty columns
        slack = np.nanstd(rest, axis=0) / (4 if statistic else 20) + 1e-9 * abs(line)
        slack = np.minimum(slack, next(units, 1e-9) * (10 if statistic else 1))
        agree = (abs(way(rest, axis=0) - line) <= slack for way in _WAYS[statistic or "mean"])
        return bool(known.sum() > (not statistic) and any(a[known].mean() > 0.9 for a in agree))
