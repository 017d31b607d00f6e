import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpt_decoder.dates.search.places import places


def pieces(text):
    return [text[start:end] for start, end in places(text)]


@pytest.mark.parametrize(
    "marked",
    [
        "Le moulin, construit en «1820», a brûlé en «1871».",
        "Rebâti au «XVIIe siècle» après un incendie, puis dans la «seconde moitié du XIXe siècle».",
        "Il siège du «3 au 5 juin 1987», puis «entre 1990 et 1994» («1er mai 1990»).",
        "Le pont n'est «pas construit avant 1850», soit «deux ans après 1848».",
        "Il revient plus tard, en «1851», et repart «vers 1860» ou en «1862 au plus tard».",
        "Paris, le «mardi 4\nmars 1851». Reçu le «04/05/1851» et le «2021-03-14».",
        "L'an passé, le «vingt-sept août mil neuf cent sept», et le «18 brumaire an VIII».",
        "Born on «March 3rd, 1901», she left in the «late 1920s» and died «c. 1980».",
        "Am «3. Oktober 1990» und im «19. Jahrhundert» lebten dort 1850 Einwohner.",
        "Nació el «12 de octubre de 1492», en el «siglo XV».",
        "«L'an mil huit cent douze, le trois mars», est né Jean.\n\n# «1848»",
        "Hugues est élu «en 987», à l'«automne 1087» ou le «25 décembre 800».",
        "Dans les «années 1970, 1980 et 1990», puis de «2008 à nos jours» («2010-present»).",
        "From «1990 to the present», von «1991 bis heute», et de «1992 à aujourd'hui».",
        "Le «17 de\u0301cembre 1903» et en «1850» l'armée partit.",
    ],
)
def test_each_date_is_delimited(marked):
    expected = [piece.partition("»")[0] for piece in marked.split("«")[1:]]
    assert pieces(marked.replace("«", "").replace("»", "")) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Le col culmine entre 1400 et 1900 m, à une altitude de 1850.",
        "Le village compte 1850 habitants et environ 1200 chevaux, contre 12 1850 autrefois.",
        "Dort lebten 1320 Schafe, votarono 1250 ragazze, poste 1914, CH-1204, au 1789 de la rue Haute.",
        "Prix : 1999. Il a payé 1850 € puis $1900 et 1850,50 francs.",
        "Voir Jean 13:12-10-27, p. 1850, pages 1200-1250 et n° 1914.",
        "12 rue du 8 Mai 1945, 1204 Genève. 1600 Pennsylvania Avenue. 1850, rue Sherbrooke.",
        "Tél. 01 12 18 50 12, 06.12.10.20.21, 555-1914 ou +33 1850 1914.",
        "Pendant quatre siècles, Louis XIV et la version 3.10.12 en 300 exemplaires.",
    ],
)
def test_counts_and_addresses_are_no_dates(text):
    assert pieces(text) == []


WORDS = ["\n", *"1850 12 mars de l' an IV - / . ( ) ? avant pas 950 en siècle".split()]  # noqa: SIM905


@given(
    st.lists(
        st.sampled_from(
            [
                "1850",
                "12",
                "mars",
                "de",
                "l'",
                "an",
                "IV",
                "-",
                "/",
                ".",
                "(",
                ")",
                "?",
                "avant",
                "pas",
                "\n",
                "950",
                "en",
                "siècle",
            ]
        )
    )
    | st.lists(st.text())
)
def test_places_are_in_order_and_apart(words):
    text = " ".join(words)
    edges = [edge for place in places(text) for edge in place]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)
