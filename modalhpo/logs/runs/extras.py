"""What is saved like a run but is no further trial: summaries, copies, and later tests."""

import filecmp
import os
from collections import Counter, defaultdict

from modalhpo.logs.log import SET_ASIDE, Outcome
from modalhpo.logs.records import Curve
from modalhpo.logs.runs import naming, rows
from modalhpo.logs.runs.run import Run
from modalhpo.logs.runs.tools import Contents

Files = dict[str, Contents]
"""Of one run, by label."""


def among(siblings: dict[str, list[Run]]) -> dict[str, str]:
    """For each name that is no trial, why. `mean` may be a method, unless the rest are numbered."""
    suspects = [n for n in siblings if naming.may_be_extra(n) and len(siblings[n]) == 1]
    if not suspects:
        return {}
    others = [n for n, runs in siblings.items() if runs and not naming.may_be_extra(n)]
    others = [name for name in others if not naming.is_part(name)]
    shapes = Counter(map(naming.pattern, others))
    are_numbered = bool(others) and all(
        naming.is_repeat(name)
        or (shapes[naming.pattern(name)] > 1 and naming.without_step(name)[1] is None)
        for name in others
    )
    has_spread = len({naming.statistic(name) for name in suspects} & {"centre", "spread"}) == 2
    found = {}
    for name in suspects:
        if naming.statistic(name):
            if are_numbered or (others and has_spread):
                found[name] = SET_ASIDE[Outcome.SUMMARY]
        elif any(_is_copy(siblings[name][0], run) for n in others for run in siblings[n]):
            if any(naming.without_step(other)[1] is None for other in others):
                found[name] = "repeating another run"
        elif are_numbered and naming.is_choice(name):
            found[name] = "named as the best or last of the runs beside them"
    return found


def _is_copy(one: Run, other: Run) -> bool:
    theirs = {(file.within, file.name): file.path for file in other.files}
    pairs = [(file.path, theirs.get((file.within, file.name))) for file in one.files]
    return bool(one.results) and all(
        original
        and os.access(path, os.R_OK)
        and os.access(original, os.R_OK)
        and filecmp.cmp(path, original, shallow=False)
        for path, original in pairs
    )


def join_tests(versions: dict[Run, Files]) -> set[Run]:
    """Lightning gives a new version to a test by a new Trainer. Adds each to its fit's files."""
    fits: dict[object, list[Run]] = defaultdict(list)
    tests: Counter[Run] = Counter()
    joined = set()
    for run in sorted(versions, key=lambda run: naming.count_in(run.place[-1]) or 0):
        files = versions[run]
        settings = sorted(f"{k}={v!r}" for c in files.values() for k, v in c.settings.items())
        earlier = fits[run.place[:-1], *settings]
        is_one_row = all(
            type(v) is not Curve or len(v) == 1 for c in files.values() for v in c.results.values()
        )
        tested = [f for f in earlier[:-9:-1] if is_one_row and _tests(files, versions[f])]
        if not tested:
            earlier += [run] if _metrics(files) else []
            continue
        fit = min(tested, key=tests.__getitem__)
        tests[fit] += 1
        joined.add(run)
        for label, contents in files.items():
            results = {k: v for k, v in contents.results.items() if _is_metric(k)}
            versions[fit][f"test_{tests[fit]}/{label}"] = Contents(results=results)
    return joined


def _tests(files: Files, fit: Files) -> bool:
    """A fit that died after one row logs what other fits do. A test logs something else."""
    own = _metrics(files)
    logged = _metrics({k: contents for k, contents in fit.items() if not k.startswith("test_")})
    is_untrained = any(contents.results.get("step") == 0 for contents in files.values())
    is_validation = is_untrained and own < logged and all("val" in name for name in own)
    return bool(own) and (is_validation or own.isdisjoint(logged))


def _metrics(files: Files) -> set[str]:
    return {name for contents in files.values() for name in contents.results if _is_metric(name)}


def _is_metric(name: str) -> bool:
    return name not in rows.STEPS and name != "hp_metric"
