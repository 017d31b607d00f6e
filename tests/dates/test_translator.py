import datetime
import json
import re
import warnings
from dataclasses import asdict, replace
from random import Random

import pandas
import pytest
import torch
from babel.dates import format_date
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT
from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

from gpt_decoder import DateTranslator
from gpt_decoder.dates.calibration import lowest_safe_threshold
from gpt_decoder.dates.judge import Options, judge
from gpt_decoder.dates.synthetic.generator import draw_example
from gpt_decoder.model.shipped import locate
from gpt_decoder.training.presets import DATES


@pytest.mark.parametrize(
    ("text", "iso"),
    [
        ("le premier mai mil neuf cent soixante-huit", "1968-05-01"),
        ("vingt-deux août mille neuf cent nonante-sept", "1997-08-22"),
        ("Fait à Lyon, le 17 FEVRIER 1954", "1954-02-17"),
        ("the twenty-third of June, nineteen twelve", "1912-06-23"),
        ("Posted on Oct. 9th, 2017 at 4:05 pm EST", "2017-10-09"),
        ("doce de octubre de 1492", "1492-10-12"),
        ("Berlin, den 9. November 1989", "1989-11-09"),
        ("2 giugno 1946", "1946-06-02"),
        ("25 de abril de 1974", "1974-04-25"),
        ("dertig april 2013", "2013-04-30"),
        ("14.VII.1789", "1789-07-14"),
        ("June 12, 1961 (aged 68)", "1961-06-12"),
        ("Legge 7 agosto 1990, n. 241", "1990-08-07"),
        ("Issue 14, 3 May 2020", "2020-05-03"),
        ("20190826", "2019-08-26"),
        ("2021-04-05T23:59:00-08:00", "2021-04-05"),
        ("25/12/2021", "2021-12-25"),
        ("12/25/2021", "2021-12-25"),
        ("05/05/2021", "2021-05-05"),
        ("\u200b 3\u00a0mars  ２０２１\n", "2021-03-03"),
    ],
)
def test_written_dates(translator, text, iso):
    result = translator.translate(text)
    assert (result.iso, result.status, result.warnings) == (iso, "ok", [])


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("31 février 2021", "impossible"),
        ("29 February 1900", "impossible"),
        ("mars 2021", "incomplete"),
        ("June 4", "incomplete"),
        ("du 3 au 7 mars 2021", "not_a_date"),
        ("21-22 November", "not_a_date"),
        ("20200101_20200630", "not_a_date"),
        ("Issue 14, May 2020", "incomplete"),
        ("06 12 34 56 78", "not_a_date"),
        ("12,50 €", "not_a_date"),
        ("bonjour", "not_a_date"),
        ("", "not_a_date"),
    ],
)
def test_refusals(translator, text, status):
    result = translator.translate(text)
    assert (result.iso, result.status) == (None, status)


def test_order(translator):
    result = translator.translate("04/05/2021")
    assert (result.iso, result.status, result.readings) == (None, "ambiguous", ["2021-05-04", "2021-04-05"])
    assert translator.translate("04/05/2021", order="DMY").iso == "2021-05-04"
    assert translator.translate("04/05/2021", order="MDY").iso == "2021-04-05"
    assert translator.translate("04/05/21", order="YMD").iso == "2004-05-21"
    assert translator.translate("25/12/2021", order="MDY").warnings == ["order_mismatch"]
    assert {translator.translate("2021-04-05", order).iso for order in ("DMY", "MDY", "YMD")} == {"2021-04-05"}


@pytest.mark.parametrize(("year", "max_year", "full"), [(39, 2039, 2039), (40, 2039, 1940), (21, 1999, 1921)])
def test_two_digit_years(translator, year, max_year, full):
    result = translator.translate(f"3 mars {year}", max_year=max_year)
    assert (result.iso, result.warnings) == (f"{full}-03-03", ["century_assumed"])


def test_weekdays(translator):
    assert translator.translate("mercredi 3 mars 2021").warnings == []
    result = translator.translate("lundi 3 mars 2021")
    assert (result.iso, result.warnings) == ("2021-03-03", ["weekday_mismatch"])


def test_the_threshold_leaves_at_most_one_error_in_a_thousand():
    answers = [(0.99, True)] * 1000 + [(0.9, False), (0.8, True), (0.7, False), (0.6, True)]
    assert lowest_safe_threshold(answers) == 0.8


def test_below_the_threshold_it_is_unsure(translator, monkeypatch):
    assert translator.threshold == translator.model.config.confidence_threshold
    monkeypatch.setattr(translator, "threshold", 1.1)
    result = translator.translate("3 mars 2021")
    assert (result.iso, result.status) == (None, "unsure")


