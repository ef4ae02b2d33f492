"""Takes turns between seeking a proof and seeking ever larger countermodels."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from math import comb

from modalhpo.base.errors import Undecided
from modalhpo.base.text import quoted
from modalhpo.logic.formulas import Formula, Variable, Within, walk
from modalhpo.solver.comparisons import VALUES_NOTE
from modalhpo.solver.demon.laws import Laws
from modalhpo.solver.demon.models import Believer, ModelSearch, ModelShape
from modalhpo.solver.demon.statement import DemonStatement
from modalhpo.solver.outcomes import Countermodel, Proof

MOST_BODIES = 300

_SHAPES = (1, 1), (2, 1), (3, 2), (4, 3), (5, 1), (5, 2), (7, 1), (6, 2), (10, 1)
"""The worlds of a model, and the most outcomes of one action, from the cheapest search up."""
_MOST_LOTTERIES = 4
_MOST_PRIZES = 9
_ROUNDS_PER_SHAPE = 4
_LAST_ROUNDS = 100
# A search has about one for each action and each part of the formula under a modality.
_MOST_EQUATIONS = 1000


def attempts(formula: Formula, assuming: Formula | None) -> Iterator[Proof | Countermodel]:
    statement = DemonStatement(formula, assuming)
    bodies = len(statement.goals) + len(statement.opinions)
    if bodies > MOST_BODIES:
        raise Undecided(f"more than {MOST_BODIES} different formulas stand under B, <t> or cost")
    laws = Laws(statement)
    for size, outcomes in _SHAPES:
        if _proved(laws, _ROUNDS_PER_SHAPE):
            break
        if bodies * comb(size, outcomes + 1) <= _MOST_EQUATIONS:
            yield from _countermodels(statement, ModelShape(size, outcomes))
    else:
        if not _proved(laws, _LAST_ROUNDS):
            lotteries = dict.fromkeys(x for x in laws.lotteries() if 1 < len(x) <= _MOST_PRIZES)
            for lottery in islice(lotteries, _MOST_LOTTERIES):
                yield from _countermodels(statement, ModelShape(len(lottery) + 1, 1, lottery))
            raise Undecided(
                statement.comparisons.obstacle()
                or "no proof was found from the laws of cost and belief, "
                "and no countermodel among small and simple ones"
            )
    yield Proof(laws.obligation, _notes(statement))


def _countermodels(statement: DemonStatement, shape: ModelShape) -> Iterator[Countermodel]:
    with suppress(Undecided):
        for believer in Believer if statement.opinions else [Believer.UNANIMOUS]:
            if found := ModelSearch(statement, shape, believer).countermodel():
                yield found


def _proved(laws: Laws, rounds: int) -> bool:
    try:
        return any(laws.prove() for _ in range(rounds) if not laws.exhausted)
    except Undecided:
        laws.exhausted = True
        return False


def _notes(statement: DemonStatement) -> tuple[str, ...]:
    notes = [VALUES_NOTE] if statement.variables else []
    spent = [node.budget for node in statement.nodes if isinstance(node, Within)]
    plain = {node.name for node in walk(*spent) if isinstance(node, Variable)}
    notes += (
        f"{quoted(name)} is taken as a budget: a finite number from 0 up, the same in all worlds."
        for name in statement.budgets
        if name not in plain
    )
    return tuple(notes)
