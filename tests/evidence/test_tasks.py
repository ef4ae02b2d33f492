"""A benchmark's scores, records and readings, on tables small enough to work out by hand."""

from fractions import Fraction

import numpy as np
import pytest

import modalhpo
from modalhpo import InputError
from modalhpo.evidence.duels import Metric
from modalhpo.evidence.tails import mean_at_least
from tests.evidence.made import FAILED, log_of, sample_of

SCORE = Metric(None, True)


def by_task(*tasks, **columns):
    """For each task, its scores."""
    names = [f"t{at:02}" for at, scores in enumerate(tasks) for _ in scores]
    scores = [None if s is None else float(s) for scores in tasks for s in scores]
    return {"task": names, "score": scores} | columns


def suite_of(j, k, metric=SCORE, **options):
    return sample_of(log_of(J=j, K=k), task="task", **options).suite(metric)


def records(j, k, margin=0, wins=True, metric=SCORE, **options):
    """In each reading: the tasks in which J meets the claim, how many count, and its doubts."""
    found = suite_of(j, k, metric, **options).records("J", "K", Fraction(margin), wins)
    return [
        (np.flatnonzero(r.met).tolist(), r.tasks, [c for d in r.doubts for c in d.columns])
        for r in found
    ]


def test_a_method_scores_its_best_configurations_mean():
    j = by_task(
        [2, 8, 6], [9, None, 3], [], [4], x=[1, 1, 2, 1, 1, 2, 1], loss=[1, 2, 7, 1, 1, 4, 5]
    )
    k = by_task([2], [2], [2], x=1, loss=1)
    entrant = suite_of(j, k).entrant("J")
    np.testing.assert_equal(entrant.scores, [6, 3, np.nan, 4])
    assert (entrant.tried.tolist(), entrant.runs.tolist()) == ([2, 2, 0, 1], [3, 3, 0, 1])
    np.testing.assert_equal(entrant.with_at_most(np.array([1, 1, 1, 0])), [5.5, FAILED, np.nan, 4])
    lowest = suite_of(j, k, Metric(None, False), minimize="score").entrant("J")
    np.testing.assert_equal(lowest.scores, [-5, -3, np.nan, -4])
    for higher, sign in ((True, 1), (False, -1)):
        reported = suite_of(j, k, Metric("loss", higher)).entrant("J")
        np.testing.assert_equal(sign * reported.scores, [7, 4, np.nan, 5])


def test_a_failed_run_reports_nothing_and_a_tie_reports_its_worst():
    j = by_task([None], [5, 5], x=[1, 1, 2], test=[9, 3, 7], state=["failed", "ok", "ok"])
    assert suite_of(j, j, Metric("test", True)).entrant("J").scores.tolist() == [FAILED, 3]


def test_studies_in_a_task_are_averaged():
    j = by_task([1, 3, 4, 8, 6], x=[1, 2, 3, 4, 4], rerun=list("aabbb"))
    entrant = suite_of(j, j, study="rerun").entrant("J")
    assert (entrant.scores.tolist(), entrant.tried.tolist()) == ([(3 + 8) / 2], [3])
    assert entrant.with_at_most(np.array([2])) == pytest.approx([(3 + (8 + 8 + 6) / 3) / 2])
    sample = sample_of(log_of(J=j), task="task", study="rerun", average_repeats=True)
    assert sample.table.score.at(0) == 5.5 and len(sample.table) == 1


def test_more_tuning_wins_no_task_and_does_not_keep_up():
    j = by_task([2, 8], [5, 8], [2, 8], [7], [4], x=[1, 2, 1, 2, 1, 2, 1, 1])
    k = by_task([6], [6], [6, 6], [2, 8], [4], x=[1, 1, 1, 2, 1, 2, 1])
    assert records(j, k) == [([1, 2], 5, [])]
    assert records(j, k, margin=1) == [([2], 5, [])]
    assert records(j, k, wins=False) == [([1, 2, 4], 5, [])]
    assert records(j, k, margin=1, wins=False) == [([0, 1, 2, 3, 4], 5, [])]


