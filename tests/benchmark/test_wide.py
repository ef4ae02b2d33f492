"""Tables as papers print them."""

import json
import re
import shlex
from pathlib import Path

import polars as pl
import pytest
import xlsxwriter

import modalhpo
from modalhpo import InputError

REPORTS = Path(__file__).parents[1] / "cases" / "reports"
OPTIONS = {"columns": "methods", "maximize": "accuracy"}
J = [61.5, 72.25, 83.5, 64.5, 75.25, 86.5, 67.5, 78.25]
K = [60.5, 70.25, 80.5, 65.5, 75.25, 81.5, 60.5, 70.25]
L = [50.5, 66.25, 70.5, 55.5, 71.25, 61.5, 66.5, 50.25]
RECORD = (6, 1, 1)


def write(path, spell="{}".format, header=("data set", "J", "K", "L"), more=(), separator=","):
    rows = [
        header,
        *([f"set {at}", *map(spell, row)] for at, row in enumerate(zip(J, K, L, strict=True))),
        *more,
    ]
    path.write_text("".join(separator.join(row) + "\n" for row in rows), encoding="utf-8")
    return path


def audited(path, **options):
    return modalhpo.audit(path, **OPTIONS | options, claim="J beats K")


@pytest.mark.parametrize(
    "spelling",
    [
        "{}",
        "{}(7.1)",
        "{} (7.1)",
        "{} ± 7.1",
        "{}+/-7.1",
        "**{}**",
        "{}*",
        "{}%",
        r"$\mathbf{{{}}} \pm 0.3$",
    ],
)
def test_a_cell_is_its_first_number(tmp_path, spelling):
    assert audited(write(tmp_path / "a.csv", spelling.format)).pairs[0].record == RECORD


def test_decimal_commas(tmp_path):
    path = write(tmp_path / "a.csv", lambda v: f"{v} ± 7.1".replace(".", ","), separator=";")
    assert audited(path).pairs[0].record == RECORD


@pytest.mark.parametrize("label", ["Average", "Avg.", "mean", "All"])
def test_summary_rows_are_set_aside_and_counted(tmp_path, label):
    more = [
        [label, *(f"{sum(own) / 8:.1f}" for own in (J, K, L))],
        ["Mean rank", "1.2", "2.0", "2.8"],
        ["Wins", "6", "1", "0"],
    ]
    result = audited(write(tmp_path / "a.csv", more=more))
    assert result.pairs[0].record == RECORD and sum(result.table.set_aside.values()) == 3


def test_a_method_called_mean_stays_and_a_size_does_not():
    table = pl.DataFrame(
        {
            "set": list("abcdefgh"),
            "n": range(900, 908),
            "J": J,
            "K": K,
            "mean": L,
            "J std": [0.5] * 8,
        }
    )
    result = modalhpo.audit(table, **OPTIONS)
    assert result.methods == ["J", "K", "mean"] and "'n' and 'J std'" in " ".join(
        str(result).split()
    )
    assert "n" in modalhpo.audit(table, **OPTIONS, trust="n").methods


def test_a_failure_loses_a_dash_is_not_run_and_another_word_is_an_error(tmp_path):
    more = [["big", "OOM", "3", "2"], ["odd", "9", "-", "2"]]
    (pair,) = audited(write(tmp_path / "a.csv", more=more)).pairs
    assert (pair.record, pair.lacking["K"]) == ((6, 2, 1), ["odd"])
    with pytest.raises(InputError, match=r"row 10: 'K' holds 'see text'"):
        audited(write(tmp_path / "a.csv", more=[["big", "1", "see text", "2"]]))


def test_a_column_for_each_task_and_a_mean_that_skips_some():
    options = {"method": "model", "columns": "tasks", "maximize": "score", "params": "lr"}
    result = modalhpo.audit(REPORTS / "mean_skips_missing_tasks.csv", **options)
    (pair,) = result.pairs
    assert (pair.leader, pair.record, pair.lacking["partial"]) == (
        "full",
        (4, 0, 0),
        ["task_e", "task_f"],
    )
    assert all(word in str(result) for word in ("'task_e'", "'task_f'", "'mean_score'"))


def test_a_column_for_each_repeat():
    table = pl.DataFrame(
        [["J", *(v + 9 for v in J)], ["K", *K]],
        ["model", *(f"seed {n}" for n in range(8))],
        orient="row",
    )
    (pair,) = modalhpo.audit(table, columns="repeats", maximize="accuracy", paired="repeat").pairs
    assert (pair.about, pair.verdict, pair.draws) == ("configurations", "fragile", 8)


