import pytest
from hypothesis import given
from hypothesis import strategies as st

from gpt_decoder.documents.pages import Page
from gpt_decoder.documents.passages import MAX_PASSAGE_CHARACTERS, split_document
from gpt_decoder.documents.sentences import sentence_spans

LONG = "Cette phrase " + "est longue, " * 10 + "et prend du temps"


def sentences(text):
    return [text[start:end] for start, end in sentence_spans(text)]


@pytest.mark.parametrize(
    "expected",
    [
        ["M. Dupont a 3.5 ans, cf. Fig. 2.", "Et J. K. Rowling ?", "« Non ! »", "Fin"],
        ["It is big (e.g. GPT).", "2020 was next."],
    ],
)
def test_sentences_end_where_a_reader_ends_them(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_wrapped_line_goes_on_and_an_item_of_a_list_does_not():
    wrapped = "Le cache conserve les clés et les valeurs des jetons, comme le fait\nGranite depuis toujours."
    assert sentences(f"{wrapped}\n- un\n- deux") == [wrapped, "- un", "- deux"]


def test_passages_keep_their_heading_and_page_and_a_comment_in_code_is_no_heading():
    pages = [Page(f"# Un\n{LONG}.\n\n```\n# code\n\nx = 1\n```", 1), Page(f"{LONG} !\n\nDeux\n\nFin.", 2, {"Deux"})]
    found = [(each.heading, each.page, each.text[-4:]) for each in split_document("a", pages)]
    assert found == [("Un", 1, "mps."), ("Un", 1, "\n```"), ("Un", 2, "ps !"), ("Deux", 2, "Fin.")]


def test_a_sentence_over_two_pages_stays_whole():
    first, second = split_document("a", [Page("Il part", 1), Page("demain. Elle reste.", 2)])
    assert [(first.text, first.page), (second.text, second.page)] == [("Il part demain.", 1), ("Elle reste.", 2)]


@given(st.lists(st.sampled_from([LONG, "x" * 900, ". ", "Mot", "\n", "\n\n", "\r\n", " ", "- ", "```", "?", "\xa0"])))
def test_passages_are_the_documents_own_characters_and_lose_none(pieces):
    text = "".join(pieces)
    passages = [passage.text for passage in split_document("a", [Page(text)])]
    assert all(each in text and len(each) < 2 * MAX_PASSAGE_CHARACTERS and sentences(each) for each in passages)
    assert "".join("".join(passages).split()) == "".join(text.split())
