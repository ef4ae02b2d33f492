"""Opens a database without changing it, or leaving files beside an SQLite file."""

import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from modalhpo.base.addresses import Address
from modalhpo.base.deadline import check_time
from modalhpo.logs import servers
from modalhpo.logs.contents import File, limit_rows, reading, unreadable

_LOCK_SECONDS = 2
_BUSY = "try again when nothing is writing to it"
_RECOVER = "open it once with the tool that wrote it, which undoes that write"
_VISIBLE = "SELECT relname FROM pg_class WHERE pg_table_is_visible(oid)"

Store: TypeAlias = File | Address


@dataclass(frozen=True)
class Database:
    """Queries must suit all three dialects. So `key`, which MySQL reserves, follows its table."""

    store: Store
    _connection: Any
    _list_tables: str

    def rows(self, query: str, *values: object) -> Iterable[Any]:
        rows: Iterable[Any] = self._run(query, *values)
        return rows

    @cached_property
    def tables(self) -> set[str]:
        return {name for (name,) in self.rows(self._list_tables)}

    def columns(self, table: str) -> set[str]:
        return {name for name, *_ in self._run(f"SELECT * FROM {table} WHERE 1 = 0").description}

    def limit(self, table: str) -> None:
        ((count,),) = self.rows(f"SELECT count(*) FROM {table}")
        limit_rows(self.store, count)

    def _run(self, query: str, *values: object) -> Any:
        check_time()
        cursor = self._connection.cursor()
        cursor.execute(query if isinstance(self.store, File) else query.replace("?", "%s"), values)
        return cursor


@contextmanager
def opened(store: Store) -> Iterator[Database]:
    """Every query sees the same committed state."""
    if isinstance(store, File):
        connect, tables = _sqlite(store), "SELECT name FROM sqlite_master WHERE type = 'table'"
    elif store.is_postgresql:
        connect, tables = servers.postgresql(store, _LOCK_SECONDS), _VISIBLE
    else:
        connect, tables = servers.mysql(store, _LOCK_SECONDS), "SHOW TABLES"
    with connect as connection:
        yield Database(store, connection, tables)


def tables_of(store: Store) -> set[str]:
    with opened(store) as database:
        return database.tables


@contextmanager
def _sqlite(file: File) -> Iterator[sqlite3.Connection]:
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
