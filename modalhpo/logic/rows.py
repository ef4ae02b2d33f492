"""Formulas evaluated on all rows at once: trials, worlds or outcomes of a group."""

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from modalhpo.base.errors import InputError, Span
from modalhpo.base.text import quoted
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Column, Labels, Mask, Numbers
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import ORDERS, Exact
from modalhpo.logic.semantics import Semantics
from modalhpo.logic.steps import Step, done, each
from modalhpo.logic.tails import MEANINGLESS, tails

_FLAGS = {"true": True, "false": False, "yes": True, "no": False}


class RowSemantics(Semantics[Mask, Column]):
    """Names are columns. A subclass gives the modal forms a meaning; here they are errors."""

    def __init__(self, size: int, column: Callable[[str, Span | None], Column]) -> None:
        super().__init__()
        self.size = size
        self.column = column

    def constant(self, value: bool) -> Mask:
        return np.full(self.size, value)

    def negation(self, body: Mask) -> Mask:
        return ~body

    def conjunction(self, parts: Sequence[Mask]) -> Mask:
        return reduce(np.logical_and, parts) if parts else self.constant(True)

    def disjunction(self, parts: Sequence[Mask]) -> Mask:
        return reduce(np.logical_or, parts) if parts else self.constant(False)

    def equivalence(self, left: Mask, right: Mask) -> Mask:
        return ~(left ^ right)

    def number(self, value: Exact) -> Column:
        return Numbers.constant(value, self.size)

    def arithmetic(self, node: f.Arithmetic, left: Column, right: Column) -> Column:
        first, second = as_numbers(left, node.left.span), as_numbers(right, node.right.span)
        return first.combine(node.operator, second, node.span)

    def comparison(self, node: f.Compare, left: Column, right: Column) -> Mask:
        if node.order in ("==", "!="):
            if isinstance(left, Labels) and isinstance(right, Labels):
                place = {name: code for code, name in enumerate(left.names)}
                codes = np.array([*(place.get(name, -2) for name in right.names), -1])
                result: Mask = ORDERS[node.order](left.codes, codes[right.codes])
                return result & ~left.missing & ~right.missing
            # Parameters such as max_features mix words with numbers.
            words, number = (left, right) if isinstance(left, Labels) else (right, left)
            if isinstance(words, Labels) and isinstance(number, Numbers):
                spelled = np.array([*map(_double, words.names), np.nan])
                if not np.isnan(spelled).all():
                    equal = Numbers.logged(spelled[words.codes]).compare("==", number)
                    return (
                        equal if node.order == "==" else ~(equal | words.missing | number.missing)
                    )
        first, second = as_numbers(left, node.left.span), as_numbers(right, node.right.span)
        return first.compare(node.order, second)

    def modal(self, formula: f.Modal) -> Step[Mask]:
        if not isinstance(formula, f.Atom):
            raise _not_of_one_trial(formula.span)
        return done(flags_of(formula, self.column(formula.name, formula.span)))

    def measure(self, term: f.Measure) -> Step[Column]:
        match term:
            case f.Variable(name):
                return done(self.column(name, term.span))
            case f.Text(value):
                return done(Labels(np.broadcast_to(np.int64(0), self.size), (value,)))
            case f.Tail():
                return self._tail(term)
            case _:
                raise _not_of_one_trial(term.span)

    def undefined(self, term: f.Tail, rows: Mask, reason: str) -> None:
        raise InputError("range", reason, term.span)

    def _tail(self, term: f.Tail) -> Step[Column]:
        values = yield from each(map(self.value, (term.draws, term.least, term.chance)))
        draws, least, chance = (as_numbers(value, term.span) for value in values)
        numbers, faulty = tails(draws, least, chance, term.span)
        if faulty.any():
            self.undefined(term, faulty, MEANINGLESS)
        return numbers


def columns_in(condition: Formula | None) -> list[Name]:
    nodes = f.walk(condition) if condition else ()
    return [Name(node.name, node.span) for node in nodes if isinstance(node, f.Variable | f.Atom)]


def as_numbers(column: Column, span: Span | None) -> Numbers:
    if isinstance(column, Numbers):
        return column
    words = [name for name in column.names if np.isnan(_double(name))] or column.names
    example = f", such as {quoted(words[0])}," if words else ""
    hint = "text can only be compared with other text, by == or !="
    raise InputError("type", f"this is text{example} where a number is needed", span, hint)


def _double(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def flags_of(atom: f.Atom, column: Column) -> Mask:
    """A true-or-false column as truths. A missing value is false."""
    if isinstance(column, Labels):
        if all(name.casefold() in _FLAGS for name in column.names):
            flags: Mask = np.array([*(_FLAGS[name.casefold()] for name in column.names), False])
            return flags[column.codes]
    else:
        ones: Mask = (column.low == 1) & (column.high == 1)
        if (ones | (column.low == 0) & (column.high == 0) | column.missing).all():
            return ones
    message = f"{quoted(atom.name)} holds values other than true and false"
    raise InputError("type", message, atom.span, "compare it with something")


def _not_of_one_trial(span: Span | None) -> InputError:
    hint = "a condition compares columns with numbers or with text in double quotes"
    return InputError("misplaced", "this says nothing about a single trial", span, hint)
