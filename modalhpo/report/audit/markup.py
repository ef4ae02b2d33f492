"""A paragraph and tables of plain text, as Markdown or as LaTeX that needs no package."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from modalhpo.base.text import printable


class Bold(str):
    """A cell that is set in bold."""


class AppendixTable(NamedTuple):
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    columns: str
    """A letter for each: l or r for its alignment, or w or W for narrow or wide wrapped text."""


# An underscore inside a word marks nothing. The last two would start a link or an emoji.
_MARKDOWN = re.compile(
    r"[\\`*\[\]<>|$~&#@^{}]|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE
)

_COLUMNS = {"l": "l", "r": "r", "w": r"p{0.17\linewidth}", "W": r"p{0.33\linewidth}"}
_LETTERS_IN_LINE = {"w": 12, "W": 26}
_LINES_IN_PAGE = 40
_WAITING_FLOATS = 10  # LaTeX stops when too many wait for a place
# Those that pylatexenc spells without a package or another font encoding. pdfLaTeX stops at others.
_IN_PLAIN_LATEX = re.compile(
    r"(?![ÐðÞþĄąĐđĘęĮįŉŊŋŰűŲų])[\0-\x7f±À-ž\u0391-\u03a9\u03b1-\u03c9\u2013—≤≥∞\u2113]"
)
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0308\u030c\u0323", "`'^~=\"vd", strict=True))
_OWN_SPELLINGS = {
    **{c: f"{{{c}}}" for c in "[]*"},  # after \\ they would be read as its options
    **{
        c: rf"\ensuremath{{\{name}}}"
        for c, name in zip("\xb5\xd7÷→", ["mu", "times", "div", "to"], strict=True)
    },
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
}


def markdown(paragraph: str, tables: Sequence[AppendixTable]) -> str:
    blocks = [_markdown_text(paragraph)]
    for table in tables:
        header, *rows = (map(_markdown_text, row) for row in (table.header, *table.rows))
        rule = ("--:" if column == "r" else "---" for column in table.columns)
        lines = (f"| {' | '.join(cells)} |" for cells in (header, rule, *rows))
        blocks += [_markdown_text(table.caption), "\n".join(lines)]
    return "\n\n".join(blocks)


def _markdown_text(text: str) -> str:
    escaped = _MARKDOWN.sub(r"\\\g<0>", printable(text))
    return f"**{escaped}**" if isinstance(text, Bold) else escaped


def latex(paragraph: str, tables: Sequence[AppendixTable]) -> str:
    filled = textwrap.fill(
        _latex_text(paragraph), 100, break_long_words=False, break_on_hyphens=False
    )
    floats = (_float(part) for table in tables for part in _pages(table))
    blocks = [filled]
    for count, block in enumerate(floats, 1):
        blocks += [block] if count % _WAITING_FLOATS else [block, r"\clearpage"]
    return "\n\n".join(blocks)


def _pages(table: AppendixTable) -> Iterator[AppendixTable]:
    """A float cannot break across pages, so a long table becomes several."""
    caption, rows, lines, name = table.caption, list[Sequence[str]](), 0, ""
    for row in table.rows:
        cells = zip(row, table.columns, strict=True)
        height = 1 + max(len(cell) // _LETTERS_IN_LINE.get(kind, 100) for cell, kind in cells)
        if lines and lines + height > _LINES_IN_PAGE:
            yield table._replace(caption=caption, rows=rows)
            caption, rows, lines = f"{table.caption.partition('.')[0]}, continued.", [], 0
        name = row[0] or name
        rows.append(row if rows else [name, *row[1:]])
        lines += height
    yield table._replace(caption=caption, rows=rows)


def _float(table: AppendixTable) -> str:
    header, *rows = (_latex_row(row, table.columns) for row in (table.header, *table.rows))
    lines = [
        r"\begin{table}[htbp]",
        r"\centering\small\setlength{\tabcolsep}{4pt}",
        rf"\caption{{{_latex_text(table.caption)}}}",
        r"\smallskip",
        rf"\begin{{tabular}}{{{''.join(_COLUMNS[column] for column in table.columns)}}}",
        *(r"\hline", header, r"\hline", *rows, r"\hline"),
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def _latex_row(row: Sequence[str], columns: str) -> str:
    cells = (
        _wrapped_cell(cell) if column in _LETTERS_IN_LINE else _latex_text(cell)
        for cell, column in zip(row, columns, strict=True)
    )
    cells = (
        rf"\textbf{{{c}}}" if isinstance(text, Bold) else c
        for c, text in zip(cells, row, strict=True)
    )
    return rf"{' & '.join(cells)} \\".lstrip()


def _wrapped_cell(text: str) -> str:
    """A name such as HistGradientBoosting or model/head_size would run into the next column."""
    if max(map(len, text.split()), default=0) <= _LETTERS_IN_LINE["w"]:
        return _latex_text(text)
    parts = re.split(r"(?<=[_/])|(?<=[a-z])(?=[A-Z])|(?<=[a-z]\.)", text)
    return r"\hfil\penalty0\hfilneg{}".join(map(_latex_text, parts))  # a ragged break


def _latex_text(text: str) -> str:
    apart = "".join(map(_latex_character, unicodedata.normalize("NFC", printable(text))))
    apart = re.sub(r"(?<=[ (])'(?=[\w\\])", "`", apart)  # an opening quote
    return re.sub(r"([-',])(?=\1)", r"\1{}", apart)  # no ligatures


@cache
def _latex_character(character: str) -> str:
    from pylatexenc.latexencode import unicode_to_latex

    if character in _OWN_SPELLINGS:
        return _OWN_SPELLINGS[character]
    if _IN_PLAIN_LATEX.match(character):
        spelled: str = unicode_to_latex(
            character, replacement_latex_protection="braces-after-macro", unknown_char_warning=False
        )
        if spelled.isascii():
            return spelled
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[0].isalpha() and parts[1:] in _ACCENTS:
        return rf"\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return rf"{{[}}U+{ord(character):04X}{{]}}\allowbreak{{}}"
