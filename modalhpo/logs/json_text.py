"""JSON as tuners write it: with bare NaN, and perhaps still growing."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from modalhpo.base.deadline import check_time
from modalhpo.logs.contents import CUT_SHORT, MOST_ROWS, File, first_line, limit_rows, unreadable


def document(file: File | Path) -> Any:
    file = File(file) if isinstance(file, Path) else file
    text = file.text
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "if it is still being written, try again"
        raise unreadable(file, f"it is not valid JSON: {first_line(error)}", hint) from None


class Lines:
    """The objects of a JSON Lines file, each with its line's number."""

    def __init__(self, file: File, most: int = MOST_ROWS) -> None:
        limit_rows(file, file.contents.count(b"\n"), most)
        self.file = file
        self.set_aside: dict[str, int] = {}

    def __iter__(self) -> Iterator[tuple[int, dict[str, Any]]]:
        contents = self.file.contents
        lines = contents.rstrip().splitlines()
        decode = json.JSONDecoder().decode
        for number, line in enumerate(lines, 1):
            if not number % 10_000:
                check_time()
            try:
                record = decode(line.decode())
            except (ValueError, RecursionError) as error:
                if not line.strip():
                    continue
                if number == len(lines) and not contents.endswith((b"\n", b"\r")):
                    self.set_aside[CUT_SHORT] = 1
                    return
                why = getattr(error, "msg", None) or first_line(error)
                raise unreadable(self.file, f"line {number} is not valid JSON: {why}") from None
            if not isinstance(record, dict):
                raise unreadable(self.file, f"line {number} is not a JSON object")
            yield number, record
