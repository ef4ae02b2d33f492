"""`modalhpo run`, on small scripts that these tests write."""

import json
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import modalhpo
from modalhpo.api.running import run_file
from modalhpo.report import progress

optuna = pytest.importorskip("optuna")
SPACE = "space.x = { low = 0.0, high = 1.0 }"


def write(folder, script, top="", space=SPACE, arguments=("{x}",)):
    """The script sees `name`, `trial` and `given`."""
    folder.mkdir(exist_ok=True)
    (folder / "train.py").write_text(f"import sys\n_, name, trial, *given = sys.argv\n{script}\n")
    text = f'direction = "maximize"\nseed = 1\n{top}\n'
    for name in "ab":
        command = [sys.executable, "-SI", "train.py", name, "{trial}", *arguments]
        text += f"[methods.{name}]\ncommand = {json.dumps(command)}\n{space}\n"
    (folder / "compare.toml").write_text(text)
    return folder / "compare.toml"


def stored(folder, method):
    url = f"sqlite:///{folder}/compare.db"
    return optuna.load_study(study_name=f"defended/{method}", storage=url).trials


def is_running(pid):
    with suppress(OSError):
        return Path("/proc", pid, "stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    return False


LEAD = "print('epoch 1\\n', 2 * (name == 'a') + float(given[0]), '\\n')"


def test_a_run_gates_resumes_and_keeps_its_commands(cli, tmp_path):
    file = write(tmp_path, LEAD)
    ran = cli("run", file, "--workers", 3, "--json", "--claim", "a beats b")
    facts = json.loads(ran.stdout)
    assert (ran.exit_code, facts["winner"], facts["groups"], ran.stderr) == (0, "a", 8, "")
    audit = modalhpo.audit(tmp_path / "compare.db", claim="a beats b")
    assert audit.to_dict() == facts | {"left_out": []}
    again = cli("run", file, "--claim", "b beats a")
    assert again.exit_code == 1 and "nothing was run" in again.stderr
    write(tmp_path, LEAD, arguments=["{x}", "--longer"])
    assert "another command" in cli("run", file).stderr


def test_the_count_of_trials_reaches_the_progress_line(tmp_path):
    with progress.showing_progress(True):
        run_file(
            write(tmp_path, LEAD),
            storage=optuna.storages.InMemoryStorage(),
            progress=progress.working_on_trial,
        )
        assert progress._line.get().subject == ", now on trial 17 of at most 200"


def test_values_arrive_as_single_arguments(cli, tmp_path):
    text = "a b; $(touch marker) {seed}"
    space = (
        f"space.t = {{ choices = [{json.dumps(text)}] }}\nspace.on = {{ choices = [true] }}\n"
        "space.n = { low = 2, high = 6, step = 2 }"
    )
    script = (
        f"assert given[:3] == [{text!r}, '{{\"on\": true}}', '{{t}}'] and given[3] in '246'\n"
        "print(int(given[4]) + (name == 'a'))"
    )
    arguments = ["{t}", '{"on": {on}}', "{{t}}", "{n}", "{seed}"]
    file = write(tmp_path, script, 'sampler = "tpe"', space, arguments)
    assert cli("run", file, "--claim", "a beats b").exit_code == 0


def test_a_crash_a_hang_and_no_number_fail_with_their_output_kept(cli, tmp_path):
    script = f"""
if name == 'b' and trial in ('1', '2', '3', '4'):
    print('step', trial, flush=True)
    if trial == '1': sys.exit('out of luck')
    if trial == '4': print('inf')
    if trial == '2': __import__('time').sleep(60)
else:
    {LEAD}"""
    ran = cli("run", write(tmp_path, script, "timeout = 1.5"), "--json")
    assert json.loads(ran.stdout)["methods"]["b"]["failed"] == 4
    outputs = [trial.user_attrs["output"].split() for trial in stored(tmp_path, "b")[1:4]]
    assert outputs == [["step", "1", "out", "of", "luck"], ["step", "2"], ["step", "3"]]


def test_a_broken_script_stops_the_run_and_is_not_held_against_its_method(cli, tmp_path):
    file = write(tmp_path, f"if name == 'a': sys.exit('no \\x1b[31mdata')\n{LEAD}", "trials = 2")
    ran = cli("run", file, "--claim", "b beats a", "--workers", 2)
    assert ran.exit_code == 2 and "exit status 1" in ran.stderr and "| no \\x1b[31m" in ran.stderr
    assert cli("audit", tmp_path / "compare.db", "--claim", "b beats a").exit_code == 3
    write(tmp_path, LEAD, "trials = 2")
    facts = json.loads(cli("run", file, "--json").stdout)
    assert (facts["winner"], facts["groups"]) == ("a", 8)
    assert modalhpo.audit(tmp_path / "compare.db").winner == "a"


def test_a_fixed_design_waits_for_a_script_that_broke_later(cli, tmp_path):
    top = "ratio = 1\nbudget = 200\ntrials = 2"
    file = write(tmp_path, f"if name == 'a' and int(trial) > 5: sys.exit('full')\n{LEAD}", top)
    ran = cli("run", file)
    assert ran.exit_code == 2 and "the latest" in ran.stderr and "| full" in ran.stderr
    assert cli("run", write(tmp_path, LEAD, top), "--claim", "a beats b").exit_code == 0


@pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="needs Linux")
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupt_ends_the_children_and_loses_no_finished_trial(ending, cli, tmp_path):
    script = f"""
import os, signal, time
assert not signal.pthread_sigmask(signal.SIG_BLOCK, [])
assert 'OPENBLAS_NUM_THREADS' not in os.environ
if trial == '2':
    os.fork()
    open(f'{{os.getpid()}}.pid', 'w').close()
    time.sleep(60)
{LEAD}"""
    file = write(tmp_path, script)
    with subprocess.Popen(
        [sys.executable, "-m", "modalhpo", "run", file],
        env={"PYTHONPATH": str(Path(modalhpo.__file__).parents[1])},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as program:
        while len(children := list(tmp_path.glob("*.pid"))) < 2 and program.poll() is None:
            time.sleep(0.02)
        program.send_signal(ending)
        assert program.wait(30) == (-ending if ending == signal.SIGKILL else 128 + ending)
    deadline = time.monotonic() + 10 * (ending == signal.SIGKILL)
    while any(is_running(child.stem) for child in children):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    before = [trial.value for trial in stored(tmp_path, "a")]
    assert [value is not None for value in before] == [True, True, False]
    facts = json.loads(cli("run", write(tmp_path, LEAD), "--json").stdout)
    assert (facts["groups"], facts["methods"]["a"]["failed"]) == (8, 0)
    assert len(stored(tmp_path, "a")) == 9


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seed = 1", "trails = 3", "did you mean 'trials'"),
        ("seed = 1", "seed = ", "line 2"),
        ("seed = 1", 'trials = "3"', "whole number"),
        ("seed = 1", "timeout = 0", "positive"),
        ("seed = 1", 'sampler = "best"', "'random' or 'tpe'"),
        ("seed = 1", 'storage = "nosuch://user:secret@/runs"', "cannot be opened"),
        ('direction = "maximize"', "", "'direction' is missing"),
        ('"{x}"', '"{y}"', "{y}, which is not in its space"),
        ('"{x}"', '"1"', "'methods.a.space.x' never reaches"),
        ("low = 0.0", "low = 2.0", "is no range"),
        ("low = 0.0", "log = true, low = 0.0", "is no range"),
        ("low = 0.0", "lo = 0.0", "did you mean 'low'"),
        ("low = 0.0, high = 1.0", "choices = []", "must be a list"),
        ("command = [", 'command = "python train.py" # ', "no shell"),
        ("command = [", 'command = ["./absent", ', "cannot start './absent'"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(old, new, message, cli, tmp_path):
    file = write(tmp_path, LEAD)
    file.write_text(file.read_text().replace(old, new))
    ran = cli("run", file)
    assert ran.exit_code == 2 and message in ran.stderr and "secret" not in ran.stderr
