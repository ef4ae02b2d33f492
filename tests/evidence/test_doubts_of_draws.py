"""When rows may be fewer draws than they seem, or favour the leader, and what then counts."""

import numpy as np
import pytest

from tests.evidence.made import FAILED, log_of, mixed, others, pools_of, readings, sample_of


def sizes(reading):
    return [len(scores) for scores in reading.scores.values()]


def halves(count):
    """Scores that differ, and that no column could be taken to number."""
    return np.arange(count) + 1.5


def chosen_by(condition, log):
    table = sample_of(log).trials
    return table.satisfying(condition, np.arange(len(table))).tolist()


def test_repeats_may_be_seeds_whose_mean_counts():
    log = log_of(J={"x": [1, 1, 2], "score": [2, 4, 9]}, K={"x": [1, 2, 3], "score": [5, 6, 7]})
    (other,) = others(log, leaders="")
    assert other.scores == {"J": [3, 9], "K": [5, 6, 7]}
    assert other.findings == "The 3 trials of J repeat 2 configurations of 'x'."
    assert other.choice == {"average_repeats": True}
    for settled in ({"trust": "x"}, {"about": "configurations"}, {"average_repeats": True}):
        assert not others(log, leaders="", **settled)


def test_the_reruns_of_a_single_configuration_stay_draws():
    log = log_of(J={"x": [1, 1, 2, 2], "score": [2, 4, 6, 8]}, K={"x": 1, "score": [5, 7]})
    assert others(log)[0].scores == {"J": [3, 7], "K": [5, 7]}


def test_the_doubt_names_the_method_with_the_fewest_configurations():
    log = log_of(
        J={"x": [1, 1, 2, 3], "score": halves(4)}, K={"x": [1, 1, 1, 2, 2], "score": halves(5)}
    )
    assert others(log, leaders="")[0].findings.startswith("The 5 trials of K repeat 2")


@pytest.mark.parametrize(("x", "choices"), [([1, 2, 3], 0), ([1, 1, 2], 1)])
def test_pairs_that_share_a_configuration_may_be_one_draw(x, choices):
    own = {"x": x, "split": [7, 8, 9], "score": halves(3)}
    for average in (False, True):
        found = others(log_of(J=own, K=own), paired="split", average_repeats=average)
        expected = [{"average_repeats": True, "paired": None}] * choices
        assert [other.choice for other in found if other.choice] == expected


def test_a_parameter_that_names_a_run_may_hide_repeats():
    def log(x):
        own = {"x": x, "run_id": [1, 2, 3, 4], "score": [2, 4, 6, 8]}
        return log_of(J=own, K=own)

    first, second = others(log([1, 1, 2, 2]), params="x,run_id")
    assert (first.columns, first.choice) == (["run_id"], {"params": ("x",)})
    assert second.scores == {"J": [3, 7], "K": [3, 7]}
    assert not others(log([1, 1, 2, 2]), params="x,run_id", trust="run_id")
    assert not others(log([1, 2, 3, 4]), params="x,run_id")


@pytest.mark.parametrize("options", [{"average_repeats": True}, {"paired": "x", "params": "none"}])
def test_means_of_more_runs_are_cut_to_as_few(options):
    """Only a mean of one run can escape the failures."""

    def log(runs, other_runs):
        return log_of(
            J={"x": np.repeat(range(9), runs), "score": ([9.5] * (runs - 1) + [None]) * 9},
            K={"x": np.repeat(range(9), other_runs), "score": 1.5},
        )

    plain, other = readings(log(2, 1), **options)
    assert set(plain.scores["J"]) == {FAILED} and set(other.scores["J"]) == {FAILED, 9.5}
    assert sizes(other) == [9, 9] and "1 run for one method and 2 for" in other.findings
    assert not others(log(6, 5), **options) and not others(log(2, 1), **options, trust="score")


@pytest.mark.parametrize(
    ("ours", "theirs", "is_doubted"),
    [(1, 2, True), (2, 2, False), ([1, 3], 2, False), (1, None, False)],
)
def test_a_seed_of_each_methods_own_leaves_one_draw(ours, theirs, is_doubted):
    log = log_of(J={"score": halves(2), "seed": ours}, K={"score": halves(2), "seed": theirs})
    assert [sizes(other) for other in others(log)] == [[1, 1]] * is_doubted
    assert not others(log, trust="seed")


