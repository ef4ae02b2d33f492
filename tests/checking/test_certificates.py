import re
from pathlib import Path

import cvc5
import pytest

import modalhpo

CASES = Path(__file__).parents[1] / "cases"


def cvc5_says(text):
    solver = cvc5.Solver(cvc5.TermManager())
    parser = cvc5.InputParser(solver)
    parser.setStringInput(cvc5.InputLanguage.SMT_LIB_2_6, text, "certificate")
    answers = []
    while not (command := parser.nextCommand()).isNull():
        answers.append(command.invoke(solver, parser.getSymbolManager()))
    return "".join(answers).strip()


@pytest.mark.parametrize("name", ["edges", "theorem", "kripke"])
def test_cvc5_confirms_every_verdict(tmp_path, name):
    report = modalhpo.check(CASES / f"{name}.mhpo", certificates=tmp_path)

    for result in report.results:
        if result.verdict != "unknown":
            assert cvc5_says(Path(result.details["certificate"]).read_text()) == "unsat", (
                result.name
            )


@pytest.mark.parametrize("demon", ["reruns", "abandons", "cherry_picks"])
@pytest.mark.parametrize("altered", ["c_trials_0", "c_at_most_2", "c_beaten_3", "low_cost"])
def test_cvc5_rejects_an_altered_count(tmp_path, demon, altered):
    (tmp_path / "t.mhpo").write_text(f"""
        table small = "{CASES}/small.csv" {{ method method  maximize val }}
        search s from small {{ J, K: random 2 }}
        procedure it {{ choose s  believe 4 of 5  demon {demon} }}
        check `the; check` on it: not <21> B J beats K""")
    assert modalhpo.check(tmp_path / "t.mhpo", certificates=tmp_path).ok
    text = (tmp_path / "the__check.smt2").read_text()
    pattern = rf"(define-fun \w+_{altered} \(\) Real )(\d+)"
    forged, changes = re.subn(pattern, lambda match: f"{match[1]}{int(match[2]) - 1}", text)

    assert changes == 1
    assert (cvc5_says(text), cvc5_says(forged)) == ("unsat", "sat")
