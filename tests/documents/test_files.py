import io
import zipfile

import docx
import pytest
from handouts import HANDOUT, pdf_bytes
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from gpt_decoder.documents import files, pdf, word
from gpt_decoder.documents.files import list_files, read_bytes, read_file
from gpt_decoder.documents.limits import DocumentError

TEXT = "L’été du cœur.\n\nDeuxième paragraphe à 5 €.\n"


def drawn(*lines):
    canvas = Canvas(file := io.BytesIO())
    for index, line in enumerate(lines):
        canvas.drawString(72, 700 - 14 * index, line)
    canvas.save()
    return file.getvalue()


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()


def scan():
    Image.new("L", (50, 50)).save(file := io.BytesIO(), "PDF")
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_text_is_the_same_however_it_was_saved(tmp_path, encoding, line_end):
    (tmp_path / "COURS.TXT").write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    assert [(page.text, page.number) for page in read_file(tmp_path / "COURS.TXT")] == [(TEXT, None)]


def test_a_pdf_gives_back_its_paragraphs_and_headings_without_its_margins():
    first, second = read_bytes("cours.pdf", pdf_bytes())
    expected = [[text.removeprefix("# ") for text in page] for page in HANDOUT]
    assert first.text.split("\n\n") == ["Université de Nulle Part", *expected[0]]
    assert second.text.split("\n\n") == expected[1]
    assert (second.number, second.headings) == (2, {"Évaluation", "Le cache"})


def test_a_word_cut_at_the_end_of_a_line_is_whole_again():
    lines = ["Une attention lente, un arc-en-ciel et cette atten-", "tion rapide, puis encore un arc-", "en-ciel."]
    expected = "Une attention lente, un arc-en-ciel et cette attention rapide, puis encore un arc-en-ciel."
    assert read_bytes("a.pdf", drawn(*lines))[0].text == expected


def test_accents_that_latex_draws_apart_join_their_letters():
    assert (
        read_bytes("a.pdf", drawn("Le mod`ele d´ej`a re¸cu `a `a` pr`es"))[0].text == "Le modèle déjà reçu à `a` près"
    )


def test_a_word_file_keeps_its_headings_and_the_rows_of_its_tables():
    document = docx.Document()
    document.add_heading("Dates", 1)
    document.add_paragraph("Voici le ").add_run("calendrier.").bold = True
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ["Examen", "12 juin"], strict=True):
        cell.text = text
    (page,) = read_bytes("a.docx", saved(document))
    assert (page.text, page.headings) == ("Dates\n\nVoici le calendrier.\n\nExamen | 12 juin", {"Dates"})


def test_tracked_changes_are_read_as_accepted():
    document = docx.Document()
    changes = "<w:del><w:r><w:delText>mai</w:delText></w:r></w:del><w:ins><w:r><w:t>juin</w:t></w:r></w:ins>"
    document.element.body.insert(0, docx.oxml.parse_xml(f"<w:p {docx.oxml.ns.nsdecls('w')}>{changes}</w:p>"))
    assert read_bytes("a.docx", saved(document))[0].text == "juin"


def other_archive():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("a.txt", "a")
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "cause"),
    [
        ("a.pptx", lambda: b"a", "only .txt, .md, .pdf and .docx"),
        ("a.pdf", scan, "scanned"),
        ("a.pdf", lambda: pdf_bytes(encrypt="secret"), "password"),
        ("a.pdf", lambda: b"<html>", "damaged"),
        ("a.docx", lambda: word.OLD_OFFICE_FILE + bytes(50), "password"),
        ("a.docx", other_archive, "damaged"),
        ("a.txt", lambda: TEXT.encode("utf-16-le"), "UTF-8"),
        ("a.txt", lambda: TEXT.encode() + b"\xe9", "UTF-8"),
        ("a.md", lambda: b" \n", "empty"),
        ("a.pdf", lambda: b"", "empty"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(name, make, cause):
    with pytest.raises(DocumentError, match=f"{name} .*{cause}"):
        read_bytes(name, make())


@pytest.mark.parametrize(
    ("module", "limit", "name", "code"),
    [
        (files, "MAX_FILE_BYTES", "a.txt", "too_big"),
        (files, "MAX_CHARACTERS", "a.txt", "too_long"),
        (pdf, "MAX_PAGES", "a.pdf", "too_many_pages"),
        (pdf, "MAX_CHARACTERS", "a.pdf", "too_long"),
        (word, "MAX_UNZIPPED_BYTES", "a.docx", "too_big_unzipped"),
    ],
)
def test_each_limit_is_held(monkeypatch, module, limit, name, code):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(DocumentError) as refusal:
        read_bytes(name, saved(docx.Document()) if name == "a.docx" else pdf_bytes() if name == "a.pdf" else b"abc")
    assert refusal.value.code == code


def test_a_folder_stands_for_its_documents_and_twins_keep_their_folder(tmp_path):
    for name in ("1/notes.md", "2/notes.md", "plan.txt", "photo.png", "~$plan.docx", ".git/a.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("a")
    assert list(list_files([tmp_path, tmp_path / "plan.txt"])) == ["1/notes.md", "2/notes.md", "plan.txt"]
    with pytest.raises(FileNotFoundError, match="missing.pdf"):
        list_files([tmp_path / "missing.pdf"])
