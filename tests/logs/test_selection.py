"""What the user chooses from a log: methods, rows, costs, studies and means."""

import json
import math
from fractions import Fraction

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import modalhpo
from modalhpo import InputError
from modalhpo.base.errors import SourceText, Span
from modalhpo.evidence.averaging import averaged
from modalhpo.evidence.samples import Sample
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import logged
from modalhpo.logic.selection import Selection, Source
from modalhpo.logs.trials import Origin
from tests.logs.made import cells, counts, refusal, table, write

RUNS = {
    "m": ["J", "J", "J", "K", "K"],
    "dataset": ["a", "a", "b", "a", "a"],
    "rep": [1, 1, 2, 1, 1],
    "lr": [1, 2, 3, 4, 5],
    "accuracy": [0.5, 0.7, None, 0.6, 0.6],
    "hours": [0.1, 0.2, 1, 2, 3],
}
OPTIONS = {"method": "m", "maximize": "accuracy"}


def test_an_unknown_column_is_pointed_at():
    span = Span(SourceText("a.mhpo", "maximize acuracy"), 9, 16)
    with pytest.raises(InputError) as raised:
        Sample.read([Source(RUNS)], Selection(objective=Name("acuracy", span), maximize=True))
    assert raised.value.span == span
    assert "no column 'acuracy'; did you mean 'accuracy'?" in str(raised.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--maximize or --minimize with 'rep', 'lr', 'accuracy' or 'hours'"),
        ({**OPTIONS, "where": 'dataset == "c"'}, "none of the 5 trials; 'dataset' holds 'a' and"),
        ({**OPTIONS, "cost": "accuracy"}, "position 2: the cost 'accuracy' is missing"),
        ({**OPTIONS, "minimize": "hours"}, "not both"),
        ({**OPTIONS, "step": "first"}, "'last', 'best' or 'mean'"),
        ({**OPTIONS, "params": "lr,accuracy"}, "is the objective"),
        ({**OPTIONS, "params": "lrr"}, "did you mean 'lr'?"),
    ],
)
def test_a_faulty_selection_is_refused(options, message):
    assert message in refusal(RUNS, **options)


def test_methods_are_named_after_files_unless_they_are_given_names(tmp_path):
    first, second, third = (
        write(tmp_path / name, f"acc\n{score}\n")
        for name, score in (("a/log.csv", 1), ("b/log.csv", 2), ("b/other.csv", 3))
    )
    assert list(counts([first, third], maximize="acc")) == ["log", "other"]
    assert list(counts([first, second], maximize="acc")) == ["a/log", "b/log"]
    assert list(counts(tmp_path / "b", maximize="acc")) == ["log", "other"]
    named = {"J": [first, second], "K": third}
    assert counts(named, maximize="acc") == {"J": (2, 0, 2), "K": (1, 0, 3)}
    assert "given twice" in refusal([first, first], maximize="acc")
    assert "has no column 'acc'" in refusal([first, pl.DataFrame(RUNS)], maximize="acc")
    assert "no file or folder" in refusal(tmp_path / "absent.csv")


def test_pooled_data_sets_are_noted_by_inspect_and_refused_for_an_audit():
    assert "pool 2 data sets" in table(RUNS, **OPTIONS).notes[0]
    with pytest.raises(InputError, match="--where 'dataset == \"a\"'"):
        modalhpo.audit(RUNS, **OPTIONS, params="lr")
    for choice in ({"where": 'dataset == "a"'}, {"params": "lr,dataset"}):
        assert not table(RUNS, **OPTIONS, **choice).notes


def test_a_study_is_its_best_trial_at_the_cost_of_all_in_any_row_order():
    options = {**OPTIONS, "study": "rep", "cost": "hours", "params": "lr"}
    read = table(RUNS, **options)
    assert cells(read.score) == [0.7, None, 0.6]
    assert [read.cost.at(row) for row in range(3)] == [Fraction(3, 10), 1, 5]
    assert (read.origin == Origin.INDEPENDENT).all()
    backwards = table({name: column[::-1] for name, column in RUNS.items()}, **options)
    assert cells(backwards.params["lr"]) == cells(read.params["lr"])


scores = st.sampled_from([0.1, 0.2, 0.3, 0.15, 1e308, -1e308, 5e-324]) | st.floats()


@given(st.lists(st.tuples(st.sampled_from("JK"), st.integers(0, 2), scores), min_size=1))
def test_means_are_exact_and_enclosed(rows):
    records = [{"m": m, "x": x, "acc": score} for m, x, score in rows]
    trials = table(records, method="m", maximize="acc", params="x")
    means = averaged(trials, trials.configuration)
    expected = []
    for key in sorted({row[:2] for row in rows}):
        members = [row[2] for row in rows if row[:2] == key]
        if infinite := [score for score in members if not math.isfinite(score)]:
            expected.append(None if math.isnan(sum(infinite)) else sum(infinite))
        else:
            expected.append(sum(map(logged, members)) / len(members))
    assert [means.score.at(row) for row in range(len(means))] == expected
    for mean, low, high in zip(expected, means.score.low, means.score.high, strict=True):
        assert mean is None or logged(low) <= mean <= logged(high)
    distinct = sorted(set(expected) - {None})
    assert means.rank.tolist() == [0 if m is None else distinct.index(m) + 1 for m in expected]


def test_the_command_prints_text_or_json(tmp_path, cli):
    log = write(tmp_path / "a.csv", "m,loss\nJ\x1b[2J,inf\nK,\nK,0.25\n")
    shown = cli("inspect", log, "--method", "m", "--minimize", "loss").stdout
    assert "J\\x1b[2J" in shown
    assert shown.splitlines()[-1].split() == ["K", "2", "1", "0.25", "not", "recorded"]
    printed = cli("inspect", log, "--method", "m", "--minimize", "loss", "--json").stdout
    assert [method["best"] for method in json.loads(printed)["methods"].values()] == ["inf", 0.25]
    assert cli("inspect", log).exit_code == 2
