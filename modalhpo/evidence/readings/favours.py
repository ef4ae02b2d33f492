"""Doubts about whether the leader's rows were favoured: picked, refined or given easier tasks."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from modalhpo.base.text import counted, listed, quoted
from modalhpo.evidence import names
from modalhpo.evidence.readings.worlds import Doubt, Inquiry, Side, World, thinned, trusting
from modalhpo.evidence.roles import Counter, Roles
from modalhpo.evidence.summaries import Extent, extent, once, repeats_in
from modalhpo.evidence.surprise import (
    between_kinds,
    centred_ranks,
    chi_square_tail,
    rank_correlation,
    unequal_shares,
)
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Column, Ints, Labels, Mask, Numbers, classes, distinct, examples
from modalhpo.logic.numbers import logged
from modalhpo.logs.trials import TrialTable

_UNEQUAL = 1.2
_SHARED_BY = 2.5
"""Where two methods take turns in one numbering, all of its gaps may still be one method's."""
_MOST_TASKS = 60
_MOST_TASK_COLUMNS = 6
_SHARES_LEVEL, _SCORES_LEVEL, _RANGE_LEVEL = 0.1, 0.01, 0.01
_FEWEST_GRADES, _SAME = 5, 0.97
_OVERHANG = 0.08
"""A fine sweep around a best trial near the edge reaches this share of the range beyond it."""


def longer_studies(world: World, inquiry: Inquiry) -> Iterator[World]:
    """The best of more trials is better, whatever the method."""
    roles, table, column = inquiry.roles, world.table, world.selection.study
    if column is None or roles.is_trusted(column.text):
        return
    tried = {method: _studies(roles, table, rows) for method, rows in world.rows.items()}
    fewest = min(size for _, _, size in tried.values())
    longer = [m for m in sorted(inquiry.leaders) if tried[m][2] > _UNEQUAL * fewest > _UNEQUAL]
    if not longer:
        return
    rows, random = dict(world.rows), np.random.default_rng(fewest)
    for method in longer:
        (study, cells, _), own = tried[method], rows[method]
        times = random.random(cells.max() + 1)[cells] if table.order is None else table.order[own]
        kept = []
        for number in range(study.max() + 1):
            ours = np.flatnonzero(study == number)
            first = list(dict.fromkeys(cells[ours[np.argsort(times[ours])]].tolist()))[:fewest]
            kept.append(own[ours[np.isin(cells[ours], first)]])
        rows[method] = np.concatenate(kept)
    doubt = Doubt(
        (column.text,),
        f"A study of {longer[0]} tries {tried[longer[0]][2]:,} configurations, against {fewest:,}.",
        (
            Side(
                "the budgets should be equal", {}, f"keep the first {fewest:,} of each with --where"
            ),
            trusting("you compare them as they were run", column.text),
        ),
    )
    yield replace(world.supposing(doubt), rows=rows)


@once
def _studies(roles: Roles, table: TrialTable, rows: Ints) -> tuple[Ints, Ints, int]:
    """Each row's study, its configuration in that study, and how many a study usually tries."""
    study = classes([roles.studies[table.entry[rows]]], len(rows))
    cells = classes([study, table.configuration[rows]], len(rows))
    return study, cells, int(np.median(np.bincount(study[examples(cells)])))


def gaps(world: World, inquiry: Inquiry) -> Iterator[World]:
    """Trials that are not in the log may be the ones that went badly."""
    roles, table = inquiry.roles, world.table
    leaders = sorted(inquiry.leaders - world.whole)
    for counter in roles.counters:
        missing = {m: _missing(roles, table, world.rows[m], counter) for m in leaders}
        if roles.is_trusted(counter.name) or not any(missing.values()):
            continue
        method = max(missing, key=missing.__getitem__)
        doubt = Doubt(
            (counter.name,),
            f"Among the trials of {method}, {quoted(counter.name)} skips "
            f"{counted(missing[method], 'number')}.",
            (
                Side("they were left out for their scores", {}, "export the whole search"),
                trusting("their scores had no part in it", counter.name),
            ),
        )
        lost = {m: np.resize(world.rows[m], missing.get(m, 0)) for m in world.rows}
        yield _with_failures(world.supposing(doubt), lost)
        return


def unpaired(world: World, inquiry: Inquiry) -> Iterator[World]:
    """A seed or split that only the other method has may be one on which the leader failed."""
    table, column = world.table, world.selection.paired
    if column is None or inquiry.roles.is_trusted(column.text):
        return
    if len({_shared_values(inquiry.roles, table, rows) for rows in world.rows.values()}) == 1:
        return
    shared, everyone = inquiry.roles.shared[table.entry], world.all_rows
    lost = {
        m: everyone[~np.isin(shared[everyone], shared[rows])][: None if m in inquiry.leaders else 0]
        for m, rows in world.rows.items()
    }
    method = max(lost, key=lambda name: len(lost[name]))
    if count := len(distinct(shared[lost[method]])):
        doubt = Doubt(
            (column.text,),
            f"{method} lacks {count:,} of the values of {quoted(column.text)}.",
            (
                Side("it failed on those", {}, "add them to the log"),
                trusting("they were just not run", column.text),
            ),
        )
        yield _with_failures(world.supposing(doubt), lost)


