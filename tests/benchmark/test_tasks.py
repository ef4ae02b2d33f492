"""Verdicts across tasks, against a plain reference and against published tables."""

import json
from fractions import Fraction
from itertools import combinations
from pathlib import Path
from statistics import mean

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import modalhpo
from experiments import tasks
from modalhpo import InputError

REPORTS = Path(__file__).parents[1] / "cases" / "reports"
OPTIONS = {"method": "method", "maximize": "score", "task": "task"}


def table_of(**scores):
    rows = [
        (method, f"t{task:02}", None if score is None else float(score))
        for method, own in scores.items()
        for task, score in enumerate(own)
    ]
    return pl.DataFrame(rows, {"method": str, "task": str, "score": float}, orient="row")


def pair_of(table, **options):
    (pair,) = modalhpo.audit(table, **OPTIONS | options).pairs
    return pair


def won(ours, theirs):
    """Each is a list of configurations, and each of those a list of scores."""
    ours, theirs = ([mean(map(Fraction, runs)) for runs in side] for side in (ours, theirs))
    fewer = [max(subset) for subset in combinations(ours, min(len(ours), len(theirs)))]
    return max(ours) > max(theirs) and mean(fewer) > max(theirs)


SEARCH = st.lists(st.lists(st.integers(1, 5), min_size=1, max_size=3), min_size=1, max_size=4)


@given(st.lists(st.tuples(SEARCH, SEARCH), min_size=1, max_size=4), st.booleans())
def test_the_record_equals_the_plain_one(searches, minimize):
    rows = [
        {"method": method, "task": task, "x": x, "score": -score / 10 if minimize else score / 10}
        for task, sides in enumerate(searches)
        for method, side in zip("JK", sides, strict=True)
        for x, runs in enumerate(side)
        for score in runs
    ]
    way = {"maximize": None, "minimize": "score"} if minimize else {}
    pair = pair_of(rows, params="x", **way)
    wins, losses = sum(won(j, k) for j, k in searches), sum(won(k, j) for j, k in searches)
    expected = (wins, losses) if pair.leader == "J" else (losses, wins)
    assert pair.record == (*expected, len(searches) - wins - losses) and expected[0] >= expected[1]


