"""How a parameter's values are spread, on samples whose answer is known."""

import numpy as np
import pytest
from scipy import stats

from modalhpo.evidence.spread import spread_of
from modalhpo.evidence.surprise import centred_ranks, kuiper_tail
from modalhpo.logic.arrays import Labels, Numbers
from tests.evidence.made import mixed

EVEN = (np.arange(3_000) + 0.5) / 3_000
"""The quantiles of a uniform draw, which fit it as well as any sample can."""


def spread(values, scores=None):
    scores = mixed(len(values)) if scores is None else scores
    return spread_of(Numbers.logged(np.asarray(values, dtype=float)), centred_ranks(scores))


USUAL = {
    "uniform": lambda u: 5 * u - 2,
    "log-uniform": lambda u: 10 ** (-4 * u),
    "one minus log-uniform": lambda u: 1 - 10 ** (-1 - 2 * u),
    "whole": lambda u: np.floor(20 * u) - 5,
    "rounded": lambda u: np.round(20 * u) - 5,
    "rounded log-uniform": lambda u: np.round(20**u),
    "whole log-uniform": lambda u: np.round(0.5 * 41**u),
    "whole log-uniform from 2": lambda u: np.round(1.5 * 7**u),
    "cut log-uniform": lambda u: np.floor(8**u),
    "rounded momentum": lambda u: np.round(1 - 0.005 * 21**u, 2),
    "rounded around zero": lambda u: np.round(21 * u - 10.5) / 10,
    "steps of a log-uniform": lambda u: 4 * np.round((0.5 * 54**u - 1) / 4) + 1,
    "choices": lambda u: np.array([1, 2, 50, 51, 900])[(5 * u).astype(int)],
    "many choices": lambda u: np.floor(30 * u) ** 3 - 99,
}


@pytest.mark.parametrize("draw", USUAL.values(), ids=USUAL)
def test_the_usual_distributions_fit(draw):
    assert spread(draw(EVEN)).fit > 0.99


@pytest.mark.parametrize("digits", [0, 1, 9])
def test_a_bell_fits_none_of_them(digits):
    assert spread(np.round(stats.norm.ppf(EVEN), digits)).fit < 1e-9


@pytest.mark.parametrize("name", ["uniform", "whole", "choices"])
def test_crowding_is_in_standard_deviations_of_a_random_search(name):
    random = np.random.default_rng(0)
    found = [spread(USUAL[name](random.random(200))).crowding for _ in range(60)]
    assert abs(np.mean(found)) < 0.4 and 0.75 < np.std(found) < 1.25


@pytest.mark.parametrize("digits", [0, 1, 9])
def test_values_crowd_where_a_tuner_found_better_scores(digits):
    values = np.round(stats.norm.ppf(EVEN[::30]), digits)
    assert spread(values, -abs(values)).crowding > 3 > -3 > spread(values, abs(values)).crowding


def test_distinct_values_are_judged_by_kuipers_test_and_by_their_gaps():
    values = np.array([-10, -9, -8.5, -8.4, -8.2, -7, -6, -2, 3, 10])
    scores = np.array([3, 8, 6, 9, 7, 5, 1, 4, 0, 2])
    uniform = stats.uniform(-10, 20).cdf
    sides = (stats.ks_1samp(values[1:-1], uniform, alternative=a) for a in ("less", "greater"))
    closeness = stats.pearsonr(-np.sqrt(np.diff(values)), scores[1:] + scores[:-1]).statistic
    expected = kuiper_tail(sum(side.statistic for side in sides), 8), closeness * np.sqrt(9 - 1)
    assert spread(values, scores) == pytest.approx(expected)


def test_choices_are_judged_by_the_g_test_and_by_the_gain_of_those_that_recur():
    """Even choices would gain 0 with a variance of 12 * 2/3. These gain 8 - 1."""
    codes = np.repeat([0, 1, 2, -1], [8, 3, 1, 5])
    gains = np.array([1.25, 0.25, -0.75, 9])[codes]
    fit = stats.power_divergence([8, 3, 1], lambda_="log-likelihood").pvalue
    found = spread_of(Labels(codes, ("a", "b", "c")), gains)
    assert found == (pytest.approx(fit, rel=0.05), pytest.approx(7 / np.sqrt(8)))
    assert spread_of(Labels(codes, ("a", "b", "c")), np.zeros(17)).crowding == 0


def test_too_little_is_not_judged():
    assert spread(range(7)) is spread([1] * 20) is spread([*range(7), np.nan, np.inf]) is None
    assert spread(range(8)) and spread([0, 1] * 4)


@pytest.mark.parametrize(
    ("rest", "value", "times", "is_ignored"),
    [
        (EVEN[::30], 0, 15, True),
        (EVEN[::30] - 0.5, 0, 15, False),  # zero is nothing special between the ends
        (EVEN[::30], 0.3, 25, True),
        (EVEN[::30], 0.3, 24, False),  # under a fifth of all
        (np.repeat(range(1, 13), 10), 20, 40, True),
        (np.repeat(range(1, 13), 10), 20, 39, False),  # under four times the next
        (np.repeat(range(1, 12), 10), 20, 40, False),  # one of a dozen choices
    ],
)
def test_a_value_that_switches_a_thing_off_is_left_out(rest, value, times, is_ignored):
    assert (spread(np.r_[rest, [value] * times]).fit > 0.99) == is_ignored
