"""The lines of a PDF, with their place and their font, as PDFium reads them."""

import ctypes
import math
import re
import threading
import unicodedata
from collections.abc import Iterator
from contextlib import closing

import pypdfium2
import pypdfium2.raw as pdfium

from .limits import MAX_CHARACTERS, MAX_PAGES, DocumentError
from .pages import Page
from .pdf_layout import BROKEN_WORD, Line, rebuild_pages

LINE = re.compile(f"[^\\s{BROKEN_WORD}](?:[^\r\n{BROKEN_WORD}]*[^\\s{BROKEN_WORD}])?{BROKEN_WORD}?")
BOLD_FONT = re.compile(rb"(?i)bold|black|cmbx|sfbx")  # the last two are LaTeX's
LOOSE_ACCENTS = {"´": "\u0301", "`": "\u0300", "ˆ": "\u0302", "¨": "\u0308", "¸": "\u0327"}
ONE_AT_A_TIME = threading.Lock()  # PDFium is not thread-safe, even with separate documents


def read_pdf(name: str, data: bytes) -> list[Page]:
    try:
        with ONE_AT_A_TIME, closing(pypdfium2.PdfDocument(data)) as pdf:
            lines = list(_lines_by_page(name, pdf))
            scanned = all(_is_picture(page, its_lines) for page, its_lines in zip(pdf, lines, strict=True))
    except pypdfium2.PdfiumError as error:
        locked = error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY)
        raise DocumentError("locked" if locked else "damaged", name=name) from error
    if scanned:
        raise DocumentError("scanned", name=name)
    return rebuild_pages(lines)


def _is_picture(page: pypdfium2.PdfPage, lines: list[Line]) -> bool:
    """A scanner may add a page number or its own name, so a few characters beside an image do not make a text."""
    with closing(page):
        characters = sum(len(line.text) for line in lines)
        return not characters or (characters < 40 and any(page.get_objects([pdfium.FPDF_PAGEOBJ_IMAGE])))


def _lines_by_page(name: str, pdf: pypdfium2.PdfDocument) -> Iterator[list[Line]]:
    if len(pdf) > MAX_PAGES:
        raise DocumentError("too_many_pages", name=name, limit=MAX_PAGES)
    characters = 0
    for page in pdf:
        with closing(page), closing(page.get_textpage()) as text:
            characters += text.count_chars()
            if characters > MAX_CHARACTERS:
                raise DocumentError("too_long", limit=MAX_CHARACTERS)
            yield list(_lines(text))


def _lines(page: pypdfium2.PdfTextPage) -> Iterator[Line]:
    text = page.get_text_range(errors="replace")
    offset = read = 0  # PDFium counts in UTF-16, where a mathematical letter takes two places
    for match in LINE.finditer(text):
        start = offset + _utf16_length(text[read : match.start()])
        offset, read = start + _utf16_length(match[0]), match.end()
        first, middle, last = (
            max(pdfium.FPDFText_GetCharIndexFromTextIndex(page, index), 0)
            for index in (start, start + _middle_letter(match[0]), offset - 1)
        )
        left, baseline = ctypes.c_double(), ctypes.c_double()
        pdfium.FPDFText_GetCharOrigin(page, first, left, baseline)
        size = sorted(_font_size(page, index) for index in (first, middle, last))[1]
        bold = all(_is_bold(page, index) for index in (first, middle, last))
        yield Line(_repaired(match[0]), left.value, page.get_charbox(last)[2], baseline.value, size, bold)


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _middle_letter(line: str) -> int:
    """A space may have no font, because PDFium adds it between two words that are drawn apart."""
    return _utf16_length(line[: len(line) - len(line[len(line) // 2 :].lstrip())])


def _font_size(page: pypdfium2.PdfTextPage, index: int) -> float:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFText_GetMatrix(page, index, matrix)
    return round(pdfium.FPDFText_GetFontSize(page, index) * math.hypot(matrix.c, matrix.d), 1)


def _is_bold(page: pypdfium2.PdfTextPage, index: int) -> bool:
    name = ctypes.create_string_buffer(128)
    pdfium.FPDFText_GetFontInfo(page, index, name, len(name), None)
    return bool(BOLD_FONT.search(name.value))


def _repaired(line: str) -> str:
    """LaTeX may draw an accent apart from its letter, and "fi" as one character. A reader sees "é" and "fi"."""
    line = re.sub("[\ufb00-\ufb06]", lambda ligature: unicodedata.normalize("NFKC", ligature[0]), line)
    line = re.sub(
        r"[´ˆ¨][aeiıouAEIOU]|¸[cC]|(?<=[^\W\d])`[aeu]|`[aA]\b(?!`)",
        lambda pair: pair[0][1].replace("ı", "i") + LOOSE_ACCENTS[pair[0][0]],
        line,
    )
    return unicodedata.normalize("NFC", re.sub(r"[\x00-\x08\x0b-\x1f]", "", line))
