"""The names in a folder and below it, listed once. Paths are text, as `Path` is slow in bulk."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from modalhpo.base.deadline import check_time
from modalhpo.logs.contents import unreadable

_DEEPEST = 40
_NO_LOGS = frozenset({".git", ".venv", "__pycache__", "node_modules", "site-packages"})
_OF_AN_MLFLOW_RUN = frozenset({"artifacts", "metrics", "params", "tags"})


@dataclass(slots=True)
class Folder:
    path: str
    name: str
    files: list[str]
    folders: list[Folder]
    is_link: bool = False

    def below(self, depth: int, skipped: set[str]) -> Iterator[Folder]:
        """Itself and what it holds, without following links."""
        yield self
        for folder in self.folders if depth else ():
            if not folder.is_link and folder.name not in skipped:
                yield from folder.below(depth - 1, skipped)


def listing(root: Path, deepest: int = _DEEPEST) -> Folder:
    """A link is followed unless it leads to something that is listed anyway, or above it."""
    real = [os.path.join(os.path.realpath(root), "")]

    def is_new(link: str) -> bool:
        target = os.path.join(os.path.realpath(link), "")
        if real[0].startswith(target) or target.startswith(tuple(real)):
            return False
        real.append(target)
        return True

    def visit(path: str, name: str, depth: int) -> Folder:
        check_time()
        folder = Folder(path, name, [], [])
        try:
            with os.scandir(path) as found:
                entries = sorted(found, key=lambda entry: entry.name)
        except OSError as error:
            if depth and (name.startswith(".") or name == "lost+found"):
                return folder
            raise unreadable(path, error.strerror or str(error)) from None
        folder.files = [entry.name for entry in entries if entry.is_file()]
        skipped = _NO_LOGS | _OF_AN_MLFLOW_RUN if "meta.yaml" in folder.files else _NO_LOGS
        for entry in entries if depth < deepest else ():
            is_wanted = entry.is_dir() and entry.name not in skipped
            if is_wanted and (not entry.is_symlink() or is_new(entry.path)):
                folder.folders.append(visit(entry.path, entry.name, depth + 1))
                folder.folders[-1].is_link = entry.is_symlink()
        return folder

    return visit(str(root), os.path.basename(os.path.abspath(root)), 0)
