import math
from collections import Counter
from fractions import Fraction
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modalhpo.evidence.sequential import StoppingRule, Tournament, _belief, best_of, calibrated

THRESHOLD = Fraction(595, 1000)


def law(rule, chance):
    """The chance of belief and the mean number of groups, by following every tally."""
    going, believed, length, groups = {0: Fraction(1)}, 0, 0, 0
    while going:
        length, groups, after = length + sum(going.values()), groups + 1, Counter()
        for wins, mass in going.items():
            after.update({wins + 1: mass * chance, wins: mass * (1 - chance)})
        believed += sum(mass for wins, mass in after.items() if rule.believes(wins, groups))
        going = {
            wins: mass
            for wins, mass in after.items()
            if rule.may_believe(wins, groups) and not rule.believes(wins, groups)
        }
    return believed, length


def test_the_usual_rule_uses_its_level_and_is_quick():
    rule = calibrated({THRESHOLD: Fraction(1, 20)}, 100)
    assert Fraction(1, 22) < law(rule, THRESHOLD)[0] <= Fraction(1, 20)
    for tenths, most in ((9, 16), (8, 40)):
        believed, length = law(rule, Fraction(tenths, 10))
        assert believed > 0.95 and length < most


@given(st.integers(50, 90), st.integers(2, 200), st.integers(1, 30))
def test_a_calibrated_rule_keeps_its_level_and_its_length(percent, budget, most):
    chance = Fraction(percent, 100)
    rule = calibrated({chance: Fraction(1, budget)}, most)
    believed = law(rule, chance)[0]
    assert believed <= Fraction(1, budget)
    assert _belief(rule, float(chance)) == pytest.approx(believed)
    assert all(wins + losses <= most for losses, wins in enumerate(rule.needed))


@given(st.lists(st.tuples(*[st.sampled_from([None, 0, 1, 2, 4])] * 3), min_size=9, max_size=9))
def test_each_pair_is_judged_on_its_first_groups_however_they_arrive(groups):
    rule, margin = StoppingRule((3, 4, 6, 6)), Fraction(1)
    bests = dict(zip("abc", zip(*groups, strict=True), strict=True))
    whole, stepwise = (Tournament("abc", rule, margin, THRESHOLD) for _ in "12")
    assert whole.advance(bests) == {}
    have = dict.fromkeys("abc", 0)
    while needs := stepwise.advance({m: bests[m][: have[m]] for m in "abc"}):
        have[next(m for m in needs if have[m] < needs[m])] += 1
    assert stepwise.pairs == whole.pairs

    def winner(one, two):
        x, y = (-9 if best is None else best for best in (one, two))
        return None if x == y == -9 else 0 if x > y + 1 else 1 if y > x + 1 else "close"

    for names, pair in zip(combinations("abc", 2), whole.pairs, strict=True):
        seen = list(map(winner, *(bests[name] for name in names)))
        believed = [
            (count, claim)
            for count in range(1, pair.groups + 1)
            for claim in (0, 1, "close")
            if rule.believes(seen[:count].count(claim), count)
        ]
        claim = {"defended": names.index(pair.leader), "equivalent": "close"}.get(pair.verdict)
        assert believed == ([] if claim is None else [(pair.groups, claim)])


def test_a_method_that_beats_the_winners_rival_is_not_taken_for_beaten():
    """`b` beats `c` before `a` beats `b`, and `a` must still meet `c`."""
    tournament = Tournament("abc", StoppingRule((3, 4, 5, 6)), Fraction(0), THRESHOLD)
    tournament.advance({"a": [0, 0, *[3] * 7], "b": [2] * 9, "c": [1] * 9})
    assert [(p.leader, p.verdict, p.groups) for p in tournament.pairs] == [
        ("a", "defended", 7),
        ("a", "defended", 7),
        ("b", "defended", 3),
    ]


def test_a_fixed_rule_believes_when_enough_of_its_groups_agree():
    assert law(StoppingRule.fixed(4, 5), Fraction(1, 2))[0] == Fraction(5 + 1, 32)


def test_a_rule_may_use_its_last_group():
    """Five wins in a row have the chance 1/32, and four have 1/16."""
    assert calibrated({Fraction(1, 2): Fraction(1, 20)}, 5).needed == (5,)
    assert calibrated({Fraction(1, 2): Fraction(1, 20)}, 4).needed == ()


def test_a_rule_never_exceeds_its_level_by_rounding():
    level = Fraction(1, 32) - Fraction(1, 10**30)
    assert calibrated({Fraction(1, 2): level}, 5).needed == ()


def test_a_groups_best_skips_failures_and_is_signed_so_that_higher_is_better():
    scores = [0.1, math.nan, 0.3]
    assert (best_of(scores, True), best_of(scores, False)) == (Fraction(3, 10), Fraction(-1, 10))
    assert best_of([math.nan], True) is None


@pytest.mark.parametrize(
    ("a", "b", "margin", "expected"),
    [
        ([1] * 4, [1] * 4, 0, ("undecided", "too close", 2)),
        ([1] * 4, [2] * 4, 1, ("equivalent", None, 3)),
        ([None] * 4, [None] * 4, 1, ("undecided", "too close", 2)),
        ([-9] * 4, [None] * 4, 1, ("defended", None, 3)),
        ([0] * 4, [-math.inf] * 4, 10**400, ("defended", None, 3)),
        ([1] * 2, [0] * 2, 0, ("undecided", "unfinished", 2)),
    ],
    ids=["ties", "within the margin", "both fail", "one fails", "one diverges", "too few"],
)
def test_a_pair_ends_as_soon_as_it_is_settled_or_hopeless(a, b, margin, expected):
    tournament = Tournament("ab", StoppingRule.fixed(3, 4), Fraction(margin), THRESHOLD)
    tournament.advance({"a": a, "b": b})
    (pair,) = tournament.pairs
    assert (pair.verdict, pair.reason, pair.groups) == expected


def test_two_methods_that_are_both_beaten_are_not_run_again():
    tournament = Tournament("abc", StoppingRule.fixed(3, 9), Fraction(0), THRESHOLD)
    assert tournament.advance({"a": [5] * 3, "b": [2, 2, 1], "c": [1, 1, 2]}) == {}
    assert [pair.reason for pair in tournament.pairs] == [None, None, "beaten"]


@pytest.mark.parametrize(("wins", "needs"), [(2, {"a": 4, "b": 4, "c": 4}), (1, {"a": 4, "b": 4})])
def test_a_pair_with_a_beaten_method_goes_on_only_if_the_other_is_on_course(wins, needs):
    """`a` has beaten `c`, and has yet to settle with `b`."""
    tournament = Tournament("abc", StoppingRule.fixed(3, 9), Fraction(0), Fraction(1, 3))
    bests = {"a": [5] * 3, "b": [6] * wins + [1] * (3 - wins), "c": [1] * 3}
    assert tournament.advance(bests) == needs