@pytest.mark.parametrize(
    ("others", "iso"),
    [
        (["25/12/2021"], "2021-05-04"),
        (["12/25/2021"], "2021-04-05"),
        (["2021-12-25", "25 décembre 2021", "05/05/2021", "31/02/2021"], None),
        (["25/12/2021", "12/25/2021"], None),
    ],
)
def test_a_column_settles_its_order(translator, others, iso):
    assert translator.translate_column(["04/05/2021", *others])[0].iso == iso
    assert translator.translate_many(["04/05/2021", *others])[0].status == "ambiguous"


def test_a_year_first_row_proves_nothing(translator):
    assert [each.iso for each in translator.translate_column(["21/03/05", "04/05/2021"], "YMD")] == ["2021-03-05", None]


@pytest.mark.parametrize(("rows", "warnings"), [(9, []), (10, ["order_from_one_row"])])
def test_one_row_that_settles_many_is_pointed_out(translator, rows, warnings):
    assert translator.translate_column(["04/05/2021"] * rows + ["12/25/2021"])[0].warnings == warnings
    assert translator.translate_column(["04/05/2021"] * rows + ["12/25/2021"] * 2)[0].warnings == []


@pytest.mark.parametrize(
    ("others", "iso"),
    [
        (["98-12-31"], "2021-03-23"),
        ([], "2023-03-21"),
        (["98-12-31", "25-12-98"], "2023-03-21"),
        (["98-12-31", "97-01-30", "25-12-98"], None),
    ],
    ids=["proven", "not proven", "one typo", "mixed"],
)
def test_a_year_first_column(translator, others, iso):
    assert translator.translate_column(["21-03-23", *others])[0].iso == iso


@pytest.mark.parametrize(
    ("cells", "iso"),
    [
        (["44139", "23/03/2021"], "2020-11-04"),
        ([44139.5, datetime.date(2021, 3, 23)], "2020-11-04"),
        (["44139"], None),
        (["44139", "43660", "1250"], None),
        (["44139"] * 20 + ["Total au 31/12/2021"], None),
        (["13001", "23/03/2021"], None),
    ],
    ids=["text", "numbers", "alone", "amounts", "amounts and a footer", "a postcode"],
)
def test_excel_serials_are_read_only_among_dates(translator, cells, iso):
    result = translator.translate_column(cells)[0]
    assert (result.iso, result.warnings) == (iso, ["excel_serial"] * bool(iso))


def test_a_pandas_series(translator):
    cells = pandas.Series(
        ["3 mars 2021", pandas.Timestamp("2021-04-05 23:00"), float("nan"), pandas.NaT, pandas.NA, None]
    )
    assert list(cells.apply(translator.translate)) == translator.translate_column(cells)
    assert [result.iso or result.warnings for result in translator.translate_column(cells)] == [
        "2021-03-03",
        "2021-04-05",
        *[["empty"]] * 4,
    ]


def test_batches_on_several_threads_keep_their_order(translator):
    torch.set_num_threads(2)
    results = translator.translate_many([f"le {day} mars {year}" for year in range(2000, 2020) for day in range(2, 22)])
    assert [each.iso for each in results] == [
        f"{year}-03-{day:02}" for year in range(2000, 2020) for day in range(2, 22)
    ]
    assert torch.get_num_threads() == 2


def test_the_kernels_read_as_pytorch_does_and_the_batch_changes_nothing(translator):
    random = Random("kernels")
    texts = [draw_example(random)[0] for _ in range(60)]
    results, reference = translator.translate_many(texts), DateTranslator.from_pretrained(weights="float32")
    assert results == [translator.translate(text) for text in texts]
    for result, expected in zip(results, reference.translate_many(texts), strict=True):
        # Rounding moves a probability most where the model hesitates.
        assert result.confidence == pytest.approx(expected.confidence, abs=0.05 if expected.confidence > 0.9 else 0.15)
        assert result.iso == expected.iso or "unsure" in (result.status, expected.status)
    assert results != reference.translate_many(texts)  # two paths were indeed compared


def test_one_bad_cell_never_fails_the_batch(translator):
    cells = [None, float("nan"), "\ud800", "二〇二一年", "3 mars 2021" + " x" * 200, "3 mars 2021"]
    results = translator.translate_many(cells)
    assert [result.iso for result in results] == [None] * 5 + ["2021-03-03"]
    assert results[4].warnings == ["too_long"]


@pytest.mark.parametrize("options", [{"order": "DYM"}, {"max_year": 39}], ids=str)
def test_bad_options_are_named(translator, options):
    with pytest.raises(ValueError, match=next(iter(options))):
        translator.translate("3 mars 2021", **options)


@given(
    st.lists(st.dates(datetime.date(1900, 1, 1), datetime.date(2100, 12, 31)), max_size=8),
    st.sampled_from(["fr", "en"]),
)
def test_long_forms_come_back(translator, days, language):
    results = translator.translate_many([format_date(day, "long", language) for day in days])
    assert [result.iso for result in results] == [day.isoformat() for day in days]


