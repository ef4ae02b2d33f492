import time
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modalhpo.base.deadline import time_limit
from modalhpo.base.errors import InputError, OutOfTime, Undecided
from modalhpo.checking.proofs import prove
from modalhpo.language.printing import written
from modalhpo.language.theories import parse_theory
from modalhpo.language.theory import Prove
from modalhpo.logic import formulas as f
from modalhpo.logic.names import Name
from modalhpo.solver.kripke.elimination import TypeElimination
from modalhpo.solver.kripke.normal import FRAMES, FormulaGraph
from modalhpo.solver.kripke.prover import KripkeProver
from modalhpo.solver.kripke.tableau import PATIENCE
from modalhpo.solver.kripke.translation import Translation
from modalhpo.solver.outcomes import Proof
from tests.proofs.reference import LOGICS, as_models, in_logic, proved, small_models, truth

CORE = ("not", "and", "and", "or", "->", "<->", "box", "box", "diamond", "diamond")


def random_formula(random, size, kinds=CORE, relations="ab"):
    if size <= 1:
        return (
            f.Truth(random.random() < 0.5)
            if random.random() < 0.05
            else f.Atom(random.choice("pq"))
        )
    kind = random.choice(kinds)
    if kind in ("not", "box", "diamond", "common"):
        body = random_formula(random, size - 1, kinds, relations)
        if kind == "common":
            return f.Common(random.choice([("a",), ("a", "b")]), body)
        if kind == "not":
            return f.Not(body)
        return (f.Box if kind == "box" else f.Diamond)(random.choice(relations), body)
    cut = random.randint(1, size - 1)
    parts = tuple(random_formula(random, n, kinds, relations) for n in (cut, size - cut))
    if kind in ("and", "or"):
        return (f.And if kind == "and" else f.Or)(parts)
    return {"->": f.Implies, "<->": f.Iff, "announce": f.Announce}[kind](*parts)


def random_question(random, kinds=CORE, size=6):
    """A disjunction, so that a fair share of them are valid."""
    relations = random.choice(["a", "ab"])
    parts = (random_formula(random, random.randint(2, size), kinds, relations) for _ in range(3))
    assumed = random_formula(random, 4, kinds, relations) if random.random() < 0.4 else None
    return f.Or(tuple(parts)), assumed


def agrees_with_reference(logic, formula, assuming, patience=PATIENCE):
    outcome = next(KripkeProver(logic, formula, assuming).attempts(patience))
    assuming = assuming or f.Truth(True)
    question = f"{logic} assuming {written(assuming)}: {written(formula)}"
    if isinstance(outcome, Proof):
        for size in (1, 2, 3):
            models = small_models(logic, size)
            assert truth(models, formula)[truth(models, assuming).all(axis=1)].all(), question
    else:
        model = as_models(outcome.model)
        assert not truth(model, formula)[0, 0] and truth(model, assuming).all(), question
        assert all(in_logic(logic, arrows) for arrows in model.relations.values()), question
    return isinstance(outcome, Proof)


@pytest.mark.parametrize("logic", LOGICS)
@pytest.mark.parametrize("kinds", [CORE, (*CORE, "common", "common", "announce")])
def test_verdicts_agree_with_enumeration(logic, kinds):
    random = Random(logic)
    verdicts = [agrees_with_reference(logic, *random_question(random, kinds)) for _ in range(40)]
    assert 3 < sum(verdicts) < 37


@given(st.sampled_from(LOGICS), st.integers(0, 2**32))
def test_z3_and_restarts_change_no_verdict(logic, seed):
    agrees_with_reference(logic, *random_question(Random(seed)), patience=0)


@pytest.mark.parametrize(
    "statement",
    [
        # A world that points back to a rejected one must go with it.
        "KD assuming ((q -> p) and q -> not q) and p and <a> <a> <a> q:"
        " not ((<a> q or <a> p) and <a> not <a> (q and p) and [a] p)",
        # A world with further boxes of its own cannot join a cluster.
        "S5: not ([b] p and [a] <b> q and [b] <a> not q)",
    ],
)
def test_a_world_is_reused_only_where_it_fits(statement):
    proof = parse_theory(f"prove it in {statement}").statements[0]
    agrees_with_reference(proof.logic, proof.formula, proof.assuming)


@settings(max_examples=200)
@given(st.sampled_from(LOGICS), st.integers(0, 2**32))
def test_tableau_agrees_with_elimination_of_types(logic, seed):
    formula, assuming = random_question(Random(seed), size=7)
    graph = FormulaGraph(FRAMES[logic])
    goal, everywhere = map(Translation(graph).literal, (formula, assuming or f.Truth(True)))
    refutable = bool(TypeElimination(graph, goal ^ 1, everywhere, lambda _: None).worlds())
    assert isinstance(next(KripkeProver(logic, formula, assuming).attempts()), Proof) != refutable


