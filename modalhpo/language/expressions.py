"""Syntax to formulas and terms: looks names up, expands `def`s and checks types."""

from __future__ import annotations

import math
from collections import ChainMap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce
from typing import Any, Literal, cast

from modalhpo.base.errors import InputError, Span
from modalhpo.base.text import quoted, suggestion
from modalhpo.language.clauses import by_name, declared_twice, name_of
from modalhpo.language.definitions import (
    OF_METHODS,
    check_call,
    check_definitions,
    is_built_in,
    recursion,
)
from modalhpo.language.literals import bounded, literal
from modalhpo.language.sources import prelude
from modalhpo.language.syntax import Shape, Syntax
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula, Term
from modalhpo.logic.numbers import Exact, Operator, calculate, spelled
from modalhpo.logic.steps import Step, each, run

MOST_EXPANSION = 500_000
"""Parts that `def`s and loops may add to a theory, beyond one for each character of its text."""
MOST_VALUES = 10_000
"""In the range of one `for`, `forall` or `exists`."""
MOST_FACTORS = 25_000
"""In one product, once `def`s are expanded: each call of one that squares doubles them."""

_OPERATORS: dict[str, Operator] = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_EQUALITIES = {"==", "!="}
_PLAIN = {"group", "not", "conjunction", "disjunction", "implies", "iff", "box", "diamond"}
_PLAIN |= {"name", "comparison", "order", "number", "text"}
"""A formula of only these forms is right or wrong alike, wherever among them it stands."""
_MOST_SHARED = 12  # tokens: longer formulas are seldom repeated
_MOST_NESTED = 40  # tokens, and so levels, that Python's own stack can be trusted with
Sort = Literal["formula", "term"]


@dataclass(slots=True)
class Scope:
    arguments: Mapping[str, Argument] = field(default_factory=dict)
    budgets: bool = False
    """Whether an undeclared name in `<t>` is a budget, as it is in the demon's logic."""
    in_def: bool = False
    call_site: Span | None = None
    """Set inside the prelude, whose text would mean nothing to the user in a message."""

    def span(self, syntax: Syntax) -> Span:
        return self.call_site or syntax.span


@dataclass(slots=True)
class Argument:
    """It stays syntax until it is used, when it is known to be a formula, a term or a name."""

    syntax: Syntax
    scope: Scope
    meanings: dict[Sort, Any] = field(default_factory=dict)


