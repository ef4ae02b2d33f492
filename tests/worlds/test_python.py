import math
from fractions import Fraction
from random import Random

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from hypothesis import given, settings

from modalhpo import InputError, Model
from modalhpo.language.printing import written
from modalhpo.worlds.graphs import Adjacency, components
from modalhpo.worlds.writing import model_block
from tests.worlds.reference import random_formula, random_model, seeds


@settings(max_examples=30)
@given(seeds)
def test_each_export_gives_the_same_model_back(seed):
    random = Random(seed)
    model = Model.from_text(model_block(random_model(random)))
    formulas = [written(random_formula(random, 3, total=True)) for _ in range(3)]
    for copy in (
        Model.from_arrays(**model.to_arrays()),
        Model.from_networkx(model.to_networkx()),
        Model.from_text(model.to_text()),
    ):
        assert repr(copy) == repr(model)
        for term in ("cost(p)", "x"):
            assert copy.value(term, "w1") == model.value(term, "w1")
        for formula in formulas:
            assert copy.truths(formula).tolist() == model.truths(formula).tolist()


def test_awkward_names_and_text_survive_the_block():
    names, text = ["a b", "world", "`}\n"], ['say "hi"', "#", None]
    model = Model.from_arrays(names, {"not": text, "never": [False] * 3}, {"r 1": ([0], [2])})
    arrays = Model.from_text(model.to_text("check")).to_arrays()
    assert arrays["worlds"] == names
    assert {name: list(values) for name, values in arrays["values"].items()} == {
        "not": text,
        "never": [False] * 3,
    }
    assert [ends.tolist() for ends in arrays["relations"]["r 1"]] == [[0], [2]]


def test_an_undirected_graph_relates_both_ways():
    graph = nx.path_graph(3)
    graph.nodes[0]["p"] = True
    model = Model.from_networkx(graph, "r")
    assert model.truths("<r> p").tolist() == [False, True, False]
    answer = model.check("p -> [r] p")
    assert not answer and answer.to_dict()["world"] == "0"
    assert model.check("<r> <r> p", at=2)


def test_edges_with_costs_or_probabilities_are_actions():
    graph = nx.DiGraph()
    graph.add_node("c", done=True)
    graph.add_weighted_edges_from([("a", "b", 1), ("a", "c", 9)], weight="cost")
    graph.add_edge("b", "c", probability=0.25, cost=0.1)
    graph.add_edge("b", "b", probability=0.75, cost=0.1)
    model = Model.from_networkx(graph)
    assert model.value("cost(done)", "a") == Fraction(14, 10)
    assert model.value("cost(false)", "a") == math.inf


def test_attributes_that_are_no_values_must_be_left_out():
    graph = nx.DiGraph([(0, 0)])
    graph.nodes[0].update(pos=(1, 2), p=True)
    with pytest.raises(InputError, match="value 'pos' holds a tuple"):
        Model.from_networkx(graph)
    assert Model.from_networkx(graph, values=["p"]).check("B p")


@pytest.mark.parametrize("matrix", [np.array, scipy.sparse.csr_array])
def test_a_relation_may_be_a_matrix(matrix):
    model = Model.from_arrays(2, {"p": [False, True]}, {"r": matrix([[0, 1], [0, 0]])})
    assert model.truths("<r> p").tolist() == [True, False]


def test_frames_serve_as_tables():
    values = pd.DataFrame({"done": [False, True], "kind": ["a", None]})
    actions = pd.DataFrame({"world": [0, 0], "target": [0, 1], "weight": [2, 1], "cost": [5, 5]})
    model = Model.from_arrays(2, values, actions=actions)
    assert model.check('kind == "a" and cost(done) == 15', at=0)


def test_numbers_mean_what_they_show():
    values = {
        "single": np.array([0.1], dtype=np.float32),
        "large": np.array([2**53 + 1]),
        "third": [Fraction(1, 3)],
    }
    model = Model.from_arrays(1, values)
    assert model.check("single == 0.1 and large == 9007199254740993 and third * 3 == 1")


def test_the_model_keeps_its_own_copy():
    flags = np.array([1.0])
    model = Model.from_arrays(1, {"x": flags})
    flags[0] = model.to_arrays()["values"]["x"][0] = 2
    assert model.check("x == 1")


def acting(**columns):
    return {"actions": {"world": [0, 0], "target": [0, 1], **columns}}


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"worlds": 0}, "at least one world"),
        ({"worlds": [1, "1"]}, "two worlds are called '1'"),
        ({"values": {"p": [True]}}, "has 1 entry, not 2"),
        ({"values": {"p": True}}, "one-dimensional"),
        ({"relations": {"r": ([0], [2])}}, "integers from 0 to 1"),
        ({"relations": {"r": ([-1], [0])}}, "integers from 0 to 1"),
        ({"relations": {"r": [(0, 1), (1, 1)]}}, "must be a tuple"),
        ({"relations": {"belief": ([0], [0])}}, "pass in_k=True"),
        (acting(probability=[1 / 3, 2 / 3]), "sum to 0.9999999999999999, not 1"),
        (acting(probability=[1.5, -0.5]), "not negative"),
        (acting(probability=[0.5, 0.5], cost=[1, 2]), "different costs"),
        (acting(weight=[0, 0]), "no positive weight"),
        (acting(cost=[1, math.nan]), "finite numbers"),
        (acting(costs=[1, 1]), "did you mean 'cost'"),
    ],
)
def test_bad_arrays_are_refused(arguments, words):
    with pytest.raises(InputError, match=words):
        Model.from_arrays(**{"worlds": 2, **arguments})


def test_weights_of_any_size_are_divided_exactly():
    model = Model.from_arrays(2, {"p": [False, True]}, **acting(weight=[1, 1e-30]))
    assert model.value("cost(p)", 0) == 10**30 + 1


@settings(max_examples=30)
@given(seeds)
def test_graph_searches_agree_with_networkx(seed):
    graph = nx.gnm_random_graph(150, seed % 600 + 1, seed=seed, directed=True)
    sources, targets = np.array(graph.edges).T
    expected = nx.multi_source_dijkstra_path_length(graph, {0, 1})
    distances = Adjacency.of(sources, targets, 150).distances(np.array([0, 1]))
    assert distances.tolist() == [expected.get(node, -1) for node in range(150)]
    parts = list(components(graph, graph.successors))
    assert set(map(frozenset, parts)) == set(
        map(frozenset, nx.strongly_connected_components(graph))
    )
    place = {node: place for place, part in enumerate(parts) for node in part}
    assert all(place[source] >= place[target] for source, target in graph.edges)
