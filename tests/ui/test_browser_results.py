"""The comparison and dates tabs in Chromium: nothing stale is shown as current, and what they say is true."""

import json

import pytest
from browsing import MARKUP, compare, field, open_tab, press, reaches, reload, unfold, words
from playwright.sync_api import expect
from support import wait_until

STALE = words("app.stale")


def run_of(place):
    return json.loads(place.get_attribute("data-run"))


def set_up(page, **settings):
    unfold(page, "compare.settings")
    for name, value in ({"max_new_tokens": 16} | settings).items():
        field(page, name, "compare").fill(str(value))


@pytest.mark.parametrize("leave", ["stop", "close"])
def test_stop_or_closing_the_tab_ends_a_comparison(visit, app, leave):
    page, app.pause, before = visit("compare"), 0.2, app.scheduler.steps_run
    field(page, "prompt", "compare").fill("Hello")
    press(page, "Compare the five")
    expect(page.locator("#columns .run")).to_have_count(5)
    if leave == "stop":
        press(page, "Stop")
        assert "…" not in "".join(page.locator("#columns dl").all_inner_texts())
        press(page, "Run again")
        unfold(page, "cache.title")
        press(page, words("cache.measure"))
        press(page.locator("#columns"), "Stop")
        press(page.locator("#cache"), "Stop")
        expect(page.locator("#cache")).to_contain_text(words("app.stopped_early"))
    else:
        page.close()
    wait_until(lambda: not app.scheduler.active and not app.gates.study.line)
    assert app.scheduler.steps_run - before < 64


def test_inspect_branch_and_take_home(visit):
    page = visit("compare")
    set_up(page, repetition_penalty=2, max_new_tokens=40)
    compare(page, MARKUP)
    assert page.locator("#tree .pruned rect").count() > 40
    branch = page.locator("#branch .run")
    for name in ("beam", "top_p"):
        column = page.locator(f"#columns .run-{name}")
        column.locator("[data-rivals]").nth(5).click()
        page.locator("#rivals .chosen button").click()
        reaches(page, "branch")
        assert run_of(branch)["tokens"] == run_of(column)["tokens"]

    column.locator("[data-rivals]").first.focus()
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#rivals button").first).to_be_focused()
    page.locator("#rivals tr:not(.chosen) button").first.press("Enter")
    reaches(page, "branch")
    theirs, ours = run_of(column)["tokens"], run_of(branch)["tokens"]
    assert ours[:2] == theirs[:2] and ours[2] != theirs[2] and len(ours) == 40

    overtaken = page.locator("#columns .run-greedy [data-rivals]").evaluate_all(
        "(all) => all.findIndex((token) => JSON.parse(token.dataset.rivals)[0][4] !== 'chosen')"
    )
    assert overtaken >= 0
    page.locator("#columns .run-greedy [data-rivals]").nth(overtaken).click()
    expect(page.locator("#rivals tbody tr").first).to_contain_text("pushed down by the repetition penalty")

    unfold(page, "home.title")
    with page.expect_download() as download:
        press(page, words("home.records"))
    assert json.loads(download.value.path().read_text(encoding="utf-8"))["prompt"][0]["content"] == MARKUP
    expect(page.locator("#take-home pre")).to_contain_text(repr(MARKUP))


def test_a_result_is_marked_or_cleared_when_its_inputs_change(visit):
    page = visit("compare")
    prompt, marks = field(page, "prompt", "compare"), page.get_by_text(STALE)
    set_up(page)
    compare(page, "Hello")
    page.locator("[data-rivals]").first.click()
    for panel, key in (("mask", "mask.show"), ("cache", "cache.measure"), ("drafts", "drafts.measure")):
        unfold(page, f"{panel}.title")
        press(page, words(key))
        reaches(page, panel)
    unfold(page, "calculator.title")
    expect(page.locator("#calculator")).to_contain_text("For tiny-chat.")

    prompt.fill("Hello again")
    expect(marks).to_have_count(4)
    expect(page.locator("#rivals table")).to_be_hidden()
    prompt.fill("Hello")
    expect(marks).to_have_count(0)
    field(page, "model", "compare").select_option("french-tiny")
    expect(marks).to_have_count(4)
    expect(page.locator("#calculator")).to_contain_text("For french-tiny.")
    field(page, "layers", "compare").fill("7")
    expect(page.locator("#calculator")).to_contain_text("For your own numbers.")

    press(page, words("compare.example_2"))
    reaches(page, "columns")
    expect(page.locator("#rivals table")).to_have_count(0)
    prompt.fill("x" * 2001)
    page.keyboard.press("Enter")
    expect(page.locator("#columns")).to_contain_text("the limit is 2,000")
    expect(page.locator(".run, #tree svg")).to_have_count(0)

    prompt.fill("")
    reload(page)
    open_tab(page, "compare")
    press(page, "Bring back “Hello”")  # which the example had replaced
    expect(prompt).to_have_value("Hello")


def test_a_constraint_and_drafts(visit):
    page = visit("compare")
    set_up(page)
    field(page, "model", "compare").select_option("french-tiny")
    field(page, "constraint", "compare").select_option("regex")
    field(page, "constraint_text", "compare").fill("(oui")
    field(page, "prompt", "compare").fill("Il dit")
    page.keyboard.press("Enter")
    expect(page.locator("#columns")).to_contain_text("The constraint cannot be used")
    field(page, "constraint_text", "compare").fill("oui|non")
    compare(page, "Il dit")
    assert [text.strip()[:3] in ("oui", "non") for text in page.locator("#columns .tokens").all_inner_texts()] == [
        True
    ] * 5
    page.locator("[data-rivals]").first.click()
    expect(page.locator("#rivals tr", has_text="removed by the pattern").first.locator("button")).to_be_disabled()

    field(page, "prompt", "compare").fill("un deux trois, " * 12)
    unfold(page, "drafts.title")
    press(page, words("drafts.measure"))
    expect(page.locator("#drafts mark").first).to_be_visible()
    expect(page.locator("#drafts")).to_contain_text("times that with no draft")


@pytest.mark.slow
def test_the_mask_experiment_is_run_once_for_all(visit):
    pages = [visit("compare"), visit("compare", "fr")]
    for page, title in zip(pages, ("The causal mask", "Le masque causal"), strict=True):
        page.get_by_text(title, exact=True).click()
        page.locator("[data-action=forget]").click()
    for page in pages:
        expect(page.locator("#forget .heat")).to_have_count(2, timeout=120_000)
    expect(pages[0].locator("#forget")).to_contain_text("which is in its future")
    expect(pages[1].locator("#forget")).to_contain_text("Perte en ne voyant que le passé")
    assert pages[0].locator("#forget q").all_inner_texts() == pages[1].locator("#forget q").all_inner_texts()