def test_folds_are_pairs_and_no_tasks(tmp_path):
    (pair,) = audited(write(tmp_path / "a.csv", header=("Fold", "J", "K", "L"))).pairs
    assert (pair.about, pair.paired, pair.draws) == ("configurations", True, 8)


def test_a_sheet_is_chosen_by_name(tmp_path):
    with xlsxwriter.Workbook(path := tmp_path / "a.xlsx") as book:
        for name, (ours, theirs) in {"Table 1": (J, K), "Table 2": (K, J)}.items():
            pl.DataFrame({"set": list("abcdefgh"), "J": ours, "K": theirs}).write_excel(book, name)
    assert [audited(path, sheet=name).pairs[0].leader for name in ("table 1", "Table 2")] == [
        "J",
        "K",
    ]
    for sheet, words in ((None, "--sheet 'Table 1'"), ("Table 3", "no sheet 'Table 3'")):
        with pytest.raises(InputError, match=words):
            audited(path, sheet=sheet)
    with pytest.raises(InputError, match="no workbook"):
        audited(write(tmp_path / "a.csv"), sheet="Table 1")


def long_table(path, column):
    rows = [
        (m, f"set {at}", own[at] + seed / 10)
        for m, own in (("J", J), ("K", K))
        for at in range(8)
        for seed in range(3)
    ]
    pl.DataFrame(rows, ["model", column, "accuracy"], orient="row").write_csv(path)
    return path


@pytest.mark.parametrize(
    ("make", "flags"),
    [
        (write, ""),
        (write, "--maximize accuracy"),
        (lambda path: long_table(path, "dataset"), ""),
        (lambda path: long_table(path, "dataset"), "--method model --maximize accuracy"),
        (lambda path: long_table(path, "city"), "--method model --maximize accuracy --params none"),
    ],
)
def test_a_benchmark_given_as_a_log_gets_its_command(cli, tmp_path, make, flags):
    refused = cli("audit", make(tmp_path / "my table.csv"), *flags.split(), "--claim", "J beats K")
    assert refused.exit_code == 2
    arguments = shlex.split(re.search(r"run:\s+modalhpo (.*)", refused.output)[1])
    (pair,) = json.loads(cli(*arguments, "--json").stdout)["pairs"]
    assert tuple(pair["record"].values()) == RECORD


@pytest.mark.parametrize(
    "name", ["N-MNIST", "CI-MNIST", "SD-XL", "Rank-SVM", "Fed-Avg", "TimeMixer", "Mean Teacher"]
)
def test_a_name_that_only_sounds_like_a_summary_stays(name):
    table = pl.DataFrame({"set": [name, *"bcdefgh"], "J": J, "K": K, name: L})
    result = modalhpo.audit(table, **OPTIONS)
    assert name in result.methods and name in result.suite.tasks


@pytest.mark.parametrize(
    "name", ["Time (s)", "Params(M)", "#Params", "GFLOPs", "Average↑", "Mean (vision)"]
)
def test_a_column_of_other_numbers_is_no_task(name):
    table = pl.DataFrame(
        [["J", 3.5, *J], ["K", 9.5, *K]], ["model", name, *"abcdefgh"], orient="row"
    )
    assert audited(table, columns="tasks").pairs[0].record == RECORD


def test_the_labels_need_not_come_first_and_a_footnote_is_no_digit():
    scores = {"J": [f"{v}$^{{1}}$" for v in J], "K": [f"{v}²" for v in K]}
    sets, kinds = list("abcdefgh"), list("xxxxyyyy")
    for table in (
        {**scores, "set": sets},
        {"kind": kinds, "set": sets, **scores},
        {"index": range(8), "set": sets, **scores},
    ):
        result = modalhpo.audit(pl.DataFrame(table), **OPTIONS)
        assert (result.pairs[0].record, result.suite.tasks) == (RECORD, tuple(sets))


def test_an_arrow_in_a_tasks_name_is_a_direction():
    table = pl.DataFrame({"set": [*"abcdefg", "FID ↓"], "J": J, "K": K})
    with pytest.raises(InputError, match="--minimize-where 'set == \"FID ↓\"'"):
        audited(table)
    assert audited(table, minimize_where='set == "FID ↓"').pairs[0].record == (5, 2, 1)
