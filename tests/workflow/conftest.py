import pytest

MIXED = """\
model m { world u {p} world v relation r { u -> v } }
check fine on m at u: p
check wrong on m at u: [r] p
show part on m at u: share[r](p)
prove law in K: p -> p
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working directory, with a theory in which one of four statements is wrong."""
    monkeypatch.chdir(tmp_path)
    for name in ("GITHUB_ACTIONS", "GITHUB_WORKSPACE", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "mixed.mhpo").write_text(MIXED)
    (tmp_path / "library.mhpo").write_text("def over(x) = x > declared_by_the_importer\n")
    return tmp_path
