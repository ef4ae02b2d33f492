"""Refutation by counting, at which clause learning takes exponential time.

Literals that exclude each other in pairs sum to at most 1, and those of a clause to at least 1.
If no real numbers between 0 and 1 manage that, no truth values do.
"""

from collections.abc import Iterable, Iterator, Sequence

import z3

from modalhpo.base.deadline import check_time
from modalhpo.solver.deciding import satisfiable
from modalhpo.solver.kripke.rules import Clause

# Smaller groups leave clause learning little to enumerate.
_SMALLEST_GROUP = 4


def outnumbered(context: z3.Context, clauses: Sequence[Clause]) -> bool:
    groups = [group for group in _exclusive_groups(clauses) if len(group) >= _SMALLEST_GROUP]
    if not groups:
        return False
    long = [clause for clause in clauses if len(clause) > 2]
    names = sorted({literal >> 1 for literals in (*groups, *long) for literal in literals})
    lines = [f"(declare-const x{name} Real)(assert (<= 0 x{name} 1))" for name in names]
    lines += (f"(assert (<= {_total(group)} 1))" for group in groups)
    lines += (f"(assert (>= {_total(clause)} 1))" for clause in long)
    solver = z3.SimpleSolver(ctx=context)
    solver.from_string("".join(lines))
    return not satisfiable(solver)


def _exclusive_groups(clauses: Iterable[Clause]) -> Iterator[list[int]]:
    """A greedy split of the literals into groups of which at most one is true."""
    rivals: dict[int, set[int]] = {}
    for clause in clauses:
        if len(clause) == 2:
            rivals.setdefault(clause[0] ^ 1, set()).add(clause[1] ^ 1)
            rivals.setdefault(clause[1] ^ 1, set()).add(clause[0] ^ 1)
    left = set(rivals)
    for first in sorted(rivals):
        check_time()
        if first in left:
            group, candidates = [first], rivals[first] & left
            while candidates:
                group.append(max(sorted(candidates), key=lambda x: len(rivals[x] & candidates)))
                candidates &= rivals[group[-1]]
            left.difference_update(group)
            yield group


def _total(literals: Iterable[int]) -> str:
    return f"(+ {' '.join(f'(- 1 x{x >> 1})' if x & 1 else f'x{x >> 1}' for x in literals)})"
