"""The LR automaton that runs the grammar's tables over tokens."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from modalhpo.base.errors import InputError
from modalhpo.language.grammar import grammar
from modalhpo.language.syntax import Shape
from modalhpo.language.tokens import Tokens, plainer

MOST_OPEN_PARTS = 200_000
"""Brackets and operators still waiting for their operand: about 4 for each level of nesting."""

_LONGEST_SHARED = 30  # tokens in a shape: longer ones seldom come again, unless they are items
_LONGEST_REMEMBERED = 100  # tokens in an item
_MOST_REMEMBERED = 500_000  # tokens in all, at some 200 bytes each
_CONTENT = {terminal: Shape(terminal, 1) for terminal in ("NAME", "STRING", "TABLE", "LOG")}
_SIGN = Shape("", 1)
_LEAVES = {"name", "order", "number", "percent", "text"}


class Stacks(NamedTuple):
    """Where a parser stands."""

    states: list[int]
    values: list[Any]
    """One after another from the first token: a `Shape`, or a list of them for a repetition."""
    first: int

    def placed(self) -> Iterator[tuple[int, list[Shape]]]:
        """The shapes of each value, with its first token."""
        at = self.first
        for value in self.values:
            yield at, (shapes := value if type(value) is list else [value])
            at += sum(shape.width for shape in shapes)


def read(tokens: Tokens, stacks: Stacks, at: int) -> int | None:
    """Goes on from a token, changing the stacks. Gives the token at fault, if there is one.

    An item of a repetition is read once for each sequence of terminals: from the same state, the
    same terminals and the one after them must give the same shape again.
    """
    terminals, (*_, starts, rules, moves) = tokens.terminals, grammar()
    states, values = stacks.states, stacks.values
    shapes: dict[tuple[Any, ...], Shape] = {}
    items: dict[int, dict[str, Any]] = {}
    """For each state, a tree of terminals. A leaf has the item, and the next state and terminal."""
    known: Any = None
    value: Any
    room, state, terminal = _MOST_REMEMBERED, states[-1], ""
    while True:
        if not terminal:
            terminal = terminals[at]
            if terminal not in moves[state]:
                terminal = _reading(terminal, tokens.words[at], state)
        move = moves[state].get(terminal)
        if move is None:
            return at
        if move >= 0:
            known, ahead = items.get(state), at
            while type(known) is dict:
                known = known.get(terminals[ahead])
                ahead += 1
            if known:
                value, state, terminal = known
                at = ahead - 1
            else:
                value, state, terminal = _CONTENT.get(terminal, _SIGN), move, ""
                at += 1
                if len(states) > MOST_OPEN_PARTS:
                    raise InputError("limit", "this is nested too deeply", tokens.span(at, at))
        else:
            symbol, length, effect, kind, gaps, lists = rules[~move]
            below = len(values) - length
            value = values[below:]
            del values[below:]
            if effect == "node":
                for place in gaps:
                    value.insert(place, None)
                for place in lists:
                    value[place : place + 1] = value[place]
                key = move, *value
                value = shapes.get(key) or shape_of(kind, value)
                if value.width <= _LONGEST_SHARED:
                    shapes[key] = value
                if kind in starts:
                    values.append(value)
                    return None
            else:
                if not known and room > 0 and (width := value[-1].width) < _LONGEST_REMEMBERED:
                    branch = items.setdefault(states[-2], {})
                    for step in terminals[at - width : at]:
                        room -= step not in branch
                        branch = branch.setdefault(step, {})
                    branch[terminals[at]] = value[-1], state, terminal
                if effect == "extend list":
                    value[0] += value[1:]
                    value = value[0]
            del states[below + 1 :]
            state, known = _landing(states[-1], symbol, terminal), None
        states.append(state)
        values.append(value)


def shape_of(kind: str, children: Iterable[Shape | None]) -> Shape:
    parts, width = [], 0
    for child in children:
        if child is None or child.kind:
            parts.append((child, width))
        if child:
            width += child.width
    return Shape(kind, width, () if kind in _LEAVES else tuple(parts))


def _reading(terminal: str, word: str, state: int) -> str:
    while terminal not in grammar().moves[state] and (other := plainer(terminal, word)) != terminal:
        terminal = other
    return terminal


@cache
def _landing(state: int, symbol: str, terminal: str) -> int:
    """The state after a symbol, and after all the rules that then just pass it on."""
    moves, rules = grammar().moves, grammar().rules
    while (move := moves[moves[state][symbol]].get(terminal, 0)) < 0:
        if rules[~move].effect != "pass":
            break
        symbol = rules[~move].symbol
    return moves[state][symbol]
