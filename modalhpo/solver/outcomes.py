"""What a prover offers. A countermodel counts only once the model checker has confirmed it."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from modalhpo.language.theory import Action, Arrows, WrittenModel
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact
from modalhpo.solver.obligation import Obligation


class Proof(NamedTuple):
    obligation: Callable[[], Obligation] | None = None
    notes: tuple[str, ...] = ()


class Countermodel(NamedTuple):
    """The formula is false at the model's first world, and the assumption true at all."""

    model: WrittenModel
    formula: Formula
    assuming: Formula | None
    remarks: tuple[str, ...] = ()
    """How the formulas were adapted to the model, if they were."""


def model_of(
    names: Sequence[str],
    values: Iterable[Iterable[tuple[str, Exact | str | bool]]],
    flags: Collection[str],
    relations: Mapping[str, Sequence[frozenset[int]]],
    actions: Iterable[Action] = (),
    in_k: bool = False,
) -> WrittenModel:
    given = [dict(pairs) for pairs in values]
    # A model knows a flag only if some world mentions it.
    given[0] |= dict.fromkeys(sorted(set(flags).difference(*given)), False)
    worlds = dict(zip(names, given, strict=True))
    arrows = {name: _arrows(rows) for name, rows in relations.items()}
    return WrittenModel(Name("countermodel"), worlds, arrows, tuple(actions), in_k)


def _arrows(rows: Sequence[frozenset[int]]) -> list[Arrows]:
    sources: dict[frozenset[int], list[int]] = {}
    for world, row in enumerate(rows):
        if row:
            sources.setdefault(row, []).append(world)
    return [Arrows(alike, sorted(row)) for row, alike in sources.items()]
