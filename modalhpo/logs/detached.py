"""Entries as plain data, with no tie to a reader or a database, so that they can be pickled."""

from dataclasses import replace

import polars as pl

from modalhpo.logs.entries import Entries
from modalhpo.logs.log import Log


def detached(entries: Entries, objective: str) -> Entries:
    named = (replace(part.named, log=_detached(part.log, objective)) for part in entries.parts)
    return Entries([replace(p, named=n) for p, n in zip(entries.parts, named, strict=True)])


def _detached(log: Log, objective: str) -> Log:
    frame, heading = log.frame, log.frame.find(objective)
    places = pl.Series(list(map(frame.row, range(len(frame)))), dtype=pl.String)
    extremes = {heading: log.extremes(heading)}.__getitem__ if heading and log.extremes else None
    return replace(log, frame=replace(frame, row=places.item), extremes=extremes)
