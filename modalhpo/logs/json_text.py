"""JSON as tuners write it: with bare NaN, and perhaps still growing."""

import re
from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import jiter

from modalhpo.base.deadline import check_time
from modalhpo.logs.contents import (
    CUT_SHORT,
    MOST_ROWS,
    File,
    decoded,
    limit_rows,
    read_bytes,
    unreadable,
)

_ESCAPE = re.compile(rb"(?is)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.")


def from_json(contents: bytes) -> Any:
    try:
        return jiter.from_json(contents)
    except ValueError:  # Python writes half a character for a path that is not UTF-8
        whole = _ESCAPE.sub(lambda found: rb"\ufffd" if found[1] else found[0], contents)
        return jiter.from_json(whole)


def document(file: File | Path) -> Any:
    check_time()
    contents = file.contents if isinstance(file, File) else read_bytes(file)
    try:
        return from_json(contents)
    except ValueError as error:
        decoded(contents, file)
        hint = "if it is still being written, try again"
        raise unreadable(file, f"it is not valid JSON: {error}", hint) from None


def objects_by_line(
    contents: bytes, source: object, set_aside: Counter[str], most: int = MOST_ROWS
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Those of a JSON Lines file, each with its line's number."""
    limit_rows(source, contents.count(b"\n"), most)
    lines = contents.splitlines(keepends=True) if b"\r" in contents else BytesIO(contents)
    for number, line in enumerate(lines, 1):
        if not number % 10_000:
            check_time()
        try:
            record = from_json(line)
        except ValueError as error:
            if not line.strip():
                continue
            if not line.endswith((b"\n", b"\r")):
                set_aside[CUT_SHORT] += 1
                return
            why = str(error).partition(" at line ")[0]
            raise unreadable(source, f"line {number} is not valid JSON: {why}") from None
        if not isinstance(record, dict):
            raise unreadable(source, f"line {number} is not a JSON object")
        yield number, record
