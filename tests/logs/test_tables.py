"""Plain tables, as people save them."""

import csv
import gzip
import io
import json
import math
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import modalhpo
from modalhpo.logs import contents
from modalhpo.logs.frames import read_frame
from modalhpo.logs.tables import delimited
from tests.logs.made import cells, counts, lines, refusal, table, write

CLEAN = """method,lr,schedule,val_acc
J,0.001,cosine,0.62
J,0.0000123456789012,step,0.8123456789012345
J,0.3,step,
K,0.001,,0.85
K,1000,cosine,0.5
"""
OPTIONS = {"method": "method", "maximize": "val_acc", "params": "lr,schedule"}
EXPECTED = [
    ["J", "J", "J", "K", "K"],
    [0.001, 0.0000123456789012, 0.3, 0.001, 1000],
    ["cosine", "step", "step", None, "cosine"],
    [0.62, 0.8123456789012345, None, 0.85, 0.5],
]
HEADER, _, BODY = CLEAN.partition("\n")
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "semicolons and decimal commas": EUROPEAN,
    "dots between thousands": EUROPEAN.replace("1000", "1.000"),
    "commas between thousands": CLEAN.replace("1000", '"1,000"'),
    "quoted decimal commas": '"' + EUROPEAN.replace(";", '","').replace("\n", '"\n"')[:-1],
    "byte-order mark": "\ufeff" + CLEAN,
    "Windows": CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN.rstrip(),
    "title": "Results, final\n\n" + CLEAN,
    "padded title": "Results;;;\n;;;\n" + EUROPEAN,
    "separator line": "sep=;\n" + EUROPEAN,
    "blank rows": "\n" + CLEAN.replace("\nK", "\n\n,,,\n  \nK") + "\n\n",
    "letter case": "METHOD,Lr,Schedule,Val Acc\n" + BODY.replace("J,0.3", "j,0.3"),
    "spaces": CLEAN.replace(",", " , ").replace("\n", " \n"),
    "spaces before quotes": CLEAN.replace(",cosine", ', "cosine"'),
    "empty columns": "," + CLEAN.replace("\n", ",,\n,")[:-1],
    "trailing separators": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "words for no value": CLEAN.replace(",,", ",NA,").replace(",\n", ",#N/A\n"),
    "full-width digits": CLEAN.replace("0.3", "\uff10\uff0e\uff13"),
    "percentages": CLEAN.replace("0.62", "62%").replace("0.85", "85 %"),
    "a column without a name": CLEAN.replace("val_acc", "val_acc,").replace(",0.5", ",0.5,slow"),
    "details above": "Exported,2024-01-05\nAuthor,Kim\n" + CLEAN,
    "two files joined": CLEAN.replace("K,0.001", HEADER + "\nK,0.001"),
    "statistics below": CLEAN + "\nMaximum,1000,,0.85\nStd,447,,0.1\nRun on two cards,,,\n",
    "last line cut short": CLEAN + "K,0.",
    "last quote cut short": CLEAN + 'K,0.1,step,"0.9',
    "gzipped": gzip.compress(CLEAN.encode()),
}


def content(source):
    read = table(source, **OPTIONS)
    return [cells(column) for column in (read.method, *read.params.values(), read.score)]


@pytest.mark.parametrize("how", SAVED)
def test_a_csv_reads_the_same_however_it_was_saved(tmp_path, monkeypatch, how):
    log = write(tmp_path / "log.csv", SAVED[how])
    assert content(log) == EXPECTED
    monkeypatch.setattr(delimited, "LARGE_BYTES", 0)
    assert content(log) == EXPECTED


