"""The sources and the options that every analysis of a log shares."""

import os
from collections.abc import Mapping, Sequence

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logic.names import Name
from modalhpo.logic.selection import Selection, Source
from modalhpo.logs.registry import OBJECTS


def sources_of(source: object) -> list[Source]:
    if isinstance(source, Mapping) and source and all(map(_logs_in, source.values())):
        return [Source(data, str(name)) for name, some in source.items() for data in _logs_in(some)]
    return [Source(data) for data in _logs_in(source) or [source]]


def _logs_in(value: object) -> list[object]:
    """Empty for a column, or for a list of records."""
    items = list(value) if isinstance(value, list | tuple) else [value]
    return items if all(map(_is_log, items)) else []


def _is_log(value: object) -> bool:
    if isinstance(value, Mapping):
        return isinstance(value.get("params"), list)  # as in cv_results_
    marks = ("columns", *OBJECTS.values())
    return isinstance(value, str | os.PathLike) or not set(dir(value)).isdisjoint(marks)


def selection_of(
    *,
    method: str | None = None,
    maximize: str | None = None,
    minimize: str | None = None,
    params: str | Sequence[str] | None = None,
    cost: str | None = None,
    where: str | None = None,
    step: str = "last",
    study: str | None = None,
) -> Selection:
    """The keywords, or the options of the same names. `params` may be "a,b" or "none"."""
    if maximize is not None and minimize is not None:
        raise InputError("bad-option", "give --maximize or --minimize, not both")
    if step not in ("last", "best"):
        raise InputError("bad-option", f"--step is 'last' or 'best', not {quoted(str(step))}")
    condition = None
    if where is not None:
        from modalhpo.language.theories import parse_formula  # Lark is slow to load

        condition = parse_formula(where, "--where")
    objective = _name("maximize", maximize) or _name("minimize", minimize)
    return Selection(
        method=_name("method", method),
        objective=objective,
        maximize=None if objective is None else maximize is not None,
        params=_param_names(params),
        cost=_name("cost", cost),
        where=condition,
        step="best" if step == "best" else "last",
        study=_name("study", study),
        one_data_set=True,
    )


def _name(option: str, text: object) -> Name | None:
    if text is None:
        return None
    if not isinstance(text, str) or not text.strip():
        raise InputError("bad-option", f"--{option} takes the name of a column, not {text!r}")
    return Name(text.strip())


def _param_names(params: str | Sequence[str] | None) -> tuple[Name, ...] | None:
    if params is None:
        return None
    if isinstance(params, str):
        params = [] if params.strip().lower() == "none" else params.strip(", ").split(",")
    return tuple(dict.fromkeys(filter(None, (_name("params", text) for text in params))))
