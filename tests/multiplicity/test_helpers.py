import sys
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from joblib import parallel_config
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import ExtraTreeClassifier

import modalhpo

COLUMNS = {"model": "model", "individual": "individual", "prediction": "prediction"}


def test_refits_have_the_variance_of_the_bootstrap():
    y = np.arange(20.0)
    frame = modalhpo.bootstrap(DummyRegressor(), y[:, None], y, [[0]], models=300, n_jobs=1)
    row = modalhpo.multiplicity(frame, **COLUMNS, regression=True).by_individual.row(0, named=True)
    assert row["mean"] == pytest.approx(y.mean(), abs=0.25)
    assert row["variance"] == pytest.approx(y.var() / len(y), rel=0.25)


def test_a_pipeline_on_a_frame_depends_on_the_seed_alone():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.choice(list("abc"), (40, 4)), index=range(100, 140))
    y = pd.Series(random.choice(["cat", "dog"], 40), index=X.index)
    pipeline = make_pipeline(OneHotEncoder(handle_unknown="ignore"), ExtraTreeClassifier())

    def refits(**options):
        return modalhpo.bootstrap(pipeline, X, y, X, labels=y, groups=X[0], models=4, **options)

    frame = refits(n_jobs=1)
    with parallel_config("threading"):
        assert frame.equals(refits(n_jobs=2))
    assert not frame.equals(refits(n_jobs=1, seed=1))
    assert frame.filter(model=3)["label"].to_list() == y.to_list()
    assert pipeline[-1].random_state is None
    found = modalhpo.multiplicity(frame, **COLUMNS, label="label", group="group")
    assert 0.5 < found.overall.consistency.mean < 1


def test_a_resample_without_the_positive_class_gives_it_no_chance():
    arguments = DummyClassifier(), [[0]] * 3, [0, 0, 1], [[0]]
    frame = modalhpo.bootstrap(*arguments, models=40, probabilities=True, n_jobs=1)
    assert frame["prediction"].min() == 0
    assert frame["prediction"].mean() == pytest.approx(1 / 3, abs=0.12)


@pytest.mark.parametrize("options", [{"models": 1}, {"labels": [1, 2]}, {"probabilities": True}])
def test_bad_refits(options):
    with pytest.raises(modalhpo.InputError):
        modalhpo.bootstrap(DummyRegressor(), [[0], [1]], [0, 1], [[0]], n_jobs=1, **options)


def test_without_scikit_learn_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.utils.parallel", None)
    with pytest.raises(ImportError, match=r"modalhpo\[sklearn\]"):
        modalhpo.bootstrap(None, [], [], [])


@given(st.lists(st.sampled_from("abc")), st.integers(1, 3), st.none() | st.integers(5, 20))
def test_every_batch_at_the_end_is_balanced(more, weight, last):
    groups = [*"aaabc", *more]
    order = modalhpo.balanced_order(groups, weights={"a": weight}, last=last)
    assert sorted(order) == list(range(len(groups)))
    sizes, length = Counter(groups), weight + 2
    rounds = min(sizes["a"] // weight, sizes["b"], sizes["c"], (last or len(groups)) // length)
    end = [groups[row] for row in order[-rounds * length :]]
    for start in range(len(end) - length + 1):
        assert Counter(end[start : start + length]) == {"a": weight, "b": 1, "c": 1}


def test_labels_are_balanced_within_groups_and_seeds_differ():
    groups, labels = np.repeat([0, 1], [80, 20]), np.arange(100) % 4 == 0
    order = modalhpo.balanced_order(groups, labels)
    assert set(Counter(zip(groups[order[-20:]], labels[order[-20:]], strict=True)).values()) == {5}
    assert (order == modalhpo.balanced_order(groups, labels)).all()
    assert (order != modalhpo.balanced_order(groups, labels, seed=1)).any()


@pytest.mark.parametrize(
    "groups, options, fault",
    [
        ([], {}, "empty"),
        ([1.0, np.nan], {}, "index 1"),
        ("ab", {"labels": [1]}, "labels"),
        ("ab", {"weights": {"c": 1}}, "no group 'c'"),
        ("ab", {"weights": {"a": 0}}, "weight of 'a'"),
        ("ab", {"last": 1}, "no room"),
    ],
)
def test_bad_orders(groups, options, fault):
    with pytest.raises(modalhpo.InputError, match=fault):
        modalhpo.balanced_order(groups, **options)
