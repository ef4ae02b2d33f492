"""Logs that are given by URL. A password is parted from its URL at once, and never shown."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from modalhpo.base.errors import InputError, Span

# One slash is enough, since that is what `Path` leaves of two.
_SERVER = r"(?is)\s*((postgres|postgresql|mysql|mariadb)(?:\+\w+)?):/{1,2}(.*?)\s*"
_SQLITE = r"(?is)sqlite(?:\+\w+)?:///(?:file:)?([^?]+)(?:\?.*)?"
_SECRET_OPTION = r"(?i)(\w*(?:password|passwd|pwd))=(.*)"
_PLACE = r"(?s)(\[[^\]]*\]|[^:/?]*)(?::(\d{1,5}))?(?:/([^?]*))?(?:\?(.*))?"
_FORMS = "postgresql://USER@HOST:PORT/NAME, or likewise with mysql"


@dataclass(frozen=True, slots=True)
class Address:
    """A database on a server. Empty parts are left to its driver."""

    url: str
    """Without any password."""
    is_postgresql: bool
    user: str
    host: str
    port: int | None
    database: str
    options: tuple[tuple[str, str], ...]
    secrets: tuple[tuple[str, str], ...] = field(repr=False, compare=False)
    """The password, and any other option that is one."""

    def __str__(self) -> str:
        return self.url

    @property
    def as_path(self) -> Path:
        """For naming a log as a file would be named. Only a schema tells two of one name apart."""
        return Path(self.url if "search_path" in self.url else self.url.partition("?")[0])

    @property
    def variable(self) -> str:
        """Where the server's own client looks for a password."""
        return "PGPASSWORD" if self.is_postgresql else "MYSQL_PWD"


def located(text: str, span: Span | None = None) -> Address | Path | None:
    """What a URL names. None if the text is no URL."""
    if server := re.fullmatch(_SERVER, text):
        return _address(server[1], server[3], span)
    if sqlite := re.fullmatch(_SQLITE, text):
        return Path(sqlite[1])
    if text.startswith("file:///"):
        from urllib.request import url2pathname

        return Path(url2pathname(text.removeprefix("file://")))
    if "://" in text:
        hint = f"give a file, a folder, or an Optuna or MLflow database as {_FORMS}"
        raise InputError("no-file", "a log cannot be read from this kind of address", span, hint)
    return None


def place_of(text: str, folder: Path = Path(), span: Span | None = None) -> Address | Path:
    found = located(text, span) or Path(text)
    return found if isinstance(found, Address) else folder / found


def _address(scheme: str, rest: str, span: Span | None) -> Address:
    """People paste passwords unescaped, so all up to the last @ is taken as the login."""
    login, _, rest = rest.rpartition("@")
    user, _, password = login.partition(":")
    place = re.fullmatch(_PLACE, rest)
    if not place or "/" in user or re.search(r"/.*\?\w+=", login):
        hint = f"write it as {_FORMS}, with %40 for any other at sign"
        raise InputError("bad-address", "this is no address of a database", span, hint)
    secrets, shown = {"password": unquote(password)} if password else {}, []
    for option in filter(None, (place[4] or "").split("&")):
        if secret := re.fullmatch(_SECRET_OPTION, option):
            key = secret[1].lower()
            secrets["password" if key in ("passwd", "pwd") else key] = unquote(secret[2])
        else:
            shown.append(option)
    url = f"{scheme}://{user and user + '@'}{rest.partition('?')[0]}"
    pairs = (option.partition("=") for option in shown)
    return Address(
        f"{url}?{'&'.join(shown)}" if shown else url,
        scheme.lower().startswith("postgres"),
        unquote(user),
        unquote(place[1].strip("[]")),
        int(place[2]) if place[2] else None,
        unquote(place[3] or ""),
        tuple((key, unquote(value)) for key, _, value in pairs),
        tuple(secrets.items()),
    )
