"""An audit's theory as a file that checks to the same results."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from modalhpo.analyses.audit.theory import path_of
from modalhpo.base.addresses import Address
from modalhpo.base.errors import InputError
from modalhpo.base.files import THEORY, require_replaceable
from modalhpo.language.printing import (
    written,
    written_name,
    written_number,
    written_setting,
    written_text,
)
from modalhpo.language.theory import Check, Data, DataFile, DataSearch, Draw, Procedure, Verdict
from modalhpo.logic.formulas import Claim, walk
from modalhpo.logic.selection import Source

_OPENING = """\
# Written by `modalhpo audit`. The checks that a claim needs expect what it needs, and the others
# expect the verdict that they had then.
# A lead is defended if it holds at the overlap, and the opposite lead fails with more trials."""


def require_writable(target: Path, sources: Sequence[Source]) -> None:
    for path in map(path_of, sources):
        if path is None:
            message = "a theory reads its trials from files, and these are in memory"
            raise InputError("bad-option", message, hint="save them, and audit the file")
        if isinstance(path, Address):
            continue
        if os.path.exists(path) and os.path.exists(target) and path.samefile(target):
            raise InputError("bad-option", f"--emit-theory would overwrite the log {path}")
    require_replaceable(target, THEORY)


def theory_text(checks: Sequence[Check], folder: Path) -> str:
    """For checks on procedures with one search each. Paths are relative to the folder."""
    blocks: dict[object, str] = {}
    for check in checks:
        assert isinstance(check.subject, Procedure)
        (search,) = check.subject.searches
        assert isinstance(search, DataSearch)
        if search.data not in blocks:
            blocks[search.data] = written_data(search.data, folder)
        for claim in walk(check.formula):
            if isinstance(claim, Claim) and claim not in blocks:
                blocks[claim] = f"claim {claim.name} = {written(claim.body)}"
        blocks.setdefault(search, _procedure(search))
        expect = "" if check.expect is Verdict.HOLDS else f" expect {check.expect}"
        head = f"check {check.name.text} on {search.name.text}"
        blocks[search] += f"\n{head}: {written(check.formula)}{expect}"
    return "\n\n".join([_OPENING, *blocks.values()]) + "\n"


def _procedure(search: DataSearch) -> str:
    name, draws = search.name.text, "  ".join(map(_draw, search.draws))
    kept = f" keeping {written_number(search.tasks_kept)} of tasks" * (search.tasks_kept < 1)
    return (
        f"search {name} from {search.data.name.text}{kept} {{ {draws} }}\n"
        f"procedure {name} {{ choose {name} }}"
    )


def _draw(draw: Draw) -> str:
    how = "grid" if draw.counts is None else f"random {draw.counts[0]}"
    text = f"{', '.join(written_name(m.text) for m in draw.methods)}: {how}"
    if draw.where is not None:
        text += f" where {written(draw.where)}"
    if draw.freedom is not None:
        text += f" in any {draw.freedom} keeping {written_number(draw.keeping)}"
    return text


def written_data(data: Data, folder: Path) -> str:
    kind = "table" if data.confidence is None else "log"
    files = ", ".join(_file(file, folder.resolve()) for file in data.files)
    variables = sorted({f.path.variable for f in data.files if isinstance(f.path, Address)})
    remarks = (f"# A password, if one is needed, comes from {name}." for name in variables)
    return (
        "\n  ".join([f"{kind} {data.name.text} = {files} {{", *remarks, *_settings(data)]) + "\n}"
    )


def _file(file: DataFile, folder: Path) -> str:
    method = "" if file.method is None else f" as {written_name(file.method)}"
    if isinstance(file.path, Address):
        return written_text(file.path.url) + method
    # The file keeps its own name even if it is a link, since that may name its method.
    path = file.path.parent.resolve() / file.path.name
    if path.drive == folder.drive:
        path = Path(os.path.relpath(path, folder))
    return written_text(path.as_posix()) + method


def _settings(data: Data) -> Iterator[str]:
    chosen = data.selection
    settings = {
        "method": chosen.method,
        "maximize" if chosen.maximize else "minimize": chosen.objective,
        "cost": chosen.cost,
        "study": chosen.study,
        "paired": chosen.paired,
        "params": chosen.params,
        "where": chosen.where,
        "failed": chosen.failed,
        "step": chosen.step,
        "average_repeats": chosen.average_repeats or None,
        "sampler": chosen.sampler,
        "about": chosen.about,
        "trust": chosen.trust or None,
        "task": chosen.task or None,
        "minimize_where": chosen.minimize_where,
        "columns": chosen.columns,
        "sheet": chosen.sheet,
    }
    yield from (
        written_setting(word, value) for word, value in settings.items() if value is not None
    )
    if data.confidence is not None:
        yield f"confidence {written_number(data.confidence)}"
