"""Chances where scores are infinite, trials fail or tie, and weights outgrow machine integers."""

import math
from fractions import Fraction

import numpy as np
import pytest

from modalhpo.chances.boxes.regions import Boxes
from modalhpo.chances.boxes.spaces import axes_of
from modalhpo.chances.boxes.weightings import by_score
from modalhpo.chances.claims import AFFORDABLE, GroupClaim
from modalhpo.chances.searches import AllowedDraws, Sampling
from modalhpo.language.theories import parse_formula
from tests import reference
from tests.chances.boxed import pools_of


def rows_of(**scores):
    return [
        {"method": method, "lr": place % 2, "score": score, "kind": "ab"[place // 2 % 2]}
        for method, own in scores.items()
        for place, score in enumerate(own)
    ]


def assert_as_enumerated(text, rows, count):
    formula, pools = parse_formula(text), pools_of(reference.table_of(rows))
    claim, pick = GroupClaim.of(formula, pools), {p.method: Sampling(p, count) for p in pools}
    drawn = {p.method: reference.groups([rows[row] for row in p.rows], count) for p in pools}
    expected, (low, high) = reference.chance(formula, drawn), claim.chance(pick, 0)

    assert 0 < expected < 1
    assert claim.chance(pick, AFFORDABLE) == (expected, expected)
    assert low <= expected <= high < low + Fraction(1, 10**10)


@pytest.mark.parametrize("count", [1, 2, None])
@pytest.mark.parametrize("text", ['best(J).kind == "a"', "best(J).kind != best(K).kind"])
def test_text_is_read_from_a_tied_trial_and_never_from_a_failed_one(text, count):
    assert_as_enumerated(text, rows_of(J=[None, None, 1, 2, 2, 1, 2], K=[0, 1, 1, 0, None]), count)


@pytest.mark.parametrize(
    "text",
    [
        "best(J) > best(K)",
        "best(J) + best(K) > 3",
        "3 >= best(K) + best(J)",
        "best(J) + 1 >= 2 * best(K)",
        "best(J) + best(J) > best(K) + 2",
        "best(J) + best(K) >= best(K) + 2",
    ],
)
@pytest.mark.parametrize("last", [3, math.inf])
def test_terms_are_rearranged_without_changing_their_meaning(text, last):
    assert_as_enumerated(text, rows_of(J=[None, 1, 2, math.inf], K=[0, 1, last]), 1)


@pytest.mark.parametrize("digits", [1, 15, 17, 19, 40])
def test_a_share_with_many_digits_is_kept_exactly(digits):
    (pool,) = pools_of(reference.table_of(rows_of(J=range(211))))
    keeping = Fraction(1, 2) + Fraction(1, 10**digits)
    claim = GroupClaim.of(parse_formula("best(J) >= 208"), [pool])
    pick = {"J": by_score(AllowedDraws(pool, 2, "weighting", keeping), 1)}
    expected, (low, high) = 1 - (1 - 3 / (211 * keeping)) ** 2, claim.chance(pick, 0)

    assert claim.chance(pick, AFFORDABLE) == (expected, expected)
    assert low <= expected <= high


def test_boxes_tell_apart_more_values_than_a_short_integer_holds():
    size = 70_000
    rows = [{"method": "J", "lr": lr, "score": 1} for lr in range(size)]
    boxes = Boxes(axes_of(*pools_of(reference.table_of(rows))), np.arange(size), Fraction(1, 4))

    assert boxes.whole[0, 1].tolist() == [size * 3 // 4] * 2


@pytest.mark.parametrize("joint", ["and", "or", "->"])
@pytest.mark.parametrize("negated", ["", "not"])
def test_each_part_of_a_claim_has_its_say_in_the_directions(joint, negated):
    pools = pools_of(reference.table_of(rows_of(J=[0, 1, 2], K=[0, 1, 2])))
    formula = parse_formula(f"({negated} best(J) > 0) {joint} best(K) > 0")
    rises = (joint == "->") == bool(negated)

    assert GroupClaim.of(formula, pools).directions == {"J": 1 if rises else -1, "K": 1}
