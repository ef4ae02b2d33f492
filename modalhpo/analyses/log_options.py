"""The sources and the options that every analysis of a log shares."""

import os
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias, get_args

from modalhpo.base.addresses import Address, located
from modalhpo.base.errors import InputError
from modalhpo.base.text import listed, quoted
from modalhpo.logic.formulas import Formula
from modalhpo.logic.names import Name
from modalhpo.logic.selection import About, Layout, Sampler, Selection, Source, StepChoice
from modalhpo.logs.entries import Entries
from modalhpo.logs.reading import read_entries
from modalhpo.logs.registry import OBJECTS

Columns: TypeAlias = str | Sequence[str]
"""A list of names, or one text with commas between them."""


class OpenLog(NamedTuple):
    """What was read, before anything is made of it."""

    sources: list[Source]
    options: Mapping[str, Any]
    """The keywords that were given, so that advice can repeat them."""
    entries: Entries
    selection: Selection

    @staticmethod
    def read(source: object, options: Mapping[str, Any]) -> "OpenLog":
        sources = sources_of(source)
        return OpenLog(sources, options, *read_entries(sources, selection_of(**options)))


def given_in(function: Any, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that differ from their defaults. The command line gives numbers as text."""
    defaults = function.__kwdefaults__
    return {key: arguments[key] for key, it in defaults.items() if str(arguments[key]) != str(it)}


def sources_of(source: object) -> list[Source]:
    if isinstance(source, Mapping) and _are_records(list(source.values())):
        return [Source(records, str(name)) for name, records in source.items()]
    if isinstance(source, Mapping) and source and all(map(_logs_in, source.values())):
        return [
            _source(data, str(name)) for name, some in source.items() for data in _logs_in(some)
        ]
    return [_source(data) for data in _logs_in(source) or [source]]


def _are_records(lists: list[Any]) -> bool:
    """Of several methods. Columns of dictionaries, such as settings and metrics, share no keys."""
    firsts = [own[0] if isinstance(own, list) and own else None for own in lists]
    keys = [set(first) for first in firsts if isinstance(first, Mapping) and not _is_log(first)]
    return len(keys) == len(lists) > 1 and bool(set.intersection(*keys))


def _source(data: object, method: str | None = None) -> Source:
    found = located(os.fsdecode(data)) if isinstance(data, str | os.PathLike) else None
    return Source(found or data, method)


def _logs_in(value: object) -> list[object]:
    """Empty for a column, or for a list of records."""
    items = list(value) if isinstance(value, list | tuple) else [value]
    return items if all(map(_is_log, items)) else []


def _is_log(value: object) -> bool:
    if isinstance(value, Mapping):
        return isinstance(value.get("params"), list)  # as in cv_results_
    marks = ("columns", *OBJECTS.values())
    return isinstance(value, str | os.PathLike) or not set(dir(value)).isdisjoint(marks)


def selection_of(**options: Any) -> Selection:
    """From those keywords that `inspect` has. `params` may be "a,b" or "none"."""
    maximize, minimize, params = map(options.get, ("maximize", "minimize", "params"))
    if maximize is not None and minimize is not None:
        raise InputError("bad-option", "give --maximize or --minimize, not both")
    objective = _name("maximize", maximize) or _name("minimize", minimize)
    if isinstance(params, str) and params.strip().lower() == "none":
        params = ()
    return Selection(
        objective=objective,
        maximize=None if objective is None else maximize is not None,
        params=None if params is None else _names("params", params),
        **{
            key: read(key.replace("_", "-"), options[key])
            for key, read in _READERS.items()
            if options.get(key) is not None
        },
    )


def _name(option: str, text: object) -> Name | None:
    if text is None:
        return None
    if not isinstance(text, str) or not text.strip():
        raise InputError("bad-option", f"--{option} takes the name of a column, not {text!r}")
    return Name(text.strip())


def _names(option: str, given: Columns) -> tuple[Name, ...]:
    texts = given.strip(", ").split(",") if isinstance(given, str) else given
    return tuple(dict.fromkeys(filter(None, (_name(option, text) for text in texts))))


def _condition(option: str, text: object) -> Formula:
    if not isinstance(text, str):
        raise InputError("bad-option", f"--{option} takes a condition as text, not {text!r}")
    from modalhpo.language.theories import parse_formula  # Lark is slow to load

    return parse_formula(text, f"--{option}")


def _word(option: str, given: object, choices: object) -> str:
    if (word := str(given).strip().lower()) not in get_args(choices):
        allowed = listed(map(quoted, get_args(choices)), "or")
        raise InputError("bad-option", f"--{option} is {allowed}, not {quoted(str(given))}")
    return word


_READERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(("method", "cost", "study", "paired"), _name),
    **dict.fromkeys(("trust", "task"), lambda option, given: _names(option, given or ())),
    **dict.fromkeys(("where", "failed", "minimize_where"), _condition),
    "step": partial(_word, choices=StepChoice),
    "sampler": partial(_word, choices=Sampler),
    "about": partial(_word, choices=About),
    "columns": partial(_word, choices=Layout),
    "average_repeats": lambda _, given: bool(given),
    "sheet": lambda _, given: str(given),
}
READING = {"maximize", "minimize", "params", *_READERS}
"""The keywords that say how to read a log."""


def command_line(
    verb: str, sources: Sequence[Source], options: Mapping[str, Any], file: str | None = None
) -> str:
    """For the shell, or for Python if the logs are not just files and addresses."""
    places = [s.data for s in sources if isinstance(s.data, str | os.PathLike | Address)]
    if len(places) < len(sources) or any(source.method for source in sources):
        keywords = (f"{key}={_literal(value)!r}" for key, value in options.items())
        return f"modalhpo.{verb}({', '.join([(file and repr(file)) or '...', *keywords])})"
    files = [file] if file else [p.url if isinstance(p, Address) else os.fspath(p) for p in places]
    files = [os.path.join(".", name) if name.startswith("-") else name for name in files]
    return shlex.join(["modalhpo", verb, *files, *_words(options)])


def _words(options: Mapping[str, Any]) -> Iterator[str]:
    for key, value in options.items():
        flag = f"--{key.replace('_', '-')}"
        if value is True:
            yield flag
        elif key == "claim":
            for text in [value] if isinstance(value, str) else value:
                yield from (flag, text)
        else:
            is_list = not isinstance(value, str) and hasattr(value, "__iter__")
            yield from (flag, (",".join(value) or "none") if is_list else str(value))


def _literal(value: object) -> object:
    if isinstance(value, str | int | float):
        return value
    return list(value) if hasattr(value, "__iter__") else str(value)
