import csv
import datetime
import io
import json
import re

import openpyxl
import pytest

from gpt_decoder import DateTranslator
from gpt_decoder.dates.files import open_table
from gpt_decoder.dates.tables import column_names, find_column

CLEAN = 'id,date,note\n007,3 mars 2021,"a, b"\n008,04/05/2021,é\n009,25/12/2021,\n010,bonjour,x\n'
ADDED = [["2021-03-03", "ok"], ["2021-05-04", "ok"], ["2021-12-25", "ok"], ["", "not_a_date"]]


@pytest.fixture(autouse=True)
def one_translator(translator, monkeypatch):
    monkeypatch.setattr(DateTranslator, "from_pretrained", lambda *_: translator)


@pytest.fixture
def convert(command, tmp_path):
    def run(content, *flags, column="date", name="in.csv", fails=False):
        data = content if isinstance(content, bytes) else content.encode()
        (tmp_path / name).write_bytes(data)
        said = command("dates", tmp_path / name, "--column", column, *flags, fails=fails)
        assert (tmp_path / name).read_bytes() == data
        assert len(list(tmp_path.iterdir())) == (1 if fails else 2)
        return said if fails else (tmp_path / name.replace("in", "in-iso")).read_bytes()

    return run


def rows(data, delimiter=",", encoding="utf-8-sig"):
    return list(csv.reader(io.StringIO(data.decode(encoding), newline=""), delimiter=delimiter))


def test_every_cell_is_kept(convert):
    written = rows(convert(CLEAN))
    assert [row[:3] for row in written] == rows(CLEAN.encode())
    assert [row[3:5] for row in written] == [["date_iso", "date_status"], *ADDED]


@pytest.mark.parametrize(
    ("content", "delimiter"),
    [
        (CLEAN.replace(",", ";"), ";"),
        (CLEAN.replace(",", "\t"), "\t"),
        ("\ufeff" + CLEAN, ","),
        (CLEAN.replace("\n", "\r\n"), ","),
        (CLEAN.replace("\n", "\n\n,,\n"), ","),
        ("Invoices, by date\n\n" + CLEAN.replace(",", ";"), ";"),
        ("Invoices,,\n" + CLEAN, ","),
        ("date\n" + CLEAN, ","),
        (CLEAN.replace("id,date", "id, Date "), ","),
        (CLEAN.replace("25/12/2021,", "25/12/2021"), ","),
    ],
    ids=[
        "semicolons",
        "tabs",
        "bom",
        "crlf",
        "blanks",
        "title",
        "padded title",
        "title as column",
        "case",
        "short row",
    ],
)
def test_files_as_people_save_them(convert, content, delimiter):
    written = rows(convert(content), delimiter)
    assert [row[3:5] for row in written if len(row) > 3][1:] == ADDED
    assert len(written) == content.count("\n")


@pytest.mark.parametrize(
    ("content", "names"),
    [
        ("nom;date\nDupont, Jean;3 mars 2021\nRoy, Anne;4 mars 2021\n", ["nom", "date"]),
        ("date\nParis, le 3 mars 2021\nLyon, le 4 mars 2021\n", ["date"]),
        ("id,date\nA,3 mars 2021\nB,4 mars 2021,late\n", ["id", "date"]),
        ("Date,12/03/2021\n\nclient,date\nA,3 mars 2021\n", ["client", "date"]),
        ("Invoices, by date\n\nid;date\n1;3 mars 2021\n", ["id", "date"]),
        ("Made by,Accounts\nid,date,total\n1,3 mars 2021,5\n", ["id", "date", "total"]),
        ("date,note\n3 mars 2021,\n4 mars 2021,\n", ["date", "note"]),
    ],
)
def test_the_header_is_found(tmp_path, content, names):
    (tmp_path / "a.csv").write_text(content)
    headers = open_table(tmp_path / "a.csv").headers()
    assert column_names(headers) == find_column(headers, "date")[0].names == names


def test_one_column_whose_dates_hold_commas(convert):
    assert rows(convert("date\nMarch 3, 2021\n"), ";")[1][:2] == ["March 3, 2021", "2021-03-03"]


def test_a_named_encoding_is_written_back(convert):
    assert rows(convert(CLEAN.encode("cp1252"), "--encoding", "cp1252"), encoding="cp1252")[2][2] == "é"


def test_formulas_are_disarmed_and_numbers_are_not(convert):
    cells = ["=1+1", "@SUM(A1)", "+A1", "-1+A1", " =A1", "-12.5", "+33", "-"]
    written = rows(convert("note,date\n" + "".join(f"{cell},3 mars 2021\n" for cell in cells)))
    assert [row[0] for row in written[1:]] == [f"'{cell}" for cell in cells[:5]] + cells[5:]


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (CLEAN.encode("cp1252"), {}, "not UTF-8"),
        (CLEAN.encode("utf-16"), {}, "not UTF-8"),
        (CLEAN.replace("x", "\0"), {}, "NUL"),
        ("", {}, "empty"),
        (CLEAN, {"column": "when"}, "no column named 'when'.*id, date, note"),
        ("date,date\n1,2\n", {}, "Several columns"),
        ('id,date\n1,"3 mars\n2,4 mars\n', {}, "Line 2"),
        ("date\n" + "x\n" * 500_001, {}, "too many rows"),
        (CLEAN, {"name": "in.xlsx"}, "not an .xlsx"),
        (CLEAN, {"name": "in.xls"}, "Only .csv"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_bad_file_names_its_cause(convert, content, options, cause):
    assert re.search(cause, convert(content, **options, fails=True))


def test_the_input_is_never_overwritten(convert, tmp_path):
    assert "overwrite" in convert(CLEAN, "--output", tmp_path / "." / "in.csv", fails=True)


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


def test_texts_and_standard_input(command, monkeypatch):
    assert command("dates", "3 mars 2021", "04/05/2021") == "2021-03-03\tok\n\tambiguous\t2021-05-04 2021-04-05\n"
    monkeypatch.setattr("sys.stdin", io.StringIO("04/05/2021\r\n\n"))
    lines = command("dates", "--json", "--order", "mdy").splitlines()
    assert [json.loads(line)["iso"] for line in lines] == ["2021-04-05", None]
