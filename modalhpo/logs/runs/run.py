"""A run: where it is, and which files are its own."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from modalhpo.logs.runs.naming import Role

Place = tuple[str, ...]


class RunFile(NamedTuple):
    path: str
    name: str
    """The same for its like in any run: without the run's name, and without a step's number."""
    role: Role
    within: tuple[str, ...] = ()
    """The folders between the run and the file."""
    step: int = 0
    """Files with one name and place are one series, in this order."""


@dataclass(slots=True, eq=False)
class Run:
    place: Place
    """The names that lead to it from the folder that was given."""
    files: list[RunFile]
    tool: str | None = None
    inherited: list[RunFile] = field(default_factory=list)
    """Settings of the folders above it, the nearest first."""
    started: float | None = None

    def names(self, *roles: Role) -> set[str]:
        return {file.name for file in self.files if not roles or file.role in roles}

    @property
    def results(self) -> set[str]:
        return self.names(Role.RESULTS, Role.EVENTS)

    def absorb(self, part: Run, within: tuple[str, ...], step: int | None = None) -> None:
        self.files += [
            file._replace(within=within + file.within, step=step or file.step)
            for file in part.files
        ]
        self.started = self.started or part.started
