import json
import math
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modalhpo
from modalhpo.chances.demons import Precision, Rule, groups_to_believe
from modalhpo.logic.intervals import Interval


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--ratio 2 --budget 1e6", {"groups": 72, "agree": 72, "paper_groups": 1633}),
        ("--ratio 1 --budget 1e4 --chance 0.8 --power 0.8", {"groups": 28, "agree": 21}),
        ("--ratio 2 --budget 1e4 --demon abandons", {"groups": 51, "paper_groups": 164}),
    ],
)
def test_known_designs(cli, options, expected):
    result = cli("plan", "--trials", 3, *options.split(), "--json")

    assert json.loads(result.stdout).items() >= expected.items()


@settings(max_examples=25)
@given(
    st.sampled_from(["reruns", "abandons", "cherry_picks"]),
    st.sampled_from([Fraction(1), Fraction(6, 5)]),
    st.integers(1, 90),
    st.sampled_from([Fraction(4, 5), Fraction(19, 20), Fraction(1)]),
    st.sampled_from([Fraction(1, 2), Fraction(9, 10)]),
)
def test_the_design_is_the_first_that_a_plain_scan_finds(demon, ratio, budget, chance, power):
    worst = Interval.point(ratio**2 / (1 + ratio**2))

    def suits(agree, groups):
        wins = range(agree, groups + 1)
        reached = sum(math.comb(groups, n) * chance**n * (1 - chance) ** (groups - n) for n in wins)
        rule, exact = Rule(agree, groups, demon), Precision(64, 10**9)
        return reached >= power and 2 * groups_to_believe(rule, worst, exact).low > budget

    designs = ((m, r) for r in range(1, 99) for m in range(r // 2 + 1, r + 1))
    plan = modalhpo.plan(
        trials=2, ratio=ratio, budget=budget, demon=demon, chance=chance, power=power
    )

    assert (plan.agree, plan.groups) == next(design for design in designs if suits(*design))


def test_the_emitted_theory_checks(tmp_path):
    modalhpo.plan(trials=3, ratio="3/2", budget=5000, emit_theory=tmp_path / "plan.mhpo")

    assert [r.verdict for r in modalhpo.check(tmp_path / "plan.mhpo").results] == ["holds", "fails"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--trials 0 --ratio 2 --budget 9", "--trials"),
        ("--trials 3 --ratio 0.5 --budget 9", "--ratio"),
        ("--trials 3 --ratio 2 --budget lots", "--budget must be a number"),
        ("--trials 3 --ratio 2x --budget 20x", "--budget must be a number"),
        ("--trials 3 --ratio 2 --budget 9 --power 0.8", "go together"),
        ("--trials 3 --ratio 2 --budget 9 --chance 0.4 --power 0.8", "above 0.5"),
        ("--trials 3 --ratio 2 --budget 9 --demon abandon", "did you mean 'abandons'?"),
        ("--trials 3 --ratio 2 --budget 1e12 --demon cherry_picks", "more than 1,000,000 groups"),
    ],
)
def test_bad_options_are_named(cli, options, message):
    result = cli("plan", *options.split())

    assert result.exit_code == 2
    assert message in result.stderr
