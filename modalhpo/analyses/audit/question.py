"""What an audit is asked, checked against the log."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import NamedTuple

from modalhpo.base.amounts import AMOUNT, Amount, Share, read_amount, read_count, read_share
from modalhpo.base.errors import InputError, SourceText, Span, unknown_name
from modalhpo.base.text import listed, quoted
from modalhpo.language.syntax import Syntax
from modalhpo.logic.arrays import Labels
from modalhpo.logic.holdout import LARGEST_COUNT
from modalhpo.logs.headings import short
from modalhpo.logs.trials import TrialTable

MOST_METHODS = 100
"""Without claims, since every pair is audited."""
MOST_TRIALS = 10_000
"""Or as many as the log has. Far more prove nothing, and make exact chances slow."""

_HIGHER_IS_BETTER = {
    **dict.fromkeys(["acc", "accuracy", "auc", "auroc", "f1", "bleu", "ndcg", "reward"], True),
    **dict.fromkeys(["loss", "err", "error", "mse", "rmse", "mae", "nll", "wer", "fid"], False),
    **dict.fromkeys(["perplexity", "ppl", "regret", "latency", "seconds", "minutes"], False),
}


class Claimed(NamedTuple):
    winner: str
    loser: str
    margin: Fraction


@dataclass(frozen=True, slots=True)
class Question:
    claims: tuple[Claimed, ...]
    pairs: tuple[Claimed, ...]
    """Each pair to audit once, in the order of the names."""
    trials: int | None
    overlap: Fraction
    budget: Fraction
    report_on: str | None
    higher: bool
    """Whether a higher value is better, of the column on which methods are compared."""
    tie_tolerance: Fraction
    test_size: int | None

    @property
    def risk(self) -> Fraction:
        """The level of each test."""
        return 1 / (self.budget * (len(self.claims) or 2 * len(self.pairs)))


def question_of(
    table: TrialTable,
    *,
    claim: str | Sequence[str] | None,
    trials: int | None,
    overlap: Share,
    budget: Amount,
    margin: Amount,
    report_on: str | None,
    report_direction: str | None,
    tie_tolerance: Amount,
    test_size: int | None,
) -> Question:
    _require_comparison(table)
    by, kept = read_amount(margin, "--margin"), read_share(overlap, "--overlap")
    if not kept:
        raise InputError("bad-option", "--overlap must be above 0", hint="the default is 90%")
    times = read_amount(str(budget).strip().lower().removesuffix("x"), "--budget")
    if not 1 < times <= 10**30:
        hint = "it is a multiple of your own search, as in 20x"
        raise InputError("bad-option", "--budget must be above 1x, and at most 1e30x", hint=hint)
    texts = [claim] if isinstance(claim, str) else claim or ()
    claims = tuple(dict.fromkeys(_claimed(text, table.method.names, by) for text in texts))
    tolerance = read_amount(tie_tolerance, "--tie-tolerance")
    if report_on is None and (report_direction is not None or tolerance):
        raise InputError("bad-option", "--report-direction and --tie-tolerance need --report-on")
    return Question(
        claims=claims,
        pairs=_pairs(table.method.names, claims, by),
        trials=read_count(trials, "--trials", max(MOST_TRIALS, len(table))),
        overlap=kept,
        budget=times,
        report_on=None if report_on is None else _reported_column(table, report_on),
        higher=table.maximize if report_on is None else _higher(table, report_on, report_direction),
        tie_tolerance=tolerance,
        test_size=read_count(test_size, "--test-size", LARGEST_COUNT),
    )


def _require_comparison(table: TrialTable) -> None:
    others = (short(name) for name in table.columns if short(name) != short(table.objective))
    choices = listed(map(quoted, dict.fromkeys(others)), "or", most=60)
    if len(table.method.names) < 2:
        message = f"an audit compares methods, and there is only {quoted(table.method.names[0])}"
        hint = f"give a log for each method, or --method with one of {choices}"
        raise InputError("one-method", message, hint=hint)
    if table.params is None:
        message = "the log does not record which columns are hyperparameters"
        hint = f"give --params with 'none' or some of {choices}; a seed is not one"
        raise InputError("no-params", message, hint=hint)


def _claimed(text: str, methods: Sequence[str], margin: Fraction) -> Claimed:
    """Names may hold any words, so the first way to read the text that names two methods wins."""
    text = str(text).strip()
    bodies = [(text, "")]
    if stated := re.fullmatch(r"(.*\S)\s+by\s+(\S+)", text):
        bodies.append((stated[1], stated[2]))
    unknown = None
    for body, by in bodies:
        for verb in re.finditer(r"\sbeats\s", body):
            sides = body[: verb.start()].strip(), body[verb.end() :].strip()
            winner, loser = (_method(side, methods) for side in sides)
            unknown = next((name for name in (winner, loser) if name not in methods), None)
            if unknown is None and winner == loser:
                raise InputError("bad-claim", f"{quoted(text)} compares a method with itself")
            if unknown is None:
                return Claimed(winner, loser, read_amount(by, "a claim's margin") if by else margin)
    if unknown is not None:
        raise unknown_name("method", unknown, methods, None)
    hint = f'write it as "{methods[0]} beats {methods[1]}"'
    raise InputError("bad-claim", f"{quoted(text)} is not a claim", hint=hint)


def _method(side: str, methods: Sequence[str]) -> str:
    """A name may stand as it is, in quotes, or in backticks as a theory writes it."""
    if side in methods:
        return side
    if re.fullmatch(r"`[^`]+`", side):
        name = Syntax("name", [], Span(SourceText("--claim", side), 0, len(side))).name().text
        if name in methods:
            return name
    return side.strip("`'\"")


def _pairs(
    methods: Sequence[str], claims: Sequence[Claimed], margin: Fraction
) -> tuple[Claimed, ...]:
    if claims:
        return tuple(sorted({Claimed(min(a, b), max(a, b), by) for a, b, by in claims}))
    if len(methods) > MOST_METHODS:
        message = f"there are {len(methods):,} methods, and the limit is {MOST_METHODS}"
        hint = "check --method, or choose some with --where or --claim"
        raise InputError("limit", message, hint=hint)
    return tuple(Claimed(a, b, margin) for a, b in combinations(methods, 2))


def _reported_column(table: TrialTable, name: str) -> str:
    column = table.column(name := str(name).strip(), None)
    if isinstance(column, Labels):
        code = next((c for c, text in enumerate(column.names) if not _is_number(text)), 0)
        place = table.place(int((column.codes == code).argmax()))
        message = f"{place}: {quoted(name)} holds {quoted(column.names[code])}, which is no number"
        raise InputError("not-a-number", message)
    if column.missing.all():
        raise InputError("not-a-number", f"{quoted(name)} holds no numbers")
    return name


def _is_number(text: str) -> bool:
    return bool(AMOUNT.fullmatch(text.lower().lstrip("+-").replace(",", ".")))


def _higher(table: TrialTable, column: str, direction: str | None) -> bool:
    """The objective's direction, unless the column's name casts doubt on it."""
    if direction is not None:
        if direction not in ("higher", "lower"):
            message = f"--report-direction is 'higher' or 'lower', not {quoted(str(direction))}"
            raise InputError("bad-option", message)
        return direction == "higher"
    hinted = _hinted(column)
    if hinted == {not table.maximize} and hinted != _hinted(table.objective):
        message = (
            f"{quoted(table.objective)} is {'maximised' if table.maximize else 'minimised'}, "
            f"but {quoted(column)} sounds like the opposite kind of metric"
        )
        hint = "say which values of it are better, with --report-direction higher or lower"
        raise InputError("no-direction", message, hint=hint)
    return table.maximize


def _hinted(name: str) -> set[bool]:
    words = re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return {_HIGHER_IS_BETTER[word] for word in words if word in _HIGHER_IS_BETTER}
