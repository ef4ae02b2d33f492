"""Stopping rules, summaries, loops and hard budgets, through the text of a theory."""

import math
import statistics
from fractions import Fraction
from itertools import product
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modalhpo
from modalhpo.base.errors import InputError
from modalhpo.chances import summaries
from modalhpo.checking.theories import check_theory
from modalhpo.language.theories import parse_theory
from tests.chances.expansion import Reader, tail

CASES = Path(__file__).parent.parent / "cases"
QUICK = settings(max_examples=30, deadline=None, derandomize=True)
HALF = Fraction(1, 2)
DATA = """
table ahead = "two_problems.csv" { method method  maximize score  where problem == "ahead" }
claim w = J beats K
claim p
search loaded from ahead { J, K: random 1 }
search any_task = 2 trials with ratio 1
"""
CONDITIONS = {
    "wins - losses >= 2": lambda w, n: w - n >= 2,
    "tail(groups, wins, 1/2) <= 1/8": lambda w, n: tail(w + n, w, HALF) <= Fraction(1, 8),
    "losses > 0 and wins / losses >= 3": lambda w, n: n > 0 and w >= 3 * n,
    "exists k in 0..1: wins == 2 + k and losses == k": lambda w, n: w == 2 + n and n < 2,
    "groups >= 3 and tail(groups, wins, 1/3) < 0.1": lambda w, n: (
        w + n >= 3 and tail(w + n, w, Fraction(1, 3)) < Fraction(1, 10)
    ),
}


def checked(text, folder=CASES):
    return check_theory(parse_theory(text, str(folder / "made.mhpo")))


def verdicts(text, folder=CASES):
    return {result.name: result.verdict for result in checked(text, folder).results}


def spelled(value):
    return "inf" if value == math.inf else str(value)


def write_scores(folder, scores):
    rows = [
        f"{method},{place},{place // 2},{'nan' if score is None else score}"
        for method, own in scores.items()
        for place, score in enumerate(own)
    ]
    (folder / "scores.csv").write_text("\n".join(["method,seed,lr,score", *rows]))


def test_the_worked_cases():
    report = modalhpo.check(CASES / "stopping.mhpo")
    assert report.ok
    assert report["more_trials_help[k=2]"].verdict == "holds"


@QUICK
@given(
    st.sampled_from(sorted(CONDITIONS)),
    st.integers(1, 6),
    st.booleans(),
    st.sampled_from(["reruns", "abandons", "cherry_picks"]),
    st.integers(0, 15),
)
def test_a_written_rule_equals_the_expansion(condition, within, only, demon, budget):
    reader, q = Reader(CONDITIONS[condition], within, only), Fraction(4, 5)
    rule = f"believe {'only' * only} when {condition} within {within}  demon {demon}"
    facts = (
        f"chance(B C) == {reader.chance(q, (1,))} and "
        f"chance(not B C and not B not C) == {reader.chance(q, (0,))} and "
        f"cost(B C) == {spelled(2 * reader.cost(q, (1,), demon))} and "
        f"cost(B not C) == {spelled(2 * reader.cost(q, (-1,), demon))} and "
        f"reach(B C, {budget}) == {reader.reach([(2, q)], (1,), demon, budget)}"
    )
    assert checked(f"""{DATA}
        procedure data {{ choose loaded {rule} }}
        procedure none {{ choose any_task {rule} }}
        check table on data: {facts.replace("C", "w")}
        check ratio on none: chance(p) == 4/5 -> chance(B p) == {reader.chance(q, (1,))}
    """).ok


def test_every_task_is_searched_for_a_peak_between_the_ends():
    """The chance of this belief is 3q(1 - q)^2, which peaks at 4/9."""
    assert verdicts(f"""{DATA}
        procedure odd {{ choose any_task believe only when wins == 1 and losses == 2 within 3 }}
        check above on odd: chance(B p) < 0.4445 and cost(B p) > 13.49 and reach(B p, 6) < 0.48
        check below on odd: chance(B p) < 0.4444
        check cheap on odd: cost(B p) > 13.51
        check lucky on odd: reach(B p, 6) < 0.444
    """) == {"above": "holds", "below": "fails", "cheap": "fails", "lucky": "fails"}


