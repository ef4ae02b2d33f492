from contextlib import suppress
from random import Random

import pytest

import modalhpo
from modalhpo.base.deadline import time_limit
from modalhpo.base.errors import InputError, Undecided
from modalhpo.language.theories import parse_theory
from modalhpo.solver.demon.laws import Laws
from modalhpo.solver.demon.models import Believer, ModelSearch, ModelShape
from modalhpo.solver.demon.statement import DemonStatement
from tests.proofs.reference import Play, proved, random_game

SKEPTIC = "def skeptic(p, t) = B p and not <t> B not p\n"
THEOREMS = [
    "p -> <t> p",
    "<t> <s> p -> <t + s> p",
    "<t> <s> <t> p -> <2 * t + s> p",
    "t <= s and <t> p -> <s> p",
    "<t> (p and q) -> <t> p and <t> q",
    "<s> [t] p -> [t] p",
    "not <t> false",
    "<t> (p or q) -> <2 * t> p or <2 * t> q",
    "<t> (p or q or r) -> <3 * t> p or <3 * t> q or <3 * t> r",
    "<3> (p or q) -> <4> p or <12> q",
    "<t> (p or q or r or u) -> <4 * t> p or <4 * t> q or <4 * t> r or <4 * t> u",
    "<t> (p or q) and cost(q) == inf -> <t> p",
    "not (B J beats K and B K beats J)",
    "cost(p or q) <= min(cost(p), cost(q))",
    "<t> B (p and q) -> <t> B p",
    "[t] not (B p and B not p)",
    "not B false",
    "not (<t> skeptic(p, t) and <t> skeptic(not p, t))",
    "defended(p, t + s) -> defended(p, t)",
    "defended(p, t) <-> deception_cost(p) > t",
]
MISTAKES = [
    "defended(p, t)",
    "<t> (p or q) -> <t> p or <t> q",
    "<t> (p or q) -> <1.9 * t> p or <1.9 * t> q",
    "<t> <t> p -> <t> p",
    "<t> <t> <t> p -> <2 * t> p",
    "<t> p and <t> q -> <t> (p and q)",
    "[t] (p -> q) -> [t] p -> [t] q",
    "<0> p -> p",
    "<t> p -> [s] <s> p",
    "cost(p) < inf",
    "B p -> p",
    "B p and B q -> B (p and q)",
    "B true",
    "not (<t + 1> skeptic(p, t) and <t + 1> skeptic(not p, t))",
    "<t> x > 1 -> <t> x > 2",
    "<t> <t> <t> <t> <t> p -> <4 * t> p",
    "defended(SGD beats Adam, t)",
    "not (<t> B J beats K and <t> B K beats J)",
    "<3> (p or q) -> <4> p or <11> q",
    '<t> kind != "SGD" -> <t> kind == "Adam"',
]


@pytest.fixture(scope="module")
def plays():
    random = Random(0)
    return [Play(random_game(random)) for _ in range(150)]


def true_of_games(statement, plays):
    assumed = statement.assuming
    fitting = (play for play in plays if not assumed or play.where(assumed) == play.worlds)
    return all(0 in play.where(statement.formula) for play in fitting)


def random_text(random, size, atoms=("p", "q")):
    if size <= 1:
        return random.choice(atoms)
    forms = ["not {}", "<t> {}", "<s> {}", "[t] {}", "<t + s> {}", "<0> {}", "B {}"]
    if random.random() < 0.65:
        form = random.choice(forms[:-1] if atoms[0].startswith("B") else forms)
        return form.format(random_text(random, size - 1, atoms))
    cut = random.randint(1, size - 1)
    left, right = (random_text(random, n, atoms) for n in (cut, size - cut))
    return f"({left} {random.choice(['and', 'or', '->'])} {right})"


def follows_from_laws(statement):
    laws = Laws(DemonStatement(statement.formula, statement.assuming))
    return any(laws.prove() for _ in range(4))


@pytest.mark.parametrize("formula", THEOREMS)
def test_theorems_are_proved(formula):
    assert proved(f"{SKEPTIC} prove it in demon: {formula}").verdict == "holds"


@pytest.mark.parametrize("formula", MISTAKES)
def test_mistakes_are_refuted(formula):
    assert proved(f"{SKEPTIC} prove it in demon: {formula}").verdict == "fails"


def test_what_the_laws_prove_is_true_of_random_games(plays):
    random = Random(1)
    theorems = 0
    for _ in range(70):
        assuming = f"assuming {random_text(random, 3)}" if random.random() < 0.2 else ""
        text = f"prove it in demon {assuming}: {random_text(random, 4)} -> {random_text(random, 3)}"
        statement = parse_theory(text).statements[0]
        if follows_from_laws(statement):
            theorems += 1
            assert true_of_games(statement, plays), text
    assert theorems > 10


