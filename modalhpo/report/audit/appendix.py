"""An audit for a paper's appendix: what was run, what it shows, and how far that reaches."""

from collections.abc import Iterator

from modalhpo.analyses.audit.pairs import Pair
from modalhpo.analyses.audit.results import AuditFacts
from modalhpo.base.text import listed, tallied
from modalhpo.evidence.notes import draw_notes
from modalhpo.logic.numbers import spelled
from modalhpo.report.audit import advice, figures, sentences
from modalhpo.report.audit.markup import AppendixTable


def written_up(audit: AuditFacts) -> tuple[str, list[AppendixTable]]:
    return _paragraph(audit), _tables(audit)


def _paragraph(audit: AuditFacts) -> str:
    return " ".join([*_design(audit), *_verdicts(audit), *_scope(audit)])


def _design(audit: AuditFacts) -> Iterator[str]:
    summaries = [audit.inspection.methods[name] for name in audit.searches]
    trials, failed = sum(s.trials for s in summaries), sum(s.failed for s in summaries)
    yield (
        f"We compared {listed(audit.searches)} on {sentences.metric(audit)}, "
        f"with {sentences.runs(audit.pairs[0], trials)} in all over the ranges in the table."
    )
    if failed:
        yield f"Of these, {failed:,} failed; a failure counts as worse than any score."
    else:
        yield "No trial failed."
    if audit.table.cost_name:
        total = sum(_compute(audit, name) for name in audit.searches)
        yield f"Their total compute ({audit.table.cost_name}) was {spelled(total, 4)}."
    yield (
        "We say that one method beats another with k trials each if, when each gets k random "
        "trials, its best one wins more often than not. Such a lead is defended if it is "
        "established for fresh trials from any searches that keep "
        f"{figures.share(audit.question.overlap)} of ours."
    )


def _verdicts(audit: AuditFacts) -> Iterator[str]:
    if len(audit.pairs) > 1:
        yield from sentences.order_sentences(audit)
        yield "The table of verdicts gives each pair's number of trials and margin."
        return
    (pair,) = audit.pairs
    yield f"The verdict of modalhpo is {pair.verdict}: {sentences.headline(pair, 'ours')}"
    yield sentences.effect_sentence(audit, pair)
    yield from sentences.explanation(audit, pair, "our")
    yield sentences.flip_sentence(audit, pair)


def _scope(audit: AuditFacts) -> Iterator[str]:
    table = audit.table
    yield from dict.fromkeys(sentences.scope_sentence(audit, pair.about) for pair in audit.pairs)
    yield advice.guarantee(audit)
    yield from draw_notes({name: search.draws for name, search in audit.searches.items()})
    if audit.question.report_on is None:
        yield f"Trials were selected and compared on the same {table.objective}."
    yield from table.notes
    if table.set_aside:
        yield f"We set aside {tallied(table.set_aside)}."


def _tables(audit: AuditFacts) -> list[AppendixTable]:
    if len(audit.pairs) == 1:
        return [_searches(audit)]
    header = ["Leader", "Other", "Verdict", "Trials", "Margin", "Effect", "Overlap"]
    caption = (
        "Verdicts. Trials: for each method. Effect: the leader's median advantage. "
        "Overlap: the least at which its lead is established."
    )
    return [
        _searches(audit),
        AppendixTable(caption, header, list(map(_verdict, audit.pairs)), "wwlrrrr"),
    ]


def _searches(audit: AuditFacts) -> AppendixTable:
    """A row for each method and parameter."""
    table = audit.table
    header = ["Method", "Trials", "Failed", "Best", *["Compute"] * bool(table.cost_name), "Ranges"]
    rows = []
    for name in audit.searches:
        summary = audit.inspection.methods[name]
        best = "none" if summary.best is None else spelled(summary.best)
        cells = [name, f"{summary.trials:,}", f"{summary.failed:,}", best]
        cells += [spelled(_compute(audit, name), 4)] if table.cost_name else []
        first, *rest = list(_ranges(audit, name)) or ["no parameters"]
        rows += [[*cells, first], *([*[""] * len(cells), extent] for extent in rest)]
    caption = f"The searches. Best: the best {table.objective} of one trial."
    if table.cost_name:
        caption += f" Compute: the total of {table.cost_name}."
    caption += " Ranges: the values that were tried."
    return AppendixTable(caption, header, rows, f"w{'r' * (len(header) - 2)}W")


def _ranges(audit: AuditFacts, name: str) -> Iterator[str]:
    for param, values in audit.searches[name].ranges.items():
        if isinstance(values, frozenset):  # more of them than a screen has room for
            yield f"{param}: {listed(sorted(values), 'or')}"
        else:
            yield f"{param}: {figures.limit(values)}"


def _compute(audit: AuditFacts, name: str) -> float:
    return (audit.searches[name].mean_cost or 0.0) * audit.inspection.methods[name].trials


def _verdict(pair: Pair) -> list[str]:
    overlap = "none" if pair.overlap is None else figures.share(pair.overlap)
    effect = "none" if pair.effect.estimate is None else figures.difference(pair.effect.estimate)
    design = f"{pair.trials:,}", spelled(pair.margin)
    return [pair.leader, pair.other, pair.verdict, *design, effect, overlap]
