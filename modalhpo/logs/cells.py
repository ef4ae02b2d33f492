"""What the cells of a column mean: numbers as people spell them, or text."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any
from unicodedata import normalize

import numpy as np
import polars as pl
from numpy.typing import NDArray

from modalhpo.base.errors import InputError
from modalhpo.base.text import quoted
from modalhpo.logic.arrays import Floats, Labels, Mask

Place = Callable[[int], str]

BLANKS = frozenset({"", "NA", "N/A", "n/a", "#N/A", "<NA>", "nan", "NaN", "NULL", "null"})
# Beside numbers these also stand for no value. Beside words, "none" may well be a choice.
NO_NUMBER = [*{word.lower() for word in BLANKS}, "none", "-", "--", "\u2013", "\u2014", "\\n"]
NUMBER = re.compile(r"\s*[+-]?(\d+|\d*[.,]\d+)([eE][+-]?\d+)?%?\s*")
UNFINISHED = re.compile(r"[+-]?\d+([.,]|([.,]\d+)?[eE][+-]?)")
"""A number that breaks off at its decimal mark, or before the digits of its exponent."""
_POINT = r"^[+-]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?%?$"
_COMMA = r"^[+-]?(\d*|[1-9]\d{0,2}(\.\d{3})+),\d+(e[+-]?\d+)?%?$"
_DOTTED_THOUSANDS = r"^[+-]?[1-9]\d{0,2}(\.\d{3})+$"
_WHOLE_GROUPS = r"^[1-9]\d{0,2}(,\d{3})+$"
_SIZES = r"^[1-9]\d*,([1-9]\d?|[1-9]\d{3,})$"
_FULL_WIDTH = {chr(ord(sign) + 0xFEE0): sign for sign in "0123456789.+-"}
_LOOKALIKES = {"\u2212": "-", "\u221e": "inf", **_FULL_WIDTH}
_UNSEEN = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"), "")
_SLIPS = _UNSEEN | dict.fromkeys([*range(0x2010, 0x2015), 0x2212], "-")
_PROBE_ROWS = 20
_SAMPLED_LABELS = 1009


def typed(cells: pl.Series, place: Place, decimal_comma: bool | None = None) -> pl.Series:
    """Doubles if every cell is a number or blank; else the text, or the lists, as they are."""
    if cells.dtype == pl.List or (cells.dtype == pl.String and _are_labels(cells, decimal_comma)):
        return cells
    doubles, words = numbers_in(cells, place, decimal_comma)
    if words is not None or (doubles.null_count() == len(cells) > cells.null_count()):
        return as_text(cells)
    return doubles


def _are_labels(cells: pl.Series, decimal_comma: bool | None) -> bool:
    """Words; or sizes such as "64,32", in a file whose decimals have no commas."""
    if any(map(is_word, cells.head(_PROBE_ROWS))):
        return True
    if decimal_comma or not cells.str.contains(",", literal=True).any():
        return False
    # Whether "64,128" is one number or two sizes, these cells are told apart as text.
    if cells.str.contains(_WHOLE_GROUPS).all():
        return True
    has_pair = decimal_comma is False and cells.str.contains(_SIZES).any()
    return has_pair and not cells.str.contains(r"\b0,|,0|\.").any()


def is_word(cell: str | None) -> bool:
    word = (cell or "").strip().lower()
    return word[:1].isalpha() and word not in NO_NUMBER and not word.startswith("inf")


def as_doubles(cells: pl.Series, place: Place, decimal_comma: bool | None = None) -> Floats:
    """NaN where a cell is blank. Text is an error."""
    doubles, row = numbers_in(cells, place, decimal_comma)
    if row is not None:
        found = quoted(as_text(cells.slice(row, 1))[0])
        message = f"{place(row)}: {quoted(cells.name)} holds {found} where a number is needed"
        raise InputError("not-a-number", message, hint="leave the cell empty if there is no value")
    return doubles.to_numpy()


def numbers_in(
    cells: pl.Series, place: Place, decimal_comma: bool | None
) -> tuple[pl.Series, int | None]:
    """The cells as doubles, and the first row that holds something else.

    `decimal_comma` is what the rest of the file shows of its convention, if anything.
    """
    if cells.dtype == pl.Null or (cells.dtype.is_numeric() and cells.dtype != pl.Float32):
        return cells.cast(pl.Float64), None
    # Through text, a single-precision 0.1 stays 0.1.
    text = cells.cast(pl.String) if cells.dtype == pl.Float32 else as_text(cells)
    if not decimal_comma or not text.str.contains(".", literal=True).any():
        pointed = text.str.replace(",", ".", literal=True) if decimal_comma else text
        doubles = pointed.cast(pl.Float64, strict=False)
        has_rest = doubles.null_count() > text.null_count()
        rest = text.filter(doubles.is_null()) if has_rest else text.clear()
        if rest.str.strip_chars().str.to_lowercase().is_in(NO_NUMBER).all():
            return doubles, None
    text = text.str.strip_chars().str.to_lowercase()
    text = text.set(text.is_in(NO_NUMBER), None)
    text = text.str.replace_many(_LOOKALIKES)
    text = text.str.replace_all(r"(\d)[ \u00a0\u202f'\u2019](\d{3}\b)", "${1}${2}")
    text = _with_points(text.str.replace(r"\s+%$", "%"), place, decimal_comma)
    doubles = text.str.replace(r"%$", "e-2").cast(pl.Float64, strict=False)
    _require_one_scale(text, doubles, place)
    words = (doubles.is_null() & text.is_not_null()).arg_true()
    return doubles, words[0] if len(words) else None


def _require_one_scale(text: pl.Series, doubles: pl.Series, place: Place) -> None:
    """Beside 91%, a bare 0.92 is a share, but a bare 92 may have lost its sign."""
    percents = text.str.ends_with("%") & doubles.is_not_null()
    bare = ~percents & doubles.is_finite() & (doubles.abs() > 1)
    if percents.any() and bare.any():
        row = bare.arg_true()[0]
        message = f"{place(row)}: {quoted(text[row])} stands among percentages"
        hint = f"give all of {quoted(text.name)} a percent sign, or none"
        raise InputError("ambiguous-number", message, hint=hint)


def _with_points(text: pl.Series, place: Place, decimal_comma: bool | None) -> pl.Series:
    """Numbers with decimal points and no marks between the thousands."""
    if not decimal_comma and not text.str.contains(",", literal=True).any():
        return text
    grouped, comma = text.str.contains(_POINT), text.str.contains(_COMMA)
    dotted = text.str.contains(_DOTTED_THOUSANDS)
    pointed = text.str.contains(".", literal=True) & ~comma & ~dotted
    if (comma & ~grouped).any():
        decimal_comma = True
        unclear = (dotted if pointed.any() else dotted & False) | (grouped & ~comma)
    elif pointed.any() or (grouped & ~comma).any():
        decimal_comma, unclear = False, grouped & False
    elif decimal_comma:
        unclear = dotted & (not comma.any())
    else:
        unclear = grouped
    if unclear.any():
        row = unclear.arg_true()[0]
        message = (
            f"{place(row)}: the mark in {quoted(text[row])}, under {quoted(text.name)}, "
            "may set off decimals or thousands"
        )
        hint = "save the numbers with decimal points and no mark between the thousands"
        raise InputError("ambiguous-number", message, hint=hint)
    if decimal_comma:
        respelled = text.str.replace_all(".", "", literal=True).str.replace(",", ".")
        return respelled.zip_with((comma | dotted).fill_null(False), text)
    return text.str.replace_all(",", "").zip_with(grouped.fill_null(False), text)


def are_filled(cells: pl.Series) -> Mask:
    """A curve that ends in NaN counts, but a lone NaN does not."""
    if cells.dtype == pl.String:
        return (~cells.str.strip_chars().is_in(BLANKS)).fill_null(False).to_numpy()
    return (cells.fill_nan(None) if cells.dtype.is_float() else cells).is_not_null().to_numpy()


def as_text(cells: pl.Series) -> pl.Series:
    if cells.dtype == pl.List:
        lists = [None if row is None else repr(row) for row in cells.to_list()]
        return pl.Series(cells.name, lists, pl.String).str.replace_all(r"\.0\b", "")
    if cells.dtype == pl.Boolean:  # as Python spells them, and so most logs
        return cells.cast(pl.String).str.to_titlecase()
    if cells.dtype.is_float():
        return cells.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    return cells.cast(pl.String)


def label_key(text: str) -> str:
    """Equal for spellings of one label. Slips of the keyboard and of pasting are passed over."""
    if not text.isascii():
        text = normalize("NFKC", text).translate(_SLIPS)
    words = " ".join(text.casefold().split())
    return words.rstrip(" .,;\u3002") or words


def as_labels(cells: pl.Series, blanks: frozenset[str] = BLANKS) -> Labels:
    """Spellings that share a `label_key` are one label: the commonest."""
    text = as_text(cells)
    # A sample usually holds every spelling, which saves a pass over a long column.
    seen = text.gather_every(len(text) // _SAMPLED_LABELS + 1).drop_nulls().unique().sort()
    coded = pl.first().cast(pl.Enum(seen), strict=False).to_physical().cast(pl.Int64)
    places = text.to_frame().lazy().select(coded).collect().to_series()
    if places.null_count() > text.null_count():
        places = text.rank("dense").cast(pl.Int64) - 1
        seen = text.gather(places.arg_unique()).drop_nulls().sort()
    codes = places.fill_null(-1).to_numpy()
    spellings: list[str] = seen.to_list()
    words = [normalize("NFC", spelling.strip()) for spelling in spellings]
    keys = list(map(label_key, words))
    if words == spellings and len(set(keys)) == len(keys) and blanks.isdisjoint(words):
        return Labels(codes, tuple(words))
    uses: Counter[str] = Counter()
    for word, count in zip(words, np.bincount(codes + 1)[1:].tolist(), strict=True):
        uses[word] += count
    key_of = dict(zip(words, keys, strict=True))
    rarest_first = sorted(sorted(uses.keys() - blanks, reverse=True), key=uses.__getitem__)
    names = sorted({key_of[word]: word for word in rarest_first}.values())
    code_of = {key_of[name]: code for code, name in enumerate(names)}
    renumbered = [-1 if word in blanks else code_of[key_of[word]] for word in words]
    return Labels(np.array([*renumbered, -1], dtype=np.int64)[codes], tuple(names))


def by_label(cells: pl.Series, meaning: Callable[[str], object]) -> NDArray[Any]:
    """What each cell means, worked out once for each label. A blank one is the empty label."""
    labels = as_labels(cells)
    return np.array([meaning(name) for name in (*labels.names, "")])[labels.codes]