def test_fixed_rules_have_chances_and_hard_budgets():
    assert checked(f"""{DATA}
        search near = 1 trial with ratio 2
        procedure three {{ choose loaded believe 2 of 3 }}
        procedure anywhere {{ choose near believe all of 3 }}
        check a on three: chance(B w) == tail(3, 2, 4/5) and chance(B w) == tail(3, 2, chance(w))
        check b on three: chance(B w or B not w) == 1 and reach(B w, inf) == 1
        check c on three: reach(B w, 5) == 0 and reach(not B w, 0) == 1
        check d on anywhere: min(reach(B p, 3), reach(B not p, 3)) <= 8/27
        check e on anywhere: min(reach(B p, 3), reach(B not p, 3)) < 8/27 expect fails
        check f on three: chance(B w and B J beats K by 2) > 0 expect unknown
    """).ok


def test_a_log_gives_only_what_its_bounds_allow(tmp_path):
    write_scores(
        tmp_path,
        {"J": [50 + i * 37 % 41 for i in range(40)], "K": [20 + i * 17 % 41 for i in range(40)]},
    )
    assert verdicts(
        """
        log runs = "scores.csv" { method method maximize score params none sampler random }
        search s from runs { J, K: random 2 }
        procedure r { choose s believe when wins - losses >= 3 within 20 }
        check usual on r: chance(B J beats K) > 0.9 and reach(B not J beats K, 40) < 0.2
        check sure on r: chance(B J beats K) > 0.9999
        check means on r: chance(mean(J) > mean(K)) > 0.5
    """,
        tmp_path,
    ) == {"usual": "holds", "sure": "unknown", "means": "unknown"}


