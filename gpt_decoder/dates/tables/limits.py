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
    "wrong_type": "Only .csv, .tsv, .txt and .xlsx files can be read, not '{suffix}'.",
    "not_utf8": "The file's encoding is not {encoding}. Save it as 'CSV UTF-8', or name its encoding with --encoding.",
    "not_text": "The file holds NUL characters: it is damaged, or in UTF-16. Save it again as 'CSV UTF-8'.",
    "bad_quotes": "Line {line} has a quotation mark that is not closed, or is followed by more text.",
    "bad_workbook": "This is not an .xlsx workbook, or it is damaged or protected by a password.",
    "empty_file": "The file is empty.",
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