def test_every_kind_of_table_reads_the_same(tmp_path):
    frame = pl.read_csv(CLEAN.encode())
    frame.write_parquet(tmp_path / "a[1].parquet")
    frame.write_ndjson(tmp_path / "a.jsonl")
    frame.write_json(tmp_path / "a.json")
    write(tmp_path / "columns.json", json.dumps(frame.to_dict(as_series=False)))
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("notes").write(0, 0, "Nothing here")
        sheet = book.add_worksheet("runs")
        sheet.write(0, 0, "Results")
        for at, row in enumerate([frame.columns, *frame.rows()], 2):
            sheet.write_row(at, 1, row)
    files = list(tmp_path.iterdir())
    files += [write(tmp_path / f"{p.name}.gz", gzip.compress(p.read_bytes())) for p in files]
    pandas = pd.read_csv(io.StringIO(CLEAN))
    objects = [frame, frame.lazy(), frame.to_dicts(), pandas, pandas.convert_dtypes()]
    for source in [*files, *objects, pandas.set_index("method")]:
        assert content(source) == EXPECTED, source


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("0.85", "oops"), "row 5: 'val_acc' holds 'oops' where a number is needed"),
        ("Title\n\n" + CLEAN.replace("K,0.001,,0.85", "\nK,1,,x"), "row 8: 'val_acc' holds 'x'"),
        (CLEAN.replace("0.85", "0,85"), "row 5: 5 cells under a header of 4"),
        (CLEAN.replace("K,0.001", ",0.001"), "row 5: 'method' names no method"),
        (CLEAN.replace("J,0.3", '"J,0.3'), "a quote in row 4 is never closed"),
        (HEADER + '\nJ,1,a,"1,234"\nK,1,a,900\n', "row 2: the mark in '1,234'"),
        (CLEAN.replace("lr", "val_acc"), "'val_acc' could be"),
        (CLEAN.replace("val_acc", "val_accuracy"), "did you mean 'val_accuracy'?"),
        (BODY, "has no header"),
        (",J,,K,\nseed,lr,val_acc,lr,val_acc\n1,0.1,0.5,0.1,0.6\n", "two header rows"),
        ("Step,a - acc,a - acc__MIN,a - acc__MAX\n0,1,1,1\n", "chart export"),
        (HEADER, "holds no trials"),
        ("", "is empty"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("step", "\xe9").encode("latin-1"), "line 3 is not UTF-8"),
        (gzip.compress(CLEAN.encode())[:-9], "cannot read"),
        ('{"val_acc": 1}\n{"val_acc\n{"val_acc": 2}\n', "line 2 is not valid JSON"),
    ],
)
def test_a_faulty_table_is_refused_with_its_cause(tmp_path, text, message):
    assert message in refusal(write(tmp_path / "log.csv", text), **OPTIONS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("acc\n0,5\n0,75\n", (2, 0, 0.75)),
        ("m,0.5,acc\nJ,1,5\nK,2,6\n", (2, 0, 6)),
        ("m,lr,acc,\nJ,,5,\nK,2,6,slow\n", (2, 0, 6)),
        ("m,lr,acc\nsvm,1,0.5\nrandom forest,1,0.6\nnaive bayes,,\n", (3, 1, 0.6)),
    ],
)
def test_unusual_tables_lose_no_row(tmp_path, text, expected):
    assert counts(write(tmp_path / "a.csv", text), maximize="acc") == {"a": expected}


def test_what_is_left_out_is_counted(tmp_path):
    log = write(tmp_path / "a.csv", CLEAN + HEADER + "\nK,0.")
    assert table(log, **OPTIONS, where="lr < 1").set_aside == {
        "cut short at the end of the file": 1,
        "outside the condition": 1,
        "repeating the header": 1,
    }
    log = write(tmp_path / "a.jsonl", '{"acc": 0.5}\n{"acc": NaN}\n{"acc": 0.')
    assert counts(log, maximize="acc") == {"a": (2, 1, 0.5)}
    assert table(log, maximize="acc").set_aside == {"cut short at the end of the file": 1}


def test_methods_named_like_statistics_or_numbers_stay_methods(tmp_path):
    log = write(tmp_path / "a.csv", "pool,acc\n1.10,0.5\n1.1,0.7\nmax,0.6\nmean,0.9\n")
    assert list(counts(log, method="pool", maximize="acc")) == ["1.1", "1.10", "max", "mean"]


def test_spellings_of_a_method_are_merged_with_a_note():
    read = table({"m": ["adam", "Adam ", "Adam"], "acc": [1, 2, 3]}, method="m", maximize="acc")
    assert read.method.names == ("Adam",)
    assert read.notes == ("'Adam' and 'adam' are taken as one method.",)