def summary(name, scores, sign):
    ranked = sorted(scores, key=lambda score: -math.inf if score is None else sign * score)
    read = {
        "best": ranked[-1:],
        "mean": ranked,
        "median": ranked[(len(ranked) - 1) // 2 :][: 2 - len(ranked) % 2],
    }[name]
    return None if None in read else statistics.mean(map(Fraction, read))


scores = st.lists(st.sampled_from([None, 1, 2, 2, 3, 7, 10**7]), min_size=1, max_size=3).map(
    lambda own: [*own, 4]
)
names = st.sampled_from(["mean", "median", "best"])


@settings(QUICK, max_examples=60)
@given(
    ours=scores,
    theirs=scores,
    count=st.integers(0, 4),
    read=st.tuples(names, names, names),
    sign=st.sampled_from([1, -1]),
)
def test_summaries_equal_the_expansion(tmp_path_factory, ours, theirs, count, read, sign):
    write_scores(folder := tmp_path_factory.mktemp("scores"), {"J": ours, "K": theirs})
    draws = [ours] * count or [ours[at : at + 2] for at in range(0, len(ours), 2)]
    truths = []
    for mine, other in product(product(*draws), product(theirs, repeat=2)):
        a, b, c = (summary(n, s, sign) for n, s in zip(read, (mine, other, mine), strict=True))
        truths.append((None not in (a, b) and a >= b) or (c is not None and c == 2))
    assert checked(
        f"""
        table t = "scores.csv" {{ method method {"maximize" if sign > 0 else "minimize"} score
            params lr }}
        search s from t {{ J: {f"random {count}" if count else "grid"}  K: random 2 }}
        procedure r {{ choose s }}
        check c on r: chance({read[0]}(J) >= {read[1]}(K) or {read[2]}(J) == 2)
            == {Fraction(sum(truths), len(truths))}
    """,
        folder,
    ).ok


@pytest.mark.parametrize("direction", ["maximize", "minimize"])
def test_too_many_means_are_enclosed_by_rounding(direction, tmp_path, monkeypatch):
    write_scores(
        tmp_path, {m: [math.sin(i + s) for i in range(12)] for m, s in (("J", 0), ("K", 0.4))}
    )
    text = f"""
        table t = "scores.csv" {{ method method {direction} score }}
        search s from t {{ J, K: random 3 }}  procedure r {{ choose s }}
        show q on r: chance(mean(J) > mean(K))
    """
    exact = checked(text, tmp_path)["q"].bounds
    monkeypatch.setattr(summaries, "MOST_STEPS", 10)
    monkeypatch.setattr(summaries, "_ROUNDED_SUMS", 2_000)
    low, high = checked(text, tmp_path)["q"].bounds
    assert low < exact.low == exact.high < high < low + 0.01


@pytest.mark.parametrize("direction", ["maximize", "minimize"])
@pytest.mark.parametrize("count", [2, 4, 9])
def test_too_many_medians_are_enclosed_by_joining_scores(direction, count, tmp_path, monkeypatch):
    scores = {m: [math.sin(i + s) for i in range(60)] for m, s in (("J", 0), ("K", 0.4))}
    write_scores(tmp_path, {"J": [None, *scores["J"]], "K": scores["K"]})
    text = f"""
        table t = "scores.csv" {{ method method {direction} score }}
        search s from t {{ J, K: random {count} }}  procedure r {{ choose s }}
        show q on r: chance(median(J) > median(K))
    """
    exact = checked(text, tmp_path)["q"].bounds
    monkeypatch.setattr(summaries, "MOST_VALUES", 300)
    monkeypatch.setattr(summaries, "_ROUNDED_SCORES", 20)
    low, high = checked(text, tmp_path)["q"].bounds
    assert low < exact.low == exact.high < high < low + 0.2


def test_free_groups_reach_whatever_can_happen(tmp_path):
    (tmp_path / "free.csv").write_text("method,score,secs\nJ,1,0\nJ,3,0\nK,2,0\n")
    assert checked(
        """
        table t = "free.csv" { method method maximize score cost secs }
        search s from t { J, K: random 1 }  procedure r { choose s believe 2 of 3 demon abandons }
        check c on r: reach(B J beats K, 0) == 1 and reach(B J beats K by 5, 9) == 0
    """,
        tmp_path,
    ).ok


def test_weightings_move_a_mean_and_pairs_leave_it_unknown(tmp_path):
    write_scores(tmp_path, {"J": [1, 4, 6, 8], "K": [2, 3, 5, 0]})
    assert checked(
        """
        table t = "scores.csv" { method method maximize score }
        table pairs = "scores.csv" { method method maximize score paired seed }
        search s from t { J, K: random 2 in any weighting keeping 50% }
        search one from pairs { J, K: random 1 }
        search two from pairs { J, K: random 2 }
        procedure r { choose s }  procedure r1 { choose one }  procedure r2 { choose two }
        check least on r: chance(mean(J) > mean(K)) >= 1/16
        check attained on r: chance(mean(J) > mean(K)) > 1/16 expect fails
        check single on r1: chance(mean(J) > median(K)) == 3/4
        check several on r2: chance(mean(J) > mean(K)) > 0 expect unknown
    """,
        tmp_path,
    ).ok


def test_loops_have_their_own_names():
    report = checked(f"""{DATA}
        const most = 2
        for m in {{J, K}} {{ for k in 1..most {{
          const twice = 2 * k
          search s from ahead {{ m: random twice }}
          procedure r {{ choose s }}
          show low on r: chance(forall k in {{2, 3}}: best(m) <= k)
        }} }}
        procedure r2 {{ choose loaded }}
        for x in {{1/2, -1}} {{ check last on r2: 2 * x <= 1 }}
    """)
    assert {r.name: r.bounds and r.bounds.low for r in report.results} == {
        "low[m=J][k=1]": Fraction(1, 25),
        "low[m=J][k=2]": Fraction(1, 625),
        "low[m=K][k=1]": Fraction(1, 4),
        "low[m=K][k=2]": Fraction(1, 16),
        "last[x=1/2]": None,
        "last[x=-1]": None,
    }
    assert report.ok


@QUICK
@given(st.sets(st.integers(-2, 8), min_size=1, max_size=4), st.sampled_from(["forall", "exists"]))
def test_quantifiers_equal_their_expansion(values, word):
    joined = {"forall": all, "exists": any}[word]
    count = sum(joined(score > v for v in values) for score in (1, 4, 5, 6, 7, 2, 3))
    assert checked(f"""{DATA}
        model m from ahead {{ relation every = all across methods }}
        check c on m: share[every]({word}
            v in {{{", ".join(map(str, values))}}}: score > v) == {count}/7
    """).ok


def test_new_words_stay_usable_as_names(tmp_path):
    words = [
        "for",
        "forall",
        "exists",
        "when",
        "only",
        "within",
        "across",
        "methods",
        "mean",
        "tail",
    ]
    (tmp_path / "odd.csv").write_text(f"{','.join(words)},score\n{'1,' * len(words)}3\n")
    assert checked(
        f"""
        def mean(a, b) = (a + b) / 2
        table t = "odd.csv" {{ maximize score params {", ".join(words)} }}
        model m from t {{ relation r = same across, methods across methods }}
        check c on m: {" and ".join(f"{word} == 1" for word in words)}
            and [r] exists and mean(for, score) == 2
    """,
        tmp_path,
    ).ok


def test_relations_cross_methods_only_when_asked(tmp_path):
    write_scores(tmp_path, {"J": [1, 4], "K": [2, 9]})
    assert checked(
        """
        table t = "scores.csv" { method method maximize score }
        model m from t {
          relation own = same seed  relation both = same seed across methods
          relation top = within 5 of best across methods
        }
        check a on m: share[both](method == "J") == 1/2 and share[own](method == "J") != 1/2
        check b on m: [top] score >= 4 and <top> score == 4 and (seed == 1 <-> <both> score == 9)
    """,
        tmp_path,
    ).ok


@pytest.mark.parametrize(
    ("premise", "told"),
    [
        ('method == "JJ"', "are 'J' and 'K'"),
        ("score == 4.5", "are 4 and 5"),
        ('method == "K" -> score > 3', "No trial"),
    ],
)
def test_an_empty_premise_is_no_pass(premise, told):
    text = f"{DATA} model m from ahead  check c on m: {premise} -> score > 99"
    report = checked(text)
    assert (report["c"].verdict, report.exit_status) == ("vacuous", 1)
    assert told in " ".join(report["c"].story)
    assert checked(f"{text} expect vacuous").ok
    assert not checked(
        f"{DATA} model m from ahead check c on m: score > 6 -> true expect vacuous"
    ).ok


@pytest.mark.parametrize(
    "statement",
    [
        'model m from ahead  check c on m: method != "j" or score > 99',
        'model m from ahead  check c on m: not (method == "k" and score < 99)',
        "search s from ahead { J, K: random 1 }  procedure r { choose s }  "
        'check c on r: chance(best(J).method == "j" -> K beats J) > 0.99',
    ],
)
def test_a_misspelt_text_is_no_pass(statement):
    result = checked(f"{DATA} {statement}")["c"]
    assert result.verdict == "vacuous" and "Did you mean" in " ".join(result.story)
    assert checked(f'{DATA} model m from ahead  check c on m: method != "other"').ok


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("procedure r { choose loaded believe when win > 1 within 5 }", "did you mean 'wins'"),
        ("const groups = 5 procedure r { choose loaded believe when wins > 3 within 5 }", "counts"),
        (
            "for wins in {4} { procedure r { choose loaded believe when wins > 3 within 5 } }",
            "counts",
        ),
        ("procedure r { choose loaded believe when w within 5 }", "can only compare"),
        ("procedure r { choose loaded believe when groups > 1 within 5 }", "both a claim"),
        ("procedure r { choose loaded believe when wins / losses > 2 within 5 }", "by zero"),
        ("procedure r { choose loaded believe when wins > 2 within 1e6 }", "at most 5,000"),
        ("procedure r { choose loaded } check c on r: tail(2.5, 1, 1/2) > 0", "whole n"),
        ("procedure r { choose loaded } check c on r: chance(w and B w) > 0", "not both"),
        ("procedure r { choose loaded } check c on r: reach(B w, -1) > 0", "negative"),
        ("for k in 3..1 { }", "empty"),
        ("for k in 1..1e9 { }", "at most 10,000"),
        ("for k in 1..2 { search loaded = k trials with ratio 2 }", "twice"),
        ("for a in 1..9999 { const c = " + "a + " * 30 + "a }", "expand"),
        ("prove c in demon: reach(B p, 3) > 0", "no logic"),
        (
            """table timed = "two_problems.csv" { method method maximize score cost score }
            search s from timed { J, K: random 1 }  procedure r { choose s, loaded }
            check c on r: defended(w, 10)""",
            "different units",
        ),
    ],
)
def test_mistakes_are_named(text, told):
    with pytest.raises(InputError) as caught:
        checked(f"{DATA} {text} model m from ahead check other on m: true")
    assert told in f"{caught.value.message} {caught.value.hint}"
    assert caught.value.span


