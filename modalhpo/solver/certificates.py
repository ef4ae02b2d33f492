"""An obligation as a file that any SMT solver can check."""

from modalhpo.base.errors import Undecided
from modalhpo.solver.obligation import Fact, Obligation
from modalhpo.solver.smtlib import SmtScript


def certificate(obligation: Obligation, title: str = "") -> str:
    """Unsatisfiable if the facts imply the goal, and each derivation gives its fact's numbers.

    Raises `Undecided` if the file would assert `false`, since a solver would then check nothing.
    """
    script = SmtScript.of(obligation)
    faults = [script.missed(obligation.goal)]
    lemmas: dict[str, list[Fact]] = {}
    for fact in obligation.facts:
        if fact.name:
            lemmas.setdefault(fact.name, []).append(fact)
        else:
            script.state(fact)
        if derivation := fact.derive() if fact.derive else None:
            script.comment("recomputed below")
            for name, meaning in derivation.definitions:
                script.define(name, meaning)
            faults.append(script.negation(script.truth_of(derivation.shows)))
    for name, instances in lemmas.items():
        script.trust(name, instances)
    any_fault = script.disjunction(faults)
    if any_fault == "false" or "(assert false)" in script.lines:
        raise Undecided("nothing is left for a solver to check")
    script.comment(
        f"The goal is missed{', or some recomputed number differs' * (len(faults) > 1)}."
    )
    heading = SmtScript()
    heading.comment(f"{title}{'. ' if title else ''}A solver must answer 'unsat'.")
    lines = [*heading.lines, "(set-logic ALL)", *script.lines, f"(assert {any_fault})"]
    return "\n".join([*lines, "(check-sat)\n"])