CURVES = {
    "pairs": lambda values: [[step, value] for step, value in enumerate(values)][::-1],
    "objects": lambda values: [{"step": s, "value": v} for s, v in enumerate(values)][::-1],
    "numbers": lambda values: values,
}


@pytest.mark.parametrize("shape", CURVES)
@pytest.mark.parametrize("kind", ["jsonl", "csv", "parquet"])
def test_the_last_and_the_best_step_may_name_different_winners(tmp_path, shape, kind):
    runs = [("J", [0.5, 0.9, 0.6]), ("K", [0.5, 0.7, 0.8]), ("K", []), ("K", [0.1, math.nan])]
    curve = CURVES[shape]
    records = [{"m": m, "curves": {"val": curve(v), "test": curve(v[::-1])}} for m, v in runs]
    log = tmp_path / f"a.{kind}"
    if kind == "jsonl":
        write(log, lines(records))
    elif kind == "csv":
        pd.json_normalize(records).to_csv(log)
    else:
        pl.DataFrame(records, strict=False).write_parquet(log)
    options = {"method": "m", "maximize": "curves.val"}
    assert counts(log, **options) == {"J": (1, 0, 0.6), "K": (3, 2, 0.8)}
    assert counts(log, **options, step="best") == {"J": (1, 0, 0.9), "K": (3, 1, 0.8)}
    best = table(log, **options, step="best")
    assert "'K' has the best trial at the last step, and 'J' at the best" in best.notes[0]
    assert cells(best.column("curves.test", None))[:3] == [0.9, 0.5, None]


def test_lists_that_are_parameters_are_not_curves():
    records = [{"sizes": sizes, "acc": 0.5} for sizes in ([64, 32], [128, 32])]
    read = table(records, maximize="acc", params="sizes")
    assert cells(read.params["sizes"]) == ["[64, 32]", "[128, 32]"]


def test_a_list_that_is_no_curve_is_text():
    assert "position 0: 'acc' holds '[[1, 0.5], []]'" in refusal(
        [{"acc": [[1, 0.5], []]}], maximize="acc"
    )


def test_a_status_column_overrules_the_score(tmp_path):
    text = "status,acc\nok,0.5\nPruned,0.9\nfailed,Traceback\nrunning,0.99\n"
    read = modalhpo.inspect(write(tmp_path / "a.csv", text), maximize="acc")
    assert vars(read.methods["a"]) == dict(trials=3, failed=2, best=0.5, independent=0, adaptive=3)  # noqa: C408
    assert read.table.set_aside == {"still running or waiting": 1}


@pytest.mark.parametrize(
    ("heading", "values", "order"),
    [
        ("depth", [3, 1, 2], None),
        ("trial", [3, 1, 2], [1, 2, 0]),
        ("iteration", [3, 1, 2], [1, 2, 0]),
        ("iteration", [300, 100, 200], None),
        ("created", ["2025-01-01T10:00:00+00:00", "2025-01-01T11:00:00+02:00"], [1, 0]),
        ("created", ["1/2/2025 1:00 PM", "1/2/2025 9:00 AM", "12/31/2024 9:00 AM"], [2, 1, 0]),
        ("created", ["01.02.2025", "13.01.2025"], [1, 0]),
        ("created", ["01/02/2025", "02/01/2025"], None),
        ("created", ["1 Feb 2025 09:00", "13 January 2025 10:00:01"], [1, 0]),
        ("created", ["Feb 1, 2025, 1:00:05 PM", "Feb 1, 2025, 9:00:00 AM"], [1, 0]),
        ("created", ["2025-01-01_10-00-09", "2025-01-01_10-00-01", "2024-12-31"], [2, 1, 0]),
        ("created", ["2025/1/1 10:00:00.5 UTC", "2025/1/1 10:00:00.25 UTC"], [1, 0]),
        ("created", ["1/2/25 9:00 PM", "1/2/25 10:00 AM"], [1, 0]),
        ("created", ["2025-01-01 10:00:00,9 CET", "2025-01-01 10:00:00,1 CET"], [1, 0]),
        ("trial", ["1.2.3", "1.2.1"], None),
    ],
)
def test_order_is_recorded_only_by_a_count_or_a_time(heading, values, order):
    read = table({heading: values, "acc": [0.9, 0.8, 0.7][: len(values)]}, maximize="acc")
    assert (None if read.order is None else np.argsort(read.order).tolist()) == order


