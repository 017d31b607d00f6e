"""The panels that look at the visitor's text, and a base model that is given more text than it can read."""

import pytest
from browsing import compare, field, press, reaches, talk, unfold, words
from playwright.sync_api import expect
from support import byte_tokenizer, tiny_model

from gpt_decoder import Engine, Sampling
from gpt_decoder.chat.replies import reply_to
from gpt_decoder.ui.compare.prompts import cut_remark, prompt_for

LONG = "Le soir, elle ouvrit la porte. " * 50 + "Puis il dit"


@pytest.mark.slow
def test_the_three_panels_fit_a_phone(visit):
    page = visit("compare", "fr", size=(390, 800))
    field(page, "model", "compare").select_option("french-tiny")
    for look, action, shown in (
        ("tokens", "example", "fois"),
        ("surprise", "show", "Perplexité"),
        ("layers", "show", "sortie"),
    ):
        unfold(page, f"{look}.title", "fr")
        press(page, words(f"{look}.{action}", "fr"))
        reaches(page, look)
        expect(page.locator(f"#{look}")).to_contain_text(shown)
        expect(page.locator(f"#{look}")).not_to_contain_text("Ã")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_base_model_is_given_whole_characters_from_the_end():
    engine = Engine(tiny_model(max_position_embeddings=64), byte_tokenizer())
    text, end = "a" * 60 + "é" * 15 + "fin", "é" * 14 + "fin"  # Half of the context holds 32 bytes.
    greedy = Sampling(temperature=0, max_new_tokens=32)
    *_, reply = reply_to(engine, [{"role": "user", "content": text}], greedy, 2048)
    assert (reply.text, reply.last_characters) == (engine.generate(end, greedy).text, len(end))
    assert prompt_for(engine, text)[0] == end and cut_remark(engine, "a" * 62) is None


@pytest.mark.slow
def test_a_base_model_continues_from_the_end_and_says_so(visit):
    page = visit("compare")
    field(page, "model", "compare").select_option("french-tiny")
    compare(page, LONG)
    expect(page.locator("#columns .notice")).to_contain_text("Puis il dit”")
    page = visit("chat")
    field(page, "model").select_option("french-tiny")
    talk(page, LONG)
    expect(page.locator(".answer .notes")).to_contain_text("continues from its last")
