"""From a `model` block to arrays, and back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.language.theory import Action, Arrows, World, WrittenModel
from modalhpo.logic.arrays import Column, Ints, Labels
from modalhpo.logic.names import Name
from modalhpo.worlds.actions import Actions
from modalhpo.worlds.columns import Value, are_flags, column_of, numbers_of
from modalhpo.worlds.graphs import Graph, spans
from modalhpo.worlds.kripke import NamedWorlds
from modalhpo.worlds.relations import Relation, limit_pairs


def from_written(model: WrittenModel) -> NamedWorlds:
    names = [world.name.text for world in model.worlds]
    if not names:
        message = f"the model {quoted(model.name.text)} has no worlds"
        raise InputError("empty-model", message, model.name.span)
    number = {name: place for place, name in enumerate(names)}
    columns = _Columns([world.values for world in model.worlds])
    relations = {name: _relation(arrows, number) for name, arrows in model.relations.items()}
    actions = _actions(model.actions, number)
    kripke = NamedWorlds(len(names), names, columns, columns.flags, relations, actions, model.in_k)
    kripke.require_consistent_belief(model.name.span, "write `in K` after the model's name")
    return kripke


def to_written(model: NamedWorlds, name: str) -> WrittenModel:
    names = [Name(model.name(world)) for world in range(model.size)]
    values: list[dict[str, Value]] = [{} for _ in names]
    for key, column in model.columns.items():
        for world, value in _given(column, key in model.flags):
            values[world][key] = value
    actions = model.actions
    chances = actions.probability.exact(np.arange(len(actions.target)))
    outcomes = [(chance, names[end]) for chance, end in zip(chances, actions.target, strict=True)]
    return WrittenModel(
        Name(name),
        tuple(map(World, names, values)),
        {key: tuple(_arrows(relation, names)) for key, relation in model.relations.items()},
        tuple(
            Action(names[actions.world[a]], tuple(outcomes[at] for at in actions.outcomes(a)), cost)
            for a, cost in enumerate(actions.cost.exact(np.arange(len(actions))))
        ),
        model.in_k,
    )


def _given(column: Column, flags: bool) -> Iterable[tuple[int, Value]]:
    worlds = np.flatnonzero(~column.missing)
    if isinstance(column, Labels):
        return [(world, column.names[column.codes[world]]) for world in worlds.tolist()]
    if flags:  # one that is never true must still be declared
        return [(world, True) for world in np.flatnonzero(column.low).tolist()] or [(0, False)]
    return zip(worlds.tolist(), column.exact(worlds), strict=True)


def _arrows(relation: Relation, names: Sequence[Name]) -> Iterator[Arrows]:
    viewers: dict[int, list[int]] = {}
    for world, view in enumerate(relation.view.tolist()):
        viewers.setdefault(view, []).append(world)
    for sources in viewers.values():
        if targets := relation.successors(sources[0]).tolist():
            yield Arrows(tuple(names[w] for w in sources), tuple(names[w] for w in targets))


class _Columns(Mapping[str, Column]):
    """Built on first use, since every world may have a flag of its own."""

    def __init__(self, worlds: Sequence[Mapping[str, Value]]) -> None:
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


def _relation(arrows: Sequence[Arrows], number: Mapping[str, int]) -> Relation:
    """Worlds that start the same arrows share a view."""
    started: list[list[int]] = [[] for _ in number]
    for place, arrow in enumerate(arrows):
        for source in arrow.sources:
            started[number[source.text]].append(place)
    views: dict[tuple[int, ...], int] = {}
    view = _ints([views.setdefault(tuple(own), len(views)) for own in started])
    widths = _ints([len(arrow.targets) for arrow in arrows])
    ends = Graph(
        np.concatenate([[0], np.cumsum(widths)]),
        _ints([number[target.text] for arrow in arrows for target in arrow.targets]),
    )
    used = _ints([place for own in views for place in own])
    limit_pairs(int(widths[used].sum()))
    owners = np.repeat(np.arange(len(views)), [len(own) for own in views])
    return Relation(view, np.repeat(owners, widths[used]), ends.targets[spans(ends.starts, used)])


def _actions(actions: Sequence[Action], number: Mapping[str, int]) -> Actions:
    outcomes = [outcome for action in actions for outcome in action.outcomes]
    return Actions.of(
        len(number),
        _ints([number[action.world.text] for action in actions]),
        numbers_of([action.cost for action in actions]),
        np.repeat(np.arange(len(actions)), _ints([len(action.outcomes) for action in actions])),
        _ints([number[target.text] for _, target in outcomes]),
        numbers_of([chance for chance, _ in outcomes]),
    )


def _ints(values: Sequence[int]) -> Ints:
    return np.array(values, dtype=np.int64)
