"""Logs on which any verdict would answer the wrong question. Each refusal names its way out."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping

import numpy as np

from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, quoted
from modalhpo.evidence import names
from modalhpo.evidence.checkpoints import FEWEST_STEPS, checkpoint_column
from modalhpo.evidence.roles import Roles
from modalhpo.evidence.surprise import between_kinds, centred_ranks
from modalhpo.evidence.tasks import turned_in
from modalhpo.logic.arrays import Ints, Labels, Numbers, classes, count_distinct, distinct
from modalhpo.logic.names import Name
from modalhpo.logic.rows import columns_in
from modalhpo.logs.objective import recorded_directions

_FEWEST_TASKS = 5
_MOST_WORDS = 2_000


class PooledData(InputError):
    column: str


def refusals(roles: Roles, methods: Mapping[str, Ints], picked: list[Name]) -> Iterator[InputError]:
    """For some methods' rows of the trials. A column that a condition `picked` by is no sign."""
    rows, picked = np.concatenate(list(methods.values())), [*picked, *roles.selection.trust]
    picked += columns_in(roles.selection.where)
    spare = [name for name in roles.spare if not roles.is_among(name, picked)]
    entry = roles.trials.entry[rows]
    if roles.entries.recorded(lambda log: log.stops_early)[entry].any():
        yield _stopped_by_rule(roles)
    yield from _wrong_direction(roles, rows)
    for name in [
        *filter(names.is_direction, reversed(roles.spare)),
        *(t.text for t in roles.selection.task),
    ]:
        yield from _recorded_directions(roles, name, rows)
    for name in spare:
        yield from _stages(roles, name, entry)
    if roles.selection.study is None and roles.trials.formats == ("table",):
        named = [fault for n in spare if names.is_step(n) for fault in _epochs(roles, n, entry)]
        yield from named or _checkpoints(roles, rows, spare)
    for name in spare if not roles.selection.task else ():
        if names.is_data_set(name) or _is_crossed(roles, name, methods):
            yield from _data_sets(roles, name, entry)
    for method, own in methods.items():
        yield from _no_score(roles, method, own)


def option(roles: Roles, word: str, value: str) -> str:
    """As the user would give it: in a theory's block, or on the command line."""
    return f"`{word} {value}`" if roles.selection.span else f"--{word} {shlex.quote(value)}"


def _stopped_by_rule(roles: Roles) -> InputError:
    message = (
        "these trials are of a run that ends as soon as one method is far enough ahead, "
        "so only that run's own rule can judge them"
    )
    hint = "audit the run's whole storage, with no option but --claim"
    return InputError("stopped-by-rule", message, roles.selection.span, hint)


def _wrong_direction(roles: Roles, rows: Ints) -> Iterator[InputError]:
    table, name = roles.trials, roles.trials.objective
    if (
        roles.selection.minimize_where
        or names.higher_is_better(name) in (None, table.maximize)
        or roles.is_trusted(name)
    ):
        return
    scores = table.score.low[rows]
    negated = (scores < 0).any() and not (scores > 0).any() and "reward" not in name.lower()
    if negated or table.maximize in recorded_directions(roles.entries, Name(name)):
        return
    asked, usual = ("higher", "minimize") if table.maximize else ("lower", "maximize")
    message = f"a {asked} {quoted(name)} is asked for, but by its name that is worse"
    hint = f"give {option(roles, usual, name)}, or else add {option(roles, 'trust', name)}"
    yield InputError("wrong-direction", message, roles.selection.span, hint)


