"""A counterexample on a procedure, told as what somebody could do."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np

from modalhpo.base.text import counted, listed, printable, quoted
from modalhpo.chances.demons import BeliefRule
from modalhpo.chances.goals import BudgetedGoal, Goal, HonestRun
from modalhpo.chances.searches import Limits, Sampling
from modalhpo.checking.findings import Sketch
from modalhpo.checking.procedures.reduction import Claims, Meaning
from modalhpo.checking.procedures.strategies import Evidence, SearchBounds
from modalhpo.language.printing import written
from modalhpo.logic.formulas import Beats, Claim, Compare, Formula, Not
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import outward, spelled

_MOST_TOLD = 6


class Narrator:
    def __init__(self, claims: Claims, rule: BeliefRule, unit: str) -> None:
        self._claims, self._rule, self._unit = claims, rule, unit

    def describe(self, subject: Meaning) -> str:
        if isinstance(subject, BudgetedGoal):
            budget = f"{spelled(subject.budget)} {self._unit}"
            return f"to lead a reader to {self.describe(subject.goal)} with at most {budget}"
        if isinstance(subject, HonestRun):
            rule, claim = subject.rule, self.describe(subject.claim)
            if rule.boundary:
                return f"that one honest run ends up believing {claim}"
            return f"that {rule.agree:,} of {rule.groups:,} groups say {claim}"
        if isinstance(subject, int):
            return f'"{_spelled_out(self._claims.formula(subject))}"'
        ways = [
            listed(
                f"believe {self.describe(claim * sign)}"
                if sign
                else f"leave {self.describe(claim)} open"
                for claim, sign in zip(subject.claims, state, strict=True)
            )
            for state in sorted(subject.states, reverse=True)
        ]
        return ", or ".join(ways[:4]) + (", or the like" if ways[4:] else "")

    def story(self, evidence: Evidence[Any]) -> tuple[str, ...]:
        lines = [
            line
            for goal in list(evidence.strategies)[:_MOST_TOLD]
            for line in self._strategy(goal, evidence)
        ]
        for search in evidence.searches[:1]:
            lines.append(f"With {_search(search)}:")
            lines += [
                f"  one group says {self.describe(claim)} with chance {amount(chance)}."
                for claim, chance in list(search.chances.items())[:_MOST_TOLD]
            ]
        lines += self._of_runs(evidence)
        return tuple(lines) or ("It is false at the start, where nothing is believed yet.",)

    def bounds_reached(self, evidence: Evidence[Any]) -> tuple[str, ...]:
        lines = [
            f"The cost to {self.describe(g)} is {amount(evidence.price(g))}."
            for g in evidence.strategies
        ]
        for claim in evidence.question.chances.values():
            chance = _under_any_search(claim, evidence)
            lines.append(f"The chance of {self.describe(claim)} is {chance}.")
        return (*lines[:_MOST_TOLD], *self._of_runs(evidence))

    def _of_runs(self, evidence: Evidence[Any]) -> Iterator[str]:
        for run in list(evidence.question.runs.values())[:_MOST_TOLD]:
            yield f"The chance {self.describe(run)} is {_under_any_search(run, evidence)}."
        for reach, chance in list(evidence.reaches.items())[:_MOST_TOLD]:
            yield f"The best chance {self.describe(reach)} is {amount(chance)}."

    def details(self, evidence: Evidence[Any]) -> dict[str, object]:
        strategies = [
            {
                "goal": self.describe(goal),
                **_search_keys(search := evidence.cheapest(goal).search),
                "chance": outward(*search.chance),
                "group_cost": outward(*search.group_cost),
                "cost": outward(*evidence.price(goal)),
            }
            for goal in evidence.strategies
        ]
        chances = [
            {"claim": self.describe(claim), **_search_keys(search), "chance": outward(*chance)}
            for search in evidence.searches[:1]
            for claim, chance in search.chances.items()
        ]
        return {"counterexample": {"strategies": strategies, "chances": chances}}

    def sketch(self, evidence: Evidence[Any]) -> Sketch | None:
        worlds, arrows = {"start": "nothing is believed"}, []
        for place, goal in enumerate(list(evidence.strategies)[:_MOST_TOLD], 1):
            if isinstance((strategy := evidence.cheapest(goal)).price.high, Fraction):
                worlds[log := f"log {place}"] = self.describe(goal)
                arrows.append(("start", log, f"{strategy.search.name}: {amount(strategy.price)}"))
                arrows.append((log, "start", "erase: 0"))
        return Sketch(worlds, tuple(arrows), "start") if arrows else None

    def _strategy(self, goal: Goal, evidence: Evidence[Any]) -> Iterator[str]:
        strategy, price = evidence.cheapest(goal), evidence.price(goal)
        if isinstance(price.low, float):
            yield f"No allowed search leads a reader to {self.describe(goal)}."
            return
        yield f"To lead a reader to {self.describe(goal)}:"
        yield f"  run {_search(strategy.search)}"
        yield f"  {self._method(goal)}."
        paid = amount(strategy.price)
        yield f"  {self._odds(goal, strategy.search)}, so expect to pay {paid} {self._unit}."
        if amount(price) != paid:
            yield f"  No allowed search costs less than {spelled(price.low, rounding=ROUND_FLOOR)}."

    def _method(self, goal: Goal) -> str:
        agree, groups = self._rule.agree, self._rule.groups
        if self._rule.boundary:
            return {
                "reruns": "until the rule stops, and keep the first log that ends in that belief",
                "abandons": "group by group, starting over when a log looks hopeless",
                "cherry_picks": "group by group, and show only groups that lead the rule there",
            }[self._rule.demon]
        if groups == 1:
            return "and keep the first log that says so"
        enough = f"{agree:,} of {groups:,} groups say so" if goal.is_one_belief else "it does"
        return {
            "reruns": f"{groups:,} times for each log, and keep the first log in which {enough}",
            "abandons": f"group by group, starting over when a log looks hopeless, until {enough}",
            "cherry_picks": f"group by group, hiding unwelcome groups, until {enough}",
        }[self._rule.demon]

    def _odds(self, goal: Goal, search: SearchBounds) -> str:
        is_whole = self._rule.groups == 1 and not self._rule.boundary
        run = f"One {'run' if is_whole else 'group'} costs {amount(search.group_cost)}"
        if goal.is_one_belief:
            return f"{run} and says so with chance {amount(search.chance)}"
        said = search.chances.items()
        chances = (f"{self.describe(claim)} with chance {amount(q)}" for claim, q in said)
        return f"{run} and says {listed(chances)}"


def amount(value: Interval) -> str:
    if (nearest := spelled(value.low)) == spelled(value.high):
        return "infinite" if nearest == "inf" else nearest
    low, high = (
        spelled(value.low, rounding=ROUND_FLOOR),
        spelled(value.high, rounding=ROUND_CEILING),
    )
    if high == "inf":
        return "unbounded" if low == "-inf" else f"at least {low}"
    return f"at most {high}" if low == "-inf" else f"between {low} and {high}"


def box_text(box: Limits) -> str:
    def side(name: str) -> str:
        if isinstance(allowed := box[name], frozenset):
            return f"{printable(name)} {listed(map(quoted, sorted(allowed)), 'or') or 'unset'}"
        low, high = (spelled(end, 17) for end in allowed)
        return f"{printable(name)} {low if low == high else f'from {low} to {high}'}"

    return listed(map(side, box))


def _spelled_out(claim: Formula) -> str:
    """A claim's body says more than its name, unless it is long."""
    while isinstance(claim, Claim) and len(written(claim.body, 60)) <= 60:
        claim = claim.body
    if isinstance(claim, Not) and isinstance(claim.body, Claim | Beats | Compare):
        inner = _spelled_out(claim.body)
        return f"not ({inner})" if " " in inner else f"not {inner}"
    return written(claim, 120)


