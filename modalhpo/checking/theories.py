"""Checks every statement of a theory."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from modalhpo.base.addresses import place_of
from modalhpo.base.deadline import require_time_limit, time_limit
from modalhpo.base.errors import InputError, OutOfTime, Undecided
from modalhpo.base.files import FilePath, write_text
from modalhpo.base.text import printable
from modalhpo.checking.findings import Bounds, Finding, Judge
from modalhpo.checking.procedures.bindings import Bindings
from modalhpo.checking.procedures.judges import DataJudge, RatioJudge
from modalhpo.checking.results import CheckFacts, StatementFacts
from modalhpo.language.discovery import theories_at
from modalhpo.language.printing import written_number
from modalhpo.language.theories import load_theories
from modalhpo.language.theory import (
    Check,
    Data,
    DataSearch,
    Procedure,
    Prove,
    RatioSearch,
    Show,
    Statement,
    Subject,
    Theory,
    TrialModel,
    Verdict,
)
from modalhpo.logic.intervals import ANYTHING, Interval
from modalhpo.solver.certificates import certificate

if TYPE_CHECKING:  # it imports Polars, which a theory without data never needs
    from modalhpo.evidence.samples import Sample


def check(
    theories: FilePath | Sequence[FilePath],
    const: Mapping[str, str | int | float | Fraction] | None = None,
    data: Mapping[str, FilePath] | None = None,
    timeout: float | None = None,
    certificates: FilePath | None = None,
    progress: Callable[[str], None] | None = None,
) -> CheckFacts:
    """Of theory files, or folders of them."""
    given = [theories] if isinstance(theories, str | os.PathLike) else theories
    paths = [file for path in given for file in theories_at(Path(path))]
    if not paths:
        raise InputError("nothing-to-check", "no theory is given")
    constants = {
        name: written_number(Fraction(value)) if isinstance(value, int | Fraction) else str(value)
        for name, value in (const or {}).items()
    }
    replaced = {name: place_of(os.fspath(path)) for name, path in (data or {}).items()}
    checkers = [
        Checker(theory, {}, timeout) for theory in load_theories(paths, constants, replaced)
    ]
    return _report(checkers, certificates, progress)


def check_theory(
    theory: Theory,
    samples: Mapping[str, Sample] | None = None,
    timeout: float | None = None,
    certificates: FilePath | None = None,
) -> CheckFacts:
    """`samples` supplies data that is already read, by its declared name."""
    return _report([Checker(theory, samples or {}, timeout)], certificates, None)


class Checker:
    """A theory bound to its data. Making one reports every mistake that needs no solving."""

    def __init__(
        self, theory: Theory, samples: Mapping[str, Sample], timeout: float | None
    ) -> None:
        require_time_limit(timeout)
        if not theory.statements:
            hint = "add a 'check', a 'show' or a 'prove'"
            raise InputError("nothing-to-check", f"{theory.path} has nothing to check", None, hint)
        self.theory, self._timeout, self._bindings = theory, timeout, Bindings(samples)
        self._judge = cache(self._judge_of)
        for declaration in theory.declarations:
            if isinstance(declaration, Data):
                self._bindings.table(declaration)
            elif isinstance(declaration, DataSearch):
                self._bindings.pools(declaration)
            elif not isinstance(declaration, RatioSearch):
                self._judge(declaration)
        for statement in theory.statements:
            if isinstance(statement, Prove):
                from modalhpo.checking import proofs

                proofs.validate(statement)
            else:
                self._judge(statement.subject).validate(statement)

    def result(self, statement: Statement, certificate_path: Path | None = None) -> StatementFacts:
        (name, span), timed_out = statement.name, False
        try:
            with time_limit(self._timeout):
                found = self._decide(statement)
        except Undecided as reason:
            text = printable(str(reason))
            found = Finding(Verdict.UNKNOWN, (f"{text[:1].upper()}{text[1:].rstrip('.')}.",))
        except OutOfTime:
            timed_out = True
            found = Finding(Verdict.UNKNOWN, (f"The time limit of {self._timeout:g} s ran out.",))
        if isinstance(found, Bounds):
            bounds = Interval(found.lower, found.upper)
            return StatementFacts(
                name, self.theory.path, span, None, None, bounds, notes=found.notes
            )
        details = dict(found.details)
        if certificate_path:
            details["certificate"] = _certify(found, f"{name} {found.verdict}", certificate_path)
        return StatementFacts(
            name,
            self.theory.path,
            span,
            found.verdict,
            None if isinstance(statement, Show) else statement.expect,
            ANYTHING if isinstance(statement, Show) else None,
            found.story,
            found.notes,
            details,
            found.sketch,
            timed_out,
        )

    def _decide(self, statement: Statement) -> Finding | Bounds:
        if isinstance(statement, Prove):
            from modalhpo.checking import proofs

            return proofs.prove(statement)
        judge = self._judge(statement.subject)
        return judge.check(statement) if isinstance(statement, Check) else judge.show(statement)

    def _judge_of(self, subject: Subject) -> Judge:
        if isinstance(subject, Procedure):
            judge = DataJudge if isinstance(subject.searches[0], DataSearch) else RatioJudge
            return judge(subject, self._bindings, self.theory.names)
        from modalhpo.checking.models.judge import trial_model_judge, written_model_judge

        if isinstance(subject, TrialModel):
            return trial_model_judge(subject, self._bindings.table(subject.data))
        return written_model_judge(subject)


def _report(
    checkers: Sequence[Checker], folder: FilePath | None, progress: Callable[[str], None] | None
) -> CheckFacts:
    results, taken = [], set[str]()
    for checker in checkers:
        for statement in checker.theory.statements:
            if progress:
                progress(statement.name.text)
            path = None if folder is None else Path(folder, _file_name(statement, taken))
            results.append(checker.result(statement, path))
    return CheckFacts(tuple(results))


def _file_name(statement: Statement, taken: set[str]) -> str:
    """Safe on any file system, and different from those taken even if case is ignored."""
    stem = name = re.sub(r"[^A-Za-z0-9_]", "_", statement.name.text)[:100]
    while name.lower() in taken or not name:
        name = f"{stem}-{len(taken)}" if name == stem else f"{name}-"
    taken.add(name.lower())
    return f"{name}.smt2"


def _certify(finding: Finding, title: str, path: Path) -> str | None:
    """A file from an earlier run must not vouch for a verdict that has no certificate."""
    try:
        text = certificate(finding.obligation(), title) if finding.obligation else None
    except Undecided:
        text = None
    if text is None:
        if path.is_file():
            write_text(path, "; This statement has no certificate.\n")
        return None
    write_text(path, text)
    return str(path)
