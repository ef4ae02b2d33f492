import re
from fractions import Fraction
from pathlib import Path

import pytest

import modalhpo
from tests.checking.test_certificates import CASES, cvc5_says

INPUT = re.compile(r"\(define-fun input\.(\w+) \(\) (Int|Real) .*")
THEORY = f"""
table ahead = "{CASES}/two_problems.csv" {{ method method maximize score where problem == "ahead" }}
search loaded from ahead {{ J, K: random 1 }}
search loose from ahead {{ J, K: random 1 in any weighting keeping 90% }}
table turns = "turns.csv" {{ method method maximize score }}
search mixed from turns {{ J, K: random 1 }}
search near = 2 trials with ratio 1.1
claim w = J beats K
claim p
"""
RULE = "when wins - losses >= 2 and tail(groups, wins, 1/2) <= 0.2 within 6"


def certified(folder, search, formula, demon="reruns", rule=RULE):
    (folder / "turns.csv").write_text("method,score\nK,1\nJ,2\nK,3\nJ,4\nK,5\nJ,6\n")
    (folder / "t.mhpo").write_text(
        f"{THEORY} procedure r {{ choose {search} believe {rule} demon {demon} }}"
        f"check c on r: {formula}"
    )
    result = modalhpo.check(folder / "t.mhpo", certificates=folder)["c"]
    path = result.details["certificate"]
    return result, path and Path(path).read_text()


def changed(text, name, value):
    def line(match):
        number = f"(/ {value.numerator}.0 {value.denominator}.0)" if match[2] == "Real" else value
        return f"(define-fun input.{name} () {match[2]} {number})" if match[1] == name else match[0]

    return INPUT.sub(line, text)


@pytest.mark.parametrize("demon", ["reruns", "abandons", "cherry_picks"])
@pytest.mark.parametrize(
    ("search", "formula", "verdict"),
    [
        ("loaded", "6 < cost(B w) < 12 and 0.5 < reach(B w, 9) < 0.9", "holds"),
        ("loaded", "cost(B w or B not w) < 6", "fails"),
        ("loose", "chance(B w) > 0.5 and cost(B not w) > 12", "holds"),
        ("near", "defended(p, 10) and (chance(p) <= 1/2 -> chance(B p) < 0.25)", "holds"),
        ("near", "defended(p, 100)", "fails"),
    ],
)
def test_cvc5_confirms_a_file_that_assumes_only_lemmas(tmp_path, demon, search, formula, verdict):
    result, text = certified(tmp_path, search, formula, demon)

    assert (result.verdict, cvc5_says(text)) == (verdict, "unsat")
    assert all(":named lemma." in line for line in re.findall(r"\(assert .*", text)[:-1])


@pytest.mark.parametrize("demon", ["reruns", "abandons", "cherry_picks"])
@pytest.mark.parametrize(
    ("search", "formula"),
    [
        ("mixed", "0.49 < chance(B w) < 0.5 and cost(B w) < 25 and reach(B w, 9) > 0.2"),
        ("near", "defended(p, 10) and (chance(p) <= 1/2 -> chance(B p) < 0.25)"),
    ],
)
def test_each_input_can_be_changed_until_the_file_is_sat(tmp_path, demon, search, formula):
    result, text = certified(tmp_path, search, formula, demon, "when wins - losses >= 3 within 6")
    inputs = dict(INPUT.findall(text))

    assert (result.verdict, cvc5_says(text)) == ("holds", "unsat")
    assert {"level", "budget", "rule"} <= set(inputs)
    for name, sort in inputs.items():
        values = (100, 1) if sort == "Int" else (100, Fraction(1, 100))
        assert any(cvc5_says(changed(text, name, value)) == "sat" for value in values), name


def test_a_level_can_move_as_far_as_the_verdict_holds(tmp_path):
    steps = " or ".join(f"(wins >= {3 + 2 * n} and losses <= {n})" for n in range(8))
    formula = "chance(p) <= 0.6 -> chance(B p) <= 0.5"
    _, text = certified(tmp_path, "near", formula, rule=f"only when {steps} within 6")
    exact = Fraction(3, 5) ** 3 + 3 * Fraction(3, 5) ** 5 * Fraction(2, 5)

    assert cvc5_says(changed(text, "level", exact)) == "unsat"
    assert cvc5_says(changed(text, "level", exact - Fraction(1, 10**9))) == "sat"


def test_no_file_is_written_where_the_lemmas_do_not_reach(tmp_path):
    rule = "only when wins == 1 and losses == 2 within 3"
    result, text = certified(tmp_path, "near", "chance(B p) < 0.45", rule=rule)

    assert (result.verdict, text) == ("holds", None)