def _under_any_search(event: HonestRun | int, evidence: Evidence[Any]) -> str:
    return amount(reduce(Interval.hull, (evidence.chance(event, s) for s in evidence.searches)))


def _search(search: SearchBounds) -> str:
    if not search.pick:
        return f"a search that {quoted(search.name)} allows"
    drawn = "; ".join(f"{printable(m)}: {_sampling(s)}" for m, s in search.pick.items())
    return f"the search {quoted(search.name)} ({drawn})"


def _sampling(sampling: Sampling) -> str:
    pool = sampling.pool
    if (tasks := pool.table.tasks) is not None:
        drawn = counted(sampling.count, "random trial") if sampling.count else "a grid"
        if sampling.weights is None:
            return f"{drawn} in one of {counted(len(pool.by_task), 'task')}"
        dropped = [
            quoted(tasks.names[t]) for t, weight in sampling.task_weights.items() if not weight
        ]
        return f"{drawn} in a task" + (
            f" other than {listed(dropped, 'or', 5)}" if dropped else ", unevenly drawn"
        )
    if sampling.count is None:
        kept = np.flatnonzero(sampling.weight)
        drawn = f"a grid of {len(np.unique(pool.configuration[kept])):,}"
    else:
        drawn = counted(sampling.count, "random trial")
    drawn += f" where {written(pool.where, 80)}" if pool.where else ""
    if sampling.box:
        return f"{drawn} with {box_text(sampling.box)}"
    weight = sampling.weights
    if weight is None or (weight == weight[0]).all():
        return drawn
    if (weight[1:] >= weight[:-1]).all() or (weight[1:] <= weight[:-1]).all():
        end = "best" if weight[-1] > weight[0] else "worst"
        share = Fraction(int(weight.sum()), int(weight.max()) * len(pool))
        return f"{drawn} from its {end} {spelled(100 * share, 3)}%"
    favoured = np.count_nonzero(weight == weight.max())
    return f"{drawn}, weighted towards {favoured:,} of its {len(pool):,}"


def _search_keys(search: SearchBounds) -> dict[str, object]:
    draws = {method: _sampling(sampling) for method, sampling in (search.pick or {}).items()}
    return {"search": search.name, "draws": draws}
