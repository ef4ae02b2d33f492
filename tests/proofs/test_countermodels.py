"""What a user sees of a proof: pasted countermodels, certificates and the packaged theory."""

import lzma
from dataclasses import replace
from pathlib import Path

import pytest

import modalhpo
from benchmarks.bench_proofs import theory_of
from modalhpo.base.errors import Undecided
from modalhpo.checking import proofs
from modalhpo.checking.models.judge import written_model_judge
from modalhpo.language.theories import parse_theory
from modalhpo.solver.deciding import decide
from modalhpo.solver.outcomes import Countermodel
from tests.proofs.reference import proved


@pytest.mark.parametrize(
    "theory",
    [
        "prove it in K: not (B p and B not p)",
        "prove it in KD45 assuming q -> B q: B p -> p",
        "prove `an odd name` in S4: `a b` -> [`in`] <`in`> `a b`",
        'claim c = x > 1/3 and kind == "SGD"  prove it in KT: c -> [r] c',
        "claim p  prove it in demon: defended(p, t)",
        "prove it in demon assuming q -> B q: <t> (p or q) -> <t> p or <s> q",
        "prove it in demon: B p and B q -> B (p and q)",
        "prove it in demon: B (decided or not decided)",
    ],
)
def test_a_countermodel_checks_alone_and_beside_its_theory(theory):
    finding = proved(theory)
    text = finding.details["countermodel"]
    assert text.strip() in "\n".join(finding.story)
    for pasted in (text, f"{theory}\n{text}"):
        checks = parse_theory(pasted).statements[-1 - ("assuming" in theory) :]
        verdicts = [written_model_judge(c.subject).check(c).verdict for c in checks]
        assert verdicts == ["holds"] * ("assuming" in theory) + ["fails"]
        assert verdicts == [check.expect for check in checks]


def test_a_countermodel_is_small_and_plain():
    finding = proved("prove err in KD45: B p -> p")
    assert finding.details["countermodel"].splitlines() == [
        "model against_err {",
        "  world w0",
        "  world w1 { p }",
        "  relation belief { w0, w1 -> w1 }",
        "}",
        "check err_refuted on against_err at w0: B p -> p expect fails",
    ]
    assert finding.sketch.worlds == {"w0": "", "w1": "p"}
    assert finding.sketch.arrows == (("w0", "w1", "belief"), ("w1", "w1", "belief"))
    assert finding.sketch.at_fault == "w0"


@pytest.mark.parametrize(
    ("statement", "body"),
    [
        ("K: p", "world a { p }"),
        ("K assuming q: p", "world a { q, p = false }  world b"),
        ("KT: [r] p -> p", "world a  world b { p }  relation r { a, b -> b }"),
        ("S4: p", "world a  world b  world c { p }  relation r { a -> a, b  b -> b, c  c -> c }"),
        ("KD45: p", "world a  world b { p }  relation r { a -> a, b  b -> b }"),
        ("demon: <9> p", "world a  world b { p }"),
    ],
)
def test_a_faulty_countermodel_is_not_believed(monkeypatch, statement, body):
    theory = parse_theory(f"model m {{ {body} }}  check c on m: true  prove it in {statement}")
    check, proof = theory.statements
    faulty = Countermodel(check.subject, proof.formula, proof.assuming)
    monkeypatch.setattr(proofs, "_attempts", lambda *_: iter([faulty]))
    with pytest.raises(Undecided, match="did not confirm"):
        proofs.prove(proof)


@pytest.mark.parametrize(
    "theory",
    [
        "prove it in K: [r] (p -> q) -> [r] p -> [r] q",
        "prove it in KD45 assuming p -> B p: B p and x > 1 -> B B p and x > 0",
        "prove it in demon: <t> <s> p -> <t + s> p",
        "prove it in demon: B (p and q) -> not B not p",
    ],
)
def test_an_obligation_is_met_but_not_without_its_lemmas(theory):
    obligation = proved(theory).obligation()
    assert decide(obligation) is None
    bare = tuple(fact for fact in obligation.facts if fact.kind != "lemma")
    assert decide(replace(obligation, facts=bare)) is not None


@pytest.mark.parametrize("name", ["theories/paper.mhpo", "tests/proofs/proofs.mhpo"])
def test_a_theory_meets_its_expectations(name):
    path = Path(__file__).parents[2] / name
    expected = [statement.expect for statement in parse_theory(path.read_text(), path).statements]
    assert [r["verdict"] for r in modalhpo.check(path).to_dict()["results"]] == expected


def test_no_wrong_verdict_on_the_logics_workbench(public_data):
    families = sorted((public_data / "lwb").glob("*.txt.xz"))
    assert len(families) == 36
    for path in families:
        lines = lzma.decompress(path.read_bytes()).decode().splitlines()
        formula = next(line for line in lines if line.startswith("4:"))[2:]
        finding = proved(theory_of(formula, path.name.split("_")[0].upper()))
        assert finding.verdict == ("holds" if "_p." in path.name else "fails"), path.name
