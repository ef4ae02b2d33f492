import json
import re

import polars as pl
import pytest

import modalhpo
from modalhpo import InputError
from tests.audit.logs import FLAGS, OPTIONS, VERDICTS, log_of, normal


@pytest.fixture
def run(cli, tmp_path):
    def audit(log, *arguments):
        log.write_csv(tmp_path / "log.csv")
        return cli("audit", tmp_path / "log.csv", *FLAGS, *arguments)

    return audit


@pytest.mark.parametrize(
    ("verdict", "as_stated", "opposite"),
    [
        ("defended", 0, 1),
        ("fragile", 1, 1),
        ("undecided", 3, 3),
        ("equivalent", 1, 1),
        ("deceptive", 1, 1),
    ],
)
def test_only_claims_gate(run, verdict, as_stated, opposite):
    log, options = VERDICTS[verdict]
    margin = "--margin", options.get("margin", 0)
    plain = run(log, *margin)
    assert plain.exit_code == 0 and plain.output.startswith(f"{verdict.upper()}: ")
    lines = plain.output.splitlines()
    assert len(lines) <= 25 and "typically" in lines[1] and "about searches" in lines[2]
    assert max(len(line) for line in lines[3:] if "modalhpo audit" not in line) <= 100
    assert not any(word in plain.output for word in ("chance(", "weighting", "procedure"))
    assert run(log, *margin, "--claim", "J beats K").exit_code == as_stated
    assert run(log, *margin, "--claim", "K beats J").exit_code == opposite


def test_a_claim_against_expectation_goes_before_an_undecided_one(run):
    log = log_of(J=normal(9), K=normal(0), L=normal(0.1))
    claims = ["--claim", "J beats K", "--claim", "L beats K"]
    assert run(log, *claims).exit_code == 3
    assert run(log, *claims, "--claim", "L beats J").exit_code == 1
    assert run(log, "--claim", "J beats K by 2", "--claim", "J beats K by 20").exit_code == 1


def test_a_claim_spells_names_in_backticks_as_a_theory_does(run):
    log = log_of(**{"J`s": normal(9), "K\x1b": normal(0)})
    assert run(log, "--claim", r"`J\u{60}s` beats `K\u{1b}`").exit_code == 0
    assert run(log, "--claim", r"`K\u{1b}` beats J`s").exit_code == 1
    assert run(log, "--claim", r"J\u{60}s beats `K\u{1b}`").exit_code == 2
    refused = run(log, "--claim", r"J`s beats `\u{d800}`")
    assert refused.exit_code == 2 and "is not a character" in refused.output


def test_json_is_the_python_result(run, tmp_path):
    log = log_of(J=normal(1), K=[*normal(0), float("-inf")])
    printed = json.loads(run(log, "--json").output)
    assert printed == modalhpo.audit(tmp_path / "log.csv", **OPTIONS).to_dict()
    (pair,) = printed["pairs"]
    assert {"leader", "other", "verdict", "trials", "chance", "overlap", "flip"} <= set(pair)
    low, high = pair["flip"]["box"]["x"]
    kept = log.filter(pl.col("x").is_between(low, high), method=pair["flip"]["method"])
    assert len(kept) / 100 == pair["flip"]["keeps"] and kept["score"].max() <= normal(0).max()


def test_many_methods_lead_with_the_order(run):
    log = log_of(**{name: normal(9 * at, size=20) for at, name in enumerate("ABCDEFG")})
    few, many = (run(rows, "--explain", "--trials", 1).output for rows in (log.head(60), log))
    ranking = [line.split() for line in run(log, "--trials", 1).output.splitlines()[4:12]]
    assert [(row[0], row[3]) for row in ranking[1:]] == list(zip("GFEDCBA", "6543210", strict=True))
    assert ranking[2][4:] == ["9", "loses,", "defended"]
    assert few.index("C beats A and B (defended)") < few.index("B beats A (") < few.index("Flip")
    assert many.count("DEFENDED: ") == 1 + 21 and "Flip" not in many


