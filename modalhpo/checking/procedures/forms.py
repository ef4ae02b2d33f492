"""Which forms and names make sense in a statement on a procedure."""

from collections.abc import Collection, Iterator
from difflib import get_close_matches

from modalhpo.base.errors import InputError, unknown_name
from modalhpo.base.text import quoted
from modalhpo.language.printing import written
from modalhpo.language.theory import Check, Show
from modalhpo.logic import formulas as f

_OF_MODELS = (f.Share, f.Common, f.Announce)


def claims_of(statement: Check | Show, names: Collection[str]) -> list[f.Formula]:
    """The claims under `B` and `chance`. `names` are the theory's claims and constants."""
    if statement.world is not None:
        message = "a procedure is judged at its start, and has no named worlds"
        raise InputError("misplaced", message, statement.world.span, "remove 'at'")
    root = statement.formula if isinstance(statement, Check) else statement.term
    claims: list[f.Formula] = []
    for node in f.walk(root, stop_at=(f.Believes, f.Chance)):
        if isinstance(node, f.Chance) and any(isinstance(n, f.Believes) for n in f.walk(node)):
            claims += _believed_in(node.body)
        elif isinstance(node, f.Believes | f.Chance):
            claims.append(node.body)
        elif isinstance(node, f.Claim) and not _is_about_a_group(node):
            continue
        elif isinstance(node, f.Claim | f.Beats | f.Best | f.Text):
            message = f"{quoted(written(node, 60))} is about one group, not about a procedure"
            raise InputError("bare-claim", message, node.span, "use it under B or chance(...)")
        else:
            _refuse_stray(node, names)
    declared = {n.body for n in f.walk(*claims) if isinstance(n, f.Claim) and _is_any_claim(n)}
    for node in f.walk(*claims):
        if isinstance(node, f.Believes | f.Within | f.Cost | f.Chance | f.Reach):
            message = "on a procedure, B and chance take only a claim about one group"
            raise InputError("not-a-claim", message, node.span, "move this outside")
        if isinstance(node, f.Variable) and node.name not in names:
            hint = f"for a column of a method's best trial, write best(METHOD).{written(node)}"
            raise InputError(
                "unknown-constant", f"no constant {quoted(node.name)}", node.span, hint
            )
        if node not in declared:
            _refuse_stray(node, names)
    return claims


def _believed_in(body: f.Formula) -> Iterator[f.Formula]:
    for node in f.walk(body, stop_at=(f.Believes,)):
        if isinstance(node, f.Believes):
            yield node.body
        elif isinstance(node, f.Measure | f.Modal):
            message = "chance takes a claim about one group, or beliefs, but not both"
            raise InputError("not-a-claim", message, node.span, "move this outside")


def methods_of(claims: list[f.Formula]) -> Iterator[tuple[str, f.Beats | f.Best]]:
    """For a search over data, where each claim needs a body."""
    for node in f.walk(*claims):
        if isinstance(node, f.Claim) and _is_any_claim(node):
            message = f"the claim {quoted(node.name)} has no body, so data cannot tell its chance"
            hint = "give it one, or use a search 'with ratio'"
            raise InputError("no-body", message, node.span, hint)
        if isinstance(node, f.Beats):
            yield from ((node.winner, node), (node.loser, node))
        elif isinstance(node, f.Best):
            yield node.method, node


def require_no_data(claims: list[f.Formula]) -> None:
    """One `beats` is as good as any claim. Two, or a comparison, may constrain each other."""
    contests = set()
    for node in f.walk(*claims):
        if isinstance(node, f.Beats):
            contests.add((node.winner, node.loser, node.margin))
        if isinstance(node, f.Compare) or len(contests) > 1:
            message = "a search 'with ratio' has no data to compare"
            raise InputError("no-data", message, node.span, "declare 'claim p' with no body")


def _is_any_claim(node: f.Expression) -> bool:
    return (
        isinstance(node, f.Claim) and isinstance(node.body, f.Atom) and node.body.name == node.name
    )


def _is_about_a_group(claim: f.Claim) -> bool:
    inner = f.walk(claim, stop_at=(f.Believes, f.Chance))
    return any(isinstance(node, f.Beats | f.Best) or _is_any_claim(node) for node in inner)


def _refuse_stray(node: f.Expression, names: Collection[str]) -> None:
    if isinstance(node, f.Atom):
        raise unknown_name("claim", node.name, names, node.span)
    if isinstance(node, f.Variable | f.Box | f.Diamond):
        name = node.name if isinstance(node, f.Variable) else node.relation
        error = unknown_name("constant", name, get_close_matches(name, names), node.span)
        hint = error.hint or "declare it with 'const'"
        raise InputError(error.code, error.message, node.span, hint)
    if isinstance(node, _OF_MODELS):
        message = "this needs the relations of a model, and a procedure has none"
        raise InputError("misplaced", message, node.span)
