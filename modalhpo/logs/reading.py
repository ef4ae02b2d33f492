"""From sources and a selection to the trial table."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError, Span
from modalhpo.base.text import counted, listed, quoted, suggestion, tallied
from modalhpo.logic.arrays import Column, Floats, Ints, Labels, Mask, Numbers
from modalhpo.logic.formulas import Atom, Variable, walk
from modalhpo.logic.names import Name
from modalhpo.logic.rows import RowSemantics
from modalhpo.logic.selection import Selection, Source
from modalhpo.logs.averaging import averaged, best_of_each_study
from modalhpo.logs.cells import as_labels, as_text
from modalhpo.logs.headings import plain, short
from modalhpo.logs.likeness import likeness_notes
from modalhpo.logs.log import SET_ASIDE, Outcome
from modalhpo.logs.objective import direction_notes, objective_of, step_notes
from modalhpo.logs.pool import STUDY, Part, Pool
from modalhpo.logs.sources import NamedLog, read_logs
from modalhpo.logs.trials import LazyColumns, TrialTable

_SEEDS = frozenset({"seed", "random_seed", "random_state"})
_EMPTY = frozenset({""})


def read_trials(sources: Sequence[Source], selection: Selection) -> TrialTable:
    if not sources:
        raise InputError("no-trials", "no log is given", selection.span)
    logs = read_logs(sources, curves=selection.step == "best")
    source = listed(dict.fromkeys(named.log.frame.source for named in logs), most=5) or "the log"
    set_aside: Counter[str] = Counter()
    pool = _trials(logs, set_aside)
    _require_rows(pool, source, set_aside, selection)
    pool = _filtered(pool, selection, set_aside)
    objective, maximize = objective_of(pool, selection)
    pool = _with_objective(pool, objective, set_aside)
    pool, method = _with_methods(pool, selection, set_aside)
    if selection.step == "best":
        pool = pool.reading_best(objective.text, maximize)
    scores, notes = _scores(pool, objective)
    notes += direction_notes(pool, objective, maximize, scores)
    notes += step_notes(pool, objective, maximize, method, selection.step == "best")
    named = [selection.method, selection.study, *(selection.params or ()), *_names_in(selection)]
    notes += likeness_notes(pool, method, selection, [name for name in named if name])
    notes += _spelling_notes(pool, selection.method)
    notes += dict.fromkeys(note for part in pool.parts for note in part.log.notes)
    table = _table(pool, selection, source, method, objective, maximize, scores, set_aside, notes)
    if selection.study:
        table = best_of_each_study(table, _studies(pool, selection.study), lambda: _contents(pool))
    if selection.average_repeats:
        if table.params is None:
            message = "repeats cannot be averaged without knowing the parameters"
            raise InputError("no-params", message, selection.span, "list them after `params`")
        table = averaged(table)
    return table


def _table(
    pool: Pool,
    selection: Selection,
    source: str,
    method: Labels,
    objective: Name,
    maximize: bool,
    scores: Floats,
    set_aside: Counter[str],
    notes: list[str],
) -> TrialTable:
    score, params = Numbers.logged(scores), _params(pool, selection, objective)

    def column(name: str, span: Span | None) -> Column:
        if pool.is_same_column(Name(name, span), objective):
            return score
        is_param = any(pool.is_same_column(Name(name, span), Name(p)) for p in params or ())
        return pool.column(name, span, as_curve=not is_param)

    def param(name: str) -> Column:
        return pool.column((params or {})[name], None, as_curve=False)

    order = None
    if any(part.log.order is not None for part in pool.parts):
        order = pool.recorded(lambda log: np.nan if log.order is None else log.order)
    return TrialTable(
        source=source,
        method=method,
        objective=objective.text,
        maximize=maximize,
        score=score,
        params=None if params is None else LazyColumns(list(params), param),
        cost=_costs(pool, selection.cost) if selection.cost else None,
        origin=pool.recorded(lambda log: log.origin),
        order=order,
        column=column,
        place=pool.place,
        cost_name=selection.cost.text if selection.cost else None,
        set_aside=dict(sorted((+set_aside).items())),
        notes=tuple(notes),
        columns=tuple(pool.headings),
        formats=tuple(dict.fromkeys(part.log.format for part in pool.parts)),
    )


def _trials(logs: Sequence[NamedLog], set_aside: Counter[str]) -> Pool:
    parts = []
    for named in logs:
        set_aside.update(named.log.frame.set_aside)
        rows = np.arange(len(named.log.frame))
        if isinstance(outcome := named.log.outcome, np.ndarray):
            counts = np.bincount(outcome, minlength=len(Outcome))
            set_aside.update({why: int(counts[code]) for code, why in SET_ASIDE.items()})
            rows = rows[~np.isin(outcome, list(SET_ASIDE))]
        if len(rows):
            parts.append(Part(named, rows))
    return Pool(parts)


def _require_rows(pool: Pool, source: str, set_aside: Counter[str], selection: Selection) -> None:
    if not len(pool):
        reasons = tallied(+set_aside)
        hint = f"set aside: {reasons}" if reasons else ""
        raise InputError("no-trials", f"{source} holds no trials", selection.span, hint)


def _filtered(pool: Pool, selection: Selection, set_aside: Counter[str]) -> Pool:
    if selection.where is None:
        return pool
    if selection.step == "best" and selection.objective and selection.maximize is not None:
        pool = pool.reading_best(selection.objective.text, selection.maximize)
    kept = RowSemantics(len(pool), pool.column).truth_of(selection.where)
    if not kept.any():
        columns = {name.text: pool.column(*name) for name in _names_in(selection)}
        hint = "; ".join(
            f"{quoted(name)} holds {listed(map(quoted, column.names), most=10)}"
            for name, column in columns.items()
            if isinstance(column, Labels)
        )
        message = f"the condition holds for none of the {counted(len(pool), 'trial')}"
        raise InputError("no-trials", message, selection.where.span or selection.span, hint)
    set_aside["outside the condition"] += int((~kept).sum())
    return pool.keeping(kept)


def _names_in(selection: Selection) -> list[Name]:
    nodes = walk(selection.where) if selection.where else ()
    return [Name(node.name, node.span) for node in nodes if isinstance(node, Variable | Atom)]


def _with_objective(pool: Pool, objective: Name, set_aside: Counter[str]) -> Pool:
    """A tracker holds unrelated experiments too. One whose runs all failed is kept."""
    parts = []
    for part in pool.parts:
        outcome = Pool([part]).recorded(lambda log: log.outcome)
        if part.has(objective) or not (outcome == Outcome.FINISHED).any():
            parts.append(part)
        elif part.log.study is not None:
            why = f"in {quoted(part.named.study)}, which logs no {quoted(objective.text)}"
            set_aside[why] += len(part.rows)
        else:
            message = f"{part.log.frame.source} has no column {quoted(objective.text)}"
            hint = suggestion(objective.text, part.log.frame.data.columns)
            raise InputError("unknown-column", message, objective.span, hint)
    return Pool(parts)


def _with_methods(pool: Pool, selection: Selection, set_aside: Counter[str]) -> tuple[Pool, Labels]:
    column = selection.method
    if column is None or all(part.named.method for part in pool.parts):
        by_file = selection.study is not None and plain(selection.study.text) == STUDY
        given = [p.named.method or (p.named.file if by_file else p.named.study) for p in pool.parts]
        code_of = {name: code for code, name in enumerate(sorted(set(given)))}
        codes = np.repeat([code_of[name] for name in given], [len(p.rows) for p in pool.parts])
        return pool, Labels(codes, tuple(code_of))
    pool.require(column)
    pieces = [
        pl.repeat(part.named.method, len(part.rows), eager=True)
        if part.named.method
        else as_text(part.cells(column))
        for part in pool.parts
    ]
    method = as_labels(pl.concat(pieces), _EMPTY)
    if not method.missing.any():
        return pool, method
    slips: Mask = method.missing & ~pool.recorded(lambda log: log.sparse)
    if slips.any() or method.missing.all():
        message = f"{pool.place(int(slips.argmax()))}: {quoted(column.text)} names no method"
        hint = f'fill it in, or leave such rows out with the condition `{column.text}` != ""'
        raise InputError("no-method", message, column.span, hint)
    set_aside[f"without a value for {quoted(column.text)}"] += int(method.missing.sum())
    return pool.keeping(~method.missing), method.take(np.flatnonzero(~method.missing))


def _spelling_notes(pool: Pool, column: Name | None) -> list[str]:
    if column is None or any(part.named.method for part in pool.parts):
        return []
    spellings = defaultdict(set)
    for name in pool.text(column).unique():
        spellings[name.strip().casefold()].add(name.strip())
    merged = sorted(sorted(names) for names in spellings.values() if len(names) > 1)
    return [f"{listed(map(quoted, names))} are taken as one method." for names in merged]


def _scores(pool: Pool, objective: Name) -> tuple[Floats, list[str]]:
    """What a failed or pruned trial carries is never read."""
    outcome = pool.recorded(lambda log: log.outcome)
    finished = outcome == Outcome.FINISHED
    scores = np.full(len(pool), np.nan)
    if finished.any():
        scores[finished] = pool.keeping(finished).doubles(objective)
        is_tracker = all(part.log.sparse for part in pool.parts)
        if is_tracker and np.isnan(scores).all() and not pool.text(objective).count():
            message = f"none of the {counted(len(pool), 'trial')} logs {quoted(objective.text)}"
            hint = "only runs that are set aside may, such as parents that sum up their children"
            raise InputError("no-objective", message, objective.span, hint)
    reasons = {Outcome.PRUNED: "stopped early", Outcome.INFEASIBLE: "broke a constraint"}
    counts = {why: int((outcome == code).sum()) for code, why in reasons.items()}
    return scores, [
        f"Counted as failed, whatever their scores: {counted(count, 'trial')} that {why}."
        for why, count in counts.items()
        if count
    ]


def _params(pool: Pool, selection: Selection, objective: Name) -> dict[str, str] | None:
    """For each parameter's name, the name of its column."""
    if selection.params is not None:
        for name in selection.params:
            pool.require(name)
            if pool.is_same_column(name, objective):
                message = f"{quoted(name.text)} is the objective, so it is no parameter"
                raise InputError("bad-params", message, name.span)
        return {name.text: name.text for name in selection.params}
    if any(part.log.params is None for part in pool.parts):
        return None
    taken = [name for name in (selection.method, selection.study, objective) if name]
    spellings = {plain(h): h for part in pool.parts for h in part.log.params or ()}
    # A seed repeats a configuration. As a parameter, it would pass repeats off as new ones.
    return {
        short(heading): heading
        for heading in sorted(spellings.values())
        if plain(short(heading)) not in _SEEDS
        and not any(pool.is_same_column(name, Name(heading)) for name in taken)
    }


def _costs(pool: Pool, name: Name) -> Numbers:
    costs = pool.doubles(name)
    if (bad := ~(np.isfinite(costs) & (costs >= 0))).any():
        row = int(bad.argmax())
        found = "missing" if np.isnan(costs[row]) else f"{costs[row]:g}"
        message = f"{pool.place(row)}: the cost {quoted(name.text)} is {found}"
        hint = "every trial, even a failed one, needs a finite cost of 0 or more"
        raise InputError("bad-cost", message, name.span, hint)
    return Numbers.logged(costs)


def _studies(pool: Pool, name: Name) -> Labels:
    studies = as_labels(pool.text(name), _EMPTY)
    if studies.missing.any():
        message = f"{pool.place(int(studies.missing.argmax()))}: {quoted(name.text)} names no study"
        raise InputError("no-study", message, name.span)
    return studies


def _contents(pool: Pool) -> Ints:
    """A number for each row that depends on its cells alone."""
    hashes = [part.log.frame.data[part.rows].hash_rows().to_numpy() for part in pool.parts]
    return np.concatenate(hashes).astype(np.int64)