def test_a_trusted_seed_does_not_excuse_another():
    log = log_of(**{m: {"score": halves(2), "seed": n, "fold": n} for n, m in enumerate("JK")})
    assert [other.columns for other in others(log, trust="seed")] == [["fold"]]


def studies(count, start):
    """Two of so many configurations, in which each trial is better than the last."""
    return {
        "rerun": np.repeat(["a", "b"], count),
        "number": np.arange(2 * count),
        "x": start + np.arange(2 * count),
        "score": np.tile(halves(count), 2),
    }


def test_the_leaders_longer_studies_stop_when_the_others_do():
    log = log_of(J=studies(5, 0), K=studies(2, 50))
    plain, other = readings(log, study="rerun")
    assert (plain.scores["J"], other.scores["J"]) == ([5.5, 5.5], [2.5, 2.5])
    assert other.findings == "A study of J tries 5 configurations, against 2."
    assert not others(log, study="rerun", leaders="K")
    assert not others(log, study="rerun", trust="rerun")
    assert sizes(others(log.drop("number"), study="rerun")[0]) == [2, 2]


@pytest.mark.parametrize(("ours", "theirs"), [(6, 5), (4, 1)])
def test_studies_may_be_a_little_longer_or_meet_single_runs(ours, theirs):
    assert not others(log_of(J=studies(ours, 0), K=studies(theirs, 50)), study="rerun")


def numbered(numbers):
    return {"trial": numbers, "x": halves(len(numbers)), "score": halves(len(numbers))}


@pytest.mark.parametrize(
    ("ours", "theirs", "missing"),
    [
        ([0, 1, 2, 3], [0, 1, 2, 3], 0),
        ([0, 1, 4, 6], [0, 1, 2, 3], 3),
        ([0, 1, 2, 3], [0, 1, 4, 6], 0),
        ([0, 10, 30, 40], [0, 10, 20, 30], 1),
        ([0, 2, 4, 5], [1, 3, 6, 7], 0),
        ([0, 1, 5, 6], [2, 7, 8, 20], 2),
        ([0, 19], [1, 2, 3, 4, 5, 6, 7, 8], 5),  # of 10, as J has a fifth of the trials
        ([3], [0, 1, 5], 0),
    ],
)
def test_gaps_in_the_leaders_numbers_may_be_its_failures(ours, theirs, missing):
    log = log_of(J=numbered(ours), K=numbered(theirs))
    expected = {"J": [FAILED] * missing + [*halves(len(ours))], "K": [*halves(len(theirs))]}
    found = others(log, trust="x")
    assert [other.scores for other in found] == [expected] * bool(missing)
    assert not others(log, trust="trial,x")


def test_the_gaps_of_every_numbering_count():
    own = numbered([0, 1, 3]) | {"exp_id": [0, 1, 4]}
    (other,) = others(log_of(J=own, K=own), trust="trial")
    assert other.findings == "Among the trials of J, 'exp_id' skips 2 numbers."


def test_a_pair_that_only_the_leader_lacks_may_be_its_failure():
    log = log_of(
        J={"split": [1, 2, 9], "score": halves(3)}, K={"split": [1, 2, 3, 4], "score": halves(4)}
    )
    (other,) = others(log, paired="split")
    assert other.scores == {"J": [FAILED, FAILED, *halves(3)], "K": [*halves(4)]}
    assert other.findings == "J lacks 2 of the values of 'split'."
    assert others(log, paired="split", leaders="K")[0].findings.startswith("K lacks 1")
    assert not others(log, paired="split", trust="split")


def ranged(ours, theirs):
    return log_of(
        J={"x": ours, "score": halves(len(ours))}, K={"x": theirs, "score": halves(len(theirs))}
    )


