"""Models from arrays, and back."""

import math
from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any, TypedDict

import numpy as np

from modalhpo.base.errors import InputError, unknown_name
from modalhpo.base.text import counted, quoted
from modalhpo.language.theory import Value
from modalhpo.logic.arrays import Column, Ints, Labels, Numbers, Objects, classes, examples, objects
from modalhpo.logic.numbers import fraction, logged, spelled
from modalhpo.worlds.actions import Actions
from modalhpo.worlds.columns import are_flags, column_of
from modalhpo.worlds.kripke import NamedWorlds
from modalhpo.worlds.rationals import Rationals, coded
from modalhpo.worlds.relations import Relation

_ACTION_COLUMNS = ("world", "action", "target", "probability", "weight", "cost")
_DOUBLE_DIGITS = 2**53


class Arrays(TypedDict):
    """The arguments of `from_arrays`."""

    worlds: int | Sequence[str]
    values: dict[str, Objects]
    relations: dict[str, tuple[Ints, Ints]]
    actions: dict[str, Objects]
    in_k: bool


def from_arrays(
    worlds: int | Sequence[object],
    values: Mapping[str, Any],
    relations: Mapping[str, Any],
    actions: Mapping[str, Any] | None,
    in_k: bool,
) -> NamedWorlds:
    if isinstance(worlds, int | np.integer):
        names, size = None, int(worlds)
    else:
        names, size = _distinct([str(name) for name in worlds]), len(worlds)
    if size < 1:
        raise InputError("empty-model", "a model needs at least one world")
    read = {str(name): _column(values[name], size, f"value {quoted(str(name))}") for name in values}
    model = NamedWorlds(
        size,
        names,
        {name: column for name, (column, _) in read.items()},
        frozenset(name for name, (_, flags) in read.items() if flags),
        {str(name): _relation(str(name), given, size) for name, given in relations.items()},
        None if actions is None else _actions(actions, size, names),
        in_k,
    )
    model.require_consistent_belief(None, "pass in_k=True")
    return model


def to_arrays(model: NamedWorlds) -> Arrays:
    actions = model.actions
    return Arrays(
        worlds=model.size if model.names is None else list(model.names),
        values={
            name: _array(column, name in model.flags) for name, column in model.columns.items()
        },
        relations={name: relation.pairs() for name, relation in model.relations.items()},
        actions={
            "world": actions.world[actions.action],
            "action": actions.action.copy(),
            "target": actions.target.copy(),
            "probability": _array(actions.probability.numbers()),
            "cost": _array(actions.cost.numbers())[actions.action],
        },
        in_k=model.in_k,
    )


def _array(column: Column, flags: bool = False) -> Objects:
    """Doubles where they lose nothing, and else fractions."""
    if isinstance(column, Labels):
        return objects([*column.names, None])[column.codes]
    if flags:
        return np.equal(column.low, 1)
    if np.array_equal(column.low, column.high, equal_nan=True):
        return column.low.copy()
    values, present = np.full(len(column), None), np.flatnonzero(~column.missing)
    values[present] = column.exact(present)
    return values


def _distinct(names: list[str]) -> list[str]:
    seen: set[str] = set()
    for name in names:
        if name in seen:
            raise InputError("duplicate", f"two worlds are called {quoted(name)}")
        seen.add(name)
    return names


def _flat(given: Any, what: str, size: int | None = None) -> Objects:
    """A copy, so that later changes to the caller's data cannot reach the model."""
    array = objects(given) if isinstance(given, list | tuple) else np.array(given)
    if isinstance(given, np.ma.MaskedArray) and given.ndim == 1:
        array = objects(given.tolist())
    if array.ndim != 1:
        raise InputError("shape", f"{what} must be a list or a one-dimensional array")
    if size is not None and len(array) != size:
        message = f"{what} has {counted(len(array), 'entry', 'entries')}, not {size:,}"
        raise InputError("shape", message)
    return array


def _column(given: Any, size: int, what: str) -> tuple[Column, bool]:
    """The column, and whether it holds flags."""
    array = _flat(given, what, size)
    kind = array.dtype.kind
    if kind == "O" and len(types := set(map(type, array))) == 1 and types <= {bool, float}:
        array = np.array(array.tolist())
        kind = array.dtype.kind
    if kind == "f" and array.itemsize < 8:  # its own shortest decimal, not that of the wider double
        array = array.astype(str)
    if kind in "bf" or (kind in "iu" and (np.abs(array.astype(float)) < _DOUBLE_DIGITS).all()):
        return Numbers.logged(array.astype(np.float64, copy=False)), kind == "b"
    entries = ((row, _value(entry, what)) for row, entry in enumerate(array))
    present = {row: value for row, value in entries if value is not None}
    return column_of(present, size), are_flags(present)


def _value(entry: object, what: str) -> Value | None:
    match entry:
        case None:
            return None
        case bool() | np.bool_():
            return bool(entry)
        case str():
            return str(entry)
        case Rational() if not isinstance(entry, np.timedelta64):
            return fraction(entry)
        case Decimal() if entry.is_finite():
            return Fraction(entry)
        case float() | np.floating() | Decimal():
            return None if math.isnan(entry) else logged(float(str(entry)))
    message = f"{what} holds a {type(entry).__name__}"
    raise InputError("type", message, hint="use numbers, text, True, False or None")


