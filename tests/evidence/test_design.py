"""Which of a method's trials count as independent draws, on logs made by hand."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from scipy import stats

from modalhpo.chances.searches import Pool
from modalhpo.evidence import design
from modalhpo.language.theories import parse_formula
from modalhpo.logs.trials import Origin
from tests.evidence.made import log_of, mixed, pools_of, sample_of


def drawn(sample):
    found = sample.draws(pools_of(sample)[0])
    return found.basis, found.independent


def judged(columns, **options):
    sample = sample_of(log_of(J=columns), **options)
    found = sample.draws(pools_of(sample)[0])
    return found.basis, found.column


def even(size, seed=1):
    """As a random search might draw them."""
    return mixed(np.arange(size) + 0.5, seed) / size


def rising(size, deviations):
    """Scores whose rank correlation with time is just over so many standard deviations."""
    scores = np.arange(size) + 1.5
    for first, second in np.random.default_rng(0).integers(size, size=(20 * size, 2)):
        swapped = scores.copy()
        swapped[[first, second]] = scores[[second, first]]
        rise = np.corrcoef(swapped, range(size))[0, 1] * np.sqrt(size - 1)
        if deviations < rise < np.corrcoef(scores, range(size))[0, 1] * np.sqrt(size - 1):
            scores = swapped
            if rise < deviations + 0.02:
                break
    return scores


def tuned(size, seed=0):
    """The values crowd round 0, where the scores are best."""
    x = stats.norm.ppf(even(size, seed)) ** 3
    return {"x": x, "score": -abs(x - 1e-9)}


@pytest.mark.parametrize(
    ("independent", "adaptive", "unmarked", "sampler", "expected"),
    [
        (5, 3, 0, None, ("marked", 5)),
        (5, 3, 0, "random", ("marked", 5)),
        (5, 15, 14, None, ("marked", 5)),
        (5, 15, 14, "random", ("declared", 19)),
        (5, 16, 15, None, ("assumed", 20)),
        (5, 14, 14, None, ("assumed", 19)),
        (5, 0, 20, "adaptive", ("declared adaptive", 5)),
        (5, 0, 20, "grid", ("declared", 25)),
    ],
)
def test_marks_and_declarations(independent, adaptive, unmarked, sampler, expected):
    counts = [independent, adaptive, unmarked]
    log = log_of(J={"x": even(sum(counts)), "score": even(sum(counts), 2)})
    sample = sample_of(log, sampler=sampler)
    marks = [Origin.INDEPENDENT, Origin.ADAPTIVE, Origin.UNMARKED]
    sample.trials.origin[:] = np.repeat(marks, counts)
    assert drawn(sample) == expected


def test_marked_trials_still_count_when_the_unmarked_ones_are_a_tuners():
    sample = sample_of(log_of(J=tuned(60)))
    sample.trials.origin[:7] = Origin.INDEPENDENT
    assert drawn(sample) == ("clustered", 7)


@pytest.mark.parametrize(("later", "counted"), [(14, 0), (15, 15)])
def test_trials_after_the_last_pruned_one_count_if_no_pruner_would_have_passed_them(later, counted):
    """With 4 of 9 pruned, a trial passes with 1 - 4/10. That is under 0.0005 from 15 in a row."""
    states = ["complete", "pruned"] * 3 + ["complete"] * 2 + ["pruned"] + ["complete"] * later
    size = len(states)
    log = log_of(
        J={"number": range(size), "state": states, "x": even(size), "score": even(size, 2)}
    )
    assert drawn(sample_of(log)) == ("no trend" if counted else "pruned", counted)
    assert drawn(sample_of(log.drop("number"))) == ("pruned", 0)


def with_ranges(highs, **options):
    """A study in which each trial draws x up to its own high."""
    optuna = pytest.importorskip("optuna")
    study = optuna.create_study(direction="maximize")
    for high, x in zip(highs, even(len(highs)), strict=True):
        ranges = {"x": optuna.distributions.FloatDistribution(0, high)} if high else {}
        params = dict.fromkeys(ranges, x)
        study.add_trial(optuna.trial.create_trial(params=params, distributions=ranges, value=x))
    return sample_of(
        {"J": study}, method=None, maximize=None, params=None, sampler="grid", **options
    )


@pytest.mark.parametrize(
    ("highs", "is_edited"),
    [
        ([1, 1, 2, 2], True),
        ([1, 1, 2, 2, 3, 3], True),
        ([1, 2, 3, 3], False),  # nearly a range for each trial
        ([1, 1, 2, 2, 1, 1], False),
        ([1] * 14 + [2, 1] + [2] * 14, True),
        ([1] * 14 + [2, 1] + [2] * 13, False),
        ([1, None, 1, 2, None, 2], True),
    ],
)
def test_an_edited_range_stays_and_a_dependent_one_goes_to_and_fro(highs, is_edited):
    sample = with_ranges(highs)
    assert drawn(sample) == (("ranges changed", 0) if is_edited else ("declared", len(highs)))


def test_ranges_are_followed_in_time_and_only_in_the_phase_that_is_chosen():
    sample = with_ranges([1, 2, 1, 2, 1, 2])
    sample.trials.order[:] = [0, 3, 1, 4, 2, 5]
    assert drawn(sample) == ("ranges changed", 0)
    assert drawn(with_ranges([1, 1, 2, 2], where="number > 1")) == ("declared", 2)


@pytest.mark.parametrize(
    ("size", "deviations", "sampler", "basis"),
    [
        (30, 3.25, "random", "declared"),
        (30, 3.3, "random", "trend"),  # 1 in 2,000
        (30, 4.5, "grid", "declared"),
        (30, 2.5, None, "no trend"),
        (30, 4.5, None, "trend"),
    ],
)
def test_scores_that_improve_along_a_clock(size, deviations, sampler, basis):
    columns = {"trial": range(size), "x": even(size), "score": rising(size, deviations)}
    assert judged(columns, sampler=sampler) == (basis, "trial" if basis == "trend" else None)


@pytest.mark.parametrize(
    ("size", "deviations", "basis"),
    [(40, 2.38, "no trend"), (40, 2.42, "trend"), (41, 2.62, "no trend"), (41, 2.66, "trend")],
)
def test_the_level_is_0_004_and_twice_that_for_a_short_log(size, deviations, basis):
    """Too few trials have an x to judge it, so only the clock can show anything."""
    x = [None] * size
    x[:7] = range(7)
    assert judged({"trial": range(size), "x": x, "score": rising(size, deviations)})[0] == basis


def test_each_clock_that_differs_is_another_chance_of_a_false_alarm():
    columns = {"trial": range(30), "x": even(30), "score": rising(30, 3.3)}
    assert judged(columns | {"exp_id": range(30)}, sampler="random")[0] == "trend"
    assert judged(columns | {"exp_id": mixed(30)}, sampler="random")[0] == "declared"
    assert judged(columns | {"exp_id": [1] * 30}, sampler="random")[0] == "trend"


def test_what_is_no_drift():
    columns = {"trial": range(30), "x": even(30), "score": rising(30, 4.5)}
    assert judged(columns, trust="trial") == ("assumed", None)
    assert judged(columns, minimize="score") == ("no trend", None)
    assert judged(columns | {"score": np.arange(30) + 1.5}) == ("no trend", None)  # a ranking
    assert judged(columns | {"x": 1}) == ("assumed", None)  # reruns of one configuration


def test_trials_with_no_number_do_not_hide_a_drift():
    columns = {"exp_id": [*range(30), None], "x": even(31), "score": [*rising(30, 3.3), 0]}
    assert judged(columns, sampler="random") == ("trend", "exp_id")


@pytest.mark.parametrize(("sweeps", "basis"), [(2, "trend"), (6, "trend"), (7, "declared")])
def test_numbers_that_start_again_mark_a_later_sweep(sweeps, basis):
    scores = np.repeat(range(sweeps), 12) + np.tile(even(12, 4), sweeps)
    columns = {"trial": np.tile(range(12), sweeps), "x": even(12 * sweeps), "score": scores}
    assert judged(columns, sampler="random")[0] == basis


def test_the_parameter_that_crowds_is_named_and_a_declaration_excuses_it():
    columns = {"trial": range(60), "y": even(60)} | tuned(60)
    assert judged(columns) == ("clustered", "x")
    assert judged(columns, sampler="random") == ("declared", None)


def test_one_tuned_parameter_is_not_drowned_by_many_random_ones():
    idle = {f"p{at}": even(60, at + 1) for at in range(15)}
    assert judged(idle | tuned(60), params=[*idle, "x"]) == ("clustered", "x")


def test_one_odd_parameter_alone_is_not_enough():
    assert judged(tuned(60) | {"score": even(60, 3)}) == ("assumed", None)


def test_a_long_log_is_tested_on_an_even_sample(monkeypatch):
    monkeypatch.setattr(design, "_MOST_TESTED", 50)
    assert judged(tuned(200)) == ("clustered", "x")
    slight = {"trial": range(200), "x": even(200), "score": rising(200, 3.5)}
    assert judged(slight, sampler="random") == ("declared", None)


def in_order(points):
    """Run so that the scores improve, which is a tuner's sign unless the points are a grid."""
    x, y = zip(*points, strict=True)
    size = len(points)
    scores = np.arange(size) + 4.5 * (np.arange(size) % 2)
    return {"trial": range(size), "x": list(x), "y": list(y), "score": scores}


