"""A countermodel as theory text to paste, and as a sketch to draw."""

from dataclasses import replace

from modalhpo.checking.findings import Sketch
from modalhpo.language.printing import written, written_name, written_number
from modalhpo.language.theory import Action, WrittenModel
from modalhpo.logic.formulas import Claim, Expression, Formula, walk
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact
from modalhpo.solver.outcomes import Countermodel
from modalhpo.solver.rewriting import Rewriter
from modalhpo.worlds.writing import model_block, written_values

_MOST_DRAWN = 12
# Longer than any theory: only shared parts of definitions can spell out to this.
_LONGEST_FORMULA = 50_000_000


def theory_lines(name: str, counter: Countermodel) -> list[str]:
    """A theory that stands alone, and can also be added to the one that it came from."""
    model = written_name(f"against_{name}")
    start = counter.model.worlds[0].name.text
    lines = model_block(replace(counter.model, name=Name(f"against_{name}"))).split("\n")
    if counter.assuming is not None:
        lines.append(
            f"check {written_name(f'{name}_assumed')} on {model}: {_open(counter.assuming)}"
        )
    check = f"check {written_name(f'{name}_refuted')} on {model} at {start}"
    return [*lines, f"{check}: {_open(counter.formula)} expect fails"]


def sketch_of(model: WrittenModel) -> Sketch:
    worlds = {world.name.text: written_values(world) for world in model.worlds[:_MOST_DRAWN]}
    arrows = [
        (source, target, relation)
        for relation, groups in model.relations.items()
        for group in groups
        for source in (name.text for name in group.sources if name.text in worlds)
        for target in (name.text for name in group.targets if name.text in worlds)
    ]
    arrows += (
        (action.world.text, target.text, _label(action, chance))
        for action in model.actions
        for chance, target in action.outcomes
    )
    return Sketch(worlds, tuple(arrows), model.worlds[0].name.text)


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
