"""Optuna's distributions, equal whichever version or storage spelled them."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias


class NumberRange(NamedTuple):
    low: float
    high: float
    log: bool
    step: float
    """0 if it is continuous."""


class Choices(NamedTuple):
    spellings: tuple[str, ...]
    """By `repr`, since a choice may be a list, and True is not the choice 1."""


Range: TypeAlias = NumberRange | Choices


def range_of(kind: str, attributes: Mapping[str, Any]) -> Range:
    """Before version 3, the class's name tells the scale, and a float's step is called `q`."""
    if "choices" in attributes:
        return Choices(tuple(map(repr, attributes["choices"])))
    log = bool(attributes.get("log")) or "Log" in kind
    step = attributes.get("step") or attributes.get("q") or int(kind.startswith(("Int", "int")))
    return NumberRange(attributes["low"], attributes["high"], log, step)


@lru_cache(maxsize=1024)
def stored(distribution: str) -> tuple[Range, list[Any] | None]:
    """The range, and its choices if it has any."""
    described = json.loads(distribution)
    attributes = described.get("attributes", described)
    kind = described.get("name") or described["type"]
    return range_of(kind, attributes), attributes.get("choices")
