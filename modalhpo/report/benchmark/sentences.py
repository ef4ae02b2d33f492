"""What a benchmark audit says, as sentences. Users' text is not escaped."""

from collections.abc import Iterator

import numpy as np

from modalhpo.analyses.audit.facts import PairVerdict, Reason
from modalhpo.analyses.benchmark.analysis import BenchmarkFacts
from modalhpo.analyses.benchmark.matches import PAPER_TASKS, PAPER_WINS, TaskPair
from modalhpo.base.text import counted, listed, quoted, tallied
from modalhpo.logic.numbers import spelled
from modalhpo.report.audit.commands import command
from modalhpo.report.audit.figures import about, percent, share, value
from modalhpo.report.audit.ranking import overall
from modalhpo.report.audit.sentences import by, no_worse
from modalhpo.report.audit.steps import GOALS, Step, asking_alone, claiming_less, settling

_SUMMARIES = {
    "mean": "the mean",
    "median": "the median",
    "mean_rank": "the mean rank",
    "record": "the record",
}
_HOPELESS = 2_000


def headline(pair: TaskPair) -> str:
    """The conclusion, to follow the verdict's word."""
    lead = f"{pair.leader} beats {pair.other}{by(pair)}"
    if pair.verdict is PairVerdict.DEFENDED:
        return f"{lead} on most tasks like these."
    if pair.verdict is PairVerdict.EQUIVALENT:
        return f"neither {pair.leader} nor {pair.other} wins{by(pair)} on most tasks like these."
    if pair.verdict is PairVerdict.FRAGILE:
        if pair.inside_each:
            tasks = "this one task" if pair.draws == 1 else f"each of these {pair.draws:,} tasks"
            return f"{lead} on {tasks}, but perhaps not on others."
        return f"{lead}, but only for a mix of tasks very like this one."
    if pair.reason is Reason.AMBIGUOUS:
        return f"whether {lead} depends on how the table is read."
    return f"this table does not show that {lead} on most tasks, nor the opposite."


def record(pair: TaskPair, of: str | None = None) -> str:
    """Wins, losses and ties, of the leader unless another is named."""
    wins, losses, ties = pair.record
    return f"{losses}-{wins}-{ties}" if of == pair.other else f"{wins}-{losses}-{ties}"


def effect_sentence(audit: BenchmarkFacts, pair: TaskPair) -> str:
    (wins, losses, _), effect = pair.record, pair.effect
    if effect.low is None or effect.high is None:
        return f"{pair.leader} and {pair.other} have no task in common."
    name = audit.question.report_on or audit.table.objective
    return (
        f"{pair.leader} has the better {name}{by(pair)} on {wins:,} of "
        f"{counted(pair.draws, 'task')} "
        f"({percent(pair.chance)}; could be {percent(effect.low)} to {percent(effect.high)}), and "
        f"{pair.other} on {losses:,}."
    )


def scope_sentence(audit: BenchmarkFacts) -> str:
    count, source = len(audit.suite.tasks), audit.table.source
    return (
        f"This is about tasks: new ones like the {count:,} in {source}, with each method as it "
        "was run there."
    )


def reasons(audit: BenchmarkFacts, pair: TaskPair) -> Iterator[str]:
    leader, trimmed = pair.leader, share(1 - audit.question.overlap)
    among = " among so many pairs" * (audit.levels.lead < audit.question.risk)
    if kept_up := no_worse(audit, pair):
        yield kept_up[1]
        return
    yield from (doubt.finding for doubt in pair.doubts)
    if pair.verdict is PairVerdict.DEFENDED:
        still = f", and still would if someone dropped {trimmed} of them" * (
            audit.question.overlap < 1
        )
        yield f"{leader} wins more of these tasks than luck can explain{still}."
    elif pair.verdict is PairVerdict.EQUIVALENT:
        yield f"Each stays within {spelled(pair.margin)} of the other on most of the tasks."
    elif pair.inside_each:
        yield (
            "The runs inside each task show the lead, but so few tasks say little of the next one."
        )
    elif pair.verdict is PairVerdict.FRAGILE and not pair.doubts:
        yield (
            f"{leader} wins with these tasks. Someone who dropped {trimmed} of them might not "
            "see it win."
        )
    elif pair.reason is Reason.TOO_FEW:
        yield (
            f"They share only {counted(pair.draws, 'task')}: too few to tell a lead from "
            f"luck{among}."
        )
    elif pair.reason is Reason.NO_LEAD:
        yield (
            f"Neither wins{by(pair)} more than half of the tasks. A tie counts against the leader."
        )
    elif pair.reason is Reason.TOO_CLOSE:
        yield f"With {counted(pair.draws, 'task')}, that record could be luck{among}."


