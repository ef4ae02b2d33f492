"""The results of theories, for a terminal."""

from collections import Counter
from collections.abc import Container
from itertools import groupby

from modalhpo.base.text import counted, listed, printable
from modalhpo.checking.procedures.stories import amount
from modalhpo.checking.results import CheckFacts, StatementFacts
from modalhpo.language.theory import Verdict

_INDENT = " " * 9


def as_text(report: CheckFacts) -> str:
    files = [(file, list(results)) for file, results in groupby(report.results, lambda r: r.file)]
    lines = []
    for file, results in files:
        lines += [printable(file)] if len(files) > 1 else []
        # What is said of the data is said once, after the verdicts that it bears on.
        shared = [
            n for n, times in Counter(n for r in results for n in r.notes).items() if times > 1
        ]
        for result in results:
            lines.append(explained(result, shared))
        lines += [*(f"Note: {printable(note)}" for note in shared), ""]
    return "\n".join([*lines, summary(report)])


def explained(result: StatementFacts, told: Container[str] = ()) -> str:
    """One result with its counterexample and its notes, but for those `told` elsewhere."""
    lines = (*result.story, *(f"Note: {note}" for note in result.notes if note not in told))
    return "\n".join([headline(result), *(f"{_INDENT}{printable(x)}".rstrip() for x in lines)])


def headline(result: StatementFacts) -> str:
    name = printable(result.name)
    if result.verdict is None and result.bounds is not None:
        return f"{'value':<{len(_INDENT)}}{name}: {amount(result.bounds)}"
    if result.ok:
        remark = "" if result.verdict is Verdict.HOLDS else " (as expected)"
    else:
        expected = "a value" if result.expected is None else f"'{result.expected}'"
        remark = f" (expected {expected}{f', at {result.span}' if result.span else ''})"
    return f"{result.verdict:<{len(_INDENT)}}{name}{remark}"


def summary(report: CheckFacts) -> str:
    surprises = Counter(r.verdict is Verdict.UNKNOWN for r in report.results if not r.ok)
    total = counted(len(report.results), "statement")
    if not surprises:
        return f"{total}, as expected."
    kinds = {False: "against expectation", True: "undecided"}
    return f"{total}: {listed(f'{surprises[k]:,} {kinds[k]}' for k in kinds if surprises[k])}."
