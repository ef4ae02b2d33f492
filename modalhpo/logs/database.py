"""Opens an SQLite file without changing it or leaving files beside it."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from modalhpo.logs.contents import File, limit_rows, reading, unreadable

_LOCK_SECONDS = 2
_BUSY = "try again when nothing is writing to it"
_RECOVER = "open it once with the tool that wrote it, which undoes that write"


@contextmanager
def opened(file: File) -> Iterator[sqlite3.Connection]:
    """Every query sees the same committed state."""
    with ExitStack() as stack:
        with reading(file.path):
            path = file.path.resolve()
            before = _state(path)
            address = _address(file, path, stack)
        try:
            with closing(sqlite3.connect(address, uri=True, timeout=_LOCK_SECONDS)) as database:
                database.execute("BEGIN")
                yield database
        except sqlite3.Error as error:
            hint = _BUSY if "locked" in str(error) else ""
            if "readonly" in str(error):
                raise unreadable(file, "a write to it was cut off", _RECOVER) from None
            raise unreadable(file, str(error), hint) from None
        if not address.endswith("?mode=ro") and file.in_place and _state(path) != before:
            raise unreadable(file, "it changed while it was read", _BUSY)


def _address(file: File, path: Path, stack: ExitStack) -> str:
    """Only `mode=ro` takes locks. It would create the two side files of a write-ahead log."""
    log, index = Path(f"{path}-wal"), Path(f"{path}-shm")
    if file.in_place:
        writes_ahead = file.head[18:19] == b"\x02"
        if not writes_ahead or (log.exists() and index.exists()):
            return f"{path.as_uri()}?mode=ro"
        if not log.exists():
            return f"{path.as_uri()}?immutable=1"
    from tempfile import TemporaryDirectory

    copy = Path(stack.enter_context(TemporaryDirectory()), "copy")
    if file.in_place:
        shutil.copyfile(path, copy)
        shutil.copyfile(log, f"{copy}-wal")
    else:
        copy.write_bytes(file.contents)
    return copy.as_uri()


def _state(path: Path) -> list[tuple[int, int]]:
    found = [side.stat() for side in (path, Path(f"{path}-wal")) if side.exists()]
    return [(status.st_mtime_ns, status.st_size) for status in found]


def tables_of(database: sqlite3.Connection) -> set[str]:
    query = "SELECT name FROM sqlite_master WHERE type = 'table'"
    return {name for (name,) in database.execute(query)}


def columns_in(database: sqlite3.Connection, table: str) -> set[str]:
    return {name for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [table])}


def limit_table(database: sqlite3.Connection, table: str, file: File) -> None:
    limit_rows(file, database.execute(f"SELECT count(*) FROM {table}").fetchone()[0])


def has_table(file: File, table: str) -> bool:
    with opened(file) as database:
        return table in tables_of(database)
