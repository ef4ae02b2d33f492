"""The partial order of established leads."""

from collections.abc import Iterable, Sequence

from modalhpo.analyses.audit.facts import LEADS, Compared, Order


def order_of(methods: Iterable[str], pairs: Sequence[Compared]) -> Order:
    leads = [(p.leader, p.other) for p in pairs if p.verdict in LEADS]
    names = tuple(sorted(methods))
    if not leads:
        return Order((names,), ())
    if len(names) == 2:  # NetworkX takes longer to load than the rest of a small audit
        return Order(tuple((name,) for name in leads[0]), ())
    import networkx as nx

    graph: nx.DiGraph[str] = nx.DiGraph(leads)
    graph.add_nodes_from(names)
    # Like dice, methods can each beat the next in a circle.
    circles = nx.condensation(graph)
    members = {node: tuple(sorted(circles.nodes[node]["members"])) for node in circles}
    tiers = (
        tuple(sorted(name for node in tier for name in members[node]))
        for tier in nx.topological_generations(circles)
    )
    return Order(tuple(tiers), tuple(sorted(c for c in members.values() if len(c) > 1)))
