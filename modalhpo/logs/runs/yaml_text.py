"""YAML as plain values. A tag such as `!!python/object` is never run, and 1e-3 is a number."""

import base64
import re
from functools import lru_cache
from typing import Any

import numpy as np
import yaml

_PARSER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
_WORDS: dict[str, Any] = {"": None, "~": None, "null": None, "true": True, "false": False}
_WHOLE = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})")
_REAL = re.compile(r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|[0-9]+e[-+]?[0-9]{1,2})")
_NON_FINITE = re.compile(r"[-+]?\.?(inf|nan)")
_PYTHON = "tag:yaml.org,2002:python/"
_MOST_VALUES = 1_000_000
_DEEPEST = 200


@lru_cache(maxsize=2**12)
def scalar(text: str) -> Any:
    """What unquoted text stands for."""
    word = text.lower()
    if word in _WORDS:
        return _WORDS[word]
    if _WHOLE.fullmatch(word):
        return int(word)
    if _REAL.fullmatch(word):
        return float(word)
    return float(word.replace(".", "")) if _NON_FINITE.fullmatch(word) else text


def documents(text: str) -> list[Any]:
    """Raises `ValueError`. Built from the parser's events, which is several times as fast."""
    try:
        return _built(_PARSER(text))
    except yaml.YAMLError as error:
        mark, why = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        place = f"line {mark.line + 1}" if mark else "it"
        raise ValueError(f"{place} is not valid YAML: {why or error}") from None


def _built(parser: Any) -> list[Any]:
    items: list[Any] = []
    opened: list[tuple[Any, list[Any]]] = []
    anchors: dict[str, Any] = {}
    sizes: dict[int, int] = {}
    for event in iter(parser.get_event, None):
        kind = type(event)
        if kind is yaml.ScalarEvent:
            tag = event.tag or ""
            if tag.startswith(f"{_PYTHON}name:"):
                value = tag.rpartition(":")[2]
            else:
                value = event.value if event.style or tag.endswith(":str") else scalar(event.value)
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            opened.append((event, items))
            items = []
            if len(opened) > _DEEPEST:
                raise ValueError(f"it is over the nesting depth of {_DEEPEST}")
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            value = _mapping(items) if kind is yaml.MappingEndEvent else items
            event, items = opened.pop()
            if event.tag and event.tag.startswith(f"{_PYTHON}object"):
                value = _object(event.tag.rpartition(":")[2], value)
            if anchors and isinstance(value, dict | list):
                _measure(value, sizes)
        elif kind is yaml.AliasEvent:
            items.append(anchors.get(event.anchor))  # nothing, where an object holds itself
            continue
        else:
            continue
        if event.anchor:
            anchors[event.anchor] = value
            if isinstance(value, dict | list):
                _measure(value, sizes)
        items.append(value)
    return items


def _measure(value: dict[str, Any] | list[Any], sizes: dict[int, int]) -> None:
    """Aliases let a short file stand for a huge one."""
    inner = value.values() if isinstance(value, dict) else value
    size = sum(sizes.get(id(item), 1) if isinstance(item, dict | list) else 1 for item in inner)
    sizes[id(value)] = size + 1
    if size > _MOST_VALUES:
        raise ValueError(f"it stands for more than {_MOST_VALUES:,} values")


def _mapping(items: list[Any]) -> dict[str, Any]:
    mapping = dict(zip(map(str, items[::2]), items[1::2], strict=True))
    if "<<" not in mapping:
        return mapping
    bases = mapping.pop("<<")
    for base in bases if isinstance(bases, list) else [bases]:
        mapping = {**base, **mapping} if isinstance(base, dict) else mapping
    return mapping


def _object(kind: str, state: Any) -> Any:
    """What `yaml.dump` wrote of an object: a NumPy number, public fields, or else its class."""
    if kind == "numpy.dtype" and isinstance(state, dict):
        return (state.get("args") or [kind])[0]
    if isinstance(state, list):
        if kind.endswith("multiarray.scalar") and state and state[0] in ("f4", "f8", "i4", "i8"):
            return np.frombuffer(base64.b64decode(str(state[-1])), f"<{state[0]}").item()
        if kind.endswith("OrderedDict") and state and isinstance(state[0], list):
            return _mapping([x for p in state[0] if type(p) is list and len(p) == 2 for x in p])
        are_plain = not any(isinstance(item, dict | list) for item in state)
        return "/".join(map(str, state)) if state and are_plain else kind
    fields = state.get("dictitems") or state.get("state") or state
    if not isinstance(fields, dict) or "_modules" in fields:
        return kind
    return {key: value for key, value in fields.items() if not key.startswith("_")} or kind
