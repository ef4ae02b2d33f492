"""Formulas, names and numbers as theory text that reads back to the same thing."""

import re
from decimal import Decimal
from fractions import Fraction
from typing import assert_never

from modalhpo.language.grammar import keywords
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Expression
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact, rounded

_IFF, _IMPLIES, _OR, _AND, _PREFIX, _COMPARE, _SUM, _PRODUCT, _SIGNED, _OPERAND = range(10)
_Piece = str | tuple[Expression, int]
"""Text, or an expression and the loosest level at which it needs no parentheses."""


def written(expression: Expression, most: int | None = None) -> str:
    """With `most`, the text is cut after so many characters: shared parts can make it huge."""
    text: list[str] = []
    length = 0
    stack: list[_Piece] = [(expression, _IFF)]
    while stack:
        piece = stack.pop()
        if isinstance(piece, str):
            text.append(piece)
            length += len(piece)
            if most is not None and length > most:
                return "".join(text)[:most] + " ..."
        else:
            level, pieces = _layout(piece[0])
            stack.extend(reversed(pieces if level >= piece[1] else ["(", *pieces, ")"]))
    return "".join(text)


def written_name(name: str) -> str:
    plain = re.fullmatch(r"[^\W\d]\w*", name) and name.isprintable()
    if plain and name not in keywords() and name not in ("true", "false", "inf", "none"):
        return name
    return _enclosed(name, "`")


def written_setting(word: str, value: object) -> str:
    """A line of a log's block. The word is the keyword's, and plain text is a choice, as "mean"."""
    word = word.replace("_", " ")
    if word == "sheet":
        return f"sheet {written_text(str(value))}"
    if isinstance(value, Name):
        return f"{word} {written_name(value.text)}"
    if isinstance(value, tuple):
        texts = (name.text if isinstance(name, Name) else name for name in value)
        return f"{word} {', '.join(map(written_name, texts)) or 'none'}"
    if isinstance(value, f.Formula):
        return f"{word} {written(value)}"
    return word if value is True else f"{word} {value}"


def written_text(text: str) -> str:
    return _enclosed(text, '"')


def written_number(value: Exact) -> str:
    """Exact: a decimal where there is one, and otherwise a quotient."""
    if isinstance(value, float):
        return repr(value)
    length = value.denominator.bit_length()
    if pow(10, length, value.denominator):
        return f"{Decimal(value.numerator)}/{Decimal(value.denominator)}"
    decimal = rounded(value, value.numerator.bit_length() + length)
    return f"{decimal:f}" if -7 < decimal.adjusted() < 16 else f"{decimal:e}".replace("e+", "e")


def _enclosed(text: str, mark: str) -> str:
    text = text.replace("\\u{", "\\u{5c}u{")
    escaped = (c if c.isprintable() and c != mark else f"\\u{{{ord(c):x}}}" for c in text)
    return mark + "".join(escaped) + mark


def _joined(parts: tuple[Expression, ...], word: str, level: int) -> tuple[int, list[_Piece]]:
    pieces: list[_Piece] = []
    for part in parts:
        pieces += [f" {word} ", (part, level + 1)]
    return level, pieces[1:] or ["true" if word == "and" else "false"]


def _layout(node: Expression) -> tuple[int, list[_Piece]]:
    match node:
        case f.Number(value):
            text = written_number(value)
            return _PRODUCT if "/" in text else _SIGNED, [text]
        case f.Text(value):
            return _OPERAND, [written_text(value)]
        case f.Variable(name) | f.Atom(name):
            return _OPERAND, [written_name(name)]
        case f.Claim(name):
            return _OPERAND, [name]
        case f.Truth(value):
            return _OPERAND, ["true" if value else "false"]
        case f.Best(method, column, summary):
            field = "" if column is None else f".{written_name(column)}"
            return _OPERAND, [f"{summary or 'best'}({written_name(method)}){field}"]
        case f.Arithmetic("min" | "max" as how, left, right):
            return _OPERAND, [f"{how}(", (left, _IFF), ", ", (right, _IFF), ")"]
        case f.Arithmetic(how, left, right):
            level = _SUM if how in "+-" else _PRODUCT
            return level, [(left, level), f" {how} ", (right, level + 1)]
        case f.If(condition, then, otherwise):
            return _OPERAND, ["if(", (condition, 0), ", ", (then, 0), ", ", (otherwise, 0), ")"]
        case f.Cost(body) | f.Chance(body):
            return _OPERAND, ["cost(" if isinstance(node, f.Cost) else "chance(", (body, 0), ")"]
        case f.Reach(body, budget):
            return _OPERAND, ["reach(", (body, _IFF), f", {written_number(budget)})"]
        case f.Tail(draws, least, chance):
            return _OPERAND, ["tail(", (draws, 0), ", ", (least, 0), ", ", (chance, 0), ")"]
        case f.Share(relation, body):
            return _OPERAND, [f"share[{written_name(relation)}](", (body, _IFF), ")"]
        case f.Compare(order, left, right):
            return _COMPARE, [(left, _SUM), f" {order} ", (right, _SUM)]
        case f.Beats(winner, loser, margin):
            by = f" by {written_number(margin)}" if margin != Fraction(0) else ""
            return _COMPARE, [f"{written_name(winner)} beats {written_name(loser)}{by}"]
        case f.And(parts):
            return _joined(parts, "and", _AND)
        case f.Or(parts):
            return _joined(parts, "or", _OR)
        case f.Implies(left, right):
            return _IMPLIES, [(left, _OR), " -> ", (right, _IMPLIES)]
        case f.Iff(left, right):
            return _IFF, [(left, _IFF), " <-> ", (right, _IMPLIES)]
        case f.Not(f.Within(budget, f.Not(body))):
            return _PREFIX, ["[", (budget, _SUM), "] ", (body, _PREFIX)]
        case f.Not(body):
            return _PREFIX, ["not ", (body, _PREFIX)]
        case f.Believes(body):
            return _PREFIX, ["B ", (body, _PREFIX)]
        case f.Box(relation, body):
            return _PREFIX, [f"[{written_name(relation)}] ", (body, _PREFIX)]
        case f.Diamond(relation, body):
            return _PREFIX, [f"<{written_name(relation)}> ", (body, _PREFIX)]
        case f.Within(budget, body):
            return _PREFIX, ["<", (budget, _SUM), "> ", (body, _PREFIX)]
        case f.Common(relations, body):
            names = ", ".join(map(written_name, relations))
            return _PREFIX, [f"common[{names}] ", (body, _PREFIX)]
        case f.Announce(announced, body):
            return _PREFIX, ["[! ", (announced, _IFF), "] ", (body, _PREFIX)]
        case _:
            assert_never(node)
