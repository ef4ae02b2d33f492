"""From sources and a selection to the trial table."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from modalhpo.base.errors import InputError, Span
from modalhpo.base.text import counted, listed, quoted, suggestion, tallied
from modalhpo.logic.arrays import Column, Floats, Labels, Mask, Numbers
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name
from modalhpo.logic.rows import RowSemantics, columns_in
from modalhpo.logic.selection import Selection, Source
from modalhpo.logs import wide
from modalhpo.logs.cells import as_labels, as_text, label_key
from modalhpo.logs.entries import STUDY, Entries
from modalhpo.logs.forks import require_threads
from modalhpo.logs.headings import plain, short
from modalhpo.logs.log import SET_ASIDE, Outcome
from modalhpo.logs.objective import direction_notes, objective_of, step_notes
from modalhpo.logs.sources import read_logs
from modalhpo.logs.trials import LazyColumns, TrialTable

_EMPTY = frozenset({""})


def read_entries(sources: Sequence[Source], selection: Selection) -> tuple[Entries, Selection]:
    """With the selection in terms of those entries, which differs for a wide table."""
    require_threads()
    if not sources:
        raise InputError("no-trials", "no log is given", selection.span)
    columns = () if selection.columns else (selection.objective, selection.method)
    wanted = [name.text for name in columns if name]
    curves = selection.step in ("best", "mean")
    by_column = selection.method is not None and selection.study is None
    logs = read_logs(sources, curves, selection.sheet, wanted, by_column)
    if selection.columns:
        selection = wide.resolved(selection, logs[0].log.frame)
        logs = [replace(named, log=wide.as_long(named.log, selection)) for named in logs]
    return Entries.of(logs), selection


def trials_in(everything: Entries, selection: Selection) -> TrialTable:
    """One row for each trial. Studies, repeats and pairs are gathered in evidence/."""
    sources = dict.fromkeys(part.log.frame.source for part in everything.parts)
    source = listed(sources, most=5) or "the log"
    set_aside: Counter[str] = Counter()
    entries = _trials(everything, set_aside)
    _require_rows(entries, source, set_aside, selection)
    if selection.step == "mean":
        entries = entries.reading_means()
    entries = _filtered(entries, selection, set_aside)
    objective, maximize = objective_of(entries, selection)
    entries = _with_objective(entries, objective, set_aside)
    entries, method = _with_methods(entries, selection, set_aside)
    if selection.step == "best":
        entries = entries.reading_best(objective.text, maximize)
    scores, notes = _scores(entries, objective, selection.failed)
    notes += direction_notes(entries, objective, maximize, scores)
    notes += step_notes(entries, objective, maximize, method, selection.step)
    notes += _spelling_notes(entries, selection.method)
    notes += dict.fromkeys(note for part in entries.parts for note in part.log.notes)
    score, params = Numbers.logged(scores), _params(entries, selection, objective)

    def column(name: str, span: Span | None) -> Column:
        if entries.is_same_column(Name(name, span), objective):
            return score
        is_param = any(entries.is_same_column(Name(name, span), Name(p)) for p in params or ())
        return entries.column(name, span, as_curve=not is_param)

    def param(name: str) -> Column:
        column = Name((params or {})[name])
        if any(part.log.frame.find(*column) in part.log.choices for part in entries.parts):
            return entries.labels(column)
        return entries.column(*column, as_curve=False)

    order = None
    if any(part.log.order is not None for part in entries.parts):
        order = entries.recorded(lambda log: np.nan if log.order is None else log.order)
    return TrialTable(
        source=source,
        method=method,
        objective=objective.text,
        maximize=maximize,
        score=score,
        params=None if params is None else LazyColumns(list(params), param),
        cost=_costs(entries, selection.cost) if selection.cost else None,
        origin=entries.recorded(lambda log: log.origin),
        order=order,
        entry=entries.numbers,
        column=column,
        place=entries.place,
        cost_name=selection.cost.text if selection.cost else None,
        set_aside=dict(sorted((+set_aside).items())),
        notes=tuple(notes),
        columns=tuple(entries.headings),
        formats=tuple(dict.fromkeys(part.log.format for part in entries.parts)),
    )


def truth_of(condition: Formula, entries: Entries) -> Mask:
    return RowSemantics(len(entries), entries.column).truth_of(condition)


def marked_failed(entries: Entries, selection: Selection) -> Mask:
    """By the log, or by the user."""
    failed: Mask = ~entries.finished
    return failed if selection.failed is None else failed | truth_of(selection.failed, entries)


def _trials(everything: Entries, set_aside: Counter[str]) -> Entries:
    parts = []
    for part in everything.parts:
        set_aside.update(part.log.frame.set_aside)
        if isinstance(outcome := part.log.outcome, np.ndarray):
            counts = np.bincount(outcome, minlength=len(Outcome))
            set_aside.update({why: int(counts[code]) for code, why in SET_ASIDE.items()})
            part = replace(part, rows=part.rows[~np.isin(outcome, list(SET_ASIDE))])
        if len(part.rows):
            parts.append(part)
    return Entries(parts)


def _require_rows(
    entries: Entries, source: str, set_aside: Counter[str], selection: Selection
) -> None:
    if not len(entries):
        reasons = tallied(+set_aside)
        hint = f"set aside: {reasons}" if reasons else ""
        raise InputError("no-trials", f"{source} holds no trials", selection.span, hint)


def _filtered(entries: Entries, selection: Selection, set_aside: Counter[str]) -> Entries:
    if selection.where is None:
        return entries
    if selection.step == "best" and selection.objective and selection.maximize is not None:
        entries = entries.reading_best(selection.objective.text, selection.maximize)
    kept = truth_of(selection.where, entries)
    if not kept.any():
        columns = {name.text: entries.column(*name) for name in columns_in(selection.where)}
        hint = "; ".join(
            f"{quoted(name)} holds {listed(map(quoted, column.names), most=10)}"
            for name, column in columns.items()
            if isinstance(column, Labels)
        )
        message = f"the condition holds for none of the {counted(len(entries), 'trial')}"
        raise InputError("no-trials", message, selection.where.span or selection.span, hint)
    set_aside["outside the condition"] += int((~kept).sum())
    return entries.keeping(kept)


def _with_objective(entries: Entries, objective: Name, set_aside: Counter[str]) -> Entries:
    """A tracker holds unrelated experiments too. One whose runs all failed is kept."""
    parts = []
    for part in entries.parts:
        is_one_run = part.log.sparse and part.log.study is None and len(part.log.frame) == 1
        if part.has(objective) or is_one_run or not Entries([part]).finished.any():
            parts.append(part)
        elif part.log.study is not None:
            why = f"in {quoted(part.named.study)}, which logs no {quoted(objective.text)}"
            set_aside[why] += len(part.rows)
        else:
            message = f"{part.log.frame.source} has no column {quoted(objective.text)}"
            hint = suggestion(objective.text, part.log.frame.data.columns)
            raise InputError("unknown-column", message, objective.span, hint)
    return Entries(parts)


def _with_methods(
    entries: Entries, selection: Selection, set_aside: Counter[str]
) -> tuple[Entries, Labels]:
    column = selection.method
    if column is None or all(part.named.method for part in entries.parts):
        by_file = selection.study is not None and plain(selection.study.text) == STUDY
        given = [
            p.named.method or (p.named.file if by_file else p.named.study) for p in entries.parts
        ]
        code_of = {name: code for code, name in enumerate(sorted(set(given)))}
        codes = np.repeat([code_of[name] for name in given], [len(p.rows) for p in entries.parts])
        return entries, Labels(codes, tuple(code_of))
    entries.require(column)
    pieces = [
        pl.repeat(part.named.method, len(part.rows), eager=True)
        if part.named.method
        else as_text(part.cells(column))
        for part in entries.parts
    ]
    method = as_labels(pl.concat(pieces), _EMPTY)
    if not method.missing.any():
        return entries, method
    slips: Mask = method.missing & ~entries.recorded(lambda log: log.sparse)
    if slips.any() or method.missing.all():
        message = f"{entries.place(int(slips.argmax()))}: {quoted(column.text)} names no method"
        hint = f'fill it in, or leave such rows out with the condition `{column.text}` != ""'
        if method.missing.all():
            hint = "it is empty in every row, so choose another column"
        raise InputError("no-method", message, column.span, hint)
    set_aside[f"without a value for {quoted(column.text)}"] += int(method.missing.sum())
    return entries.keeping(~method.missing), method.take(np.flatnonzero(~method.missing))


def _spelling_notes(entries: Entries, column: Name | None) -> list[str]:
    if column is None or any(part.named.method for part in entries.parts):
        return []
    spellings = defaultdict(set)
    for name in entries.text(column).unique():
        spellings[label_key(name)].add(name.strip())
    merged = sorted(sorted(names) for names in spellings.values() if len(names) > 1)
    return [f"{listed(map(quoted, names))} are taken as one method." for names in merged]


def _scores(entries: Entries, objective: Name, failed: Formula | None) -> tuple[Floats, list[str]]:
    """What a failed or pruned trial carries is never read."""
    outcome, finished = entries.outcome, entries.finished
    declared = np.zeros_like(finished) if failed is None else finished & truth_of(failed, entries)
    finished = finished & ~declared
    scores = np.full(len(entries), np.nan)
    if finished.any():
        scores[finished] = entries.keeping(finished).doubles(objective)
        is_tracker = all(part.log.sparse for part in entries.parts)
        if is_tracker and np.isnan(scores).all() and not entries.text(objective).count():
            message = f"none of the {counted(len(entries), 'trial')} logs {quoted(objective.text)}"
            hint = "only runs that are set aside may, such as parents that sum up their children"
            raise InputError("no-objective", message, objective.span, hint)
    reasons = {Outcome.PRUNED: "stopped early", Outcome.INFEASIBLE: "broke a constraint"}
    counts = {why: int((outcome == code).sum()) for code, why in reasons.items()}
    counts["meet the condition for a failure"] = int(declared.sum())
    return scores, [
        f"Counted as failed, whatever their scores: {counted(count, 'trial')} that {why}."
        for why, count in counts.items()
        if count
    ]


def _params(entries: Entries, selection: Selection, objective: Name) -> dict[str, str] | None:
    """For each parameter's name, the name of its column."""
    if selection.params is not None:
        for name in selection.params:
            entries.require(name)
            if entries.is_same_column(name, objective):
                message = f"{quoted(name.text)} is the objective, so it is no parameter"
                raise InputError("bad-params", message, name.span)
        return {name.text: name.text for name in selection.params}
    if any(part.log.params is None for part in entries.parts):
        return None
    roles = (selection.method, selection.study, selection.paired, *selection.task, objective)
    spellings = {plain(h): h for part in entries.parts for h in part.log.params or ()}
    return {
        short(heading): heading
        for heading in sorted(spellings.values())
        if not any(entries.is_same_column(name, Name(heading)) for name in roles if name)
    }


def _costs(entries: Entries, name: Name) -> Numbers:
    costs = entries.doubles(name)
    if (bad := ~(np.isfinite(costs) & (costs >= 0))).any():
        row = int(bad.argmax())
        found = "missing" if np.isnan(costs[row]) else f"{costs[row]:g}"
        message = f"{entries.place(row)}: the cost {quoted(name.text)} is {found}"
        hint = "every trial, even a failed one, needs a finite cost of 0 or more"
        raise InputError("bad-cost", message, name.span, hint)
    return Numbers.logged(costs)