class Expressions:
    """Making one reports the mistakes in its definitions, even in those that are never used."""

    def __init__(self, own: dict[str, Syntax], size: int, outer: Expressions | None = None) -> None:
        self._definitions: Mapping[str, Syntax] = (
            ChainMap(own, cast(Any, outer._definitions)) if outer else by_name(prelude()) | own
        )
        self._meanings: dict[tuple[str, bool], Any] = {}
        self._unfinished: dict[str, None] = {}
        self._constants: dict[object, Exact] = {}
        self._factors: dict[Term, tuple[int, int]] = {}
        self._plain: dict[Shape, bool] = outer._plain if outer else {}
        self._room = MOST_EXPANSION + size
        self._outermost: Expressions = outer._outermost if outer else self
        check_definitions(own, self._definitions)
        for name, definition in own.items():
            if definition.shape.kind != "def":  # which has no type until it is called
                run(self._defined(name, definition, False))

    def with_more(self, own: dict[str, Syntax]) -> Expressions:
        """For the inside of a loop. The two share one limit."""
        for name, definition in own.items():
            if (first := self._definitions.get(name)) and first not in prelude():
                raise declared_twice(name_of(definition).name(), name_of(first).span)
        return Expressions(own, 0, self) if own else self

    def values(self, syntax: Syntax, body: Iterable[Syntax]) -> list[Syntax]:
        """Of a loop, which will repeat the body for each."""
        values = run(self._values(syntax, Scope()))
        self._spend(syntax.span, len(values) * sum(1 for b in body for _ in b.descendants()))
        return values

    def is_defined(self, name: str) -> bool:
        return name in self._definitions and self._definitions[name].kind != "def"

    def formula(self, syntax: Syntax, budgets: bool = False) -> Formula:
        return run(self._formula(syntax, Scope(budgets=budgets)))

    def term(self, syntax: Syntax) -> Term:
        return run(self._number(syntax, Scope()))

    def constant(self, syntax: Syntax) -> Exact:
        if (value := self._constants.get(key := syntax.key)) is None:
            is_literal = syntax.kind == "number"
            value = self._constants[key] = (
                literal(syntax) if is_literal else run(self._constant(syntax, Scope()))
            )
        return value

    def finite(self, syntax: Syntax) -> Fraction:
        value = self.constant(syntax)
        return value if type(value) is Fraction else _finite(value, syntax.span)

    def whole(self, syntax: Syntax, what: str, most: int) -> int:
        return _whole(self.constant(syntax), what, most, syntax.span)

    def _formula(
        self, syntax: Syntax, scope: Scope, seen: dict[object, Formula] | None = None
    ) -> Step[Formula]:
        """A long formula repeats its small parts. Those `seen` before are built and judged once."""
        shape = syntax.shape
        if seen is None or shape.kind not in _PLAIN:
            seen = {}
        if scope.in_def:
            self._spend(scope.span(syntax))
        if shape.width > _MOST_NESTED:
            result: Formula = yield self._new_formula(syntax, scope, seen)
            return result
        is_shared = shape.width <= _MOST_SHARED and self._is_plain(shape)
        if is_shared and (key := syntax.key) in seen:
            return seen[key]
        result = yield from self._new_formula(syntax, scope, seen)
        if is_shared:
            seen[key] = result
        return result

    def _is_plain(self, shape: Shape) -> bool:
        if shape not in self._plain:
            parts = (part and self._is_plain(part) for part, _ in shape.parts)
            self._plain[shape] = shape.kind in _PLAIN and all(parts)
        return self._plain[shape]

    def _new_formula(
        self, syntax: Syntax, scope: Scope, seen: dict[object, Formula]
    ) -> Step[Formula]:
        span, parts, kind = scope.call_site or syntax.span, syntax.parts, syntax.shape.kind
        result: Formula
        match kind:
            case "group":
                result = yield from self._formula(parts[0], scope, seen)
            case "name" | "column":
                result = yield from self._named(syntax, scope, "formula", span)
            case "conjunction" | "disjunction" | "implies" | "iff":
                for place, part in enumerate(parts):
                    parts[place] = yield from self._formula(part, scope, seen)
                if kind in ("implies", "iff"):
                    return (f.Iff if kind == "iff" else f.Implies)(*parts, span=span)
                result = (f.And if kind == "conjunction" else f.Or)(tuple(parts), span=span)
            case "not" | "believes":
                body = yield from self._formula(parts[0], scope, seen)
                result = (f.Not if kind == "not" else f.Believes)(body, span=span)
            case "box" | "diamond":
                index = yield from self._number(parts[0], scope)
                body = yield from self._formula(parts[1], scope, seen)
                result = _bracketed(kind == "box", index, body, scope.budgets, span)
            case "comparison":
                result = yield from self._comparison(parts, scope, span)
            case "call" if not is_built_in(parts[0].unquoted, self._definitions):
                result = yield self._formula(*self._expanded(syntax, scope))
            case "announce":
                announced, body = yield from each(self._formula(part, scope) for part in parts)
                result = f.Announce(announced, body, span=span)
            case "common":
                relations = tuple(self._label(name, scope) for name in parts[0].parts)
                result = f.Common(relations, (yield self._formula(parts[1], scope)), span=span)
            case "beats":
                winner, loser = (self._label(name, scope) for name in parts[:2])
                if winner == loser:
                    hint = "in a 'forall', list only its rivals" if scope.arguments else ""
                    message = f"{quoted(winner)} is compared with itself"
                    raise InputError("type", message, span, hint)
                margin = (yield self._constant(parts[2], scope)) if parts[2] else Fraction(0)
                result = f.Beats(winner, loser, _finite(margin, span), span=span)
            case "forall" | "exists":
                result = yield self._quantified(syntax, scope)
            case _:
                if syntax.kind == "call":
                    check_call(syntax, self._definitions)
                raise _wrong_sort("term", span)
        return result

    def _quantified(self, syntax: Syntax, scope: Scope) -> Step[Formula]:
        variable, values, body = syntax.parts
        scopes = (
            replace(
                scope, arguments={**scope.arguments, variable.text: Argument(v, scope)}, in_def=True
            )
            for v in (yield self._values(values, scope))
        )
        cases = tuple((yield from each(self._formula(body, inner) for inner in scopes)))
        return (f.And if syntax.kind == "forall" else f.Or)(cases, span=scope.span(syntax))

    def _values(self, syntax: Syntax, scope: Scope) -> Step[list[Syntax]]:
        if syntax.kind == "set":
            return syntax.parts
        span = scope.span(syntax)
        first: Exact = yield self._constant(syntax.parts[0], scope)
        last: Exact = yield self._constant(syntax.parts[1], scope)
        if not all(-(10**18) < end < 10**18 and end == int(end) for end in (first, last)):
            hint = "list other values in braces, as in {0.1, 0.2}"
            raise InputError(
                "range", "a range is of whole numbers, of at most 18 digits", span, hint
            )
        if first > last:
            raise InputError("range", "this range is empty", span, "put the smaller first")
        if last - first >= MOST_VALUES:
            raise InputError("limit", f"a range can have at most {MOST_VALUES:,} values", span)
        return [syntax.spelled_as("number", str(n)) for n in range(int(first), int(last) + 1)]

    def _comparison(self, parts: list[Syntax], scope: Scope, span: Span) -> Step[Formula]:
        orders: list[Any] = [order.text for order in parts[1::2]]
        side = self._term if _EQUALITIES.issuperset(orders) else self._number
        left, links = (yield from side(parts[0], scope)), []
        for order, part in zip(orders, parts[2::2], strict=True):
            right = yield from side(part, scope)
            links.append(f.Compare(order, left, right, span=span))
            left = right
        return links[0] if len(links) == 1 else f.And(tuple(links), span=span)

    def _number(self, syntax: Syntax, scope: Scope) -> Step[Term]:
        term = yield from self._term(syntax, scope)
        if isinstance(term, f.Text):
            hint = "text can only be compared by == or !="
            raise InputError("type", "this is text, where a number is needed", term.span, hint)
        return term

    def _constant(self, syntax: Syntax, scope: Scope) -> Step[Exact]:
        term = yield from self._number(syntax, scope)
        if isinstance(term, f.Number):
            return term.value
        for node in f.walk(term):
            if isinstance(node, f.Variable):
                constants = (n for n, known in self._definitions.items() if known.kind == "const")
                message = f"no constant {quoted(node.name)}"
                hint = suggestion(node.name, constants) or "a number is needed here"
                raise InputError("unknown-constant", message, node.span, hint)
        raise InputError("type", "this must be a constant number", scope.span(syntax))

    def _term(self, syntax: Syntax, scope: Scope) -> Step[Term]:
        span = scope.call_site or syntax.span
        if scope.in_def:
            self._spend(span)
        if syntax.shape.kind in ("name", "column"):
            return cast(Term, (yield from self._named(syntax, scope, "term", span)))
        if syntax.shape.kind in ("number", "percent"):
            return f.Number(literal(syntax), span=span)
        parts = syntax.parts
        result: Term
        match syntax.kind:
            case "group":
                result = yield self._term(parts[0], scope)
            case "text":
                result = f.Text(syntax.unquoted, span=span)
            case "negative":
                result = self._negative((yield self._number(parts[0], scope)), span)
            case "add" | "subtract" | "multiply" | "divide":
                result = yield from self._chained(syntax, scope)
            case "share":
                body = yield self._formula(parts[1], scope)
                result = f.Share(self._label(parts[0], scope), body, span=span)
            case "field":
                best = yield self._term(parts[0], scope)
                if not isinstance(best, f.Best) or best.column is not None or best.summary:
                    raise InputError("type", "only best(METHOD) has columns", span)
                result = f.Best(best.method, self._label(parts[1], scope), span=span)
            case "call" if is_built_in(parts[0].unquoted, self._definitions):
                result = yield self._built_in(syntax, scope)
            case "call":
                result = yield self._term(*self._expanded(syntax, scope))
            case _:
                raise _wrong_sort("formula", span)
        return result

    def _chained(self, syntax: Syntax, scope: Scope) -> Step[Term]:
        """A long sum leans to the left. A loop needs far less memory for it than recursion."""
        links = [syntax]
        while (first := links[-1].part(0)).kind in _OPERATORS:
            links.append(first)
        self._spend(scope.span(syntax), scope.in_def * (len(links) - 1))
        result: Term = yield self._number(first, scope)
        while links:
            right = yield self._number((link := links.pop()).part(1), scope)
            result = self._arithmetic(_OPERATORS[link.kind], result, right, scope.span(link))
        return result

    def _built_in(self, call: Syntax, scope: Scope) -> Step[Term]:
        check_call(call, self._definitions)
        span, name, arguments = scope.span(call), call.parts[0].unquoted, call.parts[1:]
        if name in OF_METHODS:
            summary = None if name == "best" else name
            return f.Best(self._label(arguments[0], scope), None, summary, span=span)
        if name in ("cost", "chance"):
            body = yield self._formula(arguments[0], scope)
            return (f.Cost if name == "cost" else f.Chance)(body, span=span)
        if name == "reach":
            body = yield self._formula(arguments[0], scope)
            if (budget := (yield self._constant(arguments[1], scope))) < 0:
                raise InputError("range", "a budget cannot be negative", scope.span(arguments[1]))
            return f.Reach(body, budget, span=span)
        if name.startswith("reuse_"):
            constants = yield from each(self._constant(part, scope) for part in arguments)
            return f.Number(_reuse_bound(name, constants, span), span=span)
        terms = yield from each(self._number(part, scope) for part in arguments)
        if name == "tail":
            return _tail(terms, span)
        if name == "abs":
            return self._arithmetic("max", terms[0], self._negative(terms[0], span), span)
        return reduce(lambda a, b: self._arithmetic(cast(Operator, name), a, b, span), terms)

    def _named(self, syntax: Syntax, scope: Scope, sort: Sort, span: Span) -> Step[Any]:
        word = syntax.bare
        if word and (argument := scope.arguments.get(word)):
            if sort not in argument.meanings:
                read = self._formula if sort == "formula" else self._term
                argument.meanings[sort] = yield read(argument.syntax, argument.scope)
            return argument.meanings[sort]
        definition = self._definitions.get(word) if word else None
        kind = definition.shape.kind if definition else None
        if word in ("true", "false") or kind == "claim":
            if sort != "formula":
                raise _wrong_sort("formula", span)
        elif (word == "inf" or kind == "const") and sort != "term":
            raise _wrong_sort("term", span)
        if word == "inf":
            return f.Number(math.inf, span=span)
        if word in ("true", "false"):
            return f.Truth(word == "true", span=span)
        if word is None or definition is None or kind == "def":
            return (f.Atom if sort == "formula" else f.Variable)(syntax.unquoted, span=span)
        meaning = self._meanings.get((word, scope.budgets))
        meaning = meaning or (yield self._defined(word, definition, scope.budgets))
        if kind == "const":
            return type(meaning)(meaning.value, span=span)
        return f.Claim(word, meaning, span=span)

    def _defined(self, name: str, definition: Syntax, budgets: bool) -> Step[Any]:
        if (name, budgets) in self._meanings:
            return self._meanings[name, budgets]
        if name in self._unfinished:
            cycle = [*self._unfinished]
            raise recursion([*cycle[cycle.index(name) :], name], self._definitions)
        self._unfinished[name] = None
        body = definition.part(1) if definition.shape.parts[1][0] else None
        # An inner loop evaluates the outer definitions anew, which counts against the limit.
        scope = Scope({}, budgets, self._outermost is not self)
        if body is None:
            meaning: Any = f.Atom(name, span=definition.part(0).span)
        elif definition.shape.kind == "claim":
            meaning = yield from self._formula(body, scope)
        elif body.kind == "number":
            meaning = f.Number(literal(body))
        elif body.kind == "text":
            meaning = yield from self._term(body, scope)
        else:
            meaning = f.Number((yield from self._constant(body, scope)))
        del self._unfinished[name]
        self._meanings[name, budgets] = meaning
        return meaning

    def _expanded(self, call: Syntax, scope: Scope) -> tuple[Syntax, Scope]:
        check_call(call, self._definitions)
        head, *given = call.parts
        definition = self._definitions[head.unquoted]
        _, listing, body = definition.parts
        names = zip(listing.parts if listing else (), given, strict=True)
        arguments = {name.unquoted: Argument(syntax, scope) for name, syntax in names}
        site = scope.span(call) if definition.tokens is prelude()[0].tokens else None
        return body, Scope(arguments, scope.budgets, True, site)

    def _label(self, syntax: Syntax, scope: Scope) -> str:
        """The name of a method, a relation or a column, which may have come as an argument."""
        while syntax.bare and (argument := scope.arguments.get(syntax.bare)):
            syntax, scope = argument.syntax, argument.scope
        if syntax.kind not in ("name", "column"):
            hint = "put it in backticks, unless it is one plain word"
            raise InputError("type", "a name is needed here", scope.span(syntax), hint)
        return syntax.unquoted

    def _arithmetic(self, how: Operator, left: Term, right: Term, span: Span) -> Term:
        if isinstance(left, f.Number) and isinstance(right, f.Number):
            return f.Number(bounded(calculate(how, left.value, right.value, span), span), span=span)
        term = f.Arithmetic(how, left, right, span=span)
        self._factors[term] = _factors(how, *(self._factors.get(s, (1, 0)) for s in (left, right)))
        if max(self._factors[term]) > MOST_FACTORS:
            raise InputError("limit", f"this multiplies more than {MOST_FACTORS:,} values", span)
        return term

    def _negative(self, term: Term, span: Span) -> Term:
        return self._arithmetic("-", f.Number(Fraction(0), span=span), term, span)

    def _spend(self, span: Span, parts: int = 1) -> None:
        self._outermost._room -= parts
        if self._outermost._room < 0:
            message = f"the definitions and loops expand to more than {MOST_EXPANSION:,} parts"
            raise InputError("limit", message, span)