def test_names_stay_text(run):
    output = run(log_of(**{"J\x1b[2J": normal(3), "K": normal(0)})).output
    assert "\x1b" not in output and "J\\x1b[2J beats K" in output


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--claim", "J wins"], "J beats K"),
        (["--claim", "J beats Q"], "no method 'Q'"),
        (["--claim", "J beats J"], "itself"),
        (["--claim", "J beats K by much"], "margin"),
        (["--trials", "0"], "--trials"),
        (["--trials", "10000000"], "10,000"),
        (["--overlap", "90"], "90"),
        (["--overlap", "0"], "above 0"),
        (["--budget", "1x"], "above 1x"),
        (["--margin", "-1"], "--margin"),
        (["--margin", "1e999999999"], "--margin"),
        (["--report-on", "tset"], "tset"),
        (["--tie-tolerance", "1"], "--report-on"),
        (["--report-on", "x", "--report-direction", "up"], "higher"),
        (["--where", 'method == "J"'], "only 'J'"),
        (["--test-size", "0"], "--test-size"),
    ],
)
def test_bad_options(run, arguments, words):
    result = run(log_of(J=[1, 2], K=[3, 4]), *arguments)
    assert result.exit_code == 2 and words in result.output


def test_parameters_are_never_guessed():
    with pytest.raises(InputError, match=r"--params.*'x'"):
        modalhpo.audit(log_of(J=[1], K=[2]), method="method", maximize="score")


def test_too_many_methods_are_refused():
    with pytest.raises(InputError, match="limit"):
        modalhpo.audit(log_of(**{f"m{at}": [1] for at in range(101)}), **OPTIONS)


def checks_alike(result, path):
    """Whether the checker establishes the leads that the audit does, and passes only if it does."""
    report = modalhpo.check(path)
    leads = [r for r in report.results if re.fullmatch(r"[^_]+_leads_[^_]+", r.name)]
    established = [pair.overlap is not None for pair in result.pairs]
    return [r.verdict == "holds" for r in leads] == established and report.ok == bool(result)


@pytest.mark.parametrize("verdict", VERDICTS)
def test_the_emitted_theory_checks_to_the_same_results(tmp_path, verdict):
    log, options = VERDICTS[verdict]
    log.write_csv(tmp_path / "log.csv")
    path = tmp_path / "a.mhpo"
    result = modalhpo.audit(tmp_path / "log.csv", **OPTIONS, **options, emit_theory=path)
    assert checks_alike(result, path)


def test_awkward_names_and_paths_round_trip(tmp_path, monkeypatch):
    names = {
        "a beats b": normal(9, size=40),
        'a`beats"b': normal(0, size=40),
        "B": normal(4, size=40),
    }
    log = log_of(**names).select(
        **{"the method": "method", "where": "x", "val.loss": "score", "test loss": "score"},
        fold=pl.int_range(120) % 7,
    )
    monkeypatch.chdir(tmp_path)
    (tmp_path / 'my "logs"').mkdir()
    log.write_csv('my "logs"/a.csv')
    result = modalhpo.audit(
        'my "logs"/a.csv',
        method="the method",
        minimize="val.loss",
        params=["where"],
        where="fold != 1",
        cost="fold",
        claim=["B beats a beats b", 'a`beats"b beats B by 1/3'],
        report_on="test loss",
        budget=7,
        emit_theory="deep/er/a.mhpo",
    )
    moved = tmp_path.rename(tmp_path.with_name(tmp_path.name + "-moved"))
    assert len(result.pairs) == 2 and checks_alike(result, moved / "deep/er/a.mhpo")


def test_one_file_for_each_method_round_trips(tmp_path):
    files = {name: tmp_path / f"{at}.csv" for at, name in enumerate(["J 1", "K"])}
    for path, mean in zip(files.values(), (3, 0), strict=True):
        log_of(J=normal(mean)).with_columns(run=pl.col("x") % 20).write_csv(path)
    for source in (files, list(files.values())):
        options = {"maximize": "score", "params": "none", "study": "run"}
        result = modalhpo.audit(source, **options, emit_theory=tmp_path / "a.mhpo")
        assert result.pairs[0].draws == 20 and checks_alike(result, tmp_path / "a.mhpo")


def test_a_theory_needs_a_file_and_never_replaces_it(run, tmp_path):
    log = log_of(J=[1], K=[2])
    with pytest.raises(InputError, match="in memory"):
        modalhpo.audit(log, **OPTIONS, emit_theory=tmp_path / "a.mhpo")
    assert run(log, "--emit-theory", tmp_path / "log.csv").exit_code == 2
    assert pl.read_csv(tmp_path / "log.csv").equals(log)


def test_certificates(run, tmp_path):
    run(VERDICTS["defended"][0], "--certificates", tmp_path / "proofs")
    assert "(check-sat)" in (tmp_path / "proofs" / "J_leads_K_at_overlap.smt2").read_text()
