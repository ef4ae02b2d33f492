"""From a `model` block to arrays, and back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction

import numpy as np

from modalhpo.deadline import check_time
from modalhpo.errors import InputError
from modalhpo.language.theory import Action, Arrows, World, WrittenModel
from modalhpo.logic.arrays import Column, Ints, Labels, Numbers
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact, nearest_double
from modalhpo.text import quoted
from modalhpo.worlds.actions import Actions
from modalhpo.worlds.graphs import Graph, spans
from modalhpo.worlds.kripke import NamedWorlds
from modalhpo.worlds.relations import Relation, limit_pairs

Value = Exact | str | bool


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


def are_flags(given: Mapping[int, Value]) -> bool:
    return all(isinstance(value, bool) for value in given.values())


def column_of(given: Mapping[int, Value], size: int) -> Column:
    """Where a world gives nothing, a flag is false and any other value is missing."""
    worlds, values = _ints(list(given)), list(given.values())
    if are_flags(given):
        flags = np.zeros(size)
        flags[worlds] = values
        return Numbers.logged(flags)
    places = np.full(size, -1)
    if not any(isinstance(value, str) for value in values):
        places[worlds] = np.arange(len(values))
        return numbers_of([*values, None]).take(places)  # type: ignore[list-item]
    words = [_word(value) for value in values]
    codes = {word: code for code, word in enumerate(sorted(set(words)))}
    places[worlds] = [codes[word] for word in words]
    return Labels(places, tuple(codes))


def _word(value: Value) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).lower()
    return repr(nearest_double(value)).removesuffix(".0")


def numbers_of(values: Sequence[Exact | None]) -> Numbers:
    """Like `Numbers.of`, but quick when few of the values are distinct."""
    codes: dict[object, int] = {}
    distinct: list[Exact | None] = []
    places = []
    for value in values:
        # Hashing a fraction takes a modular inverse, which its two integers do not.
        key = value.as_integer_ratio() if isinstance(value, Fraction) else value
        if key not in codes:
            check_time()
            codes[key] = len(distinct)
            distinct.append(Fraction(value) if isinstance(value, int) else value)
        places.append(codes[key])
    return Numbers.of(distinct).take(_ints(places))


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
