"""Verdicts on procedures: state the obligation, let Z3 decide, replay, and refine."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING

from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, printable, quoted, tallied
from modalhpo.chances.boxes.frontier import cost_range
from modalhpo.chances.demons import Rule
from modalhpo.chances.goals import Goal, groups_to_reach
from modalhpo.chances.precision import Precision
from modalhpo.chances.searches import SearchFamily, group_cost
from modalhpo.checking.findings import Bounds, Finding
from modalhpo.checking.misspellings import misspellings
from modalhpo.checking.procedures import forms
from modalhpo.checking.procedures.bindings import Bindings
from modalhpo.checking.procedures.caveats import doubts_of, sample_notes
from modalhpo.checking.procedures.ratios import Task, Tasks
from modalhpo.checking.procedures.reduction import E, PriceQuestion, reduced_formula, reduced_term
from modalhpo.checking.procedures.samples import certified, sample_evidence
from modalhpo.checking.procedures.stories import Narrator
from modalhpo.checking.procedures.strategies import EFFORTS, Evidence, SearchChances, Strategy
from modalhpo.checking.procedures.tables import TableEvidence
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.new_tasks import NewTasks
from modalhpo.language.theory import (
    Check,
    Data,
    DataSearch,
    Procedure,
    RatioSearch,
    Show,
    Stopping,
    Verdict,
)
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Column
from modalhpo.logic.formulas import Formula
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Exact, Order, spelled
from modalhpo.solver.deciding import decide
from modalhpo.solver.obligation import Obligation

if TYPE_CHECKING:
    from modalhpo.checking.procedures.stopping import Certifier

MOST_REFINEMENTS = 60


class _ProcedureJudge(ABC):
    def __init__(self, procedure: Procedure, bindings: Bindings, names: Collection[str]) -> None:
        self._procedure, self._bindings, self._names = procedure, bindings, names
        self._unit = "trials"
        if isinstance(procedure.belief, Stopping):
            _ = self._rule  # a rule that contradicts itself is a mistake in the theory

    @cached_property
    def _rule(self) -> Rule:
        belief, demon = self._procedure.belief, self._procedure.demon
        if not isinstance(belief, Stopping):
            return Rule.of(belief, demon)
        from modalhpo.checking.procedures.tallies import boundary_of  # it loads all of worlds/

        return Rule.stopping(boundary_of(belief), demon)

    @cached_property
    def _narrator(self) -> Narrator:
        return Narrator(self._bindings.claims, self._rule, self._unit)

    def _certificate(
        self,
        question: PriceQuestion[Formula],
        stated: Callable[[], Obligation],
        derive: Callable[[Certifier], Obligation],
    ) -> Callable[[], Obligation]:
        """The obligation that Z3 met; or, for a stopping rule, one that is derived from inputs."""
        if not isinstance(belief := self._procedure.belief, Stopping):
            return stated

        def derived() -> Obligation:
            from modalhpo.checking.procedures.stopping import Certifier

            return derive(Certifier(question, belief, self._rule, self._narrator.describe))

        return derived

    @abstractmethod
    def _derived(self, evidence: Evidence, certifier: Certifier) -> Obligation: ...

    def _refutation(
        self, question: PriceQuestion[Formula], candidates: Iterable[Evidence]
    ) -> Finding | None:
        """Only a strategy that replays, with exact or enclosed numbers, makes a check fail."""
        witness = next((evidence for evidence in candidates if evidence.refutes(question)), None)
        if witness is None:
            return None
        denial: PriceQuestion[Formula] = replace(question, expression=f.Not(question.expression))
        return Finding(
            Verdict.FAILS,
            self._narrator.story(question, witness),
            details=self._narrator.details(witness),
            obligation=self._certificate(
                denial,
                partial(self._obligation, denial, witness),
                partial(self._derived, witness),
            ),
            sketch=self._narrator.sketch(witness),
        )

    def _obligation(self, question: PriceQuestion[Formula], evidence: Evidence) -> Obligation:
        return evidence.obligation(question, self._rule, self._narrator.describe)

    def _one_sided(self, formula: Formula) -> tuple[str, ...]:
        denials = (
            n for n in f.walk(formula) if isinstance(n, f.Believes) and isinstance(n.body, f.Not)
        )
        if self._rule.boundary and self._rule.boundary.only and any(denials):
            return ("With 'believe only when', a negation is never believed, whatever the data.",)
        return ()

    def _budgets_of_defences(self, formula: Formula) -> Iterator[tuple[Exact, int]]:
        """The budget and the claim of each `defended` in the formula."""
        number = self._bindings.claims.number
        for node in f.walk(formula):
            match node:
                case f.Not(
                    f.And((f.Within(f.Number(t), f.Believes(p)), f.Within(_, f.Believes(q))))
                ):
                    if number(p) == -number(q):
                        yield t, number(p)

    def _vacuous(self, finding: Finding, budget: Exact, run_cost: Exact) -> Finding:
        note = (
            f"Vacuous: one run costs {spelled(run_cost)} {self._unit}, so nothing at all can be "
            f"concluded within the budget of {spelled(budget)}."
        )
        return replace(finding, notes=(note, *finding.notes), details={"vacuous": True})


class DataJudge(_ProcedureJudge):
    def __init__(self, procedure: Procedure, bindings: Bindings, names: Collection[str]) -> None:
        super().__init__(procedure, bindings, names)
        self._searches = [s for s in procedure.searches if isinstance(s, DataSearch)]
        self._tables = list(dict.fromkeys(bindings.table(s.data) for s in self._searches))
        units = (f"in {quoted(t.cost_name)}" if t.cost_name else "trials" for t in self._tables)
        self._unit = listed(dict.fromkeys(units), "or")

    def validate(self, statement: Check | Show) -> None:
        root = statement.formula if isinstance(statement, Check) else statement.term
        for node in f.walk(root) if len({table.cost_name for table in self._tables}) > 1 else ():
            if isinstance(node, f.Cost | f.Within | f.Reach):
                message = f"one budget cannot pay for costs in different units: {self._unit}"
                hint = "give each table the same 'cost' column, or none"
                raise InputError("units", message, node.span, hint)
        used = list(forms.methods_of(forms.claims_of(statement, self._names)))
        for search in self._searches:
            table = self._bindings.table(search.data)
            drawn = {pool.method for _, pool in self._bindings.pools(search)}
            for method, node in used:
                table.rows_of(method, node.span)
                if method not in drawn:
                    message = f"the search {quoted(search.name.text)} does not run {quoted(method)}"
                    raise InputError("not-searched", message, node.span, "add a line for it")
                if isinstance(node, f.Best) and node.column is not None:
                    table.column(node.column, node.span)

    def check(self, statement: Check) -> Finding:
        question = reduced_formula(statement.formula, self._rule, self._bindings.claims)
        finding, evidence = self._on_fresh_trials(question, *self._on_tables(question))
        finding = replace(
            finding, notes=(*self._one_sided(statement.formula), *self._notes(question))
        )
        if slips := tuple(dict.fromkeys(misspellings(statement.formula, self._columns))):
            verdict = Verdict.VACUOUS if finding.verdict is Verdict.HOLDS else finding.verdict
            return replace(finding, verdict=verdict, story=(*finding.story, *slips))
        if finding.verdict is Verdict.HOLDS:
            for budget, claim in self._budgets_of_defences(statement.formula):
                run_cost = self._run_cost
                prices = [
                    evidence.price(g)
                    for g in evidence.strategies
                    if g.claims in ((claim,), (-claim,))
                ]
                if budget < run_cost and not any(isinstance(price.low, float) for price in prices):
                    return self._vacuous(finding, budget, run_cost)
        return finding

    def show(self, statement: Show) -> Bounds:
        question = reduced_term(statement.term, self._rule, self._bindings.claims)
        tables = self._evidence(1, self._evidence(0))
        bounds = tables.about(question, one_by_one=len(question.chances) > 1).bounds(question)
        asked: list[tuple[Fresh | NewTasks, SearchFamily]] = []
        if self._is_sampled:
            families = self._families
            fresh = sample_evidence(question, self._bindings, self._rule, families, tables, asked)
            fresh = tables.with_gambles(question, fresh)
            bounds = bounds.hull(fresh.bounds(question))
        return Bounds(*bounds, (*self._notes(question), *doubts_of(asked)))

    def _columns(self, term: f.Term) -> list[Column]:
        if isinstance(term, f.Best) and term.column:
            return [table.column(term.column, term.span) for table in self._tables]
        return []

    @cached_property
    def _families(self) -> list[tuple[SearchFamily, Data]]:
        return [(family, s.data) for s in self._searches for family in self._bindings.families(s)]

    @cached_property
    def _run_cost(self) -> Exact:
        return self._rule.groups * min(cost_range(family).low for family, _ in self._families)

    @property
    def _is_sampled(self) -> bool:
        return any(search.data.confidence is not None for search in self._searches)

    def _obligation(self, question: PriceQuestion[Formula], evidence: Evidence) -> Obligation:
        is_counted = not (question.prices or question.runs or question.gambles) and all(
            odds.claims and all(claim.reads_only_bests for claim in odds.claims.values())
            for odds in evidence.odds
        )
        if self._is_sampled or is_counted:
            return certified(question, evidence, self._rule, self._narrator.describe)
        return super()._obligation(question, evidence)

    def _evidence(self, level: int, rough: TableEvidence | None = None) -> TableEvidence:
        families = [family for family, _ in self._families]
        return TableEvidence(self._bindings, self._rule, families, EFFORTS[level], rough)

    def _proved(self, question: PriceQuestion[Formula], evidence: Evidence) -> Finding:
        counted = partial(self._obligation, question, evidence)
        obligation = self._certificate(question, counted, partial(self._derived, evidence))
        return Finding(Verdict.HOLDS, obligation=obligation)

    def _derived(self, evidence: Evidence, certifier: Certifier) -> Obligation:
        (family, _), *others = self._families
        cost = None if others or family.is_free else group_cost(family.plain, exact=True)
        return certifier.of_evidence(evidence, cost)

    def _on_tables(self, question: PriceQuestion[Formula]) -> tuple[Finding, Evidence]:
        tables = None
        for level in range(len(EFFORTS)):
            tables = self._evidence(level, tables)
            evidence = tables.about(question, one_by_one=level > 1)
            if evidence.proof(question, self._rule, self._narrator.describe):
                return self._proved(question, evidence), evidence
            if refutation := self._refutation(question, tables.witnesses(question, evidence)):
                return refutation, evidence
        reason = "The bounds reached within the work limit do not settle this."
        story = reason, *self._narrator.bounds_reached(question, evidence)
        return Finding(Verdict.UNKNOWN, story), evidence

    def _on_fresh_trials(
        self, question: PriceQuestion[Formula], finding: Finding, logged: Evidence
    ) -> tuple[Finding, Evidence]:
        if finding.verdict is Verdict.FAILS and self._is_sampled:
            scope = "These figures are those of the logged trials. Fresh ones may differ."
            return replace(finding, story=(*finding.story, scope)), logged
        if finding.verdict is not Verdict.HOLDS or not self._is_sampled:
            return finding, logged
        asked: list[tuple[Fresh | NewTasks, SearchFamily]] = []
        tables = self._evidence(0)
        fresh = sample_evidence(question, self._bindings, self._rule, self._families, tables, asked)
        fresh = tables.with_gambles(question, fresh)
        if fresh.proof(question, self._rule, self._narrator.describe):
            return self._proved(question, fresh), fresh
        reason = "It is true of the logged trials, but they do not settle what fresh ones would do."
        story = reason, *self._narrator.bounds_reached(question, fresh), *doubts_of(asked)
        return Finding(Verdict.UNKNOWN, story), fresh

    def _notes(self, question: PriceQuestion[E]) -> tuple[str, ...]:
        notes = [note for table in self._tables for note in table.notes]
        for table in self._tables:
            if table.set_aside:
                reasons = tallied(table.set_aside)
                notes.append(f"Set aside from {printable(table.source)}: {reasons}.")
        for search in self._searches:
            sample = self._bindings.sample(search.data)
            if search.data.confidence is None:
                notes += sample.cautions([pool for _, pool in self._bindings.pools(search)])
                continue
            notes += sample_notes(sample, self._bindings.families(search)[0])
            if (question.prices or question.gambles) and (cost := sample.table.cost_name):
                notes.append(f"The mean of {quoted(cost)} is taken as logged.")
        return tuple(dict.fromkeys(notes))


class RatioJudge(_ProcedureJudge):
    @cached_property
    def _searches(self) -> list[RatioSearch]:
        return [search for search in self._procedure.searches if isinstance(search, RatioSearch)]

    def validate(self, statement: Check | Show) -> None:
        forms.require_no_data(forms.claims_of(statement, self._names))

    def check(self, statement: Check) -> Finding:
        question = reduced_formula(statement.formula, self._rule, self._bindings.claims)
        finding = replace(self._on_every_task(question), notes=self._one_sided(statement.formula))
        if finding.verdict is Verdict.FAILS and (question.prices or question.chances):
            opening = "Take a task on which the allowed searches have the chances below."
            return replace(finding, story=(opening, *finding.story))
        run_cost = Fraction(self._rule.groups * min(search.trials for search in self._searches))
        for budget, _ in self._budgets_of_defences(statement.formula):
            if finding.verdict is Verdict.HOLDS and budget < run_cost:
                return self._vacuous(finding, budget, run_cost)
        return finding

    def show(self, statement: Show) -> Bounds:
        """The extremes over a few tasks, where Z3 proves that no other task passes them."""
        question = reduced_term(statement.term, self._rule, self._bindings.claims)
        tasks, precision = self._tasks(question, widen=True), EFFORTS[0].precision
        seen = [
            e.bounds(question) for t in tasks.simple_tasks() for e in tasks.instances(t, precision)
        ]
        low, high = self._any_task(question).bounds(question)

        def proves(order: Order, bound: Exact) -> bool:
            goal = f.Compare(order, question.expression, f.Number(bound))
            return decide(tasks.obligation(goal, precision, self._narrator.describe)) is None

        least, most = min(value.low for value in seen), max(value.high for value in seen)
        return Bounds(least if proves(">=", least) else low, most if proves("<=", most) else high)

    def _tasks(self, question: PriceQuestion[E], widen: bool) -> Tasks:
        return Tasks(question, self._searches, self._rule, self._bindings.claims.diagrams, widen)

    def _any_task(self, question: PriceQuestion[E]) -> Evidence:
        trials = Interval.point(min(search.trials for search in self._searches))
        rule, anything = self._rule, Interval(Fraction(0), Fraction(1))

        def strategy(goal: Goal) -> Strategy:
            fewest: Exact = Fraction(rule.groups)
            if rule.boundary:
                fewest = groups_to_reach(rule, goal, [anything], EFFORTS[0].precision).low
            return Strategy("", trials, (), Interval(fewest, float("inf")))

        odds = SearchChances("", dict.fromkeys(question.chances.values(), anything))
        gambles = dict.fromkeys(question.gambles.values(), anything)
        return Evidence(
            {goal: [strategy(goal)] for goal in question.prices.values()}, [odds], gambles=gambles
        )

    def _proved(self, question: PriceQuestion[Formula], met: Obligation, tasks: Tasks) -> Finding:
        obligation = self._certificate(
            question, lambda: met, lambda own: own.of_every_task(self._searches, tasks.knots)
        )
        return Finding(Verdict.HOLDS, obligation=obligation)

    def _derived(self, evidence: Evidence, certifier: Certifier) -> Obligation:
        return certifier.of_task(evidence, self._searches)

    def _on_every_task(self, question: PriceQuestion[Formula]) -> Finding:
        tasks, level = self._tasks(question, widen=False), 0
        goal, precision, describe = (
            question.expression,
            EFFORTS[0].precision,
            self._narrator.describe,
        )

        def refuted_on(tried: Iterable[Task], precision: Precision) -> Finding | None:
            instances = (each for task in tried for each in tasks.instances(task, precision))
            return self._refutation(question, instances)

        if refutation := refuted_on(tasks.simple_tasks(), precision):
            return refutation
        wide = self._tasks(question, widen=True)
        if (
            wide.is_wide
            and decide(obligation := wide.obligation(goal, precision, describe)) is None
        ):
            return self._proved(question, obligation, wide)
        for round_ in range(MOST_REFINEMENTS):
            precision = EFFORTS[level].precision
            obligation = tasks.obligation(goal, precision, describe)
            if (solution := decide(obligation)) is None:
                return self._proved(question, obligation, tasks)
            if refutation := refuted_on([tasks.task_of(solution.values)], precision):
                return refutation
            if not tasks.refine(solution.values) or round_ == MOST_REFINEMENTS // 2:
                level = max(level + 1, 2)  # the second effort differs only for data
                if level == len(EFFORTS):
                    break
        reason = "Z3 found neither a proof for every task nor a task that refutes this."
        return Finding(Verdict.UNKNOWN, (reason,))
