import csv
import itertools
from fractions import Fraction

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from modalhpo.chances.boxes import exclusion
from modalhpo.chances.boxes.flips import flip
from modalhpo.evidence.averaging import averaged
from modalhpo.language.theories import parse_formula
from tests import reference
from tests.chances import boxed


def winner(rows, margin, maximize):
    def best(method):
        finished = [r for r in rows if r["method"] == method and r["score"] is not None]
        return (max if maximize else min)(finished, key=lambda r: r["score"], default=None)

    bests = {method: best(method) for method in "JK"}
    claims = {a: parse_formula(f"{a} beats {b} by {float(margin)}") for a, b in ("JK", "KJ")}
    return next((m for m, c in claims.items() if reference.satisfies(c, bests, maximize)), None)


def flip_of(rows, margin=Fraction(0), maximize=True, params=boxed.PARAMS):
    return flip(*boxed.pools_of(reference.table_of(rows, maximize, params)), margin)


def assert_replays(found, rows, margin=Fraction(0), maximize=True):
    own = [row for row in rows if row["method"] == found.method]
    left = [r for r in rows if r["method"] != found.method or boxed.inside(r, found.box)]
    assert found.keeps == Fraction(sum(boxed.inside(row, found.box) for row in own), len(own))
    assert found.before == winner(rows, margin, maximize) != found.after
    assert found.after == winner(left, margin, maximize)
    for name, limit in found.box.items():
        assert set(limit) <= {row[name] for row in own}
        others = {other: found.box[other] for other in found.box if other != name}
        assert sum(boxed.inside(row, others) for row in own) > found.keeps * len(own)


@settings(max_examples=150)
@given(boxed.trials(most=8), st.sampled_from([0, 1, 2]), st.booleans(), st.randoms())
def test_the_flip_equals_brute_force(rows, tenths, maximize, random):
    margin, shares = Fraction(tenths, 10), []
    before = winner(rows, margin, maximize)
    for method in "JK":
        own, rest = ([r for r in rows if (r["method"] == method) == is_] for is_ in (True, False))
        shares += [
            Fraction(sum(kept), len(own))
            for kept in boxed.boxes(own)
            if winner([*itertools.compress(own, kept), *rest], margin, maximize) != before
        ]
    found = flip_of(rows, margin, maximize)

    assert (found and found.keeps) == max(shares, default=None)
    assert flip_of(random.sample(rows, len(rows)), margin, maximize) == found
    if found:
        assert found.exact
        assert_replays(found, rows, margin, maximize)


def noise(size, params, lead, seed=0):
    random = np.random.default_rng(seed)
    return [
        {"method": method, "score": Fraction(int(random.integers(1000)) + gain, 1000)}
        | {name: Fraction(int(random.integers(1000))) for name in params}
        for method, gain in (("J", lead), ("K", 0))
        for _ in range(size)
    ]


def test_deep_searches_equal_brute_force():
    for seed in range(4):
        rows = noise(22, "ab", lead=300, seed=seed)
        own, top = rows[:22], max(row["score"] for row in rows[22:])
        sizes = [
            sum(kept)
            for kept in boxed.boxes(own, "ab")
            if all(row["score"] <= top for row in itertools.compress(own, kept))
        ]
        assert flip_of(rows, params="ab").keeps == Fraction(max(sizes), 22)


def test_a_stopped_search_says_so_and_still_flips(monkeypatch):
    rows = noise(100, "abcd", lead=200)
    full = flip_of(rows, params="abcd")
    monkeypatch.setattr(exclusion, "work_limit", lambda trials, parameters: 0)
    stopped = flip_of(rows, params="abcd")

    assert full.exact
    assert not stopped.exact
    assert stopped.keeps <= full.keeps
    assert_replays(stopped, rows)


def test_narrowing_adams_range_makes_sgd_win(public_data):
    with (public_data / "cooper2021" / "vgg16_grid.csv").open() as file:
        rows = [
            {"method": row["optimizer"], "score": Fraction(row["accuracy"])}
            | {name: Fraction(row[name]) if row[name] else None for name in ("lr", "eps")}
            for row in csv.DictReader(file)
            if row["optimizer"] in ("SGD", "Adam")
        ]
    table = reference.table_of(rows, params=("lr", "eps"))
    table = averaged(table, table.configuration)
    found = flip(*boxed.pools_of(table), Fraction(1, 2))

    assert (found.method, found.before, found.after, found.exact) == ("Adam", None, "SGD", True)
