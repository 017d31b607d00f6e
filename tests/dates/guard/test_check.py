"""The guard is given transcripts directly, so these tests hold for any checkpoint."""

import re
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpt_decoder.dates.guard.check import check
from gpt_decoder.dates.judge import Options, judge
from gpt_decoder.dates.synthetic.generator import draw_example

PARTIAL = Options("DMY", partial=True)


def verdict(text, transcript, options=PARTIAL):
    return check(text, transcript, 1.0).judged(options)


@pytest.mark.parametrize(
    ("text", "transcript"),
    [
        ("nov- or dec-1873", "1873-12-09"),
        ("27. f. 1922", "1922-05-27"),
        ("27 xbre 1829", "1829-11-27"),
        ("3 2021", "2021-03-03"),
        ("3 mars 2012", "2021-03-03"),
        ("3 juin 2021", "2021-07-03"),
        ("3 de dicembre de 2021", "2021-11-03"),
        ("3 de diciemre de 2021", "2021-11-03"),
        ("14 juillet mdcclxxxix", "1779-07-14"),
        ("le trois mars 2021", "2021-03-18"),
        ("04/05/2021", "04/04/2021"),
        ("1914-18", "1914:19"),
        ("mai 2021 à 14:05", "2021-05-14"),
        ("letztes Drittel Juni 1812", "1812-06-03"),
        ("Milan, 3 mars", "1850-03-03"),
        ("1850", "1850~"),
        ("Lyon, 1850", "1850:"),
        ("1931 - circa 1950s", "1931~:195x~"),
        ("hiver 1914", "1914-s2"),
        ("2e trimestre 1950", "1950-h2"),
    ],
)
def test_an_invented_field_or_mark_is_caught(text, transcript):
    result = verdict(text, transcript)
    assert (result.status, result.warnings) == ("unsure", ["not_in_text"])


@pytest.mark.parametrize(
    ("text", "transcript", "words"),
    [
        ("pas avant 1733", ":1733", ["pas avant"]),
        ("guère après 1733", "1733:", ["guère après"]),
        ("Niet vóór 3 mei 1733", "1733-05-03", ["Niet vóór"]),
        ("il n'a pas été bâti avant 1733", ":1733", ["pas"]),
        ("1733 au plus tard", "1733", ["au plus tard"]),
        ("après l'incendie de 1733", "1733", ["après"]),
        ("deux ans après 1733", "1733:", ["après"]),
        ("1733 sous réserve", "1733", ["sous réserve"]),
        ("vermutlcih 1733", "1733", ["vermutlcih"]),
        ("conceivably 1733", "1733", ["conceivably"]),
        ("mutm. 1733", "1733", ["mutm"]),
        ("an VI-1812", "1812-06", ["an VI"]),
        ("Ende 1901/Anfang 1902", "1901*", ["1902"]),
        ("du 3 au 5 juin 1987", "1987-06-05", ["3"]),
        ("du trois au cinq juin 1987", "1987-06-05", ["trois"]),
        ("mars ou avril 1733", "1733-04", ["mars"]),
        ("Paris 24, nov. 1833", "1833-11", ["24"]),
        ("1733-1740 sauf 1735", "1733:1740", ["sauf 1735"]),
        ("1733, 1740", "1733:1740", [","]),
        ("1733-1740", "1733,1740", ["-"]),
        ("bâti en 1820, brûlé en 1871", "1820:1871", ["brûlé"]),
        ("1877 [i.e. 1878]", "1877", ["1878"]),
        ("5 Feb 1902[03]", "1902-02-05", ["03"]),
        ("1976, enlarged version 2007", "1976", ["2007"]),
        ("été 1914", "1914", ["été"]),
        ("1er semestre 1950", "1950", ["1er semestre"]),
        ("années 1870", "1870", ["années"]),
        ("1850 av. J.-C.", "1850", ["av. J.-C"]),
        ("3 mars 202", "0202-03-03", ["202"]),
        ("1850-", "1850", ["-"]),
        ("1850 ff.", "1850", ["ff"]),
        ("1850 bis heute", "1850", ["heute"]),
        ("1850 (unsubstantiated)", "1850", ["unsubstantiated"]),
        ("older than 1850", "1850", ["older"]),
        ("in no case before 1850", ":1850", ["no"]),
        ("nicht mehr vor 1850", ":1850", ["nicht"]),
        ("p. 12, mars 1850", "1850-03-12", ["12"]),
    ],
)
def test_a_dropped_word_is_named(text, transcript, words):
    result = verdict(text, transcript)
    assert (result.status, result.warnings, result.not_understood) == ("unsure", ["not_understood"], words)
    assert result.as_json(partial=True)["not_understood"] == words


