"""A procedure as the literal game that the demon plays, solved state by state."""

import itertools
import math
from collections import defaultdict
from fractions import Fraction

from flint import fmpq, fmpq_mat

from modalhpo.logic import formulas as f
from tests.reference import OPERATIONS

START = "start"


def game(searches, groups, demon):
    """Each state's actions, as (cost, {next state: chance}).

    A search is (cost of a group, {outcome: chance}). A finished log is ("log", outcomes).
    """
    actions = defaultdict(list)
    for place, (cost, law) in enumerate(searches):
        actions[START].append((0, {(place, ()): 1}))
        pending = [()]
        while pending:
            drawn = pending.pop()
            moves, onward = actions[place, drawn], defaultdict(Fraction)
            if moves:
                continue
            if demon == "cherry_picks" or len(drawn) < groups:
                for outcome, chance in law.items():
                    # A log holds R groups, so nobody needs to keep more than R alike.
                    kept = (*drawn, outcome) if drawn.count(outcome) < groups else drawn
                    onward[place, tuple(sorted(kept))] += chance
                moves.append((cost, onward))
                pending += [kept for (_, kept), chance in onward.items() if chance]
            for log in sorted(set(itertools.combinations(drawn, groups))):
                moves.append((0, {("log", log): 1}))
                actions["log", log] = [(0, {START: 1})]
            if demon != "reruns":
                moves.append((0, {START: 1}))
    return {
        state: [(cost, {s: p for s, p in law.items() if p}) for cost, law in moves]
        for state, moves in actions.items()
    }


def least_costs(actions, goals):
    """Policy iteration, from a policy that is sure to finish."""
    sure = set(actions)
    while True:
        policy, reached = {}, set(goals)
        size = None
        while size != (size := len(reached)):
            for state in sure - reached:
                for cost, law in actions[state]:
                    if set(law) <= sure and set(law) & reached and state not in reached:
                        policy[state] = cost, law
                        reached.add(state)
        if reached == sure:
            break
        sure = reached
    while True:
        values = dict.fromkeys(actions, math.inf) | dict.fromkeys(goals, 0) | _values_of(policy)

        def value(action, values=values):
            return action[0] + sum(p * values[state] for state, p in action[1].items())

        best = {state: min(actions[state], key=value) for state in policy}
        better = {state: move for state, move in best.items() if value(move) < values[state]}
        if not better:
            return values
        policy |= better


def _values_of(policy):
    def rational(x):
        return fmpq(*Fraction(x).as_integer_ratio())

    if not policy:
        return {}
    rows = [[rational((s == t) - law.get(t, 0)) for t in policy] for s, (_, law) in policy.items()]
    solved = fmpq_mat(rows).solve(fmpq_mat([[rational(cost)] for cost, _ in policy.values()]))
    return {s: Fraction(int(x.p), int(x.q)) for s, x in zip(policy, solved.entries(), strict=True)}


def at_start(node, actions, agree, says):
    """A formula's truth or a term's value. `says(claim, outcome)` judges one group."""
    worlds = [state for state in actions if state == START or state[0] == "log"]

    def everywhere(node):
        match node:
            case f.Number(value) | f.Truth(value):
                return dict.fromkeys(worlds, value)
            case f.Believes(claim):
                return {
                    w: w != START and sum(says(claim, o) for o in w[1]) >= agree for w in worlds
                }
            case f.Cost(body):
                return least_costs(actions, {w for w, true in everywhere(body).items() if true})
            case f.Within(budget, body):
                return everywhere(f.Compare("<=", f.Cost(body), budget))
        parts = [everywhere(part) for part in f.children(node)]
        return {w: _combined(node, [part[w] for part in parts]) for w in worlds}

    return everywhere(node)[START]


def _combined(node, parts):
    match node:
        case f.Arithmetic(how) | f.Compare(how):
            return OPERATIONS[how](*parts)
        case f.Not():
            return not parts[0]
        case f.Implies():
            return not parts[0] or parts[1]
    return {f.And: all, f.Or: any}[type(node)](parts)