def test_the_random_games_can_tell_a_mistake(plays):
    for formula in (*MISTAKES[:4], MISTAKES[5], *MISTAKES[7:11], MISTAKES[12]):
        statement = parse_theory(f"prove it in demon: {formula}").statements[0]
        assert not true_of_games(statement, plays)


def test_what_the_laws_prove_is_true_of_procedures(tmp_path):
    random = Random(2)
    beliefs = "B p", "B not p", "B (p and q)", "B (p or q)"
    drawn = (" -> ".join(random_text(random, 3, beliefs) for _ in range(2)) for _ in range(50))
    formulas = [
        text
        for text in (*THEOREMS[-6:-4], *THEOREMS[-3:], *drawn)
        if follows_from_laws(parse_theory(f"{SKEPTIC} prove it in demon: {text}").statements[0])
    ]
    assert len(formulas) > 10
    (tmp_path / "a.csv").write_text("method,score\nJ,1\nJ,3\nJ,6\nK,2\nK,4\n")
    (tmp_path / "a.mhpo").write_text(
        SKEPTIC
        + """const t = 5  const s = 12
        table trials = "a.csv" { method method  maximize score  params none }
        claim p = J beats K  claim q = best(J) > 2
        search one from trials { J, K: random 1 }
        search two from trials { J: random 2  K: grid }
        procedure naive { choose one, two }
        procedure careful { choose one  believe 2 of 3 }
        """
        + "".join(
            f"check {procedure}{n} on {procedure}: {text}\n"
            for n, text in enumerate(formulas)
            for procedure in ("naive", "careful")
        )
    )
    results = modalhpo.check(tmp_path / "a.mhpo").to_dict()["results"]
    assert [result["verdict"] for result in results] == ["holds"] * 2 * len(formulas)


@pytest.mark.parametrize("formula", THEOREMS[:9])
def test_the_search_for_models_has_true_costs(formula):
    statement = parse_theory(f"prove it in demon: {formula}").statements[0]
    search = ModelSearch(
        DemonStatement(statement.formula, None), ModelShape(3, 2), Believer.UNANIMOUS
    )
    assert search.countermodel() is None


def test_a_product_of_budgets_does_not_stall_the_search_for_models():
    text = "prove it in demon: t > 0 and s > 0 and <t * s / (t + s)> (p or q) -> <t> p or <s> q"
    question = DemonStatement(parse_theory(text).statements[0].formula, None)
    with time_limit(60), suppress(Undecided):
        assert ModelSearch(question, ModelShape(4, 3), Believer.UNANIMOUS).countermodel() is None
    assert proved("prove it in demon: <t * t> p -> <t> p").verdict == "fails"


def test_a_countermodel_with_a_negative_budget_can_be_pasted(tmp_path):
    path = tmp_path / "a.mhpo"
    path.write_text(proved("prove it in demon: <t> p -> <t - s> p").details["countermodel"])
    assert [r["verdict"] for r in modalhpo.check(path).to_dict()["results"]] == ["fails"]


def test_an_assumption_holds_at_every_world():
    assert proved("prove it in demon assuming p -> q: <t> p -> <t> q").verdict == "holds"
    assert proved("prove it in demon: (p -> q) -> <t> p -> <t> q").verdict == "fails"


def test_a_claim_varies_between_worlds_but_a_budget_does_not():
    assert proved("claim c = x > 1  prove it in demon: <t> c -> c").verdict == "fails"
    assert proved("prove it in demon: <s> t > 1 and <t> p -> t > 1").verdict == "holds"


def test_a_truth_beyond_the_laws_is_unknown():
    with pytest.raises(Undecided, match="no proof was found"):
        proved("prove it in demon: <1> (p or q) -> <1.0001> p or <10001> q")


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("K: <3> p", "K has no budgets"),
        ("S5: cost(p) > 1", "S5 has no budgets"),
        ("demon: [! p] B p", "no relations or announcements"),
        ("demon: share[r](p) > 0", "no relations or announcements"),
        ("demon: chance(p) > 0", "needs a search"),
        ("demon: <t> t", "both as a proposition and as a value"),
    ],
)
def test_a_form_outside_its_logic_is_an_error(statement, message):
    with pytest.raises(InputError, match=message) as error:
        proved(f"prove it in {statement}")
    assert error.value.span.line == 1
