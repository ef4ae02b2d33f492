"""Each figure against its definition."""

import json
import statistics
from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from tests.multiplicity.direct import (
    analyse,
    average,
    cases,
    exact,
    parts,
    self_consistency,
    table,
    vote_error,
)

BINARY = cases((0, 1), (0, 1, None))
THREE = cases((0, 1, 2), (0, 1, 2, None)).filter(lambda case: set(case[0][0]) & set(case[1]))
DECIMALS = (-0.3, 0.1, 0.2, 0.3, 0.4, 1e8)
NUMBERS = cases(DECIMALS, (*DECIMALS, None))
LEVELS = st.sampled_from([Fraction(n, 30) for n in (0, 10, 12, 14, 15, 18, 20, 30)])
AGREE = st.sampled_from([Fraction(1), Fraction(2, 3), Fraction(3, 4)])


def close(value):
    return None if value is None else approx(float(value), rel=1e-6, abs=1e-7)


@given(BINARY | THREE, LEVELS, LEVELS)
def test_self_consistency_abstention_and_coin_flips(case, level, flip):
    matrix, labels, groups = case
    result = analyse(table(*case), abstain_below=level, coin_flip=flip)
    votes = list(zip(*matrix, strict=True))
    agree = [self_consistency(v) for v in votes]

    assert (result["models"], result["individuals"]) == (len(matrix), len(labels))
    assert [row["self_consistency"] for row in result["by_individual"]] == list(map(float, agree))
    flips = sorted((i for i, a in enumerate(agree) if a <= flip), key=agree.__getitem__)
    assert result["coin_flips"]["individuals"] == list(map(str, flips))
    for found, members in parts(result, groups):
        own = [agree[i] for i in members]
        cdf = [[float(x), float(average(a <= x for a in own))] for x in sorted(set(own))]
        assert found["self_consistency"] == {"mean": float(average(own)), "cdf": cdf}
        assert found["abstention"]["rate"] == float(average(a < level for a in own))
        assert found["coin_flips"]["rate"] == float(average(a <= flip for a in own))
        for key, abstains in (("all", (False, True)), ("kept", (False,)), ("abstained", (True,))):
            some = [i for i in members if labels[i] is not None and (agree[i] < level) in abstains]
            vote = average(vote_error(votes[i], labels[i]) for i in some)
            single = average(v != labels[i] for i in some for v in votes[i])
            assert found["abstention"]["vote_error"][key] == close(vote)
            assert found["abstention"]["model_error"][key] == close(single)


RATES = {
    "selection_rate": lambda p, y: p == 1,
    "error": lambda p, y: None if y is None else p != y,
    "true_positive_rate": lambda p, y: p == 1 if y == 1 else None,
    "false_positive_rate": lambda p, y: p == 1 if y not in (1, None) else None,
}
MEANS = {
    "mean_prediction": lambda p, y: exact(p),
    "error": lambda p, y: None if y is None else (exact(p) - exact(y)) ** 2,
}


def assert_gaps(result, case, metrics, agree):
    matrix, labels, groups = case
    for metric, term in metrics.items():
        rates = []
        for found, members in parts(result, groups):
            terms = [[term(row[i], labels[i]) for i in members] for row in matrix]
            rates.append(values := [average(t for t in row if t is not None) for row in terms])
            if None in values:
                assert metric not in found["metrics"]
            else:
                span = {"min": min(values), "mean": average(values), "max": max(values)}
                assert found["metrics"][metric] == {key: close(v) for key, v in span.items()}
        defined = {g: r for g, r in zip(result["groups"], rates[1:], strict=True) if None not in r}
        if len(defined) < 2:
            assert metric not in result["gaps"]
            continue
        pairs = result["gaps"][metric]["pairs"]
        assert [tuple(pair["between"]) for pair in pairs] == list(combinations(defined, 2))
        assert abs(result["gaps"][metric]["mean"]) == max(abs(pair["mean"]) for pair in pairs)
        for pair in pairs:
            gaps = [a - b for a, b in zip(*map(defined.get, pair["between"]), strict=True)]
            near = {
                "rel": 1e-9,
                "abs": 1e-14 * float(max(max(map(abs, r)) for r in defined.values())),
            }
            assert pair["min"] == approx(min(gaps), **near)
            assert pair["max"] == approx(max(gaps), **near)
            assert pair["mean"] == approx(average(gaps), **near)
            assert pair["min"] == approx(gaps[int(pair["min_model"])], **near)
            assert pair["max"] == approx(gaps[int(pair["max_model"])], **near)
            signs = ["positive" if g > 0 else "negative" if g < 0 else "zero" for g in gaps]
            assert pair["signs"] == {s: signs.count(s) for s in ("positive", "negative", "zero")}
            believed = {s for s in signs if signs.count(s) >= agree * len(signs)}
            assert {pair["sign"]} == (believed or {None})


@given(BINARY | THREE.filter(lambda case: 1 in case[1]), AGREE)
def test_gaps_in_rates(case, agree):
    assert_gaps(analyse(table(*case), agree=agree, positive=1), case, RATES, agree)


@given(NUMBERS, AGREE)
def test_gaps_in_means(case, agree):
    assert_gaps(analyse(table(*case), agree=agree, regression=True), case, MEANS, agree)


def test_a_gap_that_only_rounding_makes_is_zero():
    result = analyse(table([[0.1, 0.2, 0.3, 0.0]] * 2, None, "aabb"), regression=True)
    assert 0.1 + 0.2 != 0.3 + 0.0
    assert result["gaps"]["mean_prediction"]["sign"] == "zero"


