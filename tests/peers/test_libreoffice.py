"""LibreOffice opens a translated workbook and sorts the table or the filter, with the range that it found there."""

import shutil
import subprocess

import openpyxl
import pytest
from spreadsheets import INVENTORY, workbook
from support import unavailable

ISO = {"23 mars 2021": "2021-03-23", "4 novembre 2020": "2020-11-04", "14 juillet 2019": "2019-07-14"}
MACRO = """<?xml version="1.0" encoding="UTF-8"?>
<script:module xmlns:script="http://openoffice.org/2000/script" script:name="Module1" script:language="StarBasic">
Function Setting(name, value)
    Dim pair As New com.sun.star.beans.PropertyValue
    pair.Name = name : pair.Value = value
    Setting = pair
End Function

Sub SortByFirstColumn(source, target)
    On Error GoTo Finish
    book = StarDesktop.loadComponentFromURL(source, "_blank", 0, Array(Setting("Hidden", True)))
    If book.DatabaseRanges.hasByName("Inventory") Then
        sortable = book.DatabaseRanges.getByName("Inventory")
    Else
        sortable = book.getPropertyValue("UnnamedDatabaseRanges").getByTable(0)
    End If
    Dim fields(0) As New com.sun.star.table.TableSortField
    fields(0).Field = 0 : fields(0).IsAscending = True
    sortable.ReferredCells.sort(Array(Setting("SortFields", fields()), Setting("ContainsHeader", True)))
    book.storeToURL(target, Array(Setting("FilterName", "Calc MS Excel 2007 XML")))
Finish:
    book.close(True)
End Sub
</script:module>
"""


@pytest.fixture(scope="module")
def soffice(tmp_path_factory):
    """Runs LibreOffice with a profile of its own, which holds the macro."""
    if not shutil.which("soffice"):
        unavailable("LibreOffice is not installed.")
    profile = tmp_path_factory.mktemp("profile")

    def run(*arguments):
        start = ["soffice", f"-env:UserInstallation={profile.as_uri()}", "--headless", "--norestore"]
        subprocess.run([*start, *arguments], check=True, timeout=120)

    run("--terminate_after_init")
    (profile / "user/basic/Standard/Module1.xba").write_text(MACRO, encoding="utf-8")
    return run


@pytest.mark.parametrize("kind", ["table", "filter"])
def test_after_a_sort_each_iso_date_is_still_beside_its_text(soffice, command, tmp_path, kind):
    book = workbook(table="A1:B4" if kind == "table" else None)
    if kind == "filter":
        book.active.auto_filter.ref = "A1:B4"
        book.active.column_dimensions.group("C", "XFD", hidden=True)
    book.save(tmp_path / "in.xlsx")
    command("dates", tmp_path / "in.xlsx", "--column", "date")
    copy, result = tmp_path / "in-iso.xlsx", tmp_path / "sorted.xlsx"
    soffice(f'macro:///Standard.Module1.SortByFirstColumn("{copy.as_uri()}","{result.as_uri()}")')

    sheet = openpyxl.load_workbook(result).active
    assert [row[:4] for row in sheet.values][1:] == [
        (mark, text, ISO[text], "ok") for mark, text in sorted(INVENTORY[1:])
    ]
    assert not any(each.hidden and each.min <= 5 for each in sheet.column_dimensions.values())


def test_formulas_are_read_once_a_spreadsheet_has_saved_them(soffice, command, tmp_path):
    book = workbook([["date"], ["=DATE(2021,3,23)"]])
    book.active["A2"].number_format = "dd/mm/yyyy"
    book.save(tmp_path / "in.xlsx")
    assert "no result yet" in command("dates", tmp_path / "in.xlsx", "--column", "date", fails=True)
    soffice("--convert-to", "xlsx", "--outdir", tmp_path / "saved", tmp_path / "in.xlsx")
    command("dates", tmp_path / "saved/in.xlsx", "--column", "date")
    assert openpyxl.load_workbook(tmp_path / "saved/in-iso.xlsx").active["B2"].value == "2021-03-23"
