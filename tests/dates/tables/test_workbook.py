import datetime
import io
import re
import zipfile

import openpyxl
import pandas
import pytest
from spreadsheets import INVENTORY, opened, parts, saved, workbook, zipped


def test_a_workbooks_copy_loses_nothing(convert):
    book, buffer, sheet = openpyxl.Workbook(), io.BytesIO(), "xl/worksheets/sheet1.xml"
    book.active.append(["<date> & co", "total"])
    book.active.append(["3 mars 2021", "=100*1.2"])
    for column in (3, 1500):
        book.active.cell(2, column).fill = openpyxl.styles.PatternFill("solid", "FFFF00")
    original = parts(saved(book)) | {"xl/drawings/shape.xml": b"<unknown/>"}
    original[sheet] = re.sub(rb"</f><v ?(/>|></v>)", b"</f><v>120</v>", original[sheet])  # as Excel stores a result
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, part in original.items():
            archive.writestr(name, part)
    copy = convert(buffer.getvalue(), name="in.xlsx", column="A")
    assert parts(copy) | {sheet: b""} == original | {sheet: b""}
    frame = pandas.read_excel(io.BytesIO(copy))
    assert (frame["total"][0], frame.columns[2], frame.iloc[0, 2]) == (120, "<date> & co_iso", "2021-03-03")


@pytest.mark.parametrize(
    ("flags", "added"),
    [
        ((), [None, "incomplete", "needs_partial"]),
        (("--partial",), ["2021-03", "ok", None, "2021-03-01", "2021-03-31"]),
    ],
)
def test_a_chosen_sheet_and_a_cell_shown_as_a_month(convert, flags, added):
    book = openpyxl.Workbook()
    for sheet in (book.active, book.create_sheet("Données")):
        sheet.append(["date"])
        sheet.append([datetime.date(2021, 3, 1)])
    sheet["A2"].number_format = '[$-40C]mmmm" de "yyyy'
    copy = openpyxl.load_workbook(io.BytesIO(convert(saved(book), "--sheet", "Données", *flags, name="in.xlsx")))
    assert copy.active.max_column == 1
    assert [cell.value for cell in copy["Données"][2][1:]] == added


def test_a_workbook(convert):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    original = [
        ["Invoices", None, None],
        ["id", "date", "total"],
        ["007", "3 mars 2021", "=1+1"],
        [None, None, None],
        ["=typed as text", datetime.datetime(2021, 4, 5), 2.5],
        ["009", 20190826, None],
    ]
    for row in original:
        book.active.append(row)
    book.active["A5"].data_type = "s"
    book.create_sheet("Other").append(["kept", "in", "a", "wider", "date"])
    book.save(buffer)
    result = openpyxl.load_workbook(io.BytesIO(convert(buffer.getvalue(), name="in.xlsx")))
    written = [list(row) for row in result.active.values]
    assert [row[:3] for row in written] == original
    assert [row[3] for row in written] == [None, "date_iso", "2021-03-03", None, "2021-04-05", "2019-08-26"]
    assert (result.active["A5"].data_type, result.active["C3"].data_type) == ("s", "f")
    assert result["Other"]["A1"].value == "kept"


SHEET = "xl/worksheets/sheet1.xml"


def isos(copy, place=2):
    return [row[place] for row in opened(copy).active.values][1:]


@pytest.mark.parametrize(
    ("day", "shown", "iso"),
    [
        ((3, 23), "mmm-yy", "2021-03-23"),
        ((3, 23), "yyyy", "2021-03-23"),
        ((3, 1), "yyyy", "2021-03"),
        ((1, 1), "yyyy", "2021"),
    ],
)
def test_a_format_hides_nothing_that_was_typed(convert, day, shown, iso):
    book = workbook([["id", "date"], ["A", datetime.date(2021, *day)]])
    book.active["B2"].number_format = shown
    assert isos(convert(saved(book), "--partial", name="in.xlsx")) == [iso]


@pytest.mark.parametrize("result", [b"<v/>", b"<v>0</v>"], ids=["no result", "a placeholder"])
def test_formulas_that_were_never_computed_are_named(convert, result):
    members = parts(saved(workbook([["date"], ["=DATE(2021,3,23)"]])))
    members[SHEET] = re.sub(rb"<v ?/>|<v></v>", result, members[SHEET])
    assert "cell A2 has no result yet" in convert(zipped(members), name="in.xlsx", fails=True)


def test_a_formula_whose_result_is_an_empty_text_is_blank(convert):
    members = parts(saved(workbook([["id", "date"], ["A", '=""'], ["=1+1", "3 mars 2021"]])))
    members[SHEET] = members[SHEET].replace(b'<c r="B2"', b'<c r="B2" t="str"')
    assert isos(convert(zipped(members), name="in.xlsx")) == [None, "2021-03-03"]


def test_a_strict_workbook_is_read_and_stays_strict(convert):
    def strict(part):
        return re.sub(
            rb"schemas.openxmlformats.org/(spreadsheetml|officeDocument)/2006/", rb"purl.oclc.org/ooxml/\1/", part
        )

    members = {name: strict(part) for name, part in parts(saved(workbook(table="A1:B4"))).items()}
    copy = parts(convert(zipped(members), name="in.xlsx"))
    assert b"purl.oclc.org" in copy[SHEET] and b"<t>2019-07-14</t>" in copy[SHEET]
    assert b'name="date_iso"' in copy["xl/tables/table1.xml"]


def test_an_empty_sheet_is_named(convert):
    book = workbook()
    book.create_sheet("Vide")
    assert "sheet 'Vide' is empty" in convert(saved(book), "--sheet", "Vide", name="in.xlsx", fails=True)


def test_escaped_characters_are_read_and_written(convert):
    book = workbook([["id", "la_x000D_\ndate"], ["A", "23 mars_x000D_\n2021"]], table="A1:B2")
    copy = convert(saved(book), name="in.xlsx", column="la date")
    assert isos(copy) == ["2021-03-23"]
    assert opened(copy).active["C1"].value == "la_x000D_\ndate_iso"
    assert b'name="la_x000D__x000A_date_iso"' in parts(copy)["xl/tables/table1.xml"]


def test_a_merged_cell_dates_all_its_rows(convert):
    book = workbook([*INVENTORY, ["D"]])
    book.active.merge_cells("B2:B4")
    assert isos(convert(saved(book), name="in.xlsx")) == ["2021-03-23"] * 3 + [None]