def _positions(given: Any, size: int, what: str, length: int | None = None) -> Ints:
    array = _flat(given, what, length)
    if array.dtype.kind == "O" and all(isinstance(entry, int | np.integer) for entry in array):
        array = np.array(array.tolist())
    if len(array) and (array.dtype.kind not in "iu" or array.min() < 0 or array.max() >= size):
        message = f"{what} must be positions of worlds: integers from 0 to {size - 1:,}"
        raise InputError("unknown-world", message)
    return array.astype(np.int64, copy=False)


def _relation(name: str, given: Any, size: int) -> Relation:
    what = f"relation {quoted(name)}"
    if getattr(given, "shape", None) == (size, size) and hasattr(given, "nonzero"):
        given = given.nonzero()
    if not (isinstance(given, tuple) and len(given) == 2):
        message = f"{what} must be a tuple (sources, targets), or a {size:,} by {size:,} array"
        raise InputError("shape", message)
    sources = _positions(given[0], size, f"the sources of {what}")
    targets = _positions(given[1], size, f"the targets of {what}", len(sources))
    return Relation.of_pairs(sources, targets, size)


def _actions(table: Mapping[str, Any], size: int, names: Sequence[str] | None) -> Actions:
    """One row for each outcome. Rows with the same world and action belong together."""
    for name in table:
        if name not in _ACTION_COLUMNS:
            raise unknown_name("column of actions", str(name), _ACTION_COLUMNS, None)
    if "world" not in table or "target" not in table:
        raise InputError("missing", "the actions need the columns 'world' and 'target'")
    if "probability" in table and "weight" in table:
        raise InputError("duplicate", "give the actions a 'probability' or a 'weight', not both")
    world = _positions(table["world"], size, "the actions' 'world'")
    rows = len(world)
    target = _positions(table["target"], size, "the actions' 'target'", rows)
    if "action" in table:
        label = _ranks(table["action"], rows)
    else:
        random = "probability" in table or "weight" in table
        label = np.zeros(rows, dtype=np.int64) if random else np.arange(rows)
    action = classes([world, label], rows)
    first = examples(action)

    def fault(row: int | np.integer[Any], code: str, problem: str, hint: str = "") -> InputError:
        name = f"w{world[row]}" if names is None else names[world[row]]
        return InputError(code, f"an action at world {quoted(name)} {problem}", hint=hint)

    cost = _amounts(table, "cost", rows)
    for row in np.flatnonzero(cost.codes != cost.codes[first[action]]):
        raise fault(row, "cost", "has different costs on its outcomes")
    chance = _amounts(table, "weight" if "weight" in table else "probability", rows)
    # In machine integers, if no sum can overflow.
    most = 2**62 // (rows + 1)
    if (unit := chance.unit(most)) and max(whole := chance.times(unit), default=0) <= most:
        exact = np.array(whole, np.int64)[chance.codes]
    else:
        exact, unit = chance.flints(), 1
    totals = np.zeros(len(first), exact.dtype)
    np.add.at(totals, action, exact)
    for wrong in np.flatnonzero(totals == 0 if "weight" in table else totals != unit):
        if "weight" in table:
            raise fault(first[wrong], "probabilities", "has no positive weight")
        problem = (
            f"has probabilities that sum to {spelled(fraction(totals[wrong]) / unit, 30)}, not 1"
        )
        hint = "give fractions, or a 'weight' for each outcome, which is divided by the sum"
        raise fault(first[wrong], "probabilities", problem, hint)
    if "weight" in table and exact.dtype == np.int64:
        chance = Rationals.quotients(exact, totals[action])
    elif "weight" in table:
        chance = Rationals.of(map(fraction, exact / totals[action]))
    return Actions.of(size, world[first], cost.take(first), action, target, chance)


def _ranks(labels: Any, rows: int) -> Ints:
    array = _flat(labels, what := "the actions' 'action'", rows)
    if array.dtype.kind == "i" and 0 <= array.min(initial=0) <= array.max(initial=0) <= rows:
        return array.astype(np.int64)
    return _column(array, rows, what)[0].ranks()


def _amounts(table: Mapping[str, Any], name: str, rows: int) -> Rationals:
    """Ones, if the column is left out. Equal numbers have equal codes."""
    what = f"the actions' {quoted(name)}"
    array = _flat(table.get(name, np.ones(rows, np.int64)), what, rows)
    if array.dtype.kind == "i" and 0 <= array.min(initial=0) <= array.max(initial=0) < 2**31:
        codes = classes([array], rows)
        return Rationals([(whole, 1) for whole in array[examples(codes)].tolist()], codes)
    entries, codes = coded(array) if array.dtype == object else np.unique_inverse(array)
    values: list[Any] = [_value(entry, what) for entry in entries]
    if all(isinstance(value, Fraction | bool) and value >= 0 for value in values):
        return Rationals.of(map(Fraction, values)).take(codes)
    raise InputError("range", f"{what} must hold finite numbers that are not negative")
