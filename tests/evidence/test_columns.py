"""What a column is taken for, by its name and by its values."""

from fractions import Fraction

import numpy as np
import pytest

from modalhpo import InputError
from modalhpo.evidence import hints, names
from modalhpo.evidence.notes import draw_notes
from tests.evidence.made import log_of, mixed, others, pools_of, sample_of


@pytest.mark.parametrize(
    ("is_so", "yes", "no"),
    [
        (names.is_seed, "seed dataSeed cv_fold", "num_seed lr min_samples_split"),
        (names.is_run, "run_id repeat", "n_run runtime"),
        (names.is_counter, "trial run_no", "# trials"),
        (names.is_result, "val_loss status", "lr"),
        (names.is_of_data, "train_corpus", "kernel"),
    ],
)
def test_names(is_so, yes, no):
    assert all(map(is_so, yes.split())) and not any(map(is_so, no.split()))


@pytest.mark.parametrize(
    ("word", "higher"),
    [
        ("MAXIMIZE", True),
        ("lower is better", False),
        ("FID ↓", False),
        ("loss ↑", True),
        ("max_error", False),
        ("minutes", False),
        ("-loss", True),
        ("loss_neg", True),
        ("inverse_loss", True),
        ("loss_inverse", False),
        ("accuracy_loss", None),
        ("false_error", False),
    ],
)
def test_the_direction_that_a_cell_gives(word, higher):
    assert names.direction_in(word) is higher


def scored(**columns):
    return {"score": 1.5} | columns


@pytest.mark.parametrize(
    ("name", "ours", "theirs", "series"),
    [
        ("trial", [1, 5], [2, 9], 1),
        ("trial", [1, 5], [1, 9], 2),
        ("trial", [1, 1], [1, 2], 2),
        ("trial", [4, 5], [6, 7], 1),
        ("trial", [5, 6], [7, 8], 0),  # no numbering starts so late
        ("trial", [0, 1], [2, 400], 1),
        ("trial", [0, 1], [2, 401], 0),  # too sparse to count anything
        ("n", [1, 2, 3, 4, 5], [7, 20], 1),
        ("n", [1, 2, 3, 4, 5], [1, 20], 2),
        ("n", [1, 2, 3, 4], [7, 20], 0),
        ("n", [1, 2, 3, 4, 6], [7, 20], 0),
        ("n", [1, 2, 3, 4, 5], [7, 7], 0),
    ],
)
def test_a_column_numbers_the_trials_together_or_for_each_method(name, ours, theirs, series):
    roles = sample_of(log_of(J=scored(**{name: ours}), K=scored(**{name: theirs}))).roles
    assert [len(set(counter.series)) for counter in roles.counters] == [series] * bool(series)


def test_dates_and_counters_are_clocks_but_ranks_are_not():
    days = [f"2020-01-0{day}" for day in range(1, 6)]
    log = log_of(J=scored(day=days, n=range(5), rank=range(5), rate=np.arange(5) / 10))
    assert set(sample_of(log).roles.clocks) == {"day", "n"}


def test_seeds_are_numbers_unless_doubles_would_confuse_them():
    def draws(*seeds):
        return len(sample_of(log_of(J=scored(seed=list(seeds))), paired="seed").table)

    assert (draws("1", "1.0"), draws(2**60, 2**60 + 1), draws("a", "b")) == (1, 2, 2)
    with pytest.raises(InputError, match="names no pair"):
        draws(1, None)


def test_the_last_number_is_that_of_the_methods_own_numbering():
    for theirs, last in (([0, 7], 1), ([2, 7], 7)):
        log = log_of(J=scored(trial=[0, 1]), K=scored(trial=theirs))
        assert hints.last_number(sample_of(log), "J") == ("trial", last)
    assert hints.last_number(sample_of(log_of(J=scored(n=range(5)))), "J") is None


RISING, UNRELATED = np.arange(8) + 1.5, np.array([4, 7, 1, 6, 3, 8, 2, 5]) + 0.5


@pytest.mark.parametrize(
    ("name", "ours", "theirs", "scores", "expected"),
    [
        ("seed", range(8), range(8), RISING, True),
        ("seed", range(8), range(8), UNRELATED, False),
        ("run", range(8), range(8), UNRELATED, False),
        ("run_no", range(8), range(8), UNRELATED, None),
        ("patient", range(8), range(8), RISING, True),
        ("patient", range(8), range(8), UNRELATED, None),
        ("patient", [0, *range(7)], range(8), RISING, None),
        ("seed", [0, *range(7)], range(8), RISING, True),
        ("rank", range(8), range(8), RISING, None),
        ("seed", range(8), range(2, 10), RISING, True),
        ("seed", range(8), range(3, 11), RISING, None),  # five pairs are too few
        ("seed", range(8), [*range(7), None], RISING, None),
    ],
)
def test_a_column_that_could_pair_the_methods(name, ours, theirs, scores, expected):
    first = {"status": list("abcdefgh")}
    log = log_of(J=first | {name: ours, "score": RISING}, K=first | {name: theirs, "score": scores})
    found = hints.pairing_column(sample_of(log), "J", "K")
    assert found == (None if expected is None else (name, expected))


@pytest.mark.parametrize(("theirs", "is_found"), [(12, True), (13, False)])
def test_most_values_must_be_shared_to_pair_by_them(theirs, is_found):
    log = log_of(J=scored(seed=range(6)), K=scored(seed=range(theirs)))
    assert bool(hints.pairing_column(sample_of(log), "J", "K")) == is_found