@pytest.mark.parametrize(
    ("formula", "valid_in"),
    [
        ("[r] (p -> q) -> [r] p -> [r] q", "K KD KT S4 KD45 S5"),
        ("B p -> not B not p", "KD KT S4 KD45 S5"),
        ("B p -> p", "KT S4 S5"),
        ("B p -> B B p", "S4 KD45 S5"),
        ("not B p -> B not B p", "KD45 S5"),
        ("<r> (q and [r] (p or <r> q)) -> [r] <r> q", "KD45 S5"),
        ("p -> [r] <r> p", "S5"),
        ("<a> [b] [a] p -> p", "S5"),
        ("[a] [b] p -> [b] [a] p", ""),
        ("[r] <r> [r] <r> p <-> [r] <r> p", "S4 KD45 S5"),
        ("[! p] B p", "K KD KT S4 KD45 S5"),
        ("[! p and not B p] (p and not B p)", ""),
        ("[! p] common[a, b] p", "K KD KT S4 KD45 S5"),
        ("common[a, b] p -> [a] [b] [a] p", "K KD KT S4 KD45 S5"),
        ("[a] p and [b] p -> common[a, b] p", ""),
        (
            "common[a, b] (p -> [a] p and [b] p) and [a] p and [b] p -> common[a, b] p",
            "K KD KT S4 KD45 S5",
        ),
        ("[r] x > 1 and [r] y > x -> [r] y > 0", "K KD KT S4 KD45 S5"),
        ("not (B x > 1 and B x < 0)", "KD KT S4 KD45 S5"),
        ("x > 1 -> B x > 1", ""),
        ('[r] kind == "SGD" -> [r] kind != "Adam"', "K KD KT S4 KD45 S5"),
        ('kind == "SGD" or kind == "Adam"', ""),
        ("common[a] (x > 1 -> [a] x > 2) and [a] x > 1 -> common[a] x > 0", "K KD KT S4 KD45 S5"),
        ("B SGD beats Adam -> B (SGD beats Adam or p)", "K KD KT S4 KD45 S5"),
        ("B SGD beats Adam -> SGD beats Adam", "KT S4 S5"),
        ("share[r](p) > 1/2 -> [r] p", ""),
    ],
)
def test_each_logic_has_its_theorems(formula, valid_in):
    verdicts = {logic: proved(f"prove it in {logic}: {formula}").verdict for logic in LOGICS}
    assert verdicts == {x: "holds" if x in valid_in.split() else "fails" for x in LOGICS}


def pigeons(count, holes):
    each = (" or ".join(f"p{n}_{h}" for h in range(holes)) for n in range(count))
    apart = (
        f"not (p{n}_{h} and p{m}_{h})" for h in range(holes) for n in range(count) for m in range(n)
    )
    return f"not <r> (({') and ('.join([*each, *apart])}))"


@pytest.mark.parametrize(("count", "verdict"), [(14, "holds"), (13, "fails")])
def test_counting_settles_what_clause_learning_cannot(count, verdict):
    with time_limit(60):
        assert proved(f"prove it in K: {pigeons(count, 13)}").verdict == verdict


def test_the_time_limit_stops_z3():
    random = Random(1)
    literals = [*(f.Atom(f"p{n}") for n in range(500))]
    literals += [f.Not(atom) for atom in literals]
    hard = f.Or(tuple(f.And(tuple(random.sample(literals, 3))) for _ in range(2200)))
    start = time.monotonic()
    with pytest.raises(OutOfTime), time_limit(0.6):
        prove(Prove(Name("hard"), "K", hard))
    assert time.monotonic() - start < 20


@pytest.mark.parametrize(("logic", "assumed"), [("K", None), ("S5", None), ("KD", "step")])
def test_formulas_nest_ten_thousand_deep(logic, assumed):
    p = body = f.Atom("p")
    for _ in range(10_000):
        body = f.Box("r", body)
    assuming = assumed and f.Implies(p, f.Box("r", p))
    finding = prove(Prove(Name("deep"), logic, f.Implies(p, body), assuming))
    assert finding.verdict == ("holds" if assumed else "fails")
    assert assumed or len(finding.sketch.worlds) == 2


@pytest.mark.parametrize(
    "statement",
    ["KD assuming [r] false", "K assuming <r> p and not p", "demon assuming B p and not p"],
)
def test_an_assumption_that_cannot_hold_is_an_error(statement):
    with pytest.raises(InputError, match="cannot hold in every world"):
        proved(f"prove it in {statement}: q")


def test_what_the_prover_cannot_read_is_unknown():
    with pytest.raises(Undecided, match=r"share\[r\]\(p\) > 0.5 is beyond the prover"):
        proved("prove it in KD: share[r](p) > 1/2 -> <r> p")


def test_contests_between_the_same_methods_are_not_taken_as_independent():
    assert proved("prove it in K: not (J beats K and K beats J)").verdict == "holds"
    assert proved("prove it in K: J beats K by 1 and K beats L -> J beats L").verdict == "holds"
    assert proved("prove it in K: J beats K or K beats J").verdict == "fails"
    # True of scores, but not when both methods fail.
    with pytest.raises(Undecided, match="beats"):
        proved("prove it in K: J beats K by -1 or K beats J by -1")


def test_an_announcement_changes_a_share():
    text = "prove it in S5: share[r](p) < 1 -> [! p] share[r](p) < 1"
    assert proved(text).verdict == "fails"
