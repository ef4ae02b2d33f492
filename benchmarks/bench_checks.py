"""Theories over logs, and each demon's exact cost beside stormpy on the same game."""

import importlib.util
from fractions import Fraction
from pathlib import Path

import numpy as np

import modalhpo
from benchmarks import measure
from benchmarks.measure import Row, Timing, call, patiently
from modalhpo.chances import demons
from modalhpo.chances.precision import Precision
from modalhpo.logic.intervals import Interval

CASES = Path(__file__).parents[1] / "tests" / "cases"
CHANCE = Fraction(5, 9)
PATIENCE = 60
DEFENCE = """
claim p
search s = 3 trials with ratio 2
procedure it {{ choose s  believe {} of {}  demon {} }}
check c on it: defended(p, 1000)
"""


def our_cost(rule):
    demons._by_formula.cache_clear()
    demons._by_sweeps.cache_clear()
    low, high = demons.groups_to_believe(rule, Interval.point(CHANCE), Precision(64, 10**9))
    if low != high:
        raise AssertionError(f"the cost for {rule} is not exact")
    return low


def game(rule):
    """The states are (wins, losses), and the first is the start."""
    states = [(w, n - w) for n in range(rule.groups + 1) for w in range(n + 1)]
    number = {state: place for place, state in enumerate(states)}
    win, loss = CHANCE.numerator, CHANCE.denominator - CHANCE.numerator
    outcomes, action = [], 0
    for here, (wins, losses) in enumerate(states):
        moves = []
        if wins + losses < rule.groups:
            moves.append((1, [(number[wins, losses + 1], loss), (number[wins + 1, losses], win)]))
        if wins + losses == rule.groups or (here and rule.demon == "abandons"):
            moves.append((0, [(0, 1)]))
        if rule.demon == "cherry_picks" and losses:
            moves.append((0, [(number[wins, losses - 1], 1)]))
        for cost, targets in moves:
            outcomes += [(here, action, target, weight, cost) for target, weight in targets]
            action += 1
    goal = np.array([w >= rule.agree and w + n == rule.groups for w, n in states])
    keys = ("world", "action", "target", "weight", "cost")
    return len(states), goal, dict(zip(keys, np.array(outcomes).T, strict=True))


def storm_cost(rule):
    from benchmarks import storm

    arrays = game(rule)
    return call(lambda: storm.least_costs(storm.exact_model(*arrays), [0])[0], repeats=1)


def exact_cost(rule):
    job = f"exact cost, `{rule.demon}`, {rule.agree:,} of {rule.groups:,} groups"
    ours = call(lambda: our_cost(rule), repeats=3 if rule.groups <= 200 else 1)
    if rule.groups > 200:
        return Row(job, ours)
    if importlib.util.find_spec("stormpy") is None:
        return Row(job, ours, note="stormpy is not installed")
    theirs = patiently(PATIENCE, storm_cost, rule)
    if theirs is None:
        note = "the peer was stopped: the ratio is a lower bound"
        return Row(job, ours, "stormpy, exact", Timing(PATIENCE, None), note)
    if theirs.answer != ours.answer:
        raise AssertionError(f"{job}: the costs differ")
    return Row(job, ours, "stormpy, exact", theirs)


def rows(scratch, data):
    yield Row("`demo`, whole process", measure.modalhpo("demo"))
    if data:
        theory, log = CASES / "figure1.mhpo", data / "cooper2021" / "vgg16_grid.csv"
        whole = measure.modalhpo("check", theory, "--data", f"vgg={log}")
        yield Row("`check` of figure1.mhpo, whole process", whole)
        timing = call(lambda: modalhpo.check(theory, data={"vgg": log}))
        yield Row("`check()` of figure1.mhpo", timing)
    for design in [(1900, 2000, "reruns"), (190, 200, "abandons"), (120, 200, "abandons")]:
        (scratch / "defence.mhpo").write_text(DEFENCE.format(*design))
        job = "`check` of `believe {} of {} demon {}`, whole process".format(*design)
        status = 0 if design[0] != 120 else 1
        yield Row(job, measure.modalhpo("check", scratch / "defence.mhpo", status=status))
    options = ["--trials", "3", "--ratio", "2", "--budget", "1e6"]
    yield Row("`plan`, whole process", measure.modalhpo("plan", *options))
    options = "--trials 4 --ratio 1.1 --budget 1e5 --chance 0.65 --power 0.9 --demon abandons"
    yield Row(f"`plan {options}`, whole process", measure.modalhpo("plan", *options.split()))
    for groups in (20, 200, 2000):
        for demon in ("reruns", "abandons", "cherry_picks"):
            yield exact_cost(demons.BeliefRule(groups * 7 // 10, groups, demon))
