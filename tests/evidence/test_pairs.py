"""Paired chances and tests, against enumeration and by their exact error rates."""

from fractions import Fraction
from itertools import combinations, product

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import modalhpo
from modalhpo import InputError
from modalhpo.analyses.log_options import selection_of, sources_of
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.searches import AllowedDraws, Pool, SearchFamily
from modalhpo.evidence import bounds, signs
from modalhpo.evidence.samples import Sample
from modalhpo.language.theories import parse_formula
from tests import reference

OPTIONS = {"method": "method", "maximize": "score", "params": "none", "paired": "split"}
SCORE = st.one_of(reference.TENTHS, reference.TENTHS, st.none())
PAIRS = st.lists(st.tuples(SCORE, SCORE), min_size=1, max_size=5)
DUELS = ["J beats K", "K beats J by 0.1", "not J beats K", "not (J beats K) and best(K) >= -inf"]


def log_of(j, k):
    rows = [
        {"method": name, "split": at, "score": np.nan if score is None else float(score)}
        for name, scores in (("J", j), ("K", k))
        for at, score in enumerate(scores)
    ]
    return pl.DataFrame(rows)


def bound(pairs, text, count):
    table = Sample.read(
        sources_of(log_of(*zip(*pairs, strict=True))), selection_of(**OPTIONS)
    ).table
    pools = [Pool.of(table, name, table.rows_of(name)) for name in "JK"]
    return GroupClaim.of(parse_formula(text), pools), SearchFamily(
        tuple(AllowedDraws(p, count) for p in pools)
    )


def share(text, groups):
    def best(scores):
        top = max((score for score in scores if score is not None), default=None)
        return None if top is None else {"score": top, "test": None}

    claim = parse_formula(text)
    met = [
        reference.satisfies(
            claim, dict(zip("JK", map(best, zip(*g, strict=True)), strict=True)), True
        )
        for g in groups
    ]
    return Fraction(sum(met), len(met))


@given(PAIRS, st.sampled_from(DUELS), st.integers(1, 3))
def test_the_chance_of_a_duel_equals_enumeration(pairs, text, count):
    claim, family = bound(pairs, text, count)
    expected = share(text, product(pairs, repeat=count))
    assert claim.chance(family.plain) == (expected, expected)
    low, high = claim.chance(family.plain, 0)
    assert low <= expected <= high < low + 1e-9
    if count <= len(pairs):
        low, high = claim.pairing.share_of_subsets(count)
        assert low <= share(text, combinations(pairs, count)) <= high < low + 1e-9


@given(PAIRS, reference.claims().filter(lambda text: "test" not in text))
def test_any_claim_on_one_pair_equals_enumeration(pairs, text):
    claim, family = bound(pairs, text, 1)
    assert claim.chance(family.plain).low == share(text, [[pair] for pair in pairs])


@given(st.integers(1, 60), st.sampled_from([Fraction(1, 20), Fraction(1, 300)]))
def test_the_sign_test_takes_half_of_the_risk(draws, risk):
    needed = signs.wins_needed(draws, risk)
    assert (
        stats.binom.sf(needed - 1, draws, 0.5) <= risk / 2 < stats.binom.sf(needed - 2, draws, 0.5)
    )
    wins = (2 * draws + 2) // 3
    expected = stats.beta.ppf(float(risk) / 2, wins, draws - wins + 1)
    assert float(signs.chance_won(wins, draws, risk)) == pytest.approx(expected, abs=1e-8)


def splits(count=12, gain=0.02):
    random = np.random.default_rng(0)
    hard = random.normal(0.8, 0.05, count)
    return log_of(*(hard + g + random.normal(0, 0.004, count) for g in (gain, 0)))


def test_pairing_is_suggested_and_finds_the_lead():
    options = OPTIONS | {"paired": None, "about": "configurations"}
    (pair,) = modalhpo.audit(splits(), **options).to_dict()["pairs"]
    assert pair["verdict"] == "undecided" and "paired='split'" in pair["next"][0]["command"]
    (pair,) = modalhpo.audit(splits(), **OPTIONS, about="configurations").pairs
    assert (pair.verdict, pair.draws, pair.chance) == ("defended", 12, 1)
    assert 0.01 < pair.effect.low < pair.effect.estimate < pair.effect.high < 0.03
    assert modalhpo.audit(splits(5), **options).pairs[0].pairing is None


def test_five_pairs_are_too_few_and_six_are_not():
    verdicts = [modalhpo.audit(splits(count), **OPTIONS).pairs[0] for count in (5, 6)]
    assert [(pair.verdict, pair.reason) for pair in verdicts] == [
        ("undecided", "too few"),
        ("fragile", None),
    ]


def test_rows_at_one_value_are_averaged():
    once = splits()
    twice = pl.concat([once.with_columns(pl.col("score") + shift) for shift in (-0.25, 0.25)])
    found = [modalhpo.audit(log, **OPTIONS).pairs[0] for log in (once, twice)]
    assert found[0].effect == found[1].effect and found[1].draws == 12


def test_methods_with_no_shared_value_are_refused():
    log = splits().with_columns(pl.col("split") + 20 * (pl.col("method") == "K"))
    with pytest.raises(InputError, match="share no value of 'split'"):
        modalhpo.audit(log, **OPTIONS)


def test_a_theory_draws_the_same_values_for_every_method(tmp_path):
    log_of([1, 3, 5, 7], [0, 2, 4, 8]).write_csv(tmp_path / "a.csv")
    (tmp_path / "a.mhpo").write_text("""
        table t = "a.csv" { method method  maximize score  params none  paired split }
        search one from t { J, K: random 1 }  procedure p1 { choose one }
        search two from t { J, K: random 2 }  procedure p2 { choose two }
        search odd from t { J: random 2  K: random 1 }  procedure p3 { choose odd }
        check a on p1: chance(J beats K) == 3/4
        check b on p2: chance(J beats K) == 9/16
        check c on p3: chance(J beats K) > 0 expect unknown""")
    assert modalhpo.check(tmp_path / "a.mhpo").ok


def test_several_configurations_at_one_value_are_a_study_or_nothing():
    log = pl.concat([splits().with_columns(x=pl.lit(x)) for x in (1, 2)])
    with pytest.raises(InputError, match=r"2 configurations.*--study split"):
        modalhpo.audit(log, **OPTIONS | {"params": "x"})
    assert (
        modalhpo.audit(log, **OPTIONS | {"params": "x"}, study="split").pairs[0].verdict
        == "fragile"
    )


@pytest.mark.parametrize(
    ("count", "growth", "chance"),
    [
        (1, 1, 0.025 ** (1 / 7)),
        (1, 3, 0.025 ** (1 / 21)),
        (2, 1, 0.05 ** (1 / 3)),
        (2, 3, 0.05 ** (1 / 10)),
        (7, 1, 0.05),
        (8, 1, 0),
    ],
)
def test_seven_pairs_that_are_all_won(count, growth, chance):
    claim, family = bound([(1, 0)] * 7, "J beats K", count)
    (test,) = bounds.tests(family, claim, Fraction(1, 20), Fraction(growth))
    assert test.bound() == pytest.approx(chance, abs=1e-6)
