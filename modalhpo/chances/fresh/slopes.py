"""Which way a method's score moves a claim, read from the claim's form alone.

`GroupClaim.directions` looks at the logged trials, and fresh ones need not follow it.
"""

from collections.abc import Iterator

from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Expression, Formula


def slopes(claim: Formula, maximize: bool) -> dict[str, int]:
    """For each method named: 1 if a better score never hurts, -1 if it never helps, else 0."""
    found: dict[str, set[int]] = {}
    stack: list[tuple[Expression, int, int]] = [(claim, 1, 0)]
    seen = set(stack)
    while stack:
        node, sign, comparison = stack.pop()
        if isinstance(node, f.Beats):
            found.setdefault(node.winner, set()).add(sign)
            found.setdefault(node.loser, set()).add(-sign)
        elif isinstance(node, f.Best):
            # A failure is the worst score, and it makes the comparison around it false.
            slope = 0 if node.column is not None else sign if maximize else -sign
            found.setdefault(node.method, set()).update((slope, comparison))
        comparison = sign if isinstance(node, f.Compare) else comparison
        fresh = {(part, sign * factor, comparison) for part, factor in _parts(node)} - seen
        seen |= fresh
        stack.extend(fresh)
    return {method: signs.pop() if len(signs) == 1 else 0 for method, signs in found.items()}


def _parts(node: Expression) -> Iterator[tuple[Expression, int]]:
    """Each child, with 1 if the node rises with it, -1 if it falls, and 0 if it may do either."""
    children = f.children(node)
    factors = [0] * len(children)
    match node:
        case f.And() | f.Or() | f.Claim() | f.Arithmetic("+" | "min" | "max"):
            factors = [1] * len(children)
        case f.Not():
            factors = [-1]
        case f.Implies() | f.Compare("<" | "<="):
            factors = [-1, 1]
        case f.Arithmetic("-") | f.Compare(">" | ">="):
            factors = [1, -1]
        case f.Arithmetic("*" | "/", _, f.Number(c)) | f.Arithmetic("*", f.Number(c), _):
            factors = [(c > 0) - (c < 0)] * 2
    return zip(children, factors, strict=True)
