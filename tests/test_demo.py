import json


def test_the_demo_leads_with_the_audit_and_shows_a_deception_and_a_defence(cli):
    result = cli("demo")
    marks = ["Adam beats SGD with 5 trials", "'small_steps'", "'large_steps'", "holds    unanimity"]
    places = [result.stdout.index(mark) for mark in marks]

    assert result.exit_code == 0
    assert places == sorted(places)
    assert "Vacuous" not in result.stdout


def test_the_demo_copies_itself_but_never_over_a_changed_file(cli, tmp_path):
    folder = tmp_path / "example"
    assert json.loads(cli("demo", folder, "--json").stdout)["methods"]["SGD"]["trials"] == 300
    assert cli("check", folder / "digits.mhpo").exit_code == 0
    (folder / "digits.mhpo").write_text("# mine")

    assert cli("demo", folder).exit_code == 2
    assert (folder / "digits.mhpo").read_text() == "# mine"