def test_a_leader_in_a_small_part_of_the_others_range_meets_only_that_part():
    log = ranged(np.linspace(10, 14, 30), np.arange(30.0))
    (other,) = others(log)
    assert other.scores == {"J": [*halves(30)], "K": [*halves(30)[10:15]]}
    assert chosen_by(other.choice["where"], log) == [*range(30), *range(40, 45)]
    assert not others(log, leaders="K") and not others(log, trust="x")
    assert not others(log, where="x >= 0")


@pytest.mark.parametrize(
    ("ours", "theirs", "is_doubted"),
    [
        (np.linspace(0, 8, 30), np.arange(30.0), True),
        (np.linspace(0, 9, 30), np.arange(30.0), False),  # a third of them
        (np.linspace(25, 34, 30), np.arange(30.0), True),  # it may overhang by 18%
        (np.linspace(25, 35, 30), np.arange(30.0), False),
        (np.linspace(-5, 4, 30), np.arange(30.0), True),
        (np.linspace(-6, 4, 30), np.arange(30.0), False),
        (np.linspace(125, 135, 30), 100 + np.arange(30.0), False),
        (np.linspace(0.6, 1, 30), 1 + np.arange(30.0), True),
        (np.linspace(25, 40, 30), 1 + np.arange(30.0), False),  # on a plain scale
        (np.linspace(0, 8, 9), np.arange(30.0), False),
        (np.geomspace(5e3, 4e4, 30), np.geomspace(1, 1e4, 30), True),  # on a log scale
        (np.geomspace(5e3, 6e4, 30), np.geomspace(1, 1e4, 30), False),
        (np.linspace(0.05, 0.5, 30), np.linspace(0.5, 9, 30), True),  # and here on a plain one
        (np.linspace(10, 14, 6), np.arange(30.0), False),  # so few may be close by chance
        (np.linspace(10, 14, 10), np.arange(30.0), True),
        ([*np.linspace(10, 14, 29), None], np.arange(30.0), False),
        (np.linspace(10, 14, 30), [*np.arange(29.0), None], True),
        (np.linspace(10, 14, 30), [*np.arange(29.0), *[None] * 30], False),
        (np.linspace(10, 14, 30), [*np.arange(29.0), np.inf], False),
    ],
)
def test_a_range_is_refined_if_it_is_clearly_a_small_part(ours, theirs, is_doubted):
    assert (
        any("small part" in other.findings for other in others(ranged(ours, theirs))) == is_doubted
    )


@pytest.mark.parametrize(
    ("ours", "theirs", "kept"),
    [
        (["a"], "abcde", 6),
        (["a", "b"], "abcdefghij", 6),
        (["a", "z"], "abcde", None),
        ([2], range(5), 6),
        ([2.5], range(5), None),  # a value that the other never has is a placeholder
    ],
)
def test_choices_can_be_refined_too(ours, theirs, kept):
    log = log_of(
        J={"x": np.resize(ours, 30), "y": mixed(halves(30)), "score": halves(30)},
        K={"x": np.resize(list(theirs), 30), "y": halves(30), "score": halves(30)},
    )
    found = others(log, trust="y")
    assert [sizes(other) for other in found] == ([[30, kept]] if kept else [])
    assert all(len(chosen_by(other.choice["where"], log)) == 30 + kept for other in found)


def test_two_ranges_that_are_halved_leave_a_quarter():
    def grid(end):
        x, y = np.meshgrid(*[np.linspace(0, end, 6)] * 2)
        return {"x": x.ravel(), "y": y.ravel(), "score": halves(36)}

    (other,) = others(log_of(J=grid(2), K=grid(5)))
    assert (other.columns, sizes(other)) == (["x", "y"], [36, 9])


def corpora(easy, hard, name="corpus", values=("easy", "hard"), gain=100):
    count = easy + hard
    return {
        name: [values[0]] * easy + [values[1]] * hard,
        "score": mixed(halves(count)) + gain * (np.arange(count) < easy),
    }


