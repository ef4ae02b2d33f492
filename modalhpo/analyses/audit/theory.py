"""The theory that an audit checks, and the verdicts that are read from its results."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from modalhpo.analyses.audit.contest import Contest
from modalhpo.analyses.audit.question import Question
from modalhpo.analyses.audit.results import Ruling
from modalhpo.analyses.audit.ties import tie_condition
from modalhpo.language.printing import written, written_name, written_number, written_text
from modalhpo.language.theory import Verdict
from modalhpo.logs.selection import Selection, Source

SAMPLE, POPULATION = "trials", "logged"
"""The names of the log, and of the same rows as a table."""
Verdicts = Mapping[str, Verdict]


class Reading(NamedTuple):
    ruling: Ruling
    established: bool
    """For exactly these searches."""
    reverses_at: int | None
    ties_hold: bool


@dataclass(frozen=True, eq=False)
class Section:
    """The part of the theory about one pair."""

    contest: Contest
    leader: str
    other: str
    """The methods as parts of a name, which no other section has."""

    def text(self, expected: Verdicts) -> str:
        return "\n".join(self._lines(expected))

    def read(self, verdicts: Verdicts) -> Reading:
        """The first row that applies is the verdict."""
        contest = self.contest

        def holds(name: str) -> bool:
            return verdicts.get(name) is Verdict.HOLDS

        opposite = {k: verdicts[self._reversal(k)] for k in contest.larger_counts}
        # `unknown` here means true of the logged trials, but not provable for fresh ones.
        logged = [k for k, verdict in opposite.items() if verdict is not Verdict.FAILS]
        proven = [k for k in logged if opposite[k] is Verdict.HOLDS]
        exact = holds(self._lead)
        equivalent = all(map(holds, self._closeness))
        if exact and proven:
            ruling, logged = Ruling.DECEPTIVE, proven
        elif exact and not logged:
            ruling = Ruling.DEFENDED if holds(self._robust_lead) else Ruling.FRAGILE
        else:
            ruling = Ruling.EQUIVALENT if equivalent else Ruling.UNDECIDED
        return Reading(ruling, exact, min(logged, default=None), holds(self._tied_lead))

    @property
    def _lead(self) -> str:
        return f"{self.leader}_leads_{self.other}"

    @property
    def _robust_lead(self) -> str:
        return f"{self._lead}_at_overlap"

    @property
    def _tied_lead(self) -> str:
        return f"{self._lead}_in_every_tie"

    @property
    def _closeness(self) -> tuple[str, str]:
        return (
            f"{self.other}_keeps_up_with_{self.leader}",
            f"{self.leader}_keeps_up_with_{self.other}",
        )

    def _reversal(self, trials: int) -> str:
        return f"{self.other}_leads_{self.leader}_with_{trials}"

    def _lines(self, expected: Verdicts) -> Iterator[str]:
        contest, pair = self.contest, f"{self.leader}_{self.other}"
        names = [written_name(pool.method) for pool in (contest.leader, contest.other)]
        wins, loses = f"{self.leader}_beats_{self.other}", f"{self.other}_beats_{self.leader}"

        def procedure(name: str, draws: str, data: str = SAMPLE) -> Iterator[str]:
            yield ""
            yield f"search {pair}_{name} from {data} {{ {draws} }}"
            yield f"procedure {pair}_{name} {{ choose {pair}_{name} }}"

        def check(name: str, subject: str, claim: str, test: str = "> 1/2") -> str:
            verdict = expected.get(name, Verdict.HOLDS)
            expect = "" if verdict is Verdict.HOLDS else f" expect {verdict}"
            return f"check {name} on {pair}_{subject}: chance({claim}) {test}{expect}"

        random = f"{', '.join(names)}: random"
        yield f"# {' against '.join(names)}"
        yield f"claim {wins} = {written(contest.wins.formula)}"
        yield f"claim {loses} = {written(contest.loses.formula)}"
        yield from procedure("same", f"{random} {contest.trials}")
        yield check(self._lead, "same", wins)
        yield from procedure("near", f"{random} {contest.trials} in any weighting keeping overlap")
        yield check(self._robust_lead, "near", wins)
        if contest.margin:
            for name, formula in zip(self._closeness, contest.held_within_margin(), strict=True):
                yield check(name, "near", written(formula))
        for trials in contest.larger_counts:
            yield from procedure(str(trials), f"{random} {trials}")
            yield check(self._reversal(trials), str(trials), loses)
        if contest.question.report_on is not None:
            tolerance = contest.question.tie_tolerance
            ours, theirs = (tie_condition(p, tolerance) for p in (contest.leader, contest.other))
            if ours and theirs:
                sides = zip(names, (ours, theirs), strict=True)
                draws = "  ".join(f"{name}: random 1 where {written(tie)}" for name, tie in sides)
                yield from procedure("tied", draws, POPULATION)
                yield check(self._tied_lead, "tied", wins, "== 1")


def sections_of(contests: Sequence[Contest]) -> list[Section]:
    """A method that two sections compare with the same rival gets a name for each margin."""
    words: dict[tuple[str, Fraction], str] = {}
    taken: set[str] = set()

    def word(method: str, margin: Fraction) -> str:
        if (method, margin) not in words:
            stem = re.sub(r"^(?![A-Za-z])", "m", re.sub(r"[^A-Za-z0-9]", "", method)[:30])
            choices = (
                f"{stem}{number if number > 1 else ''}" for number in range(1, len(taken) + 2)
            )
            words[method, margin] = next(c for c in choices if c.lower() not in taken)
            taken.add(words[method, margin].lower())
        return words[method, margin]

    return [
        Section(c, word(c.leader.method, c.margin), word(c.other.method, c.margin))
        for c in contests
    ]


def theory_text(
    sources: Sequence[Source],
    selection: Selection,
    question: Question,
    sections: Sequence[Section],
    folder: Path,
    expected: Verdicts,
) -> str:
    """Paths are written relative to the folder."""
    files = ", ".join(_file(source, folder) for source in sources)
    settings = list(_settings(selection))
    level = f"confidence 1 - {written_number(question.risk)}"
    blocks = [
        "# Written by `modalhpo audit`. A lead is defended when it holds at the overlap and the\n"
        "# opposite lead fails at every larger number of trials.",
        f"const overlap = {written_number(question.overlap)}",
        "\n  ".join([f"log {SAMPLE} = {files} {{", *settings, level]) + "\n}",
    ]
    if question.report_on is not None:
        blocks.append("\n  ".join([f"table {POPULATION} = {files} {{", *settings]) + "\n}")
    return "\n\n".join([*blocks, *(section.text(expected) for section in sections)]) + "\n"


def path_of(source: Source) -> Path | None:
    return Path(source.data) if isinstance(source.data, str | os.PathLike) else None


def _file(source: Source, folder: Path) -> str:
    text = "in-memory"
    if (path := path_of(source)) is not None:
        # The file keeps its own name even if it is a link, since that may name its method.
        absolute = path.parent.resolve() / path.name
        same_drive = absolute.drive == folder.resolve().drive
        text = Path(
            os.path.relpath(absolute, folder.resolve()) if same_drive else absolute
        ).as_posix()
    return written_text(text) + (f" as {written_name(source.method)}" if source.method else "")


def _settings(selection: Selection) -> Iterator[str]:
    columns = {
        "method": selection.method,
        "maximize" if selection.maximize else "minimize": selection.objective,
        "cost": selection.cost,
        "study": selection.study,
    }
    yield from (f"{word} {written_name(name.text)}" for word, name in columns.items() if name)
    if selection.params is not None:
        yield f"params {', '.join(written_name(p.text) for p in selection.params) or 'none'}"
    if selection.where is not None:
        yield f"where {written(selection.where)}"
    if selection.step != "last":
        yield f"step {selection.step}"
