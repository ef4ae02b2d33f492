"""What every public function and result promises."""

import gzip
import inspect
import pickle
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import optuna
import pandas
import polars as pl
import pytest

import modalhpo
from tests.reports.samples import DIGITS, DIGITS_OPTIONS, log

PUBLIC = {name: getattr(modalhpo, name) for name in modalhpo.__all__}
FUNCTIONS = [name for name, thing in PUBLIC.items() if inspect.isfunction(thing)]
TASKS = DIGITS.with_name("digit_pairs.csv"), {"columns": "methods", "maximize": "accuracy"}


def copied(result):
    return pickle.loads(pickle.dumps(result))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_keyword_is_typed_and_documented(name):
    for keyword in inspect.signature(PUBLIC[name]).parameters.values():
        assert keyword.annotation is not keyword.empty
        assert re.search(rf"\b{keyword.name}[:`]", PUBLIC[name].__doc__), keyword.name


def test_a_type_checker_sees_every_public_name():
    text = Path(modalhpo.__file__).read_text()
    assert {*re.findall(r"import (\w+) as \1", text)} == {*PUBLIC, "__version__"}
    assert all(thing.__name__ == name for name, thing in PUBLIC.items())


def test_importing_the_package_loads_no_engine():
    script = "import sys, modalhpo; print({'numpy', 'polars', 'z3'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (DIGITS, {**DIGITS_OPTIONS, "where": "lr < 0.5", "margin": 0.1, "explain": True}),
        (DIGITS, {**DIGITS_OPTIONS, "report_on": "weight_decay", "claim": "Adam beats SGD"}),
        (log("ABC").to_dicts(), {"method": "method", "minimize": "score", "params": "none"}),
        TASKS,
    ],
)
def test_an_audit_and_its_pairs_survive_pickling(source, options):
    result = modalhpo.audit(source, **options)
    for copy in (copied(result), copied(copied(result.to_dict() and result))):
        assert (str(copy), bool(copy)) == (str(result), bool(result))
        assert copy.to_dict() == result.to_dict() and copy.to_frame().equals(result.to_frame())
    assert copy.to_html() == result.to_html() and copy.to_latex() == result.to_latex()
    pair = result.pairs[-1]
    assert copied(pair).to_dict() == pair.to_dict()
    assert repr(pair) == f"<{type(pair).__name__}: {pair.leader!r} against {pair.other!r}, " + (
        f"{pair.verdict}>"
    )


def test_a_pickle_needs_neither_the_file_nor_the_tuner(tmp_path):
    packed = Path(__file__).parent / "logs" / "data" / "mlflow_3.db.gz"
    (database := tmp_path / "mlflow.db").write_bytes(gzip.decompress(packed.read_bytes()))
    result = modalhpo.inspect(database, maximize="accuracy.test")
    stored = pickle.dumps(result)
    database.unlink()
    assert str(pickle.loads(stored)) == str(result)
    studies = {name: optuna.create_study(sampler=optuna.samplers.RandomSampler(0)) for name in "JK"}
    for study in studies.values():
        study.optimize(lambda trial: trial.suggest_float("x", 0, 1), n_trials=8)
    result = modalhpo.audit(studies)
    assert b"InMemoryStorage" not in pickle.dumps(result) and str(copied(result)) == str(result)


@pytest.mark.parametrize(("source", "options"), [(DIGITS, DIGITS_OPTIONS), TASKS])
def test_the_frame_has_the_pairs_of_the_json(source, options):
    result = modalhpo.audit(source, **options)
    for row, pair in zip(result.to_frame().to_dicts(), result.to_dict()["pairs"], strict=True):
        effect = pair["effect"]
        pair |= pair.get("record", {}) | {f"effect_{end}": effect[end] for end in ("low", "high")}
        assert row == {name: effect["estimate"] if name == "effect" else pair[name] for name in row}
    assert result.to_frame().schema["reason"] == pl.String


def test_checks_and_inspections_have_frames(tmp_path):
    (theory := tmp_path / "t.mhpo").write_text(
        "model m { world w { p = false, x = 2 } } check c on m: p show s on m: x / 8"
    )
    frame = modalhpo.check(theory).to_frame().select("name", "verdict", "ok", "lower")
    assert frame.rows() == [("c", "fails", False, None), ("s", None, True, 0.25)]
    frame = modalhpo.inspect(DIGITS, **DIGITS_OPTIONS).to_frame()
    assert frame.select("method", "trials").rows() == [("Adam", 300), ("SGD", 300)]


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_forked_worker_raises_where_polars_would_hang():
    script = (
        "import modalhpo, modalhpo.logs.forks, multiprocessing\n"
        "modalhpo.logs.forks._PATIENCE = 0.3\n"
        f"def read(): return modalhpo.inspect({str(DIGITS)!r}, maximize='val_accuracy')\n"
        "read()\n"
        "multiprocessing.get_context('fork').Pool(1).apply(read)"
    )
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert 'get_context("spawn")' in run.stderr.splitlines()[-1]


def test_the_winner_has_a_defended_lead_over_all():
    options = {"method": "method", "maximize": "score", "params": "lr,depth"}
    frame = log("ABC", trials=100, step=1)
    assert modalhpo.audit(frame, **options).winner == "C"
    assert modalhpo.audit(frame, **options, claim="B beats A").winner is None
    assert modalhpo.audit(log("ABC", step=0), **options).winner is None


def test_lists_of_records_by_method_are_no_columns():
    records = {name: [{"lr": at, "score": at + ord(name)} for at in range(3)] for name in "JK"}
    assert list(modalhpo.inspect(records, maximize="score").methods) == ["J", "K"]
    columns = {"config": [{"lr": 1}, {"lr": 2}], "metrics": [{"score": 1}, {"score": 2}]}
    (summary,) = modalhpo.inspect(columns, maximize="score").methods.values()
    assert (summary.trials, summary.best) == (2, 2)


def test_editing_a_frame_does_not_change_its_audit():
    table = log("JK", step=2)
    frame = pandas.DataFrame({column.name: column.to_numpy().copy() for column in table})
    options = {"method": "method", "maximize": "score", "params": "lr", "report_on": "depth"}
    result = modalhpo.audit(frame, **options)
    frame.loc[frame.method == "K", ["score", "depth"]] = -5.0
    assert copied(result).to_dict() == modalhpo.audit(table, **options).to_dict()


def test_no_two_classes_share_a_name():
    files = Path(modalhpo.__file__).parent.rglob("*.py")
    names = [n for file in files for n in re.findall(r"(?m)^class (\w+)", file.read_text("utf-8"))]
    assert [name for name, count in Counter(names).items() if count > 1] == []
