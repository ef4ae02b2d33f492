import json
import math
from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modalhpo
from modalhpo.analyses.plan import plan, read_demands
from modalhpo.chances.demons import BeliefRule, groups_to_believe
from modalhpo.chances.precision import Precision
from modalhpo.logic.intervals import Interval


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--ratio 2 --budget 1e6", {"groups": 72, "agree": 72, "paper_groups": 1633}),
        ("--ratio 1 --budget 1e4 --chance 0.8 --power 0.8", {"groups": 28, "agree": 21}),
        (
            "--trials 4 --ratio 1.1 --budget 1e5 --chance 0.65 --power 0.9 --demon abandons",
            {"groups": 986, "agree": 622},
        ),
        ("--ratio 2 --budget 1e4 --demon abandons", {"groups": 51, "paper_groups": 164}),
    ],
)
def test_known_designs(cli, options, expected):
    result = cli("plan", "--trials", 3, *options.split(), "--json")

    assert json.loads(result.stdout).items() >= expected.items()


def at_least(agree, groups, chance):
    wins = range(agree, groups + 1)
    return sum(math.comb(groups, n) * chance**n * (1 - chance) ** (groups - n) for n in wins)


def luck(agree, groups):
    """The chance that one of two equal methods wins."""
    return 2 * at_least(agree, groups, Fraction(1, 2))


@settings(max_examples=60)
@given(
    st.sampled_from(["reruns", "abandons", "cherry_picks"]),
    st.sampled_from([Fraction(1), Fraction(6, 5)]),
    st.integers(1, 3000),
    st.sampled_from([Fraction(4, 5), Fraction(19, 20), Fraction(1)]),
    st.sampled_from([Fraction(1, 2), Fraction(9, 10)]),
    st.sampled_from([1, 3, 10]),
)
def test_the_design_is_the_first_that_a_plain_scan_finds(
    demon, ratio, budget, chance, power, pairs
):
    worst, risk = Interval.point(ratio**2 / (1 + ratio**2)), Fraction(1, 20 * pairs)
    if demon == "cherry_picks":  # his cost grows only as fast as the groups
        budget = 1 + budget % 90

    def suits(agree, groups):
        rule, exact = BeliefRule(agree, groups, demon), Precision(64, 10**9)
        return (
            luck(agree, groups) <= risk
            and at_least(agree, groups, chance) >= power
            and 2 * groups_to_believe(rule, worst, exact).low > budget
        )

    designs = ((m, r) for r in range(1, 99) for m in range(r // 2 + 1, r + 1))
    found = plan(read_demands(2, ratio, budget, demon, chance, power), risk)

    assert (found.agree, found.groups) == next(design for design in designs if suits(*design))


@pytest.mark.parametrize("demon", ["reruns", "abandons", "cherry_picks"])
@pytest.mark.parametrize(("chance", "power"), [(None, None), (0.7, 0.1), (0.75, 0.8), (0.99, 0.9)])
def test_luck_changes_a_design_only_if_it_gave_a_winner_too_often(demon, chance, power):
    for trials, ratio, budget in product([1, 4, 20], [1, 1.01], [1, 30, 200, 1000]):
        given = {
            "trials": trials,
            "ratio": ratio,
            "budget": budget,
            "chance": chance,
            "power": power,
        }
        found = modalhpo.plan(demon=demon, **given)
        unlimited = plan(read_demands(demon=demon, **given), None)

        assert luck(found.agree, found.groups) <= Fraction(1, 20)
        is_same = (found.agree, found.groups) == (unlimited.agree, unlimited.groups)
        assert is_same == (luck(unlimited.agree, unlimited.groups) <= Fraction(1, 20))


def test_a_design_that_luck_sets_is_not_called_tight(tmp_path):
    found = modalhpo.plan(trials=20, ratio=1, budget=30, emit_theory=tmp_path / "plan.mhpo")
    report = modalhpo.check(tmp_path / "plan.mhpo")

    assert (found.agree, found.groups) == (6, 6)
    assert report and [result.name for result in report.results] == ["is_defended"]
    assert "5 of 5 is defended too" in found.theory and "at most 1 time in 20" in str(found)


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
