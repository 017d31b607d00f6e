import pytest
from spreadsheets import rows

from gpt_decoder.dates.notation import read_iso
from gpt_decoder.dates.tables.corrections import as_correction, corrections_csv, read_corrections

TABLE = "id,date\n1,illisible\n2,3 mars 2021\n3, illisible \n4,31 février 2021\n"


def isos(copy):
    return [row[2] for row in rows(copy.encode())[1:]]


def test_a_correction_goes_to_all_its_rows_and_is_marked(again):
    copy = again(TABLE, "--partial", corrections="text,iso\nillisible,185X\n31 février 2021,\nabsent,1900\n")
    assert rows(copy.encode())[1][2:] == ["185X", "ok", "corrected listed=185X", "1850-01-01", "1859-12-31"]
    assert isos(copy) == ["185X", "2021-03-03", "185X", ""]
    assert "2 corrected" in again.said and "in no cell: 1, such as “absent”" in again.said


@pytest.mark.parametrize(
    ("typed", "iso"),
    [
        ("1914-22", "1914-22"),
        ("1905-07", "1905-07"),
        ('"{1832..1840,1852}"', "{1832..1840,1852}"),
        (" ../1850 ", "../1850"),
        ("vers 1850", "1850~"),
        ("23/03/1921", "1921-03-23"),
    ],
)
def test_a_date_is_in_our_notation_or_plainly_written(again, typed, iso):
    assert isos(again(TABLE, corrections=f"text,iso\nillisible,{typed}\n"))[0] == iso


@pytest.mark.parametrize(
    "corrections",
    [
        "\ufefftext;iso\r\n31 février 2021;2021-02-28\r\n",
        "Mes corrections\n\nISO\tNote\t Text \n2021-02-28\tvu\t31\xa0fe\u0301vrier  2021\n\t\t\n",
        "text,iso\n31 février 2021,2021-02-28\n31 février 2021,28 février 2021\n",
    ],
)
def test_corrections_as_people_save_them(again, corrections):
    assert isos(again(TABLE, corrections=corrections))[3] == "2021-02-28"


@pytest.mark.parametrize(
    ("corrections", "cause"),
    [
        *(
            (f"text,iso\nillisible,{each}\n", f"Row 2 of the corrections: '{each}'")
            for each in ("2021-02-30", "2001-13", "1860/1850", "04/05/1921", "3 mars 21", "bientôt")
        ),
        ("illisible,1850\n", "header with the columns text and iso"),
        ("text,iso\n,1850\n", "Row 2 of the corrections has a date but no text"),
        ("text,iso\n1840, 1852,1840\n", "Row 2 of the corrections has more cells"),
        ("text,iso\na,1850\na ,1851\n", "Rows 2 and 3"),
        ("text,iso\né,1850\n".encode("cp1252"), "corrections file is not in UTF-8"),
    ],
)
def test_bad_corrections_are_named_before_anything_is_written(again, tmp_path, corrections, cause):
    assert cause in again(TABLE, corrections=corrections, fails=True)
    assert not (tmp_path / "b.csv").exists()


def test_the_download_is_read_back_and_runs_no_formula(translator, tmp_path):
    corrections = {text: as_correction(read_iso("1850~")) for text in ("=1+1", "-", 'a, "b"; c', "iso")}
    (tmp_path / "a.csv").write_bytes(corrections_csv(corrections).encode())
    assert rows((tmp_path / "a.csv").read_bytes())[:2] == [["text", "iso"], ["'=1+1", "1850~"]]
    assert read_corrections(tmp_path / "a.csv", translator) == corrections


def test_a_corrected_typo_no_longer_sets_the_order(again):
    table = "id,date\n1,04/03/2021\n2,03/23/2021\n3,25/03/2021\n"
    assert isos(again(table))[0] == ""
    assert isos(again(table, corrections="text,iso\n03/23/2021,2021-03-24\n"))[0] == "2021-03-04"


def test_corrections_serve_texts_too(command, tmp_path):
    (tmp_path / "a.csv").write_text("text,iso\nillisible,1850\n")
    assert command("dates", "illisible", "--corrections", tmp_path / "a.csv") == "1850\tok\tcorrected\n"
