"""Models from NetworkX graphs, and back."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from modalhpo.base.errors import InputError, unknown_name
from modalhpo.worlds.kripke import NamedWorlds
from modalhpo.worlds.tables import from_arrays, to_arrays

if TYPE_CHECKING:
    from networkx import Graph, MultiDiGraph


def from_networkx(
    graph: Graph[Any], relation: str, values: Iterable[str] | None, in_k: bool
) -> NamedWorlds:
    """Nodes are worlds. An edge is an arrow, or with a cost or a probability an outcome."""
    if not hasattr(graph, "adjacency"):
        raise InputError("type", f"a {type(graph).__name__} is not a NetworkX graph")
    nodes = [data for _, data in graph.nodes(data=True)]
    known = dict.fromkeys(name for data in nodes for name in data)
    wanted = list(known if values is None else [values] if isinstance(values, str) else values)
    for name in wanted:
        if name not in known:
            raise unknown_name("attribute of nodes", str(name), map(str, known), None)
    columns = {name: [data.get(name) for data in nodes] for name in wanted}
    arrows: dict[str, tuple[list[int], list[int]]] = {
        name: ([], []) for name in graph.graph.get("relations", [relation])
    }
    outcomes: dict[str, list[Any]] = {
        name: [] for name in ("world", "action", "target", "probability", "cost")
    }
    labels: dict[object, int] = {}
    for source, target, data in _edges(graph):
        if "cost" in data or "probability" in data or "action" in data:
            # Without a label, a node's random edges are one action and each sure edge is its own.
            alone = "action" not in data and "probability" not in data
            action = labels.setdefault(object() if alone else data.get("action"), len(labels))
            row = source, action, target, data.get("probability", 1), data.get("cost", 1)
            for column, entry in zip(outcomes.values(), row, strict=True):
                column.append(entry)
            if "relation" not in data:
                continue
        if (name := data.get("relation", relation)) not in arrows:
            arrows[name] = [], []
        arrows[name][0].append(source)
        arrows[name][1].append(target)
    if "relations" not in graph.graph and not arrows[relation][0] and graph.number_of_edges():
        del arrows[relation]
    relations = {name: (np.array(ends[0]), np.array(ends[1])) for name, ends in arrows.items()}
    in_k = in_k or graph.graph.get("in_k", False)
    return from_arrays(list(graph), columns, relations, outcomes if labels else None, in_k)


def _edges(graph: Graph[Any]) -> Iterator[tuple[int, int, dict[str, Any]]]:
    """An undirected edge comes once in each direction."""
    number = {node: place for place, node in enumerate(graph)}
    parallel = graph.is_multigraph()
    for node, neighbours in graph.adjacency():
        source = number[node]
        for neighbour, edge in neighbours.items():
            for data in edge.values() if parallel else (edge,):
                yield source, number[neighbour], data


def to_networkx(model: NamedWorlds) -> MultiDiGraph[str]:
    from networkx import MultiDiGraph  # slow to load

    arrays, names = to_arrays(model), [model.name(world) for world in range(model.size)]
    graph: MultiDiGraph[str] = MultiDiGraph(relations=list(model.relations), in_k=model.in_k)
    graph.add_nodes_from(names)
    for key, array in arrays["values"].items():
        missing = model.columns[key].missing
        for name, value, absent in zip(names, array.tolist(), missing, strict=True):
            if not absent:
                graph.nodes[name][key] = value
    for key, (sources, targets) in arrays["relations"].items():
        for source, target in zip(sources.tolist(), targets.tolist(), strict=True):
            graph.add_edge(names[source], names[target], relation=key)
    table = arrays["actions"]
    for row in zip(*(column.tolist() for column in table.values()), strict=True):
        data = dict(zip(table, row, strict=True))
        graph.add_edge(names[data.pop("world")], names[data.pop("target")], **data)
    return graph
