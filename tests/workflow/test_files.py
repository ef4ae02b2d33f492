import os
from pathlib import Path

import pytest

from modalhpo import InputError
from modalhpo.base.files import write_text

LOG = "score\n1\n2\n"
READING = ["b.csv", "c.csv", "--maximize=score", "--params=none"]
WRITERS = {
    "page": (["check", "mixed.mhpo", "--html"], ".html"),
    "junit": (["check", "mixed.mhpo", "--junit"], ".xml"),
    "junit of an error": (["check", "absent.mhpo", "--junit"], ".xml"),
    "audit": (["audit", *READING, "--emit-theory"], ".mhpo"),
    "plan": (["plan", "--trials=2", "--ratio=1", "--budget=9", "--emit-theory"], ".mhpo"),
    "init": (["init", *READING, "--force", "--output"], ".mhpo"),
}
posix = pytest.mark.skipif(os.name != "posix", reason="needs links, permissions and limits")


@pytest.fixture
def logs(folder):
    for name in ("a.csv", "b.csv", "c.csv"):
        (folder / name).write_text(LOG)


@posix
@pytest.mark.parametrize("writer", WRITERS)
def test_no_option_writes_over_a_log_even_through_a_link(cli, logs, writer):
    command, suffix = WRITERS[writer]
    Path(f"link{suffix}").symlink_to("a.csv")
    assert [cli(*command, name).exit_code for name in ("a.csv", f"link{suffix}")] == [2, 2]
    assert Path("a.csv").read_text() == LOG


@pytest.mark.parametrize("writer", ["junit", "audit", "plan"])
def test_an_earlier_output_is_replaced_whatever_its_name(cli, logs, writer):
    command, _ = WRITERS[writer]
    assert 2 not in [cli(*command, "output.txt").exit_code for _ in range(2)]


@posix
def test_a_private_file_stays_private(tmp_path):
    (file := tmp_path / "page.html").touch(0o600)
    write_text(file, "new")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o600)


@posix
def test_a_loop_of_links_is_bad_input(tmp_path):
    (loop := tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match="cannot-write"):
        write_text(loop, "new")


def test_an_interrupt_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (file := tmp_path / "page.html").write_text("old")
    monkeypatch.setattr(Path, "replace", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_text(file, "new")
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "old")
