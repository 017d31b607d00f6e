from functools import partial

import pytest

from gpt_decoder.dates.tables.files import date_scores, open_table
from gpt_decoder.dates.tables.guessing import find_columns, guess_layout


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


THREE = "A;23/03/2021;Évry\nB;14/11/2020;Nîmes\nC;14/07/2019;Albi\n"
COLUMN = "23 mars 2021\n4 novembre 2020\n14 juillet 2019\n"


@pytest.mark.parametrize(
    ("content", "header"),
    [
        ("Compte;;\nDébut;01/01/2019;\nFin;31/12/2021;\n;;\nLibellé;Opération;Ville\n" + THREE, 5),
        ("Début;01/01/2019\nFin;31/12/2021\nLibellé;Opération;Ville\n" + THREE, 3),
        ("Début;01/01/2019;x\nFin;31/12/2021;y\n\nLibellé;Date opération;Ville\n" + THREE, 4),
        ("Archives;;Brouillon\nCote;Date;Ville\n" + THREE, 2),
        ("Service des archives;;Brouillon\nCote;Naissance;Ville\n" + THREE, 2),
        ("Dates des séances\nDate\n" + COLUMN, 2),
        ("Séances du conseil municipal\nSéance\n" + COLUMN, 2),
        ("Date de naissance\nPerdue\n" + COLUMN, 1),
        ("Date\nDate inconnue\n" + COLUMN, 1),
        ("Né à ou le\ninconnu\n" + COLUMN, 1),
        ("Cote;;Ville\nZ;bientôt;Pau\n" + THREE, 1),
        ("Cote;Date;Ville\nY;23/03/2021;Pau\nZ;24/03/2021;Pau\n\nCote;Date;Ville\n" + THREE, 1),
        (THREE + "\nZ;perdue;Pau\n" + THREE + THREE, 0),
    ],
)
def test_a_header_is_told_from_titles_and_from_data(translator, tmp_path, content, header):
    (tmp_path / "a.csv").write_text(content, encoding="utf-8")
    guess = guess_layout(open_table(tmp_path / "a.csv").grids(), partial(date_scores, translator))
    assert guess.header == (header - 1 if header else None)
