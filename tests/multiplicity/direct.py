"""Random tables of predictions, and each figure computed from its definition in exact rationals."""

from collections import Counter
from fractions import Fraction
from itertools import permutations
from statistics import mean

import polars as pl
from hypothesis import strategies as st

import modalhpo

OPTIONS = ("--model", "model", "--individual", "id", "--prediction", "prediction")


@st.composite
def cases(draw, values, labels, groups=("a", "b", "c", None)):
    """Predictions by model and individual, and each individual's label and group."""
    size = draw(st.integers(1, 7))

    def row(choices):
        return st.lists(st.sampled_from(choices), min_size=size, max_size=size)

    matrix = draw(st.lists(row(values), min_size=2, max_size=6))
    return matrix, draw(row(labels).filter(_any)), draw(row(groups).filter(_any))


def _any(values):
    return any(value is not None for value in values)


def table(matrix, labels=None, groups=None, **factors):
    rows = [
        {"model": m, "id": i, "prediction": value}
        | ({"label": labels[i]} if labels else {})
        | ({"group": groups[i]} if groups else {})
        | {name: levels[m] for name, levels in factors.items()}
        for m, predictions in enumerate(matrix)
        for i, value in enumerate(predictions)
    ]
    return pl.DataFrame(rows, infer_schema_length=None)


def analyse(source, **options):
    known = getattr(source, "columns", ("label", "group"))
    named = {name: name for name in ("label", "group") if name in known}
    named |= {"model": "model", "individual": "id", "prediction": "prediction"}
    return modalhpo.multiplicity(source, **named | options).to_dict()


def exact(number):
    return Fraction(str(number))


def average(values):
    values = [Fraction(value) for value in values]
    return mean(values) if values else None


def self_consistency(votes):
    return average(first == second for first, second in permutations(votes, 2))


def vote_error(votes, label):
    counts = Counter(votes)
    return average(vote != label for vote in counts if counts[vote] == max(counts.values()))


def parts(result, groups):
    """The figures of everybody and of each group, with its members."""
    yield result, range(len(groups))
    assert list(result["groups"]) == sorted(set(groups) - {None})
    for name, figures in result["groups"].items():
        yield figures, [i for i, group in enumerate(groups) if group == name]