def test_input_past_a_limit_is_refused(tmp_path, monkeypatch):
    many = write(tmp_path / "many.csv", b"acc\n" + b"1\n" * 10_000_200)
    assert "over the limit of 10,000,000 rows" in refusal(many, maximize="acc")
    pl.DataFrame({"acc": [1, 2, 3]}).write_parquet(tmp_path / "a.parquet")
    with pytest.raises(modalhpo.InputError, match="limit of 2 rows"):
        read_frame(tmp_path / "a.parquet", most_rows=2)
    with xlsxwriter.Workbook(tmp_path / "stray.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "acc")
        sheet.write("XFD1048576", 1)
    assert "stray cell" in refusal(tmp_path / "stray.xlsx", maximize="acc")
    monkeypatch.setattr(contents, "MOST_UNPACKED_BYTES", 1000)
    packed = write(tmp_path / "a.csv.gz", gzip.compress(b"acc\n" + b"1\n" * 1000))
    assert "when unpacked" in refusal(packed, maximize="acc")


def test_a_csv_loads_no_other_reader(tmp_path):
    script = (
        "import modalhpo, sys; modalhpo.inspect(sys.argv[1], maximize='val_acc'); "
        "print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, write(tmp_path / "a.csv", CLEAN)]
    loaded = set(subprocess.run(command, capture_output=True, text=True).stdout.split())
    assert "modalhpo.logs.tables.delimited" in loaded
    assert not loaded & {"sqlite3", "yaml", "fastexcel", "lark", "pandas", "z3"}


def values_of(frame):
    return [frame.values(name).cast(pl.String).to_list() for name in frame.data.columns]


doubles = st.floats(allow_nan=False) | st.none()
words = st.text('ab ,"\n', max_size=4)


@given(st.lists(st.tuples(words, doubles, st.floats(0.001, 1) | words), min_size=1, max_size=8))
def test_polars_and_the_csv_module_read_alike(tmp_path_factory, rows):
    text = io.StringIO()
    csv.writer(text).writerows([("m", "x", "y"), ("J", 0.12345, 0.5), *rows])
    path = write(tmp_path_factory.getbasetemp() / "alike.csv", text.getvalue())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "LARGE_BYTES", 0)
        quick = read_frame(path)
        patch.setattr(delimited, "_read_quickly", lambda *_: None)
        assert values_of(quick) == values_of(read_frame(path))


@given(st.lists(st.tuples(words, st.floats(0.001, 1)), min_size=2, max_size=4), st.data())
def test_a_cut_anywhere_is_read_alike_by_polars_and_the_csv_module(tmp_path_factory, rows, data):
    text = io.StringIO()
    csv.writer(text).writerows([("Title",), (), ("m", "x"), ("J", 0.12345), *rows])
    end = data.draw(st.integers(len("Title\r\n\r\nm,x\r\nJ,0.12345"), text.tell()))
    path = write(tmp_path_factory.getbasetemp() / "cut.csv", text.getvalue()[:end])

    def outcome():
        try:
            frame = read_frame(path)
        except modalhpo.InputError as error:
            return error.message
        return values_of(frame), frame.set_aside

    careful = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "LARGE_BYTES", 0)
        assert outcome() == careful


@pytest.mark.parametrize("end", ["", "\n"])
def test_half_a_character_in_json_loses_no_trial(tmp_path, end):
    notes = ["caf\udce9", "\U0001f600 \\ud83d", "\ud83d"]
    lines = [json.dumps({"score": at, "note": note}) for at, note in enumerate(notes)]
    (path := tmp_path / "a.jsonl").write_text("\n".join(lines) + end)
    table = modalhpo.inspect(path, maximize="score").table
    assert set(table.column("note", None).names) == {"caf\ufffd", notes[1], "\ufffd"}
