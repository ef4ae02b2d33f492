"""Tables as people save them, and tables that are wrong."""

import json

import pandas as pd
import polars as pl
import pytest

from modalhpo import InputError
from modalhpo.logs.frames import read_frame
from tests.multiplicity.direct import OPTIONS, analyse, table

MATRIX = [[1, 0, 1, 0], [1, 1, 0, 0], [1, 1, 0, 0]]
CLEAN = table(MATRIX, [1, 0, 1, 0], [2, 2, 10, 10], seed=[7, 7, 8])
CHANCES = CLEAN.with_columns(prediction=pl.col("prediction") * 0.5 + 0.25)


def spelled(frame, column, *names):
    return frame.with_columns(pl.col(column).replace_strict([0, 1], names))


def edited(frame, row, column, value):
    rows = frame.to_dicts()
    rows[row][column] = value
    return pl.DataFrame(rows, infer_schema_length=None)


@pytest.mark.parametrize("frame", [CLEAN, CHANCES])
def test_every_source_gives_one_result(frame, tmp_path, cli):
    expected = analyse(frame, factor="seed")
    frame.write_parquet(tmp_path / "a.parquet")
    frame.write_csv(tmp_path / "a.csv")
    text = frame.rename(str.upper).write_csv(separator=";").replace(".", ",")
    (tmp_path / "b.csv").write_text(f"Predictions\n\n{text}\n")
    for name in ("a.parquet", "a.csv", "b.csv"):
        more = ("--label", "label", "--group", "group", "--factor", "seed", "--json")
        found = json.loads(cli("multiplicity", tmp_path / name, *OPTIONS, *more).stdout)
        assert found == expected | {"notes": found["notes"]}
    for other in (
        pd.DataFrame(frame.to_dict(as_series=False)),
        frame.cast(pl.Float32),
        frame.cast(pl.String).cast(pl.Categorical),
    ):
        assert analyse(other, factor="seed") == expected


@pytest.mark.parametrize("names", [(False, True), ("No", "yes "), (0.0, 1.0), ("0.0", "1")])
def test_spellings_of_two_classes(names):
    assert analyse(spelled(CLEAN, "prediction", *names)) == analyse(CLEAN)
    assert analyse(spelled(CHANCES, "label", *names)) == analyse(CHANCES)


def test_words_need_a_positive_class_for_their_rates():
    frame = spelled(spelled(CLEAN, "prediction", "Keep", "Drop"), "label", "keep", "drop")
    assert list(analyse(frame)["gaps"]) == ["error"]
    assert "--positive" in analyse(frame)["notes"][0]
    assert analyse(frame, positive="DROP")["gaps"] == analyse(CLEAN)["gaps"]
    chances = analyse(spelled(CHANCES, "label", "keep", "drop"), positive="drop")
    assert chances["decomposition"] == analyse(CHANCES)["decomposition"]


def test_several_columns_can_name_a_model_or_a_group():
    frame = CLEAN.with_columns(epoch=pl.col("model") % 2, old=pl.col("id") % 2 == 1)
    found = analyse(frame, model=["seed", "epoch"], group=["group", "old"])
    assert found["self_consistency"] == analyse(CLEAN)["self_consistency"]
    assert list(found["groups"]) == ["2/false", "2/true", "10/false", "10/true"]


def test_identifiers_are_kept_apart():
    for names in (
        ["a", "A", "NA", "1"],
        ["7", "07", "7.0", "7.00"],
        [2**63 - i for i in (1, 2, 3, 4)],
    ):
        frame = CLEAN.with_columns(pl.col("id").replace_strict(range(4), names))
        assert {row["individual"] for row in analyse(frame)["by_individual"]} == set(
            map(str, names)
        )


def test_what_is_left_out_is_noted():
    found = analyse(table(MATRIX, [1, 0, 0, None], ["a", "a", "b", " "]))
    assert "true_positive_rate" not in found["gaps"]
    assert found["notes"] == [
        "errors leave out 1 individual with no label",
        "only the figures for everybody count 1 individual in no group"
        " (a blank, or a word for one such as NA)",
        "the true positive rate has no cases, and so no gap, in 'b'",
    ]
    assert "only one group" in analyse(table(MATRIX, None, "aaaa"))["notes"][0]


RELABELLED = pl.concat([CLEAN, CLEAN.filter(id=1).with_columns(pl.col("label") + 1)])


