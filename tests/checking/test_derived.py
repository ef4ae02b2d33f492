"""Certificates of checks on logs: cvc5 derives each bound, and a changed input undoes it."""

import re
from fractions import Fraction
from itertools import combinations, product
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modalhpo
from modalhpo.chances.claims import GroupClaim
from modalhpo.chances.searches import Pool, Sampling
from modalhpo.checking.certificates import checked_working as sheets
from modalhpo.checking.certificates.counts import TrialCounts
from modalhpo.evidence.samples import Sample
from modalhpo.language.theories import parse_formula, parse_theory
from modalhpo.logic.selection import Source
from tests.checking.test_certificates import cvc5_says

INPUT = re.compile(r"^\(define-fun input\.(\w+) \(\) (\w+) (.*)\)$", re.MULTILINE)
DOCUMENTED = (Path(__file__).parents[2] / "docs" / "semantics.md").read_text()


def changed(text, name, value):
    def line(match):
        return f"(define-fun input.{name} () {match[2]} {value})" if match[1] == name else match[0]

    return INPUT.sub(line, text)


def lemmas_of(text):
    names = set(re.findall(r":named lemma\.(\w+)", text))
    assert all(f"`lemma.{name}`" in DOCUMENTED for name in names)
    return names


def write_log(folder, scores, points=None):
    """Each method's x is spread evenly, in an order that has nothing to do with the scores."""
    rows = ["method,x,seed,score,test"]
    for method, own in scores.items():
        random, own = Random(1), list(own)
        random.shuffle(own)
        for seed, (score, x) in enumerate(
            zip(own, random.sample(range(len(own)), len(own)), strict=True)
        ):
            x = seed % points if points else (x + 0.5) / len(own)
            rows.append(f"{method},{x},{seed},{score},{score + seed % 3}")
    (folder / "log.csv").write_text("\n".join(rows))


def check(folder, search, formula, setting="", procedure=""):
    (folder / "t.mhpo").write_text(f"""
        log runs = "log.csv" {{ method method  maximize score  params x  sampler random {setting} }}
        search s from runs {{ {search} }}
        procedure it {{ choose s {procedure} }}
        check c on it: {formula}""")
    (result,) = modalhpo.check(folder / "t.mhpo", certificates=folder).results
    path = result.details["certificate"]
    return result.verdict, path and Path(path).read_text()


