"""The audit: puts each pair of methods to the evidence."""

from modalhpo.analyses.audit import ties
from modalhpo.analyses.audit.contest import Contest
from modalhpo.analyses.audit.order import order_of
from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.question import question_of
from modalhpo.analyses.audit.ranges import search_of
from modalhpo.analyses.audit.results import Asked, AuditFacts
from modalhpo.analyses.audit.verdicts import Judgement, levels_of
from modalhpo.analyses.inspection import summarize
from modalhpo.analyses.log_options import READING, OpenLog
from modalhpo.evidence.samples import Sample


def asked_of(log: OpenLog) -> Asked:
    sample = Sample(log.entries, log.selection)
    asking = {key: value for key, value in log.options.items() if key not in READING}
    question = question_of(sample.trials if sample.selection.task else sample.table, **asking)
    return Asked(log.sources, log.options, sample, question)


def audit(asked: Asked) -> AuditFacts:
    sample, question, names = asked.sample, asked.question, asked.methods
    table = sample.table
    if question.test_size is not None:
        ties.require_unit_range(table, question)
    pools = {name: sample.pool(name) for name in names}
    sample.require_sound(list(pools.values()))
    contests = [
        Contest.of(sample, question, pair.winner, pair.loser, pair.margin)
        for pair in question.pairs
    ]
    levels = levels_of(contests, question)
    pairs = tuple(Pair(Judgement(contest, levels)) for contest in contests)
    return AuditFacts(
        **asked._asdict(),
        inspection=summarize(sample),
        levels=levels,
        searches={n: search_of(sample, n) for n in names},
        pairs=pairs,
        order=order_of(names, pairs),
        opposed=bool(question.report_on)
        and all(ties.is_opposed(pool, question) for pool in pools.values()),
    )
