import json
from fractions import Fraction
from itertools import product

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import modalhpo
from experiments import searches
from tests.audit.logs import OPTIONS, VERDICTS, log_of, normal, pair_of


@pytest.mark.parametrize("verdict", VERDICTS)
def test_each_verdict(verdict):
    log, options = VERDICTS[verdict]
    pair = pair_of(log, **options)
    assert (pair.verdict, pair.leader, pair.trials) == (verdict, "J", 5)
    assert (pair.overlap is not None) == (verdict in ("defended", "fragile", "deceptive"))


@pytest.mark.parametrize("verdict", ["defended", "fragile"])
def test_the_overlap_is_where_the_checker_starts_to_defend(verdict):
    log, _ = VERDICTS[verdict]
    least = pair_of(log).overlap
    assert pair_of(log, overlap=least).verdict == "defended"
    assert pair_of(log, overlap=least - Fraction(1, 100)).verdict == "fragile"


@pytest.mark.parametrize(("size", "trials"), [(3, 1), (19, 1), (20, 2), (39, 3), (400, 5)])
def test_the_default_number_of_trials(size, trials):
    assert pair_of(log_of(J=normal(1, size=size), K=normal(0, size=500))).trials == trials


def test_repeats_of_a_configuration_are_one_draw():
    log = log_of(J=normal(9, size=120), K=normal(0, size=120)).with_columns(pl.col("x") % 3)
    pair = pair_of(log)
    assert (pair.verdict, pair.reason, pair.draws, pair.trials) == ("undecided", "ambiguous", 3, 1)
    assert pair_of(log, average_repeats=True).reason == "too few"


def test_three_trials_each_are_undecided_however_far_apart():
    pair = pair_of(log_of(J=[1e9, 2e9, 3e9], K=[1, 2, 3]))
    assert (pair.verdict, pair.chance, pair.overlap) == ("undecided", 1, None)
    assert pair_of(log_of(J=normal(99, size=pair.needed.fragile), K=normal(0))).overlap


def test_a_lucky_trial_of_the_other_method_undoes_the_verdict_unless_trials_are_fixed():
    log = log_of(J=normal(6), K=[*normal(0, size=99), 20])
    pair = pair_of(log)
    assert (pair.verdict, pair.reason, pair.reverses_at) == ("undecided", "reverses", 80)
    assert pair_of(log, trials=5).verdict == "defended"


def test_two_failures_count_against_equivalence():
    mostly_failed = [np.nan] * 97 + [1, 1, 1]
    assert pair_of(log_of(J=mostly_failed, K=mostly_failed), margin=1).verdict == "undecided"
    assert pair_of(log_of(J=[1] * 100, K=[1] * 100), margin=1).verdict == "equivalent"


def test_a_method_that_always_fails_loses():
    pair = pair_of(log_of(J=[np.nan] * 30, K=normal(-5, size=30)), failed='method == "J"')
    assert (pair.leader, pair.verdict, pair.flip) == ("K", "defended", None)


def test_a_tie_goes_by_name():
    assert pair_of(log_of(b=[1, 2, 3], a=[3, 2, 1])).leader == "a"


def test_two_methods_get_one_verdict_with_and_without_a_claim():
    log = log_of(J=normal(9, size=5), K=normal(0, size=5))  # five wins have the chance 1/32
    for claim in (None, "J beats K", ["J beats K", "K beats J"]):
        assert pair_of(log, claim=claim).verdict == "fragile"
        assert pair_of(log, claim=claim, budget="40x").verdict == "undecided"


def test_pairs_share_the_level_by_holms_method():
    def leads(**scores):
        pairs = modalhpo.audit(log_of(**scores), **OPTIONS).pairs
        return {pair.leader + pair.other for pair in pairs if pair.overlap}

    few, many = normal(9, size=5), normal(0, size=50)
    assert leads(J=few, K=many, L=many) == set()
    assert leads(J=normal(9, size=6), K=many, L=normal(20, size=50)) == {"JK", "LJ", "LK"}
    assert leads(J=few, K=many, L=normal(20, size=50)) == {"LK"}


