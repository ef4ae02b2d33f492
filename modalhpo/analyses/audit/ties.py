"""The models that tie on the objective, and the lead against the test set's own noise."""

from fractions import Fraction

import numpy as np

from modalhpo.analyses.audit.contest import Contest
from modalhpo.analyses.audit.facts import Holdout, Tied, TiedModel, Ties
from modalhpo.analyses.audit.question import Question
from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.chances.searches import Pool
from modalhpo.evidence.samples import Sample
from modalhpo.evidence.surprise import rise_together
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Ints, Numbers
from modalhpo.logic.formulas import Formula
from modalhpo.logic.holdout import adaptive_error, fixed_error
from modalhpo.logic.numbers import calculate, spelled
from modalhpo.logic.rows import as_numbers
from modalhpo.logs.trials import TrialTable


def compared(table: TrialTable, question: Question) -> Numbers:
    """The column on which the methods are compared."""
    name = question.report_on
    return table.score if name is None else as_numbers(table.column(name, None), None)


def tie_condition(pool: Pool, tolerance: Fraction) -> Formula | None:
    """True of the trials within the tolerance of the best. None if all failed."""
    table = pool.table
    if (best := table.score.at(pool.rows[-1])) is None:
        return None
    limit = f.Number(calculate("-" if table.maximize else "+", best, tolerance))
    return f.Compare(">=" if table.maximize else "<=", f.Variable(table.objective), limit)


def tied(pool: Pool, question: Question, tolerance: Fraction) -> Tied | None:
    if (condition := tie_condition(pool, tolerance)) is None:
        return None
    rows, column = pool.table.satisfying(condition, pool.rows), compared(pool.table, question)
    ranks = (column.take(rows) if question.higher else -column.take(rows)).ranks()
    worst, best = (_model(pool.table, rows[ranks == r], column) for r in (ranks.min(), ranks.max()))
    return Tied(len(rows), worst, best)


def ties_of(contest: Contest) -> Ties | None:
    question = contest.question
    if question.report_on is None:
        return None
    ours, theirs = (
        tied(p, question, question.tie_tolerance) for p in (contest.leader, contest.other)
    )
    if not (ours and theirs):
        return None
    worst, best = ours.worst.value, theirs.best.value
    if worst is None or best is None or theirs.worst.value is None:
        return Ties(False, ours, theirs)
    more, less = (worst, best) if question.higher else (best, worst)
    return Ties(more > calculate("+", less, contest.margin), ours, theirs)


def _model(table: TrialTable, rows: Ints, column: Numbers) -> TiedModel:
    """Among equals, the choice goes by the settings and not by the place in the log."""
    row = int(rows[table.configuration[rows].argmin()])
    values = ((name, param.at(row)) for name, param in (table.params or {}).items())
    return TiedModel(row, column.at(row), {name: v for name, v in values if v is not None})


def is_opposed(pool: Pool, question: Question) -> bool:
    """Whether the reported column gets worse as the objective gets better."""
    column = compared(pool.table, question).take(pool.rows)
    worse, better = (-column if question.higher else column).ranks(), pool.table.rank[pool.rows]
    known = (worse > 0) & (better > 0)
    return bool(known.any()) and rise_together(better[known], worse[known]) < 0.025


def require_unit_range(table: TrialTable, question: Question) -> None:
    column = compared(table, question)
    if (outside := (column.low < 0) | (column.high > 1)).any():
        row = int(np.argmax(outside))
        name = quoted(question.report_on or table.objective)
        message = f"{table.place(row)}: {name} is {spelled(column.at(row) or 0.0)}"
        hint = "--test-size bounds the error of a metric from 0 to 1; divide a percentage by 100"
        raise InputError("bad-option", message, hint=hint)


def _queries(sample: Sample, question: Question) -> tuple[int, bool]:
    """How many scores the test set gave, and whether any trial was chosen in the light of them."""
    table = sample.table
    drawn = (sample.draws(Pool(table, name, table.rows_of(name))) for name in table.method.names)
    adaptive = table.studied is not None or any(d.independent < d.logged for d in drawn)
    return len(sample.trials), adaptive and question.report_on is None


def holdout(contest: Contest) -> Holdout | None:
    question = contest.question
    if (test_size := question.test_size) is None:
        return None
    queries, adaptive = _queries(contest.sample, question)
    bound = adaptive_error if adaptive else fixed_error
    error = bound(test_size, queries, 1 - 1 / question.budget)
    ties = {p.method: tied(p, question, Fraction(0)) for p in (contest.leader, contest.other)}
    for (name, ours), theirs in zip(ties.items(), reversed(ties.values()), strict=True):
        if ours and theirs and ours.worst.value is not None and theirs.best.value is not None:
            lead = Fraction(ours.worst.value - theirs.best.value) * (1 if question.higher else -1)
            if lead > 0:
                clears = lead > contest.margin + 2 * error
                return Holdout(name, lead, queries, adaptive, error, clears)
    return Holdout(None, Fraction(0), queries, adaptive, error, False)
