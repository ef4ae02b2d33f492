"""The packaged example: an audit of a real log, then a deception in it and the defence."""

import os
from dataclasses import dataclass
from pathlib import Path

from modalhpo.analyses.audit.analysis import asked_of, audit
from modalhpo.analyses.audit.results import AuditFacts
from modalhpo.analyses.log_options import OpenLog
from modalhpo.base.errors import InputError
from modalhpo.base.files import cannot_write, write_text
from modalhpo.checking.results import CheckFacts
from modalhpo.checking.theories import check
from modalhpo.language.sources import THEORIES

LOG, THEORY = "digits.csv", "digits.mhpo"
FILES = LOG, THEORY, "digit_pairs.csv"
METHOD, OBJECTIVE, PARAMS = "optimizer", "val_accuracy", ("lr", "momentum", "weight_decay")


@dataclass(frozen=True, slots=True)
class Demo:
    audit: AuditFacts
    report: CheckFacts
    folder: Path | None
    """Where the example was copied."""

    def to_dict(self) -> dict[str, object]:
        return {**self.audit.to_dict(), **self.report.to_dict()}


def demo(folder: str | os.PathLike[str] | None = None) -> Demo:
    """With a folder, copies the example there first. A file that differs is never replaced."""
    copied = None if folder is None else _copied_to(Path(folder))
    home = copied or THEORIES
    audited = audit(
        asked_of(
            OpenLog.read(home / LOG, {"method": METHOD, "maximize": OBJECTIVE, "params": PARAMS})
        )
    )
    return Demo(audited, check(home / THEORY), copied)


def _copied_to(folder: Path) -> Path:
    texts = {folder / name: (THEORIES / name).read_text(encoding="utf-8") for name in FILES}
    for path, text in texts.items():
        try:
            differs = path.exists() and path.read_text(encoding="utf-8", errors="replace") != text
        except OSError as error:
            raise cannot_write(path, error) from None
        if differs:
            hint = "move it, or name another folder"
            raise InputError("exists", f"{path} exists and is not the example", hint=hint)
    for path, text in texts.items():
        write_text(path, text)
    return folder
