"""Tables that are refused, their nearest neighbours that are not, and the ways out."""

import numpy as np
import pytest

from tests.evidence.made import log_of, mixed, pools_of, sample_of


def faults(log, **options):
    sample = sample_of(log, **options)
    return list(sample.faults(pools_of(sample)))


def codes(log, **options):
    return [fault.code for fault in faults(log, **options)]


def both(**columns):
    own = {"score": 1.5} | columns
    return log_of(J=own, K=own)


@pytest.mark.parametrize(
    ("name", "scores", "direction", "is_refused"),
    [
        ("loss", [0.5, 0.7], "maximize", True),
        ("loss", [0.5, 0.7], "minimize", False),
        ("loss", [-0.5, 0.0], "maximize", False),  # already negated
        ("loss", [-0.5, 0.7], "maximize", True),
        ("loss", [0.0, 0.0], "maximize", True),
        ("accuracy", [0.5, 0.7], "minimize", True),
        ("Reward", [-0.5, -0.7], "minimize", True),  # rewards are often negative
    ],
)
def test_a_direction_against_the_name(name, scores, direction, is_refused):
    log, usual = both(**{name: scores}), "minimize" if direction == "maximize" else "maximize"
    hints = [fault.hint for fault in faults(log, **{direction: name})]
    assert hints == [f"give --{usual} {name}, or else add --trust {name}"] * is_refused
    assert not codes(log, **{direction: name}, trust=name)


@pytest.mark.parametrize(
    ("name", "values", "hint"),
    [
        ("goal", ["max", "maximize"], None),
        ("goal", ["max", None], None),
        ("goal", ["max", "other"], None),
        ("goal", ["min", "min"], "give --minimize score"),
        ("goal", ["max", "min"], """maximize, and add --minimize-where 'goal == "min"'"""),
        ("metric", ["auc", "rmse"], """maximize, and add --minimize-where 'metric == "rmse"'"""),
        ("metric", ["rmse", "rmse"], None),  # it may be what was trained on
        ("metric", ["rmse", "other"], None),
        ("metric", ["FID ↓", "FID ↓"], "give --minimize score"),
        ("higher_is_better", ["True", "True"], None),
        ("higher_is_better", ["False", "False"], "give --minimize score"),
        ("Lower is Better", ["True", "True"], "give --minimize score"),
        ("Lower is Better", ["False", "False"], None),
    ],
)
def test_a_column_that_records_another_direction(name, values, hint):
    found = faults(both(**{name: values}))
    assert [fault.hint for fault in found] == [hint] * bool(hint)
    for fault in found:
        assert "lower is better there" in fault.message
        assert not codes(both(**{name: values}), trust=name)


@pytest.mark.parametrize("word", ["max", "AUC ↑"])
def test_a_recorded_direction_against_minimising(word):
    (fault,) = faults(both(goal=[None, word]), minimize="score")
    assert "higher is better there" in fault.message
    (fault,) = faults(both(goal=[word, word]), minimize="score")
    assert fault.hint == "give --maximize score"


def test_the_tasks_that_are_minimised_must_be_those_that_say_so():
    log = both(task=["AUC ↑", "FID ↓"])
    assert not codes(log, task="task", minimize_where='task == "FID ↓"')
    (fault,) = faults(log, task="task", minimize_where='task == "AUC ↑"')
    assert fault.hint == """maximize, and add --minimize-where 'task == "FID ↓"'"""


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        (["train", "Test", "val", "dev"], "Test"),
        (["dev", "train", "val", None], "val"),
        (["dev", "val"], "val"),
        (["test", "other"], None),
        (["test", None], None),
    ],
)
def test_scores_on_training_and_test_data(values, kept):
    hints = [fault.hint for fault in faults(both(part=values))]
    assert hints == [f"""keep one kind, as with --where 'part == "{kept}"'"""] * bool(kept)


