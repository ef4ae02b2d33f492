"""Writing output files whole or not at all."""

import os
from pathlib import Path

from modalhpo.errors import InputError


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Replaces the file in one step, so that an interrupt or a full disk leaves no half of it."""
    target = Path(path)
    try:
        if target.exists() and not target.is_file():  # a pipe or a device cannot be replaced
            target.write_text(text, encoding="utf-8")
            return
        target = target.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".modalhpo-{os.urandom(8).hex()}.part")
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError("cannot-write", f"cannot write {path}: {error.strerror}") from error
