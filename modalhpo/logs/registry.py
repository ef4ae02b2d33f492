"""How each format is recognised. Its reader is imported only when a log needs it.

The first match in each list wins. A module in tables/ has `read(file, most_rows)`, and one in
tools/ has `read(source, curves)`, which gives a `Log` for each study.
"""

import re
from collections.abc import Callable, Collection

from modalhpo.logs.contents import File

TABLES: dict[str, bytes] = {
    "parquet": rb"PAR1[\x00-\x1f]",
    "spreadsheet": rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    "json_lines": rb'\{\s*["}]|\[\s*[{\]]',
    "delimited": rb"",
}
"""By how the file starts."""

FILES: dict[str, Callable[[File], object]] = {}

FOLDERS: dict[str, str] = {}
"""By a file that the folder holds, at any depth."""

SKIPPED_FOLDERS = frozenset({"artifacts", "metrics", "params", "tags", ".git", ".venv"})

OBJECTS: dict[str, str] = {}
"""By an attribute."""

FRAMES: dict[str, Callable[[Collection[str]], object]] = {
    "plain": lambda has: True,
}
"""By the headings of a table, in the spelling of `headings.plain`."""


def table_reader(file: File) -> str:
    return next(module for module, start in TABLES.items() if re.match(start, file.head))