@once
def _shared_values(roles: Roles, table: TrialTable, rows: Ints) -> bytes:
    return distinct(roles.shared[table.entry[rows]]).tobytes()


@once
def _missing(roles: Roles, table: TrialTable, rows: Ints, counter: Counter) -> int:
    """In proportion to the rows given, which a condition may have thinned out."""
    entry = table.entry[rows]
    entry, missing = entry[~np.isnan(counter.numbers[entry])], 0.0
    for series in distinct(counter.series[entry]).tolist():
        own = counter.numbers[entry[counter.series[entry] == series]]
        numbers = counter.numbers[counter.series == series]
        numbers = distinct(numbers[(numbers >= own.min()) & (numbers <= own.max())])
        if len(numbers) > 1:
            stride = np.gcd.reduce(np.diff(numbers).astype(np.int64))
            absent = np.ptp(numbers) / stride + 1 - len(numbers)
            missing += absent * min(len(own) / len(numbers) * _SHARED_BY, 1)
    return round(missing)


def _with_failures(world: World, lost: dict[str, Ints]) -> World:
    """`lost` has rows to copy for each method. The copies are its failures, each a draw."""
    sizes = [(len(world.rows[m]), len(lost[m])) for m in world.rows]
    failed = np.repeat(np.tile([False, True], len(sizes)), np.ravel(sizes))
    world = replace(world, rows={m: np.r_[r, lost[m]] for m, r in world.rows.items()}).compact()
    table = world.table
    codes = np.repeat([table.method.names.index(m) for m in world.rows], np.sum(sizes, axis=1))
    params = {**(table.params or {}), "": Labels(np.cumsum(failed) * failed, ())}
    table = replace(table, method=Labels(codes, table.method.names), params=params)
    return replace(world, table=table.scored(np.where(failed, np.nan, table.score.low)))


def refined(world: World, inquiry: Inquiry) -> Iterator[World]:
    """Ranges well inside the rival's may be the good part of a search, found by trying."""
    table, roles = world.table, inquiry.roles
    if world.about != "searches" or world.whole:
        return
    params = table.params or {}
    for leader, other in ((a, b) for a in sorted(inquiry.leaders) for b in world.rows if a != b):
        ours, theirs = world.rows[leader], world.rows[other]
        pairs = zip(params, _ranges(roles, table, ours), _ranges(roles, table, theirs), strict=True)
        if not (doubtful := [name for name, a, b in pairs if name and not _covers(a, b)]):
            continue
        skipped = inquiry.identifiers_in(world)
        kinds = [repeats_in(roles, table, rows).configurations for rows in (ours, theirs)]
        narrowed = {
            name: inside
            for name in doubtful
            if not (
                name in skipped or roles.is_trusted(name) or roles.is_among(name, inquiry.picked)
            )
            if (inside := _inside(params[name].take(ours), params[name].take(theirs), *kinds))
            is not None
        }
        inside = np.all(list(narrowed.values()), axis=0)
        if narrowed and 3 * inside.sum() < len(theirs):
            box = f.And(tuple(_within(name, params[name].take(ours)) for name in narrowed))
            doubt = Doubt(
                tuple(narrowed),
                f"{leader} was searched in a small part of {other}'s ranges of "
                f"{listed(map(quoted, narrowed), most=4)}.",
                (
                    Side("that part was found by trying", {"where": box}),
                    trusting("both were set before any result", *narrowed),
                ),
            )
            yield replace(world.supposing(doubt), rows={**world.rows, other: theirs[inside]})


@once
def _ranges(roles: Roles, table: TrialTable, rows: Ints) -> list[Extent | frozenset[int] | None]:
    """For each parameter. Text has the set of its values."""
    return [
        frozenset(distinct(column.codes[rows]).tolist())
        if isinstance(column, Labels)
        else extent(roles, table, rows, name)
        for name, column in (table.params or {}).items()
    ]


def _covers(ours: Extent | frozenset[int] | None, theirs: Extent | frozenset[int] | None) -> bool:
    """Whether it is plain that our range is no part of theirs, as it is in most logs."""
    if isinstance(ours, Extent) and isinstance(theirs, Extent):
        return ours.low <= theirs.inner_low and theirs.inner_high <= ours.high
    if isinstance(ours, frozenset) and isinstance(theirs, frozenset):
        return not ours < theirs
    return ours is None


