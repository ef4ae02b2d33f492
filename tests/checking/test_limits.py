"""Statements at and past the stated limits, none of which may take long."""

import pytest

from modalhpo.base.errors import InputError
from tests.checking.test_procedures import DEMONS, SMALL

NAIVE = SMALL + "procedure it { choose pairs }"
MODEL = "model it { world a { x = 1 } world b { x = 0.1 } }"
ANY_TASK = "claim p  search s = 3 trials with ratio 2"


def nested(opening, core, depth):
    return opening * depth + core + ")" * depth


@pytest.mark.parametrize(("head", "term"), [(NAIVE, "cost(B p)"), (MODEL, "x")])
@pytest.mark.parametrize("square", ["a * a", "a + 1 / a"])
def test_repeated_squaring_is_refused(checked, head, term, square):
    with pytest.raises(InputError, match="multiplies more than"):
        checked(f"{head} def sq(a) = {square}  show s on it: {nested('sq(', term, 40)}")


def test_a_value_with_too_many_digits_is_refused(checked):
    with pytest.raises(InputError, match="too many digits"):
        checked(f"{NAIVE} show s on it: chance(p) {'* 1e20000 ' * 40}")


def test_a_term_that_is_used_twice_is_computed_once(checked):
    assert checked(f"""{MODEL} def twice(a) = a + a
        check c on it: {nested("twice(", "x", 60)} == {2**60} * x""").ok


def test_deep_terms_are_decided(checked):
    deep = nested("abs(", "cost(B p)", 1_500)
    assert checked(f"""{NAIVE}
        check at on it: {deep} <= 12
        check below on it: {deep} < 12 expect fails""").ok


@pytest.mark.parametrize("demon", DEMONS)
def test_a_hundred_thousand_groups(checked, demon):
    assert checked(f"""{ANY_TASK}
        procedure it {{ choose s  believe 99950 of 100000  demon {demon} }}
        check cheap on it: defended(p, 3.3e5)
        check dear on it: defended(p, 1e6000) expect fails""").ok


def test_prices_with_many_digits_stay_finite_and_ordered(checked):
    assert checked(f"""{SMALL} procedure it {{ choose pairs  believe all of 2000 }}
        check vast on it: cost(B p) > 1e9
        check finite on it: cost(B p) < inf
        check near on it: 2.4e356 < cost(B p) < 2.5e356
        check ordered on it: cost(B p) < cost(B not p)""").ok


def test_a_vote_of_a_million_is_as_strict_as_the_normal_law_says(checked):
    # At 90%, the share must lie 1.2816 standard errors, or 0.00064, above one half.
    assert checked(f"""{SMALL}
        procedure vote {{ choose pairs  believe vote 999999 of 1000000 at 90%  demon cherry_picks }}
        check c on vote: 500640 * 24 < cost(B not p) < 500642 * 24""").ok


def test_ten_million_trials_in_a_group(checked):
    assert checked(f"""{SMALL} search long from small {{ J, K: random 10000000 }}
        procedure it {{ choose long }}
        check sure on it: chance(p) > 0.999
        check beyond_doubles on it: defended(p, 1e30) expect unknown""").ok


def test_a_ratio_to_a_high_power(checked):
    # 1.001 ** 5000 is 148.04, so one run says either side with chance 148.04 / 149.04.
    report = checked("""claim p  search s = 5000 trials with ratio 1.001  procedure it { choose s }
        check below on it: defended(p, 5033.7)
        check above on it: defended(p, 5033.8) expect fails
        show price on it: deception_cost(p)""")

    assert report.ok
    assert 5033.7 < report["price"].bounds.low < 5033.8
