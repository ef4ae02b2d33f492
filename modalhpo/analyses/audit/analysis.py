"""The audit: builds a theory about each pair of methods, checks it, and gathers the evidence."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path

from modalhpo.analyses.audit import scans, ties
from modalhpo.analyses.audit.contest import HALF, Contest
from modalhpo.analyses.audit.export import require_writable, theory_text
from modalhpo.analyses.audit.order import order_of
from modalhpo.analyses.audit.question import Question, question_of
from modalhpo.analyses.audit.ranges import search_of
from modalhpo.analyses.audit.results import Audit, Doubt, Pair, Ruling, Ties
from modalhpo.analyses.audit.theory import (
    POPULATION,
    SAMPLE,
    Reading,
    data_of,
    sections_of,
)
from modalhpo.analyses.inspection import summarize
from modalhpo.analyses.log_options import selection_of, sources_of
from modalhpo.base.amounts import Amount, Share
from modalhpo.base.deadline import check_time
from modalhpo.base.files import write_text
from modalhpo.chances.boxes.flips import flip
from modalhpo.chances.searches import Pool
from modalhpo.checking.theories import check_theory
from modalhpo.evidence.confidence import chance_at_least
from modalhpo.evidence.draws import as_means, basis_of
from modalhpo.language.theory import Theory
from modalhpo.logic.selection import Selection, Source
from modalhpo.logs.reading import read_trials
from modalhpo.logs.trials import Origin, TrialTable


def audit(
    source: object,
    *,
    method: str | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    params: str | Sequence[str] | None = None,
    cost: str | None = None,
    where: str | None = None,
    step: str = "last",
    study: str | None = None,
    claim: str | Sequence[str] | None = None,
    trials: int | None = None,
    overlap: Share = "90%",
    budget: Amount = "20x",
    margin: Amount = 0,
    report_on: str | None = None,
    report_direction: str | None = None,
    tie_tolerance: Amount = 0,
    test_size: int | None = None,
    emit_theory: str | os.PathLike[str] | None = None,
    certificates: str | os.PathLike[str] | None = None,
    html: str | os.PathLike[str] | None = None,
) -> Audit:
    """For each pair of methods, whether one may be said to beat the other.

    The source is whatever `inspect` takes, and the keywords are the options of `modalhpo audit`.
    """
    sources = sources_of(source)
    selection = selection_of(
        method=method,
        maximize=maximize,
        minimize=minimize,
        params=params,
        cost=cost,
        where=where,
        step=step,
        study=study,
    )
    if emit_theory is not None:
        require_writable(Path(emit_theory), sources)
    table = read_trials(sources, selection)
    question = question_of(
        table,
        claim=claim,
        trials=trials,
        overlap=overlap,
        budget=budget,
        margin=margin,
        report_on=report_on,
        report_direction=report_direction,
        tie_tolerance=tie_tolerance,
        test_size=test_size,
    )
    result = _audited(table, question, sources, selection, certificates)
    if emit_theory is not None:
        write_text(emit_theory, result.theory_text(Path(emit_theory).parent))
    if html is not None:
        result.to_html(html)
    return result


def _audited(
    table: TrialTable,
    question: Question,
    sources: Sequence[Source],
    selection: Selection,
    certificates: str | os.PathLike[str] | None,
) -> Audit:
    if question.test_size is not None:
        ties.require_unit_range(table, question)
    names = sorted({name for pair in question.pairs for name in (pair.winner, pair.loser)})
    pools = {name: Pool.of(table, name, table.rows_of(name)) for name in names}
    singles = pools
    if studied := table.studied:
        singles = {name: Pool.of(studied, name, studied.rows_of(name)) for name in names}
    searches = {name: search_of(pools[name], singles[name]) for name in names}
    drawn = {name: search.draws for name, search in searches.items()}
    contests = [Contest.of(pair, pools, drawn, question) for pair in question.pairs]
    sections = sections_of(contests)
    data = data_of(sources, selection, question.risk)
    checks = tuple(check for section in sections for check in section.checks(*data))
    tables = {SAMPLE: table, POPULATION: table}
    report = check_theory(Theory("<audit>", checks), tables, certificates=certificates)
    verdicts = {result.name: result.verdict for result in report.results if result.verdict}
    means = _configurations(singles)
    pairs = [_pair(s.contest, s.read(verdicts), means) for s in sections]
    if question.test_size is not None:
        queries = _queries(table, question)
        pairs = [
            replace(pair, holdout=ties.holdout(contest, question.test_size, *queries))
            for pair, contest in zip(pairs, contests, strict=True)
        ]
    return Audit(
        inspection=summarize(table),
        question=question,
        searches=searches,
        pairs=tuple(pairs),
        order=order_of(names, pairs),
        opposed=bool(question.report_on)
        and all(ties.is_opposed(p, question) for p in pools.values()),
        verdicts=verdicts,
        theory_text=partial(theory_text, checks, verdicts),
    )


def _configurations(pools: Mapping[str, Pool]) -> Mapping[str, Pool]:
    """With one row for each configuration."""
    if all(pool.configuration.max() + 1 == len(pool) for pool in pools.values()):
        return pools
    return dict(zip(pools, as_means(list(pools.values()), [True] * len(pools)), strict=True))


def _queries(table: TrialTable, question: Question) -> tuple[int, bool]:
    """How many scores the test set gave, and whether any trial was chosen in the light of them."""
    if table.studied:
        return len(table.studied), question.report_on is None
    pools = (Pool(table, name, table.rows_of(name)) for name in table.method.names)
    marked = bool((table.origin == Origin.ADAPTIVE).any())
    adaptive = marked or any(basis_of(pool).is_adaptive for pool in pools)
    return len(table), adaptive and question.report_on is None


def _pair(contest: Contest, reading: Reading, means: Mapping[str, Pool]) -> Pair:
    check_time()
    question, trials = contest.question, contest.trials
    leader, other, family = contest.leader.method, contest.other.method, contest.family(trials)
    chance, other_chance = (c.chance(family.plain) for c in (contest.wins, contest.loses))
    doubt = None
    if reading.ruling is Ruling.UNDECIDED:
        doubt = _doubt(contest, reading, leads=chance.low > HALF)
    tied = None
    if question.report_on is not None:
        tolerance = question.tie_tolerance
        ours, theirs = (ties.tied(p, question, tolerance) for p in (contest.leader, contest.other))
        tied = Ties(reading.ties_hold, ours, theirs) if ours and theirs else None
    # The margin belongs to the reported column, and the flip to the objective.
    flip_margin = contest.margin if question.report_on is None else Fraction(0)
    return Pair(
        leader=leader,
        other=other,
        verdict=reading.ruling,
        doubt=doubt,
        trials=trials,
        of_studies=contest.leader.table.studied is not None,
        margin=contest.margin,
        draws=contest.draws,
        chance=float(sum(chance) / 2),
        other_chance=float(sum(other_chance) / 2),
        at_least=chance_at_least(family, contest.wins, question.risk),
        overlap=scans.least_overlap(contest) if reading.established else None,
        reverses_at=reading.reverses_at,
        curve=scans.curve(contest, reading.reverses_at),
        reseed=scans.reseed(contest, trials, trials),
        full_reseed=scans.full_reseed(contest),
        outspent_at=scans.outspent_at(contest),
        flip=flip(means[leader], means[other], flip_margin),
        needed=scans.needed(contest, reading.ruling),
        ties=tied,
        holdout=None,
    )


def _doubt(contest: Contest, reading: Reading, leads: bool) -> Doubt:
    if not contest.draws:
        return Doubt.ADAPTIVE
    if not scans.could_establish(contest, contest.trials):
        return Doubt.TOO_FEW
    if reading.reverses_at is not None:
        return Doubt.REVERSES
    return Doubt.TOO_CLOSE if leads else Doubt.NO_LEAD
