"""What the tests of CSV files and workbooks share."""

import csv
import io
import zipfile

import openpyxl
from openpyxl.worksheet.table import Table

CLEAN = 'id,date,note\n007,3 mars 2021,"a, b"\n008,04/05/2021,é\n009,25/12/2021,\n010,bonjour,x\n'
ADDED = [["2021-03-03", "ok"], ["2021-05-04", "ok"], ["2021-12-25", "ok"], ["", "not_a_date"]]
INVENTORY = [["Cote", "date"], ["B", "23 mars 2021"], ["C", "4 novembre 2020"], ["A", "14 juillet 2019"]]


def rows(data, delimiter=",", encoding="utf-8-sig"):
    return list(csv.reader(io.StringIO(data.decode(encoding), newline=""), delimiter=delimiter))


def saved(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, part in members.items():
            archive.writestr(name, part)
    return buffer.getvalue()


def workbook(cells=INVENTORY, table=None, **table_options):
    book = openpyxl.Workbook()
    for row in cells:
        book.active.append(row)
    if table:
        book.active.add_table(Table(displayName="Inventory", ref=table, **table_options))
    return book


def opened(data):
    return openpyxl.load_workbook(io.BytesIO(data))
