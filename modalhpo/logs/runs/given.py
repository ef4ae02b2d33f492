"""Runs that are given one by one, as by `runs/*/*`, put back into the folder that holds them."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from modalhpo.logs.runs import alone, naming
from modalhpo.logs.runs.naming import Role
from modalhpo.logs.runs.tree import Folder, listing

_SMALL_BYTES = 2**21  # a large table of trials is not read twice


def gathered(paths: list[Path], is_run: Callable[[Folder], bool], by_column: bool) -> Folder | None:
    """None unless each path is one run, or a file of one, and all lie equally deep."""
    whole = [Path(os.path.abspath(path)) for path in paths]
    if len(set(whole)) < len(whole) or len({(p.anchor, len(p.parts)) for p in whole}) > 1:
        return None
    folders = [path for path in whole if os.path.isdir(path)]
    files = [path for path in whole if naming.role_of(path.name) and os.path.isfile(path)]
    if len(folders) > 1 and not files and all(map(os.path.exists, whole)):
        # Side by side, each is a method unless a column names it.
        if not by_column and len({path.parent for path in folders}) == 1:
            return None
        found = _folders(folders, is_run)
    elif len(files) == len(whole):
        found = _files(files)
    else:
        return None
    if len(found) < 2:
        return None
    root = Path(os.path.commonpath(list(found)))
    tree = _tree(root, found, set() if folders else {path.name for path in files})
    if not any(path.is_absolute() for path in paths):
        tree.path = os.path.relpath(root)
    return tree


def _folders(paths: list[Path], is_run: Callable[[Folder], bool]) -> dict[Path, Folder]:
    found = {}
    for path in paths:
        found[path] = listing(path)
        if not is_run(found[path]):
            return {}
    # A link such as `latest` repeats a run.
    real = {os.path.realpath(path) for path in paths if not path.is_symlink()}
    return {p: f for p, f in found.items() if not (p.is_symlink() and os.path.realpath(p) in real)}


def _files(paths: list[Path]) -> dict[Path, Folder]:
    """Each with the settings beside it. Tables of trials are no files of a run."""
    names: dict[Path, set[str]] = defaultdict(set)
    for path in paths:
        names[path.parent].add(path.name)
    if len(names) < 2 or len({frozenset(map(naming.shape, own)) for own in names.values()}) > 1:
        return {}
    # One clear case decides, as a run that died early may have too few rows to tell.
    small = (p for p in names if all((p / name).stat().st_size < _SMALL_BYTES for name in names[p]))

    def kept(path: Path) -> Folder:
        return _keeping(listing(path, deepest=1), names[path], 0)

    if not any(map(alone.are_of_a_run, map(kept, islice(small, 50)))):
        return {}
    return {path: kept(path) for path in names}


def _keeping(folder: Folder, names: set[str], depth: int) -> Folder:
    """Without other results than those of these names."""
    files = [n for n in folder.files if n in names or naming.role_of(n) in (Role.SETTINGS, None)]
    inner = [_keeping(f, names, depth - 1) for f in folder.folders if depth or f.name == ".hydra"]
    return Folder(folder.path, folder.name, files, inner)


def _tree(path: Path, found: dict[Path, Folder], names: set[str]) -> Folder:
    if path in found:
        return found[path]
    level = len(path.parts)
    below: dict[str, dict[Path, Folder]] = defaultdict(dict)
    for place, folder in found.items():
        below[place.parts[level]][place] = folder
    inner = [_tree(path / name, own, names) for name, own in below.items()]
    depth = len(next(iter(found)).parts) - level
    if names and (len(inner) > 1 or naming.is_numbered(inner[0].name)):
        inner += _without(names, listing(path, depth), set(below), depth - 1)
    return Folder(str(path), path.name, [], sorted(inner, key=lambda folder: folder.name))


def _without(names: set[str], parent: Folder, given: set[str], depth: int) -> Iterator[Folder]:
    """A pattern such as `*/metrics.json` misses just the runs that died before they saved it."""
    rest = [f for f in parent.folders if f.name not in given and not naming.is_equipment(f.name)]
    shapes = set(map(naming.shape, names))
    files = (name for f in rest for inner in f.below(depth, set()) for name in inner.files)
    if shapes.isdisjoint(map(naming.shape, files)):  # else the user chose among the runs
        yield from (_keeping(folder, names, depth) for folder in rest)
