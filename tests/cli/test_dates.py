import io
import json
import os
from types import SimpleNamespace

import pytest
from spreadsheets import ADDED, CLEAN, rows

from gpt_decoder import DateTranslator
from gpt_decoder.cli import main


@pytest.fixture(autouse=True)
def one_translator(translator, monkeypatch):
    monkeypatch.setattr(DateTranslator, "from_pretrained", lambda *_: translator)


def test_texts_and_standard_input(command, monkeypatch):
    assert command("dates", "3 mars 2021", "04/05/2021") == "2021-03-03\tok\n\tambiguous\t2021-05-04 2021-04-05\n"
    monkeypatch.setattr("sys.stdin", io.StringIO("04/05/2021\r\n\n"))
    lines = command("dates", "--json", "--order", "mdy").splitlines()
    assert [json.loads(line)["iso"] for line in lines] == ["2021-04-05", None]


def test_a_dash_is_standard_input_and_output(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(CLEAN.encode())))
    piped = command("dates", "-", "--column", "date")
    assert [row[3:5] for row in rows(piped.encode())][1:] == ADDED
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    assert command("dates", "a.csv", "--column", "date", "-o", "-") == piped
    assert [file.name for file in tmp_path.iterdir()] == ["a.csv"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes of this kind.")
def test_the_output_is_written_through_a_link(command, tmp_path):
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    (tmp_path / "private.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to("private.csv")
    command("dates", tmp_path / "a.csv", "--column", "date", "-o", tmp_path / "link.csv")
    assert b"2021-03-03" in (tmp_path / "private.csv").read_bytes()
    assert (tmp_path / "private.csv").stat().st_mode & 0o777 == 0o600


LETTER = (
    "Mon cher ami,\r\n\r\nLe moulin, construit en 1820, a brûlé le 3 mars\r\n1871, comme tu le sais sans doute.\r\n"
)


def test_find_lists_each_date_with_its_place(command, tmp_path):
    (tmp_path / "letter.txt").write_bytes(LETTER.encode("cp1252"))
    printed = command("dates", tmp_path / "letter.txt", "--find")
    assert printed == "line 3\t1820\t1820\tok\nline 3\t3 mars 1871\t1871-03-03\tok\n"
    first = json.loads(command("dates", LETTER, "--find", "--json").splitlines()[0])
    assert (LETTER[first["start"] : first["end"]], first["iso"], first["latest"]) == ("1820", "1820", "1820-12-31")


def test_find_writes_a_table_for_several_files(command, tmp_path):
    (tmp_path / "a.txt").write_text("=Il est né le 04/05/1901.", encoding="utf-8")
    (tmp_path / "b.md").write_text("Rien.\nIl est mort en 1950.", encoding="utf-8")
    assert "found: 2" in command("dates", tmp_path, "--find", "--order", "DMY", "-o", tmp_path / "dates.csv")
    table = rows((tmp_path / "dates.csv").read_bytes())
    assert [(row[0], row[2], row[6]) for row in table[1:]] == [("a.txt", "1", "1901-05-04"), ("b.md", "2", "1950")]
    assert table[1][-1] == "'=Il est né le 04/05/1901."
    assert "overwrite" in command("dates", tmp_path / "b.md", "--find", "-o", tmp_path / "b.md", fails=True)
    assert "no file" in command("dates", tmp_path / "my letter.txt", "--find", fails=True)


@pytest.mark.parametrize("name", ["letter.txt", "letter.md", "letter.pdf", "letter.docx"])
def test_a_document_without_find_is_told_of_it(command, tmp_path, name):
    (tmp_path / name).write_bytes(LETTER.encode("cp1252"))
    assert "add --find" in command("dates", tmp_path / name, fails=True)


@pytest.mark.parametrize(
    ("text", "is_prose"),
    [("Le moulin, construit en 1820, a brûlé en 1871.", True), ("le premier mai mil neuf cent soixante huit", False)],
)
def test_a_sentence_without_find_is_told_of_it(capsys, text, is_prose):
    assert main(["dates", text, "--partial"]) == 0
    assert ("--find" in capsys.readouterr().err) == is_prose


def test_a_letter_read_as_a_table_is_told_of_find(command, tmp_path):
    (tmp_path / "letter.txt").write_text("Le vieux moulin de la ville a brûlé en 1871, dit-on.\n" * 3, encoding="utf-8")
    assert "use --find" in command("dates", tmp_path / "letter.txt", "--column", "A")
