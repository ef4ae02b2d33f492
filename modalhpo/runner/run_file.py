"""The TOML file of `modalhpo run`, as keywords of `run_defended`."""

import math
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted, suggestion
from modalhpo.runner.scripts import BUILT_IN, PLACEHOLDER, TrainingScript

_PASSED_ON = (
    *("direction", "trials", "margin", "overlap", "budget", "max_groups", "seed", "claim"),
    *("ratio", "demon", "chance", "power", "storage", "study_name", "patience", "workers"),
)
_INHERITED = ("timeout", "sampler")
"""A method may set these for itself."""
_SAMPLERS = {"random": None, "tpe": optuna.samplers.TPESampler}
_SQLITE = "sqlite:///"


def read_run_file(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError("no-file", f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError("bad-run-file", f"{path} is not TOML: {error}") from None
    try:
        return _keywords(table, path)
    except InputError as error:
        raise InputError(error.code, f"{path}: {error.message}", hint=error.hint) from None


def _keywords(table: dict[str, Any], path: Path) -> dict[str, Any]:
    _table(table, "", (*_PASSED_ON, *_INHERITED, "methods"))
    if "direction" not in table:
        raise _bad("direction", "is missing", 'write direction = "maximize" or "minimize"')
    claim = table.get("claim", [])
    if not isinstance(claim, str | list):
        raise _bad("claim", "must be text, or a list of texts")
    folder, scripts, samplers = path.absolute().parent, {}, {}
    for name, own in _table(table.get("methods", {}), "methods").items():
        place = f"methods.{name}"
        _table(own, place, ("command", "space", *_INHERITED))
        settings = {key: table[key] for key in _INHERITED if key in table} | own
        scripts[name] = _script(settings, place, folder)
        if (sampler := str(settings.get("sampler", "random")).lower()) not in _SAMPLERS:
            raise _bad("sampler", f"cannot be {quoted(sampler)}", suggestion(sampler, _SAMPLERS))
        samplers[name] = _SAMPLERS[sampler]
    # Scripts are slow, so their trials are kept even if nobody thought to ask.
    storage = table.get("storage", f"{_SQLITE}{path.stem}.db")
    if isinstance(storage, str) and storage.startswith(_SQLITE):
        storage = f"{_SQLITE}{folder / storage.removeprefix(_SQLITE)}"
    keywords = {key: table[key] for key in _PASSED_ON if key in table}
    return keywords | {"objectives": scripts, "sampler": samplers, "storage": storage}


def _script(settings: Mapping[str, Any], place: str, folder: Path) -> TrainingScript:
    command, timeout = settings.get("command"), settings.get("timeout")
    if not (command and isinstance(command, list)) or any(
        type(argument) not in (str, int, float) for argument in command
    ):
        hint = 'no shell is involved, so write it as ["python", "train.py", "--lr", "{lr}"]'
        raise _bad(f"{place}.command", "must be a list of arguments", hint)
    if timeout is not None and not (_is_number(timeout) and timeout > 0):
        raise _bad("timeout", "must be a positive number of seconds")
    arguments = list(map(str, command))
    described = _table(settings.get("space", {}), f"{place}.space")
    used = {found[2] for text in arguments for found in PLACEHOLDER.finditer(text) if found[2]}
    for name in sorted(used - {*described, *BUILT_IN}):
        hint = f"{suggestion(name, [*described, *BUILT_IN])} (for the text, write {{{{{name}}}}})"
        raise _bad(f"{place}.command", f"has {{{name}}}, which is not in its space", hint)
    for name in described:
        if name in BUILT_IN:
            raise _bad(f"{place}.space.{name}", "is given by the run", "choose another name")
        if name not in used:
            hint = f"put {{{name}}} in the command"
            raise _bad(f"{place}.space.{name}", "never reaches the script", hint)
    space = {name: _range(it, f"{place}.space.{name}") for name, it in described.items()}
    return TrainingScript(arguments, space, timeout, folder)


def _range(given: object, place: str) -> BaseDistribution:
    is_choice = isinstance(given, dict) and "choices" in given
    table = _table(given, place, ("choices",) if is_choice else ("low", "high", "log", "step"))
    if is_choice:
        choices = table["choices"]
        if not (choices and isinstance(choices, list)) or not all(
            isinstance(choice, str | bool) or _is_number(choice) for choice in choices
        ):
            raise _bad(f"{place}.choices", "must be a list of texts, numbers or booleans")
        return CategoricalDistribution(choices)
    numbers = [table.get("low"), table.get("high"), table.get("step", 1)]
    if not all(map(_is_number, numbers)) or not isinstance(table.get("log", False), bool):
        hint = "write { low = 1e-5, high = 0.1, log = true } or { choices = [...] }"
        raise _bad(place, "is no range", hint)
    try:
        is_whole = all(isinstance(number, int) for number in numbers)
        return IntDistribution(**table) if is_whole else FloatDistribution(**table)
    except ValueError as error:
        raise _bad(place, f"is no range: {str(error).rstrip('.')}") from None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300 and not math.isnan(value)


def _table(value: object, place: str, known: Collection[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise _bad(place, "must be a table")
    for key in value:
        if known is not None and key not in known:
            raise _bad(f"{place}.{key}".lstrip("."), "is no key", suggestion(key, known))
    return value


def _bad(place: str, fault: str, hint: str = "") -> InputError:
    return InputError("bad-run-file", f"{quoted(place)} {fault}", hint=hint)