@st.composite
def models(draw):
    ends = st.tuples(
        st.integers(0, 3), st.integers(0, 3), st.sampled_from([HALF, Fraction(1, 3), 1])
    )
    action = st.tuples(st.integers(1, 3), st.sampled_from([0, 1, 1, Fraction(3, 2)]), ends)
    return draw(st.lists(action, min_size=1, max_size=6))


def plain_reach(actions, budget):
    """Tries every choice of an action for each world, with each balance in turn."""
    from flint import fmpq, fmpq_mat

    values = {}
    for left in (Fraction(halves, 2) for halves in range(2 * budget + 1)):
        values[left] = [Fraction(1), 0, 0, 0]
        choices = ([a for a in actions if a[0] == w and a[1] <= left] or [None] for w in (1, 2, 3))
        for policy in product(*([None, *own] for own in choices)):
            matrix, paid = fmpq_mat(4, 4), fmpq_mat(4, 1, [1, 0, 0, 0])
            for world in range(4):
                matrix[world, world] = 1
            for world, cost, (one, other, p) in filter(None, policy):
                for target, chance in ((one, Fraction(p)), (other, 1 - Fraction(p))):
                    if cost:
                        paid[world, 0] += fmpq(
                            *(chance * values[left - cost][target]).as_integer_ratio()
                        )
                    else:
                        matrix[world, target] -= fmpq(*chance.as_integer_ratio())
            if matrix.det():
                found = (Fraction(str(value)) for value in matrix.solve(paid).entries())
                values[left] = list(map(max, values[left], found))
    return values[budget]


