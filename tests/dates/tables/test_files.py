import re

import pytest
from spreadsheets import CLEAN, saved, workbook, zipped

from gpt_decoder import DateTranslator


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
        (CLEAN, {"name": "in.json"}, "Only .csv"),
        (CLEAN, {"name": "in.xls"}, "save it as .xlsx"),
        (CLEAN, {"name": "in.ods"}, "save it as .xlsx"),
        (zipped({"content.xml": ""}), {"name": "in.xlsx"}, ".ods file.*save it as .xlsx"),
        (bytes.fromhex("d0cf11e0a1b11ae10000"), {}, "not text.*save it as .xlsx"),
        (saved(workbook()), {}, "not text.*save it as .xlsx"),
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
