from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modalhpo.base.errors import InputError
from modalhpo.language.printing import written, written_name, written_number, written_text
from modalhpo.language.theories import load_theories, parse_formula, parse_term, parse_theory
from modalhpo.logic.formulas import walk
from tests import reference

CASES = sorted((Path(__file__).parents[1] / "cases").glob("*.mhpo"))
SEARCH = "search s = 3 trials with ratio 2 "
TABLE = 'table d = "d.csv" '


@pytest.mark.parametrize(
    ("text", "bracketed"),
    [
        ("not a + b * c > 1 and p or q", "((not ((a + (b * c)) > 1)) and p) or q"),
        ("p -> q -> r <-> s", "(p -> (q -> r)) <-> s"),
        ("<1 + 2> B p and [r] q", "(<3> (B p)) and ([r] q)"),
        ("[5] p", "not <5> not p"),
        ("a - b - c / d / e < -1", "((a - b) - ((c / d) / e)) < (-1)"),
        ("1 <= x < 50%", "1 <= x and x < 0.5"),
        ("B A beats B by 1/4 and B beats A", "(B (`A` beats `B` by 0.25)) and `B` beats `A`"),
        ("best(B).cost > best(A).a.b", "best(`B`).`cost` > best(`A`).`a.b`"),
        ("order > share or method == model", "`order` > `share` or `method` == `model`"),
        ("defended(p, 1_000)", "not (<1000> B p and <1000> B not p)"),
    ],
)
def test_precedence_and_soft_keywords(text, bracketed):
    assert written(parse_formula(text)) == written(parse_formula(bracketed))


@given(reference.claims("JKL"), reference.trials("JKL", most=1))
def test_printed_claims_mean_the_same(text, rows):
    best = {row["method"]: row if row["score"] is not None else None for row in rows}
    formula = parse_formula(text)
    again = parse_formula(written(formula))

    assert reference.satisfies(again, best, True) == reference.satisfies(formula, best, True)
    assert written(again) == written(formula)


@given(
    st.text() | st.sampled_from(["B", "true", "inf", "not", "\\u{41}", "`", "a.b"]), st.fractions()
)
def test_any_name_text_and_number_reads_back(name, number):
    assert parse_term(written_name(name)).name == name
    assert parse_formula(f"x == {written_text(name)}").right.value == name
    assert parse_term(written_number(number)).value == number


def test_a_def_takes_formulas_terms_and_names_without_capturing_any():
    theory = parse_theory("""
        const t = u * 2   const u = 3
        def inner(t, who) = [who] t
        def outer(m, p, n) = inner(m beats K by n + t, ann) and p
        prove it in K: outer(B, q, 1)""")

    assert written(theory.statements[0].formula) == "[ann] `B` beats K by 7 and q"


def test_imports_share_declarations_but_not_statements(tmp_path):
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/base.mhpo").write_text('const t = 1 table d = "d.csv" prove theirs in K: true')
    (tmp_path / "lib/more.mhpo").write_text('import "base.mhpo" model m from d')
    text = '\ufeffimport "lib/more.mhpo"\r\nimport "lib/base.mhpo" show ours on m: t'
    (tmp_path / "main.mhpo").write_text(text, encoding="utf-8")
    [theory] = load_theories([tmp_path / "main.mhpo"], {"t": "1/8"}, {})
    [show] = theory.statements

    assert show.term.value == Fraction(1, 8)
    assert show.subject.data.files[0].path == tmp_path / "lib/d.csv"


