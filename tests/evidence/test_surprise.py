"""The approximate p-values, against SciPy's and against published tables."""

import numpy as np
import pytest
from scipy import stats

from modalhpo.evidence import surprise


@pytest.mark.parametrize("deviations", [-1, 0, 2, 6])
def test_the_normal_tail(deviations):
    assert surprise.normal_tail(deviations) == pytest.approx(stats.norm.sf(deviations))


@pytest.mark.parametrize("freedom", [1, 2, 5, 40])
@pytest.mark.parametrize("tail", [0.5, 0.1, 0.01])
def test_the_chi_square_tail_is_good_to_a_twentieth(freedom, tail):
    found = surprise.chi_square_tail(stats.chi2.isf(tail, freedom), freedom)
    assert found == pytest.approx(tail, rel=0.05 if freedom < 5 else 0.02)


def test_nothing_surprises_where_nothing_varies():
    same, kinds = np.ones(4), np.arange(4)
    assert surprise.between_kinds(kinds, same) == (0, 0)
    assert surprise.chi_square_tail(0, 0) == 1
    assert surprise.correlation(same, kinds * 1.0) == 0
    assert surprise.kuiper_tail(0.01, 100) == 1


def test_several_p_values_are_joined_as_fisher_did():
    chances = [0.01, 0.3, 0.6]
    expected = stats.combine_pvalues(chances).pvalue
    assert surprise.together(chances) == pytest.approx(expected, rel=0.02)
    assert 0 < surprise.together([0.0]) < 1e-100


@pytest.mark.parametrize(
    ("statistic", "tail"),
    [(1.223, 0.5), (1.620, 0.1), (1.747, 0.05), (2.001, 0.01)],
)
def test_kuipers_tail_meets_the_known_percentage_points(statistic, tail):
    gap = statistic / (3 + 0.155 + 0.24 / 3)
    assert surprise.kuiper_tail(gap, 9) == pytest.approx(tail, rel=0.005)


@pytest.mark.parametrize("statistic", [0.72, 0.8, 1])
def test_kuipers_tail_is_its_whole_series_where_that_is_slow_to_converge(statistic):
    squares = (np.arange(1, 99) * statistic) ** 2
    expected = 2 * ((4 * squares - 1) * np.exp(-2 * squares)).sum()
    assert surprise.kuiper_tail(statistic / 1e6, 10**12) == pytest.approx(expected, abs=1e-5)


def test_ties_share_their_middle_rank():
    assert surprise.centred_ranks(np.array([7, 3, 7, 9])).tolist() == [0, -3 / 8, 0, 3 / 8]


def test_the_correlations_are_pearsons_and_spearmans():
    x, y = np.array([0.1, 0.2, 0.4, 0.9, 0.3]), np.array([0.3, 0.1, 0.4, 0.4, 0.2])
    assert surprise.correlation(x, y) == pytest.approx(stats.pearsonr(x, y).statistic)
    rise = stats.spearmanr(x, y).statistic
    assert surprise.rise_together(x, y) == pytest.approx(stats.norm.sf(rise * 2))


def test_kinds_are_compared_as_kruskal_and_wallis_did():
    kinds, scores = np.array([0, 0, 0, 2, 2, 3]), np.array([1, 2, 4, 4, 8, 3])
    expected = stats.kruskal(scores[:3], scores[3:5], scores[5:]).statistic
    for ranks in (stats.rankdata(scores), surprise.centred_ranks(scores)):
        assert surprise.between_kinds(kinds, ranks) == (pytest.approx(expected), 2)


def test_shares_are_compared_as_pearson_did():
    counts = np.array([[9, 3, 5, 2], [2, 8, 5, 4], [4, 4, 1, 6]])
    expected = stats.chi2_contingency(counts).pvalue
    assert surprise.unequal_shares(counts) == pytest.approx(expected, rel=0.02)