def _recorded_directions(roles: Roles, name: str, rows: Ints) -> Iterator[InputError]:
    """A column that says, for each trial, which way is better."""
    table, column = roles.trials, roles.values(name)
    if not isinstance(column, Labels) or roles.is_trusted(name) or len(column.names) > _MOST_WORDS:
        return
    ways = [names.direction_in(word) for word in column.names]
    if name.casefold().endswith("better"):
        is_higher = not re.match(r"(?i)low|less|small", name)
        ways = [
            {"true": is_higher, "false": not is_higher}.get(w.casefold(), way)
            for w, way in zip(column.names, ways, strict=True)
        ]
    codes = column.codes[table.entry[rows]]
    asked = table.maximize != turned_in(table, roles.entries, roles.selection)[rows]
    recorded = np.array([*(-1 if way is None else way for way in ways), -1])[codes]
    wrong = (recorded >= 0) & (recorded != asked)
    # A loss function's name, say, is no metric's: only mixed or outright directions are believed.
    outright = (
        way is not None and (names.higher_is_better(w) is None or "↓" in w or "↑" in w)
        for w, way in zip(column.names, ways, strict=True)
    )
    is_outright = any(outright)
    if wrong.any() and (is_outright or len(distinct(recorded[recorded >= 0])) > 1):
        row = int(wrong.argmax())
        message = (
            f"{table.place(int(rows[row]))}: by {quoted(name)}, "
            f"{'higher' if recorded[row] else 'lower'} "
            "is better there, and the opposite is asked for"
        )
        lower = (
            f'{name} == "{w}"' for w, way in zip(column.names, ways, strict=True) if way is False
        )
        word = "minimize where" if roles.selection.span else "minimize-where"
        hint = f"maximize, and add {option(roles, word, ' or '.join(lower))}"
        if wrong.all() and not roles.selection.minimize_where:
            hint = (
                "give "
                f"{option(roles, 'minimize' if table.maximize else 'maximize', table.objective)}"
            )
        yield InputError("opposite-directions", message, roles.selection.span, hint)


def _stages(roles: Roles, name: str, entry: Ints) -> Iterator[InputError]:
    if not 1 < roles.spare[name].distinct <= 4 or not isinstance(
        column := roles.values(name), Labels
    ):
        return
    values = [column.names[code] for code in distinct(column.codes[entry]).tolist() if code >= 0]
    if len(values) > 1 and all(map(names.is_stage, values)):
        message = f"the rows mix scores on {listed(map(quoted, values))}, by {quoted(name)}"
        chosen = next((value for value in values if value.casefold() == "test"), values[-1])
        hint = "keep one kind, as with " + option(roles, "where", f'{name} == "{chosen}"')
        yield InputError("pooled-stages", message, roles.selection.span, hint)


def _is_crossed(roles: Roles, name: str, methods: Mapping[str, Ints]) -> bool:
    """Whether every method ran each of many named things equally often, and those set the score."""
    glance, table = roles.spare[name], roles.trials
    if glance.whole or glance.blank or not _FEWEST_TASKS <= glance.distinct < len(table) / 1.9:
        return False
    if names.is_seed(name) or not isinstance(column := roles.values(name), Labels):
        return False
    counts = np.array(
        [
            np.bincount(column.codes[table.entry[r]] + 1, minlength=len(column.names) + 1)[1:]
            for r in methods.values()
        ]
    )
    if len(methods) < 2 or np.mean(counts == np.median(counts)) < 0.8 or not np.median(counts):
        return False
    rows = np.concatenate(list(methods.values()))
    explained, freedom = between_kinds(
        column.ranks()[table.entry[rows]], centred_ranks(table.rank[rows])
    )
    return explained - freedom > (len(rows) - freedom) / 2


def _no_score(roles: Roles, method: str, rows: Ints) -> Iterator[InputError]:
    table = roles.trials
    if not table.score.missing[rows].all() or roles.failed[entry := table.entry[rows]].any():
        return
    message = (
        f"no trial of {quoted(method)} has a value for "
        f"{quoted(table.objective)}, and nothing marks them as failed"
    )
    others = [quoted(name) for name in stand_ins(roles, entry, table.entry[~table.score.missing])]
    column = roles.selection.method.text if roles.selection.method else "study"
    condition = f'{column if column.isidentifier() else f"`{column}`"} == "{method}"'
    hint = f"if they did fail, add {option(roles, 'failed', condition)}"
    if others:
        hint = f"their scores may be under {listed(others, 'or', 3)}: give them one name; {hint}"
    yield InputError("no-score", message, roles.selection.span, hint)


