"""A Kripke model in arrays, whatever it was built from."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from modalhpo.base.errors import InputError, Span, unknown_name
from modalhpo.base.text import quoted
from modalhpo.logic.arrays import Column, Ints, Mask
from modalhpo.logic.formulas import BELIEF, Atom
from modalhpo.logic.names import Name
from modalhpo.logic.rows import flags_of
from modalhpo.worlds.actions import Actions
from modalhpo.worlds.acyclic import acyclic_cost
from modalhpo.worlds.costs import LeastCost
from modalhpo.worlds.relations import Relation

_COSTS_KEPT = 16
_MANY_ACTIONS = 500
_CLOSE = 1e-7  # results are printed to six digits


class KripkeModel(ABC):
    """Worlds are numbered from 0."""

    noun: ClassVar[str] = "world"
    notes: tuple[str, ...] = ()

    def __init__(
        self, size: int, relations: Mapping[str, Relation], actions: Actions | None, in_k: bool
    ) -> None:
        self.in_k = in_k
        self.size = size
        self.relations = relations
        self.actions = actions or Actions.none(size)
        self._costs: dict[bytes, LeastCost] = {}
        self._flags: dict[str, Mask] = {}

    @abstractmethod
    def column(self, name: str, span: Span | None) -> Column: ...

    @abstractmethod
    def find(self, world: Name) -> int: ...

    @abstractmethod
    def name(self, world: int) -> str: ...

    @abstractmethod
    def described(self, world: int) -> str:
        """The world in a sentence, such as "world 'start'"."""

    def first(self, worlds: Ints) -> int:
        """The one to show as an example."""
        return int(worlds.min())

    def flag(self, atom: Atom) -> Mask:
        if atom.name not in self._flags:
            self._flags[atom.name] = flags_of(atom, self.column(atom.name, atom.span))
        return self._flags[atom.name]

    def relation(self, name: str, span: Span | None) -> Relation:
        if name not in self.relations:
            raise unknown_name("relation", name, self.relations, span)
        return self.relations[name]

    def least_cost(self, goal: Mask) -> LeastCost:
        key = goal.tobytes()
        if key not in self._costs:
            if len(self._costs) == _COSTS_KEPT:
                del self._costs[next(iter(self._costs))]
            least: LeastCost | None = acyclic_cost(self.actions, goal)
            if least is None:
                from modalhpo.worlds.policies import CyclicCost  # FLINT is slow to load

                least = CyclicCost(self.actions, goal)
            self._costs[key] = least
        return self._costs[key]

    def will_do(self, low: float, high: float) -> bool:
        """Whether to print these bounds and skip the exact value, which may have vast length."""
        width, size = float(high) - float(low), min(abs(low), abs(high))
        return len(self.actions) > _MANY_ACTIONS and width < _CLOSE * size

    def require_consistent_belief(self, span: Span | None, remedy: str) -> None:
        """A world without a plausible one would believe everything, and its opposite too."""
        if self.in_k or BELIEF not in self.relations:
            return
        stranded = np.flatnonzero(~self.relations[BELIEF].some(np.ones(self.size, dtype=np.bool_)))
        if len(stranded):
            world = self.described(self.first(stranded))
            message = (
                f"{quoted(BELIEF)} leads nowhere from {world}, so everything is believed there"
            )
            raise InputError(
                "inconsistent-belief", message, span, f"give it a successor, or {remedy}"
            )


class NamedWorlds(KripkeModel):
    """A model whose worlds are listed. Without names they are called w0, w1 and so on."""

    def __init__(
        self,
        size: int,
        names: Sequence[str] | None,
        columns: Mapping[str, Column],
        flags: frozenset[str],
        relations: Mapping[str, Relation],
        actions: Actions | None,
        in_k: bool,
    ) -> None:
        super().__init__(size, relations, actions, in_k)
        self.names = names
        self.columns = columns
        self.flags = flags
        """The columns of 0 and 1 that stand for false and true."""

    def column(self, name: str, span: Span | None) -> Column:
        if name not in self.columns:
            error = unknown_name("variable", name, self.columns, span)
            message = f"no world has a flag or value {quoted(name)}"
            raise InputError(error.code, message, span, error.hint)
        return self.columns[name]

    def find(self, world: Name) -> int:
        if self.names is None:
            spelling = re.fullmatch(r"w?([0-9]{1,18})", world.text)
            if spelling and int(spelling[1]) < self.size:
                return int(spelling[1])
            hint = f"the worlds are numbered from 0 to {self.size - 1:,}"
            raise InputError("unknown-world", f"no world {quoted(world.text)}", world.span, hint)
        if world.text not in self._numbers:
            raise unknown_name("world", world.text, self._numbers, world.span)
        return self._numbers[world.text]

    def name(self, world: int) -> str:
        return f"w{world}" if self.names is None else self.names[world]

    def described(self, world: int) -> str:
        return f"world {quoted(self.name(world))}"

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {self.name(world): world for world in range(self.size)}
