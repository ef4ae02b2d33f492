"""Tasks in the theory language, against enumeration and against the audit."""

from fractions import Fraction
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modalhpo
from modalhpo import InputError
from modalhpo.language.theories import parse_formula
from tests import reference
from tests.benchmark.test_tasks import OPTIONS, table_of
from tests.checking.test_certificates import cvc5_says
from tests.checking.test_derived import INPUT, changed


def checked(folder, text):
    (folder / "a.mhpo").write_text(text)
    return modalhpo.check(folder / "a.mhpo")


@settings(max_examples=40)
@given(
    # With one trial of each method in every task, the chances are found all at once.
    st.sampled_from([1, 2]).flatmap(
        lambda most: st.lists(reference.trials(most=most), min_size=2, max_size=4)
    ),
    reference.claims(),
    st.sampled_from([None, 1, 2]),
    st.booleans(),
)
def test_chances_and_costs_equal_enumeration(tmp_path_factory, tasks, claim, count, costs):
    folder = tmp_path_factory.mktemp("tasks")
    rows = [
        row | {"task": f"t{at}", "state": "failed" if row["score"] is None else "ok"}
        for at, own in enumerate(tasks)
        for row in own
    ]
    rows.append(rows[0] | {"task": "alone", "score": 1, "test": 1, "state": "ok"})
    (folder / "a.csv").write_text(reference.csv_of([dict(sorted(row.items())) for row in rows]))
    drawn = [
        {m: reference.groups([r for r in own if r["method"] == m], count) for m in "JK"}
        for own in tasks
    ]
    chances = [reference.chance(parse_formula(claim), each) for each in drawn]
    draw, size = f"J, K: {f'random {count}' if count else 'grid'}", len(tasks)
    report = checked(
        folder,
        f"""table t = "a.csv" {{
          method method  maximize score  params lr  task task  {"cost cost" * costs} }}
        search s from t {{ {draw} }}  procedure p {{ choose s }}
        search k from t keeping {size - 1}/{size} of tasks {{ {draw} }}  procedure q {{ choose k }}
        show plain on p: chance({claim})  show kept on q: chance({claim})
        show price on p: cost(B true)""",
    )
    kept = [sum(some) / (size - 1) for some in combinations(chances, size - 1)]
    assert set(report["plain"].bounds) == {sum(chances) / size}
    assert tuple(report["kept"].bounds) == (min(kept), max(kept))
    sizes = (2 * count if count else len({(r["method"], r["lr"]) for r in own}) for own in tasks)
    prices = map(reference.group_cost, drawn) if costs else sizes
    assert set(report["price"].bounds) == {Fraction(sum(prices)) / size}


CHOICES = [
    {},
    {"params": "x"},
    {"study": "seed"},
    {"params": "x", "report_on": "test"},
    {"minimize_where": "task < 2"},
    {"trust": "task"},
]


@settings(max_examples=25)
@given(
    st.integers(0, 9999),
    st.sampled_from(CHOICES),
    st.sampled_from(
        ["J beats K", "K beats J", "J beats K by 1", "K no worse than J by 4", "J within 4 of K"]
    ),
)
def test_the_checker_passes_the_gate_exactly_when_the_audit_does(
    tmp_path_factory, seed, choice, claim
):
    random, folder = np.random.default_rng(seed), tmp_path_factory.mktemp("gate")
    method, task, x, rerun = np.indices((2, 14, 3, 2)).reshape(4, -1)
    score = (random.uniform(0, 4) * (method == 0) + random.normal(0, 1, len(x))).round(1)
    kept = (random.random((2, 14)) > 0.08)[method, task] & (x < random.integers(1, 4, 2)[method])
    columns = {
        "method": np.take(["J", "K"], method),
        "task": task,
        "x": x,
        "seed": rerun,
        "score": score,
    }
    pl.DataFrame(columns | {"test": score + random.normal(0, 0.1, len(x))}).filter(kept).write_csv(
        folder / "a.csv"
    )
    result = modalhpo.audit(
        folder / "a.csv", **OPTIONS | choice, claim=claim, emit_theory=folder / "a.mhpo"
    )
    assert modalhpo.check(folder / "a.mhpo").ok == bool(result)


@pytest.mark.parametrize("columns", ["methods", "tasks"])
def test_a_wide_table_round_trips(tmp_path, columns):
    table = table_of(J=[2] * 9, K=[1] * 9)
    table.pivot("method" if columns == "methods" else "task", values="score").write_csv(
        tmp_path / "a.csv"
    )
    assert modalhpo.audit(
        tmp_path / "a.csv",
        columns=columns,
        maximize="f1",
        claim="J beats K",
        emit_theory=tmp_path / "a.mhpo",
    )
    assert modalhpo.check(tmp_path / "a.mhpo")["J_leads_K_at_overlap"].verdict == "holds"


def test_on_a_log_the_tasks_are_the_sample(tmp_path):
    def bound(tasks, lacking=0, settings=""):
        tables = (table_of(J=[j] * tasks, K=[k] * (tasks + lacking)) for j, k in ((3, 1), (4, 2)))
        pl.concat(tables).write_csv(tmp_path / "a.csv")
        text = f"""log t = "a.csv" {{ method method  maximize score  task task  {settings} }}
            search s from t {{ J, K: random 2 }}  procedure p {{ choose s }}
            show q on p: chance(J beats K)"""
        return checked(tmp_path, text)["q"].bounds[0]

    # A show needs a bound on each side, so each has half of the 5%.
    assert bound(10) == pytest.approx(0.025 ** (1 / 10), abs=1e-6)
    assert bound(10, 5) < Fraction(1, 2) < bound(10, 5, "trust task") == bound(10)


@pytest.mark.parametrize(
    ("settings", "search", "words"),
    [
        ("", "keeping 80% of tasks { J: random 1 }", "has no tasks"),
        ("task task", "{ J: random 1 in any weighting keeping 90% }", "keeping 90% of tasks"),
        ("task task", "{ J, K: random 1 }", "no task has trials of every method"),
    ],
)
def test_mistakes(tmp_path, settings, search, words):
    table_of(J=[1, None], K=[None, 1]).write_csv(tmp_path / "a.csv")
    text = f'table t = "a.csv" {{ method method  maximize score  {settings} }}'
    with pytest.raises(InputError, match=words):
        checked(
            tmp_path,
            f"{text}  search s from t {search}  procedure p {{ choose s }}  show q on p: 1",
        )


def test_a_certificate_derives_the_bound_from_the_tasks_won(tmp_path):
    table_of(J=[2] * 12, K=[1] * 12).write_csv(tmp_path / "a.csv")
    assert modalhpo.audit(tmp_path / "a.csv", **OPTIONS, claim="J beats K", certificates=tmp_path)
    text = next(tmp_path.glob("*J_leads_K_at_overlap.smt2")).read_text()
    (won,) = (name for name, _, value in INPUT.findall(text) if name.endswith("wins"))
    assert cvc5_says(text) == "unsat"
    assert cvc5_says(changed(text, won, 7)) == "sat"
