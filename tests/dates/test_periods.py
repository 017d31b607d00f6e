"""Partial, approximate and old dates: what the calendar makes of a transcript, and what the shipped model reads."""

import re
from random import Random

import pytest
from edtf import parse_edtf
from gradio_client import Client

from gpt_decoder.dates.judge import Options, judge
from gpt_decoder.dates.synthetic.generator import draw_example


@pytest.mark.parametrize(
    ("text", "iso", "earliest", "latest"),
    [
        ("février 1956", "1956-02", "1956-02-01", "1956-02-29"),
        ("en 1448", "1448", "1448-01-01", "1448-12-31"),
        ("les années 1870", "187X", "1870-01-01", "1879-12-31"),
        ("XIXe siècle", "18XX", "1800-01-01", "1899-12-31"),
        ("vers 1850", "1850~", "1850-01-01", "1850-12-31"),
        ("3 mai 1790 (?)", "1790-05-03?", "1790-05-03", "1790-05-03"),
        ("avant le 6 juin 1811", "../1811-06-06", None, "1811-06-06"),
        ("après mai 1790", "1790-05/..", "1790-05-01", None),
        ("1914-18", "1914/1918", "1914-01-01", "1918-12-31"),
        ("du 3 au 5 juin 1987", "1987-06-03/1987-06-05", "1987-06-03", "1987-06-05"),
        ("vers 1805-1810", "1805~/1810~", "1805-01-01", "1810-12-31"),
        ("XVIIe-XVIIIe siècle", "16XX/17XX", "1600-01-01", "1799-12-31"),
        ("BET 3 MAR 1701 AND 1705", "1701-03-03/1705", "1701-03-03", "1705-12-31"),
    ],
)
def test_partial_dates_are_read_on_request(translator, text, iso, earliest, latest):
    result, refusal = translator.translate(text, partial=True), translator.translate(text)
    assert (result.status, result.iso, result.earliest, result.latest) == ("ok", iso, earliest, latest)
    assert refusal.iso is None and "needs_partial" in refusal.warnings


@pytest.mark.parametrize(
    ("text", "qualifier"),
    [
        ("BEF 6 JUN 1811", "before"),
        ("nach dem 6. Juni 1811", "after"),
        ("vers le 14 août 1822", "approximate"),
        ("15 Nov 1037 (?)", "uncertain"),
    ],
)
def test_a_qualified_day_is_not_that_day(translator, text, qualifier):
    result = translator.translate(text)
    assert (result.status, result.warnings) == ("incomplete", [qualifier, "needs_partial"])


@pytest.mark.parametrize("partial", [False, True])
@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("à payer avant le 3 mars 2021", "2021-03-03"),
        ("due by 3 March 2021", "2021-03-03"),
        ("depuis le 3 mars 2021", "2021-03-03"),
        ("9 FEB 1721/22", "1722-02-09"),
        ("27 Xbre 1829", "1829-12-27"),
        ("3 7bre 1702", "1702-09-03"),
        ("die 12 Januarii 1650", "1650-01-12"),
        ("4 août MDCCLXXXIX", "1789-08-04"),
        ("1er vendémiaire an II", "1793-09-22"),
        ("70451923/18.03.2024", "2024-03-18"),
        ("1903 den 8ten 3", "1903-03-08"),
        ("two weeks before 3 March 2021", None),
        ("3 mars 2021 + 30 jours", None),
        ("Nov- or Dec-1873", None),
        ("27. F. 1922", None),
        ("1720 ou 1721", None),
        ("1945-1939", None),
        ("vers le 3 mars", None),
        ("1850 kg", None),
    ],
)
def test_old_forms_deadlines_and_refusals(translator, text, iso, partial):
    assert translator.translate(text, partial=partial).iso == iso


def test_six_digits_may_be_year_first(translator):
    assert translator.translate("210314 08:22:05").readings == ["2014-03-21", "2021-03-14"]
    assert translator.translate("210314 08:22:05", "YMD").iso == "2021-03-14"
    assert translator.translate("21-03-14").iso == "2014-03-21"


@pytest.mark.parametrize(
    ("transcript", "values", "warnings"),
    [
        ("1699=00-02-09", ["1700-02-09"], ["dual_year"]),
        ("1721=23-02-09", [], ["several_dates"]),
        ("r03-13-06", ["1795-09-22"], []),
        ("r02-13-06", [], []),
        ("1999:00", ["1999/2000"], []),
        ("1905:03", ["1905-03"], []),
        ("1905:07", ["1905-07", "1905/1907"], []),
        ("1905~:07~", ["1905~/1907~"], []),
        ("1918:14", [], ["backwards"]),
        ("180s", ["180X", "18XX"], []),
        ("c19*~", ["18XX~"], ["less_precise"]),
        ("c09", ["08XX"], []),
        ("c01", [], ["year_out_of_range"]),
        ("04/05/2021:25/05/2021", ["2021-05-04/2021-05-25"], []),
        ("1931-02-27:1931-02-30", [], []),
    ],
)
def test_the_calendar_judges(transcript, values, warnings):
    result = judge(transcript, 1, Options(partial=True))
    assert ([result.iso] if result.iso else result.readings, result.warnings) == (values, warnings)


@pytest.mark.slow
def test_every_value_is_edtf():
    """The edtf package implements neither intervals with an X nor qualified seasons, and it spaces its sets."""
    random = Random("edtf")
    results = [judge(draw_example(random)[1], 1, Options(partial=True)) for _ in range(1500)]
    for iso in {each.iso for each in results if each.iso and not re.search(r"X.*/|/.*X|\d{4}-2\d[~?%]", each.iso)}:
        assert str(parse_edtf(iso)).replace(" ", "") == iso


def test_the_command_and_the_route(command, app):
    assert command("dates", "vers 1850", "--partial") == "1850~\tok\n"
    client = Client(app.url, verbose=False)
    assert client.predict("vers 1850", "", 2039, True, api_name="/translate_date")["latest"] == "1850-12-31"
    assert "latest" not in client.predict("vers 1850", api_name="/translate_date")
