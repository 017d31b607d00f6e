import pytest
from spreadsheets import ADDED, CLEAN, rows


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


def test_one_column_whose_dates_hold_commas(convert):
    assert rows(convert("date\nMarch 3, 2021\n"), ";")[1][:2] == ["March 3, 2021", "2021-03-03"]


def test_a_named_encoding_is_written_back(convert):
    assert rows(convert(CLEAN.encode("cp1252"), "--encoding", "cp1252"), encoding="cp1252")[2][2] == "é"


def test_formulas_are_disarmed_and_numbers_are_not(convert):
    cells = ["=1+1", "@SUM(A1)", "+A1", "-1+A1", " =A1", "-12.5", "+33", "-"]
    written = rows(convert("note,date\n" + "".join(f"{cell},3 mars 2021\n" for cell in cells)))
    assert [row[0] for row in written[1:]] == [f"'{cell}" for cell in cells[:5]] + cells[5:]


def test_utf16_is_not_claimed_for_a_file_without_its_mark(convert):
    assert "not UTF-16" in convert(
        "Réf;date\r\nÀ;3 mars 2021\r\n\n".encode("cp1252"), "--encoding", "utf-16", fails=True
    )