def test_a_failure_never_keeps_up_and_any_score_beats_it():
    j, k = by_task([None], [None], [2], [2]), by_task([None], [2], [None])
    for wins in (True, False):
        assert records(j, k, wins=wins, failed="not score > 0") == [([2], 3, [])]


def test_a_task_that_the_leader_lacks_may_be_lost():
    j, k = by_task([3], [], [], [3]), by_task([2], [2], [2])
    assert records(j, k) == [([0], 1, []), ([0], 3, ["task"])]
    assert records(j, k, trust="task") == [([0], 1, [])]
    found = suite_of(j, k).records("J", "K", Fraction(0), True)
    assert [record.can_be_chosen for record in found] == [True, False]


def test_a_blank_task_was_not_run_and_a_blank_run_may_not_have_finished():
    j, k = by_task([3, 3], [3, 3], [3, 3]), by_task([5, None], [None, None], [2, 2])
    assert records(j, k) == [([0, 2], 2, []), ([2], 2, ["score"])]
    assert records(j, k, trust="score") == [([0, 2], 2, [])]
    table = suite_of(j, k).sample.trials
    assert table.set_aside == {"with no score in their whole task": 2}


@pytest.mark.parametrize("crash", [0, -1, -999])
def test_scores_that_may_be_crashes_win_no_task(crash):
    j, k = by_task([crash], [crash], *[[50]] * 3), by_task(*[[51 + at] for at in range(5)])
    found = records(j, k, metric=Metric(None, False), minimize="score")
    assert found == [([0, 1, 2, 3, 4], 5, []), ([2, 3, 4], 5, ["score"])]
    assert len(records(k, j, metric=Metric(None, False), minimize="score")) == 2


def test_a_reported_column_in_per_cent_wins_no_task():
    j, k = by_task([3], [3], test=[70, 90]), by_task([3], [3], test=[0.8, 0.8])
    assert records(j, k, metric=Metric("test", True)) == [([0, 1], 2, []), ([1], 2, ["test"])]


@pytest.mark.parametrize(
    ("ours", "theirs", "is_doubted"),
    [
        ([6, 6, 6], [5, 5, 5], False),
        ([5, 5, 5], [4, 4, 4], True),
        ([5, 5, 4], [4, 4, 4], True),
        ([5, 5, 4, 4], [4, 4, 4, 4], False),  # a lost seed here and there
        ([8, 4, 4], [4, 4, 4], True),
        ([7, 4, 4], [4, 4, 4], False),
        ([1, 1, 1], [1, 0, 0], False),
        ([3, 0, 0], [2, 2, 2], True),
    ],
)
def test_more_rows_in_most_tasks_may_be_a_search(ours, theirs, is_doubted):
    j, k = (by_task(*[[2] * count for count in counts]) for counts in (ours, theirs))
    for first, second in ((j, k), (k, j)):
        assert len(records(first, second, params=None, trust="task")) == 1 + is_doubted


def test_rows_that_may_be_a_search_are_read_as_one_only_in_their_tasks():
    j, k = by_task([5], [5, 5]), by_task([2, 6], [2, 6])
    assert records(j, k, params=None) == [([0, 1], 2, []), ([1], 2, [])]
    assert records(j, k) == [([0, 1], 2, [])]