def stand_ins(roles: Roles, unscored: Ints, scored: Ints) -> Iterator[str]:
    """Columns of numbers that are filled where the score is missing, and only there."""
    for name in roles.patchy:
        if isinstance(column := roles.values(name), Numbers):
            blank = np.isnan(column.low[unscored]).mean()
            if blank < 0.5 and np.isnan(column.low[scored]).all():
                yield name


def _data_sets(roles: Roles, name: str, entry: Ints) -> Iterator[InputError]:
    labels = roles.entries.labels(Name(name))
    values = [labels.names[code] for code in distinct(labels.codes[entry]).tolist() if code >= 0]
    if len(values) > 1:
        message = (
            f"the trials pool {len(values):,} data sets: {quoted(name)} holds "
            f"{listed(map(quoted, values), most=5)}"
        )
        value = values[0] if roles.spare[name].whole else f'"{values[0]}"'
        hint = (
            f"make each one a draw with {option(roles, 'task', name)}, "
            f"choose one with {option(roles, 'where', f'{name} == {value}')}, "
            f"or add {option(roles, 'trust', name)} if their scores are comparable"
        )
        fault = PooledData("pooled-data", message, roles.selection.span, hint)
        fault.column = name
        yield fault


def _epochs(roles: Roles, name: str, entry: Ints) -> Iterator[InputError]:
    """Only in a plain table: a tool's reader already gives one row for each trial."""
    steps = roles.values(name)
    if not isinstance(steps, Numbers) or (steps := steps.take(entry)).missing.any():
        return
    runs = [other for other in roles.spare if names.is_run(other) or names.is_counter(other)]
    run = next((r for r in runs if _are_steps_of(roles, r, entry, steps.ranks())), None)
    if run or (not runs and _counts_up(steps)):
        last = option(roles, "where", f"{name} == {steps.low.max():.15g}")
        best = f"or take each run's best with {option(roles, 'study', run)}, " if run else ""
        message = f"the table has a row for each {quoted(name)} of a run, and these are no trials"
        hint = f"keep one with {last}, {best}or list that column among the parameters if it is one"
        yield InputError("row-per-step", message, roles.selection.span, hint)


def _checkpoints(roles: Roles, rows: Ints, spare: list[str]) -> Iterator[InputError]:
    if not (found := checkpoint_column(roles, rows, spare)):
        return
    name, last = found
    steps = roles.entries.column(name, None, as_curve=False)
    value = (
        f"{steps.low[last]:.15g}"
        if isinstance(steps, Numbers)
        else json.dumps(steps.at(last), ensure_ascii=False)
    )
    condition = f"{name if name.isidentifier() else f'`{name}`'} == {value}"
    message = f"the table has a row for each {quoted(name)} of a run, it seems; these are no trials"
    hint = (
        f"keep one with {option(roles, 'where', condition)}, list that column among the "
        f"parameters if it is one, or add {option(roles, 'trust', name)} if each row is a new run"
    )
    yield InputError("row-per-step", message, roles.selection.span, hint)


def _are_steps_of(roles: Roles, heading: str, entry: Ints, steps: Ints) -> bool:
    """Whether runs have several rows, and several runs pass through the same steps."""
    keys = roles.entries.log_of, roles.methods, roles.entries.labels(Name(heading)).ranks()
    run = classes([key[entry] for key in keys], len(entry))
    points = count_distinct(run, steps)
    return points == len(entry) >= 2 * max(int(run.max()) + 1, len(distinct(steps)))


def _counts_up(steps: Numbers) -> bool:
    """From 0 or 1, with each number equally often and more than once."""
    values, counts = np.unique(steps.low, return_counts=True)
    counts_up = values[0] in (0, 1) and (np.diff(values) == 1).all()
    return bool(counts_up and len(values) >= FEWEST_STEPS and counts.min() == counts.max() > 1)
