"""The parser reads what Lark's own reads from the same grammar, and stops where that stops."""

import json
import re
import zlib
from pathlib import Path
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from lark import Lark, Token, UnexpectedInput

from benchmarks.bench_theories import SHAPES
from modalhpo.base.errors import SourceText
from modalhpo.language import grammar, tokens
from modalhpo.language.parser import parse_leniently

GRAMMAR = grammar.STORED.with_name("modalhpo.lark").read_text(encoding="utf-8")
TEXTS = [path.read_text() for path in sorted((Path(__file__).parents[1] / "cases").glob("*.mhpo"))]
TEXTS += [shape(Random(0), 4200) for shape in SHAPES]
TEXTS += ['table t = "t" { params minimize, for  minimize  where exists > 1 } claim order = `a b`']


class WholeWords:
    """Lets a name match everywhere, so that `order` is never read as `or der`."""

    always_accept = ("NAME",)

    def process(self, stream):
        return stream


@pytest.fixture(scope="module")
def lark():
    options = {"keep_all_tokens": True, "propagate_positions": True, "postlex": WholeWords()}
    return Lark(GRAMMAR, parser="lalr", start="theory", **options)


def nodes(tree):
    found = (node for node in tree.iter_subtrees_topdown() if node is not tree)
    return [(node.data, node.meta.start_pos, node.meta.end_pos) for node in found]


@settings(max_examples=100)
@given(st.sampled_from(TEXTS), st.integers())
def test_trees_and_places_of_errors_agree_with_lark(lark, text, seed):
    random, words = Random(seed), re.split(r"(\s+)", text)
    for _ in range(random.randint(0, 2)):
        words[random.randrange(0, len(words), 2)] = random.choice(["", *words[::2]])
    text = "".join(words)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tokens, "_BATCH", 100)
        parts, errors = parse_leniently(SourceText("t", text))
    try:
        expected = nodes(lark.parse(text))
    except UnexpectedInput as fault:
        token = getattr(fault, "token", None)
        place = token.start_pos if isinstance(token, Token) else fault.pos_in_stream
        # Where `==` cannot stand but `=` can, Lark takes one half of it.
        assert errors[0].span.start <= place < errors[0].span.end
    else:
        ours = (node for part in parts for node in part.descendants() if node.kind.islower())
        assert not errors
        assert [(node.kind, *node.span[1:]) for node in ours] == expected


def test_the_stored_tables_are_those_of_the_grammar():
    checksum = json.loads(grammar.STORED.read_bytes())[0]
    assert checksum == zlib.crc32(GRAMMAR.encode()), "run `make grammar`"


def test_a_changed_grammar_counts_at_once(monkeypatch, tmp_path):
    (tmp_path / "modalhpo.lark").write_text('theory: "other"\nphrase: "another"')
    monkeypatch.setattr(grammar, "_FOLDER", tmp_path)
    assert sorted(grammar.grammar.__wrapped__().spellings.values()) == ["another", "other"]
