"""The files of proofs and of countermodels, put to cvc5."""

import re
from dataclasses import replace
from random import Random

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from modalhpo.base.errors import InputError, Undecided
from modalhpo.checking.countermodels import refutation
from modalhpo.checking.proofs import prove
from modalhpo.language.theories import parse_theory
from modalhpo.language.theory import Prove
from modalhpo.logic import formulas as f
from modalhpo.logic.names import Name
from modalhpo.solver.certificates import certificate
from modalhpo.solver.kripke import certificates
from modalhpo.solver.kripke.normal import FRAMES
from modalhpo.solver.kripke.prover import KripkeProver
from tests.checking.test_certificates import cvc5_says
from tests.checking.test_derived import INPUT, changed, lemmas_of
from tests.proofs.reference import LOGICS
from tests.proofs.test_kripke import CORE, random_formula


def file_of(statement):
    finding = prove(parse_theory(f"prove it in {statement}").statements[0])
    return finding.verdict, certificate(finding.obligation())


@pytest.mark.parametrize(
    ("statement", "needed"),
    [
        ("K: p or not p", ""),
        ("K: [r] (p -> q) -> [r] p -> [r] q", "box diamond"),
        ("K: [r] [r] (p and q) -> [r] [r] q", "box diamond"),
        ("K assuming p -> [r] p: p -> [r] [r] [r] p", "box diamond"),
        ("K: [r] x > 2 -> [r] x + 1 > 2", "box diamond"),
        ("K: common[a, b] p -> [a] [b] p", "box diamond common"),
        ("KD: <r> true", "box serial"),
        ("KT: [r] p -> p", "reflexive"),
        ("S4: [r] p -> [r] [r] p", "diamond transitive"),
        ("KD45: not B p -> B not B p", "diamond euclidean"),
        ("S5: p -> [r] <r> p", "diamond euclidean reflexive"),
        ("demon: <t> <s> p -> <t + s> p", "detour"),
    ],
)
def test_a_proof_needs_its_laws(statement, needed):
    verdict, text = file_of(statement)

    assert (verdict, cvc5_says(text)) == ("holds", "unsat")
    assert "(assert false)" not in text and lemmas_of(text) >= set(needed.split())
    for law in needed.split():
        assert cvc5_says(re.sub(rf".*:named lemma\.{law}\)\)", "", text)) == "sat", law


@settings(max_examples=150)
@given(st.sampled_from(list(LOGICS)), st.integers())
def test_every_verdict_has_a_file_whose_facts_are_consistent(logic, seed):
    random, kinds = Random(seed), (*CORE, "announce")
    formula = f.Or(tuple(random_formula(random, 7, kinds) for _ in range(3)))
    assuming = random_formula(random, 4) if seed % 3 == 0 else None
    try:
        obligation = prove(Prove(Name("it"), logic, formula, assuming)).obligation()
    except InputError:
        assume(False)
    assert cvc5_says(certificate(obligation)) == "unsat"
    assert cvc5_says(certificate(replace(obligation, goal=f.Truth(False)))) == "sat"


def test_a_clash_that_the_tableau_should_not_have_learned_is_caught(monkeypatch):
    def hasty(self, relation, literals):
        for successor in honest(self, relation, literals):
            kept = {box: box for box in literals if not box & 1}  # as if it were transitive
            yield successor._replace(passed_on=successor.passed_on | kept)

    honest = certificates.Rules.successors
    monkeypatch.setattr(certificates.Rules, "successors", hasty)
    verdict, text = file_of("K: [r] p -> [r] [r] p")
    assert (verdict, cvc5_says(text)) == ("holds", "sat")


@pytest.mark.parametrize(
    "statement",
    [
        "K: [r] p -> [r] [r] p",
        "KD45: B p -> p",
        "S4: <r> [r] p -> [r] p",
        "K assuming q: <r> x > 1 -> x > 1",
        "demon: <t> (p or q) -> <t> p or <t> q",
    ],
)
def test_a_countermodel_is_checked_from_its_inputs(statement):
    verdict, text = file_of(statement)
    assert (verdict, cvc5_says(text)) == ("fails", "unsat")
    undone = set()
    for name, sort, value in INPUT.findall(text):
        others = [f"(not {value})"] if sort == "Bool" else ["99.0", "(- 99.0)"]
        if any(cvc5_says(changed(text, name, other)) == "sat" for other in others):
            undone.add(name.partition("_")[0])
    assert undone == {name.partition("_")[0] for name, _, _ in INPUT.findall(text)} != set()


def test_a_countermodel_outside_the_logic_is_rejected():
    formula = parse_theory("prove it in K: [r] p -> [r] [r] p").statements[0].formula
    counter = next(KripkeProver("K", formula, None).attempts())
    answers = [cvc5_says(certificate(refutation(counter, FRAMES[x]))) for x in ("K", "S4")]
    assert answers == ["unsat", "sat"]


def test_a_proof_past_the_limit_has_no_file(monkeypatch):
    monkeypatch.setattr(certificates, "MOST_PARTS", 3)
    with pytest.raises(Undecided):
        file_of("K: [r] (p and q) -> [r] q")
