"""A log as a model: each trial is a world, and relations stay within a method by default."""

import math
from typing import assert_never

import numpy as np

from modalhpo.base.errors import InputError, Span
from modalhpo.base.text import listed, printable, quoted
from modalhpo.language.theory import NearBest, Same, TrialModel, Where
from modalhpo.logic.arrays import Column, Ints, Mask, Numbers, classes
from modalhpo.logic.names import Name
from modalhpo.logic.numbers import Exact, calculate, spelled
from modalhpo.logic.rows import RowSemantics
from modalhpo.logs.trials import TrialTable
from modalhpo.worlds.kripke import KripkeModel
from modalhpo.worlds.relations import Relation

_PARAMS_SHOWN = 8


class TrialWorlds(KripkeModel):
    noun = "trial"

    def __init__(self, model: TrialModel, trials: TrialTable) -> None:
        self.trials = trials
        self._read: dict[str, Column] = {}
        relations = {
            name: self._relation(rule, name in model.across)
            for name, rule in model.relations.items()
        }
        super().__init__(len(trials), relations, None, model.in_k)
        self.notes = trials.notes
        if model.data.confidence is not None:
            self.notes += ("This is about the logged trials only: fresh trials may differ.",)
        self.require_consistent_belief(model.name.span, "declare the model `in K`")

    def column(self, name: str, span: Span | None) -> Column:
        if name not in self._read:
            self._read[name] = self.trials.column(name, span)
        return self._read[name]

    def find(self, world: Name) -> int:
        message = f"no world {quoted(world.text)}: the worlds of this model are unnamed trials"
        hint = "leave out `at`, and pick trials with a condition, as in `seed == 1 -> ...`"
        raise InputError("unknown-world", message, world.span, hint)

    def name(self, world: int) -> str:
        return self.trials.place(world)

    def described(self, world: int) -> str:
        trials = self.trials
        values = [(name, column.at(world)) for name, column in (trials.params or {}).items()]
        settings = [f"{name} = {_shown(v)}" for name, v in values if v is not None]
        words = f"method {quoted(trials.method.at(world) or '')}"
        if settings:
            words += f" with {listed(settings, most=_PARAMS_SHOWN)}"
        score = trials.score.at(world)
        outcome = "it failed" if score is None else f"{trials.objective} {spelled(score)}"
        return printable(f"{self.name(world)} ({words}; {outcome})")

    def first(self, worlds: Ints) -> int:
        """The best trial of the first method. Ties go by content, not by place in the log."""
        trials = self.trials
        for key in (trials.method.codes, -trials.rank):
            worlds = worlds[key[worlds] == key[worlds].min()]
        for columns in (trials.params or {}, self._read):
            for name in sorted(columns):
                if len(worlds) > 1:
                    ranks = columns[name].take(worlds).ranks()
                    worlds = worlds[ranks == ranks.min()]
        return int(worlds[0])

    def _relation(self, rule: Same | Where | NearBest, across: bool) -> Relation:
        size = len(self.trials)
        methods = np.zeros(size, dtype=np.int64) if across else self.trials.method.codes
        match rule:
            case Same(columns):
                keys = [self.column(*name).ranks() for name in columns]
                everyone = np.ones(size, dtype=np.bool_)
                return Relation.of_classes(classes([methods, *keys], size), everyone)
            case Where(condition):
                reached = RowSemantics(size, self.column).truth_of(condition)
                return Relation.of_classes(methods, reached)
            case NearBest(distance):
                return Relation.of_classes(methods, self._near_best(distance, across))
            case _:
                assert_never(rule)

    def _near_best(self, distance: Exact, across: bool) -> Mask:
        trials = self.trials
        if distance == math.inf:
            return ~trials.score.missing
        edges: list[Exact | None] = []
        for method in trials.method.names:
            rows = np.arange(len(trials)) if across else trials.rows_of(method)
            best = trials.score.at(rows[trials.rank[rows].argmax()])
            worse = -distance if trials.maximize else distance
            edges.append(None if best is None else calculate("+", best, worse))
        edge = Numbers.of(edges).take(trials.method.codes)
        return trials.score.compare(">=" if trials.maximize else "<=", edge)


def _shown(value: Exact | str) -> str:
    return quoted(value) if isinstance(value, str) else spelled(value)
