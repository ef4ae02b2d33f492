"""Which statements make sense in a model: their names, their forms and the terms they read."""

from collections.abc import Iterator

import numpy as np

from modalhpo.base.deadline import check_time
from modalhpo.base.errors import InputError, unknown_name
from modalhpo.base.text import quoted
from modalhpo.logic import formulas as f
from modalhpo.logic.arrays import Mask
from modalhpo.logic.formulas import BELIEF, Expression
from modalhpo.worlds.kripke import KripkeModel
from modalhpo.worlds.relations import steps_from
from modalhpo.worlds.semantics import WorldSemantics

_PROCEDURE_FORMS = {f.Beats: "beats", f.Best: "best", f.Chance: "chance"}


def validate(model: KripkeModel, expression: Expression) -> None:
    """Raises `InputError` for a name that the model lacks, or a form that it cannot judge."""
    announcements = []
    for node in f.walk(expression):
        match node:
            case f.And() | f.Or() | f.Not():
                pass  # the usual forms, first for speed
            case f.Atom():
                model.flag(node)
            case f.Variable(name):
                model.column(name, node.span)
            case f.Believes() if BELIEF not in model.relations:
                message = f"B follows the relation {quoted(BELIEF)}, which this model lacks"
                hint = "declare it, or name another relation, as in `[r] f`"
                raise InputError("unknown-relation", message, node.span, hint)
            case f.Box() | f.Diamond():
                if (name := node.relation) in model.relations:
                    continue
                error = unknown_name("relation or constant", name, model.relations, node.span)
                hint = error.hint or "declare a relation in the model, or a budget with `const`"
                raise InputError(error.code, error.message, node.span, hint)
            case f.Share(name):
                model.relation(name, node.span)
            case f.Common(names):
                for name in names:
                    model.relation(name, node.span)
            case f.Announce():
                announcements.append(node)
            case f.Beats() | f.Best() | f.Chance():
                form = getattr(node, "summary", None) or _PROCEDURE_FORMS[type(node)]
                message = f"`{form}` is about searches, not about a model"
                hint = "check it on a procedure, or use the values of the worlds and `share`"
                raise InputError("misplaced", message, node.span, hint)
    for node in f.walk(*announcements):
        if isinstance(node, f.Cost | f.Within | f.Reach):
            message = "a cost or budget cannot stand inside an announcement"
            hint = "an announcement removes worlds that actions may lead to"
            raise InputError("misplaced", message, node.span, hint)


def require_defined(semantics: WorldSemantics, expression: Expression, worlds: Mask) -> None:
    """Raises `InputError` if the evaluated expression, at these worlds, reads an undefined term.

    `and`, `or` and `->` read from left to right and stop once they are settled.
    """
    if not any(stage.gaps for stage in semantics.stages.values()):
        return
    seen: dict[tuple[WorldSemantics, Expression], Mask] = {}
    stack = [(semantics, expression, worlds)]
    while stack:
        check_time()
        stage, node, read = stack.pop()
        before = seen.get((stage, node), stage.constant(False))
        read = read & stage.alive & ~before
        if not read.any():
            continue
        seen[stage, node] = before | read
        gap = stage.gaps.get(node) if isinstance(node, f.Arithmetic | f.Share | f.Tail) else None
        if gap and len(faulty := np.flatnonzero(gap.worlds & read)):
            world = stage.model.described(stage.model.first(faulty))
            raise InputError("undefined", f"at {world}, {gap.reason}", node.span)
        stack.extend(reversed(list(_reads(stage, node, read))))


def _reads(
    stage: WorldSemantics, node: Expression, worlds: Mask
) -> Iterator[tuple[WorldSemantics, Expression, Mask]]:
    match node:
        case f.And(parts) | f.Or(parts):
            for part in parts:
                yield stage, part, worlds
                worlds = worlds & (stage.truth_of(part) == isinstance(node, f.And))
        case f.Implies(left, right):
            yield stage, left, worlds
            yield stage, right, worlds & stage.truth_of(left)
        case f.Announce(announced, body):
            yield stage, announced, worlds
            yield stage.after(stage.truth_of(announced)), body, worlds
        case f.Believes() | f.Box() | f.Diamond() | f.Share():
            yield stage, node.body, stage.relation(node).image(worlds)
        case f.Common():
            relations = stage.relations(node)
            near = stage.disjunction([relation.image(worlds) for relation in relations])
            yield stage, node.body, steps_from(near, relations, stage.alive) >= 0
        case f.Cost() | f.Within() | f.Reach():
            if isinstance(node, f.Within):
                yield stage, node.budget, worlds
            actions = stage.model.actions
            onward = np.flatnonzero(~stage.truth_of(node.body)[actions.world])
            yield stage, node.body, actions.steps_from(worlds, onward) >= 0
        case _:
            for child in f.children(node):
                yield stage, child, worlds
