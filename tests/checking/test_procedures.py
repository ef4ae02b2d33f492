from collections import defaultdict
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modalhpo.base.errors import InputError
from modalhpo.language.printing import written_number
from modalhpo.language.theories import parse_formula, parse_theory
from tests import game, reference

DEMONS = ["reruns", "abandons", "cherry_picks"]
MAJORITIES = st.sampled_from([(1, 1), (2, 2), (2, 3), (3, 3), (3, 4)])
SMALL = """
table small = "small.csv" { method method  maximize val  params lr, schedule  cost minutes }
claim p = J beats K
search pairs from small { J, K: random 2 }
"""


def statements(claims):
    beliefs = st.sampled_from([f"B {sign}{c}" for c in claims for sign in ("", "not ")])
    budget = st.sampled_from(["0", "2", "5", "12", "40", "1000"])

    def grown(f):
        return (
            st.builds("not ({})".format, f)
            | st.builds("({}) {} ({})".format, f, st.sampled_from(["and", "or", "->"]), f)
            | st.builds("<{}> ({})".format, budget, f)
            | st.builds("[{}] ({})".format, budget, f)
            | st.builds("cost({}) < cost({})".format, f, f)
        )

    return st.recursive(beliefs, grown, max_leaves=5)


@pytest.mark.parametrize("demon", DEMONS)
@settings(max_examples=50)
@given(st.data(), reference.trials(most=3), MAJORITIES)
def test_verdicts_equal_the_literal_game_at_the_boundary(checked, demon, data, rows, majority):
    names = "pq" if demon == "reruns" and majority[1] < 4 else "p"
    bodies = {name: data.draw(reference.claims()) for name in names}
    forms = data.draw(st.lists(st.sampled_from([None, 1, 2]), min_size=2, max_size=2))
    body = data.draw(statements(names))
    words = ["grid" if count is None else f"random {count}" for count in forms]
    head = f"""
        table rows = "rows"
        {" ".join(f"claim {name} = {text}" for name, text in bodies.items())}
        search one from rows {{ J, K: {words[0]} }}
        search two from rows {{ J: {words[1]}  K: random 1..2 }}
        procedure it {{ choose one, two  believe {majority[0]} of {majority[1]}  demon {demon} }}
        check bare on it: {body}
    """
    searches, claims = [], [parse_formula(text) for text in bodies.values()]
    for counts in [(forms[0], forms[0]), (forms[1], 1), (forms[1], 2)]:
        drawn = {
            method: reference.groups([row for row in rows if row["method"] == method], count)
            for method, count in zip("JK", counts, strict=True)
        }
        law = defaultdict(Fraction)
        for best, chance in reference.group_law(drawn):
            law[tuple(reference.satisfies(claim, best, True) for claim in claims)] += chance
        searches.append((reference.group_cost(drawn), law))

    def says(claim, outcome):
        negated = not hasattr(claim, "name")
        return outcome[names.index((claim.body if negated else claim).name)] != negated

    def literally(node):
        return game.at_start(node, game.game(searches, majority[1], demon), majority[0], says)

    bare, priced = parse_theory(f"{head} show price on it: cost({body})").statements
    cost = literally(priced.term)
    exact = written_number(cost if isinstance(cost, float) else Fraction(cost))
    report = checked(
        f"""{head}
        check exactly on it: cost({body}) == {exact}
        check within on it: <{exact}> ({body})
        check below on it: cost({body}) <= {"1e999" if exact == "inf" else exact} - 1e-30
        show price on it: cost({body})""",
        rows=reference.table_of(rows, costs=True),
    )

    verdicts = [result.verdict for result in report.results[:4]]
    assert verdicts == ["holds" if literally(bare.formula) else "fails", "holds", "holds", "fails"]
    assert report["price"].bounds.low <= cost <= report["price"].bounds.high


@pytest.mark.parametrize("demon", DEMONS)
def test_the_boundary_is_exact_for_many_groups(checked, demon):
    from modalhpo.chances.demons import BeliefRule, groups_to_believe
    from modalhpo.chances.precision import Precision
    from modalhpo.logic.intervals import Interval

    chance = Interval.point(Fraction(1, 3))
    groups, _ = groups_to_believe(BeliefRule(150, 200, demon), chance, Precision(64, 10**9))
    report = checked(f"""{SMALL} const t = 8 * {written_number(groups)}
        procedure it {{ choose pairs  believe 150 of 200  demon {demon} }}
        check at on it: <t> B not p
        check below on it: <t - 1e-30> B not p expect fails""")

    assert report.ok