@pytest.mark.parametrize(
    ("name", "values", "is_tuned"),
    [
        ("size", ["small", "large"] * 40, True),
        ("size", [None, "large"] * 40, True),
        ("rate", np.arange(80) / 1e3 + np.tile([0.1, 0.5], 40), True),
        ("size", ["small", "small", "large", "large"] * 20, False),
        ("note", [f"n{at % 2}-{at}" for at in range(80)], False),
        ("seed", [1, 2] * 40, False),
        ("run", [1, 2] * 40, False),
        ("loss", [0.1, 0.2] * 40, False),
    ],
)
def test_a_column_that_sets_the_score_inside_a_task_may_be_tuned(name, values, is_tuned):
    j = by_task(*[[100 * at + 5] * 4 for at in range(20)], host="one", **{name: values})
    k = by_task(*[np.array([2, 6, 2, 6]) + 100 * at for at in range(20)], **{name: values})
    found = records(j, k, params=None)
    assert found == [([*range(20)], 20, []), ([], 20, [name])][: 1 + is_tuned]
    assert not is_tuned or len(records(j, k, params=None, trust=name)) == 1


def test_a_setting_that_only_the_leader_has_is_left_out_in_one_reading():
    j = by_task(*[[2, 8]] * 40, note=[f"n{at}" for at in range(80)], size=["small", "large"] * 40)
    k = by_task(*[[3, 3]] * 40, size="small")
    assert [len(met) for met, _, _ in records(j, k, params=None)] == [40, 40, 0]


def test_scores_are_turned_in_the_tasks_to_be_minimised():
    log = log_of(J=by_task([1, 2], [3]))
    table = sample_of(log, task="task", minimize_where='task == "t00"').trials
    assert table.score.low.tolist() == [-1, -2, 3]
    assert sample_of(log, minimize_where="score > 0").trials.score.low.tolist() == [-1, -2, -3]
    for task, words in (("task", "some trials of task 't00'"), (None, "only some trials")):
        with pytest.raises(InputError, match=words):
            sample_of(log, task=task, minimize_where="score > 1")


def test_one_of_the_columns_that_name_a_task_may_be_blank():
    log = log_of(J={"task": ["a", "a", None], "size": ["big", None, None], "score": 1.5})
    assert set(sample_of(log[:2], task="task,size").trials.tasks.names) == {"a / big", "a"}
    with pytest.raises(InputError, match="'task' names no task"):
        sample_of(log, task="task,size")


@pytest.fixture
def bound(tmp_path):
    """On the chance of a claim on a new task. A `show` gives each side 2.5%."""

    def found(j, k, claim="J beats K", draw="J, K: grid", keeping=""):
        log_of(J=j, K=k).write_csv(tmp_path / "a.csv")
        (tmp_path / "a.mhpo").write_text(f"""
            log t = "a.csv" {{ method method  maximize score  params x  task task }}
            search s from t {keeping} {{ {draw} }}  procedure p {{ choose s }}
            show q on p: chance({claim})""")
        return float(modalhpo.check(tmp_path / "a.mhpo")["q"].bounds[0])

    return found


def alike(scores, tasks=10, x=None):
    return by_task(*[scores] * tasks, x=(x or list(range(len(scores)))) * tasks)


ALL_WON = pytest.approx(0.0125 ** (1 / 10), abs=1e-6)
"""The sign test takes half of the risk."""


@pytest.mark.parametrize("claim", ["J beats K", "J beats K and best(J) > 0"])
def test_tasks_that_are_each_won_or_not_take_the_sign_test(bound, claim):
    assert bound(alike([3]), alike([2]), claim, "J, K: random 1") == ALL_WON
    assert bound(alike([2, 8]), alike([6, 6]), claim) == ALL_WON
    assert bound(alike([2, 8]), alike([6]), claim) == 0  # only by more tuning
    assert bound(alike([2]), alike([6]), claim) == 0


def test_more_tuning_counts_where_it_cannot_have_made_a_lead(bound):
    assert bound(alike([7, 8]), alike([6])) == ALL_WON
    assert bound(alike([2, 8]), alike([6]), "best(J) > 7 and best(K) > 5") == ALL_WON
    assert bound(alike([3]), alike([2]), "1 < 2") == 1


def test_a_search_is_judged_on_the_trials_that_it_may_draw(bound):
    assert bound(alike([2, 8]), alike([3, 3]), draw="J: grid where x == 0  K: grid") == 0


