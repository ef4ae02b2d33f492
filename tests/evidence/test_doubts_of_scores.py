"""When the scores get another reading, and what they are in it."""

import numpy as np
import pytest

from tests.evidence.made import FAILED, log_of, others, sample_of


def scored(j, k, **columns):
    return log_of(J={"score": j} | columns, K={"score": k})


def chosen(reading, log):
    """The rows that its option would mark as failed."""
    return sample_of(log).trials.satisfying(reading.choice["failed"], np.arange(len(log))).tolist()


def curves(rising, falling=0):
    return [[1.0, 2.0, 6.0]] * rising + [[6.0, 2.0, 1.0]] * falling


def test_lists_that_do_not_improve_may_be_folds_whose_mean_counts():
    log = scored(curves(2), curves(0, 2))
    (other,) = others(log)
    assert other.scores == {"J": [3, 3], "K": [3, 3]} and other.choice == {"step": "mean"}
    assert "those of K do not" in other.findings
    assert "those of J do not" in others(log, minimize="score")[0].findings
    assert not others(log, step="last") and not others(log, trust="score")


@pytest.mark.parametrize(
    ("lists", "is_doubted"),
    [
        (curves(2), False),
        ([*curves(2), [5.0]], False),
        ([[1.0, 1.0]] * 2, True),
        (curves(3, 1), True),  # luck gives that 5 times in 16
        (curves(16, 4), False),
        (curves(120, 80), True),  # no luck, but too many fall
    ],
)
def test_most_curves_must_rise_beyond_chance(lists, is_doubted):
    assert bool(others(scored(curves(1), lists))) == is_doubted


def test_a_number_in_another_column_may_be_the_missing_score():
    log = scored([1.5, None, None], [2.5, 3.5], val=[None, 7.5, 8.5])
    (other,) = others(log)
    assert (other.columns, other.scores) == (["val"], {"J": [1.5, 7.5, 8.5], "K": [2.5, 3.5]})
    assert not others(log, trust="val") and not others(log, failed="val > 8")


@pytest.mark.parametrize(
    "val",
    [[0.5, 7.5, 8.5], [None, None, 8.5], [None, 7, 8], [None, "slow", "slower"]],
    ids=["beside a score too", "in half of them", "a count", "text"],
)
def test_other_columns_are_no_scores(val):
    assert not others(scored([1.5, None, None], [2.5, 3.5], val=val))


@pytest.mark.parametrize(
    ("value", "direction", "is_doubted"),
    [
        (0, "minimize", True),
        (-1, "minimize", True),
        (-99, "minimize", True),
        (-100, "minimize", True),
        (-2, "minimize", False),
        (-99.2, "minimize", False),
        (1, "minimize", False),
        (100, "minimize", False),
        (0, "maximize", True),
        (-1, "maximize", True),
        (-100, "maximize", False),
        (1, "maximize", False),
        (99, "maximize", False),
        (100, "maximize", False),
        (500, "maximize", False),
        (1000, "maximize", False),
        (999, "maximize", True),
        (10_000, "maximize", True),
        (20_000, "maximize", False),
        (2**31, "maximize", True),
        (10**9, "maximize", True),
        (-99.5, "minimize", False),
        (9, "minimize", False),
    ],
)
def test_a_value_that_scripts_log_for_a_crash_may_be_one(value, direction, is_doubted):
    worse = [value + gap * (1 if direction == "minimize" else -1) for gap in (22.0, 21.0, 20.0)]
    found = others(scored([float(value)] * 2, worse), **{direction: "score"})
    assert [other.scores["J"] for other in found] == [[FAILED] * 2] * is_doubted


@pytest.mark.parametrize(
    ("zeros", "rest", "is_doubted"),
    [
        (2, [10.2, 12.2, 14.2], True),
        (2, [9.8, 11.8, 13.8], False),
        (1, [50.0, 51.0, 52.0], False),
        (2, [50.0, 51.0], False),
        (2, [50.0, 51.0, 52.0, 53.0, 54.0, 55.0, *range(100, 900, 100)], True),
    ],
)
def test_a_placeholder_recurs_and_lies_apart_from_the_next_best(zeros, rest, is_doubted):
    """Beside three scores, it must be five of their steps away."""
    assert bool(others(scored([0.0] * zeros, rest), minimize="score")) == is_doubted


