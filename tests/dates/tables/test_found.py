from gpt_decoder.dates.judge import Options
from gpt_decoder.dates.tables.found import DatedText
from gpt_decoder.documents.pages import Page


def test_a_date_has_its_page_and_line_and_another_page_settles_its_order(translator):
    pages = [Page("Titre\nIl est parti le 04/05/1901.", 1), Page("", 2), Page("Il est revenu le 25/12/1902.", 3)]
    places = DatedText("a.pdf", pages, translator, Options()).places()
    assert [(place["page"], place["line"], found.iso) for place, found in places] == [
        (1, 2, "1901-05-04"),
        (3, 1, "1902-12-25"),
    ]
