"""The audit: puts each pair of methods to the evidence."""

from collections.abc import Mapping
from typing import Any

from modalhpo.analyses.audit import ties
from modalhpo.analyses.audit.contest import Contest
from modalhpo.analyses.audit.order import order_of
from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.question import question_of
from modalhpo.analyses.audit.ranges import search_of
from modalhpo.analyses.audit.results import Asked, Audit
from modalhpo.analyses.audit.rulings import Judgement, levels_of
from modalhpo.analyses.inspection import summarize
from modalhpo.analyses.log_options import selection_of, sources_of
from modalhpo.analyses.proposals import proposing


def asked_of(source: object, reading: Mapping[str, Any], asking: Mapping[str, Any]) -> Asked:
    """`reading` has keywords of `selection_of`, and `asking` those of `question_of`."""
    sources, selection = sources_of(source), selection_of(**reading)
    with proposing("audit", sources, selection, {**reading, **asking}) as read:
        sample = read()
        table = sample.trials if sample.selection.task else sample.table
        return Asked(sources, {**reading, **asking}, sample, question_of(table, **asking))


def audit(asked: Asked) -> Audit:
    sample, question, names = asked.sample, asked.question, asked.methods
    table = sample.table
    if question.test_size is not None:
        ties.require_unit_range(table, question)
    pools = {name: sample.pool(name) for name in names}
    sample.require_sound(list(pools.values()))
    contests = [
        Contest.of(sample, question, pools[pair.winner], pools[pair.loser], pair.margin)
        for pair in question.pairs
    ]
    levels = levels_of(contests, question)
    pairs = tuple(Pair(Judgement(contest, levels)) for contest in contests)
    return Audit(
        **asked._asdict(),
        inspection=summarize(table),
        levels=levels,
        searches={n: search_of(sample, n) for n in names},
        pairs=pairs,
        order=order_of(names, pairs),
        opposed=bool(question.report_on)
        and all(ties.is_opposed(pool, question) for pool in pools.values()),
    )
