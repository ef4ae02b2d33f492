from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modalhpo.language.printing import written_number
from modalhpo.language.theories import parse_theory
from tests import game
from tests.checking.test_procedures import DEMONS, MAJORITIES, statements


def head(majority, demon, ratio=2):
    return f"""claim p  claim q  search s = 2 trials with ratio {ratio}
        procedure it {{ choose s  believe {majority[0]} of {majority[1]}  demon {demon} }}"""


def literally(node, chances, majority, demon):
    actions = game.game([(2, {True: q, False: 1 - q}) for q in chances], majority[1], demon)
    return game.at_start(node, actions, majority[0], lambda c, o: o == hasattr(c, "name"))


@pytest.mark.parametrize("demon", DEMONS)
@pytest.mark.parametrize("majority", [(1, 1), (3, 4), (5, 5)])
def test_the_cheapest_deception_is_exact(checked, demon, majority):
    theory = f"{head(majority, demon)} show price on it: deception_cost(p)"
    term = parse_theory(theory).statements[0].term
    cost = literally(term, [Fraction(4, 5), Fraction(1, 5)], majority, demon)
    report = checked(f"""{theory} const t = {written_number(cost)}
        check at on it: defended(p, t) expect fails
        check below on it: defended(p, t - 1e-30)""")

    assert report.ok
    assert report["price"].bounds == (cost, float("inf"))


@settings(max_examples=40)
@given(statements("p"), MAJORITIES, st.sampled_from(DEMONS))
def test_verdicts_agree_with_the_tasks_that_can_be_tried(checked, body, majority, demon):
    theory = f"{head(majority, demon)} check c on it: {body}"
    formula, result = parse_theory(theory).statements[0].formula, checked(theory)["c"]

    if result.verdict == "holds":
        for task in [(0,), (1,), ("1/2",), ("1/5", "4/5"), ("1/20", "1/5"), ("9/10", "3/5")]:
            assert literally(formula, map(Fraction, task), majority, demon)
    elif "cost(" not in body:
        assert result.verdict == "fails"


def test_unequal_budgets_are_settled_by_refinement(checked):
    # A chance of 1/10 for p allows up to 39/40 for its opposite, which then costs 80/39.
    assert checked(f"""{head((1, 1), "reruns")}
        check at on it: not (<20> B p and <80/39> B not p) expect fails
        check below on it: not (<20> B p and <2.05> B not p)""").ok


def test_several_claims_hold_for_every_way_they_may_go_together(checked):
    assert checked(f"""{head((2, 3), "reruns")}
        check weaker on it: <50> B (p and q) -> <50> B p
        check not_joint on it: <50> B p and <50> B q -> <50> (B p and B q) expect fails
        check not_closed on it: <50> (B p and B q) -> <50> B (p and q) expect fails
        check floor on it: cost(B p and B q) >= 6
        check bounded on it: chance(p and q) <= chance(p)
        check priced on it: chance(p) >= 1/2 -> <12> B p""").ok
