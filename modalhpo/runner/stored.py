"""The verdict of a run that stops early, from its storage as a log. It needs no Optuna."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from modalhpo.base.amounts import read_amount
from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logic.formulas import Formula
from modalhpo.logs.entries import Entries
from modalhpo.logs.planned import RUN, VOID, PlannedStudy
from modalhpo.logs.reading import truth_of
from modalhpo.runner.conclusions import Referee, RunFacts, read_claims
from modalhpo.runner.design import damaged_plan
from modalhpo.runner.outcomes import MethodOutcomes
from modalhpo.runner.stopping import SequentialDesign, stored_design

_StudiesByMethod = dict[str, PlannedStudy]
"""By method."""


def stored_run(
    entries: Entries, where: Formula | None, options: Mapping[str, Any]
) -> tuple[RunFacts, list[str]] | None:
    """The latest run that has the claims' methods, and the names of the other runs and studies.

    `options` are the audit's keywords that were given. They may only repeat the plan.
    """
    runs, others = _runs(entries, where)
    fault = None
    for (_, name), studies in reversed(runs.items()):
        design = stored_design(next(iter(studies.values())).system[RUN].get("plan"), name)
        try:
            claims = read_claims(options.get("claim"), design)
        except InputError as error:
            fault = fault or error
            continue
        _require_as_planned(options, design, name)
        others += [other for (_, other), its in runs.items() if its is not studies]
        return _referee(name, studies, design).result(name, claims), sorted(set(others))
    if fault:
        raise fault
    return None


def _runs(
    entries: Entries, where: Formula | None
) -> tuple[dict[tuple[str, str], _StudiesByMethod], list[str]]:
    """By storage and name, in the order in which they began; and the studies that are of none."""
    runs: dict[tuple[str, str], _StudiesByMethod] = {}
    others, kept, dropped = [], set(), set()
    truth = np.ones(len(entries), dtype=np.bool_) if where is None else truth_of(where, entries)
    for part in entries.parts:
        own = truth[part.first :][: len(part.rows)]
        if (study := part.log.planned) is None:
            others += [part.named.study] if own.any() else []
            continue
        run = study.system[RUN]
        if not isinstance(run, dict) or not all(
            type(run.get(k)) is str for k in ("name", "method")
        ):
            raise damaged_plan(part.named.study)
        key = "" if part.log.format == "Optuna study" else part.log.frame.source, run["name"]
        runs.setdefault(key, {})[run["method"]] = study
        kept |= {key} if where is None or own.any() else set()
        dropped |= set() if own.all() else {key}
    if both := kept & dropped:
        raise _replanned(min(both)[1], "--where keeps only some of its trials")
    chosen = {key: run for key, run in runs.items() if key in kept}
    return chosen, others


def _referee(name: str, studies: _StudiesByMethod, design: SequentialDesign) -> Referee:
    if missing := set(design.methods) - studies.keys():
        message = f"the run {quoted(name)} lacks its study of {quoted(min(missing))}"
        raise InputError("missing-study", message, hint="give all of its studies")
    outcomes = []
    for method in design.methods:
        system, attempts = studies[method]
        outcomes.append(MethodOutcomes(method, f"{name}/{method}", design, system.get(VOID, 0)))
        try:
            outcomes[-1].add(sorted(attempts, key=lambda attempt: attempt.number))
        except (KeyError, TypeError, AttributeError):
            raise damaged_plan(name) from None
    return Referee(design, outcomes)


def _require_as_planned(options: Mapping[str, Any], design: SequentialDesign, name: str) -> None:
    planned: dict[str, Sequence[object]] = {
        "method": ["method", "study"],
        "study": ["group"],
        "paired": ["group", "seed"],
        "about": ["configurations"],
        "trials": [design.trials],
        design.direction: ["value"],
    }
    amounts = {"margin": design.margin, "overlap": design.overlap, "budget": design.budget}
    for option, value in options.items():
        if option in amounts:
            is_planned = read_amount(value, f"--{option}") == amounts[option]
        else:
            word = value.removeprefix("user_attrs_") if isinstance(value, str) else value
            is_planned = option in ("claim", "where") or word in planned.get(option, ())
        if not is_planned:
            raise _replanned(name, f"--{option.replace('_', '-')} asks another question")


def _replanned(name: str, how: str) -> InputError:
    message = f"the run {quoted(name)} can be judged only by the rule that stops it, and {how}"
    return InputError("stopped-by-rule", message, hint="leave that out, or plan a new run")