def test_the_estimate_of_trials_needed_is_about_right():
    needed = pair_of(VERDICTS["fragile"][0]).needed.defended
    for size, verdict in ((needed + 10, "defended"), (needed * 2 // 3, "fragile")):
        assert pair_of(log_of(J=normal(0.9, size=size), K=normal(0, size=size))).verdict == verdict


@settings(max_examples=25)
@given(*[st.lists(st.sampled_from([np.nan, 0, 1, 2, 3]), min_size=1, max_size=5)] * 2)
def test_chances_equal_enumeration(j, k):
    pair = pair_of(log_of(J=[*j, 1], K=[*k, 1]), trials=2, margin=1)
    values = {"J": np.nan_to_num([*j, 1], nan=-99), "K": np.nan_to_num([*k, 1], nan=-99)}

    def chance(winner, loser, ours, theirs):
        draws = product(product(values[winner], repeat=ours), product(values[loser], repeat=theirs))
        return np.mean([max(a) > max(b) + 1 for a, b in draws])

    assert pair.chance == pytest.approx(chance(pair.leader, pair.other, 2, 2))
    for point in pair.curve[:2]:
        expected = chance(pair.other, pair.leader, point.trials, point.trials)
        assert point.other_chance == pytest.approx(expected)
    counts = range(3, min(len(values[pair.other]), 4) + 1)
    first = next((n for n in counts if chance(pair.other, pair.leader, n, 2) > 0.5), None)
    assert pair.outspent_at == first or (first is None and pair.outspent_at > 4)


def summary(pair):
    flip = pair.flip and (pair.flip.keeps, pair.flip.box)
    return (
        pair.verdict,
        pair.trials,
        pair.chance,
        pair.overlap,
        pair.chance_at_least,
        pair.needed,
        flip,
    )


@pytest.mark.parametrize("seed", range(4))
def test_verdicts_ignore_row_order_names_scale_and_sign(seed):
    random = np.random.default_rng(seed)
    scores = [np.round(random.normal(mean, 10, 90)) for mean in (9 * seed + 3, 0)]
    log = log_of(J=scores[0], K=[*scores[1], np.nan]).with_columns(pl.col("x") % 150)
    result = modalhpo.audit(log, **OPTIONS, margin=2)
    shuffled = modalhpo.audit(log.sample(fraction=1, shuffle=True, seed=1), **OPTIONS, margin=2)
    assert json.dumps(shuffled.to_dict()) == json.dumps(result.to_dict())
    renamed = log.with_columns(pl.col("method").replace({"J": "z z", "K": "B"}))
    rescaled = log.with_columns(
        score=pl.Series([float(f"{s + 7}e-3") for s in log["score"].fill_nan(0)]) + 0 * log["score"]
    )
    negated = log.with_columns(-pl.col("score"))
    for pair in (
        pair_of(renamed, margin=2),
        pair_of(rescaled, margin=0.002),
        pair_of(negated, margin=2, maximize=None, minimize="score"),
    ):
        assert summary(pair) == summary(result.pairs[0])
        assert pair.leader.replace("z z", "J").replace("B", "K") == result.pairs[0].leader


def verdicts(scenario, runs):
    logs = (scenario(np.random.default_rng(seed)) for seed in range(runs))
    return [modalhpo.audit(log, **searches.OPTIONS).pairs[0].verdict for log in logs]


@pytest.mark.parametrize("name", searches.NO_GAIN)
def test_identical_methods_give_no_winner(name):
    assert not {"defended", "fragile"} & set(verdicts(searches.NO_GAIN[name], 6))


def test_real_gains_are_found():
    assert verdicts(searches.GAIN["Gain 0.3"], 10).count("defended") >= 9
    # About 4 in 10 are found, and with no gain there would be none.
    assert verdicts(searches.GAIN["Gain 0.1"], 15).count("fragile") >= 3


def test_many_methods_are_put_in_order():
    result = modalhpo.audit(log_of(A=normal(0), B=normal(9), C=normal(9), D=normal(18)), **OPTIONS)
    assert result.order.tiers == (("D",), ("B", "C"), ("A",))
    assert result.levels.lead == Fraction(1, 20)  # five of six leads leave the last pair all of it


def test_leads_can_go_round_in_a_circle():
    dice = {"A": [2, 4, 9], "B": [1, 6, 8], "C": [3, 5, 7]}
    log = log_of(**{name: faces * 500 for name, faces in dice.items()})
    assert modalhpo.audit(log, **OPTIONS, trials=1).order.cycles == (("A", "B", "C"),)


def test_the_papers_random_search(public_data):
    options = {"method": "optimizer", "maximize": "accuracy", "params": "lr,momentum,eps"}
    path = public_data / "cooper2021" / "vgg16_random.csv"
    assert "defended" not in {pair.verdict for pair in modalhpo.audit(path, **options).pairs}
    one, three = (pair_of(path, **options, claim="SGD beats Adam", trials=k) for k in (1, 3))
    assert (one.leader, one.other_chance) == ("Adam", 0.40415)
    assert (three.leader, round(three.chance, 6)) == ("SGD", 0.555465)


def test_the_papers_grid_flips_when_adams_range_is_narrowed(public_data):
    options = {"method": "optimizer", "maximize": "accuracy", "params": "lr,eps", "margin": 0.5}
    flip = pair_of(
        public_data / "cooper2021" / "vgg16_grid.csv", **options, claim="SGD beats Adam"
    ).flip
    assert (flip.method, flip.before, flip.after) == ("Adam", None, "SGD")


def test_deberta_v3s_lead_is_defended(public_data):
    files = sorted((public_data / "opda-deberta").glob("*.jsonl"))
    params = "num_train_epochs,train_batch_size,learning_rate,warmup_steps,cls_drop_out"
    pair = pair_of(files, method=None, maximize="learning_curves.matched", params=params)
    assert (pair.verdict, "v3" in pair.leader, round(pair.chance, 3)) == ("defended", True, 0.993)


def test_tuned_studies_are_undecided(public_data):
    pairs = modalhpo.audit(public_data / "optuna-db-bank" / "optuna.db").pairs
    assert {pair.verdict for pair in pairs} == {"undecided"}
    assert all(pair.reason == "adaptive" for pair in pairs if "xgboost" in pair.leader)