@pytest.mark.parametrize(
    ("text", "transcript", "iso", "warnings"),
    [
        ("p. 12, mars 1733", "1733-03", "1733-03", []),
        ("3 mai 1733 vers 14h30", "1733-05-03", "1733-05-03", []),
        ("Pas-de-Calais 1850", "1850", "1850", []),
        ("Lettre non signée du 3 mars 1850", "1850-03-03", "1850-03-03", []),
        ("attribué à Rodin, 1890 (2 vol.)", "1890", "1890", []),
        ("1850 erbaut", "1850", "1850", []),
        ("vers 1877 [i.e. 1878]", "1878~", "1878~", []),
        ("Rio de Janeiro, 1950", "1950", "1950", []),
        ("XVIIe siècle après un incendie", "c17", "16XX", []),
        ("na década de 1950", "195x", "195X", []),
        ("pas apre\u0300s 1733", ":1733", "../1733", []),
        ("1877 [i.e. 1878]", "1878", "1878", []),
        ("5 Feb 1902[03]", "1902-02-05!03", "1903-02-05", []),
        ("5 Feb 1902[31]", "1902-02-05!31", "1902-02-05", []),
        ("1931, cast 1958", "1931", "1931", ["later_event"]),
        ("jusqu'au 3 mai 1733", "1733-05-03", "1733-05-03", ["deadline"]),
        ("ab 3. Mai 1733", "1733-05-03", "1733-05-03", ["deadline"]),
        ("à payer avant le 3 mai 2021", "2021-05-03", "2021-05-03", ["deadline"]),
        ("s.d.", "[NOT_A_DATE]", None, ["undated"]),
        ("entre 1200 et 1500 m", "1200:1500", None, []),
        ("du 30 décembre au 2 janvier 1900", "1900-12-30:1900-01-02", "1899-12-30/1900-01-02", []),
        ("du 30 décembre 1900 au 2 janvier 1900", "1900-12-30:1900-01-02", None, ["backwards"]),
        ("du 5 juin au 3 mai 1900", "1900-06-05:1900-05-03", None, ["backwards"]),
    ],
)
def test_what_is_harmless_is_let_through(text, transcript, iso, warnings):
    result = verdict(text, transcript)
    assert (result.iso, result.warnings) == (iso, warnings)


def test_a_deadline_is_flagged_only_with_partial():
    assert verdict("jusqu'au 3 mai 1733", "1733-05-03", Options()).warnings == []


@pytest.mark.parametrize("transcript", ["1851-04", "1851:"])
def test_apr_is_april_or_apres(transcript):
    assert verdict("apr. 1851", transcript).readings == ["1851-04", "1851/.."]
    assert verdict("Apr. 1851", "1851-04").iso == "1851-04"
    assert verdict("Apr. 1851", "1851:").iso is None


@pytest.fixture(scope="module")
def examples():
    random = Random("guard")
    drawn = (draw_example(random) for _ in range(2000))
    return [(text, transcript) for text, transcript in drawn if judge(transcript, 1, PARTIAL).iso]


def test_a_right_transcript_is_seldom_doubted(examples):
    """Some of these are meant: the generator puts unknown words beside years, where the guard refuses them."""
    assert sum(verdict(*example).iso is None for example in examples) <= 0.02 * len(examples)


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        ("[~?%]", ""),
        ("^:(.*)", r"\1:"),
        ("(.*):$", r":\1"),
        (r"^:(\d{4})$|^(\d{4}):$", r"\1\2"),
        (r"^(\d{4})[:,]\d{4}.*", r"\1"),
        (r"^(\d{4}):(\d{4})$", r"\1,\2"),
        (r"^(\d{4}-\d\d)-\d\d$", r"\1"),
        (r"^(\d{4})-[\dshq]\d$", r"\1"),
    ],
    ids=["no mark", "end to start", "start to end", "no bound", "first year", "range to list", "no day", "no month"],
)
def test_a_transcript_that_loses_something_is_caught(examples, pattern, replacement):
    spoilt = [(text, wrong) for text, right in examples if (wrong := re.sub(pattern, replacement, right)) != right]
    accepted = [each for each in spoilt if (result := verdict(*each)).iso and "less_precise" not in result.warnings]
    assert len(spoilt) > 20 and len(accepted) <= 0.05 * len(spoilt), accepted


@given(st.text() | st.text("0123456789/-.[]? maivx"), st.text("0123456789-/:,*~?%!=rcsqhxm'", max_size=12))
def test_any_transcript_of_any_text_gets_a_verdict(text, transcript):
    result = verdict(f"{text} {transcript}", transcript)
    assert (result.iso is not None) == (result.status == "ok")


@pytest.mark.parametrize(
    ("text", "transcript", "iso"),
    [
        ("années 1920, 1930 et 1940", "192x,193x,1940", None),
        ("anni 1920 e 1921", "192x,1921", None),
        ("années 1920, 1930 et 1940", "192x,193x,194x", "{192X,193X,194X}"),
        ("1920s, 1943", "192x,1943", "{192X,1943}"),
    ],
)
def test_a_list_under_one_word_holds_only_decades_or_only_years(text, transcript, iso):
    assert verdict(text, transcript).iso == iso
