from functools import partial

import pytest
from spreadsheets import rows

from gpt_decoder.dates.tables.files import date_scores, open_table
from gpt_decoder.dates.tables.guessing import guess_layout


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


def test_in_our_own_output_the_guess_is_the_users_column(translator, tmp_path):
    (tmp_path / "a.csv").write_text(
        "jour,jour_iso,jour_status,jour_notes\n3 mai 2020,2020-05-03,ok,\n?,2021-01-02,ok,\n"
    )
    assert guess_layout(open_table(tmp_path / "a.csv").grids(), partial(date_scores, translator)).places == (0,)
