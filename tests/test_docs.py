"""Runs the examples of the README and of docs/, each page in a folder of its own.

A fence with a title is a file. `console`, `python` and untitled `mhpo` fences are run. In the
output that a console fence shows, `...` stands for anything, and `$ echo $?` shows the status.
"""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCE = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)


def assert_shows(printed, shown):
    parts = (re.escape(" ".join(part.split())) for part in shown.split("..."))
    assert re.fullmatch(".*".join(parts), " ".join(printed.split())), f"{printed}\n!=\n{shown}"


def run_console(cli, text):
    result = None
    for entry in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.MULTILINE)[1:]:
        command, _, shown = entry.partition("\n")
        if command == "echo $?":
            assert result.exit_code == int(shown)
            continue
        program, *arguments = shlex.split(command)
        assert program == "modalhpo"
        result = cli(*arguments)
        assert_shows(result.output, shown)


def anchors_of(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)  # `python`
    for name in ("digits.csv", "digits.mhpo", "digit_pairs.csv"):
        shutil.copy(ROOT / "theories" / name, name)
    text, variables = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    for language, title, body in FENCE.findall(text):
        if title:
            Path(title).parent.mkdir(parents=True, exist_ok=True)
            Path(title).write_text(body, encoding="utf-8")
        elif language == "console":
            run_console(cli, body)
        elif language == "python":
            exec(compile(body, str(page), "exec"), variables)
        elif language == "mhpo":
            Path("example.mhpo").write_text(body, encoding="utf-8")
            result = cli("check", "example.mhpo")
            assert result.exit_code == 0, result.output
    prose = re.sub("`.*?`", "", FENCE.sub("", text))
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        assert not anchor or anchor in anchors_of(path), f"{target}#{anchor}"