def _inside(ours: Column, theirs: Column, our_kinds: int, their_kinds: int) -> Mask | None:
    """Which of their values lie in our range, if it is clearly a part of theirs."""
    if ours.missing.any() or theirs.missing.mean() > 0.5:
        return None
    if isinstance(ours, Labels) or isinstance(theirs, Labels):
        inside = np.isin(theirs.ranks(), ours.ranks())
        nested = np.isin(ours.ranks(), theirs.ranks()).all()
    else:
        ends = np.array(
            [ours.low.min(), ours.low.max(), np.nanmin(theirs.low), np.nanmax(theirs.low)]
        )
        inside = (theirs.low >= ends[0]) & (theirs.low <= ends[1])
        if inside.mean() > 0.9 or not np.isfinite(ends).all():
            return None
        skewed = ends.min() > 0 and np.nanmedian(theirs.low) < 0.75 * ends[2] + 0.25 * ends[3]
        low, high, least, most = np.log(ends) if skewed else ends
        slack = (most - least) * (_OVERHANG + 3 / their_kinds)
        # One value that the rival never has is a placeholder, as 0 for an unused momentum.
        nested = least - slack <= low and high <= most + slack and (low < high or inside.any())
    outside, share = (1 - inside.mean()) * their_kinds, our_kinds / (our_kinds + their_kinds)
    by_chance = (1 + outside * share) * (1 - share) ** outside
    return inside if nested and by_chance < _RANGE_LEVEL else None


def _within(name: str, column: Column) -> f.Formula:
    variable = f.Variable(name)
    if isinstance(column, Labels):
        words = (f.Text(column.names[code]) for code in distinct(column.codes).tolist())
        return f.Or(tuple(f.Compare("==", variable, word) for word in words))
    low, high = (f.Number(logged(float(end))) for end in (column.low.min(), column.low.max()))
    return f.And((f.Compare(">=", variable, low), f.Compare("<=", variable, high)))


def tasks(world: World, inquiry: Inquiry) -> Iterator[World]:
    """A column that goes with the score may be a task, and one method may have had easier ones."""
    roles, found = inquiry.roles, 0
    if len(world.rows) < 2:
        return
    for name, glance in roles.spare.items():
        is_few = glance.distinct + glance.blank > 1 and glance.distinct <= _MOST_TASKS
        if not is_few or name in inquiry.compared:  # a blank is a value too
            continue
        effects = [_effect(roles, world.table, rows, name) for rows in world.rows.values()]
        statistic, freedom = map(sum, zip(*effects, strict=True))
        if chi_square_tail(statistic, freedom) > _SCORES_LEVEL:
            continue
        if (column := roles.values(name)) and (other := _in_equal_shares(world, name, column)):
            yield other
            if (found := found + 1) == _MOST_TASK_COLUMNS:
                return


@once
def _effect(roles: Roles, table: TrialTable, rows: Ints, name: str) -> tuple[float, int]:
    """Of a column on one method's scores, as `between_kinds`. 0, if it cannot be a task."""
    column, scored = roles.values(name), rows[table.rank[rows] > 0]
    is_metric = names.is_result(name) and isinstance(column, Numbers)
    if (is_metric and not roles.spare[name].whole) or names.is_outcome(name):
        return 0.0, 0
    if roles.is_trusted(name) or not len(scored) or (ranks := roles.ranks(name)) is None:
        return 0.0, 0
    return between_kinds(ranks[table.entry[scored]], centred_ranks(table.rank[scored]))


def _in_equal_shares(world: World, name: str, column: Column) -> World | None:
    table, rows = world.table, world.all_rows
    column = column.take(table.entry[rows])
    kind = classes([column.ranks()], len(rows))
    ends = np.cumsum([len(own) for own in world.rows.values()])[:-1]
    kinds = dict(zip(world.rows, np.split(kind, ends), strict=True))
    # A setting that only one method has is no task, but the other's data may be unrecorded.
    is_own = any(map(np.all, np.split(column.missing, ends))) and not names.is_of_data(name)
    if 4 * (kind.max() + 1) > len(rows) or is_own:
        return None
    if kind.max() >= _FEWEST_GRADES and abs(rank_correlation(kind, table.rank[rows])) > _SAME:
        return None  # it is the score in other units
    counts = np.array([np.bincount(own, minlength=kind.max() + 1) for own in kinds.values()])
    if unequal_shares(counts) > _SHARES_LEVEL:
        return None
    shares = (counts / counts.sum(axis=1, keepdims=True)).min(axis=0)
    kept = {
        method: np.concatenate(
            [
                thinned(table, own[kinds[method] == k], round(s * len(own)))
                for k, s in enumerate(shares)
            ]
        )
        for method, own in world.rows.items()
    }
    shares[kind[column.missing]] = -1
    commonest = column.take(np.flatnonzero(kind == shares.argmax())[:1])
    one = _within(name, commonest)
    if not isinstance(commonest, Labels):
        one = f.Compare("==", f.Variable(name), f.Number(logged(float(commonest.low[0]))))
    doubt = Doubt(
        (name,),
        f"The scores depend on {quoted(name)}, and the methods have its values in unequal shares.",
        (Side("it is a task or a setting", {"where": one}), trusting("it is an outcome", name)),
    )
    return replace(world.supposing(doubt), rows=kept)
