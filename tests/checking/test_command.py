import json
import shutil
from pathlib import Path

import pytest

import modalhpo

RATIO = "const t = 10 claim p search s = 3 trials with ratio 2 procedure it { choose s }\n"
TABLE = 'table d = "small.csv" { method method  maximize val  params lr }\n'
DATA = TABLE + "search s from d { J, K: random 1 } procedure it { choose s }\n"
SAMPLE = DATA.replace("table", "log").replace("small", "three_each").replace("val", "accuracy")
UNSETTLED = SAMPLE + "check u on it: defended(J beats K, 99)"


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("small.csv", "three_each.csv"):
        shutil.copy(Path(__file__).parents[1] / "cases" / name, name)

    def run(text, *options):
        Path("t.mhpo").write_text(text, encoding="utf-8")
        return cli("check", "t.mhpo", *options)

    return run


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (RATIO + "check c on it: defended(p, 1)", 0),
        (RATIO + "check c on it: defended(p, t)", 1),
        (RATIO + "check c on it: defended(p, 1) expect unknown", 1),
        (UNSETTLED, 3),
        (UNSETTLED + " expect fails", 3),
        (UNSETTLED + " expect unknown", 0),
        (UNSETTLED + " check c on it: false", 1),
    ],
)
def test_exit_status(run, text, status):
    assert run(text).exit_code == status


def test_a_time_out_never_meets_expect_unknown(run):
    slow = RATIO.replace("choose s", "choose s believe 1200 of 2000 demon abandons")
    result = run(slow + "check c on it: defended(p, 1e4) expect unknown", "--timeout", "1e-6")

    assert result.exit_code == 3
    assert "time limit" in result.stdout


def test_constants_and_paths_can_be_replaced(run):
    assert run(RATIO + "check c on it: defended(p, t)", "--const", "t=10/3").exit_code == 0
    assert modalhpo.check("t.mhpo", const={"t": 3.3})
    assert not modalhpo.check("t.mhpo", const={"t": 4})
    moved = DATA.replace("small", "elsewhere") + "check c on it: <9> B J beats K"
    assert run(moved, "--data", "d=small.csv").exit_code == 0


def test_json_bounds_round_outward(run):
    huge = DATA.replace("choose s", "choose s believe all of 2000")
    text = huge + "show a on it: 1/3 show b on it: cost(B J beats K) show c on it: cost(false)"
    third, big, never = json.loads(run(text, "--json").stdout)["results"]

    assert third["lower"] == 0.3333333333333333
    assert third["upper"] == 0.33333333333333337
    assert big["lower"][:12] == big["upper"][:12]
    assert big["lower"].endswith("e514")
    assert (never["lower"], never["upper"]) == ("inf", "inf")


def test_an_error_shows_file_line_caret_and_suggestion(run):
    result = run(SAMPLE.replace("maximize accuracy", "maximize acuracy") + "check c on it: true")

    assert result.exit_code == 2
    assert result.stderr == (
        "t.mhpo:1:52: error[unknown-column]: no column 'acuracy'; did you mean 'accuracy'?\n"
        '  log d = "three_each.csv" { method method  maximize acuracy  params lr }\n'
        "                                                     ^^^^^^^\n"
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RATIO, "t.mhpo has nothing to check"),
        (DATA.replace("small", "absent") + "check c on it: true", "absent.csv"),
        ('import "absent.mhpo"', "t.mhpo:1:8: error[cannot-read]"),
        ('import "t.mhpo"', "import each other: t.mhpo -> t.mhpo"),
        (DATA + "check c on it: B J beats L", "no method 'L'"),
        (DATA.replace("J, K", "J, k") + "check c on it: true", "did you mean 'K'?"),
        (DATA.replace("J, K", "J") + "check c on it: B J beats K", "does not run 'K'"),
        (
            DATA.replace("1 }", "1 where lr > 9 }") + "check c on it: true",
            "no trial of 'J' has lr > 9",
        ),
        (DATA + "check c on it: B best(J).tset > 0", "did you mean 'test'?"),
        (DATA + "check c on it: chance(best(J).schedule > 0) > 0", "this is text"),
        (DATA + "check c on it: B lr > 0", "write best(METHOD).lr"),
        (DATA + "check c on it: J beats K", "use it under B or chance"),
        (DATA + "claim p check c on it: B p", "has no body"),
        (
            DATA.replace("params lr", "").replace("random 1", "grid") + "check c on it: true",
            "params",
        ),
        (RATIO + "check c on it: p", "use it under B or chance"),
        (RATIO + "check c on it: B B p", "take only a claim"),
        (RATIO + "check c on it: B pp", "no claim 'pp'; did you mean 'p'?"),
        (RATIO + "check c on it: <tt> B p", "no constant 'tt'; did you mean 't'?"),
        (RATIO + "check c on it: defended(p, tt)", "no constant 'tt'"),
        (RATIO + "check c on it at w: B p", "no named worlds"),
        (RATIO + "check c on it: B best(J) > 1", "no data"),
        (RATIO + "check c on it: share[r](B p) > 0", "relations of a model"),
        (RATIO + "check c on it: cost(B p) - cost(B p) == 0", "infinity minus infinity"),
        (DATA + "check c on it: true or cost(false) - cost(false) > 0", "infinity minus infinity"),
        (DATA + "check c on it: 1 / chance(J beats K by 9) > 0", "divides by zero"),
        (
            RATIO.replace("choose s", "choose s demon abandons")
            + "claim q check c on it: <9> (B p or B q)",
            "takes only one claim",
        ),
    ],
)
def test_bad_input_is_named(run, text, message):
    result = run(text)

    assert result.exit_code == 2
    assert message in result.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--const", "u=1"], "no constant named 'u'"),
        (["--const", "t"], "NAME=VALUE"),
        (["--const", "t=1+"], "--const t:1:2"),
        (["--data", "d=x.csv"], "no data named 'd'"),
        (["--timeout", "0"], "positive"),
        (["absent.mhpo"], "cannot read absent.mhpo"),
    ],
)
def test_bad_options_are_named(run, options, message):
    result = run(RATIO + "check c on it: defended(p, t)", *options, "--json")

    assert result.exit_code == 2
    assert message in result.stderr
    assert "error" in json.loads(result.stdout)


def test_names_stay_text_in_the_terminal(run):
    result = run(RATIO + "check `a\\u{1b}[2J\\u{a}holds` on it: false")

    assert result.stdout.startswith("fails    a\\x1b[2J\\nholds ")


@pytest.mark.parametrize("given", ["step", '"step"'])
def test_a_constant_that_is_text_needs_no_quotes(cli, tmp_path, given):
    theory = tmp_path / "a.mhpo"
    theory.write_text('const s = "cosine" model m { world a { x = "step" } } check c on m: x == s')

    assert cli("check", theory).exit_code == 1
    assert cli("check", theory, "--const", f"s={given}").exit_code == 0
