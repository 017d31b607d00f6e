import csv
import datetime
import io
import json
import re
import zipfile
from functools import partial
from types import SimpleNamespace

import openpyxl
import pandas
import pytest

from gpt_decoder import DateTranslator
from gpt_decoder.dates.tables.files import date_scores, open_table
from gpt_decoder.dates.tables.layout import find_columns, guess_layout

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
        run.said = said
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
def test_the_header_is_found(translator, tmp_path, content, names):
    (tmp_path / "a.csv").write_text(content)
    grids, scores_of = open_table(tmp_path / "a.csv").grids(), partial(date_scores, translator)
    guess = guess_layout(grids, scores_of)
    assert guess == find_columns(grids, ["date"], scores_of)
    assert list(filter(None, guess.names)) == names


@pytest.mark.parametrize(
    ("content", "delimiter", "header", "column"),
    [
        ("Nom;Jour;Note 1;Note 2\nA;23/03/2021;12;14\nB;24/11/2020;abs;abs\nC;14/07/2019;9;11\n", ";", 0, 1),
        ("Jour;2021;2022\n23 mars 2021;4;5\n4 mai 2020;n/a;n/a\n", ";", 0, 0),
        ("23.03.2021;Loyer;-640,00\n14.11.2020;Salaire;1850,00\n", ";", None, 0),
        ("23.03.2021,Loyer\ninconnu,Salaire\n14.11.2020,Courses\n", ",", None, 0),
        ("Candidat,Total,\nA,1850,23 mars 2021\nB,1920,4 mai 2020\n", ",", 0, 2),
        ("Client\tACME\n\nRéf\tNé le\nA\tinconnu\nB\t4 mai 2020\n", "\t", 2, 1),
    ],
    ids=["marks", "years in the header", "no header", "no header, a gap", "no name", "a block above"],
)
def test_the_layout_is_guessed_from_the_cells(translator, tmp_path, content, delimiter, header, column):
    (tmp_path / "a.csv").write_text(content, encoding="utf-8")
    guess = guess_layout(open_table(tmp_path / "a.csv").grids(), partial(date_scores, translator))
    assert (guess.grid.delimiter, guess.header, guess.places) == (delimiter, header, (column,))


@pytest.mark.parametrize(("column", "iso"), [("B", "2001"), ("2", "2002"), ("c", "2003"), ("3", "2003"), ("A", "2003")])
def test_a_column_by_letter_or_number_unless_a_header_has_that_name(convert, column, iso):
    assert rows(convert("B,x,A\n5 mai 2001,5 mai 2002,5 mai 2003\n", column=column))[1][3] == f"{iso}-05-05"


def test_a_cell_that_holds_a_letter_is_no_header(convert):
    assert rows(convert("Réf;Date\nA;3 mars 2021\nB;4 mars 2021\n", column="B"), ";")[2][2] == "2021-03-04"


def test_several_columns_and_no_header(convert):
    written = rows(convert("3 mars 2021;-6,00;4 mai 2020\n", "--column", "C", "--header-row", 0, column="A"), ";")
    assert written == [["3 mars 2021", "-6,00", "4 mai 2020", "2021-03-03", "ok", "", "2020-05-04", "ok", ""]]


def test_twin_columns_get_different_names(convert):
    names = rows(convert("Date,Date\n3 mars 2021,4 mai 2020\n", "--column", "B", column="A"))[0]
    assert names[2::3] == ["Date_iso", "Date_iso_2"]


def test_the_summary_tells_what_was_assumed_or_changed(convert):
    days = "".join(f"{day:02}/03/2021,\n" for day in range(1, 13))
    written = rows(convert(f"date,phone\n{days}03/23/2021,\n,+33 1 99 00 12 34\n44139,\n"))
    assert written[1][2:] == ["2021-01-03", "ok", "order_from_one_row"]
    assert written[-1][2:] == ["2020-11-04", "ok", "excel_serial"]
    for part in ("14 ok, 1 blank", "Only row 14 proves that the month", "that order: 11", "days: 1", "formula: 1"):
        assert part in convert.said


def test_a_column_of_bare_serials_is_left_and_the_summary_says_why(convert):
    assert [row[1] for row in rows(convert("date\n44139\n43660\n"))[1:]] == ["", ""]
    assert "may be amounts: 2" in convert.said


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
        ("date,date\n1,2\n", {}, "Several columns.*letter: A, B"),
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


@pytest.mark.parametrize(("name", "cause"), [("", "is a folder"), ("x" * 300 + ".csv", "cannot be written")])
def test_an_output_that_cannot_be_written_is_refused_before_the_work(convert, tmp_path, monkeypatch, name, cause):
    monkeypatch.setattr(DateTranslator, "from_pretrained", None)
    assert f"{tmp_path / name} {cause}" in convert(CLEAN, "--output", tmp_path / name, fails=True)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [(("--sheet", "A"), "Only a workbook"), (("--header-row", 9), "must be 0"), (("--header-row", -1), "must be 0")],
)
def test_a_bad_choice_is_named(convert, flags, cause):
    assert cause in convert(CLEAN, *flags, fails=True)


def test_a_dash_is_standard_input_and_output(command, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin", SimpleNamespace(buffer=io.BytesIO(CLEAN.encode())))
    piped = command("dates", "-", "--column", "date")
    assert [row[3:5] for row in rows(piped.encode())][1:] == ADDED
    (tmp_path / "a.csv").write_text(CLEAN, encoding="utf-8")
    assert command("dates", "a.csv", "--column", "date", "-o", "-") == piped
    assert [file.name for file in tmp_path.iterdir()] == ["a.csv"]


def saved(book):
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def parts(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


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


def test_texts_and_standard_input(command, monkeypatch):
    assert command("dates", "3 mars 2021", "04/05/2021") == "2021-03-03\tok\n\tambiguous\t2021-05-04 2021-04-05\n"
    monkeypatch.setattr("sys.stdin", io.StringIO("04/05/2021\r\n\n"))
    lines = command("dates", "--json", "--order", "mdy").splitlines()
    assert [json.loads(line)["iso"] for line in lines] == ["2021-04-05", None]