@pytest.mark.parametrize("size", [5, 6, 12, 30, 101])
def test_the_verdicts_are_the_sign_tests(size):
    for wins in range(size // 2 + 1, size + 1, 1 + size // 40):
        pair = pair_of(table_of(J=[2] * wins + [1] * (size - wins), K=[1] * size))
        fragile, defended = (stats.binom.sf(wins - 1, size, q) <= 0.025 for q in (0.5, 0.55))
        assert pair.verdict == ("defended" if defended else "fragile" if fragile else "undecided")
        interval = stats.binomtest(wins, size).proportion_ci()
        assert (pair.effect.low, pair.effect.high) == pytest.approx(interval, abs=1e-8)
        assert (pair.overlap is not None and pair.overlap <= Fraction(9, 10)) == defended


def test_simulated_tables():
    for make in tasks.EQUAL.values():
        assert tasks.verdicts(make, 12).count("defended") <= 1
    assert tasks.verdicts(*tasks.BETTER.values(), 12).count("defended") >= 9


def test_scores_that_agree_to_twelve_digits_tie():
    assert pair_of(table_of(J=[0.1 + 0.2, 1 + 1e-10, 1e9 + 1e-5], K=[0.3, 1, 1e9])).record == (
        1,
        0,
        2,
    )


def test_a_missing_task_may_be_a_failure():
    table = table_of(J=[2] * 10 + [None] * 6, K=[1] * 16)
    for rows in (table, table.drop_nulls()):
        pair = pair_of(rows)
        assert (pair.reason, pair.open, len(pair.lacking["J"])) == ("ambiguous", ["task"], 6)
        assert pair_of(rows, trust="task").verdict == "defended"
    marked = table.with_columns(
        status=pl.col("score").is_null().replace_strict({True: "crashed", False: "ok"})
    )
    assert pair_of(marked).record == (10, 6, 0)
    assert pair_of(table_of(J=[2] * 16, K=[1] * 10 + [None] * 6)).verdict == "defended"


def test_scores_in_other_units_or_crashes_win_no_tasks():
    levels = np.linspace(0.5, 0.9, 20)
    assert pair_of(table_of(J=100 * (levels - 0.01), K=levels)).open == ["score"]
    zeros = table_of(J=[0] * 18 + [0.9, 0.9], K=levels)
    assert pair_of(zeros, maximize=None, minimize="score").reason == "ambiguous"


def test_a_setting_that_affects_the_scores_is_not_averaged_over_silently():
    rows = [
        {"method": method, "task": task, "hp": hp, "score": task + score}
        for task in range(12)
        for method, scores in (("J", (0.6, 0.5)), ("K", (0.7, 0.1)))
        for hp, score in enumerate(scores)
    ]
    assert (pair_of(rows).reason, pair_of(rows).open) == ("ambiguous", ["hp"])
    assert [pair_of(rows, params=params).leader for params in ("hp", "none")] == ["K", "J"]


def test_a_larger_backbone_for_one_method_is_no_lead():
    small = table_of(J=[1, 2] * 6, K=[2, 1] * 6).with_columns(backbone=pl.lit("small"))
    large = table_of(J=[9] * 12).with_columns(backbone=pl.lit("large"))
    assert pair_of(pl.concat([small, large])).open == ["backbone"]


def test_a_blank_seed_does_not_lose_a_task_silently():
    table = pl.concat([table_of(J=[2] * 12, K=[1] * 12), table_of(J=[None] * 12, K=[1] * 12)])
    assert (pair_of(table).reason, pair_of(table, trust="score").leader) == ("ambiguous", "K")
    assert pair_of(table, where="score <= inf", params="none").record == (12, 0, 0)


def test_training_scores_are_not_averaged_with_test_scores():
    table = pl.concat(
        table_of(J=[2], K=[1]).with_columns(split=pl.lit(s)) for s in ("train", "test")
    )
    with pytest.raises(InputError, match="--where 'split == \"test\"'"):
        pair_of(table)


def test_other_methods_change_only_the_level():
    random = np.random.default_rng(0)
    two = {"J": random.normal(1, 1, 30), "K": random.normal(0, 1, 30)}
    others = {name: random.normal(0.5, 3, 25) for name in "ABC"}
    alone = pair_of(table_of(**two)).to_dict()
    among = pair_of(table_of(**two, **others), claim="J beats K").to_dict()
    assert {key for key in alone if alone[key] != among[key]} <= {"winners"}


def test_the_flip_and_the_summaries():
    table = table_of(J=[1.1, 2.1, 3.1, 4.2, 5], K=[1, 2, 3, 4, 50])
    pair = pair_of(table)
    assert pair.winners == {"record": "J", "mean": "K", "median": "J", "mean_rank": "J"}
    assert len(pair.flip) == 3 and "Summaries disagree" in str(modalhpo.audit(table, **OPTIONS))
    assert pair_of(table.filter(~pl.col("task").is_in(pair.flip))).record == (1, 1, 0)


def test_a_lead_inside_every_task_is_fragile():
    random = np.random.default_rng(0)

    def seeds(gains):
        return pl.concat(
            table_of(J=gains + random.normal(0, 0.01, 2), K=random.normal(0, 0.01, 2))
            for _ in range(8)
        )

    assert pair_of(seeds(np.array([1, 1]))).verdict == "fragile"
    assert pair_of(seeds(np.array([1, 0.004]))).reason == "too few"


def test_selecting_on_one_column_and_comparing_on_another():
    rows = [
        {"method": method, "task": task, "x": x, "score": score, "test": test}
        for task in range(10)
        for method, x, score, test in [
            ("J", 0, 9, 1),
            ("J", 1, 8, 7),
            ("K", 0, 2, 5),
            ("K", 1, 1, 0),
        ]
    ]
    assert pair_of(rows, params="x").leader == "J"
    assert pair_of(rows, params="x", report_on="test").leader == "K"


def test_directions_by_task():
    table = table_of(J=[2] * 6 + [1] * 6, K=[1] * 6 + [2] * 6)
    table = table.with_columns(
        goal=(pl.col("task") >= "t06").replace_strict({True: "min", False: "max"})
    )
    with pytest.raises(InputError, match="--minimize-where 'goal == \"min\"'"):
        pair_of(table)
    assert pair_of(table, minimize_where='goal == "min"').record == (12, 0, 0)
    for wrong, words in (
        ('goal == "max"', "the opposite is asked"),
        ("score > 1", "only some trials"),
    ):
        with pytest.raises(InputError, match=words):
            pair_of(table, minimize_where=wrong)


def test_claims_of_closeness():
    table = table_of(J=np.arange(12) + 0.1, K=np.arange(12), L=np.arange(12) - 5)
    claims = {
        "J within 0.5 of K": 0,
        "K no worse than J by 0.5": 0,
        "L no worse than J by 1": 1,
        "J beats all": 0,
    }
    assert {c: modalhpo.audit(table, **OPTIONS, claim=c).exit_status for c in claims} == claims


def test_the_ranking_and_its_groups():
    flips = np.arange(30) % 2 - 0.5
    table = table_of(D=np.full(30, -9), B=flips, C=-flips * 0.9, A=np.full(30, 9))
    result = modalhpo.audit(table, **OPTIONS)
    assert (result.ranking, result.groups) == (["A", "B", "C", "D"], [["B", "C"]])
    lines = result.to_markdown().splitlines()
    assert (
        any(line.startswith("| **A** |") for line in lines)
        and "| 0-30-0 | **loses, defended** |" in lines[7]
    )
    assert r"\textbf{A}" in result.to_latex() and "**9.0" not in result.to_markdown()


@pytest.mark.parametrize("option", [{"trials": 2}, {"paired": "task"}, {"test_size": 9}])
def test_options_that_mean_nothing_across_tasks_are_refused(option):
    with pytest.raises(InputError, match="does not go with tasks"):
        pair_of(table_of(J=[0.2], K=[0.1]), **option)


def test_a_file_for_each_method(tmp_path):
    for name, scores in (("J", [2] * 9), ("K", [1] * 9)):
        table_of(J=scores).drop("method").write_csv(tmp_path / f"{name}.csv")
    assert pair_of(tmp_path, method=None).record == (9, 0, 0)


def test_wins_on_every_data_set(cli):
    flags = ["--method", "classifier", "--maximize", "accuracy", "--task", "dataset"]
    result = cli(
        "audit",
        REPORTS / "wins_on_every_data_set.csv",
        *flags,
        "--claim",
        "steady beats plain",
        "--json",
    )
    (pair,) = json.loads(result.stdout)["pairs"]
    assert (result.exit_code, pair["about"]) == (0, "tasks")
    assert pair["record"] == {"wins": 40, "losses": 0, "ties": 0}


UCR = {"method": "classifier_name", "maximize": "accuracy", "task": "dataset_name"}
GYM = {
    "method": "agg",
    "maximize": "accuracy",
    "task": "dataset,task,feature,label",
    "params": "l_pre,l_mp,l_post,stage",
}
ALGOPERF = {
    "method": "submission",
    "maximize": "value",
    "task": "workload",
    "study": "study",
    "minimize_where": 'direction == "minimize"',
}
TABULAR = {"method": "model", "maximize": "test_score", "task": "dataset"}
BASELINE = "prize_qualification_baseline"


@pytest.mark.parametrize(
    ("file", "options", "records"),
    [
        (
            "ucr/results-ucr-128",
            UCR,
            {"resnet fcn": (84, 40, 4), "fcn encoder": (94, 34, 0), "mlp encoder": (67, 59, 2)},
        ),
        (
            "ucr/results-uea-avg-std",
            {"columns": "methods", "maximize": "accuracy"},
            {"ResNet FCN": (57, 24, 4)},
        ),
        ("graphgym/val", GYM, {"add max": (24, 7, 1), "add mean": (23, 8, 1)}),
        (
            "algoperf/trials",
            ALGOPERF,
            {f"{BASELINE} lawa_queue": (13, 1, 0), f"{BASELINE} shampoo_submission": (7, 7, 0)},
        ),
        (
            "tabular/seeds",
            TABULAR,
            {"ft_transformer tabnet": (10, 0, 0), "ft_transformer resnet": (7, 3, 0)},
        ),
    ],
)
def test_published_records(public_data, file, options, records):
    pairs = modalhpo.audit(public_data / f"suite-{file}.csv", **options).pairs
    found = {f"{pair.leader} {pair.other}": pair.record for pair in pairs}
    assert {names: found[names] for names in records} == records


def test_published_claims(public_data):
    path = public_data / "suite-ucr" / "results-ucr-128.csv"
    assert modalhpo.audit(path, **UCR, claim="resnet beats fcn")
    assert not modalhpo.audit(path, **UCR, claim="mlp beats encoder")


def test_a_parameter_drawn_from_a_range_is_not_averaged_into_a_winner():
    """K is better when tuned, and worse on average."""
    random = np.random.default_rng(0)
    method, task, _ = np.indices((2, 20, 30)).reshape(3, -1)
    lr = random.random(len(task))
    score = np.where(method, np.where(lr < 0.5, 0.9, 0.3), 0.8) + random.normal(0, 0.005, len(lr))
    columns = {"method": np.take(["J", "K"], method), "task": task, "lr": lr, "score": score}
    assert pair_of(pl.DataFrame(columns)).verdict == "undecided"
    tuned = pair_of(pl.DataFrame(columns), params="lr")
    assert (tuned.verdict, tuned.leader) == ("defended", "K")
