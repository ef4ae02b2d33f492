"""Copies of formulas with some nodes replaced."""

import dataclasses
from collections.abc import Callable
from typing import Any, TypeVar, cast

from modalhpo.logic.formulas import Claim, Expression, Node, children, contents
from modalhpo.logic.steps import Step, run

E = TypeVar("E", bound=Expression)


class Rewriter:
    """Copies expressions, and keeps shared nodes shared.

    `instead` may stand in for a node and all below it. `after` sees each node that was copied.
    """

    def __init__(
        self,
        instead: Callable[[Expression], Expression | None] = lambda _: None,
        after: Callable[[Expression], Expression] = lambda node: node,
    ) -> None:
        self._instead = instead
        self._after = after
        self._done: dict[Expression, Expression] = {}

    def __call__(self, expression: E) -> E:
        return cast(E, run(self._rewrite(expression)))

    def _rewrite(self, node: Expression) -> Step[Expression]:
        if node in self._done:
            return self._done[node]
        if (copy := self._instead(node)) is None:
            for child in children(node):
                yield self._rewrite(child)
            fields = {name: self._swapped(value) for name, value in contents(node).items()}
            copy = self._after(dataclasses.replace(cast(Any, node), **fields))
        self._done[node] = copy
        return copy

    def _swapped(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return tuple(map(self._swapped, value))
        return self._done[cast(Expression, value)] if isinstance(value, Node) else value


def sharing() -> Rewriter:
    """A rewriter that gives the same node for expressions written alike. It opens claims."""
    first: dict[tuple[object, ...], Expression] = {}

    def shared(node: Expression) -> Expression:
        if isinstance(node, Claim):
            return node.body
        return first.setdefault((type(node), *contents(node).values()), node)

    return Rewriter(after=shared)
