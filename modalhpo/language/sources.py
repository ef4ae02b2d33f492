"""Theory files and the files that they import."""

import os
from functools import cache
from pathlib import Path

from modalhpo.base.errors import InputError, SourceText, Span
from modalhpo.language.parser import MOST_CHARACTERS, parse
from modalhpo.language.syntax import Syntax

THEORIES = Path(__file__).parent.parent / "theories"
MOST_IMPORT_DEPTH = 100


def read_source(path: str | os.PathLike[str], span: Span | None = None) -> SourceText:
    try:
        with open(path, encoding="utf-8-sig") as file:
            return SourceText(os.fspath(path), file.read(MOST_CHARACTERS + 1))
    except OSError as error:
        raise InputError("cannot-read", f"cannot read {path}: {error.strerror}", span) from None
    except UnicodeDecodeError:
        message = f"{path} is not UTF-8 text"
        raise InputError("cannot-read", message, span, "save it as UTF-8") from None
    except ValueError as error:
        raise InputError("cannot-read", f"cannot read {path}: {error}", span) from None


@cache
def prelude() -> list[Syntax]:
    return parse(read_source(THEORIES / "prelude.mhpo"))


def with_imports(source: SourceText) -> dict[SourceText, list[Syntax]]:
    """The declarations of all that the file imports, each once, and last its own."""
    files: dict[str, tuple[SourceText, list[Syntax]]] = {}

    def visit(source: SourceText, chain: list[str]) -> None:
        declarations = parse(source)
        for declaration in declarations:
            if declaration.kind != "import":
                continue
            name, span = declaration.parts[0].name()
            imported = read_source(Path(source.path).parent / name, span)
            real = os.path.realpath(imported.path)
            if real in chain:
                cycle = " -> ".join(Path(file).name for file in [*chain[chain.index(real) :], real])
                raise InputError("import-cycle", f"these files import each other: {cycle}", span)
            if len(chain) > MOST_IMPORT_DEPTH:
                raise InputError("limit", f"imports nest more than {MOST_IMPORT_DEPTH} deep", span)
            if real not in files:
                visit(imported, [*chain, real])
        files[chain[-1]] = source, declarations

    visit(source, [os.path.realpath(source.path)])
    return dict(files.values())
