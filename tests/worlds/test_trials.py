import re
import tracemalloc
from fractions import Fraction
from pathlib import Path
from random import Random

import numpy as np
import polars as pl
import pytest
from hypothesis import given

from modalhpo import InputError
from modalhpo.checking.models.judge import trial_model_judge
from modalhpo.evidence.samples import Sample
from modalhpo.language.theories import parse_theory
from modalhpo.logic.names import Name
from modalhpo.logic.selection import Selection, Source
from tests.worlds.reference import seeds

HERE = Path(__file__).parent
SWEEP = pl.read_csv(HERE / "sweep.csv")


def bound(text, frame=SWEEP, maximize=True):
    """The statements of a theory, and the judge of its one model."""
    theory = parse_theory(text)
    selection = Selection(Name("model"), Name("ndcg"), maximize, (Name("depth"),))
    trials = Sample.read([Source(frame)], selection).table
    return theory.statements, trial_model_judge(theory.declarations[-1], trials)


def asked(relations, statement, frame=SWEEP, maximize=True, kind="table"):
    text = f'{kind} t = "t.csv" model m from t {{ {relations} }} {statement}'
    [statement], judge = bound(text, frame, maximize)
    return judge.show(statement) if hasattr(statement, "term") else judge.check(statement)


def test_the_example_gives_its_verdicts():
    checks, judge = bound((HERE / "worlds.mhpo").read_text())
    assert [judge.check(check).verdict for check in checks] == [check.expect for check in checks]


def random_trials(random):
    rows = [
        {
            "model": random.choice("JK"),
            "depth": random.choice([1, 2, 3, None]),
            "ndcg": random.choice([0.7, 0.8, 0.9, 0.6, None]) if place else 0.8,
            "x": random.randint(0, 2),
        }
        for place in range(random.randint(1, 9))
    ]
    return pl.DataFrame(rows, schema_overrides={"depth": pl.Int64})


@given(seeds)
def test_relations_agree_with_their_definitions(seed):
    random = Random(seed)
    frame, maximize = random_trials(random), random.random() < 0.5
    rows = frame.to_dicts()

    def near_best(_, other):
        scores = [r["ndcg"] for r in rows if r["model"] == other["model"] and r["ndcg"]]
        best = (max if maximize else min)(scores, default=None)
        return other["ndcg"] and abs(Fraction(str(best)) - Fraction(str(other["ndcg"]))) * 10 <= 1

    rules = {
        "same depth, x": lambda a, b: (a["depth"], a["x"]) == (b["depth"], b["x"]),
        "all": lambda a, b: True,
        "where ndcg < 0.85": lambda a, b: b["ndcg"] and b["ndcg"] < 0.85,
        "within 0.1 of best": near_best,
    }
    for rule, related in rules.items():
        _, judge = bound(f'table t = "t" model m from t {{ relation r = {rule} }}', frame, maximize)
        sources, targets = judge.model.relations["r"].pairs()
        assert list(zip(sources, targets, strict=True)) == [
            (i, j)
            for i, a in enumerate(rows)
            for j, b in enumerate(rows)
            if a["model"] == b["model"] and related(a, b)
        ]


@given(seeds)
def test_the_counterexample_does_not_depend_on_the_order_of_rows(seed):
    frame = random_trials(Random(seed))
    relations = "relation a = same depth  relation b = same x"
    for formula in ("[a] x < 2", "common[a, b] ndcg > 0.65"):
        stories = [
            asked(relations, f"check c on m: {formula}", rows).story
            for rows in (frame, frame.sample(fraction=1, shuffle=True, seed=seed))
        ]
        told = [re.sub(r"position \d+", "", "\n".join(story)) for story in stories]
        assert told[0] == told[1]


def test_a_failure_names_the_trial_with_its_method_and_parameters():
    finding = asked("relation r = within 0.002 of best", "check c on m: [r] behaviour > 0.9")
    assert finding.story[0] == "False at 6 of 6 trials."
    assert re.fullmatch(
        r"At .*position 3 \(method 'ranker' with depth = 8; ndcg 0.712\):", finding.story[-2]
    )
    assert finding.story[-1] == "  `behaviour > 0.9` is false, as `behaviour` is 0.52."


def test_a_failed_trial_has_no_objective():
    frame = SWEEP.with_columns(ndcg=pl.Series([0.5, None, 0.5, 0.5, 0.5, 0.5]))
    story = asked("", "check c on m: ndcg > 0 or ndcg <= 0", frame).story
    assert "it failed" in story[1] and "`ndcg` is missing" in story[2]


def test_show_ranges_over_the_trials():
    bounds = asked("relation r = same depth", "show s on m: share[r](behaviour > 0.9)")
    assert (bounds.lower, bounds.upper) == (Fraction(1, 2), 1)


def test_a_log_is_only_about_its_rows():
    assert asked("", "check c on m: true").notes == ()
    assert "logged trials only" in asked("", "check c on m: true", kind="log").notes[0]


@pytest.mark.parametrize(
    ("relations", "statement", "words"),
    [
        ("relation r = same dept", "check c on m: true", "did you mean 'depth'"),
        ("", "check c on m at first: true", "unnamed trials"),
        ("relation belief = where depth > 99", "check c on m: true", "leads nowhere"),
        ("relation r = where depth > 99", "show s on m: share[r](true)", "a share of nothing"),
    ],
)
def test_mistakes(relations, statement, words):
    with pytest.raises(InputError, match=words):
        asked(relations, statement)


def test_no_relation_stores_pairs():
    size = 50_000
    rows = np.arange(size)
    frame = pl.DataFrame({"model": ["J"] * size, "depth": rows % 2, "ndcg": rows % 1000 / 1000})
    relations = "relation a = same depth  relation b = all  relation c = within 0.5 of best"
    formula = "[! ndcg > 0.1] (common[a, b, c] ndcg > 0.2 or share[a](ndcg > 0.5) > 0.9)"
    tracemalloc.start()
    finding = asked(relations, f"check c on m: {formula}", frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert finding.details["failing_worlds"] == 44_950
    assert peak < 1000 * size
