"""Errors as you type, verdicts on saving, and definitions, by the Language Server Protocol."""

import asyncio
import json
import os
import re
import sys
from collections.abc import Coroutine, Mapping
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path

from modalhpo.base.errors import InputError, SourceText, Span
from modalhpo.base.text import printable
from modalhpo.base.version import __version__
from modalhpo.editor.definitions import definition
from modalhpo.language.sources import read_source
from modalhpo.language.theories import parse_theory

_PAUSE = 0.15
"""Seconds without a keystroke before the text is read."""
_Severity = types.DiagnosticSeverity


def serve(timeout: float) -> None:
    server = _Server(timeout)

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    def opened(params: types.DidOpenTextDocumentParams) -> None:
        server.start(params.text_document.uri, server.read(params.text_document.uri, 0))

    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        server.start(params.text_document.uri, server.read(params.text_document.uri, _PAUSE))

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        server.start(params.text_document.uri, server.check(params.text_document.uri))

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        server.stop(params.text_document.uri)
        server.publish(params.text_document.uri, [])

    @server.feature(types.SHUTDOWN)
    def shut_down(params: None) -> None:
        for uri in list(server.jobs):
            server.stop(uri)

    @server.feature(types.TEXT_DOCUMENT_DEFINITION)
    def defined(params: types.DefinitionParams) -> types.Location | None:
        return server.definition(params.text_document.uri, params.position)

    server.start_io()


class _Server(LanguageServer):
    def __init__(self, timeout: float) -> None:
        super().__init__("modalhpo", __version__, types.TextDocumentSyncKind.Full)
        self._timeout = timeout
        self.jobs: dict[str, asyncio.Task[None]] = {}

    def start(self, uri: str, job: Coroutine[Any, Any, None]) -> None:
        """Whatever was under way for the document is out of date."""
        self.stop(uri)
        self.jobs[uri] = asyncio.ensure_future(job)

    def stop(self, uri: str) -> None:
        if job := self.jobs.pop(uri, None):
            job.cancel()

    def publish(self, uri: str, diagnostics: list[types.Diagnostic]) -> None:
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics))

    async def read(self, uri: str, pause: float) -> None:
        await asyncio.sleep(pause)
        self.publish(uri, self._mistakes(self._source(uri)))

    async def check(self, uri: str) -> None:
        source = self._source(uri)
        if mistakes := self._mistakes(source):
            self.publish(uri, mistakes)
            return
        report = await _checked(source.path, self._timeout)
        if "results" in report:
            self.publish(uri, [self._verdict(source, result) for result in report["results"]])
        elif report["error"]["code"] == "nothing-to-check":  # a file of definitions
            self.publish(uri, [])
        else:
            errors = report.get("errors", [report["error"]])
            self.publish(uri, [self._mistake(source, error) for error in errors])

    def definition(self, uri: str, position: types.Position) -> types.Location | None:
        source = self._source(uri)
        lines = source.text.split("\n")
        if position.line >= len(lines):
            return None
        line, units = lines[position.line], self.workspace.position_codec.client_num_units
        column, left = 0, position.character
        while column < len(line) and (left := left - units(line[column])) >= 0:
            column += 1
        try:
            span = definition(source, _line_start(source, position.line) + column, self._file)
        except InputError:  # past a limit, which the diagnostics report
            return None
        if span is None:
            return None
        target = uri if span.source is source else from_fs_path(os.path.realpath(span.source.path))
        return types.Location(target or uri, self._range(span))

    def _source(self, uri: str) -> SourceText:
        document = self.workspace.get_text_document(uri)
        return SourceText(document.path, re.sub(r"\r\n?", "\n", document.source))

    def _file(self, path: Path) -> SourceText:
        """As the editor has it, if it is open."""
        for uri, document in self.workspace.text_documents.items():
            if os.path.realpath(document.path) == os.path.realpath(path):
                return self._source(uri)
        return read_source(path)

    def _mistakes(self, source: SourceText) -> list[types.Diagnostic]:
        """Those that show without reading any data."""
        try:
            parse_theory(source.text, source.path)
        except InputError as error:
            return [self._mistake(source, one.to_dict()["error"], one.span) for one in error.each]
        return []

    def _mistake(
        self, source: SourceText, error: Any, span: Span | None = None
    ) -> types.Diagnostic:
        """One that lies in another file is shown on the first line."""
        message = error["message"] + (f"; {error['hint']}" if error["hint"] else "")
        if error.get("file") != source.path:
            span = _rest_of_line(source, 1, 1)
            message = f"{error['file']}:{error['line']}: {message}" if "file" in error else message
        place = self._range(span or _rest_of_line(source, error["line"], error["column"]))
        return types.Diagnostic(
            place, printable(message), _Severity.Error, error["code"], source="modalhpo"
        )

    def _verdict(self, source: SourceText, result: Mapping[str, Any]) -> types.Diagnostic:
        verdict, expected = result.get("verdict"), result.get("expected")
        if verdict is None:
            low, high = (_number(result[end]) for end in ("lower", "upper"))
            headline = low if low == high else f"between {low} and {high}"
        elif result["ok"]:
            headline = verdict if verdict == "holds" else f"{verdict} (as expected)"
        else:
            headline = f"{verdict} (expected {f'{expected!r}' if expected else 'a value'})"
        lines = [f"{result['name']}: {headline}", *result["story"], *result["notes"]]
        surprise = _Severity.Warning if verdict == "unknown" else _Severity.Error
        return types.Diagnostic(
            self._range(_rest_of_line(source, result["line"] or 1, 1)),
            "\n".join(map(printable, lines)),
            _Severity.Information if result["ok"] else surprise,
            verdict or "value",
            source="modalhpo",
        )

    def _range(self, span: Span) -> types.Range:
        def position(place: int) -> types.Position:
            line = span._replace(start=place).line - 1
            before = span.source.text[_line_start(span.source, line) : place]
            return types.Position(line, self.workspace.position_codec.client_num_units(before))

        return types.Range(position(span.start), position(span.end))


async def _checked(path: str, timeout: float) -> Any:
    """In a process of its own, so that typing goes on meanwhile, and can stop it."""
    # -P keeps the folder that is being edited off Python's path.
    command = "-P", "-m", "modalhpo", "check", "--json", f"--timeout={timeout}", "--", path
    pipe, nothing = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
    process = await asyncio.create_subprocess_exec(
        sys.executable, *command, stdin=nothing, stdout=pipe, stderr=nothing
    )
    try:
        output, _ = await process.communicate()
    finally:
        if process.returncode is None:
            process.kill()
    try:
        return json.loads(output)
    except ValueError:
        message = f"modalhpo check ended with status {process.returncode}, and no verdict"
        return {"error": {"code": "internal", "message": message, "hint": ""}}


def _line_start(source: SourceText, line: int) -> int:
    """Lines count from 0."""
    return source.breaks[line - 1] + 1 if line else 0


def _rest_of_line(source: SourceText, line: int, column: int) -> Span:
    """Both count from 1. The file may have changed since, so they may lie past its end."""
    line = min(line - 1, len(source.breaks))
    end = source.breaks[line] if line < len(source.breaks) else len(source.text)
    return Span(source, min(_line_start(source, line) + column - 1, end), end)


def _number(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:,.6g}"
