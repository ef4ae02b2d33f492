"""The semantics spelled out as plainly as possible, and small random inputs to try it on."""

import itertools
import operator
from collections import defaultdict
from fractions import Fraction

import numpy as np
from hypothesis import strategies as st

from modalhpo.analyses.log_options import selection_of
from modalhpo.evidence.samples import Sample
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Labels, Numbers
from modalhpo.logic.selection import Source
from modalhpo.logs.trials import TrialTable

OPERATIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "min": min,
    "max": max,
    "<": operator.lt,
    "<=": operator.le,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
TENTHS = st.integers(0, 5).map(lambda n: Fraction(n, 10))


def trials(methods="JK", most=4):
    """Lists of rows with ties, failures (a score of None), repeated configurations and costs."""

    def rows_of(method):
        row = st.fixed_dictionaries(
            {
                "method": st.just(method),
                "lr": st.integers(1, 3).map(Fraction),
                "score": st.one_of(TENTHS, TENTHS, TENTHS, st.none()),
                "test": st.one_of(TENTHS, TENTHS, TENTHS, st.none()),
                "cost": st.integers(1, 30).map(lambda n: Fraction(n, 10)),
            }
        )
        return st.lists(row, min_size=1, max_size=most)

    return st.tuples(*map(rows_of, methods)).map(lambda lists: [r for rs in lists for r in rs])


def claims(methods="JK"):
    """Claims as text."""
    pair = st.permutations(methods).map(lambda order: order[:2])
    best = st.tuples(st.sampled_from(methods), st.sampled_from(["", "", ".test"]))
    best = best.map(lambda parts: "best({}){}".format(*parts))
    shapes = ["{}", "{} + 0.1", "2 * {} - {}", "({} + {}) / 2", "max({}, {})", "0.3", "{} * {}"]
    term = st.builds(str.format, st.sampled_from(shapes), best, best)
    order = st.sampled_from(["<", "<=", "==", "!=", ">=", ">"])
    margin = st.sampled_from(["", "", " by 0.1", " by -0.2"])
    atom = st.builds("{0[0]} beats {0[1]}{1}".format, pair, margin)
    atom |= st.builds("{} {} {}".format, term, order, term)
    joint = st.sampled_from(["and", "or", "->", "<->"])
    return st.recursive(
        atom,
        lambda c: st.builds("not ({})".format, c) | st.builds("({}) {} ({})".format, c, joint, c),
        max_leaves=4,
    )


def column_of(values):
    if not any(isinstance(value, str) for value in values):
        return Numbers.logged(np.array([np.nan if v is None else float(v) for v in values]))
    names = sorted({value for value in values if value is not None})
    return Labels(np.array([-1 if v is None else names.index(v) for v in values]), tuple(names))


def table_of(rows, maximize=True, params=("lr",), costs=False):
    columns = {name: column_of([row[name] for row in rows]) for name in rows[0]}
    return TrialTable(
        source="rows",
        method=columns["method"],
        objective="score",
        maximize=maximize,
        score=columns["score"],
        params={name: columns[name] for name in params},
        cost=columns["cost"] if costs else None,
        origin=np.zeros(len(rows), dtype=np.int64),
        order=None,
        entry=np.arange(len(rows)),
        column=lambda name, span: columns[name],
        place="row {}".format,
    )


def sample_of(rows, maximize=True):
    """The rows as a log. Those with no score are marked as failed."""
    records = [
        {name: float(v) if isinstance(v, Fraction) else v for name, v in row.items()}
        | {"status": "failed" if row["score"] is None else "done"}
        for row in rows
    ]
    objective = {"maximize" if maximize else "minimize": "score"}
    return Sample.read(
        [Source(records)], selection_of(method="method", params="lr", cost="cost", **objective)
    )


def csv_of(rows):
    def cell(value):
        return "" if value is None else value if isinstance(value, str) else repr(float(value))

    lines = [",".join(rows[0]), *(",".join(map(cell, row.values())) for row in rows)]
    return "\n".join(lines) + "\n"


def groups(rows, count, weights=None, replacement=True, params=("lr",)):
    """Each way to draw one method's trials, with its chance."""
    weights = weights or [1] * len(rows)
    kept = [(row, weight) for row, weight in zip(rows, weights, strict=True) if weight]
    if count is None:
        configurations = defaultdict(list)
        for row, weight in kept:
            configurations[tuple(row[name] for name in params)].append((row, weight))
        draws = itertools.product(*configurations.values())
    elif replacement:
        draws = itertools.product(kept, repeat=count)
    else:
        draws = itertools.combinations(kept, count)
    ways = [([r for r, _ in draw], int(np.prod([w for _, w in draw]))) for draw in draws]
    total = sum(weight for _, weight in ways)
    return [(draw, Fraction(weight, total)) for draw, weight in ways]


def best_trials(drawn, maximize):
    """Each best trial (None if all failed) with its chance, given the result of `groups`."""
    chances, rows = defaultdict(Fraction), {}
    for draw, chance in drawn:
        scores = [row["score"] for row in draw if row["score"] is not None]
        top = (max if maximize else min)(scores, default=None)
        winners = [row for row in draw if row["score"] == top] if scores else [None]
        for row in winners:
            rows[id(row)] = row
            chances[id(row)] += chance / len(winners)
    return [(rows[key], chance) for key, chance in chances.items()]


def satisfies(node, best, maximize):
    """Whether a group with these best trials satisfies the claim; or the value of a term."""

    def of(part):
        return satisfies(part, best, maximize)

    match node:
        case f.Number(value) | f.Truth(value) | f.Text(value):
            return value
        case f.Best(method, column):
            return best[method] and best[method][column or "score"]
        case f.Arithmetic(how, left, right) | f.Compare(how, left, right):
            if of(left) is None or of(right) is None:
                return False if isinstance(node, f.Compare) else None
            return OPERATIONS[how](of(left), of(right))
        case f.Beats(winner, loser, margin):
            if best[winner] is None or best[loser] is None:
                return best[winner] is not None
            lead = best[winner]["score"] - best[loser]["score"]
            return (lead if maximize else -lead) > margin
        case f.Claim(_, body):
            return of(body)
        case f.Not(body):
            return not of(body)
        case f.And(parts):
            return all(map(of, parts))
        case f.Or(parts):
            return any(map(of, parts))
        case f.Implies(left, right):
            return not of(left) or of(right)
        case f.Iff(left, right):
            return of(left) == of(right)
    raise TypeError(node)


def group_law(drawn, maximize=True):
    """Each combination of best trials with its chance. `drawn` maps a method to its `groups`."""
    laws = [best_trials(ways, maximize) for ways in drawn.values()]
    for combination in itertools.product(*laws):
        best = dict(zip(drawn, (row for row, _ in combination), strict=True))
        yield best, np.prod([chance for _, chance in combination])


def chance(claim, drawn, maximize=True):
    law = group_law(drawn, maximize)
    return sum((p for best, p in law if satisfies(claim, best, maximize)), Fraction(0))


def group_cost(drawn):
    ways = (way for ways in drawn.values() for way in ways)
    return sum(chance * sum(row["cost"] for row in draw) for draw, chance in ways)
