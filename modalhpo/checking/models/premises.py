"""Implications that hold only because no trial meets their premise."""

from collections.abc import Iterator
from difflib import get_close_matches

import numpy as np

from modalhpo.base.text import listed, printable, quoted
from modalhpo.checking.misspellings import misspellings
from modalhpo.language.printing import written
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Labels, Mask
from modalhpo.logic.numbers import nearest_double, spelled
from modalhpo.worlds.semantics import WorldSemantics

_MOST_TOLD = 3


def empty_premises(semantics: WorldSemantics, formula: f.Formula) -> tuple[str, ...]:
    """A line for each, with the logged values nearest to those that it asks for."""
    empty = list(_empty(semantics, formula))
    lines = []
    for stage, premise in empty[:_MOST_TOLD]:
        lines.append(f"No trial has {written(premise, 120)}, so what it implies was never tested.")
        comparisons = [node for node in f.walk(premise) if isinstance(node, f.Compare)]
        unmet = [node for node in comparisons if not (stage.truth_of(node) & stage.alive).any()]
        lines += [line for node in unmet[:_MOST_TOLD] for line in _nearest(stage, node)]
    lines = lines or list(misspellings(formula, lambda term: [semantics.value_of(term)]))
    return tuple(map(printable, dict.fromkeys(lines)))


def _empty(
    semantics: WorldSemantics, formula: f.Formula
) -> Iterator[tuple[WorldSemantics, f.Formula]]:
    stack: list[tuple[WorldSemantics, f.Expression]] = [(semantics, formula)]
    seen = set(stack)
    while stack:
        stage, node = stack.pop()
        parts = [(stage, part) for part in f.children(node)]
        if isinstance(node, f.Announce):
            parts[1] = stage.after(stage.truth_of(node.announced)), node.body
        elif isinstance(node, f.Implies):
            premises, met = list[f.Formula](), stage.alive
            while isinstance(node, f.Implies) and met.any():  # a -> b -> c is a and b -> c
                premises.append(node.left)
                met, node = met & stage.truth_of(node.left), node.right
            if premises and not met.any():
                yield stage, f.And(tuple(premises)) if premises[1:] else premises[0]
                continue
            parts = [(stage, part) for part in (*premises, node)]
        stack += reversed([part for part in parts if part not in seen])
        seen.update(parts)


def _nearest(stage: WorldSemantics, node: f.Compare) -> Iterator[str]:
    for term, asked in ((node.left, node.right), (node.right, node.left)):
        if not isinstance(asked, f.Number | f.Text) or isinstance(term, f.Number | f.Text):
            continue
        column = stage.value_of(term)
        present: Mask = stage.alive & ~column.missing
        if isinstance(column, Labels):
            names = {column.names[code] for code in set(column.codes[present].tolist())}
            near = [*map(quoted, get_close_matches(str(asked.value), names, _MOST_TOLD, cutoff=0))]
        elif isinstance(asked, f.Number):
            values = np.unique(column.approximate[present])
            place = int(np.searchsorted(values, nearest_double(asked.value)))
            near = [spelled(value, 15) for value in values[max(place - 1, 0) : place + 1].tolist()]
        else:
            continue
        if near:
            verb = "values of {} are" if near[1:] else "value of {} is"
            yield f"  The nearest {verb.format(written(term, 60))} {listed(near)}."
