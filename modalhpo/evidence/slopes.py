"""Which way a method's score moves a claim, read from the claim's form alone.

`GroupClaim.directions` looks at the logged trials, and fresh ones need not follow it.
"""

from modalhpo.logic import formulas as f
from modalhpo.logic.formulas import Expression, Formula
from modalhpo.logic.trends import trends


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
        fresh = {(part, sign * (trend or 0), comparison) for part, trend in trends(node)} - seen
        seen |= fresh
        stack.extend(fresh)
    return {method: signs.pop() if len(signs) == 1 else 0 for method, signs in found.items()}


def is_lead(claim: Formula) -> bool:
    """Whether the claim may need one method to be strictly ahead of another."""
    stack: list[tuple[Expression, int]] = [(claim, 1)]
    seen = set(stack)
    while stack:
        node, sign = stack.pop()
        if isinstance(node, f.Beats) and (sign == 0 or (sign > 0) == (node.margin >= 0)):
            return True
        if isinstance(node, f.Compare):
            methods = {part.method for part in f.walk(node) if isinstance(part, f.Best)}
            if len(methods) > 1 and (sign == 0 or (sign > 0) == (node.order in ("<", ">", "!="))):
                return True
            continue
        fresh = {(part, sign * (trend or 0)) for part, trend in trends(node)} - seen
        seen |= fresh
        stack.extend(fresh)
    return False
