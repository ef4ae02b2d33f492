"""`modalhpo lsp`, driven by pygls's client over standard input and output."""

import asyncio
import sys
from pathlib import Path

import pytest
from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

from modalhpo.base.errors import SourceText
from modalhpo.editor.definitions import definition
from modalhpo.language.sources import read_source

THEORY = """\
import "shared.mhpo"
model m { world a { p } world b relation r { a -> b } }
check `😀` on m at a: sure(p)
check wrong on m: p
show part on m at a: share[r](p)
"""


class Editor:
    def __init__(self, client, path):
        self.client, self.path, self.published = client, path, asyncio.Queue()
        self.document = lsp.TextDocumentIdentifier(path.as_uri())

        @client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published.put_nowait(params.diagnostics)

    async def shown(self):
        return list(await asyncio.wait_for(self.published.get(), 60))

    def type(self, text):
        self.text, document = text, lsp.VersionedTextDocumentIdentifier(2, self.document.uri)
        change = lsp.TextDocumentContentChangeWholeDocument(text)
        self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(document, [change]))

    def save(self):
        self.path.write_text(self.text, encoding="utf-8", newline="")
        self.client.text_document_did_save(lsp.DidSaveTextDocumentParams(self.document))

    async def jump(self, line, character):
        asked = lsp.DefinitionParams(self.document, lsp.Position(line, character))
        found = await self.client.text_document_definition_async(asked)
        return found and (found.uri.rpartition("/")[2], str(found.range))


async def session(folder):
    (folder / "shared.mhpo").write_text("\ndef sure(f) = f or [r] f\n")
    client = LanguageClient("test", "1")
    editor = Editor(client, folder / "my theory.mhpo")
    await client.start_io(sys.executable, "-m", "modalhpo", "lsp", cwd=Path(__file__).parents[2])
    offered = await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    assert offered.capabilities.definition_provider and offered.capabilities.text_document_sync.save
    client.initialized(lsp.InitializedParams())

    item = lsp.TextDocumentItem(editor.document.uri, "mhpo", 1, "claim `😀` = p & q\r\nconst = 1")
    client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
    first, second = await editor.shown()
    assert (str(first.range), first.message) == ("0:15-0:16", "unexpected '&'; write 'and'")
    assert str(second.range) == "1:6-1:7"

    editor.type(THEORY.replace("on m: p", "on n: p"))
    (unknown,) = await editor.shown()
    assert (str(unknown.range), unknown.code) == ("3:15-3:16", "unknown-procedure")

    editor.type(THEORY)
    assert await editor.shown() == []
    assert await editor.jump(2, 22) == ("shared.mhpo", "1:4-1:8")
    assert await editor.jump(2, 14) == ("my%20theory.mhpo", "1:6-1:7")
    assert await editor.jump(2, 1) is None
    assert await editor.jump(99, 0) is None

    editor.save()
    verdicts = [(d.range.start.line, d.severity, d.message) for d in await editor.shown()]
    assert verdicts[0] == (2, lsp.DiagnosticSeverity.Information, "😀: holds")
    assert verdicts[1][:2] == (3, lsp.DiagnosticSeverity.Error)
    assert verdicts[1][2].startswith("wrong: fails (expected 'holds')\nFalse at 1 of 2 worlds.")
    assert verdicts[2][2] == "part: 0"

    editor.save()  # typing on stops this check, so its verdicts never show
    editor.type(f'{THEORY}table t = "absent.csv"\n')
    assert await editor.shown() == []
    editor.save()
    (absent,) = await editor.shown()
    assert (absent.range.start.line, absent.code) == (5, "no-file")

    client.text_document_did_close(lsp.DidCloseTextDocumentParams(editor.document))
    assert await editor.shown() == []
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()


def test_a_session(tmp_path):
    asyncio.run(asyncio.wait_for(session(tmp_path), 120))


@pytest.mark.parametrize(
    "marked",
    [
        "const ^n = 3\nclaim c = x > |n",
        "claim p\ndef f(^p) = not |p",
        "claim ^p\ndef f(p) = p\nclaim q = |p",
        'table ^s = "t.csv"\nsearch s from |s { J: grid }',
        "search ^s = 3 trials with ratio 2\nprocedure s { choose t, |s }",
        "search s = 3 trials with ratio 2\nprocedure ^s { choose s }\ncheck s on |s: true",
        "model a { world w }\nmodel b { world ^w }\ncheck c on b at |w: true",
        "model m in K { relation ^r { } }\ncheck c on m: [|r] p",
        "model m { world ^a action |a -> a }",
        "claim ^`a b`\nclaim broken = ) \ncheck c on m: B |`a b` and",
        "check c on m: true\nclaim d = |c",
        "claim p # |p",
        "const k = 1\nfor ^k in 1..2 { check c on m: x > k| }",
        "model m from d { relation ^r = all }\ncheck c on m: <|r> p",
        "model m {\n  world ^a\n  world 3\n  action a -> |a\n}",
    ],
)
def test_a_name_leads_to_its_declaration(marked):
    text = marked.replace("^", "").replace("|", "")
    span = definition(SourceText("t", text), marked.replace("^", "").index("|"), read_source)
    assert (span.start if span else -1) == marked.find("^")


def test_the_prelude_is_found():
    span = definition(SourceText("t", "claim c = defended(p, 3)"), 12, read_source)
    assert Path(span.source.path).name == "prelude.mhpo"


def test_without_pygls_the_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygls", None)
    result = cli("lsp")
    assert result.exit_code == 2 and "modalhpo[lsp]" in result.stderr