@settings(QUICK, max_examples=60)
@given(models(), st.integers(0, 4))
def test_reach_on_a_model_equals_the_best_policy(actions, budget):
    lines = (f"action w{w} -> {p} w{a} + {1 - p} w{b} cost {c}" for w, c, (a, b, p) in actions)
    checks = (
        f"check c{w} on m at w{w}: reach(goal, {budget}) == {value}"
        for w, value in enumerate(plain_reach(actions, budget))
    )
    worlds = "world w0 { goal } world w1 world w2 world w3"
    assert checked(f"model m {{ {worlds} {' '.join(lines)} }} {' '.join(checks)}").ok


@pytest.mark.parametrize(
    "inside",
    [
        "def above(acc) = metric >= acc  check c on m: above(90)",
        "check c on m: forall acc in {90, 95}: metric >= acc",
        "for v in {metric + 0} { check c on m: exists acc in {90}: v >= acc }",
    ],
)
def test_an_inner_variable_cannot_capture_a_loops_value(inside):
    theory = "model m {{ world a {{ acc = 50 }} }} for metric in {{acc}} {{ {} }}"
    with pytest.raises(InputError, match="'acc' is also a variable inside this loop"):
        checked(theory.format(inside))
    assert list(verdicts(theory.format(inside.replace("acc", "bar"))).values()) == ["fails"]


def test_a_very_small_chance_of_reaching_is_still_above_zero():
    worlds = " ".join(f"world w{at}" for at in range(2_000))
    steps = " ".join(f"action w{at} -> 4/5 w{at + 1} + 1/5 w0" for at in range(2_000))
    model = f"model m {{ {worlds} world w2000 {{ g }} {steps} }}"
    low, high = checked(f"{model} show s on m at w0: reach(g, 2000)")["s"].bounds
    assert 0 < low <= Fraction(4, 5) ** 2_000 <= high < low * Fraction(1_000_001, 10**6)