@pytest.mark.parametrize(
    "frame, options, fault",
    [
        (CLEAN.slice(0, 11), {}, "'2' has no prediction for the individual '3' .1 of 12"),
        (edited(CLEAN, 5, "id", 0), {}, "'1' has no prediction for the individual '1'"),
        (pl.concat([CLEAN, CLEAN[6]]), {}, "'1' predicts .* '2' more than once, .* 6 and .* 12"),
        (pl.concat([CLEAN, CLEAN]), {}, "more than once"),
        (pl.concat([CLEAN, CLEAN]).drop("label"), {}, "more than once"),
        (edited(RELABELLED, 12, "prediction", 1), {}, "'0' predicts .* '1' more than once"),
        (edited(RELABELLED, 13, "label", 0), {}, "different labels for the individual '1'"),
        (CLEAN.filter(model=1), {}, "one model, '1'"),
        (CLEAN.clear(), {}, "no predictions"),
        (edited(CLEAN, 3, "model", None), {}, "position 3 names no model"),
        (edited(CLEAN, 3, "id", None), {}, "position 3 names no individual"),
        (edited(CLEAN, 3, "prediction", None), {}, "position 3 has no prediction"),
        (edited(CHANCES, 3, "prediction", float("nan")), {}, "position 3 has no prediction"),
        (edited(CHANCES, 3, "prediction", 1.5), {}, "position 3.*--regression"),
        (edited(CHANCES.cast(pl.String), 3, "prediction", "oops"), {}, "position 3.*'oops'"),
        (edited(CHANCES, 3, "prediction", float("inf")), {"regression": True}, "infinite"),
        (edited(CLEAN, 3, "label", 0.5), {}, "position 3.*no class"),
        (edited(CLEAN, 0, "label", 0), {}, "individual '0' has one label .* and another"),
        (edited(CLEAN, 0, "group", 10), {}, "individual '0' has one group .* and another"),
        (edited(CLEAN, 0, "seed", 9), {"factor": "seed"}, "model '0' has one 'seed'"),
        (edited(CLEAN, 0, "seed", None), {"factor": "seed"}, "has no 'seed'"),
        (CLEAN.with_columns(group=None), {}, "makes 0 groups"),
        (CLEAN.with_columns(label=None), {}, "labels is empty"),
        (table([[0] * 101] * 2, None, range(101)), {}, "makes 101 groups"),
        (spelled(CLEAN, "label", "cat", "dog"), {}, "spell the classes alike"),
        (spelled(CLEAN, "label", -1, 1), {}, "spell the classes alike"),
        (spelled(CHANCES, "label", "cat", "dog"), {}, "--positive"),
        (CHANCES.with_columns(label="id"), {}, "look like probabilities"),
        (CLEAN, {"positive": "cat"}, "no class 'cat'"),
        (CLEAN, {"group": "grup"}, "did you mean 'group'"),
        (CLEAN, {"label": "prediction"}, "two roles"),
        (CLEAN, {"agree": "50%"}, "more than half"),
        (CLEAN, {"abstain_below": 75}, "--abstain-below must be from 0 to 1"),
    ],
)
def test_faults_are_named(frame, options, fault):
    with pytest.raises(InputError, match=fault):
        analyse(frame, **options)


def test_the_report_keeps_names_as_text(tmp_path, cli):
    frame = table([[0.25, 0.75] * 2, [0.75] * 4], [1, 0, 1, 0], ["a\x1b[2J", *"bcd"], seed="xy")
    frame.write_parquet(path := tmp_path / "a.parquet")
    ran = cli("multiplicity", path, *OPTIONS, "--label=label", "--group=group", "--factor=seed")
    assert "a\\x1b[2J" in ran.stdout
    assert "Coin flips (self-consistency at most 0.55): 2 individuals, or 50.0%" in ran.stdout
    assert "the widest of 6 pairs; the sign is believed in 2" in ran.stdout
    assert cli("multiplicity", path, *OPTIONS, "--label=nothing").exit_code == 2


def test_a_group_is_one_number_however_it_is_spelled():
    spellings = CLEAN.with_columns(
        group=pl.col("group").cast(pl.String) + pl.Series(["", ".0", ".00"] * 4)
    )
    assert analyse(spellings) == analyse(CLEAN)


def test_probabilities_of_the_class_zero_are_pointed_out():
    assert (
        "the predictions are read as the probability of '0'"
        in analyse(CHANCES, positive=0)["notes"]
    )


def test_a_wide_parquet_file_is_read_only_where_needed(tmp_path):
    path = tmp_path / "a.parquet"
    wide = CLEAN.rename(str.upper).with_columns(embedding=pl.concat_list("SEED", "SEED"))
    wide.write_parquet(path)
    assert read_frame(path, wanted=["seed", "model"]).data.columns == ["MODEL", "SEED"]
    assert analyse(path) == analyse(CLEAN)
    pl.concat([wide, wide.select("embedding").head(1)], how="diagonal").write_parquet(path)
    with pytest.raises(InputError, match="row 13 names no model"):
        analyse(path)


def test_the_factors_say_which_pair_they_explain(tmp_path, cli):
    table(MATRIX, groups=["a", "b", "c", "c"], seed=[7, 7, 8]).write_csv(tmp_path / "a.csv")
    shown = cli("multiplicity", tmp_path / "a.csv", *OPTIONS, "--group=group", "--factor=seed")
    assert "selection rate is that of the widest pair, 'a' minus 'c'." in shown.stdout
