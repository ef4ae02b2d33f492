"""Stopping rules, and hard budgets beside stormpy's cost-bounded reachability. Both sides build
their model inside the timed call."""

import importlib.util
from fractions import Fraction

import numpy as np

import modalhpo
from benchmarks import measure
from benchmarks.measure import Row, call
from modalhpo.chances import budgets
from modalhpo.chances.boundaries import Boundary
from modalhpo.chances.demons import BeliefRule
from modalhpo.chances.goals import BudgetedGoal, Goal
from modalhpo.chances.precision import Precision
from modalhpo.logic.intervals import Interval

HAS_STORM = importlib.util.find_spec("stormpy") is not None
THEORY = """
claim p
search similar = 2 trials with ratio {ratio}
procedure careful {{
  choose similar
  believe {only} when wins >= 8 and tail(groups, wins, 1/2) <= 0.2% within {groups}
  demon {demon}
}}
check c on careful: {formula}
"""
BOXES = """
table runs = "timed.csv" {{ method method  maximize score  params lr, decay  cost seconds }}
search s from runs {{ J, K: random 2 in any box keeping 80% }}
procedure careful {{
  choose s
  believe when wins >= 8 and tail(groups, wins, 1/2) <= 0.2% within {groups}
  demon abandons
}}
check c on careful: defended(J beats K, 500000)
"""
LEVEL = "chance(p) <= 1/2 -> chance(B p) < 5%"


def rule(scratch, groups, demon=None):
    path = scratch / "rule.mhpo"
    parts = {"ratio": 1.01, "only": "", "demon": demon, "formula": "defended(p, 15)"}
    job = f"a defence by a stopping rule of {groups:,} groups, `{demon}`"
    if demon is None:
        parts = {"ratio": 1, "only": "only", "demon": "reruns", "formula": LEVEL}
        job = f"the level of a stopping rule of {groups:,} groups on every task"
    path.write_text(THEORY.format(groups=groups, **parts))
    yield Row(f"{job}, whole process", measure.modalhpo("check", path))
    if demon is None:
        yield Row(f"{job}, `check()`", call(lambda: modalhpo.check(path)))


def leads(wins, losses):
    return (wins > losses) & ((wins - losses) ** 2 >= 9 * (wins + losses))


def reach(demon, groups, draws):
    def ours():
        rule = BeliefRule.stopping(Boundary.of(leads, groups, only=False), demon)
        offers = [budgets.CostAndChance(Fraction(1), Interval.point(Fraction(1, 2)))]
        gamble = BudgetedGoal(Goal.believe(2), Fraction(draws), rule)
        return budgets.best_chance(gamble, offers, offers, Precision(64, 2_000))

    job = f"`reach`, `{demon}`, a rule of {groups} groups and a budget of {draws:,}"
    timing = call(ours)
    if not HAS_STORM:
        return Row(job, timing, note="stormpy is not installed")
    from benchmarks import storm

    theirs = call(lambda: storm.within_budget(leads, groups, demon == "abandons", draws), 1)
    if not timing.answer.low - 1e-6 <= theirs.answer <= timing.answer.high + 1e-6:
        raise AssertionError(f"{job}: the chances differ")
    return Row(job, timing, "stormpy", theirs)


def boxes_with_costs(scratch, groups):
    random = np.random.default_rng(0)
    lines = ["method,lr,decay,score,seconds"]
    for method, lead in (("J", 0.6), ("K", 0)):
        for lr, decay, noise, seconds in random.random((2_000, 4)):
            score = lead - 2 * (lr - 0.5) ** 2 + 3 * noise
            lines.append(f"{method},{lr:.5f},{decay:.5f},{score:.5f},{5 + 25 * seconds:.1f}")
    (scratch / "timed.csv").write_text("\n".join(lines))
    (path := scratch / "timed.mhpo").write_text(BOXES.format(groups=groups))
    job = f"a defence by a stopping rule of {groups:,} groups, `abandons`, in any box, with costs"
    return Row(f"{job}, whole process", measure.modalhpo("check", path))


def rows(scratch, data):
    for groups in (100, 1_000):
        yield from rule(scratch, groups)
    for demon in ("reruns", "abandons", "cherry_picks"):
        yield from rule(scratch, 1_000, demon)
    yield boxes_with_costs(scratch, 1_000)
    for demon in ("reruns", "abandons"):
        yield from (reach(demon, 200, draws) for draws in (200, 1_000))
