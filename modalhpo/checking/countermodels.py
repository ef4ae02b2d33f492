"""A countermodel as theory text to paste, as a sketch to draw, and as an obligation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from modalhpo.base.errors import Undecided
from modalhpo.checking.findings import Sketch
from modalhpo.checking.models.judge import ModelJudge
from modalhpo.checking.models.obligations import Arrow, model_obligation
from modalhpo.language.printing import written, written_name, written_number
from modalhpo.language.theory import Action, WrittenModel
from modalhpo.logic.formulas import And, Claim, Expression, Formula, Implies, Or, Truth, walk
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact
from modalhpo.solver.kripke.normal import FrameConditions
from modalhpo.solver.obligation import Obligation
from modalhpo.solver.outcomes import Countermodel
from modalhpo.solver.rewriting import Rewriter
from modalhpo.worlds.writing import model_block, written_values
from modalhpo.worlds.written import from_written

_MOST_DRAWN = 12
_MOST_LAWS = 100_000
# Longer than any theory: only shared parts of definitions can spell out to this.
_LONGEST_FORMULA = 50_000_000


def theory_lines(name: str, counter: Countermodel) -> list[str]:
    """A theory that stands alone, and can also be added to the one that it came from."""
    model = written_name(f"against_{name}")
    start = counter.model.first_world.text
    lines = model_block(replace(counter.model, name=Name(f"against_{name}"))).split("\n")
    if counter.assuming is not None:
        lines.append(
            f"check {written_name(f'{name}_assumed')} on {model}: {_open(counter.assuming)}"
        )
    check = f"check {written_name(f'{name}_refuted')} on {model} at {start}"
    return [*lines, f"{check}: {_open(counter.formula)} expect fails"]


def sketch_of(model: WrittenModel) -> Sketch:
    names = list(model.worlds)
    worlds = {name: written_values(model.worlds[name]) for name in names[:_MOST_DRAWN]}
    arrows = [
        (names[source], names[target], relation)
        for relation, groups in model.relations.items()
        for group in groups
        for source in (world for world in group.sources if world < _MOST_DRAWN)
        for target in (world for world in group.targets if world < _MOST_DRAWN)
    ]
    arrows += (
        (names[action.world], names[target], _label(action, chance))
        for action in model.actions
        for chance, target in zip(action.chances, action.targets, strict=True)
    )
    return Sketch(worlds, tuple(arrows), model.first_world.text)


def successors_in(model: WrittenModel) -> dict[str, list[frozenset[int]]]:
    """For each relation and world."""
    relations: dict[str, list[frozenset[int]]] = {}
    for name, groups in model.relations.items():
        rows = relations[name] = [frozenset()] * len(model.worlds)
        for group in groups:
            targets = frozenset(group.targets)
            for place in group.sources:
                rows[place] = targets | rows[place] if rows[place] else targets
    return relations


def refutation(counter: Countermodel, frame: FrameConditions) -> Obligation:
    """That the model is one of the logic's, meets the assumption, and makes the formula false."""
    judge, formula = ModelJudge(from_written(counter.model)), counter.formula
    start = judge.worlds(counter.model.first_world)
    semantics = judge.evaluated(formula, start)
    if counter.assuming is not None:
        semantics.truth_of(counter.assuming)
    relations = successors_in(counter.model)
    widths = (len(row) for rows in relations.values() for row in rows)
    laws = sum(width ** (2 if frame.transitive else 1) for width in widths)
    if laws > _MOST_LAWS:
        raise Undecided("the countermodel is too large for a certificate")

    def of_arrows(arrow: Arrow) -> list[Formula]:
        return [law for name, rows in relations.items() for law in _laws(frame, name, rows, arrow)]

    return model_obligation(semantics, formula, start, 0, counter.assuming, of_arrows)


def _laws(
    frame: FrameConditions, relation: str, rows: Sequence[frozenset[int]], arrow: Arrow
) -> Iterator[Formula]:
    def sees(source: int, target: int) -> Formula:
        return arrow(relation, source, target) if target in rows[source] else Truth(False)

    for a, row in enumerate(map(sorted, rows)):
        if frame.serial:
            yield Or(tuple(sees(a, b) for b in row))
        if frame.reflexive:
            yield sees(a, a)
        for b in row:
            for c in sorted(rows[b]) if frame.transitive else ():
                yield Implies(And((sees(a, b), sees(b, c))), sees(a, c))
            for c in row if frame.euclidean else ():
                yield Implies(And((sees(a, b), sees(a, c))), sees(b, c))


def _open(formula: Formula) -> str:
    """The formula with its claims spelled out, so that it needs no declarations."""

    def opened(node: Expression) -> Expression:
        return node.body if isinstance(node, Claim) else node

    if any(isinstance(node, Claim) for node in walk(formula)):
        formula = Rewriter(after=opened)(formula)
    return written(formula, _LONGEST_FORMULA)


def _label(action: Action, chance: Exact) -> str:
    cost = f"cost {written_number(action.cost)}"
    return cost if chance == 1 else f"{cost}, chance {written_number(chance)}"
