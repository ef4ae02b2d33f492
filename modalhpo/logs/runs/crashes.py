"""Runs that died before they saved a file that is read. Leaving them out would flatter a method."""

from collections import Counter
from collections.abc import Iterator

from modalhpo.logs.runs import naming
from modalhpo.logs.runs.run import Place, Run
from modalhpo.logs.runs.tree import Folder

_UNKNOWN = "with no settings, results or printed output"


def in_folders(
    folder: Folder, own: Run, branches: dict[str, list[Run]], set_aside: Counter[str]
) -> Iterator[Run]:
    """Among the branches in which no run was found."""
    empty = [inner for inner in folder.folders if branches.get(inner.name) == []]
    if not empty:
        return
    below = [run.place[len(own.place) :] for found in branches.values() for run in found]
    if not below:
        if own.files and not own.results:  # the settings of seeds that all died
            yield from (Run((*own.place, f.name), []) for f in empty if naming.is_repeat(f.name))
        return
    shapes = {(at, naming.pattern(name)) for place in below for at, name in enumerate(place)}
    shapes = {(at, shape) for at, shape in shapes if "#" in shape or "=" in shape}
    depth = Counter(map(len, below)).most_common(1)[0][0]
    is_split = all(len(place) == 2 and naming.is_part(place[0]) for place in below)
    for inner in empty:
        place = (*own.place, inner.name)
        alike = [f.name for f in inner.folders if (1, naming.pattern(f.name)) in shapes]
        if (0, naming.pattern(inner.name)) in shapes:
            yield from _runs_at(inner, place, depth - 1)
        elif naming.is_equipment(inner.name):
            if is_split and naming.is_part(inner.name):  # `logs/run_3` without `results/run_3`
                yield from (Run((*place, name), []) for name in alike)
        elif alike or _has_printed(inner):
            yield from _runs_at(inner, place, depth - 1)
        else:
            set_aside[_UNKNOWN] += 1


def in_files(folder: Folder, runs: list[Run]) -> Iterator[Run]:
    """`seed3.log` without `seed3.json`, where each of the `runs` is a file."""
    known = {run.place[-1] for run in runs}
    shapes = set(map(naming.shape, known))
    for name in filter(naming.is_printed, folder.files if runs else ()):
        key = naming.split_stem(name.rpartition(".")[0])[0]
        if key not in known and naming.shape(key) in shapes:
            known.add(key)
            yield Run((*runs[0].place[:-1], key), [])


def _has_printed(folder: Folder) -> bool:
    return any(map(naming.is_printed, folder.files)) or any(map(_has_printed, folder.folders))


def _runs_at(folder: Folder, place: Place, depth: int) -> list[Run]:
    """As deep as the runs beside it lie, or as far as it came."""
    if not depth:
        return [Run(place, [])]
    inner = [f for f in folder.folders if f.name[0] != "." and not naming.is_equipment(f.name)]
    runs = [run for f in inner for run in _runs_at(f, (*place, f.name), depth - 1)]
    printed = {name.rpartition(".")[0] for name in folder.files if naming.is_printed(name)}
    seeds = [Run((*place, name), []) for name in sorted(printed) if naming.is_repeat(name)]
    return runs or seeds or [Run(place, [])]
