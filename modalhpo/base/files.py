"""Writing output files whole or not at all, and never over a file of another kind."""

import os
import stat
from pathlib import Path
from typing import NamedTuple, TypeAlias

from modalhpo.base.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]


class Kind(NamedTuple):
    """What an option writes, and how an earlier file of that kind is known."""

    option: str
    noun: str
    suffixes: tuple[str, ...]
    openings: tuple[bytes, ...]
    """In lower case."""


PAGE = Kind("--html", "a page", (".html", ".htm"), (b"<!doctype html",))
JUNIT = Kind("--junit", "an XML report", (".xml",), (b"<?xml ",))
THEORY = Kind(
    "--emit-theory", "a theory", (".mhpo",), (b"# written by `modalhpo", b"const budget =")
)


def require_replaceable(path: str | os.PathLike[str], kind: Kind) -> None:
    """After `--html *.csv`, or with the file's name left out, the file would be a log."""
    target = Path(os.path.realpath(path))
    if target.suffix.lower() in kind.suffixes or not os.path.isfile(target):
        return
    try:
        with target.open("rb") as opened:
            start = opened.read(max(map(len, kind.openings)))
    except OSError as error:
        raise cannot_write(path, error) from error
    if start and not start.lower().startswith(kind.openings):
        message = f"{kind.option} would write over {path}, which is not {kind.noun}"
        raise InputError("bad-option", message, hint=f"name a file that ends in {kind.suffixes[0]}")


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Replaces the file in one step, so that an interrupt or a full disk leaves no half of it."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_text(text, encoding="utf-8")
            return
        target = Path(os.path.realpath(target))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".modalhpo-{os.urandom(8).hex()}.part")
        try:
            with draft.open("x", encoding="utf-8") as opened:
                if os.path.lexists(target):  # a private file stays private
                    draft.chmod(stat.S_IMODE(target.stat().st_mode))
                opened.write(text)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def cannot_write(path: str | os.PathLike[str], error: OSError) -> InputError:
    return InputError("cannot-write", f"cannot write {path}: {error.strerror}")
