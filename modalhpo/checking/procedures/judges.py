"""Verdicts on procedures: state the obligation, let Z3 decide, replay, and refine."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING

from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, printable, quoted, tallied
from modalhpo.chances.boxes.frontier import cost_range
from modalhpo.chances.demons import BeliefRule
from modalhpo.chances.precision import Precision
from modalhpo.chances.searches import SearchFamily, group_cost
from modalhpo.checking.certificates.obligations import from_counts
from modalhpo.checking.findings import Bounds, Finding
from modalhpo.checking.misspellings import misspellings
from modalhpo.checking.procedures import forms
from modalhpo.checking.procedures.bindings import Bindings
from modalhpo.checking.procedures.caveats import doubts_of, sample_notes
from modalhpo.checking.procedures.ratios import RatioTasks, Task
from modalhpo.checking.procedures.reduction import E, PriceQuestion, Reduction
from modalhpo.checking.procedures.samples import sample_evidence
from modalhpo.checking.procedures.stories import Narrator
from modalhpo.checking.procedures.strategies import (
    EFFORTS,
    Effort,
    Evidence,
    SearchBounds,
    Strategy,
)
from modalhpo.checking.procedures.tables import TableSearches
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
    from modalhpo.checking.certificates.rules import RuleCertifier

MOST_REFINEMENTS = 60
_SHARES = (1 / 32, 1 / 6)


class _ProcedureJudge(ABC):
    def __init__(self, procedure: Procedure, bindings: Bindings, names: Collection[str]) -> None:
        self._procedure, self._bindings, self._names = procedure, bindings, names
        self._unit = "trials"
        self._stopping = procedure.belief if isinstance(procedure.belief, Stopping) else None
        if self._stopping:
            _ = self._rule  # a rule that contradicts itself is a mistake in the theory

    @cached_property
    def _rule(self) -> BeliefRule:
        belief, demon = self._procedure.belief, self._procedure.demon
        if isinstance(belief, Stopping):
            from modalhpo.checking.procedures.tallies import boundary_of  # it loads all of worlds/

            return BeliefRule.stopping(boundary_of(belief), demon)
        return BeliefRule.of(belief, demon)

    @cached_property
    def _narrator(self) -> Narrator:
        return Narrator(self._bindings.claims, self._rule, self._unit)

    def _question(self, statement: E) -> PriceQuestion[E]:
        rule, claims = self._rule, self._bindings.claims
        return Reduction(rule, claims, self._narrator.describe).question(statement)

    def _certifier(self, question: PriceQuestion[Formula]) -> RuleCertifier | None:
        if not self._stopping:
            return None
        from modalhpo.checking.certificates.rules import RuleCertifier  # as for `boundary_of`

        return RuleCertifier(question, self._stopping)

    @abstractmethod
    def _certificate(self, evidence: Evidence[Formula]) -> Obligation: ...

    def _refutation(self, witness: Evidence[Formula]) -> Finding:
        """Only a strategy that replays, with exact or enclosed numbers, makes a check fail."""
        question, strategies = witness.question, dict(witness.strategies)
        for goal, own in strategies.items() if self._rule.demon == "abandons" else ():
            if witness.price(goal).high > question.horizon:  # the story gives its digits
                strategies[goal] = [
                    s.search.strategy(question, goal, witness.precision, in_full=True) for s in own
                ]
        denial = question.about(f.Not(question.expression))
        witness = replace(witness, question=denial, strategies=strategies)
        return Finding(
            Verdict.FAILS,
            self._narrator.story(witness),
            details=self._narrator.details(witness),
            obligation=partial(self._certificate, witness),
            sketch=self._narrator.sketch(witness),
        )

    def _one_sided(self, formula: Formula) -> tuple[str, ...]:
        denials = (
            n for n in f.walk(formula) if isinstance(n, f.Believes) and isinstance(n.body, f.Not)
        )
        if self._stopping and self._stopping.only and any(denials):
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
        question = self._question(statement.formula)
        finding, evidence = self._on_tables(question)
        if self._is_sampled:
            finding, evidence = self._on_fresh_trials(finding, evidence)
        notes = *self._one_sided(statement.formula), *self._notes(question)
        finding = replace(finding, notes=notes)
        if slips := tuple(dict.fromkeys(misspellings(statement.formula, self._columns))):
            verdict = Verdict.VACUOUS if finding.verdict is Verdict.HOLDS else finding.verdict
            return replace(finding, verdict=verdict, story=(*finding.story, *slips))
        if finding.verdict is Verdict.HOLDS:
            for budget, claim in self._budgets_of_defences(statement.formula):
                goals = (g for g in evidence.strategies if g.claims in ((claim,), (-claim,)))
                is_possible = all(isinstance(evidence.price(g).low, Fraction) for g in goals)
                if budget < self._run_cost and is_possible:
                    return self._vacuous(finding, budget, self._run_cost)
        return finding

    def show(self, statement: Show) -> Bounds:
        question = self._question(statement.term)
        tables = self._tables_at(EFFORTS[1], question, self._tables_at(EFFORTS[0], question, None))
        bounds = tables.evidence(one_by_one=len(question.chances) > 1).bounds()
        if not self._is_sampled:
            return Bounds(*bounds, self._notes(question))
        fresh = sample_evidence(question, self._bindings, self._families)
        notes = *self._notes(question), *doubts_of(fresh.floors)
        return Bounds(*bounds.hull(fresh.bounds()), notes)

    def _columns(self, term: f.Term) -> list[Column]:
        if isinstance(term, f.Best) and term.column:
            return [table.column(term.column, term.span) for table in self._tables]
        return []

    @cached_property
    def _families(self) -> dict[SearchFamily, Data]:
        return {family: s.data for s in self._searches for family in self._bindings.families(s)}

    @cached_property
    def _run_cost(self) -> Exact:
        return self._rule.groups * min(cost_range(family).low for family in self._families)

    @property
    def _is_sampled(self) -> bool:
        return any(search.data.confidence is not None for search in self._searches)

    def _certificate(self, evidence: Evidence[Formula]) -> Obligation:
        question, (family, *others) = evidence.question, self._families
        if certifier := self._certifier(question):
            cost = None if others or family.is_free else group_cost(family.plain, exact=True)
            return certifier.of_evidence(evidence, cost)
        is_counted = not (question.prices or question.runs or question.reaches) and all(
            search.claims and all(claim.reads_only_bests for claim in search.claims.values())
            for search in evidence.searches
        )
        return from_counts(evidence) if self._is_sampled or is_counted else evidence.obligation()

    def _tables_at(
        self, effort: Effort, question: PriceQuestion[E], rough: TableSearches[E] | None
    ) -> TableSearches[E]:
        return TableSearches(question, self._bindings, [*self._families], effort, rough)

    def _on_tables(self, question: PriceQuestion[Formula]) -> tuple[Finding, Evidence[Formula]]:
        tables, (first, *later) = None, EFFORTS
        # A part of the search through boxes settles all but the nearest thresholds.
        shares = _SHARES if any(family.is_free for family in self._families) else ()
        for effort in (first, *(later[0]._replace(thorough=share) for share in shares), *later):
            tables = self._tables_at(effort, question, tables)
            if (evidence := tables.evidence(one_by_one=effort in later[1:])).proves():
                return self._proved(evidence), evidence
            if witness := next(filter(Evidence.refutes, tables.witnesses(evidence)), None):
                return self._refutation(witness), evidence
        reason = "The bounds reached within the work limit do not settle this."
        return self._open(reason, evidence), evidence

    def _on_fresh_trials(
        self, finding: Finding, logged: Evidence[Formula]
    ) -> tuple[Finding, Evidence[Formula]]:
        if finding.verdict is Verdict.FAILS:
            scope = "These figures are those of the logged trials. Fresh ones may differ."
            return replace(finding, story=(*finding.story, scope)), logged
        if finding.verdict is not Verdict.HOLDS:
            return finding, logged
        fresh = sample_evidence(logged.question, self._bindings, self._families)
        reason = "It is true of the logged trials, but they do not settle what fresh ones would do."
        return self._proved(fresh) if fresh.proves() else self._open(reason, fresh), fresh

    def _proved(self, evidence: Evidence[Formula]) -> Finding:
        return Finding(Verdict.HOLDS, obligation=partial(self._certificate, evidence))

    def _open(self, reason: str, evidence: Evidence[Formula]) -> Finding:
        story = reason, *self._narrator.bounds_reached(evidence), *doubts_of(evidence.floors)
        return Finding(Verdict.UNKNOWN, story)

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
            if (question.prices or question.reaches) and (cost := sample.table.cost_name):
                notes.append(f"The mean of {quoted(cost)} is taken as logged.")
        return tuple(dict.fromkeys(notes))


class RatioJudge(_ProcedureJudge):
    @cached_property
    def _searches(self) -> list[RatioSearch]:
        return [search for search in self._procedure.searches if isinstance(search, RatioSearch)]

    def validate(self, statement: Check | Show) -> None:
        forms.require_no_data(forms.claims_of(statement, self._names))

    def check(self, statement: Check) -> Finding:
        question = self._question(statement.formula)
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
        question, precision = self._question(statement.term), EFFORTS[0].precision
        tasks = self._tasks(question, widen=True)
        seen = [e.bounds() for t in tasks.simple_tasks() for e in tasks.instances(t, precision)]
        low, high = self._any_task(question).bounds()

        def proves(order: Order, bound: Exact) -> bool:
            goal = f.Compare(order, question.expression, f.Number(bound))
            return decide(tasks.obligation(goal, precision)) is None

        least, most = min(value.low for value in seen), max(value.high for value in seen)
        return Bounds(least if proves(">=", least) else low, most if proves("<=", most) else high)

    def _tasks(self, question: PriceQuestion[E], widen: bool) -> RatioTasks[E]:
        return RatioTasks(question, self._searches, self._bindings.claims.diagrams, widen)

    def _any_task(self, question: PriceQuestion[E]) -> Evidence[E]:
        anything, rule = Interval(Fraction(0), Fraction(1)), self._rule
        claims = [*question.chances.values(), *(g.claims[0] for g in question.prices.values())]
        trials = Interval.point(min(search.trials for search in self._searches))
        search, strategies = SearchBounds("", dict.fromkeys(claims, anything), trials), {}
        for goal in question.prices.values():
            fewest: Exact = Fraction(rule.groups)
            if rule.boundary:
                fewest = search.strategy(question, goal, EFFORTS[0].precision).groups.low
            strategies[goal] = [Strategy(search, Interval(fewest, math.inf))]
        reaches = dict.fromkeys(question.reaches.values(), anything)
        return Evidence(question, strategies, [search], reaches)

    def _certificate(self, evidence: Evidence[Formula]) -> Obligation:
        certifier = self._certifier(evidence.question)
        return certifier.of_task(evidence, self._searches) if certifier else evidence.obligation()

    def _on_every_task(self, question: PriceQuestion[Formula]) -> Finding:
        tasks, wide = (self._tasks(question, widen) for widen in (False, True))
        goal, level, precision = question.expression, 0, EFFORTS[0].precision

        def proved(met: Obligation, on: RatioTasks[Formula]) -> Finding:
            def certificate() -> Obligation:
                if not (certifier := self._certifier(question)):
                    return met
                on.thin(goal, precision)
                return certifier.of_every_task(self._searches, on.knots)

            return Finding(Verdict.HOLDS, obligation=certificate)

        def witness_on(task: Task, precision: Precision) -> Evidence[Formula] | None:
            return next(filter(Evidence.refutes, tasks.instances(task, precision)), None)

        for task in tasks.simple_tasks():
            if witness := witness_on(task, precision):
                return self._refutation(witness)
        if wide.is_wide and decide(obligation := wide.obligation(goal, precision)) is None:
            return proved(obligation, wide)
        for round_ in range(MOST_REFINEMENTS):
            precision = EFFORTS[level].precision
            if (solution := decide(obligation := tasks.obligation(goal, precision))) is None:
                return proved(obligation, tasks)
            if witness := witness_on(tasks.task_of(solution.values), precision):
                return self._refutation(witness)
            if not tasks.refine(solution.values) or round_ == MOST_REFINEMENTS // 2:
                level = max(level + 1, 2)  # the second effort differs only for data
                if level == len(EFFORTS):
                    break
        reason = "Z3 found neither a proof for every task nor a task that refutes this."
        return Finding(Verdict.UNKNOWN, (reason,))
