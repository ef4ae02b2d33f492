"""The grammar in grammars/, as the tables that Lark compiles it to.

Compiling takes longer than a small proof, so the tables are kept in a file beside the grammar.
Running this module writes that file. It is used only while it matches the grammar.
"""

import json
import re
import zlib
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

_FOLDER = Path(__file__).parent.parent / "grammars"
STORED = _FOLDER / "tables.json"


class Production(NamedTuple):
    symbol: str
    length: int
    effect: Literal["node", "pass", "start list", "extend list"]
    kind: str
    """Of the node that it makes."""
    gaps: list[int]
    """The places of the optional parts that it leaves out."""
    lists: list[int]
    """The places of its repetitions, last first."""


class Grammar(NamedTuple):
    checksum: int
    spellings: dict[str, str]
    """The text of each keyword and sign, by its terminal."""
    patterns: dict[str, str]
    lookaheads: dict[str, str]
    """The patterns of words that are keywords only before certain others."""
    ignored: str
    starts: dict[str, int]
    rules: list[Production]
    moves: list[dict[str, int]]
    """For each state and symbol, the next state or `~n` to reduce by rule n."""


@cache
def grammar() -> Grammar:
    text = (_FOLDER / "modalhpo.lark").read_text(encoding="utf-8")
    stored = Grammar(*json.loads(STORED.read_bytes()))
    if stored.checksum != zlib.crc32(text.encode()):
        return compiled()
    return stored._replace(rules=[Production(*rule) for rule in stored.rules])


@cache
def keywords() -> frozenset[str]:
    return frozenset(word for word in grammar().spellings.values() if re.match(r"\w", word))


def compiled() -> Grammar:
    from lark import Lark

    text = (_FOLDER / "modalhpo.lark").read_text(encoding="utf-8")
    lark: Any = Lark(text, parser="lalr", start=["theory", "phrase"])
    table, numbers = lark.parser.parser._parse_table, {r: n for n, r in enumerate(lark.rules)}
    patterns = [t for t in lark.terminals if t.pattern.type == "re"]
    ignored = [t for t in patterns if t.name in lark.ignore_tokens]
    return Grammar(
        zlib.crc32(text.encode()),
        {t.name: t.pattern.value for t in lark.terminals if t not in patterns},
        {t.name: t.pattern.value for t in patterns if not t.priority and t not in ignored},
        {t.name: t.pattern.value for t in patterns if t.priority},
        "|".join(t.pattern.value for t in ignored),
        table.start_states,
        [_rule(rule) for rule in lark.rules],
        [
            {str(symbol): ~numbers[to] if to in numbers else to for symbol, (_, to) in row.items()}
            for _, row in sorted(table.states.items())
        ],
    )


def _rule(rule: Any) -> Production:
    """Lark turns each repetition into a rule whose name starts with two underscores."""
    symbol, names = str(rule.origin.name), [part.name for part in rule.expansion]
    effect: Any = "node"
    if symbol.startswith("__"):
        effect = "extend list" if names[0] == symbol else "start list"
    elif len(names) == 1 and not rule.alias and (rule.options.expand1 or symbol[0] == "_"):
        effect = "pass"
    gaps = [place for place, is_gap in enumerate(rule.options.empty_indices) if is_gap]
    for place in gaps:
        names.insert(place, "")
    lists = [p for p, name in enumerate(names) if name.startswith("__") and name.islower()]
    return Production(
        symbol, len(rule.expansion), effect, str(rule.alias or symbol), gaps, lists[::-1]
    )


if __name__ == "__main__":
    STORED.write_text(json.dumps(compiled(), separators=(",", ":")) + "\n", encoding="utf-8")
