"""The zip archive of an .xlsx workbook: its size, and which of its parts hold a sheet and that sheet's tables."""

import io
import posixpath
import zipfile
from typing import NamedTuple
from xml.etree import ElementTree

from .limits import MAX_ROWS, MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, SAMPLE_ROWS, TableError

# Excel's "Strict Open XML Spreadsheet" differs from its usual format by these namespaces.
STRICT_NAMESPACES = {
    b"purl.oclc.org/ooxml/spreadsheetml/": b"schemas.openxmlformats.org/spreadsheetml/2006/",
    b"purl.oclc.org/ooxml/officeDocument/": b"schemas.openxmlformats.org/officeDocument/2006/",
}


class SheetParts(NamedTuple):
    """The names of XML files in the archive."""

    book: str
    sheet: str
    tables: list[str]
    position: int  # of the sheet in the workbook, from 0


def check_size(archive: zipfile.ZipFile) -> None:
    """Rows and cells are counted in the XML, which is far quicker than loading them."""
    if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
        raise TableError("too_many_cells", limit=MAX_WORKBOOK_CELLS)
    cells = 0
    for name in archive.namelist():
        sheet = archive.read(name) if "worksheets/" in name else b""
        if sheet.count(b"<row") > MAX_ROWS + SAMPLE_ROWS:
            raise TableError("too_many_rows", limit=MAX_ROWS)
        cells += sheet.count(b"<c ") + sheet.count(b"<c>") + sheet.count(b":c ")
        if cells > MAX_WORKBOOK_CELLS:
            raise TableError("too_many_cells", limit=MAX_WORKBOOK_CELLS)


def is_strict(archive: zipfile.ZipFile) -> bool:
    return any(namespace in archive.read("_rels/.rels") for namespace in STRICT_NAMESPACES)


def in_usual_format(archive: zipfile.ZipFile) -> io.BytesIO:
    """A copy of a strict workbook for openpyxl, which finds no sheet in the original."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy:
        for name in archive.namelist():
            part = archive.read(name)
            for strict, usual in STRICT_NAMESPACES.items():
                part = part.replace(strict, usual)
            copy.writestr(name, part)
    return buffer


def _links(archive: zipfile.ZipFile, part: str) -> dict[str | None, tuple[str, str]]:
    """By id, the kind and the name of each part that this part refers to."""
    folder, name = posixpath.split(part)
    listing = posixpath.join(folder, "_rels", f"{name}.rels")
    links = ElementTree.fromstring(archive.read(listing)) if listing in archive.namelist() else ()
    return {
        link.get("Id"): (
            posixpath.basename(link.attrib["Type"]),
            posixpath.normpath(posixpath.join(folder, link.attrib["Target"])).lstrip("/"),
        )
        for link in links
    }


def parts_of(archive: zipfile.ZipFile, sheet: str | None) -> SheetParts:
    book = next(target for kind, target in _links(archive, "").values() if kind == "officeDocument")
    listed = ElementTree.fromstring(archive.read(book)).findall(".//{*}sheet")
    position = [each.get("name") for each in listed].index(sheet)
    link = next(value for name, value in listed[position].attrib.items() if name.endswith("}id"))
    part = _links(archive, book)[link][1]
    tables = [target for kind, target in _links(archive, part).values() if kind == "table"]
    return SheetParts(book, part, tables, position)
