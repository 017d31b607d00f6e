"""Dates that a user gives for texts that were refused or misread, and the small file that keeps them."""

import re
import unicodedata
from collections.abc import Mapping
from pathlib import Path

from ..judge import DateResult
from ..notation import read_iso
from ..translator import DateTranslator
from .csv_table import CsvTable, csv_text
from .files import open_table
from .guessing import header_naming, place_of
from .limits import TableError

CORRECTED = "corrected"  # the warning that marks a row
HEADER = ("text", "iso")
# "2001-13" is a mistyped month, and the model must not be asked, since it would read the range 2001 to 2013.
LOOKS_LIKE_NOTATION = re.compile(r"\d{4}-\d\d?(-\d\d?)?[~?%]?")

Corrections = Mapping[str, DateResult]  # by the `key` of a text


def key(text: str) -> str:
    """Texts that look the same are one value, whatever their spaces and however their accents are stored."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def read_typed(translator: DateTranslator, texts: list[str], as_column: bool = False) -> dict[str, DateResult]:
    """What each text says, in our notation or else in words. With `as_column`, the texts settle each other's order."""
    results = {text: read_iso(text.strip()) for text in dict.fromkeys(texts)}
    written = [text for text, each in results.items() if not each.iso and not LOOKS_LIKE_NOTATION.fullmatch(key(text))]
    translate = translator.translate_column if as_column else translator.translate_many
    return results | dict(zip(written, translate(written, partial=True), strict=True))


def as_correction(result: DateResult) -> DateResult | None:
    """A correction is the last word, so it must be a date with no doubt about it."""
    if not result.iso or result.warnings:
        return None
    return DateResult("ok", result.iso, warnings=[CORRECTED], earliest=result.earliest, latest=result.latest)


def read_corrections(path: Path, translator: DateTranslator) -> dict[str, DateResult]:
    """Rows with no date are left out, so that a list of texts can be filled in little by little."""
    rows = {row + 1: cells for row, cells in _rows_of(path).items() if cells[1].strip()}
    results = read_typed(translator, [typed for _, typed in rows.values()], as_column=True)
    corrections: dict[str, DateResult] = {}
    first_rows: dict[str, int] = {}
    for row, (text, typed) in rows.items():
        if not key(text):
            raise TableError("correction_without_text", row=row)
        if not (correction := as_correction(results[typed])):
            raise TableError("bad_correction", row=row, typed=typed[:80])
        if corrections.setdefault(key(text), correction) != correction:
            raise TableError("twin_corrections", first=first_rows[key(text)], row=row, text=text[:80])
        first_rows.setdefault(key(text), row)
    return corrections


def _rows_of(path: Path) -> dict[int, list[str]]:
    try:
        table = open_table(path)
    except TableError as error:
        if error.code in ("not_utf8", "not_text"):  # The usual message offers --encoding, which is for the table.
            raise TableError("corrections_encoding") from error
        raise
    layout = header_naming(table.grids(), "iso")
    places = [place for name in HEADER if layout and (place := place_of(layout, name)) is not None]
    if layout is None or layout.header is None or len(places) != len(HEADER):
        raise TableError("corrections_header")
    # An unquoted comma moves half of a text, such as the 1852 of "1840, 1852", into the column of dates.
    rows = table.cells(layout, [*places, layout.grid.widths[layout.header]])
    for row, (_, _, beyond) in rows.items():
        if beyond.strip() and isinstance(table, CsvTable):
            raise TableError("correction_too_wide", row=row + 1)
    return {row: cells[:2] for row, cells in rows.items()}


def corrections_csv(corrections: Corrections) -> str:
    return csv_text([HEADER, *((text, result.iso) for text, result in corrections.items())])
