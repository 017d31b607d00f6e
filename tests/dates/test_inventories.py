"""What the shipped model reads of inventories: every example of docs/dates.md, and other languages."""

import re

import pytest
from support import ROOT

DOCUMENTED = re.findall(
    r"(?m)^\| (?!Text \|)([^|]+) \| `([^`]+)` \|(?=.*\|$)", (ROOT / "docs/dates.md").read_text(encoding="utf-8")
)
OTHERS = {
    "non prima del 1733": "1733/..",
    "niet na 1733": "../1733",
    "não antes de 1733": "1733/..",
    "no después de 1733": "../1733",
    "frühestens Mai 1733": "1733-05/..",
    "pas avant le 4 mai 1733": "1733-05-04/..",
    "pas avant l'été 1915": "1915-22/..",
    "1790-an III": "1790/1795-09-22",
    "Ende 1901/Anfang 1902": "1901/1902",
    "erstes Drittel Mai 1811": "1811-05",
    "du lundi 4 au mercredi 6 mai 2020": "2020-05-04/2020-05-06",
    "14 février 842": "0842-02-14",
    "1448 (vers)": "1448~",
    "années 1930 et 1940": "{193X,194X}",
    "entre 1200 et 1500 m": None,
    "Le moulin, construit en 1820, a brûlé en 1871.": None,
}


def test_the_page_has_its_examples():
    assert len(DOCUMENTED) > 30


@pytest.mark.parametrize(("text", "iso"), [*DOCUMENTED, *OTHERS.items()])
def test_it_is_read(translator, text, iso):
    assert translator.translate(text, partial=True).iso == iso


@pytest.mark.parametrize(
    ("text", "status", "warnings"),
    [
        ("1914-22", "ok", ["may_be_season"]),
        ("bis 3. Mai 1733", "ok", ["deadline"]),
        ("s.d.", "not_a_date", ["undated"]),
        ("1931, tirage 1975", "ok", ["later_event"]),
        ("apr. 1851", "ambiguous", []),
        ("angeblich 3. März 1850", "unsure", ["not_understood"]),
    ],
)
def test_warnings(translator, text, status, warnings):
    result = translator.translate(text, partial=True)
    assert (result.status, result.warnings) == (status, warnings)


def test_an_early_day_needs_partial(translator):
    result = translator.translate("14 février 842")
    assert (result.iso, result.warnings) == (None, ["year_out_of_range", "needs_partial"])