@pytest.mark.parametrize("values", [("easy", "hard"), (3, 8)])
def test_both_methods_are_brought_to_the_same_shares_of_a_task(values):
    log = log_of(J=corpora(16, 4, values=values), K=corpora(12, 28, values=values))
    (other,) = others(log)
    counts = [(sum(s > 100 for s in own), len(own)) for own in other.scores.values()]
    assert counts == [(6, 6 + 4), (12, 12 + 8)]  # 30% are easy and 20% hard in both
    assert chosen_by(other.choice["where"], log) == [*range(16), *range(20, 32)]
    assert not others(log, trust="corpus") and not others(log, compared=("corpus",))


@pytest.mark.parametrize(
    ("ours", "theirs", "is_doubted"),
    [
        (corpora(10, 10), corpora(20, 20), False),
        (corpora(16, 4, gain=0), corpora(4, 16, gain=0), False),
        (corpora(16, 4), corpora(4, 16, gain=0), True),
        (corpora(16, 4, gain=0), corpora(6, 14), True),
        (corpora(16, 4, "status"), corpora(4, 16, "status"), False),
        (corpora(16, 4, "loss", (0.1, 0.7)), corpora(4, 16, "loss", (0.1, 0.7)), False),
        (corpora(16, 4, "loss", (1, 2)), corpora(4, 16, "loss", (1, 2)), True),
        (corpora(16, 4, "loss"), corpora(4, 16, "loss"), True),
        (corpora(16, 4, "noise", (0.1, 0.7)), corpora(4, 16, "noise", (0.1, 0.7)), True),
        (corpora(10, 10, "kernel"), {"score": halves(20)}, False),
        (corpora(10, 10), {"score": halves(20)}, True),
    ],
)
def test_a_task_goes_with_the_score_and_comes_in_unequal_shares(ours, theirs, is_doubted):
    assert bool(others(log_of(J=ours, K=theirs))) == is_doubted


@pytest.mark.parametrize(("grades", "is_doubted"), [(5, True), (6, False)])
def test_a_column_with_many_grades_of_the_score_is_no_task(grades, is_doubted):
    def graded(top):
        grade = np.r_[np.repeat(range(grades), 3), [top] * 12]
        return {"grade": grade, "score": grade + 1.5}

    assert bool(others(log_of(J=graded(grades - 1), K=graded(0)))) == is_doubted


def test_a_column_that_is_no_task_does_not_hide_one():
    first = {"status": ["a", "b"] * 10, "host": "one"}
    log = log_of(J=first | corpora(16, 4), K=first | corpora(4, 16))
    assert [other.columns for other in others(log)] == [["corpus"]]


@pytest.mark.parametrize(
    ("ours", "theirs", "options", "about"),
    [
        ([1, 2], [1, 2], {}, "searches"),
        ([1], [1, 2], {}, "searches"),
        ([1, 1], [1, 2], {}, "configurations"),
        ([1], [2], {"params": "none"}, "configurations"),
        ([1, 2], [1, 2], {"about": "configurations"}, "searches"),
        ([1, 1, 2], [1, 2], {"about": "configurations"}, "configurations"),
        ([1, 2, 3, 4], [5, 6, 7, 8], {"study": "rerun"}, "studies"),
        ([1, 2, 1, 2], [5, 6, 7, 8], {"study": "rerun"}, "configurations"),
        ([1, 1, 2, 2], [5, 5, 6, 6], {"study": "rerun"}, "searches"),
        ([1], [5, 6, 7, 8], {"study": "rerun"}, "configurations"),
    ],
)
def test_what_a_verdict_is_about(ours, theirs, options, about):
    def own(x):
        return {"x": x, "rerun": list("aabb")[: len(x)], "score": halves(len(x))}

    assert readings(log_of(J=own(ours), K=own(theirs)), **options)[0].about == about


def test_each_study_is_cut_by_its_own_order():
    three = {"rerun": np.repeat(list("abc"), 5), "number": range(15), "x": range(15)}
    three["score"] = halves(15)
    (other,) = others(log_of(J=three, K=studies(2, 50)), study="rerun")
    assert other.scores["J"] == [2.5, 7.5, 12.5]


def test_missing_trials_are_each_a_failed_draw_beside_the_means():
    ours = {"trial": [0, 1, 2, 5], "x": [1, 1, 2, 3], "score": [2, 4, 6, 8]}
    theirs = {"trial": range(4), "x": [1, 1, 2, 3], "score": [2, 4, 6, 8]}
    (other,) = others(log_of(J=ours, K=theirs), average_repeats=True)
    assert other.scores == {"J": [FAILED, FAILED, 3, 6, 8], "K": [3, 6, 8]}


