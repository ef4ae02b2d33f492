"""The audit's quick answers in doubles, against the general ones that the checker gets."""

from fractions import Fraction
from unittest.mock import patch

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import modalhpo
from modalhpo.analyses.log_options import selection_of, sources_of
from modalhpo.chances.searches import AllowedDraws, SearchFamily
from modalhpo.evidence import fresh_duels
from modalhpo.evidence.duels import Duel, Metric
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.fresh_duels import FreshDuel
from modalhpo.evidence.samples import Sample
from modalhpo.evidence.sorted_scores import beaten, mass_ahead, roughly_ahead

SEEDS = st.integers(0, 10**6)


def log_from(random, sizes, gain):
    """With ties, failures, infinities and missing reported values."""
    method = np.repeat(np.arange(len(sizes)), sizes)
    score = (gain * method + random.normal(size=len(method))).round(random.choice([0, 1, 6]))
    test = (score + random.normal(size=len(method))).round(1)
    for column in (score, test):
        odd = random.random(len(method)) < random.choice([0, 0.1])
        column[odd] = random.choice([np.nan, np.nan, np.inf, -np.inf], odd.sum())
    names = [f"m{number}" for number in method]
    lr = random.random(len(method)).round(random.choice([1, 9]))
    return pl.DataFrame({"method": names, "lr": lr, "score": score, "test": test})


def duel_from(random, reported=True):
    log = log_from(random, random.integers(4, 90, 2), random.choice([0, 1, 3]))
    direction = {random.choice(["maximize", "minimize"]): "score"}
    selection = selection_of(method="method", params="lr", sampler="random", **direction)
    sample = Sample.read(sources_of(log), selection)
    metric = Metric(None, sample.table.maximize)
    if reported and random.random() < 0.4:
        metric = Metric("test", bool(random.integers(2)))
    ours, theirs = map(str, random.permutation(["m0", "m1"]))
    margin = Fraction(int(random.choice([0, 3, 10])), 10)
    duel = Duel(ours, theirs, margin, metric, wins=not margin or bool(random.integers(2)))
    return FreshDuel(sample, duel, sample.pool(ours), sample.pool(theirs))


@given(SEEDS, st.booleans())
def test_a_duel_has_the_answers_of_its_formula(seed, roughly):
    random = np.random.default_rng(seed)
    quick = duel_from(random)
    general = Fresh(quick.sample, quick.claim)
    assert quick.readings is general.readings
    for _ in range(6):
        counts = {pool.method: int(random.choice([1, 1, 2, 3, 7])) for pool in quick.logged}
        keeps = Fraction(int(random.choice([100, 90, 60])), 100)
        freedom = "weighting" if keeps < 1 else None
        family = SearchFamily(
            tuple(AllowedDraws(p, counts[p.method], freedom, keeps) for p in quick.logged)
        )
        risk, growth = Fraction(1, int(random.choice([3, 20, 500]))), random.choice([1, 1, 40])
        exact = general.claim.chance(family.plain, 1e9).low
        with patch.object(fresh_duels, "_MANY", 0 if roughly else 10**6):
            assert quick.chance(counts) == pytest.approx(exact, abs=1e-11)
            assert quick.is_usual_as_logged(counts) == (exact > Fraction(1, 2))
            asked = family, risk, None, Fraction(int(growth))
            assert quick.is_usual(*asked) == general.is_usual(*asked)


@given(SEEDS)
def test_the_rough_share_encloses_the_share(seed):
    random = np.random.default_rng(seed)
    fresh = duel_from(random, reported=False)
    sides = [fresh.sample.scores(fresh.sample.pool(m), fresh.duel.metric) for m in fresh.duel[:2]]
    counts, sizes = beaten(fresh.duel, *sides), [len(side.pool) for side in sides]
    parts = range(random.integers(3, sizes[0] + 1)), range(random.integers(2), sizes[1])
    ours, theirs = ((int(random.integers(1, 4)), part) for part in parts)
    low, high = roughly_ahead(counts, ours, theirs)
    share = mass_ahead(sides[0].bests(*ours), sides[1].bests(*theirs), counts)
    assert low - 1e-12 <= share <= high + 1e-12


@pytest.mark.parametrize("seed", range(6))
def test_what_pairs_share_does_not_leak_between_them(seed):
    """With no level to share, a pair among four methods is as it is in a log of the two."""
    random = np.random.default_rng(seed)
    log = log_from(random, [30, 30, 45, 60], 1).with_columns(
        run=pl.int_range(165) % 10, split=pl.Series(random.integers(0, 3, 165))
    )
    options = {"method": "method", "maximize": "score", "params": "lr", "sampler": "random"}
    options |= [{}, {"study": "run"}, {"average_repeats": True}][seed % 3]
    for pair in modalhpo.audit(log, **options).pairs:
        two = log.filter(pl.col("method").is_in([pair.leader, pair.other]))
        (alone,) = modalhpo.audit(two, **options).pairs
        for name in ("leader", "about", "trials", "draws", "chance", "typical_lead"):
            assert getattr(pair, name) == getattr(alone, name), name
        assert [r.doubts for r in pair.judged.contest.wins.readings] == [
            r.doubts for r in alone.judged.contest.wins.readings
        ]
