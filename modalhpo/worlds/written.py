"""From a `model` block to arrays, and back."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain, pairwise

import numpy as np

from modalhpo.language.theory import Action, Arrows, Value, WrittenModel
from modalhpo.logic.arrays import Column, Ints, Labels
from modalhpo.logic.names import Name
from modalhpo.worlds.actions import Actions
from modalhpo.worlds.columns import are_flags, column_of
from modalhpo.worlds.graphs import spans
from modalhpo.worlds.kripke import NamedWorlds
from modalhpo.worlds.rationals import Rationals
from modalhpo.worlds.relations import Relation, limit_pairs


def from_written(model: WrittenModel) -> NamedWorlds:
    size, columns = len(model.worlds), _WorldColumns(model.worlds.values())
    relations = {name: _relation(arrows, size) for name, arrows in model.relations.items()}
    actions = _actions(model.actions, size)
    kripke = NamedWorlds(
        size, [*model.worlds], columns, columns.flags, relations, actions, model.in_k
    )
    kripke.require_consistent_belief(model.name.span, "write `in K` after the model's name")
    return kripke


def to_written(model: NamedWorlds, name: str) -> WrittenModel:
    values: list[dict[str, Value]] = [{} for _ in range(model.size)]
    for key, column in model.columns.items():
        for world, value in _given(column, key in model.flags):
            values[world][key] = value
    actions = model.actions
    chances, targets = actions.probability.fractions().tolist(), actions.target.tolist()
    rows = actions.world.tolist(), pairwise(actions.starts.tolist()), actions.cost.fractions()
    return WrittenModel(
        Name(name),
        {model.name(world): own for world, own in enumerate(values)},
        {key: [*_arrows(relation)] for key, relation in model.relations.items()},
        [
            Action(w, chances[a:b], targets[a:b], cost)
            for w, (a, b), cost in zip(*rows, strict=True)
        ],
        model.in_k,
    )


def _given(column: Column, flags: bool) -> Iterable[tuple[int, Value]]:
    worlds = np.flatnonzero(~column.missing)
    if isinstance(column, Labels):
        return [(world, column.names[column.codes[world]]) for world in worlds.tolist()]
    if flags:  # one that is never true must still be declared
        return [(world, True) for world in np.flatnonzero(column.low).tolist()] or [(0, False)]
    return zip(worlds.tolist(), column.exact(worlds), strict=True)


def _arrows(relation: Relation) -> Iterator[Arrows]:
    viewers: dict[int, list[int]] = {}
    for world, view in enumerate(relation.view.tolist()):
        viewers.setdefault(view, []).append(world)
    for sources in viewers.values():
        if targets := relation.successors(sources[0]).tolist():
            yield Arrows(sources, targets)


class _WorldColumns(Mapping[str, Column]):
    """Built on first use, since every world may have a flag of its own."""

    def __init__(self, worlds: Collection[Mapping[str, Value]]) -> None:
        self._size = len(worlds)
        self._given: dict[str, dict[int, Value]] = {}
        for place, values in enumerate(worlds):
            for name, value in values.items():
                self._given.setdefault(name, {})[place] = value
        self._built: dict[str, Column] = {}
        self.flags = frozenset(n for n, given in self._given.items() if are_flags(given))

    def __getitem__(self, name: str) -> Column:
        if name not in self._built:
            self._built[name] = column_of(self._given[name], self._size)
        return self._built[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._given)

    def __len__(self) -> int:
        return len(self._given)


def _relation(arrows: Sequence[Arrows], size: int) -> Relation:
    """Worlds that start the same arrows share a view."""
    started: list[list[int]] = [[] for _ in range(size)]
    for place, arrow in enumerate(arrows):
        for source in arrow.sources:
            started[source].append(place)
    views: dict[tuple[int, ...], int] = {}
    view = _ints(views.setdefault(tuple(own), len(views)) for own in started)
    widths, used = _ints(len(arrow.targets) for arrow in arrows), _ints(chain(*views))
    limit_pairs(int(widths[used].sum()))
    targets = _ints(chain.from_iterable(arrow.targets for arrow in arrows))
    members = targets[spans(np.r_[0, np.cumsum(widths)], used)]
    owners = np.repeat(np.arange(len(views)), _ints(map(len, views)))
    return Relation(view, np.repeat(owners, widths[used]), members)


def _actions(actions: Sequence[Action], size: int) -> Actions:
    worlds, chances, targets, costs = zip(*actions, strict=True) if actions else [()] * 4
    owners = np.repeat(np.arange(len(actions)), _ints(map(len, targets)))
    ends, odds = _ints(chain(*targets)), Rationals.of(chain(*chances))
    return Actions.of(size, _ints(worlds), Rationals.of(costs), owners, ends, odds)


def _ints(values: Iterable[int]) -> Ints:
    return np.fromiter(values, np.int64)