@given(st.lists(st.text() | st.text("0123456789/-. mai"), max_size=4), st.sampled_from([None, "DMY", "MDY", "YMD"]))
def test_any_text_gets_a_consistent_verdict(translator, texts, order):
    for text, result in zip(texts, translator.translate_many(texts, order), strict=True):
        assert (result.iso is not None) == (result.status == "ok")
        assert len(result.readings) in ((2, 3) if result.status == "ambiguous" else (0,))
        assert 0 <= result.confidence <= 1
        for iso in filter(None, [result.iso, *result.readings]):
            assert 1000 <= datetime.date.fromisoformat(iso).year <= 2199
        assert result.iso == translator.translate(text, order).iso


def test_plain_generate_writes_the_iso_date():
    model, tokenizer = (loader.from_pretrained(locate("dates")) for loader in (AutoModelForSeq2SeqLM, AutoTokenizer))
    output = model.generate(**tokenizer(["le 3 mars 2021", "Friday, July 4, 1986"], padding=True, return_tensors="pt"))
    assert tokenizer.batch_decode(output, skip_special_tokens=True) == ["2021-03-03", "1986-07-04"]


@pytest.mark.parametrize("weights", ["float32", "int8"])
def test_a_date_model_saved_by_the_first_release(weights):
    """That release taught a tiny model these three texts, and gave these results."""
    old = DateTranslator.from_pretrained(ROOT / "tests/formats/version-1-dates", weights)
    results = old.translate_many(["lundi 3 mars 2021", "04/05/21", "mars 1957"])
    assert [(each.status, each.iso, each.readings, each.warnings) for each in results] == [
        ("ok", "2021-03-03", [], ["weekday_mismatch"]),
        ("ambiguous", None, ["2021-05-04", "2021-04-05"], ["century_assumed"]),
        ("incomplete", None, [], []),
    ]
    assert old.threshold == 0.8326


def test_the_shipped_model_is_what_its_cards_last_command_trains():
    record = json.loads((ROOT / "checkpoints/dates/training.json").read_text(encoding="utf-8"))
    card = (ROOT / "checkpoints/dates/README.md").read_text(encoding="utf-8")
    steps, rate = re.search(r"--from \S+ --steps (\d+) --learning-rate (\S+) --bfloat16", card).groups()
    schedule = replace(DATES, steps=int(steps), learning_rate=float(rate), bfloat16=True)
    assert record["settings"].items() >= asdict(schedule).items()
    assert record["history"][-1]["step"] == schedule.steps


def test_the_generator_is_seeded_and_the_judge_can_read_its_transcripts():
    first, second = ([draw_example(random) for _ in range(1500)] for random in (Random(1), Random(1)))
    assert first == second
    statuses = {judge(transcript, 1, Options()).status for _, transcript in first}
    assert statuses == {"ok", "ambiguous", "impossible", "incomplete", "not_a_date"}


@pytest.mark.slow
def test_training_goes_on_from_the_shipped_model(command, tmp_path, monkeypatch):
    monkeypatch.setattr("gpt_decoder.dates.train.BATCH_CHARACTERS", 400)
    monkeypatch.setattr("gpt_decoder.dates.calibration.EXAMPLES", 50)
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "Running on PyTorch")  # The threshold must be that of the kernels.
        command("train", "--from", "dates", "--steps", 2, "--learning-rate", 1e-5, "--bfloat16", "-o", tmp_path)
    tuned = DateTranslator.from_pretrained(tmp_path)
    assert next(tuned.read(["3 mars 2021"]))[0].transcript == "2021-03-03"


def test_the_training_command(command, tmp_path, monkeypatch):
    monkeypatch.setattr("gpt_decoder.dates.train.BATCH_CHARACTERS", 400)
    monkeypatch.setattr("gpt_decoder.dates.calibration.EXAMPLES", 50)
    command("train", "--preset", "dates", "--steps", 2, "-o", tmp_path)
    untrained = DateTranslator.from_pretrained(tmp_path)
    assert untrained.threshold == untrained.model.config.confidence_threshold
    assert untrained.translate("3 mars 2021").iso is None


def test_find_gives_each_date_with_its_place(translator):
    text = (
        "Le moulin, construit en 1820, a brûlé le 3 mars 1871.\n\nIl pesait 1900 kg au XVIIe siècle après un incendie."
    )
    found = translator.find(text)
    assert [(text[each.start : each.end], each.iso) for each in found] == [
        ("1820", "1820"),
        ("3 mars 1871", "1871-03-03"),
        ("XVIIe siècle", "16XX"),
    ]
    assert [each.iso for each in translator.find(text, partial=False)] == ["1871-03-03"]


def test_the_dates_of_a_text_settle_its_order(translator):
    assert [each.status for each in translator.find("Reçu le 04/05/2021.")] == ["ambiguous"]
    assert translator.find("Reçu le 04/05/2021, payé le 25/12/2021.")[0].iso == "2021-05-04"
    assert translator.find("Reçu le 04/05/2021.", order="MDY")[0].iso == "2021-04-05"
