"""Every syntax error of a file is reported, and none that is only an echo of another."""

import json
import re
from pathlib import Path
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from modalhpo.base.errors import SourceText
from modalhpo.language.parser import MOST_ERRORS, parse_leniently

THEORIES = sorted((Path(__file__).parents[1] / "cases").glob("*.mhpo"))


def lines_at_fault(text):
    return [error.span.line for error in parse_leniently(SourceText("t", text))[1]]


@pytest.mark.parametrize(
    "text",
    [
        "const a = = 1 #!\nconst b = 2\nclaim c = p & q #!\nchek d on m: p #!\ncheck 3 #!",
        'table t = "t.csv" {\n  method 3 #!\n  maximise acc #!\n  params a\n}\nconst 1 #!',
        'tabel t = "t.csv" { #!\n  method m\n  maximize acc\n}\nconst b #\nconst c = 2 #!',
        'table t = "t.csv" { method 3 } #!\nclaim c = ) #!',
        'table t = "t.csv" { method m\ncheck c on m: p #!\ncheck d on m p #!',
        "search s from t {\n  J random 3 #!\n  K: random 3\n  L: randm 3 #!\n}\nclaim c",
        "search s from t {\n  J random 3 #!\n}\nclaim c",
        "model m {\n  world a { p q } #!\n  relation r {\n    a - b #!\n    a -> 3 #!\n  }\n"
        "  world 4 #!\n}\ncheck c on m: ( #!",
        "claim c = p && #!\n  q and\n  model == 3\nor r\nclaim d",
        'claim c = x == "open { #!\nclaim d = y ~ 2 #!',
        "@ #!\n@ #!\n\n# a { comment\n$ #!",
        "claim c = (p\r\nclaim d = q #!\r\nclaim e = ] #!\r\n",
    ],
)
def test_just_the_marked_lines_are_reported(text):
    marked = [number for number, line in enumerate(text.split("\n"), 1) if "#!" in line]
    assert lines_at_fault(text) == marked


@given(st.sampled_from(THEORIES), st.integers())
def test_mistakes_far_apart_are_reported_as_each_would_be_alone(path, seed):
    random, lines = Random(seed), path.read_text().split("\n")
    starts = [n for n, line in enumerate(lines) if re.match(r"[a-z]", line)]
    broken, alone = list(lines), []
    for number in sorted(random.sample(starts, 3)):
        at = random.choice(
            [m.start() for m in re.finditer(" ", re.split('["#`]', lines[number])[0])]
        )
        broken[number] = f"{lines[number][:at]} {random.choice('@?;')}{lines[number][at:]}"
        alone += lines_at_fault("\n".join([*lines[:number], broken[number], *lines[number + 1 :]]))

    assert len(alone) == 3
    assert lines_at_fault("\n".join(broken)) == alone


def test_a_file_of_nonsense_is_cut_short():
    errors = parse_leniently(SourceText("t", "nonsense\n" * 100_000))[1]
    assert [error.code for error in errors] == ["syntax"] * MOST_ERRORS + ["limit"]


def test_the_command_gives_them_all(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    (tmp_path / "t.mhpo").write_text("claim a = p & q\nclaim b\nprove c in K p\n")
    result = cli("check", tmp_path / "t.mhpo", "--json")
    report = json.loads(result.stdout)

    assert result.exit_code == 2
    assert re.findall(r"t.mhpo:(\d+):\d+: error", result.stderr) == ["1", "3"]
    assert result.stderr.count("::error ") == 2
    assert [error["line"] for error in report["errors"]] == [1, 3]
    assert report["error"] == report["errors"][0]
