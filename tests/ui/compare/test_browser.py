"""The comparison tab in Chromium: what it shows agrees with what ran."""

import pytest
from browsing import compare, field, open_tab, press, reaches, reload, unfold, words
from playwright.sync_api import expect

from gpt_decoder.chat.catalog import GPT2, GRANITE, SMOLLM3
from gpt_decoder.ui.compare.layout import default_model, opening_model

pytestmark = pytest.mark.slow


def test_each_language_opens_on_a_model_that_writes_it():
    names = [GRANITE, SMOLLM3, GPT2, "french-tiny"]
    assert [opening_model(names, "en"), opening_model(names, "fr"), default_model(names)] == [GPT2, "french-tiny", GPT2]
    assert opening_model([GRANITE, GPT2], "fr") == GRANITE


def test_after_stop_the_tree_is_unfinished_and_agrees_with_its_column(visit, app):
    page, app.pause = visit("compare"), 0.2
    field(page, "prompt", "compare").fill("Hello")
    press(page, "Compare the five")
    expect(page.locator("#columns .run-greedy .token").nth(3)).to_be_visible()
    press(page, "Stop")
    greedy, beam = (page.locator(f"#columns .run-{name} .token").count() for name in ("greedy", "beam"))
    expect(page.locator("#tree .notice")).to_contain_text(f"Unfinished, at step {greedy}:")
    expect(page.locator("#tree g.winner")).to_have_count(beam)


def test_choices_take_a_space_are_listed_and_stay_in_view(visit):
    page = visit("compare")
    field(page, "model", "compare").select_option("french-tiny")
    unfold(page, "compare.settings")
    field(page, "constraint", "compare").select_option("choices")
    field(page, "constraint_text", "compare").fill("Paris\nLondres\nRome")
    reload(page)
    open_tab(page, "compare")
    expect(page.locator("#constraint-in-force")).to_contain_text("Paris, Londres, Rome")
    compare(page, "Il arriva à")
    expect(page.locator("#columns .run-top_k h2")).to_have_text("Top-k k = 40 · seed 0 · limited to your choices")
    assert page.locator("#columns .run-greedy .tokens").inner_text().startswith(" Paris")
    assert "' Paris'" in page.locator("#take-home pre").text_content()

    page.locator("#columns .run-greedy .token").first.click()
    for row in page.locator("#rivals tbody tr").all():
        assert row.locator("button").is_disabled() == (words("inspect.choices") in row.inner_text())
    page.locator("#rivals button:enabled", has_text="␣R").first.click()
    reaches(page, "branch")
    expect(page.locator("#branch .tokens")).to_contain_text("Rome")
    page.locator("#columns .run-top_p .token").first.click()
    expect(page.locator("#branch .run")).to_have_count(0)
    press(page, words("constraint.lift"))
    expect(page.locator("#columns")).to_contain_text(words("app.stale"))


def test_the_calculator_keeps_its_numbers_and_marks_the_real_row(visit):
    page = visit("compare")
    unfold(page, "calculator.title")
    for preset, row in (("GPT-2", "Multi-head"), ("Llama 2 70B", "Grouped-query")):
        page.get_by_label(preset, exact=True).check()
        expect(page.locator("#calculator strong")).to_have_text(f"{row} ◂ this model")
    page.get_by_label("Your own numbers").check()
    reload(page)
    open_tab(page, "compare")
    expect(field(page, "layers", "compare")).to_have_value("80")


def test_with_nothing_to_copy_no_speed_is_reported(visit, monkeypatch):
    monkeypatch.setattr("gpt_decoder.ui.compare.studies.MEASURED_TOKENS", 2)  # too few to repeat anything
    page = visit("compare")
    field(page, "prompt", "compare").fill("Hello")
    unfold(page, "drafts.title")
    press(page, words("drafts.measure"))
    expect(page.locator("#drafts .notice")).to_have_text(words("drafts.nothing"))
