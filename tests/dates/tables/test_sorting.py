import datetime

import openpyxl
from openpyxl.worksheet.filters import SortState
from openpyxl.worksheet.table import Table
from spreadsheets import INVENTORY, opened, parts, saved, workbook


def table_of(copy):
    (table,) = opened(copy).active.tables.values()
    return table


def test_a_table_takes_in_the_added_columns(convert):
    table = table_of(convert(saved(workbook(table="A1:B4", sortState=SortState(ref="A2:B4"))), name="in.xlsx"))
    assert (table.ref, table.autoFilter.ref, table.sortState.ref) == ("A1:E4", "A1:E4", "A2:E4")
    assert table.column_names == ["Cote", "date", "date_iso", "date_status", "date_notes"]
    assert len({column.id for column in table.tableColumns}) == 5


def test_a_filter_takes_them_in_and_they_are_not_hidden(convert):
    book = workbook()
    book.active.auto_filter.ref = "A1:B4"
    book.active.column_dimensions.group("B", "XFD", hidden=True)
    copy = convert(saved(book), name="in.xlsx")
    sheet = opened(copy).active
    assert sheet.auto_filter.ref == "A1:E4" and b"!$A$1:$E$4<" in parts(copy)["xl/workbook.xml"]
    hidden = [(each.min, each.max) for each in sheet.column_dimensions.values() if each.hidden]
    assert hidden == [(2, 2), (6, 16384)] and sheet.column_dimensions["C"].width > 10


def test_a_totals_row_is_left_alone_and_a_distant_note_stays_outside(convert):
    book = workbook([*INVENTORY, ["Total", "=SUBTOTAL(103,B2:B4)"]], table="A1:B5", totalsRowCount=1)
    book.active["H2"] = "a note"
    copy = convert(saved(book), name="in.xlsx")
    sheet = opened(copy).active
    assert (table_of(copy).ref, sheet["C2"].value, sheet["D5"].value) == ("A1:E5", "2021-03-23", None)
    assert sheet["H2"].value == "a note" and "sorting" not in convert.said


def test_when_cells_stand_in_the_way_the_summary_warns(convert):
    book = workbook(table="A1:B4")
    book.active["D2"] = "a note"
    copy = convert(saved(book), name="in.xlsx")
    assert (table_of(copy).ref, opened(copy).active["E2"].value) == ("A1:B4", "2021-03-23")
    assert "sorting it would leave each ISO date beside the wrong row" in convert.said


def test_a_filter_grows_over_a_named_column_beside_it(convert):
    book = workbook([[*row, "Ville"] for row in INVENTORY])
    book.active.auto_filter.ref = "A1:B4"
    assert opened(convert(saved(book), name="in.xlsx")).active.auto_filter.ref == "A1:F4"


def test_a_second_run_keeps_the_table_whole(command, tmp_path):
    first, second, third = (tmp_path / f"{name}.xlsx" for name in "abc")
    workbook(table="A1:B4").save(first)
    command("dates", first, "--column", "date", "-o", second)
    book = openpyxl.load_workbook(second)
    book.active["C3"] = datetime.date(1920, 11, 4)
    book.save(second)
    command("dates", second, "--column", "date", "--partial", "-o", third)
    sheet, table = opened(third.read_bytes()).active, table_of(third.read_bytes())
    assert table.ref == "A1:G4" and table.column_names == [cell.value for cell in sheet[1]]
    assert [cell.value for cell in sheet[3]][2:6] == ["1920-11-04", "ok", "corrected differs_from_text", "1920-11-04"]


def test_columns_that_an_earlier_run_left_outside_are_taken_in(convert):
    cells = [["Cote", "date", "date_iso", "date_status", "date_notes"], ["A", "3 mars 2021", "2021-03-03", "ok"]]
    table = table_of(convert(saved(workbook(cells, table="A1:B2")), name="in.xlsx"))
    assert (table.ref, table.column_names) == ("A1:E2", cells[0])


def test_stacked_tables_both_get_their_headers(convert):
    book = workbook([*INVENTORY, [], *INVENTORY], table="A1:B4")
    book.active.add_table(Table(displayName="Second", ref="A6:B9"))
    sheet = opened(convert(saved(book), name="in.xlsx")).active
    assert sheet.tables["Second"].column_names == [cell.value for cell in sheet[6]]
    assert (sheet.tables["Second"].ref, sheet["C7"].value) == ("A6:E9", "2021-03-23")
