import shutil
import subprocess
from itertools import combinations

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import modalhpo
from modalhpo.base.text import printable
from modalhpo.report.audit.markup import AppendixTable, latex, markdown
from tests.reports.samples import DIGITS, DIGITS_FLAGS, DIGITS_OPTIONS, HOSTILE, Page, audited, log

PLAIN_TAGS = {"p", "table", "thead", "tbody", "tr", "th", "td"}


def _read(text):
    return Page(MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text))


def test_the_appendix_has_ranges_trials_failures_compute_verdict_and_scope():
    rows = [("J", x, 2.5, 5 + x / 100) for x in range(40)]
    rows += [("K", x / 2, 1.0, None if x < 3 else x / 100) for x in range(50)]
    frame = pl.DataFrame(rows, ["method", "lr", "hours", "score"], orient="row")
    audit = audited(frame, cost="hours")
    text = audit.to_markdown()
    assert "| J | 40 | 0 | 5.39 | 100 | lr: 0 to 39 |" in text
    assert "| K | 50 | 3 | 0.49 | 50 | lr: 0 to 24.5 |" in text
    paragraph = text.partition("\n")[0]
    for part in ("90 trials", "3 failed", "(hours) was 150", "ranges that were not searched"):
        assert part in paragraph
    assert f"is {audit.pairs[0].verdict}: J beats K with 1 trial each" in paragraph
    assert r"K & 50 & 3 & 0.49 & 50 & lr: 0 to 24.5 \\" in audit.to_latex()


def test_the_flags_replace_the_text_and_keep_the_gate(cli):
    audit = modalhpo.audit(DIGITS, **DIGITS_OPTIONS, claim="SGD beats Adam")
    for flag, text in (("--markdown", audit.to_markdown()), ("--latex", audit.to_latex())):
        ran = cli("audit", *DIGITS_FLAGS, "--claim", "SGD beats Adam", flag)
        assert (ran.exit_code, ran.stdout) == (1, f"{text}\n")


@pytest.mark.parametrize("flags", list(combinations(["--markdown", "--latex", "--json"], 2)))
def test_two_formats_are_an_error(cli, flags):
    ran = cli("audit", *DIGITS_FLAGS, *flags)
    assert ran.exit_code == 2 and "only one of" in ran.stderr


def test_names_stay_text_in_markdown():
    page = _read(audited(log(HOSTILE, params=HOSTILE)).to_markdown())
    assert page.tags == PLAIN_TAGS
    assert all(printable(name) in page.texts for name in HOSTILE)


@given(st.text("\\`*_[]()<>|$~&#;!:.- a1\n\x1b", max_size=12))
def test_markdown_reads_back_as_it_was_written(name):
    cell = f"a{name}a"
    page = _read(markdown(cell, [AppendixTable("Caption.", ["Head"], [[cell]], "l")]))
    assert page.tags == PLAIN_TAGS and page.texts.count(printable(cell)) == 2


def test_latex_is_escaped():
    assert latex(r"\a{$}_50%--β é模", []) == (
        r"\textbackslash{}a\{\$\}\_50\%-{}-\ensuremath{\beta} \'e{[}U+6A21{]}\allowbreak{}"
    )


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_latex_compiles_with_no_package_however_long(tmp_path):
    everything = "".join(map(chr, [*range(0x500), *range(0x2000, 0x2300)]))
    rows = [[f"[{at}", "*"] for at in range(2500)]
    long = latex(everything, [AppendixTable("Long. Very.", ["*", "b"], rows, "wW")])
    appendix = audited(log(HOSTILE, params=HOSTILE)).to_latex()
    document = rf"\documentclass{{article}}\begin{{document}}{appendix} {long}\end{{document}}"
    (tmp_path / "paper.tex").write_text(document, encoding="ascii")
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "-draftmode", "paper.tex"]
    ran = subprocess.run(command, cwd=tmp_path, capture_output=True, stdin=subprocess.DEVNULL)
    assert ran.returncode == 0, ran.stdout[-1000:]
    assert b"too large" not in ran.stdout
    assert long.count(r"& {*} \\") == len(rows)
