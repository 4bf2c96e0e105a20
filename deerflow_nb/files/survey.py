"""Looks at every cell of a column, as text, and keeps the readings that all of them allow."""

import contextlib
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from deerflow_nb.files.spellings import (
    BOOLEANS,
    ISO,
    ISO_PATTERN,
    MINUS,
    PANDAS_MISSING,
    PLACEHOLDERS,
    STYLES,
    Style,
    date_formats,
)

EXACT_DIGITS = 15  # of a float
_GAPS = pa.array(sorted(PANDAS_MISSING | PLACEHOLDERS))
_MISSING = pa.array(sorted(PANDAS_MISSING))
_PROBED = 20


class Survey:
    def __init__(self, date_format: str | None = None) -> None:
        self.gaps: set[str] = set()  # the spellings of a missing value that occur
        self.first: str | None = None  # the first cell that is not one of them
        self.styles: list[Style] = list(STYLES)
        self.fractional: set[str] = set()  # the decimal marks under which some number is not whole
        self.grouped = ""  # a number with a point or comma in it
        self.has_zeros = self.is_long = self.has_odd_signs = self.is_padded = False
        self.formats: list[str] = []
        self.order_matters = False  # whether two formats give different dates
        self.zones: set[str] = set()
        self.is_boolean = False
        self.stray: str | None = None  # a cell that spoils a column of numbers
        self._date_format = date_format

    @property
    def is_typed(self) -> bool:
        return bool(self.styles or self.formats or self.is_boolean)

    def add(self, cells: Any) -> None:
        if not len(cells):
            return
        if not self.is_typed:
            self._without_gaps(cells, cells, _MISSING)
        elif self.first is None or not self._is_plain(cells):
            trimmed = pc.utf8_trim_whitespace(cells)
            filled = self._without_gaps(cells, trimmed, _GAPS)
            if len(filled):
                self._add_filled(filled)

    def _without_gaps(self, cells: Any, trimmed: Any, gaps: Any) -> Any:
        is_gap = pc.is_in(trimmed, gaps)
        if not is_gap.true_count:
            return cells
        self.gaps.update(pc.unique(cells.filter(is_gap)).to_pylist())
        return cells.filter(pc.invert(is_gap))

    def _add_filled(self, cells: Any) -> None:
        if self.first is None:
            self.first = cells[0].as_py().strip()
            self.is_boolean = self.first in BOOLEANS
            self.formats = date_formats(self.first)
            if self._date_format and _dates([self.first], self._date_format).notna().all():
                self.formats, self.styles = [self._date_format], []
            # A few cells rule out most readings, so that the rest can take a quick way.
            self._add_slowly(cells[:_PROBED], cells[:_PROBED])
        if self.is_typed and not self._is_plain(cells):
            self._add_slowly(pc.unique(cells), cells)

    def _is_plain(self, cells: Any) -> bool:
        """Arrow's own casts are several times faster than patterns, and settle most columns."""
        if self.styles and pc.ascii_is_decimal(cells).false_count == 0:
            self._note_identifiers(cells)
            return True
        with contextlib.suppress(pa.ArrowInvalid):
            # A cast is slow to fail on many cells, so a few go first.
            if self.formats == [ISO] and self.zones <= {""}:
                cells[:_PROBED].cast(pa.timestamp("ns"))
                cells.cast(pa.timestamp("ns"))
                self.zones.add("")
                return True
            if self.styles and pc.min(pc.binary_length(cells)).as_py():
                cells[:_PROBED].cast(pa.float64())
                if pc.is_nan(cells.cast(pa.float64())).true_count:
                    return False
                if all(style.decimal == "." for style in self.styles) and "." in self.fractional:
                    self._note_identifiers(cells.filter(pc.ascii_is_decimal(cells)))
                    return True
                digits = pc.ascii_ltrim(cells, "-")
                if pc.ascii_is_decimal(digits).false_count == 0:
                    self._note_identifiers(digits)
                    return True
        return False

    def _note_identifiers(self, digits: Any) -> None:
        if len(digits):
            lengths = pc.binary_length(digits)
            self.is_long |= pc.max(lengths).as_py() > EXACT_DIGITS
            self.has_zeros |= (pc.max(lengths.filter(pc.starts_with(digits, "0"))).as_py() or 0) > 1

    def _add_slowly(self, distinct: Any, cells: Any) -> None:
        texts = pc.utf8_trim_whitespace(distinct)
        is_padded = not texts.equals(distinct)
        self.is_padded |= is_padded
        if self.is_boolean:
            self.is_boolean = not is_padded and pc.is_in(texts, pa.array(BOOLEANS)).false_count == 0
        if self.formats:
            self._add_dates(texts)
        if not self.styles:
            return
        fits = {style: pc.match_substring_regex(texts, style.pattern) for style in self.styles}
        self.styles = [style for style, fit in fits.items() if not fit.false_count]
        if not self.styles:
            best = max(fits.values(), key=lambda fit: fit.true_count)
            strays = pc.is_in(cells, distinct.filter(pc.invert(best))).true_count
            if strays <= max(len(cells) // 20, 1) < len(cells) - 1:
                self.stray = texts.filter(pc.invert(best))[0].as_py()
            return
        self.fractional |= {mark for mark in ".," if _any(texts, f"[{mark}eEiI]")}
        marked = texts.filter(pc.match_substring_regex(texts, "[.,]"))
        self.grouped = self.grouped or (marked[0].as_py() if len(marked) else "")
        self.has_zeros |= _any(texts, r"^-?0[0-9]+$|^\+[0-9]{8,}$")  # or a telephone number
        self.is_long |= _any(texts, rf"^[-+]?(?:[0-9][^0-9]?){{{EXACT_DIGITS}}}[0-9]+$")
        # pandas allows spaces and tabs around a number, and nothing else.
        self.has_odd_signs |= _any(distinct, rf"{MINUS}|^[^ -~\t]|[^ -~\t]$")

    def _add_dates(self, texts: Any) -> None:
        if self.formats == [ISO]:
            parts = pc.extract_regex(texts, ISO_PATTERN)
            if parts.null_count:
                self.formats = []
                return
            self.zones.update(pc.unique(parts.field("zone")).to_pylist())
        readings = {form: _dates(texts.to_pylist(), form) for form in self.formats}
        dates = [each for each in readings.values() if each.notna().all()]
        self.formats = [form for form, each in readings.items() if each.notna().all()]
        self.order_matters |= any(not each.equals(dates[0]) for each in dates)
        if "" in self.zones and len(self.zones) > 1:
            self.formats = []


def _any(texts: Any, pattern: str) -> bool:
    return bool(pc.match_substring_regex(texts, pattern).true_count)


def _dates(texts: list[str], form: str) -> pd.DatetimeIndex:
    return pd.to_datetime(texts, format=form, errors="coerce", utc=True)
