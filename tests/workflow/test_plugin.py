import subprocess
import sys

import pytest


def run_pytest(*arguments):
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:hypothesispytest", *arguments]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def test_statements_are_tests_and_a_failure_shows_its_counterexample(folder):
    (folder / "._mixed.mhpo").write_bytes(b"\0\5\26\7")
    run = run_pytest()
    assert run.returncode == 1 and "1 failed, 3 passed" in run.stdout
    assert "FAILED mixed.mhpo::wrong" in run.stdout and "`[r] p` is false" in run.stdout
    assert "pytest_plugin.py" not in run.stdout


@pytest.mark.skipif(sys.platform == "win32", reason="no such file name can exist")
def test_the_name_of_a_file_stays_text(folder, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    (folder / "mixed.mhpo").rename(folder / "a\x1bc##[b.mhpo")
    run = run_pytest("-vvv", "--color=no")
    assert run.returncode == 1 and "1 failed, 3 passed" in run.stdout
    assert r"FAILED a\x1bc##\u005bb.mhpo::wrong" in run.stdout
    assert "\x1b" not in run.stdout and "##[" not in run.stdout


def test_selection_under_xdist(folder):
    pytest.importorskip("xdist")
    run = run_pytest("-n", "2", "-k", "fine or part", "-m", "modalhpo")
    assert run.returncode == 0 and "2 passed" in run.stdout


def test_bad_input_is_a_collection_error(folder):
    (folder / "mixed.mhpo").write_text("check a on nowhere: true\n")
    run = run_pytest()
    assert run.returncode == 2 and "mixed.mhpo:1:12: error[" in run.stdout
    assert "pytest_plugin.py" not in run.stdout


def test_a_project_without_theories_loads_no_engine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "test_it.py").write_text(
        "import sys\ndef test_it():\n"
        "    assert 'modalhpo.pytest_plugin' in sys.modules\n"
        "    assert not {'numpy', 'lark', 'polars', 'z3', 'click'} & set(sys.modules)\n"
    )
    assert run_pytest().returncode == 0