def test_a_seed_with_several_configurations_pairs_only_whole_studies():
    own = {"seed": np.repeat(range(6), 2), "x": range(12), "score": mixed(12) + 1.5}
    log = log_of(J=own, K=own)
    assert hints.pairing_column(sample_of(log), "J", "K") is None
    assert hints.pairing_column(sample_of(log, study="seed"), "J", "K") == ("seed", True)


@pytest.mark.parametrize(
    ("scores", "mean"),
    [
        ([0.1, 0.2, 0.4], Fraction(7, 30)),
        ([1e16, 1.0, -1e16], Fraction(1, 3)),
        ([0.1] * 99 + [0.2], Fraction(101, 1000)),
        ([1e308, 1.5e308], Fraction(125 * 10**306)),
        ([-1e308, -1.5e308], Fraction(-125 * 10**306)),
        ([5e-324, 0.0, 0.0], Fraction(5, 3 * 10**324)),
        ([1.0, np.inf], np.inf),
        ([1.0, -np.inf], -np.inf),
        ([np.inf, -np.inf], None),
        ([1.0, None], None),
    ],
)
def test_a_mean_is_exact_and_its_doubles_enclose_it(scores, mean):
    log = log_of(J={"x": 1, "score": [7.0, 9.0]}, K={"x": 1, "score": scores})
    means = sample_of(log, average_repeats=True).table.score
    assert (means.at(0), means.at(1)) == (8, mean)
    assert means.high[0] - means.low[0] < 1e-12
    assert mean is None or float(means.low[1]) <= mean <= float(means.high[1])


def test_a_mean_has_the_mean_cost_the_first_time_and_only_the_text_that_its_runs_share():
    own = scored(x=[1, 1, 2, 2], trial=[3, 0, 1, 2], hours=[1, 3, 5, 5], host=list("abcc"))
    table = sample_of(log_of(J=own), average_repeats=True, cost="hours").table
    assert (table.cost.at(0), table.order.tolist()) == (2, [0, 1])
    assert [table.column("host", None).at(row) for row in (0, 1)] == [None, "c"]


def test_a_study_is_its_best_trial_at_the_cost_of_all_in_any_order_of_the_rows():
    log = log_of(J={"rerun": list("aaabb"), "x": range(5), "score": [2, 7, 7, 4, 3], "hours": 2})
    tables = [sample_of(rows, study="rerun", cost="hours").table for rows in (log, log.reverse())]
    first, second = (
        {(t.score.at(row), t.cost.at(row), t.params["x"].at(row)) for row in (0, 1)} for t in tables
    )
    assert first == second and {row[:2] for row in first} == {(7, 6), (4, 4)}


def test_the_notes_say_what_is_assumed_and_what_is_left_out():
    def notes(x, **options):
        sample = sample_of(log_of(J=scored(x=x)), **options)
        return " ".join(draw_notes({"J": sample.draws(*pools_of(sample))}))

    assert notes([1, 2]).endswith("and are assumed independent.")
    assert notes([1, 1]) == notes([1, 2], sampler="random") == ""
    assert notes([1, 1, 2], sampler="random") == "'J' repeats configurations: its 3 trials have 2."
    assert notes([1, 2], sampler="adaptive").startswith("The 2 trials of 'J'")


def test_options_that_the_log_cannot_meet():
    log = log_of(J=scored(x=[1, 2]))
    with pytest.raises(InputError, match="'nothing'"):
        sample_of(log, trust="nothing")
    with pytest.raises(InputError, match="without knowing the parameters"):
        sample_of(log, params=None, average_repeats=True)


def test_a_seed_that_is_listed_among_the_parameters_still_pairs_or_sets_methods_apart():
    own = {"seed": range(6), "score": RISING[:6]}
    for params in ("seed", "none"):
        sample = sample_of(log_of(J=own, K=own), params=params)
        assert hints.pairing_column(sample, "J", "K") == ("seed", True)
    log = log_of(J=scored(seed=[1, 1]), K=scored(seed=[2, 2]))
    assert [other.columns for other in others(log, params="seed")] == [["seed"]]


def test_columns_that_cannot_pair_do_not_hide_one_that_can():
    ours = {"note": [*"abcdef", None], "batch": range(7), "seed": range(7), "score": RISING[:7]}
    log = log_of(J=ours, K=ours | {"batch": range(7, 14)})
    assert hints.pairing_column(sample_of(log), "J", "K") == ("seed", True)


def test_pairs_go_together_by_their_means_however_many_runs_each_has():
    runs = [9, 7, 5, 3, 2, 1]
    many = {"seed": np.repeat(range(6), runs), "score": np.repeat(RISING[:6] + 10, runs)}
    sample = sample_of(log_of(J=many, K={"seed": range(6), "score": RISING[:6]}))
    assert (
        hints.pairing_column(sample, "J", "K")
        == hints.pairing_column(sample, "K", "J")
        == ("seed", True)
    )


def test_each_of_two_files_is_a_value_of_the_column_study():
    own = log_of(J=scored(x=[1, 2]))
    assert "study" in sample_of([own, own]).roles.spare and not sample_of(own).roles.spare


def test_a_seed_that_a_tool_records_is_no_parameter_unless_it_is_listed():
    own = {
        "number": [0, 1],
        "value": 1.5,
        "params_x": 1,
        "params_seed": [4, 5],
        "state": "COMPLETE",
    }
    log = {"J": log_of(J=own).drop("method")}
    for params, count in ((None, 1), ("x,seed", 2)):
        assert (
            len(sample_of(log, method=None, maximize="value", params=params).trials.params) == count
        )


def test_the_cost_of_a_draw_is_the_mean_of_its_methods_own():
    log = log_of(J=scored(hours=[1, 4]), K=scored(hours=[9]))
    assert sample_of(log, cost="hours").mean_cost("J") == 2.5
    assert sample_of(log).mean_cost("J") is None
