"""Kripke models built, questioned and exported from Python."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from modalhpo.base.deadline import time_limit
from modalhpo.base.errors import InputError, OutOfTime, Undecided, unknown_name
from modalhpo.base.text import counted
from modalhpo.checking.findings import Bounds, Finding
from modalhpo.checking.models.judge import ModelJudge
from modalhpo.language.theories import parse_formula, parse_term, parse_theory
from modalhpo.language.theory import Verdict, WrittenModel
from modalhpo.logic.arrays import Mask
from modalhpo.logic.formulas import BELIEF
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact
from modalhpo.worlds import networks, tables
from modalhpo.worlds.kripke import NamedWorlds
from modalhpo.worlds.writing import model_block
from modalhpo.worlds.written import from_written, to_written

if TYPE_CHECKING:
    from networkx import Graph, MultiDiGraph


@dataclass(frozen=True, slots=True)
class Answer:
    """The verdict on one formula. It counts as true only if the formula holds."""

    verdict: Verdict
    story: tuple[str, ...] = ()
    """The counterexample in words, or why the verdict is unknown."""
    world: str | None = None
    """Where the formula fails."""

    def __bool__(self) -> bool:
        return self.verdict is Verdict.HOLDS

    def __str__(self) -> str:
        return "\n".join([self.verdict, *self.story])

    def to_dict(self) -> dict[str, object]:
        return {"verdict": self.verdict.value, "story": list(self.story), "world": self.world}


class Model:
    """A Kripke model, made by `from_networkx`, `from_arrays` or `from_text`.

    Formulas and terms are text, as in a theory. `at` is a world's name or node, or its position
    if the worlds have no names. Bad input raises `InputError`.
    """

    def __init__(self, worlds: NamedWorlds) -> None:
        self._worlds = worlds
        self._judge = ModelJudge(worlds)

    @staticmethod
    def from_networkx(
        graph: Graph[Any],
        relation: str = BELIEF,
        *,
        values: Iterable[str] | None = None,
        in_k: bool = False,
    ) -> Model:
        """Nodes are worlds, and their attributes (or those named in `values`) are flags and values.

        An edge belongs to the relation in its `relation` attribute, or else to the one named here.
        An edge with an `action`, `probability` or `cost` is an outcome of an action.
        """
        return Model(networks.from_networkx(graph, relation, values, in_k))

    @staticmethod
    def from_arrays(
        worlds: int | Sequence[object],
        values: Mapping[str, Any] | None = None,
        relations: Mapping[str, Any] | None = None,
        actions: Mapping[str, Any] | None = None,
        *,
        in_k: bool = False,
    ) -> Model:
        """`worlds` is their number or their names, and `values` holds one entry for each.

        A relation is a tuple (sources, targets) of positions, or an adjacency matrix. `actions`
        has a row for each outcome, in the columns world, action, target, probability (or weight)
        and cost.
        """
        given = {} if values is None else values
        return Model(tables.from_arrays(worlds, given, relations or {}, actions, in_k))

    @staticmethod
    def from_text(text: str, name: str | None = None) -> Model:
        """The `model` block in a theory's text. With several, say which."""
        declarations = parse_theory(text).declarations
        models = {
            model.name.text: model for model in declarations if isinstance(model, WrittenModel)
        }
        if name is None and len(models) != 1:
            message = f"the text has {counted(len(models), 'model block')}"
            raise InputError("missing", message, hint="name the one you mean" if models else "")
        if name is not None and name not in models:
            raise unknown_name("model", name, models, None)
        return Model(from_written(models[next(iter(models)) if name is None else name]))

    def __len__(self) -> int:
        return self._worlds.size

    def __repr__(self) -> str:
        worlds = self._worlds
        parts = {
            "world": worlds.size,
            "relation": len(worlds.relations),
            "action": len(worlds.actions),
        }
        return f"<Model of {', '.join(counted(count, noun) for noun, count in parts.items())}>"

    def check(self, formula: str, at: object = None, *, timeout: float | None = None) -> Answer:
        """Whether the formula is true at that world or, without one, at every world."""
        try:
            with time_limit(timeout):
                finding = self._judge.finding(parse_formula(formula), _name(at))
        except Undecided as reason:
            finding = Finding(Verdict.UNKNOWN, (str(reason),))
        except OutOfTime:
            finding = Finding(Verdict.UNKNOWN, ("the time ran out",))
        world = finding.sketch.at_fault if finding.sketch else None
        return Answer(finding.verdict, finding.story, world)

    def truths(self, formula: str) -> Mask:
        """Whether the formula is true, for each world in order."""
        parsed = parse_formula(formula)
        return self._judge.evaluated(parsed, self._judge.worlds(None)).truth_of(parsed).copy()

    def show(self, term: str, at: object = None) -> Bounds:
        """Bounds that enclose the term's value at that world or, without one, at every world."""
        return self._judge.bounds(parse_term(term), _name(at))

    def value(self, term: str, at: object) -> Exact | None:
        """The exact value: a fraction, infinity, or None where it is missing."""
        world = Name(str(at))
        numbers = self._judge.numbers(parse_term(term), self._judge.worlds(world))
        return numbers.at(self._worlds.find(world))

    def to_networkx(self) -> MultiDiGraph[str]:
        return networks.to_networkx(self._worlds)

    def to_arrays(self) -> tables.Arrays:
        """`Model.from_arrays(**model.to_arrays())` is the same model."""
        return tables.to_arrays(self._worlds)

    def to_text(self, name: str = "m") -> str:
        """A `model` block for a theory file."""
        return model_block(to_written(self._worlds, name))


def _name(world: object) -> Name | None:
    return None if world is None else Name(str(world))