@pytest.mark.parametrize(
    ("values", "first"), [(["a", "b"], '"a"'), ([3, 7], "3"), (["a", None], None)]
)
def test_several_data_sets(values, first):
    log = both(dataset=values)
    assert [f"dataset == {first}" in fault.hint for fault in faults(log)] == [True] * bool(first)
    assert not codes(log, trust="dataset")
    assert first is None or not codes(log, task="dataset")


def crossed(things, name="thing", times=1):
    """Each thing has a score of its own."""
    values = np.repeat(list(things), times)
    return {name: values, "score": np.unique(values, return_inverse=True)[1] + 1.5}


@pytest.mark.parametrize(
    ("ours", "theirs", "is_refused"),
    [
        (crossed("abcde"), crossed("abcde"), True),
        (crossed("abcde", times=2), crossed("abcde", times=2), True),
        (crossed("abcd"), crossed("abcd"), False),
        (crossed(range(5)), crossed(range(5)), False),
        (crossed("abcde", "fold"), crossed("abcde", "fold"), False),
        (crossed("abcde"), crossed("abcde") | {"score": np.arange(5, 0, -1) + 0.5}, False),
        (crossed("aabcde"), crossed("aabcde"), True),
        (
            crossed("abcde", times=2) | {"thing": [*"aabbccdde", None]},
            crossed("abcde", times=2),
            False,
        ),
        (crossed("aabbcde"), crossed("aabcde"), False),
        (crossed("abcde", times=2), crossed("fghij", times=2), False),
        (crossed("abcde", times=3), None, False),
    ],
)
def test_named_things_that_every_method_ran_and_that_set_the_score(ours, theirs, is_refused):
    log = log_of(J=ours, K=theirs) if theirs else log_of(J=ours)
    assert codes(log) == ["pooled-data"] * is_refused


def test_a_method_with_no_score():
    log = log_of(J={"score": [1.5, 2.5]}, K={"score": [None, None], "val": [0.5, 0.7]})
    (fault,) = faults(log)
    assert "under 'val'" in fault.hint and fault.hint.endswith("""--failed 'method == "K"'""")
    assert not codes(log, failed="val > 0.6")
    (fault,) = faults(log.rename({"method": "my method"}), method="my method")
    assert fault.hint.endswith("""--failed '`my method` == "K"'""")


@pytest.mark.parametrize(
    ("columns", "way_out"),
    [
        ({"epoch": [1, 2, 3] * 2}, "--where 'epoch == 3', or list"),
        ({"epoch": [0, 1, 2]}, "--where 'epoch == 2', or list"),
        ({"epoch": [2, 3, 4] * 2}, None),
        ({"epoch": [1, 2] * 2}, None),
        ({"epoch": [1, 2, 4] * 2}, None),
        ({"epoch": [1, 2, 3, 3]}, None),
        ({"epoch": [1, 2, 3, None]}, None),
        ({"epoch": [5, 7], "run": "a"}, "--study run"),
        ({"epoch": [5, 7, 5, 7], "trial": [1, 1, 2, 2]}, "--study trial"),
        ({"epoch": [5, 5, 7, 7], "run": "a"}, None),
        ({"epoch": [1, 2, 3], "run": ["a", "b", "c"]}, None),
    ],
)
def test_a_row_for_each_epoch(columns, way_out):
    assert [way_out in fault.hint for fault in faults(both(**columns))] == [True] * bool(way_out)


def test_epochs_that_each_occur_once_are_no_steps_of_runs():
    assert not codes(log_of(J={"epoch": [1, 2, 3], "score": 1.5}))
    assert not codes(log_of(J={"epoch": [5, 6, 7, 8], "run": list("aabb"), "score": 1.5}))


def runs(steps, rises=(0, 0, 0), count=6, name="t"):
    """Of so many configurations. Each step adds its rise to the score."""
    steps = steps * count if len(steps) == len(rises) else steps
    x = np.repeat(range(count), len(rises))
    return {"x": x, name: steps, "score": mixed(count)[x] * 10 + np.tile(rises, count) + 0.5}


