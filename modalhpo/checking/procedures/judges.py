"""Verdicts on procedures: state the obligation, let Z3 decide, replay, and refine."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial

from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, printable, quoted, tallied
from modalhpo.chances.boxes.frontier import cost_range
from modalhpo.chances.demons import Precision, Rule
from modalhpo.chances.searches import Family
from modalhpo.checking.findings import Bounds, Finding
from modalhpo.checking.procedures import forms
from modalhpo.checking.procedures.bindings import Bindings
from modalhpo.checking.procedures.caveats import doubts_of, sample_notes
from modalhpo.checking.procedures.quotes import EFFORTS, Evidence, Odds, Quote
from modalhpo.checking.procedures.ratios import Task, Tasks
from modalhpo.checking.procedures.reduction import E, Question, reduced_formula, reduced_term
from modalhpo.checking.procedures.samples import certified, sample_evidence
from modalhpo.checking.procedures.stories import Narrator
from modalhpo.checking.procedures.tables import TableEvidence
from modalhpo.evidence.fresh import Fresh
from modalhpo.language.theory import Check, Data, DataSearch, Procedure, RatioSearch, Show, Verdict
from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Formula
from modalhpo.logic.intervals import Interval
from modalhpo.logic.numbers import Exact, Order, spelled
from modalhpo.solver.deciding import decide
from modalhpo.solver.obligation import Obligation

MOST_REFINEMENTS = 60


def _proved(obligation: Obligation) -> Finding:
    return Finding(Verdict.HOLDS, obligation=lambda: obligation)


class _ProcedureJudge:
    def __init__(self, procedure: Procedure, bindings: Bindings, names: Collection[str]) -> None:
        self._procedure, self._bindings, self._names = procedure, bindings, names
        self._unit = "trials"

    @cached_property
    def _rule(self) -> Rule:
        return Rule.of(self._procedure.belief, self._procedure.demon)

    @cached_property
    def _narrator(self) -> Narrator:
        return Narrator(self._bindings.claims, self._rule, self._unit)

    def _refutation(
        self, question: Question[Formula], candidates: Iterable[Evidence]
    ) -> Finding | None:
        """Only a strategy that replays, with exact or enclosed numbers, makes a check fail."""
        witness = next((evidence for evidence in candidates if evidence.refutes(question)), None)
        if witness is None:
            return None
        denial: Question[Formula] = replace(question, expression=f.Not(question.expression))
        return Finding(
            Verdict.FAILS,
            self._narrator.story(witness),
            details=self._narrator.details(witness),
            obligation=partial(self._obligation, denial, witness),
            sketch=self._narrator.sketch(witness),
        )

    def _obligation(self, question: Question[Formula], evidence: Evidence) -> Obligation:
        return evidence.obligation(question, self._rule, self._narrator.describe)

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
        finding = replace(finding, notes=self._notes(question))
        if finding.verdict is Verdict.HOLDS:
            for budget, claim in self._budgets_of_defences(statement.formula):
                run_cost = self._run_cost
                prices = [
                    evidence.price(g) for g in evidence.quotes if g.claims in ((claim,), (-claim,))
                ]
                if budget < run_cost and not any(isinstance(price.low, float) for price in prices):
                    return self._vacuous(finding, budget, run_cost)
        return finding

    def show(self, statement: Show) -> Bounds:
        question = reduced_term(statement.term, self._rule, self._bindings.claims)
        tables = self._evidence(1, self._evidence(0))
        bounds = tables.about(question, one_by_one=len(question.chances) > 1).bounds(question)
        asked: list[tuple[Fresh, Family]] = []
        if self._is_sampled:
            families = self._families
            fresh = sample_evidence(question, self._bindings, self._rule, families, tables, asked)
            bounds = bounds.hull(fresh.bounds(question))
        return Bounds(*bounds, (*self._notes(question), *doubts_of(asked)))

    @cached_property
    def _families(self) -> list[tuple[Family, Data]]:
        return [(family, s.data) for s in self._searches for family in self._bindings.families(s)]

    @cached_property
    def _run_cost(self) -> Exact:
        return self._rule.groups * min(cost_range(family).low for family, _ in self._families)

    @property
    def _is_sampled(self) -> bool:
        return any(search.data.confidence is not None for search in self._searches)

    def _obligation(self, question: Question[Formula], evidence: Evidence) -> Obligation:
        is_counted = not question.prices and all(odds.pick for odds in evidence.odds)
        if self._is_sampled or is_counted:
            return certified(question, evidence, self._rule, self._narrator.describe)
        return super()._obligation(question, evidence)

    def _holds(self, question: Question[Formula], evidence: Evidence) -> tuple[Finding, Evidence]:
        obligation = partial(self._obligation, question, evidence)
        return Finding(Verdict.HOLDS, obligation=obligation), evidence

    def _evidence(self, level: int, rough: TableEvidence | None = None) -> TableEvidence:
        families = [family for family, _ in self._families]
        return TableEvidence(self._bindings, self._rule, families, EFFORTS[level], rough)

    def _on_tables(self, question: Question[Formula]) -> tuple[Finding, Evidence]:
        tables = None
        for level in range(len(EFFORTS)):
            tables = self._evidence(level, tables)
            evidence = tables.about(question, one_by_one=level > 1)
            if evidence.proof(question, self._rule, self._narrator.describe):
                return self._holds(question, evidence)
            if refutation := self._refutation(question, tables.witnesses(question, evidence)):
                return refutation, evidence
        reason = "The bounds reached within the work limit do not settle this."
        story = reason, *self._narrator.bounds_reached(evidence)
        return Finding(Verdict.UNKNOWN, story), evidence

    def _on_fresh_trials(
        self, question: Question[Formula], finding: Finding, logged: Evidence
    ) -> tuple[Finding, Evidence]:
        if finding.verdict is not Verdict.HOLDS or not self._is_sampled:
            return finding, logged
        asked: list[tuple[Fresh, Family]] = []
        tables = self._evidence(0)
        fresh = sample_evidence(question, self._bindings, self._rule, self._families, tables, asked)
        if fresh.proof(question, self._rule, self._narrator.describe):
            return self._holds(question, fresh)
        reason = "It is true of the logged trials, but they do not settle what fresh ones would do."
        story = reason, *self._narrator.bounds_reached(fresh), *doubts_of(asked)
        return Finding(Verdict.UNKNOWN, story), fresh

    def _notes(self, question: Question[E]) -> tuple[str, ...]:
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
            if question.prices and (cost := sample.table.cost_name):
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
        finding = self._on_every_task(question)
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

    def _tasks(self, question: Question[E], widen: bool) -> Tasks:
        return Tasks(question, self._searches, self._rule, self._bindings.claims.diagrams, widen)

    def _any_task(self, question: Question[E]) -> Evidence:
        trials = Interval.point(min(search.trials for search in self._searches))
        quote = Quote("", trials, (), Interval(Fraction(self._rule.groups), float("inf")))
        odds = Odds(
            "", dict.fromkeys(question.chances.values(), Interval(Fraction(0), Fraction(1)))
        )
        return Evidence({goal: [quote] for goal in question.prices.values()}, [odds])

    def _on_every_task(self, question: Question[Formula]) -> Finding:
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
            return _proved(obligation)
        for round_ in range(MOST_REFINEMENTS):
            precision = EFFORTS[level].precision
            obligation = tasks.obligation(goal, precision, describe)
            if (solution := decide(obligation)) is None:
                return _proved(obligation)
            if refutation := refuted_on([tasks.task_of(solution.values)], precision):
                return refutation
            if not tasks.refine(solution.values) or round_ == MOST_REFINEMENTS // 2:
                level = max(level + 1, 2)  # the second effort differs only for data
                if level == len(EFFORTS):
                    break
        reason = "Z3 found neither a proof for every task nor a task that refutes this."
        return Finding(Verdict.UNKNOWN, (reason,))