def _bracketed(is_box: bool, index: Term, body: Formula, budgets: bool, span: Span) -> Formula:
    if isinstance(index, f.Variable) and not budgets:
        return (f.Box if is_box else f.Diamond)(index.name, body, span=span)
    if isinstance(index, f.Number) and index.value < 0:
        raise InputError("range", "a budget cannot be negative", index.span)
    if is_box:
        return f.Not(f.Within(index, f.Not(body, span=body.span), span=span), span=span)
    return f.Within(index, body, span=span)


def _wrong_sort(found: Sort, span: Span) -> InputError:
    if found == "term":
        message = "this is a value, where something true or false is needed"
        return InputError("type", message, span, "compare it with another")
    message = "this is true or false, where a number is needed"
    hint = "use it without a comparison, or take its cost(...) or chance(...)"
    return InputError("type", message, span, hint)


def _factors(how: Operator, left: tuple[int, int], right: tuple[int, int]) -> tuple[int, int]:
    """The most factors above and below the line, if the term were written as one quotient."""
    (a, b), (c, d) = left, right[::-1] if how == "/" else right
    if how in ("min", "max"):
        return max(a, c), max(b, d)
    return a + c if how in ("*", "/") else max(a + d, c + b), b + d


def _finite(value: Exact, span: Span) -> Fraction:
    if isinstance(value, float):
        raise InputError("range", "this must be finite", span)
    return value


