"""Which way a formula or a term moves as one of its parts rises. True counts as above false."""

from collections.abc import Iterator

from modalhpo.logic import formulas as f


def trends(node: f.Expression) -> Iterator[tuple[f.Expression, int | None]]:
    """Each child, with 1 if the node rises with it, -1 if it falls, 0 if neither, None if both."""
    children = f.children(node)
    found: list[int | None] = [None] * len(children)
    match node:
        case f.And() | f.Or() | f.Claim() | f.Arithmetic("+" | "min" | "max"):
            found = [1] * len(children)
        case f.Not():
            found = [-1]
        case f.Implies() | f.Compare("<" | "<="):
            found = [-1, 1]
        case f.Arithmetic("-") | f.Compare(">" | ">="):
            found = [1, -1]
        case f.Arithmetic("*" | "/", _, f.Number(c)) | f.Arithmetic("*", f.Number(c), _):
            found = [(c > 0) - (c < 0)] * 2
        case f.If():
            found = [None, 1, 1]
    return zip(children, found, strict=True)
