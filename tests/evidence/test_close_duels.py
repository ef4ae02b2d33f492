"""The audit's quick answers where doubles cannot tell, on logs whose chances are known."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest

from modalhpo.chances.searches import AllowedDraws, SearchFamily
from modalhpo.evidence import fresh_duels
from modalhpo.evidence.duels import Duel, Metric
from modalhpo.evidence.fresh_duels import FreshDuel
from modalhpo.evidence.sorted_scores import roughly_ahead
from tests.evidence.made import log_of, sample_of

ONE_EACH = {"J": 1, "K": 1}


def duel_of(j, k, wins=True, column=None, margin=0, **options):
    sides = (own if isinstance(own, dict) else {"score": own} for own in (j, k))
    sample = sample_of(log_of(**dict(zip("JK", sides, strict=True))), sampler="grid", **options)
    duel = Duel("J", "K", Fraction(margin), Metric(column, True), wins)
    return FreshDuel(sample, duel, sample.pool("J"), sample.pool("K"))


def family_of(fresh, counts):
    whole = Fraction(1)
    return SearchFamily(tuple(AllowedDraws(p, counts[p.method], None, whole) for p in fresh.logged))


@pytest.fixture(params=[0, 10**6], ids=["roughly", "in full"])
def _either_way(request, monkeypatch):
    monkeypatch.setattr(fresh_duels, "_MANY", request.param)


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("fours", [3, 5, 7, 9, 11, 13])
def test_a_chance_of_exactly_a_half_is_no_lead(fours):
    """Each four scores in a row go to J, K, K and J."""
    j, k = (np.add.outer(4 * np.arange(fours), own).ravel() for own in ([2, 5], [3, 4]))
    assert not duel_of(j, k).is_usual_as_logged(ONE_EACH)


def test_a_chance_that_doubles_round_to_a_half_is_worked_out_exactly():
    """J's 9 always wins. Its 3 wins only if K's 80 trials all miss the 5, once in 2**80."""
    assert duel_of([3, 9], [2, 5]).is_usual_as_logged({"J": 1, "K": 80})


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize("groups", range(5, 12))
def test_a_risk_that_is_a_hair_too_small_establishes_nothing(groups):
    """The last trial of each makes no whole group."""
    fresh = duel_of([3] * (2 * groups + 1), [2] * (3 * groups + 2))
    family, least = family_of(fresh, {"J": 2, "K": 3}), (Fraction(2**31 + 1, 2**32)) ** groups
    assert not fresh.is_usual(family, least * (1 - Fraction(1, 10**20)))
    assert fresh.is_usual(family, least * (1 + Fraction(1, 10**11)))


@pytest.mark.parametrize(("ours", "theirs"), [(5, 50), (50, 5)])
def test_only_whole_groups_count_in_a_log_that_is_to_grow(ours, theirs):
    """Twice 2 groups leave a risk of 1/16, and twice 2.5 would leave 1/32."""
    fresh = duel_of([3] * ours, [2] * theirs)
    family, risk = family_of(fresh, {"J": 2, "K": 2}), Fraction(1, 20)
    assert [fresh.is_usual(family, risk, growth=Fraction(g)) for g in (2, 3)] == [False, True]


@pytest.mark.parametrize("options", [{}, {"paired": "split"}])
def test_each_reading_has_a_chance_of_its_own(options):
    """J wins two rows of three. It wins none if its zeros are crashes."""
    j, k = ({"split": range(3), "score": own} for own in ([0, 0, -60], [-51, -52, -53]))
    fresh = duel_of(j, k, **options)
    assert [fresh.is_usual_as_logged(ONE_EACH, r) for r in fresh.readings] == [True, False]
    chances = [fresh.enclosure(ONE_EACH, reading).high for reading in fresh.readings]
    assert chances == pytest.approx([2 / 3, 0], abs=1e-12)


def test_pairs_are_compared_as_pairs():
    """J wins two pairs of three, but only four of the nine meetings of any two rows."""
    j, k = ({"split": range(3), "score": own} for own in ([3, 5, 1], [2, 4, 9]))
    assert duel_of(j, k, paired="split").is_usual_as_logged(ONE_EACH)
    assert not duel_of(j, k).is_usual_as_logged(ONE_EACH)


def test_a_failure_does_not_keep_up_even_with_a_failure():
    assert duel_of([None, 3], [None, 3], wins=False).chance(ONE_EACH) == 1 / 2


@pytest.mark.usefixtures("_either_way")
def test_a_reported_column_is_that_of_the_best_trial():
    """The best of three trials mostly has J's worst reported value."""
    j, k = {"score": [2, 3], "test": [9, 2]}, {"score": [2, 2, 2], "test": 5}
    fresh = duel_of({name: values * 2 for name, values in j.items()}, k, column="test")
    assert fresh.chance({"J": 3, "K": 1}) == 1 / 8
    assert not fresh.is_usual_as_logged({"J": 3, "K": 1})


@pytest.mark.parametrize(("ours", "theirs"), [(1, 1), (2, 1), (1, 2), (3, 3)])
def test_the_rough_share_encloses_draws_with_and_without_replacement(ours, theirs):
    beaten = np.array([0, 1, 1, 3, 4])
    low, high = roughly_ahead(beaten, (ours, range(5)), (theirs, range(5)))
    for draws in (combinations, lambda places, count: product(places, repeat=count)):
        groups = product(draws(range(5), ours), draws(range(5), theirs))
        share = np.mean([beaten[max(a)] > max(b) for a, b in groups])
        assert low - 1e-12 <= share <= high + 1e-12
    assert ours + theirs > 2 or low == pytest.approx(high)


@pytest.mark.usefixtures("_either_way")
@pytest.mark.parametrize(("ours", "theirs"), [(3, 3), (9, 1), (1, 9), (2, 4), (4, 2)])
def test_what_the_rough_share_leaves_open_is_worked_out(ours, theirs):
    chance = sum(((n / 4) ** ours - ((n - 1) / 4) ** ours) * (n / 4) ** theirs for n in range(1, 5))
    fresh = duel_of([3, 5, 7, 9], [2, 4, 6, 8])
    assert fresh.is_usual_as_logged({"J": ours, "K": theirs}) == (chance > 1 / 2)


def test_a_reading_with_fewer_draws_is_enclosed_on_those():
    fresh = duel_of({"x": [1, 1, 1, 2], "score": [9, 9, 9, 2]}, {"x": [1, 2], "score": 5})
    chances = [fresh.enclosure(ONE_EACH, reading).high for reading in fresh.readings[:2]]
    assert chances == pytest.approx([3 / 4, 1 / 2])


@pytest.mark.parametrize(
    ("ours", "theirs", "margin", "is_ahead"),
    [
        (0.8, 0.7, "0.1", False),
        (0.8, 0.7, "0.09999999999999999999", True),
        (0.8, 0.6999999999999999, "0.1", True),
        (0.8000000000000002, 0.7000000000000003, "0.1", False),
        (3e-9, 1e-9, "2e-9", False),
        (1e15 + 2, 1e15, "1.99", True),
    ],
)
def test_a_margin_is_added_to_the_decimals_as_they_were_logged(ours, theirs, margin, is_ahead):
    assert duel_of([ours], [theirs], margin=margin).chance(ONE_EACH) == is_ahead
