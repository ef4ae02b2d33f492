"""Finding the theories that have something to check."""

import os
from collections.abc import Iterator
from pathlib import Path

from modalhpo.base.errors import InputError
from modalhpo.language.parser import parse
from modalhpo.language.sources import read_source
from modalhpo.language.syntax import STATEMENTS

_INSTALLED = ("site-packages", "node_modules")


def has_statements(path: str | os.PathLike[str]) -> bool:
    """Looks at syntax alone: a file of definitions may use names that its importers declare."""
    declarations = parse(read_source(path))
    return any(declaration.kind in STATEMENTS for declaration in declarations)


def theories_at(path: Path) -> list[Path]:
    """A file stands for itself, and a folder for the theories with statements below it."""
    if not os.path.isdir(path):
        return [path]
    if found := [file for file in sorted(_files_below(path)) if has_statements(file)]:
        return found
    message = f"no .mhpo file in the folder {path} has anything to check"
    raise InputError("nothing-to-check", message, hint="'modalhpo init LOG' writes one")


def _files_below(top: Path) -> Iterator[Path]:
    def refuse(error: OSError) -> None:
        raise InputError("cannot-read", f"cannot read {error.filename}: {error.strerror}")

    for folder, folders, files in os.walk(top, onerror=refuse):
        folders[:] = [name for name in folders if name[0] != "." and name not in _INSTALLED]
        yield from (Path(folder, n) for n in files if n[0] != "." and n.endswith(".mhpo"))
