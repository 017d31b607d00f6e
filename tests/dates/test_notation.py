from random import Random

import pytest

from gpt_decoder.dates.judge import Options, judge
from gpt_decoder.dates.notation import read_iso
from gpt_decoder.dates.synthetic.generator import draw_example


@pytest.mark.parametrize(
    ("value", "iso", "earliest", "latest"),
    [
        ("1914-22", "1914-22", "1914-06-01", "1914-08-31"),
        ("1915-24", "1915-24", "1915-12-01", "1916-02-29"),
        ("1905-07", "1905-07", "1905-07-01", "1905-07-31"),
        (" 18xx ", "18XX", "1800-01-01", "1899-12-31"),
        ("../0950~", "../0950~", None, "0950-12-31"),
        ("{1832..1840, 1852}", "{1832..1840,1852}", "1832-01-01", "1852-12-31"),
    ],
)
def test_typed_values(value, iso, earliest, latest):
    result = read_iso(value)
    assert (result.iso, result.earliest, result.latest, result.warnings) == (iso, earliest, latest, [])


@pytest.mark.parametrize(
    "value", ["", "mars 1850", "04/05/2021", "1914-18", "1914/18", "1850-02-30", "1860/1850", "../.."]
)
def test_anything_else_is_refused(value):
    assert read_iso(value).iso is None


def test_every_value_that_we_write_reads_back_as_itself():
    random = Random("notation")
    for result in (judge(draw_example(random)[1], 1, Options(partial=True)) for _ in range(1000)):
        if result.iso:
            again = read_iso(result.iso)
            assert (again.iso, again.earliest, again.latest) == (result.iso, result.earliest, result.latest)
