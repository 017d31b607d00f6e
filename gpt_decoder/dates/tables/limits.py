"""What CSV files and workbooks have in common: their limits, and the reasons to refuse one."""

from typing import Any

MAX_FILE_BYTES = 50_000_000
MAX_ROWS = 500_000
MAX_COLUMNS = 1_000
MAX_DATES = 1_000_000  # in all the chosen columns
MAX_WORKBOOK_CELLS = 2_000_000
MAX_WORKBOOK_BYTES = 200_000_000  # once unzipped
SAMPLE_ROWS = 100  # the header is looked for in these

MESSAGES = {
    "too_big": "The file is too large: the limit is {limit} MB.",
    "too_many_rows": "The file has too many rows: the limit is {limit:,}.",
    "too_many_columns": "The file has too many columns: the limit is {limit:,}.",
    "too_many_dates": "The chosen columns have too many cells: the limit is {limit:,}. Choose fewer at a time.",
    "too_many_cells": "The workbook is too large: the limit is {limit:,} cells. Save the sheet as CSV.",
    "wrong_type": "Only .csv, .tsv, .txt and .xlsx files can be read as tables, not '{suffix}'.",
    "other_spreadsheet": "An .xls or .ods file cannot be read. Open it in your spreadsheet, and save it as .xlsx.",
    "misnamed": "This file is not text, but a workbook or an archive. Open it in your spreadsheet, "
    "and save it as .xlsx.",
    "not_utf8": "The file's encoding is not {encoding}. Save it as 'CSV UTF-8', or name its encoding with --encoding.",
    "not_text": "The file holds NUL characters: it is damaged, or in UTF-16. Save it again as 'CSV UTF-8'.",
    "bad_quotes": "Line {line} has a quotation mark that is not closed, or is followed by more text.",
    "bad_workbook": "This is not an .xlsx workbook, or it is damaged or protected by a password. "
    "If it opens in your spreadsheet, save it as .xlsx with no password.",
    "empty_file": "The file is empty.",
    "empty_sheet": "The sheet '{sheet}' is empty in its first {limit} rows. The workbook has: {sheets}.",
    "not_computed": "The formula in cell {cell} has no result yet. Open the file in a spreadsheet and save it first.",
    "bad_edit": "Cell {cell} was changed to '{typed}', which is not one clear date. "
    "Write it as 1850-03-21, 1850~ or 1850/1860, or empty the cell. Cells like this: {count}.",
    "corrections_header": "A corrections file needs a header with the columns text and iso.",
    "corrections_encoding": "The corrections file is not in UTF-8. Save it as 'CSV UTF-8'.",
    "bad_correction": "Row {row} of the corrections: '{typed}' is not one clear date. "
    "Write it as 1850-03-21, 1850~ or 1850/1860.",
    "correction_without_text": "Row {row} of the corrections has a date but no text.",
    "correction_too_wide": "Row {row} of the corrections has more cells than the header. "
    "Put quotation marks around a text or a list that has commas.",
    "twin_corrections": "Rows {first} and {row} of the corrections give different dates to '{text}'.",
    "no_such_column": "There is no column named '{column}'. The header has: {columns}.",
    "twin_columns": "Several columns are named '{column}'. Choose one by its letter: {letters}.",
    "no_such_sheet": "There is no sheet named '{sheet}'. The workbook has: {sheets}.",
    "no_sheets": "Only a workbook has sheets.",
    "no_such_row": "The header must be 0 (none), or a row with text in it among the first {limit}.",
}


class TableError(ValueError):
    """Has a code and values, so that the page can say the same in French."""

    def __init__(self, code: str, **values: Any) -> None:
        super().__init__(MESSAGES[code].format(**values))
        self.code, self.values = code, values
