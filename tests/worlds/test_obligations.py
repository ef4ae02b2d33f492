from pathlib import Path
from random import Random

import cvc5
import numpy as np
import pytest
from hypothesis import given, settings

from modalhpo.base.errors import InputError, Undecided
from modalhpo.checking.models.judge import ModelJudge, written_model_judge
from modalhpo.checking.models.obligations import model_obligation
from modalhpo.language.theories import parse_formula, parse_theory
from modalhpo.logic.names import Name
from modalhpo.solver.certificates import certificate
from modalhpo.solver.deciding import decide
from modalhpo.worlds.tables import from_arrays
from modalhpo.worlds.written import from_written
from tests.worlds.reference import random_formula, random_model, seeds

KRIPKE = (Path(__file__).parent / "kripke.mhpo").read_text()
CHECKS = {check.name.text: check for check in parse_theory(KRIPKE).statements}


def cvc5_answer(text):
    solver = cvc5.Solver(cvc5.TermManager())
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "certificate")
    printed = ""
    while not (command := parser.nextCommand()).isNull():
        printed += command.invoke(solver, parser.getSymbolManager())
    return printed.strip()


@pytest.mark.parametrize("name", CHECKS)
def test_another_solver_confirms_each_verdict(name):
    finding = written_model_judge(CHECKS[name].subject).check(CHECKS[name])
    assert cvc5_answer(certificate(finding.obligation())) == "unsat"


@settings(max_examples=100)
@given(seeds)
def test_an_obligation_is_met_and_the_opposite_one_is_not(seed):
    random = Random(seed)
    model, formula = random_model(random, 4), random_formula(random, random.randint(1, 3))
    judge, world = ModelJudge(from_written(model)), Name("w0")
    try:
        semantics = judge.evaluated(formula, judge.worlds(world))
    except InputError:
        return
    true = semantics.truth_of(formula)[0]
    for failing in (None, 0):
        obligation = model_obligation(semantics, formula, judge.worlds(world), failing)
        assert (decide(obligation) is None) == (true == (failing is None))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.25 left + 0.75 right", "0.26 left + 0.74 right"),
        ("0.25 left + 0.75 right", "0.24 left + 0.76 right"),
        ("0.75 right cost 10", "0.75 right cost 11"),
        ("0.01 stuck", "0.01 right"),  # the risky action becomes a cheap sure one
        ("action right -> start", "action right -> stuck"),
        ("action right -> start", "action right -> right"),  # free, but it never finishes
        ("action left  -> start", "action stuck -> start"),  # the dead end is none
    ],
)
def test_the_witness_is_rejected_once_a_transition_is_altered(old, new):
    formula = parse_formula("<100> B sgd > adam + 0.5")
    judge = ModelJudge(from_written(parse_theory(KRIPKE).declarations[0]))
    start = judge.worlds(Name("start"))
    semantics = judge.evaluated(formula, start)
    assert decide(model_obligation(semantics, formula, start, None)) is None
    [least] = semantics.costs.values()
    least.actions = from_written(parse_theory(KRIPKE.replace(old, new)).declarations[0]).actions
    assert cvc5_answer(certificate(model_obligation(semantics, formula, start, None))) == "sat"


def test_a_free_loop_cannot_pass_for_a_policy():
    text = "model m { world a world b world c { p } action a -> b cost 0  action b -> a cost 0"
    [model] = parse_theory(text + " action b -> c cost 1 }").declarations
    judge, formula = ModelJudge(from_written(model)), parse_formula("<1> p")
    semantics = judge.evaluated(formula, judge.worlds(None))
    assert decide(model_obligation(semantics, formula, judge.worlds(None), None)) is None
    semantics.costs[formula].policy[1] = 1
    assert decide(model_obligation(semantics, formula, judge.worlds(None), None)) is not None


@pytest.mark.parametrize("claimed", [-1, 0])
def test_a_wrong_closure_is_rejected(monkeypatch, claimed):
    check = CHECKS["not_common" if claimed == -1 else "published"]
    steps = "modalhpo.worlds.semantics.WorldSemantics.steps_to_doubt"
    monkeypatch.setattr(steps, lambda *_: np.full(4, claimed))
    monkeypatch.setattr("modalhpo.checking.models.judge.explain", lambda *_: ((), None))
    assert decide(written_model_judge(check.subject).check(check).obligation()) is not None


def test_a_large_model_without_costs_has_no_certificate():
    model = from_arrays(50_000, {"p": np.full(50_000, True)}, {}, None, False)
    with pytest.raises(Undecided, match="no certificate"):
        ModelJudge(model).finding(parse_formula("p"), None).obligation()
