"""What an audit is asked, checked against the log."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from typing import Literal, NamedTuple, TypeAlias

from modalhpo.base.amounts import (
    AMOUNT,
    Amount,
    Share,
    read_amount,
    read_count,
    read_quantity,
    read_share,
)
from modalhpo.base.errors import InputError, SourceText, Span, unknown_name
from modalhpo.base.text import listed, quoted
from modalhpo.evidence.duels import Metric
from modalhpo.evidence.names import higher_is_better
from modalhpo.language.syntax import unquoted
from modalhpo.logic.arrays import Labels
from modalhpo.logic.holdout import LARGEST_COUNT
from modalhpo.logs.headings import short
from modalhpo.logs.trials import TrialTable

MOST_METHODS = 100
"""Without claims, since every pair is audited."""
MOST_TRIALS = 10_000
"""Or as many as the log has. Far more prove nothing, and make exact chances slow."""

Kind: TypeAlias = Literal["beats", "no worse than", "within"]
_VERBS: dict[Kind, str] = {
    "beats": "beats",
    "no worse than": r"(?:is\s+)?no\s+worse\s+than",
    "within": r"(?:is\s+)?within\s+(\S+)\s+of",
}


class Claimed(NamedTuple):
    winner: str
    loser: str
    margin: Fraction
    kind: Kind = "beats"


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
    equal_cost: bool

    @property
    def methods(self) -> list[str]:
        """Those that are audited."""
        return sorted({name for pair in self.pairs for name in (pair.winner, pair.loser)})

    @property
    def metric(self) -> Metric:
        return Metric(self.report_on, self.higher)

    @property
    def risk(self) -> Fraction:
        """The level for each direction of a pair, which several pairs share."""
        return 1 / self.budget


def question_of(
    table: TrialTable,
    *,
    claim: str | Sequence[str] | None = None,
    trials: int | None = None,
    equal_cost: bool = False,
    overlap: Share = "90%",
    budget: Amount = "20x",
    margin: Amount = 0,
    report_on: str | None = None,
    report_direction: str | None = None,
    tie_tolerance: Amount = 0,
    test_size: int | None = None,
) -> Question:
    _require_comparison(table)
    by, kept = read_quantity(margin, "--margin"), read_share(overlap, "--overlap")
    if not kept:
        raise InputError("bad-option", "--overlap must be above 0", hint="the default is 90%")
    times = read_amount(budget, "--budget")
    if not 1 < times <= 10**30:
        hint = "it is a multiple of your own search, as in 20x"
        raise InputError("bad-option", "--budget must be above 1x, and at most 1e30x", hint=hint)
    claims = claims_in(claim, table.method.names, by)
    tolerance = read_quantity(tie_tolerance, "--tie-tolerance")
    if report_on is None and (report_direction is not None or tolerance):
        raise InputError("bad-option", "--report-direction and --tie-tolerance need --report-on")
    if equal_cost and (table.cost is None or table.shared is not None):
        raise InputError("bad-option", "--equal-cost needs --cost, and does not go with --paired")
    if trials not in (None, 1) and report_on is not None and table.shared is not None:
        raise InputError("bad-option", "with --paired and --report-on, --trials must be 1")
    return Question(
        equal_cost=bool(equal_cost),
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
    if table.params is None and table.tasks is None:
        message = "the log does not record which columns are hyperparameters"
        hint = f"give --params with 'none' or some of {choices}; a seed is not one"
        raise InputError("no-params", message, hint=hint)


def claims_in(
    claim: str | Sequence[str] | None, methods: Sequence[str], margin: Fraction
) -> tuple[Claimed, ...]:
    texts = [claim] if isinstance(claim, str) else claim or ()
    return tuple(dict.fromkeys(c for text in texts for c in _claimed(text, methods, margin)))


def _claimed(text: str, methods: Sequence[str], margin: Fraction) -> list[Claimed]:
    """Names may hold any words, so the first way to read the text that names methods wins."""
    text, unknown = str(text).strip(), None
    for kind, first, second, by in _readings(text):
        winner, loser = _method(first, methods), _method(second, methods)
        is_all = loser not in methods and loser.casefold() == "all"
        losers = [name for name in methods if name != winner] if is_all else [loser]
        if strange := [name for name in (winner, *losers) if name not in methods]:
            unknown = strange[0]
            continue
        if winner == loser:
            raise InputError("bad-claim", f"{quoted(text)} compares a method with itself")
        margin = read_quantity(by, "a claim's margin") if by else margin
        if kind != "beats" and not margin:
            hint = "end it with the difference that would matter, as in 'by 0.5'"
            raise InputError("bad-claim", f"{quoted(text)} needs a margin above 0", hint=hint)
        return [Claimed(winner, name, margin, kind) for name in losers]
    if unknown is not None:
        raise unknown_name("method", unknown, methods, None)
    first, second = methods[:2]
    forms = (
        f"beats {second}",
        "beats all",
        f"no worse than {second} by 0.5",
        f"within 0.5 of {second}",
    )
    hint = "write it as " + listed((f'"{first} {form}"' for form in forms), "or")
    raise InputError("bad-claim", f"{quoted(text)} is not a claim", hint=hint)


def _readings(text: str) -> Iterator[tuple[Kind, str, str, str]]:
    """Each way to split the text into a kind, two names and a margin."""
    stated = re.fullmatch(r"(.*\S)\s+by\s+(\S+)", text, re.IGNORECASE)
    for body, by in [(text, ""), *([(stated[1], stated[2])] if stated else [])]:
        for kind, pattern in _VERBS.items():
            for verb in re.finditer(rf"\s{pattern}\s", body, re.IGNORECASE):
                sides = body[: verb.start()].strip(), body[verb.end() :].strip()
                yield kind, sides[0], sides[1], verb[1] if kind == "within" else by


def _method(side: str, methods: Sequence[str]) -> str:
    """A name may stand as it is, in quotes, or in backticks as a theory writes it."""
    if side in methods:
        return side
    if re.fullmatch(r"`[^`]+`", side):
        name = unquoted(side, Span(SourceText("--claim", side), 0, len(side)))
        if name in methods:
            return name
    return side.strip("`'\"")


def _pairs(
    methods: Sequence[str], claims: Sequence[Claimed], margin: Fraction
) -> tuple[Claimed, ...]:
    if claims:
        return tuple(sorted({Claimed(min(a, b), max(a, b), by) for a, b, by, _ in claims}))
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
    hinted = higher_is_better(column)
    if hinted == (not table.maximize) and hinted != higher_is_better(table.objective):
        message = (
            f"{quoted(table.objective)} is {'maximised' if table.maximize else 'minimised'}, "
            f"but {quoted(column)} sounds like the opposite kind of metric"
        )
        hint = "say which values of it are better, with --report-direction higher or lower"
        raise InputError("no-direction", message, hint=hint)
    return table.maximize
