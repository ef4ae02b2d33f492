"""Stopping rules, and hard budgets beside stormpy's cost-bounded reachability. Both sides build
their model inside the timed call."""

import importlib.util
from fractions import Fraction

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


def rows(scratch, data):
    for groups in (100, 1_000):
        yield from rule(scratch, groups)
    for demon in ("reruns", "abandons", "cherry_picks"):
        yield from rule(scratch, 1_000, demon)
    for demon in ("reruns", "abandons"):
        yield from (reach(demon, 200, draws) for draws in (200, 1_000))