SQUARE = list(product(range(5), range(6)))


@pytest.mark.parametrize(
    ("points", "is_grid"),
    [
        (SQUARE, True),
        (SQUARE[:27], True),
        (SQUARE[:26], False),
        (sorted(SQUARE * 2), True),
        (sorted(SQUARE + SQUARE[::10]), True),
        (sorted(SQUARE + SQUARE[::8]), False),
        (sorted(SQUARE + SQUARE[-1:] * 2), False),
        (list(product(range(15), range(2))), True),
        ([(x, 0) for x in range(30)], True),
        ([(-x, x / 10) for x in range(30)], True),
        ([(x, 0) for x in even(30)], False),
        ([(x, x // 3) for x in range(30)], True),  # y is settled by x
        ([(x / 10, y) for x in range(16) for y in (0, 1)][1:-1], False),  # too few of x recur
        ([(x, x % 2) for x in even(30)], False),
        ([(k, (y + 2 * at) / 10) for at, k in enumerate("abc") for y in range(10)], True),
        ([(k, (y + 2 * k) / 10) for k in range(3) for y in range(10)], False),
    ],
)
def test_a_grid_may_be_run_in_any_order(points, is_grid):
    assert judged(in_order(points), sampler="random")[0] == ("no trend" if is_grid else "trend")


def reseeded(columns, times):
    return {name: np.repeat(values, times) for name, values in columns.items()}


def test_more_seeds_for_the_best_configurations_are_no_crowding():
    columns = {"x": even(30), "y": even(30, 2), "score": np.arange(30) + 1.5}
    times = [1] * 24 + [5] * 6
    assert judged(reseeded(columns, times)) == ("assumed", None)  # nothing recurs by chance
    assert judged(reseeded(columns, times), params="x") == ("assumed", None)  # nor so many digits
    whole = columns | {"x": mixed(30)}
    assert judged(reseeded(whole, times), params="x") == ("clustered", "x")


def test_seeds_do_not_magnify_the_luck_of_choices_or_hide_a_tuner():
    lucky = reseeded({"x": list("abcdef"), "score": np.arange(6) + 1.5}, [1, 1, 1, 1, 3, 4])
    for seeds in (2, 10):
        assert judged(reseeded(lucky, seeds)) == ("assumed", None)
    greedy = reseeded({"x": list("abcdef"), "score": np.arange(6) + 1.5}, [1, 1, 1, 1, 3, 20])
    assert judged(reseeded(greedy, 3)) == ("clustered", "x")


def test_a_configuration_is_timed_by_its_first_run_and_scored_by_its_mean():
    first = {"x": even(30), "y": even(30, 2), "score": rising(30, 3.3)}
    again = {name: values[::-1][:20] for name, values in first.items()}
    log = pl.concat([log_of(J=first), log_of(J=again)]).with_row_index("trial")
    assert drawn(sample_of(log, sampler="random")) == ("trend", 0)
    assert drawn(sample_of(log.reverse(), sampler="random")) == ("trend", 0)


def test_studies_of_one_configuration_each_are_checked_as_trials():
    columns = reseeded(tuned(60) | {"rerun": [f"r{at}" for at in range(60)]}, 2)
    assert judged(columns, study="rerun") == ("clustered", "x")
    sample = sample_of(log_of(J=columns), study="rerun", sampler="random")
    assert drawn(sample) == ("declared", 60)


@pytest.mark.parametrize(
    ("shared", "trust", "expected"),
    [(5, (), ("one sampler seed", 1)), (5, "rerun", ("studies", 3)), (1, (), ("studies", 3))],
)
def test_studies_that_open_alike_are_one_draw(shared, trust, expected):
    x = [at if at < shared else at + 10 * study for study in range(3) for at in range(10)]
    log = log_of(J={"rerun": np.repeat(list("abc"), 10), "x": x, "score": even(30)})
    assert drawn(sample_of(log, study="rerun", trust=trust)) == expected


def test_many_random_parameters_are_not_many_chances_of_a_false_alarm():
    for seed in range(4):
        values = np.random.default_rng(seed).random((17, 50))
        params = {f"p{at}": own for at, own in enumerate(values[1:])}
        assert judged(params | {"score": values[0]}, params=list(params)) == ("assumed", None)


def test_a_clock_with_two_times_can_show_a_drift_and_one_with_two_trials_cannot():
    columns = {"x": even(30), "score": np.arange(30) + 1.5}
    days = ["2020-01-01"] * 15 + ["2020-01-02"] * 15
    assert judged(columns | {"day": days}, sampler="random") == ("trend", "day")
    assert judged(columns | {"day": [None] * 28 + days[14:16]}) == ("no trend", None)


def test_a_pruner_in_one_study_is_found_beside_a_study_that_has_none():
    def study(pruned_value):
        return pl.DataFrame(
            {
                "number": range(4),
                "value": [0.5, pruned_value, 0.7, 0.6],
                "params_x": even(4),
                "state": ["COMPLETE", "PRUNED", "COMPLETE", "COMPLETE"],
            }
        )

    sample = sample_of(
        {"J": study(None), "K": study(0.1)}, method=None, maximize="value", params=None
    )
    assert [sample.draws(pool).independent for pool in pools_of(sample)] == [4, 0]


def test_a_search_with_a_condition_draws_from_its_own_rows():
    log = log_of(J={"x": [1, 1, 2, 3], "rerun": list("aabb"), "score": [2, 8, 4, 6]})
    for options, scores in (
        ({}, [6, 8]),
        ({"average_repeats": True}, [6]),
        ({"study": "rerun"}, [6, 8]),
    ):
        sample, where = sample_of(log, sampler="grid", **options), parse_formula("score > 5")
        table = sample.table
        pool = Pool.of(table, "J", table.satisfying(where, table.rows_of("J")), where)
        (plain,) = sample.readings((pool,), frozenset(), (), frozenset())[0].pools
        assert [plain.table.score.at(row) for row in plain.rows] == scores
        assert sample.draws(pool).independent == len(scores)


def test_a_method_is_checked_whole_whichever_spelling_a_condition_leaves():
    columns = tuned(60)
    log = log_of(K={"x": even(60), "score": even(60, 2)}, J=columns)
    names = pl.when(pl.col("x") < -0.1).then(pl.lit("j")).otherwise("method")
    sample = sample_of(log.with_columns(method=names), where='x < -0.1 or method == "K"')
    found = {pool.method: sample.draws(pool).basis for pool in pools_of(sample)}
    assert found == {"j": "clustered", "K": "assumed"}
