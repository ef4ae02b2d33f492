"""Connects to PostgreSQL or MySQL, in one transaction in which the server refuses any write."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from modalhpo.base.addresses import Address
from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, quoted
from modalhpo.logs.contents import first_line, unreadable

_CONNECT_SECONDS = 10
# PyMySQL has others that run statements or send local files.
_MYSQL_OPTIONS: dict[str, Any] = {
    **dict.fromkeys(["user", "password", "charset", "unix_socket"], str),
    **dict.fromkeys(["ssl_ca", "ssl_cert", "ssl_key", "ssl_key_password"], str),
    **dict.fromkeys(
        ["ssl_verify_cert", "ssl_verify_identity", "ssl_disabled"],
        lambda text: text.lower() not in ("false", "no", "off", "0"),
    ),
    **dict.fromkeys(["connect_timeout", "read_timeout"], int),
}


@contextmanager
def postgresql(address: Address, lock_seconds: int) -> Iterator[Any]:
    try:
        import psycopg
    except ImportError:
        raise _no_driver(address, "psycopg[binary]") from None
    parts = {"user": address.user, "host": address.host, "port": address.port}
    given = {key: value for key, value in (parts | {"dbname": address.database}).items() if value}
    given |= dict(address.options + address.secrets) | {"client_encoding": "utf8"}
    try:
        settings = psycopg.conninfo.make_conninfo(f"connect_timeout={_CONNECT_SECONDS}", **given)
        with closing(psycopg.connect(settings)) as connection:
            connection.read_only = True
            connection.isolation_level = psycopg.IsolationLevel.REPEATABLE_READ
            connection.execute(f"SET LOCAL lock_timeout = '{lock_seconds}s'")
            yield connection
    except (psycopg.Error, UnicodeError) as error:
        raise _refused(address, first_line(error).rpartition(" failed: ")[2]) from None


@contextmanager
def mysql(address: Address, lock_seconds: int) -> Iterator[Any]:
    try:
        import pymysql
    except ImportError:
        raise _no_driver(address, "pymysql[rsa]") from None
    given: dict[str, Any] = {
        "user": address.user or None,
        "password": os.environ.get(address.variable, ""),
        "connect_timeout": _CONNECT_SECONDS,
    }
    for key, value in address.options + address.secrets:
        if key not in _MYSQL_OPTIONS:
            hint = f"an address may have {listed(_MYSQL_OPTIONS, 'or')}"
            raise unreadable(address, f"{quoted(key)} is no known option", hint)
        if _MYSQL_OPTIONS[key] is int and not (value.isdecimal() and 0 < int(value) < 10**6):
            raise unreadable(address, f"{key} is a whole number of seconds")
        given[key] = _MYSQL_OPTIONS[key](value)
    if pymysql.charset.charset_by_name(given.get("charset", "utf8")) is None:
        raise unreadable(address, f"{quoted(given['charset'])} is no known charset")
    if not address.database:
        raise unreadable(address, "it names no database", "end it with /NAME")
    given["password"] = os.fsencode(given["password"])  # PyMySQL would encode it as Latin-1
    given |= {"host": address.host or None, "port": address.port or 0, "database": address.database}
    try:
        connection = pymysql.connect(**given)
    except (pymysql.Error, OSError, ValueError, RuntimeError) as error:
        raise _refused(address, str(error.args[-1])) from None
    try:
        with closing(connection):
            connection.query(f"SET SESSION lock_wait_timeout = {lock_seconds}")
            connection.query("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
            connection.query("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")
            yield connection
    except pymysql.Error as error:
        raise _refused(address, str(error.args[-1])) from None


def _no_driver(address: Address, package: str) -> InputError:
    return unreadable(address, "its driver is not installed", f"run pip install '{package}'")


def _refused(address: Address, why: str) -> InputError:
    hint = f"give the password in the environment variable {address.variable}"
    is_asked = "password" in why and not address.secrets
    return unreadable(address, " ".join(why.split()), hint if is_asked else "")