def flip_sentence(pair: TaskPair) -> str:
    if not pair.flip:
        return "The two have the same record already."
    if len(pair.flip) == pair.draws:
        return f"No choice among these tasks takes the lead from {pair.leader}."
    names = listed(map(quoted, pair.flip), most=3)
    return (
        f"Without {counted(len(pair.flip), 'task')} that it won, such as {names}, {pair.leader} "
        "would no longer lead."
    )


def picking_sentence(pair: TaskPair) -> str:
    if pair.cherry_picking is None:
        return ""
    return (
        f"{pair.other} may still win or tie {percent(1 - float(pair.chance_at_least))} of new "
        f"tasks. Someone could then try about {about(pair.cherry_picking)} tasks, and report "
        f"{PAPER_TASKS} on which it wins or ties {PAPER_WINS} times."
    )


def cautions(audit: BenchmarkFacts, pair: TaskPair) -> Iterator[str]:
    says: dict[str | None, list[str]] = {}
    for summary, winner in pair.winners.items():
        # Scores that go both ways have no mean.
        if summary in ("record", "mean_rank") or not audit.sample.selection.minimize_where:
            says.setdefault(winner, []).append(_SUMMARIES[summary])
    if len(says.keys() - {None}) > 1:
        sides = (f"{name or 'neither'} by {listed(summaries)}" for name, summaries in says.items())
        yield f"Summaries disagree. The winner is {'; '.join(sides)}."
    if pair.tuned_more:
        name, more, fewer = pair.tuned_more
        ties = (
            f" {counted(pair.tuning_ties, 'task counts', 'tasks count')} as tied for that."
            * bool(pair.tuning_ties)
        )
        yield f"{name} was tuned more: {more:,} configurations against {fewer:,}.{ties}"
    for name, tasks in pair.lacking.items():
        if tasks and not any(doubt.finding.startswith(f"{name} lacks") for doubt in pair.doubts):
            yield f"Left out, since {name} lacks them: {listed(map(quoted, tasks), most=6)}."


def as_read(audit: BenchmarkFacts, advising: bool = True) -> Iterator[str]:
    table, selection = audit.table, audit.sample.selection
    if table.set_aside:
        yield f"Set aside: {tallied(table.set_aside)}."
    if selection.study:
        yield "In a task, a method scores the mean of its studies, and a study its best trial."
    elif table.params is None and any(
        np.max(audit.suite.entrant(m).runs) > 1 for m in audit.methods
    ):
        advice = " If they are configurations, give --params." * advising
        yield f"A method's rows in a task are taken as repeats, and averaged.{advice}"
    yield from table.notes


def guarantee(audit: BenchmarkFacts) -> str:
    return (
        f"A false lead is established in at most 1 of {value(audit.question.budget)} "
        "tables, if the "
        "tasks are a fair sample and were chosen before the scores were seen. No verdict compares "
        "scores across tasks."
    )


def conclusion(audit: BenchmarkFacts) -> tuple[PairVerdict, str]:
    return overall(audit, lambda _: " on most tasks like these")


def next_steps(audit: BenchmarkFacts, pair: TaskPair) -> list[Step]:
    if audit.is_settled(pair):
        return [Step("Report this with its tasks. --markdown or --latex writes it up for a paper.")]
    if pair.doubts:
        return list(settling(audit, pair.doubts))
    if len(audit.pairs) == 1 or pair.chance <= 0.5:
        return [_more_tasks(audit, pair)]
    return [asking_alone(audit, pair), _more_tasks(audit, pair)]


def _more_tasks(audit: BenchmarkFacts, pair: TaskPair) -> Step:
    for verdict, goal in GOALS.items():
        if (count := getattr(pair.needed, verdict)) and count <= _HOPELESS:
            text = f"To {goal}, bring both methods to about {count + count // 2:,} tasks, then:"
            return Step(text, command(audit, {}))
    if pair.overlap:
        return claiming_less(audit, "tasks", pair.overlap)
    if pair.draws >= 12 and not pair.margin and (margin := _usual_gap(pair)):
        text = f"If a difference under {margin} does not matter, ask whether the two are alike:"
        return Step(text, command(audit, {"margin": margin, "claim": None}))
    text = f"Bring both methods to {max(2 * pair.draws, 30):,} tasks, then:"
    return Step(text, command(audit, {}))


def _usual_gap(pair: TaskPair) -> str | None:
    gaps = abs(pair.differences[np.isfinite(pair.differences)])
    gap = float(np.quantile(gaps, 0.9)) if len(gaps) else 0
    return f"{gap * 1.05:.2g}" if gap else None