def _whole(value: Exact, what: str, most: int, span: Span) -> int:
    if value > most:
        raise InputError("limit", f"{what} can be at most {most:,}, not {spelled(value)}", span)
    if value < 1 or value != int(value):
        message = f"{what} must be a whole number, at least 1, not {spelled(value)}"
        raise InputError("range", message, span)
    return int(value)


def _tail(terms: list[Term], span: Span) -> Term:
    from modalhpo.logic.tails import exact_tail

    match terms:
        case [f.Number(draws), f.Number(least), f.Number(chance)]:
            return f.Number(bounded(exact_tail(draws, least, chance, span), span), span=span)
    return f.Tail(*terms, span=span)


def _reuse_bound(name: str, arguments: list[Exact], span: Span) -> Fraction:
    from modalhpo.logic.holdout import DEFAULT_CONFIDENCE, adaptive_error, fixed_error

    size = _whole(arguments[0], "the size of the test set", 10**15, span)
    queries = _whole(arguments[1], "the number of queries", 10**15, span)
    confidence = _finite(arguments[2], span) if arguments[2:] else DEFAULT_CONFIDENCE
    try:
        return (fixed_error if name == "reuse_fixed" else adaptive_error)(size, queries, confidence)
    except InputError as error:
        raise InputError(error.code, error.message, span, error.hint) from None