@pytest.mark.parametrize(
    ("columns", "last"),
    [
        (runs([10, 20, 30]), "t == 30"),
        (runs([0, 10, 20]), "t == 20"),
        (runs([10, 20, 30], name="seen so far"), "`seen so far` == 30"),
        (runs(["v1-é10", "v1-é20", "v1-é30"]), 't == "v1-é30"'),
        (runs([10, 20, 30] * 5 + [1, 5, 7]), "t == 30"),
        (runs([10, 20, 30] * 4 + [1, 5, 7] * 2), None),
        (runs([9, 18, 27]), None),
        (runs([10, 20, 30] * 4 + [10, 20, 20] * 2), None),
        (runs([1, 1, 3, 7], (0, 1, 2, 3)), None),  # a run has each step once
        (runs([at * n for n in (11, 13, 17, 19, 23, 29) for at in (1, 2, 3)]), None),  # none recurs
        (runs(["a10", "a20", "a30"] * 5 + ["a10", "a20", None]), None),
        (runs([5, 15, 25]), None),
        (runs([20, 30, 40]), None),
        (runs([10, 20, 40]), None),
        (runs([10, 20], (0, 0)), None),
        (runs([10, 20, 30], name="seed"), None),
        (runs(["first", "a20", "a30"]), None),
        (runs([1, 2, 3], (0, 1, 2)), "t == 3"),
        (runs([1, 5, 7], (0, 1, 2)), "t == 7"),
        (runs([1, 2, 3], (0, 1, 2), count=5), None),  # luck gives that 1 time in 1,300
        (runs([1, 2, 3], (2, 1, 0)), None),
        (runs([1, 2, 3], (1, 0, 5), count=30), None),  # an easy last fold
        (runs([2, 4, 6], (1, 0, 5), count=30), "t == 6"),
        (runs([1, 2, 3, 4, 5], (1, 0, 2, 3, 4)), "t == 5"),
        (runs([1, 2, 3, 4, 5], (1, 0, 3, 2, 4)), None),
        (runs([2, 4, 6, 8], (1, 2, 0, 2), count=500), None),  # sure, but slight
        (runs([1, 5, 7, 2, 3, 9] * 3, (0, 1, 2)), None),  # the runs share no schedule
    ],
)
def test_a_row_for_each_checkpoint_under_any_name(columns, last):
    found = faults(log_of(J=columns))
    assert [f"--where '{last}'" in fault.hint for fault in found] == [True] * bool(last)


@pytest.mark.parametrize(
    ("name", "values", "is_refused"),
    [
        ("seed", [1, 2], True),
        ("run", [1, 2], True),
        ("exp_id", [1, 2], True),
        ("tag", ["a", "b"], True),
        ("width", [1, 2], False),
    ],
)
def test_runs_that_take_turns_are_told_apart_by_another_column(name, values, is_refused):
    columns = {"fold": 1, name: values * 3, "t": np.repeat([10, 20, 30], 2), "score": 1.5}
    assert codes(log_of(J=columns)) == ["row-per-step"] * is_refused


def test_runs_that_follow_each_other_are_told_apart_by_their_steps():
    assert codes(log_of(J={"t": [10, 20, 30] * 2, "score": 1.5})) == ["row-per-step"]


def test_a_data_set_beside_the_task_is_no_pooling():
    assert not codes(both(task=["a", "b"], dataset=["c", "d"]), task="task")


def test_steps_are_no_fault_where_each_run_is_a_study_or_they_are_words():
    assert not codes(both(epoch=[5, 7], run="a"), study="run")
    assert not codes(both(step=["warm", "cold"]))


def test_one_stage_is_no_mixture_though_another_method_has_more():
    sample = sample_of(
        log_of(J={"score": [1.5], "part": "test"}, K={"score": [1.5], "part": "val"})
    )
    assert not list(sample.faults(pools_of(sample)[:1]))


def test_a_row_with_no_direction_has_none():
    assert not codes(both(goal=[None, "min"]), minimize="score")


def test_a_column_of_words_does_not_hide_the_checkpoints():
    assert codes(log_of(J={"note": list("abc") * 6} | runs([10, 20, 30]))) == ["row-per-step"]
