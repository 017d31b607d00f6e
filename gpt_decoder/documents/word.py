"""The text of a .docx file. Word lays out its pages each time that it opens the file, so they have no numbers here."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import docx
from docx.oxml.ns import qn

from .limits import MAX_UNZIPPED_BYTES, DocumentError
from .pages import Page

OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"  # a .doc file starts so, and so does a .docx file with a password
PARAGRAPH, ROW, CELL, RUN = qn("w:p"), qn("w:tr"), qn("w:tc"), qn("w:r")
# Word keeps deleted and moved text while changes are tracked, and a second copy of each text box for its old versions.
NOT_SHOWN = (qn("w:del"), qn("w:moveFrom"), "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback")


def read_word(name: str, data: bytes) -> list[Page]:
    if data.startswith(OLD_OFFICE_FILE):
        raise DocumentError("locked_word", name=name)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            fits = sum(member.file_size for member in archive.infolist()) <= MAX_UNZIPPED_BYTES
        document = docx.Document(io.BytesIO(data)) if fits else None
    except Exception as error:  # the zip reader, the XML parser and python-docx each have errors of their own
        raise DocumentError("damaged", name=name) from error
    if document is None:
        raise DocumentError("too_big_unzipped", name=name, limit=MAX_UNZIPPED_BYTES // 10**6)
    body = document.element.body
    for hidden in list(body.iter(*NOT_SHOWN)):
        hidden.getparent().remove(hidden)
    # A style's name is English in the file, whatever the language of Word.
    heading_styles = {style.style_id for style in document.styles if re.match("(?i)heading|title", style.name or "")}
    blocks = [(text, style) for text, style in _blocks(body) if text]
    headings = frozenset(text for text, style in blocks if style in heading_styles)
    return [Page("\n\n".join(text for text, _ in blocks), None, headings)]


def _blocks(body: Any) -> Iterator[tuple[str, str | None]]:
    """Yield the text and the style of each paragraph. The row of a table is one line, so its cells stay together."""
    for element in body.iter(PARAGRAPH, ROW):
        if next(element.iterancestors(ROW), None) is not None:
            continue
        if element.tag == PARAGRAPH:
            yield _paragraph_text(element), element.style
        else:
            cells = [" ".join(map(_paragraph_text, cell.iter(PARAGRAPH))) for cell in element.iterchildren(CELL)]
            yield " | ".join(cell.strip() for cell in cells if cell.strip()), None


def _paragraph_text(paragraph: Any) -> str:
    """A text box has paragraphs of its own, which are read in their turn."""
    runs = (run for run in paragraph.iter(RUN) if next(run.iterancestors(PARAGRAPH)) is paragraph)
    return "".join(run.text for run in runs).strip()