def test_a_failure_tells_how_to_reach_both_conclusions(checked):
    report = checked(SMALL + "procedure it { choose pairs } check c on it: defended(p, 100)")

    assert report["c"].story == (
        'To lead a reader to believe "J beats K":',
        "  run the search 'pairs' (J: 2 random trials; K: 2 random trials)",
        "  and keep the first log that says so.",
        "  One run costs 8 and says so with chance 0.666667, so expect to pay 12 in 'minutes'.",
        'To lead a reader to believe "not (J beats K)":',
        "  run the search 'pairs' (J: 2 random trials; K: 2 random trials)",
        "  and keep the first log that says so.",
        "  One run costs 8 and says so with chance 0.333333, so expect to pay 24 in 'minutes'.",
    )


def test_a_defence_is_vacuous_only_if_the_cost_of_one_run_is_the_sole_reason(checked):
    report = checked(f"""{SMALL} procedure it {{ choose pairs }}
        check vacuous on it: defended(p, 7)
        check real on it: defended(p, 20)
        check impossible on it: defended(J beats K by 5, 7)""")

    assert report.ok
    assert [bool(result.details.get("vacuous")) for result in report.results] == [
        True,
        False,
        False,
    ]


def test_chances_in_one_check_are_of_one_search(checked):
    assert checked(f"""{SMALL}
        search counts from small {{ J, K: random 1..3 }}
        search boxes from small {{ J, K: random 1 in any box keeping 60% }}
        procedure it {{ choose counts, boxes }}
        check opposites on it: chance(p) + chance(not p) == 1
        check exclusive on it: chance(p) + chance(K beats J) <= 1
        check ties on it: chance(p) + chance(K beats J) == 1 expect fails""").ok


def test_budgets_nest_ten_thousand_deep(checked):
    assert checked(f"""{SMALL} procedure it {{ choose pairs }}
        check deep on it: {"<0> " * 10_000} <12> B p
        check negated on it: {"not " * 10_000} B {"not " * 10_000} p expect fails""").ok


def test_an_equivalent_claim_on_another_procedure_does_no_harm(checked):
    assert checked(f"""{SMALL} claim any  search tasks = 1 trial with ratio 2
        search alone from small {{ J: grid }}
        procedure free {{ choose tasks }}  procedure both {{ choose pairs }}
        procedure one {{ choose alone }}
        check first on free: <1> B (any or not any)
        check second on both: <8> B (p or not p)
        check third on one: <100> B true""").ok


def test_a_guard_keeps_an_undefined_term_from_being_read(checked):
    head = f"{SMALL} claim never = J beats K by 5  procedure it {{ choose pairs }}"

    assert checked(f"""{head}
        check guarded on it: chance(never) > 0 -> 1 / chance(never) < 2
        check false on it: cost(B never) < inf and cost(B never) - inf < 0 expect fails""").ok
    with pytest.raises(InputError, match="divides by zero"):
        checked(f"{head} check c on it: chance(p) > 0 -> 1 / chance(never) < 2")


@pytest.mark.parametrize("kind", ["table", "log"])
def test_what_follows_from_the_claims_alone_needs_no_bounds(checked, kind):
    assert checked(f"""{SMALL.replace("table", kind)} claim q = best(J).test > best(K).test
        search free from small {{ J, K: random 2 in any weighting keeping 1/2 }}
        procedure it {{ choose free  believe 600 of 1000 }}
        check longer on it: cost(B p) <= cost(B (p and q))
        check margin on it: cost(B p) <= cost(B J beats K by 0.001)
        check either on it: cost(B p or B q) <= cost(B p) <= cost(B p and B q)
        check at_odds on it: cost(B p and B K beats J) == inf
        check chances on it: chance(p and q) <= chance(p) <= 1 - chance(K beats J)
        check converse on it: cost(B J beats K by 0.1) <= cost(B p) expect fails""").ok


def test_infinite_scores_are_compared_as_written(checked):
    scores = [("J", 1), ("J", float("inf")), ("K", 2), ("L", float("inf"))]
    rows = reference.table_of([{"method": m, "lr": 1, "score": score} for m, score in scores])
    head = 'table rows = "rows" search s from rows { J, K, L: random 1 } procedure it { choose s }'

    assert checked(
        f"""{head} check mean on it: chance((best(J) + best(L)) / 2 > best(K)) == 1
        check tie on it: chance(best(J) + best(K) >= best(J)) == 1
        check split on it: chance(best(J) + best(K) < best(L)) == 1/2""",
        rows=rows,
    ).ok
    with pytest.raises(InputError, match="infinity minus infinity"):
        checked(f"{head} show gap on it: chance(best(J) - best(L) > 0)", rows=rows)


def test_a_price_far_beyond_the_budget_is_told_in_full(checked):
    report = checked("""
        claim p  search s = 1 trials with ratio 1
        procedure it { choose s  believe 31 of 40  demon abandons }
        check far on it: <9> B p or <9> B not p
    """)
    costs = [way["cost"] for way in report["far"].details["counterexample"]["strategies"]]

    assert len(costs) == 2 and all(1_000 < low <= high < low + 1e-6 for low, high in costs)