@pytest.mark.parametrize("sign", [1, -1])
def test_a_placeholder_at_either_end_of_a_reported_column_fails_its_trials(sign):
    log = log_of(
        J={"score": [5.5, 6.5, 7.5], "note": "a", "test": [0, 0, sign * 53]},
        K={"score": [2.5, 3.5], "note": "b", "test": [sign * 51, sign * 52]},
    )
    (other,) = others(log, compared=("note", "test"))
    assert other.scores == {"J": [FAILED, FAILED, 7.5], "K": [2.5, 3.5]}
    assert other.findings.startswith("2 trials have exactly 0 for 'test'")
    assert not others(log, compared=("test",), trust="test")


def test_trials_that_ended_early_may_have_crashed():
    def log(*ended):
        return scored([1.5, 2.5, None], [3.5], ended_early=list(ended))

    (other,) = others(log(False, True, True))
    assert other.scores == {"J": [FAILED, FAILED, 1.5], "K": [3.5]}
    assert other.findings.startswith("1 trial ended early")
    assert chosen(other, log(False, True, True)) == [1, 2]
    assert not others(log(False, False, True))
    assert not others(log(False, True, True), trust="ended_early")


@pytest.mark.parametrize("ended", [[False] * 3, [False, False, True]])
def test_the_option_for_a_doubt_keeps_the_failures_that_were_declared(ended):
    log = scored([0.0, 0.0, 70.5], [50.5, 51.5, 52.5, 99.5], ended_early=ended)
    other = others(log, minimize="score", failed="score > 99")[-1]
    assert chosen(other, log) == [0, 1, *[2] * ended[2], 6]


def test_one_method_may_be_in_per_cent():
    log = scored([0.85, 1.0], [7.7, *[80.1] * 9, 100.0])
    (other,) = others(log)
    assert other.scores == {"J": [0.85, 1], "K": [0.077, *[0.801] * 9, 1]}
    assert other.findings.startswith("K has values") and not others(log, trust="score")


@pytest.mark.parametrize(
    ("j", "k", "is_doubted"),
    [
        ([50.0, 60.0, np.inf], [1.0, 1.0], True),
        ([50.0, 60.0], [0.0, 0.0, 0.0, 0.5], True),
        ([1.5, 1.7], [0.015, 0.017], True),
        ([30.0, 32.0], [0.8, 0.9], False),
        ([80.0, 90.0], [0.2, 0.3], False),
        ([80.0, 100.5], [0.8, 0.9], False),
        ([2.0, 2.0, 80.0, 85.0, 90.0], [0.8, 0.9], False),
        ([80.0, 0.8], [90.0, 0.9], False),
        ([80.0, 0.8] * 2, [90.0, 0.9], False),
        ([80.0, 90.0], [0.8, -0.9], False),
    ],
)
def test_per_cent_is_a_hundredfold_with_nothing_between(j, k, is_doubted):
    assert bool(others(scored(j, k))) == is_doubted


@pytest.mark.parametrize("scores", [(3.5, 2.5), (1.5, 0.9), (80, 0.9)])
def test_a_reported_column_may_be_in_per_cent(scores):
    j, k = ({"score": [score]} for score in scores)
    log = log_of(J=j | {"note": "a", "test": 80}, K=k | {"test": 0.9})
    assert [other.columns for other in others(log, compared=("note", "test"), trust="score")] == [
        ["test"]
    ]


def test_a_trusted_score_does_not_excuse_a_reported_column():
    log = log_of(J={"score": [0, 0], "test": 0}, K={"score": [51, 52, 53], "test": [51, 52, 53]})
    (other,) = others(log, minimize="score", compared=("test",), trust="score")
    assert other.columns == ["test"] and chosen(other, log) == [0, 1]


@pytest.mark.parametrize(
    ("name", "ours", "times"),
    [("accuracy", 27, 30), ("accuracy", 81, 100), ("loss", 27, None), ("squared_error", 27, None)],
)
def test_a_metric_that_is_a_share_may_be_in_per_cent_at_a_smaller_ratio(name, ours, times):
    found = others(log_of(J={name: [ours]}, K={name: [0.9]}), maximize=name)
    assert [f"about {times} times" in other.findings for other in found] == [True] * bool(times)
