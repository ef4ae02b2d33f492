"""The last step of a tableau proof, as a propositional obligation about one world."""

from modalhpo.logic.formulas import Atom, Formula, Not, Or, Truth
from modalhpo.solver.kripke.normal import TRUE, Graph
from modalhpo.solver.kripke.rules import Rules
from modalhpo.solver.obligation import Fact, Obligation, Unknown

_LEMMA = "these cannot hold together: a successor, or a value, that they call for does not exist"


def obligation_of(rules: Rules, goal: int) -> Obligation:
    facts = []
    mentioned = {goal}
    for literal in rules.reach([goal ^ 1]):
        units, clauses = rules[literal]
        meaning = "the assumption" if literal == TRUE else f"what n{literal >> 1} means"
        for is_lemma, group in enumerate(([*zip(units), *clauses], rules.lemmas.get(literal, ()))):
            for clause in group:
                mentioned.update((literal, *clause))
                formula = Or(tuple(map(_formula, (literal ^ 1, *clause))))
                facts.append(
                    Fact("lemma", formula, _LEMMA) if is_lemma else Fact("exact", formula, meaning)
                )
    numbers = sorted({literal >> 1 for literal in mentioned} - {TRUE})
    unknowns = (Unknown(f"n{n}", "truth", _meaning(rules.graph, n)) for n in numbers)
    return Obligation(tuple(unknowns), tuple(facts), _formula(goal))


def _formula(literal: int) -> Formula:
    body = Atom(f"n{literal >> 1}") if literal >> 1 else Truth(True)
    return Not(body) if literal & 1 else body


def _meaning(graph: Graph, number: int) -> str:
    kind, parts, label = graph.nodes[number]
    names = [f"{'not ' * (part & 1)}{f'n{part >> 1}' if part >> 1 else 'true'}" for part in parts]
    if kind == "atom":
        return label if isinstance(label, str) else "a comparison"
    if kind == "and":
        return " and ".join(names)
    return f"[{label}] {names[0]}" if kind == "box" else f"{names[1]} is common"
