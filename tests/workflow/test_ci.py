import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import yaml

import modalhpo
from modalhpo.language.grammar import keywords
from modalhpo.report.annotations import annotation, defused

ROOT = Path(__file__).parents[2]
NASTY = "prove `<a>&\\u{1b}\\u{a}::warning::x ##[error]y, 5%` in K: p\n"


def test_junit_has_a_case_for_each_statement(cli, folder):
    (folder / "nasty.mhpo").write_text(NASTY)
    assert cli("check", ".", "--junit", "out/report.xml").exit_code == 1
    root = ElementTree.parse("out/report.xml").getroot()
    assert root.attrib == {"tests": "5", "failures": "2", "errors": "0"}
    assert "`[r] p` is false" in root.find(".//*[@name='wrong'][@line='3']/failure").text
    assert root[1][0].get("name").startswith("<a>&\\x1b\\n::")


def test_bad_input_replaces_an_earlier_report(cli, folder):
    cli("check", "mixed.mhpo", "--junit", "report.xml")
    assert cli("check", "absent.mhpo", "--junit", "report.xml").exit_code == 2
    assert ElementTree.parse("report.xml").getroot().get("errors") == "1"


def test_junit_never_replaces_a_theory(cli, folder):
    assert cli("check", "--junit", "library.mhpo", "mixed.mhpo").exit_code == 2
    assert (folder / "library.mhpo").read_text().startswith("def")


def test_python_takes_a_folder_as_the_command_does(cli, folder):
    assert f"{modalhpo.check('.')}\n" == cli("check", ".").stdout


def test_a_folder_with_nothing_to_check_does_not_pass(cli, folder):
    (folder / ".venv").mkdir()
    (folder / "mixed.mhpo").rename(folder / ".venv" / "mixed.mhpo")
    assert cli("check", ".").exit_code == 2


def test_annotations_appear_on_github_only_and_leave_json_whole(cli, folder, monkeypatch):
    (folder / "nasty.mhpo").write_text(NASTY)
    plain = cli("check", ".", "--json")
    assert plain.stderr == ""
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    run = cli("check", ".", "--json")
    assert json.loads(run.stdout) == json.loads(plain.stdout)
    first, second = run.stderr.splitlines()
    assert first.startswith(
        "::error title=modalhpo%3A wrong%3A fails,file=mixed.mhpo,line=3,col=7::"
    )
    assert "y%2C 5%25%3A fails,file=nasty.mhpo" in second and "##[" not in run.output


def test_an_error_is_annotated_and_its_excerpt_is_no_command(cli, folder, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    (folder / "bad.mhpo").write_text("::warning::mine\n")
    lines = cli("check", "bad.mhpo").output.splitlines()
    (command,) = [line for line in lines if line.lstrip().startswith("::")]
    assert command.startswith("::error ") and "file=bad.mhpo,line=1" in command


def test_escapes():
    assert annotation("a,b", "1%\r\n::x") == "::error title=modalhpo%3A a%2Cb::1%25%0D%0A::x"
    assert defused("a::b\n \t::c") == "a::b\n \t\\u003a:c"


def test_the_pre_commit_hook_checks_the_repository(cli, folder):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    run = cli(*shlex.split(hook["entry"])[1:], *hook["args"])
    assert run.exit_code == 1 and "4 statements" in run.stdout


def test_the_editor_grammar_has_the_parsers_keywords():
    rules = json.loads((ROOT / "grammars" / "mhpo.tmLanguage.json").read_text())["patterns"]
    lists = [
        re.fullmatch(r"\\b\(\?:([\w|]+)\)\\b", rule.get("match", ""))
        for rule in rules
        if rule["name"].startswith("keyword.")
    ]
    assert {word for found in lists if found for word in found[1].split("|")} == keywords()
