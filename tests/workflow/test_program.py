import csv
import json
import os
import shlex
import signal
import subprocess
import sys

import pytest
from click.shell_completion import ShellComplete

from modalhpo.cli.app import app
from modalhpo.cli.examples import EXAMPLES

COMMANDS = app.commands
CTRL_C = "os.kill(os.getpid(), signal.SIGINT)"
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and terminals")


def program(work, *arguments, **options):
    """Runs `modalhpo reuse`, the quickest command, with `work` in place of its engine."""
    script = (
        "import os, signal, sys, time, types\n"
        f"def work(*_):\n    {work}\n"
        "sys.modules['modalhpo.api.reuse'] = types.SimpleNamespace(reuse=work)\n"
        "from modalhpo.cli.program import main\nmain()"
    )
    command = [sys.executable, "-c", script, "reuse", "--test-size=9", "--queries=1", *arguments]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.run(command, timeout=60, **streams | options)


@pytest.mark.parametrize("name", COMMANDS)
def test_help_has_examples_that_parse(cli, name):
    for example in EXAMPLES[name]:
        assert f"modalhpo {example}\n" in cli(name, "--help").stdout
        COMMANDS[name].make_context(name, shlex.split(example)[1:])


@pytest.mark.parametrize(
    ("error", "status", "code"),
    [
        ("MemoryError", 2, "out-of-memory"),
        ("EOFError", 70, "internal"),
        ("BaseException", 70, "internal"),
    ],
)
def test_a_fault_is_never_a_verdict(folder, error, status, code):
    run = program(f"raise {error}", "--json")
    assert (run.returncode, json.loads(run.stdout)["error"]["code"]) == (status, code)


def capped(megabytes):
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap that is enforced")
@pytest.mark.parametrize(
    ("work", "megabytes", "status", "code"),
    [
        ("os.abort()", 8_000, 2, "out-of-memory"),  # as Polars does
        ("os._exit(1)", 8_000, 2, "out-of-memory"),  # as OpenBLAS does
        ("import polars; polars.int_range(10**9, eager=True)", 2_000, 2, "out-of-memory"),
        ("import polars; polars.Series([1]).sort()", 150, 2, "out-of-memory"),
        ("raise KeyError", 8_000, 70, "internal"),
        ("sys.exit(3)", 8_000, 3, None),
        ("os.kill(os.getppid(), signal.SIGTERM); time.sleep(99)", 8_000, -15, None),
    ],
)
def test_under_a_cap_on_memory(folder, work, megabytes, status, code):
    run = program(work, "--json", preexec_fn=capped(megabytes))
    found = json.loads(run.stdout)["error"]["code"] if run.stdout else None
    assert (run.returncode, found) == (status, code)


@posix
@pytest.mark.parametrize(
    "work",
    [
        f"{CTRL_C}; time.sleep(99)",
        f"type('T', (), dict(__del__=lambda _: ({CTRL_C}, time.sleep(0.2))))(); time.sleep(99)",
        f"import polars, threading; threading.Timer(0.3, lambda: {CTRL_C}).start(); "
        "f = polars.LazyFrame(dict(a=range(10**6))); "
        "f.join(f, how='cross').select(polars.col('a').sin().sum()).collect(engine='streaming')",
    ],
)
def test_ctrl_c(folder, work):
    run = program(work, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    assert (run.returncode, run.stdout, run.stderr) == (130, b"", b"")


@posix
def test_ctrl_c_inside_z3_is_no_unknown_for_a_library_user():
    script = f"""
import os, signal, threading, z3
from modalhpo.solver.deciding import satisfiable
signal.signal(signal.SIGINT, signal.default_int_handler)
pigeons = [z3.BoolVector(str(pigeon), 13) for pigeon in range(14)]
solver = z3.SimpleSolver()
solver.set(timeout=1000)
solver.add(*map(z3.Or, pigeons), *(z3.AtMost(*hole, 1) for hole in zip(*pigeons)))
threading.Timer(0.3, lambda: {CTRL_C}).start()
satisfiable(solver)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert run.returncode == -signal.SIGINT and b"satisfiable" in run.stderr


@posix
def test_a_closed_pipe_ends_quietly(folder):
    reader, writer = os.pipe()
    os.close(reader)
    run = program("return 'holds'", stdout=writer)
    os.close(writer)
    assert (run.returncode, run.stderr) == (-signal.SIGPIPE, b"")


def test_a_pipe_gets_no_colour_and_may_be_latin_1(folder):
    run = program("return 'holds \\u4e2d'", env=os.environ | {"PYTHONIOENCODING": "latin-1"})
    assert (run.returncode, run.stdout.strip()) == (0, b"holds \\u4e2d")


@posix
@pytest.mark.parametrize("seconds", [0, 2])
def test_only_long_work_shows_progress_and_erases_it(folder, seconds):
    screen, terminal = os.openpty()
    work = f"time.sleep({seconds}); return 'done'"
    run = program(work, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    os.write(terminal, b"$")
    shown = os.read(screen, 4096)
    os.close(screen), os.close(terminal)
    assert run.stdout == b"done\n" and (b"Working for" in shown) == bool(seconds)
    assert not seconds or shown.split(b"\r")[-2].isspace()


@pytest.mark.parametrize("methods", [["A", "B"], ["in", 'a`"#\n\x1b<b>'], ["alone"]])
def test_init_writes_a_theory_that_checks(cli, folder, methods):
    with open('my "log".csv', "w", newline="") as file:
        rows = [[m, i, i * 7 % 10 + 5 * at, 2] for at, m in enumerate(methods) for i in range(12)]
        csv.writer(file).writerows([["method", "lr", "the `loss", "time"], *rows])
    options = ["--method=method", "--minimize=the `loss", "--cost=time", "--where=lr > 0"]
    options.append("--params=lr")
    run = cli("init", 'my "log".csv', *options, "-o", "new/a.mhpo", "--json")
    assert json.loads(run.stdout)["theory"] == (folder / "new/a.mhpo").read_text()
    checked = cli("check", "new/a.mhpo", "--json")
    assert checked.exit_code == 0
    # A message names the log by the path that led to it.
    again = json.loads(checked.stdout.replace("new/../", ""))
    assert again["results"] == json.loads(run.stdout)["results"]


def test_init_replaces_a_file_only_by_force(cli, folder):
    (folder / "log.csv").write_text("m,score\na,1\nb,2\n")
    command = ["init", "log.csv", "--method=m", "--maximize=score", "--params=none"]
    assert "--params" in cli(*command[:-1]).stderr
    assert cli(*command, "-o", "library.mhpo").exit_code == 2
    assert (folder / "library.mhpo").read_text().startswith("def")
    assert cli(*command, "-o", "log.csv", "--force").exit_code == 2
    assert cli(*command, "-o", "library.mhpo", "--force").exit_code == 0
    assert "b beats a" in (folder / "library.mhpo").read_text()


def test_completion_offers_options(cli):
    assert "_MODALHPO_COMPLETE=zsh_complete" in cli("completion", "zsh").stdout
    offers = ShellComplete(app, {}, "modalhpo", "").get_completions(["audit"], "--rep")
    assert [offer.value for offer in offers] == ["--report-on", "--report-direction"]
