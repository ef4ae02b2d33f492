"""When an option is missing, a whole command with the likely columns. Nothing runs on a guess."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from modalhpo.analyses.log_options import READING, OpenLog, command_line, selection_of
from modalhpo.analyses.task_proposals import task_options
from modalhpo.base.errors import InputError
from modalhpo.evidence import names
from modalhpo.evidence.refusals import PooledData
from modalhpo.evidence.surprise import rank_correlation
from modalhpo.logic.arrays import Column, Ints, Labels, Numbers, distinct
from modalhpo.logic.names import Name
from modalhpo.logic.selection import Selection
from modalhpo.logs.entries import Entries
from modalhpo.logs.headings import short
from modalhpo.logs.objective import recorded_directions
from modalhpo.logs.reading import truth_of

_MISSING = ("no-objective", "one-method", "no-params")
_MOST_ROWS, _MOST_METHODS = 2_000, 30
_FOLLOWS_SCORE = 0.9

# Patterns for one word of a name, the likeliest first.
_METHODS = (
    "method|algorithm|algo|alg|approach|submission",
    "optimi[sz]er|opt|optim|model|arch|architecture|learner|estimator|classifier|backbone|agent",
    "variant|group|condition|solver|sampler|strategy|type|kind|activation",
)
_SCORES = "score|metric|objective|value|result|target|fitness|return|performance|map|top1|curves?"
_SPLITS = ("val|valid|validation|dev|eval|cv", "test", "train|training")
_SETTINGS = (
    "lr|decay|wd|momentum|dropout|drop|batch|bs|layers?|depth|width|hidden|units|dim"
    r"|alpha|beta\d?|gamma|lambda|eps|epsilon|warmup|epochs|heads|smoothing|temperature|penalty"
    "|l1|l2|reg|c|estimators|leaves|subsample|weight|coef|fn|function"
)
_RECORDS = (
    "time|runtime|duration|elapsed|seconds|secs?|minutes|hours|date|datetime|created|started|start"
    "|end|timestamp|status|state|notes?|comments?|user|host|hostname|tags|sweep|commit|gpu|memory"
    "|std|sem|rank|best|final|wandb|mlflow|source|error_message|cost|flops"
)


@contextmanager
def proposing(verb: str, log: OpenLog) -> Iterator[None]:
    """Adds a command to any error about a missing option."""
    try:
        yield
    except InputError as error:
        with suppress(InputError):
            if verb == "audit" and (across := task_options(log, error)):
                options = {**log.options, **across}
                log = log._replace(options=options, selection=selection_of(**options))
                error.command = command_line(verb, log.sources, options)
                if "task" in across and not isinstance(error, PooledData):
                    error.command = _proposal(verb, log) or error.command
            elif error.code in _MISSING:
                error.command = _proposal(verb, log)
        raise


def _proposal(verb: str, log: OpenLog) -> str:
    sources, options, entries, selection = log
    entries = _some_trials(entries, selection)
    columns, guesses = _columns(entries, selection), dict[str, Any]()
    recorded = [heading for part in entries.parts for heading in part.log.params or ()]
    settings = {name for name in columns if _is_among(entries, name, recorded)}
    studies = {part.named.method or part.named.study for part in entries.parts}
    methods = entries.labels(selection.method).ranks() if selection.method else entries.log_of
    if selection.method is None and (len(studies) < 2 or selection.study):
        if method := _method(columns, len(entries)):
            guesses["method"] = method
            methods = columns.pop(method).ranks()
        elif verb == "audit" and len(studies) < 2:
            verb, options = "inspect", {k: v for k, v in options.items() if k in READING}
    objectives = {part.log.objective for part in entries.parts}
    objective = selection.objective and selection.objective.text
    if objective is None:
        known = objectives.pop() if len(objectives) == 1 else None
        others = {name: column for name, column in columns.items() if name not in settings}
        objective = known or _objective(others, methods, bool(selection.task))
        if objective is None:
            return ""
        ways = recorded_directions(entries, Name(objective))
        if not (known and ways):
            higher = next(iter(ways)) if ways else _is_higher(objective, entries)
            guesses["maximize" if higher else "minimize"] = objective
    unlisted = selection.params is None and any(p.log.params is None for p in entries.parts)
    if unlisted and ((verb != "inspect" and not selection.task) or selection.average_repeats):
        guesses["params"] = _params(columns, objective, entries)
    given = {key: it for key, it in options.items() if it is not False}
    return command_line(verb, sources, guesses | given) if guesses else ""


def _some_trials(entries: Entries, selection: Selection) -> Entries:
    entries = entries.keeping(entries.finished)
    if len(entries) and selection.where is not None:
        entries = entries.keeping(truth_of(selection.where, entries))
    if not len(entries):
        raise InputError("no-trials", "there is nothing to guess from")
    # At random, since every second row may be of one method.
    return entries.keeping(
        np.random.default_rng(0).random(len(entries)) * len(entries) < _MOST_ROWS
    )


def _columns(entries: Entries, selection: Selection) -> dict[str, Column]:
    """Those that vary and have no role yet, by the names that a user would type."""
    roles = (selection.method, selection.cost, selection.study, selection.paired)
    taken = [name.text for name in (*roles, *selection.task, *(selection.params or ())) if name]
    columns = {}
    for heading in entries.headings:
        name = short(heading) if _is_among(entries, short(heading), [heading]) else heading
        with suppress(InputError):
            column = entries.column(name, None)
            if _distinct(column) + column.missing.any() > 1 and not _is_among(entries, name, taken):
                columns[name] = column
    return columns


def _is_among(entries: Entries, name: str, others: Sequence[str]) -> bool:
    try:
        return any(entries.is_same_column(Name(name), Name(o)) for o in dict.fromkeys(others))
    except InputError:  # two columns have that name
        return False


def _distinct(column: Column) -> int:
    return len(distinct(column.ranks()[~column.missing]))


def _has(name: str, pattern: str) -> bool:
    words = names.words(re.sub(r"(?i)learning.?rate", "lr", name))
    return any(re.fullmatch(pattern, word) for word in words)


def _place(name: str, patterns: Sequence[str]) -> int:
    return next((at for at, pattern in enumerate(patterns) if _has(name, pattern)), len(patterns))


def _is_label(name: str) -> bool:
    """Of a run or its data, and so neither a method, a setting nor a score."""
    kinds = (names.is_seed, names.is_run, names.is_place, names.is_counter, names.is_data_set)
    is_plain = not names.words(name) and name.isascii()
    is_plain |= name.lower() in ("iteration", "iter", "study", "workload", "direction")
    return is_plain or name[0] == "_" or names.is_step(name) or any(f(name) for f in kinds)


def _method(columns: Mapping[str, Column], rows: int) -> str | None:
    likely = [
        name
        for name, column in columns.items()
        if isinstance(column, Labels)
        and 2 <= _distinct(column) <= min(max(rows / 2, 2), _MOST_METHODS)
        and not (_is_label(name) or _has(name, _RECORDS))
    ]
    return min(
        likely,
        key=lambda name: (columns[name].missing.mean() > 0.5, _place(name, _METHODS)),
        default=None,
    )


def _objective(columns: Mapping[str, Column], methods: Ints, is_final: bool) -> str | None:
    """A validation metric by its name, or for final results a test metric; else the last column
    of many different numbers."""
    splits = (_SPLITS[1], *_SPLITS[::2]) if is_final else _SPLITS
    numeric = [n for n, c in columns.items() if isinstance(c, Numbers) and not _is_label(n)]

    def unlikeliness(name: str) -> tuple[float, ...]:
        way, split = names.higher_is_better(name), _place(name, splits)
        is_named = (way is not None or _has(name, _SCORES)) and not _has(name, _SETTINGS)
        return (
            _has(name, _RECORDS.replace("|best|final", "")),
            not is_named,
            _has(name, _SETTINGS),
            -len(np.unique(methods[~columns[name].missing])),
            columns[name].missing.mean() > 0.5,
            0.5 if split == len(_SPLITS) else split,
            way is False or _has(name, "precision|recall"),
            name.lower() not in ("metric", "score", "objective", "value"),
            0 if is_named else 2 * _distinct(columns[name]) < len(columns[name]),
            0 if is_named else -numeric.index(name),
        )

    return min(numeric, key=unlikeliness, default=None)


def _is_higher(name: str, entries: Entries) -> bool:
    """Where the name does not say, a tuner shows its way by where the later scores lie."""
    if (way := names.higher_is_better(name)) is not None:
        return way
    scores = entries.doubles(Name(name))
    order = entries.recorded(lambda log: np.nan if log.order is None else log.order)
    known = ~np.isnan(scores) & ~np.isnan(order)
    rise = rank_correlation(order[known], scores[known]) if known.sum() > 2 else 0
    if abs(rise) * np.sqrt(known.sum()) > 2:
        return rise > 0
    return _has(name, _SCORES.replace("|objective|value", "")) or bool(
        np.nanmin(scores) >= 0 and np.nanmedian(scores) > 0.5 and np.nanmax(scores) <= 1
    )


def _params(columns: Mapping[str, Column], objective: str, entries: Entries) -> list[str]:
    """An outcome among them would pass repeats off as configurations, so doubt leaves one out."""
    score, params, is_past_score = entries.column(objective, None), [], False
    for name, column in columns.items():
        if _is_among(entries, name, [objective]):
            is_past_score = True
            continue
        if "," in name or _is_label(name) or _has(name, _RECORDS):
            continue
        is_varied = 2 * _distinct(column) > max(len(column), 8)
        if isinstance(column, Labels):
            # Dictionaries have their own columns, and `loss` may hold words or numbers.
            openings = "{0123456789" if names.is_result(name) else "{"
            is_param = not is_varied and not any(text[0] in openings for text in column.names)
        elif _has(name, _SETTINGS):
            is_param = not (names.is_result(name) and is_varied)
        elif names.is_result(name) or _has(name, "|".join([_SCORES, *_SPLITS])):
            is_param = False
        else:
            follows = abs(rank_correlation(column.ranks(), score.ranks())) > _FOLLOWS_SCORE
            counts = np.ptp(column.low) + 1 == _distinct(column) >= len(column) / 2
            is_param = not is_varied or not (is_past_score or follows or counts)
        params += [name] * is_param
    return params
