"""A duel's formula means what the duel says, and is known again in a theory."""

from fractions import Fraction
from itertools import product

import pytest

from modalhpo.evidence.duels import Duel, Metric, duel_in
from modalhpo.evidence.slopes import is_lead, slopes
from modalhpo.language.theories import parse_formula
from modalhpo.logic import formulas as f
from tests import reference


@pytest.mark.parametrize("column", [None, "test"])
@pytest.mark.parametrize("higher", [True, False])
def test_a_duel_is_won_by_the_margin_or_kept_up_with(column, higher):
    for margin, ours, theirs in product((0, 1), range(3), range(3)):
        ahead = ours - theirs if higher else theirs - ours
        bests = {"J": {"score": ours, "test": ours}, "K": {"score": theirs, "test": theirs}}
        for wins, expected in ((True, ahead > margin), (False, ahead >= -margin)):
            formula = Duel("J", "K", Fraction(margin), Metric(column, higher), wins).formula
            assert reference.satisfies(formula, bests, higher) == expected
            assert not reference.satisfies(formula, bests | {"J": None}, higher)
            assert not reference.satisfies(formula, {"J": None, "K": None}, higher)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("K beats J", ("K", "J", 0, (None, True), True)),
        ("not not J beats K by 0.5", ("J", "K", 0.5, (None, True), True)),
        ("not (K beats J by 2) and best(J) >= -inf", ("J", "K", 2, (None, True), False)),
        ("best(J).test > best(K).test + 1", ("J", "K", 1, ("test", True), True)),
        ("best(J).loss > best(K).loss", ("K", "J", 0, ("loss", False), True)),
        ("best(J).loss <= best(K).loss + 1", ("J", "K", 1, ("loss", False), False)),
        ("not J beats K", None),
        ("J beats K by -1", None),
        ("best(J).test > best(K).loss", None),
        ("not (K beats J) and best(J) >= 0", None),
        ("not (K beats J) and best(J) >= -inf and best(K) > 0", None),
    ],
)
def test_a_duel_is_known_by_its_spelling(text, expected):
    assert duel_in(parse_formula(text), ("J", "K"), maximize=True) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("J beats K <-> true", True),
        ("J beats K by -1 <-> true", True),
        ("not J beats K by -1", True),
        ("not not J beats K", True),
        ("(best(J) >= best(K)) <-> true", True),
        ("best(J) != best(K)", True),
        ("best(J) == best(K)", False),
        ("not best(J) > best(K)", False),
        ("best(J) > 0 and J beats K and best(K) > 0", True),
        ("best(J) > 0 and best(K) > 0", False),
    ],
)
def test_a_lead_may_hide_in_a_longer_claim(text, expected):
    assert is_lead(parse_formula(text)) == expected


def test_a_part_that_a_claim_uses_both_ways_has_no_slope():
    part = parse_formula("J beats K")
    assert slopes(f.And((part, f.Not(part))), True) == {"J": 0, "K": 0}
    assert is_lead(f.And((f.Not(part), part))) and is_lead(f.And((part, f.Not(part))))