LEAD, NEAR = "chance(J beats K) > 0.5", "in any weighting keeping 0.9"
APART = {"J": [50.5, 57.5, *range(100, 158)], "K": [*range(1, 59), 101.5, 103.5], "L": range(1, 61)}
KINDS = {
    "plain": ({"subsets"}, None, "J, K: random 2", LEAD),
    "densities": ({"subsets", "densities"}, None, f"J, K: random 1 {NEAR}", LEAD),
    "trimmed": ({"trimming"}, None, f"J, K: random 3 {NEAR}", LEAD),
    "signs": ({"sign_test"}, None, "J, K: random 1", LEAD, "paired seed"),
    "near signs": ({"sign_test", "densities"}, None, f"J, K: random 1 {NEAR}", LEAD, "paired seed"),
    "paired subsets": ({"subsets"}, None, "J, K: random 3", LEAD, "paired seed"),
    "repeats": ({"subsets"}, 30, "J, K: random 1", LEAD),
    "grid": ({"subsets"}, 3, "J, K: grid", LEAD),
    "grid boxes": ({"subsets"}, 3, "J, K: grid in any box keeping 0.6", LEAD),
    "three": ({"subsets"}, None, "J, K, L: random 1", "chance(J beats K and J beats L) > 0.6"),
    "column": ({"subsets"}, None, "J, K: random 2", "chance(best(J).test > best(K).test) > 0.5"),
    "ceiling": ({"subsets"}, None, "J, K: random 1..2", "chance(best(K) > 100) < 0.3"),
    "defended": (
        {"subsets", "price"},
        *(None, "J, K: random 1", "<99> B J beats K and not <99> B not J beats K"),
        *("", "believe 4 of 5  demon abandons"),
    ),
    "fails": ({"counting"}, None, f"J, K: random 2 {NEAR}", "chance(K beats J) > 0.5"),
    "cheap": ({"counting", "price"}, None, "J, K: random 1", "not <9> B J beats K"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_derived_and_rests_on_each_input(tmp_path, kind):
    lemmas, points, *asked = KINDS[kind]
    write_log(tmp_path, APART, points)
    verdict, text = check(tmp_path, *asked)

    assert verdict == ("fails" if "counting" in lemmas else "holds")
    assert cvc5_says(text) == "unsat"
    assert lemmas_of(text) - {"readings", "some_search"} == lemmas
    assert ("input.bound1_reading2_" in text) >= (kind == "repeats")
    assert cvc5_says(re.sub(r"\(assert \(! .*", "", text)) == "sat"
    inputs = INPUT.findall(text)
    for name, sort, _ in inputs if len(inputs) < 40 else [inputs[0], *Random(0).sample(inputs, 12)]:
        extremes = (
            ("9999", "0", "(- 1)") if sort == "Int" else ("(/ 1.0 1" + "0" * 30 + ".0)", "999.0")
        )
        assert any(cvc5_says(changed(text, name, x)) == "sat" for x in extremes), name


@pytest.mark.parametrize("kind", ["plain", "densities", "trimmed", "signs", "paired subsets"])
def test_the_file_is_sat_at_each_level_that_the_check_does_not_reach(tmp_path, kind):
    _, _, search, formula, *setting = KINDS[kind]
    write_log(tmp_path, APART)
    text, verdicts = check(tmp_path, search, formula, *setting)[1], set()
    for digits in (2, 4, 6, 9, 12, 15, 30):
        stricter = " ".join([*setting, f"confidence 1 - 1e-{digits}"])
        verdicts.add(verdict := check(tmp_path, search, formula, stricter)[0])
        answer = cvc5_says(changed(text, "level", f"(/ 1.0 {10**digits}.0)"))
        # A trim is a witness for its own level, so that file may give up sooner than the check.
        assert answer == "sat" if verdict != "holds" else answer == "unsat" or kind == "trimmed"
        if verdict != "holds":
            break
    assert "unknown" in verdicts


@pytest.mark.parametrize("kind", ["plain", "densities", "trimmed"])
def test_the_file_is_sat_for_counts_whose_log_would_not_pass(tmp_path, kind):
    write_log(tmp_path, APART)
    text = check(tmp_path, *KINDS[kind][2:])[1]
    values = {name.partition("reading1_")[2]: value for name, _, value in INPUT.findall(text)}
    refused = 0
    for name, count in product((name for name in values if "_count" in name), (0, 300)):
        scores = {"J": [], "K": []}
        for own, times in (values | {name: count}).items():
            if found := re.fullmatch(r"(m\d)_count(\d+)", own):
                side, bonus = ("left", 0) if found[1] == "m1" else ("right", 0.5)
                rank = values.get(f"comparison1_{side}_rank_{found[1]}_{found[2]}", 0)
                low = 10 * (int(rank) + bonus) + 1
                scores["K" if bonus else "J"] += [low + n / 1000 for n in range(int(times))]
        write_log(tmp_path, scores)
        if check(tmp_path, *KINDS[kind][2:])[0] != "holds":
            refused += 1
            assert cvc5_says(changed(text, f"bound1_reading1_{name}", count)) == "sat"
    assert refused


CLAIMS = {
    "J beats K by 1": lambda j, k, _: j[0] > k[0] + 1,
    "not J beats K and not K beats J by 1": lambda j, k, _: j[0] <= k[0] <= j[0] + 1,
    "J beats K and K beats L and J beats L": lambda j, k, m: j[0] > k[0] > m[0],
    "best(J).test > best(K).test or best(L) > 2": lambda j, k, m: j[1] > k[1] or m[0] > 2,
    "best(J) * best(K) > best(L).test": lambda j, k, m: j[0] * k[0] > m[1],
    "(best(J) - best(K)) * best(K) == 2": lambda j, k, _: (j[0] - k[0]) * k[0] == 2,
}


@settings(max_examples=40)
@given(st.sampled_from(list(CLAIMS)), st.integers(), st.booleans())
def test_a_share_is_that_of_all_groups(tmp_path_factory, formula, seed, replacement):
    random, path = Random(seed), tmp_path_factory.mktemp("log") / "log.csv"
    rows = {m: [(random.randint(1, 5), random.randint(1, 5)) for _ in range(4)] for m in "JKL"}
    path.write_text(
        "method,score,test\n" + "\n".join(f"{m},{s},{t}" for m in rows for s, t in rows[m])
    )
    (data,) = parse_theory('table t = "t" { method method maximize score }').declarations
    table, counts = Sample.read([Source(path)], data.selection).table, {"J": 2, "K": 2, "L": 1}
    pools = [Pool.of(table, method, table.rows_of(method)) for method in rows]
    claim = GroupClaim.of(parse_formula(formula), pools)
    pick = {pool.method: Sampling(pool, counts[pool.method]) for pool in pools}

    def bests(own, count):
        groups = list(product(own, repeat=count) if replacement else combinations(own, count))
        for group in groups:
            tied = [trial for trial in group if trial[0] == max(group)[0]]
            yield from ((trial, Fraction(1, len(tied) * len(groups))) for trial in tied)

    expected = sum(
        p * q * r
        for (j, p), (k, q), (m, r) in product(*(bests(rows[m], counts[m]) for m in rows))
        if CLAIMS[formula](j, k, m)
    )
    exact, coarse = (
        (sheet := sheets.CheckedWorking()).value(
            TrialCounts(sheet, claim, pick, ranks).share("share", {}, pick, replacement)
        )
        for ranks in (99, 1)
    )
    assert coarse <= exact == expected


def test_past_the_limit_there_is_a_verdict_and_no_certificate(tmp_path, monkeypatch):
    write_log(tmp_path, APART)
    assert check(tmp_path, "J, K: random 2", LEAD)[1]
    monkeypatch.setattr(sheets, "MOST_STEPS", 50)
    assert check(tmp_path, "J, K: random 2", LEAD) == ("holds", None)
    assert "assert" not in (tmp_path / "c.smt2").read_text()


def test_a_price_that_cannot_be_derived_is_not_assumed(tmp_path):
    write_log(tmp_path, APART)
    asked = "J, K: random 1", "not <3000> B not J beats K", "", "believe 6000 of 6000"
    assert check(tmp_path, *asked) == ("holds", None)


def test_a_statement_that_leaves_nothing_to_check_has_no_file(tmp_path):
    write_log(tmp_path, APART)
    assert check(tmp_path, "J, K: random 1", "1 < 2") == ("holds", None)


def test_every_file_of_an_audit_is_derived(cli, tmp_path):
    write_log(tmp_path, {method: APART[method] for method in "JK"})
    options = "--method", "method", "--maximize", "score", "--params", "x", "--margin", "0.1"
    cli("audit", tmp_path / "log.csv", *options, "--certificates", tmp_path / "proofs")
    texts = {path.stem: path.read_text() for path in (tmp_path / "proofs").iterdir()}

    assert "trimming" in lemmas_of(texts["J_leads_K_at_overlap"])
    for text in texts.values():
        assert "_count0 () Int" in text and cvc5_says(text) == "unsat"
        assert len(re.findall(r"^\(assert (?!\(!)", text, re.MULTILINE)) == 1  # the goal
