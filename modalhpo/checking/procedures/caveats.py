"""What a verdict on a log assumes, and what would settle one that is open."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from modalhpo.base.text import counted, listed, printable, quoted
from modalhpo.chances.searches import SearchFamily
from modalhpo.checking.procedures.strategies import Floor
from modalhpo.evidence.fresh import Fresh
from modalhpo.evidence.notes import draw_notes
from modalhpo.language.printing import written_setting

if TYPE_CHECKING:
    from modalhpo.evidence.readings.worlds import Side
    from modalhpo.evidence.samples import Sample


def sample_notes(sample: Sample, family: SearchFamily) -> Iterator[str]:
    if sample.selection.task:
        yield "The tasks are the sample, with each method as it was run in them."
        return
    drawn = {pool.method: sample.draws(pool) for pool in family.pools}
    yield from draw_notes(drawn)
    for allowed in family.per_method:
        count, method = drawn[allowed.pool.method].count, allowed.pool.method
        if 0 < count < (allowed.count or 0):
            yield (
                f"{quoted(method)} has {counted(count, 'independent draw')}, which cannot speak "
                f"for a search of {allowed.count:,}."
            )
    if grids := [quoted(a.pool.method) for a in family.per_method if a.count is None]:
        yield f"The grid of {listed(grids)} stands for its own points, with fresh seeds."


def doubts_of(floors: Sequence[Floor]) -> tuple[str, ...]:
    """What else the bounds had to allow for, with the setting that would spare them."""
    notes = []
    for fresh, family in (floor.test for floor in floors if floor.test):
        if isinstance(fresh, Fresh) and family.is_free and fresh.is_capped(fresh.readings[0]):
            notes.append(
                "These are reruns of given configurations, which cannot show that a lead survives "
                "other tuning. To compare just those, add `about configurations`."
            )
        readings = fresh.readings if isinstance(fresh, Fresh) else fresh.records(family)
        doubts = {doubt.sides: doubt for reading in readings for doubt in reading.doubts[-1:]}
        notes += (" ".join([d.finding, *map(_advice, d.sides)]) for d in doubts.values())
    return tuple(map(printable, dict.fromkeys(notes)))


def _advice(side: Side) -> str:
    steps = (
        f"remove `{word}`" if value is None else f"set `{written_setting(word, value)}`"
        for word, value in side.options.items()
    )
    return f"If {side.meaning}, {listed(steps) or side.remedy}."
