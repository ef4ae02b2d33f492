"""Text in a check that no trial has, though some trial has nearly that text."""

from collections.abc import Callable, Iterator
from difflib import get_close_matches

from modalhpo.base.text import printable, quoted
from modalhpo.language.printing import written
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Column, Labels

_ALIKE = 0.8


def misspellings(formula: f.Formula, columns: Callable[[f.Term], list[Column]]) -> Iterator[str]:
    """A line for each. `columns` gives all that a term may be read from."""
    for node in f.walk(formula):
        if not isinstance(node, f.Compare):
            continue
        for term, text in ((node.left, node.right), (node.right, node.left)):
            if isinstance(text, f.Text) and not isinstance(term, f.Text):
                names = {n for c in columns(term) if isinstance(c, Labels) for n in c.names}
                folded = {name.casefold(): name for name in sorted(names)}
                if text.value not in names and (
                    near := get_close_matches(text.value.casefold(), folded, 1, _ALIKE)
                ):
                    yield printable(
                        f"No trial has {quoted(text.value)} as {written(term, 60)}. "
                        f"Did you mean {quoted(folded[near[0]])}?"
                    )