@pytest.mark.parametrize(
    ("text", "underlined", "message"),
    [
        ("chek c on m: p", "chek", "unexpected 'chek'; did you mean 'check'?"),
        ("claim p = x = 1", "=", "compare with '=='"),
        ("claim p = a && b", "&", "write 'and'"),
        ("claim p = (a", "a", "the text ends too soon"),
        ("claim p = 1 + 2", "1 + 2", "where something true or false is needed"),
        ("claim p = (a and b) > 1", "a and b", "where a number is needed"),
        ('claim p = x < "a"', '"a"', "only be compared by == or !="),
        ("claim p = J beats J", "J beats J", "compared with itself"),
        ("claim p = <-1> q", "-1", "cannot be negative"),
        ("claim p = defnded(q, 1)", "defnded", "did you mean 'defended'?"),
        ("def f() = defended(q)", "defended(q)", "takes 2 arguments, not 1"),
        ("def f(x) = g(x) def g(x) = f(x)", "f", "defined in terms of itself (f -> g -> f)"),
        ("claim p = not p", "p", "defined in terms of itself"),
        ("const a = b + 1 const b = 2 * a", "a", "(a -> b -> a)"),
        ("def f(x) = x and p claim p = f(q)", "p", "defined in terms of itself"),
        ("const a = 1 for k in 1..2 { const a = k }", "a", "declared twice"),
        ("model m { world a { p, x = 1, p } }", "p", "declared twice"),
        ("def f(x, x) = x", "x", "declared twice"),
        ("def max(x) = x", "max", "has a meaning already"),
        ("const a = 1 claim a", "a", "declared twice"),
        ("const a = 1 / (2 - 2)", "1 / (2 - 2)", "divides by zero"),
        ("const alpha = 1 const b = alpah", "alpah", "did you mean 'alpha'?"),
        (SEARCH + "procedure p { choose s believe 5 of 10 }", "believe 5 of 10", "at least 6"),
        (SEARCH + "procedure p { choose s believe 4 of 3 }", "4", "can never agree"),
        (SEARCH + "procedure p { choose s believe all of 2.5 }", "2.5", "whole number"),
        (SEARCH + "procedure p { choose s believe vote 2 of 9 at 80% }", "2", "odd"),
        (SEARCH + "procedure p { choose s believe vote 3 of 9 at 50% }", "50%", "above 50%"),
        (SEARCH + "procedure p { choose s demon rerun }", "rerun", "did you mean 'reruns'?"),
        (SEARCH + "procedure p { demon reruns }", "p", "has no search"),
        (SEARCH + "procedure p { choose t }", "t", "no search 't'"),
        ("search s = 3 trials with ratio 0.5", "0.5", "at least 1"),
        (TABLE + "{ confidence 90% }", "confidence 90%", "needs no confidence"),
        (TABLE + "{ maximize a minimize b }", "minimize b", "one objective"),
        (TABLE + "{ where a where b }", "where b", "join the conditions"),
        (TABLE + "search s from d { J: random 3..2 }", "random 3..2", "empty"),
        (TABLE + "search s from d { J: grid J: grid }", "J", "declared twice"),
        (TABLE + "search s from d { J: random 1 in any box keeping 90 }", "90", "write 90%"),
        (
            TABLE + "search s from d { J: grid in any weighting keeping 1 }",
            "weighting",
            "no weights",
        ),
        ("model m { world a action a -> 0.5 a + 0.4 a }", "0.5 a + 0.4 a", "sum to 0.9"),
        ("model m { world left relation r { left -> lfet } }", "lfet", "did you mean 'left'?"),
        ("prove p in S6: q", "S6", "no logic 'S6'"),
        ("prove p in K: q expect fail", "fail", "did you mean 'fails'?"),
        ("const a = 1e999999999", "1e999999999", "more than 20,000 digits"),
        ("const a = 1e19999 const b = a * a * a", "a * a * a", "more than 20,000 digits"),
        (
            SEARCH + "procedure p { choose s believe all of 1000000000000 }",
            "1000000000000",
            "at most",
        ),
    ],
)
def test_diagnostics(text, underlined, message):
    with pytest.raises(InputError) as raised:
        parse_theory(text)
    span = raised.value.span

    assert text[span.start : span.end] == underlined
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("formula", "repeated", "places"),
    [
        ("(p or q) and not p and [r] (p or q)", "p", 1),
        ("B p and p and chance(p) > 0", "p", 3),
        ("(x == 0 or 1 / x > 1) and 1 / x > 1", "1 / x", 2),
    ],
)
def test_a_repeated_part_keeps_its_own_place_where_it_alone_may_be_wrong(formula, repeated, places):
    spans = {node.span[1:] for node in walk(parse_formula(formula))}
    starts = sorted(start for start, end in spans if formula[start:end] == repeated)
    assert (len(starts), starts[0]) == (places, formula.index(repeated))


def test_a_value_of_a_loop_is_never_taken_for_a_variable():
    theory = parse_theory("""
        const k = 10
        for j in {k} { for k in {k + 1} {
          model m { world a { x = k + 1, y = k, z = j } }
          prove it in K: v < j + k and forall k in {2}: v > k
        } }""")

    assert theory.declarations[0].worlds["a"] == {"x": 12, "y": 11, "z": 10}
    assert written(theory.statements[0].formula) == "v < 21 and (v > 2)"


def test_long_literals_and_deep_nesting_are_within_the_limits():
    assert parse_term("0." + "3" * 10_000).value < Fraction(1, 3)
    assert written(parse_formula("[r] (" * 10_000 + "p" + ")" * 10_000)).count("[r]") == 10_000


@pytest.mark.parametrize(
    "text",
    [
        "claim p = " + "(" * 1_000_000,
        "def f0(x) = x "
        + "".join(f"def f{i + 1}(x) = f{i}(x) and f{i}(not x) " for i in range(60))
        + "claim p = f60(q)",
        f"claim p = forall k in 1..10000: {'q and ' * 100}q",
    ],
    ids=["parentheses", "definitions", "repeats"],
)
def test_input_past_a_limit_is_refused(text):
    with pytest.raises(InputError, match=r"error\[limit\]"):
        parse_theory(text)


@settings(max_examples=300)
@given(st.sampled_from(CASES), st.randoms(use_true_random=True))
def test_a_mangled_theory_parses_or_gets_a_clear_error(case, random):
    lines = (line.partition("#")[0] for line in case.read_text().splitlines())
    words = " ".join(lines).split()
    for _ in range(random.randint(1, 3)):
        start = random.randrange(len(words))
        noise = random.choice([*words, "0", "-1", "inf", '""', "``", "{}", "\0", "B", "true"])
        words[start : start + random.randint(0, 2)] = [noise] * random.randint(0, 1)
    try:
        assert parse_theory(" ".join(words)).statements
    except InputError as error:
        assert "^" in str(error)