@pytest.mark.parametrize(("draw", "x"), [("random 1", None), ("grid", [0, 0])])
def test_tasks_that_leave_something_to_chance_give_their_mean(bound, draw, x):
    j, k = alike([2, 8], 20, x), alike([6, 6], 20, x)
    mean = mean_at_least(Fraction(1, 2), 20, Fraction(1, 40))
    found = bound(j, k, draw=f"J, K: {draw}", keeping="keeping 90% of tasks")
    assert found == pytest.approx(1 - (1 - mean) / 0.9)


@pytest.mark.parametrize("claim", ["best(J) > 2 and best(K) > 0", "best(J) == 3 and best(K) > 0"])
def test_a_task_that_a_method_lacks_counts_against_any_claim_that_it_may_help(bound, claim):
    assert bound(alike([3]), alike([2], 20), claim) < 0.3


def test_any_other_claim_is_not_established_while_the_scores_are_in_doubt(bound):
    assert bound(alike([80]), alike([0.7]), "J beats K and best(J) > 0") == 0


def test_a_weighting_of_the_tasks_costs_r_once():
    """Six wins of six rule out a chance of 0.5407, and a lead that keeps r needs 1 - r/2."""
    (record,) = suite_of(alike([3], 6), alike([2], 6)).records("J", "K", Fraction(0), True)
    risk = Fraction(1, 20)
    assert [record.is_usual(Fraction(r, 100), risk) for r in (91, 92)] == [False, True]
    expected = 1 - (1 - 0.025 ** (1 / 6)) / 0.8
    assert record.at_least(Fraction(4, 5), risk) == pytest.approx(expected)


def test_each_task_is_cut_to_its_own_number_of_configurations():
    j = by_task([3, 6], [3, 6, 9], [3, 6, 9], [3, 6, 9, 12], x=range(12))
    found = suite_of(j, j).entrant("J").with_at_most(np.array([2, 1, 2, 1]))
    assert found == pytest.approx([6, 6, 8, 7.5])


def test_a_run_that_is_marked_as_failed_is_no_blank():
    j = by_task([3, 3], [3, 3], state=["ok"] * 4)
    k = by_task([5, None], [5, None], state=["ok", "failed", "ok", "ok"])
    assert records(j, k) == [([0, 1], 2, []), ([0], 2, ["score"])]


@pytest.mark.parametrize(("ups", "is_tuned"), [(14, False), (15, True)])
def test_only_differences_inside_tasks_count_towards_an_effect(ups, is_tuned):
    """Over 18 tasks, 15 against 3 is beyond chance at 1%, and 14 against 4 is not."""
    pairs = [[2, 3] if at < ups else [3, 2] for at in range(18)]
    j = by_task(*(np.add(pair, 10 * at) for at, pair in enumerate(pairs)), size=["s", "l"] * 18)
    assert len(records(j, j, params=None)) == 1 + is_tuned


def test_in_a_benchmark_a_seed_among_the_parameters_is_known_by_its_name():
    j = by_task([2, 8], seed=[1, 2], run=[1, 2])
    for trust, score in (((), 5), ("seed", 8)):
        assert suite_of(j, j, params="seed,run", trust=trust).entrant("J").scores == [score]


def test_one_task_is_a_log_of_its_own():
    log = log_of(J=by_task([2, 8], [3], x=[1, 2, 3]))
    for params, configurations in (("x", 2), (None, 1)):
        table = sample_of(log, task="task", params=params).within(0).table
        assert (table.score.low.tolist(), len(set(table.configuration))) == ([2, 8], configurations)


def test_repeats_in_a_task_are_averaged_for_each_configuration():
    log = log_of(J=by_task([2, 4, 8], x=[1, 1, 2]))
    scores = sample_of(log, task="task", average_repeats=True).table.score
    assert {scores.at(row) for row in range(len(scores))} == {3, 8}
