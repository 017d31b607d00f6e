"""Opening a CSV file or a workbook, and naming its copy."""

import os
from collections.abc import Sequence
from pathlib import Path

from ...writing import check_writable
from ..judge import DateResult
from ..translator import DateTranslator
from .csv_table import CsvTable
from .limits import MAX_FILE_BYTES, TableError
from .workbook import Workbook

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
OTHER_SPREADSHEETS = (".xls", ".ods")
Table = CsvTable | Workbook


def open_table(path: Path, encoding: str = "utf-8") -> Table:
    suffix = path.suffix.lower()
    if suffix in OTHER_SPREADSHEETS:
        raise TableError("other_spreadsheet")
    if suffix not in SUFFIXES:
        raise TableError("wrong_type", suffix=path.suffix)
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TableError("too_big", limit=MAX_FILE_BYTES // 10**6)
    return Workbook(path) if suffix == ".xlsx" else CsvTable(path, encoding)


def default_output(path: Path) -> Path:
    return path.with_stem(f"{path.stem}-iso")


def check_output(output: Path, inputs: Sequence[Path], suffix: str) -> None:
    """Call this before any work is done. `suffix` gives the format that will be written."""
    if os.path.exists(output) and any(map(output.samefile, inputs)):
        raise ValueError("The output would overwrite an input. Choose another name.")
    is_stream = os.path.exists(output) and not output.is_file()  # A pipe or a device has no format in its name.
    if (output.suffix.lower() == ".xlsx") != (suffix.lower() == ".xlsx") and not is_stream:
        raise ValueError(f"The output is in the {suffix} format, so its name must end in {suffix}.")
    check_writable(output)


def date_scores(translator: DateTranslator, texts: Sequence[str]) -> list[float]:
    """A bare year or six digits may well be an amount, so whatever is less than a plain day counts for little."""

    def score(text: str, result: DateResult) -> float:
        is_day = result.status in ("ok", "ambiguous")
        return 1 if is_day and not text.strip().isdigit() else 0.2 * (is_day or "needs_partial" in result.warnings)

    return list(map(score, texts, translator.translate_many(texts)))