def test_a_level_is_not_rounded_to_a_double():
    frame = table([[0], [0], [1]])
    assert analyse(frame, abstain_below="1/3")["abstention"]["rate"] == 0
    assert analyse(frame, abstain_below="0.33333333333333333334")["abstention"]["rate"] == 1
    assert analyse(frame, coin_flip="0.33333333333333333333")["coin_flips"]["rate"] == 0


@given(NUMBERS, st.sampled_from([0, 0.5, 0.95, 1]))
def test_spread_and_decomposition(case, interval):
    matrix, labels, groups = case
    result = analyse(table(*case), regression=True, interval=interval)
    draws = [list(map(exact, column)) for column in zip(*matrix, strict=True)]
    ends = np.quantile(matrix, [(1 - interval) / 2, (1 + interval) / 2], axis=0)

    assert result["self_consistency"] is None
    for row, own, low, high in zip(result["by_individual"], draws, *ends, strict=True):
        assert (row["mean"], row["variance"]) == (
            close(average(own)),
            close(statistics.pvariance(own)),
        )
        assert (row["low"], row["high"]) == (close(low), close(high))
    for found, members in parts(result, groups):
        variances = {i: statistics.pvariance(draws[i]) for i in members}
        assert found["uncertainty"]["variance"] == close(average(variances.values()))
        assert found["uncertainty"]["interval_width"] == close(np.diff(ends.T)[members].mean())
        known = {i: exact(labels[i]) for i in members if labels[i] is not None}
        expected = {
            "error": close(average((p - y) ** 2 for i, y in known.items() for p in draws[i])),
            "variance": close(average(variances[i] for i in known)),
            "bias_plus_noise": close(
                average((average(draws[i]) - y) ** 2 for i, y in known.items())
            ),
            "noise": None,
            "bias": None,
        }
        assert found["decomposition"] == (expected if known else None)


@given(cases((0.1, 0.3, 0.5, 0.9), (0, 1)), st.sampled_from([0.3, 0.5]))
def test_probabilities_are_both_classes_and_numbers(case, threshold):
    matrix, *rest = case
    found = analyse(table(*case), threshold=threshold)
    classes = analyse(table([[int(p > threshold) for p in row] for row in matrix], *rest))
    numbers = analyse(table(*case), regression=True)

    for key in ("self_consistency", "abstention", "coin_flips", "gaps", "metrics"):
        assert found[key] == classes[key]
    for key in ("decomposition", "uncertainty"):
        assert found[key] == numbers[key]


@given(st.lists(st.lists(st.integers(0, 5), min_size=1, max_size=4), max_size=4), st.randoms())
def test_noise_where_labels_repeat(observed, random):
    observed = [[1, 4], *observed]
    matrix = [[random.randint(0, 9) / 2 for _ in observed] for _ in range(3)]
    labels = pl.DataFrame({"id": range(len(observed)), "label": observed}).explode("label")
    frame = table(matrix).join(labels, on="id").sample(fraction=1, shuffle=True, seed=0)
    found = analyse(frame, regression=True)["decomposition"]

    errors = (
        (exact(row[i]) - y) ** 2 for row in matrix for i, ys in enumerate(observed) for y in ys
    )
    noise = average(statistics.variance(ys) for ys in observed if len(ys) > 1 for _ in ys)
    assert (found["error"], found["noise"]) == (close(average(errors)), close(noise))
    assert found["error"] == approx(found["variance"] + found["bias"] + found["noise"])


@given(BINARY, st.data())
def test_factors(case, data):
    matrix, _, _ = case
    levels = st.lists(st.sampled_from("xyz"), min_size=len(matrix), max_size=len(matrix))
    factors = {"order": data.draw(levels), "init": data.draw(levels)}
    frame = table([[*row, 0] for row in matrix], None, "a" * len(matrix[0]) + "b", **factors)
    result = analyse(frame, factor=list(factors))
    gaps = [average(row) for row in matrix]

    def among(keys, key):
        return [gap for gap, k in zip(gaps, keys, strict=True) if k == key]

    for name, other in (("order", "init"), ("init", "order")):
        own, fixed = factors[name], factors[other]
        total = statistics.pvariance(gaps)
        between = statistics.pvariance([average(among(own, level)) for level in own])
        varied = {
            f
            for f, a in zip(fixed, own, strict=True)
            for g, b in zip(fixed, own, strict=True)
            if f == g and a != b
        }
        sets = [among(fixed, level) for level in varied]
        alone = average(statistics.variance(s) for s in sets for _ in s[1:])
        found = result["factors"][name]
        effect = {
            "share": close(between / total if total else None),
            "variance_alone": close(alone),
        }
        assert found["gaps"]["selection_rate"] == effect
        assert found["overall"]["selection_rate"]["share"] == effect["share"]
        assert found["by_chance"] == close(Fraction(len(set(own)) - 1, len(own) - 1))


@pytest.mark.parametrize("models, crossed", [(4, True), (3, False)])
def test_factors_that_are_not_crossed_are_noted(models, crossed):
    frame = table([[0, 1]] * models, order="aabb", init="abab")
    assert (analyse(frame, factor=["order", "init"])["notes"] == []) == crossed


@given(st.tuples(THREE, st.just(False)) | st.tuples(NUMBERS, st.just(True)), st.integers(0, 99))
def test_the_order_of_the_rows_changes_nothing(drawn, seed):
    case, regression = drawn
    frame = table(*case).with_columns(pl.format("m{}", "model").alias("model"))
    shuffled = frame.sample(fraction=1, shuffle=True, seed=seed)
    looped = frame.sort("id", "model", descending=[seed % 2 == 0, seed % 3 == 0])
    assert (
        len({json.dumps(analyse(f, regression=regression)) for f in (frame, shuffled, looped)}) == 1
    )
