"""A paragraph and tables of plain text, as Markdown or as LaTeX that needs no package."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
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
_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho varsigma "
    "sigma tau upsilon phi chi psi omega"
)
_CAPITALS = ["Gamma", "Delta", "Theta", "Xi", "Pi", "Sigma", "Phi", "Psi", "Omega"]
_MATH = {
    **{chr(0x3B1 + at): name for at, name in enumerate(_GREEK.split()) if name != "-"},
    **{unicodedata.lookup(f"GREEK CAPITAL LETTER {name}"): name for name in _CAPITALS},
    "\u039b": "Lambda",
    "\xb5": "mu",
    "\xd7": "times",
    "\xb1": "pm",
    "\u2192": "to",
    "\u2264": "leq",
    "\u2265": "geq",
    "\u221e": "infty",
    "\u2113": "ell",
}
_LATEX = {
    **{c: f"\\{c}" for c in "#$%&_{}"},
    **{c: f"{{{c}}}" for c in "[]*"},  # after \\ they would be read as its options
    **{c: f"\\ensuremath{{\\{name}}}" for c, name in _MATH.items()},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "`": r"\`{}",
    "\u2013": "{--}",
    "\u2014": "{---}",
    "ß": r"{\ss}",
    "ø": r"{\o}",
    "Ø": r"{\O}",
    "ł": r"{\l}",
    "Ł": r"{\L}",
    "æ": r"{\ae}",
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0308\u030a\u030c\u0327", "`'^~=\"rvc", strict=True)
)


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
    return re.sub(r"(?<!\{)(?<!\{-)([-',])(?=\1)", r"\1{}", apart)  # no ligatures


def _latex_character(character: str) -> str:
    """pdfLaTeX stops at a character that its fonts lack, so such a one is given by its number."""
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    parts = unicodedata.normalize("NFD", character)
    letter, mark = parts[0], parts[1:]
    if letter.isascii() and letter.isalpha() and mark in _ACCENTS:
        return f"\\{_ACCENTS[mark]}{{{letter}}}"
    return rf"{{[}}U+{ord(character):04X}{{]}}\allowbreak{{}}"
