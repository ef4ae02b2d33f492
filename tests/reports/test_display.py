import pickle
import re
import subprocess
import sys

import pytest

import modalhpo
from tests.reports.samples import (
    DIGITS,
    DIGITS_FLAGS,
    DIGITS_OPTIONS,
    HOSTILE,
    Page,
    audited,
    log,
    predictions,
    retrained,
)

THEORY = "model m { world w { p = false } } check always on m: p"


@pytest.mark.parametrize("command", ["audit", "inspect", "check", "plan", "multiplicity", "reuse"])
def test_a_result_prints_as_its_command_does(cli, tmp_path, command):
    (theory := tmp_path / "t.mhpo").write_text(THEORY)
    predictions().write_csv(table := tmp_path / "p.csv")
    sources, options = {
        "audit": ([DIGITS], DIGITS_OPTIONS),
        "inspect": ([DIGITS], DIGITS_OPTIONS),
        "check": ([theory], {}),
        "plan": ([], {"trials": 2, "ratio": "1.1", "budget": 100}),
        "multiplicity": (
            [table],
            {"model": "model", "individual": "person", "prediction": "guess"},
        ),
        "reuse": ([], {"test_size": 1000, "queries": 10}),
    }[command]
    result = getattr(modalhpo, command)(*sources, **options)
    flags = (f"--{name.replace('_', '-')}={value}" for name, value in options.items())
    assert f"{result}\n" == cli(command, *sources, *flags).stdout
    copy = pickle.loads(pickle.dumps(result))
    assert (str(copy), copy.to_dict()) == (str(result), result.to_dict())
    name = type(result).__name__
    assert type(copy) is getattr(modalhpo, name)
    assert re.fullmatch(rf"<{name}: .{{10,100}}>", repr(result))


def test_a_statement_prints_as_it_does_in_its_report(tmp_path):
    (theory := tmp_path / "t.mhpo").write_text(THEORY)
    report = modalhpo.check(theory, html=tmp_path / "t.html")
    assert str(report["always"]).startswith("fails") and str(report["always"]) in str(report)
    assert (tmp_path / "t.html").read_text(encoding="utf-8") == report.to_html()


def test_a_notebook_gets_one_element_whose_style_stays_inside_it(tmp_path):
    (theory := tmp_path / "t.mhpo").write_text(THEORY)
    for result in (audited(log(["J", "K"])), modalhpo.check(theory), retrained(predictions())):
        page = Page(result._repr_html_())
        assert page.elements[0][0] == "div" and "tex2jax_ignore" in page.elements[0][1]["class"]
        assert not page.tags & {"html", "meta", "title"} and page.charts()
        rules = [line for line in page.text.splitlines() if line.endswith("; }")]
        selectors = [part.strip() for rule in rules for part in rule.split("{")[0].split(",")]
        assert selectors and all(selector.startswith(".modalhpo") for selector in selectors)


def test_the_html_keyword_writes_the_page(tmp_path):
    result = retrained(predictions(), html=tmp_path / "new" / "m.html")
    assert (tmp_path / "new" / "m.html").read_text(encoding="utf-8") == result.to_html()


def test_names_cannot_drive_a_terminal():
    frame = log(HOSTILE, params=HOSTILE[3:])
    inspection = modalhpo.inspect(frame, method="method", maximize="score")
    for result in (audited(frame), inspection, retrained(predictions(HOSTILE))):
        assert str(result).replace("\n", "").isprintable() and "[red]" in str(result)


def test_no_plotting_library_loads_unless_a_page_is_asked_for():
    command = [sys.executable, "-X", "importtime", "-m", "modalhpo", "audit", *DIGITS_FLAGS]
    loaded = subprocess.run([*command, "--latex"], capture_output=True, text=True).stderr
    assert "polars" in loaded and "matplotlib" not in loaded and "jinja2" not in loaded
    assert not any(f" {library}\n" in loaded for library in ("flint", "scipy", "z3", "lark"))
