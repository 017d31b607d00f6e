from gpt_decoder.dates.judge import DateResult, Options, judge
from gpt_decoder.dates.reasons import help_for, reasons


def test_only_three_numbers_are_told_to_choose_an_order():
    helps = [help_for(judge(each, 1, Options(partial=True)))["en"] for each in ("04/05/2021", "1905:07", "180s")]
    assert ["three numbers" in each for each in helps] == [True, False, False]


def test_the_words_that_were_not_understood_are_named_in_both_languages():
    (reason,) = reasons(DateResult("unsure", warnings=["not_understood"], not_understood=["pas {avant}", "1834"]))
    assert all("pas {avant}, 1834" in reason[language] for language in ("en", "fr"))
