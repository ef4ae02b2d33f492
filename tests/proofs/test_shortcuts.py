"""Where a prover simplifies, learns or splits a number, it must not prove too much."""

from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from modalhpo.base.errors import Undecided
from modalhpo.language.theories import parse_theory
from modalhpo.logic import formulas as f
from modalhpo.solver.deciding import decide
from modalhpo.solver.kripke.branching import Branching
from modalhpo.solver.kripke.normal import FRAMES, TRUE, FormulaGraph
from modalhpo.solver.kripke.prover import KripkeProver
from modalhpo.solver.kripke.rules import Rules
from modalhpo.solver.kripke.structures import meets
from modalhpo.solver.kripke.translation import Translation
from modalhpo.solver.obligation import Fact, Obligation, Unknown
from tests.proofs.reference import LOGICS, in_logic, proved, small_models, truth

X = f.Variable("x")


def number(value):
    return f.Number(Fraction(value))


@pytest.mark.parametrize("logic", LOGICS)
def test_modalities_are_merged_only_where_they_mean_the_same(logic):
    translation, models, meanings = (
        Translation(FormulaGraph(FRAMES[logic])),
        small_models(logic, 3),
        {},
    )
    formulas = [f.Atom("p"), f.Not(f.Atom("p"))]
    for _ in range(6):
        for formula in formulas:
            meaning = truth(models, formula).tobytes()
            assert meanings.setdefault(translation.literal(formula), meaning) == meaning
        formulas = [modal("a", body) for modal in (f.Box, f.Diamond) for body in formulas]


@pytest.mark.parametrize("options", ["<a> q or <b> <b> r", "<b> <b> r or <a> q"])
def test_boxes_that_clash_still_hold_at_a_dead_end(options):
    formula = f"not ([a] p and [a] not p and ({options}))"

    assert proved(f"prove it in K: {formula}").verdict == "fails"
    assert proved(f"prove it in KD: {formula}").verdict == "holds"


@pytest.mark.parametrize("logic", LOGICS)
def test_a_countermodel_outside_the_frame_is_noticed(logic):
    for bits in product((False, True), repeat=9):
        arrows = np.reshape(bits, (3, 3))
        rows = [frozenset(np.flatnonzero(row).tolist()) for row in arrows]

        assert meets(FRAMES[logic], rows) == in_logic(logic, arrows[None])


def test_only_division_by_a_nonzero_number_is_taken_as_arithmetic():
    assert proved("prove it in K: x / 2 > 1 -> x > 2").verdict == "holds"
    with pytest.raises(Undecided, match="beyond the prover"):
        proved("prove it in K: x / y > 1 or x / y <= 1")


@pytest.mark.parametrize(
    "value", [3**3000, -(7**4000), Fraction(5**4000, 3**3000), 2**9000], ids=type
)
def test_a_long_number_reaches_the_solver_whole(value):
    fact = Fact("exact", f.Compare("==", X, number(value)), "")

    assert decide(Obligation((Unknown("x", "real"),), (fact,), f.Truth(False))).values["x"] == value


def test_a_goal_is_missed_where_it_reads_a_term_without_a_value():
    zero, ratio = f.Compare("==", X, number(0)), f.Arithmetic("/", number(1), X)
    reads = f.Compare("==", ratio, ratio)

    def missed_at(goal):
        solution = decide(Obligation((Unknown("x", "real"),), (), goal))
        return solution and solution.values["x"]

    assert missed_at(f.Not(f.And((f.Not(zero), f.Not(reads))))) is None
    assert missed_at(f.Not(f.And((f.Not(reads), f.Not(zero))))) == 0
    assert missed_at(f.Iff(f.Not(f.Iff(reads, reads)), f.Truth(False))) == 0
    assert missed_at(f.Or((f.Truth(False), f.Not(f.Iff(f.Truth(False), reads))))) == 0


def test_text_is_not_taken_for_the_number_that_codes_it():
    with pytest.raises(Undecided, match="beyond the prover"):
        proved('prove it in K: kind == "SGD" -> kind == 0')


def test_a_shortened_clause_keeps_the_reasons_for_what_it_lost():
    graph = FormulaGraph(FRAMES["K"])
    p, q, r, s = map(graph.atom, "pqrs")
    demands = [
        graph.disjunction([p, q, r]),
        graph.disjunction([q, r, s]),
        p ^ 1,
        s,
        graph.atom("t"),
    ]
    search = Branching(Rules(graph, TRUE), demands, 0)
    ((clause, reasons),) = search.forced_clauses()

    assert set(clause) == {q, r}
    assert search.impossible(reasons).core == (demands[0], p ^ 1)


@pytest.mark.parametrize("formula", ["[r] p -> [r] (p or q)", "p or not p"])
def test_a_certificate_has_consistent_facts_that_give_its_goal(formula):
    statement = parse_theory(f"prove it in K: {formula}").statements[0]
    obligation = next(KripkeProver("K", statement.formula, None).attempts()).obligation()

    assert decide(obligation) is None
    assert decide(replace(obligation, goal=f.Truth(False))) is not None