def test_either_leader_may_be_the_refined_one():
    log = ranged(np.arange(30.0), np.linspace(10, 14, 30))
    assert [sizes(other) for other in others(log, leaders="JK")] == [[5, 30]]


def test_a_single_configuration_is_no_refined_search():
    assert not others(ranged([0.0] * 30, np.arange(900.0)))


def test_runs_of_a_configuration_at_one_shared_value_are_no_repeats():
    own = {"x": [1, 1, 2, 2], "split": [7, 7, 8, 8], "score": halves(4)}
    assert not others(log_of(J=own, K=own), paired="split")


def test_the_parameter_that_pairs_the_methods_makes_no_second_configuration():
    own = {"x": 1, "seed": [1, 2, 3], "patient": ["a", "a", "b"], "score": halves(3)}
    plain = readings(log_of(J=own, K=own), paired="patient", params="x,seed")[0]
    assert plain.scores["J"] == [2, 3.5]


def test_two_columns_may_each_be_a_task_among_three_methods():
    easy, hard = corpora(16, 4), corpora(4, 16)
    easy, hard = (own | {"language": own["corpus"]} for own in (easy, hard))
    found = others(log_of(J=easy, K=hard, L=hard))
    assert [other.columns for other in found] == [["corpus"], ["language"]]
    assert sizes(found[0]) == [8, 8, 8]


def test_failures_do_not_make_a_column_a_task():
    def crashing(easy, hard):
        return corpora(easy, hard) | {"score": [5.5] * easy + [None] * hard}

    assert not others(log_of(J=crashing(16, 4), K=crashing(4, 16)))


@pytest.mark.parametrize(("rows", "is_doubted"), [(10, True), (9, False)])
def test_a_task_has_four_rows_on_average(rows, is_doubted):
    def own(host, count):
        return {"host": host[:count], "score": [5.5 + 9 * (name == "a") for name in host[:count]]}

    log = log_of(J=own(list("aaaaaaabbc"), 10), K=own(list("adddddeeee"), rows))
    assert bool(others(log)) == is_doubted


def test_only_a_reading_that_an_option_gives_can_be_chosen():
    own = {"trial": [0, 1, 5], "x": [1, 1, 2], "score": halves(3)}
    sample = sample_of(log_of(J=own, K=own), sampler="grid")
    found = sample.readings(pools_of(sample), frozenset("J"), (), frozenset())
    assert [reading.can_be_chosen for reading in found] == [True, True, False, False]


def test_a_reading_of_pairs_is_as_long_as_the_values_that_both_have():
    log = log_of(J={"split": [1, 2, 9], "score": 1.5}, K={"split": [1, 2, 3, 4], "score": 1.5})
    for paired, size in (("split", 2), (None, 3)):
        sample = sample_of(log, paired=paired)
        assert sample.readings(pools_of(sample), frozenset(), (), frozenset())[0].size == size


@pytest.mark.parametrize("x", [[None, None, 1.5], [1, 2, 2], [1, 1, 2]])
def test_repeats_are_found_wherever_they_lie_and_in_a_parameter_that_is_not_set(x):
    own = {"x": x, "score": halves(3)}
    assert [sizes(other) for other in others(log_of(J=own, K=own))] == [[2, 2]]


def test_reruns_that_stay_draws_are_no_mean_of_more_runs():
    log = log_of(J={"x": [1, 1, 2, 2], "score": halves(4)}, K={"x": 1, "score": halves(6)})
    assert [other.columns for other in others(log)] == [["x"]]
    assert [other.columns for other in others(log, average_repeats=True)] == [["score"]]


def test_the_task_that_is_offered_is_never_the_blank_one():
    values = None, "hard"
    log = log_of(J=corpora(16, 4, values=values), K=corpora(12, 28, values=values))
    assert chosen_by(others(log)[0].choice["where"], log) == [*range(16, 20), *range(32, 60)]
