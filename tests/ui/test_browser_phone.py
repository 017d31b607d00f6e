"""On a phone, no text of any tab or panel is clipped, in either language."""

import pytest
from browsing import choose_file, each_tab, idle
from playwright.sync_api import expect
from support import ROOT

from gpt_decoder.display.language import LANGUAGES

CLIPPED = (ROOT / "tests/helpers/clipped_text.js").read_text(encoding="utf-8").strip().removesuffix(";")
EVERYWHERE = ".ours, [role=tablist]"
REPLY = "**Voici** $x^2$ :\n\n$$" + "a+" * 20 + "b$$\n\ndef somme(premier_nombre, second_nombre, troisieme):\n    pass"
# The buttons that start something: those that stand before a panel, and a tab's main ones.
STARTERS = ":is(.primary, :has(+ .panel), .row:has(+ .panel) > *)[data-action]:not([data-action*=example]):visible"


def clipped(page, selector=EVERYWHERE):
    page.wait_for_function("(since) => performance.now() > since + 500", arg=page.evaluate("performance.now()"))
    return page.evaluate(CLIPPED, selector)


def fill_panels(page, tab):
    for box in tab.locator(":is(textarea, [type=text])[name]:not([name=seed]):enabled:visible").all():
        box.fill("le 3 mars 2021")
    if tab.locator("#columns").count():
        tab.locator("[name=max_new_tokens]").fill("6")
    for chooser in tab.locator(".drop-zone [type=file]").all():
        choose_file(chooser, "dates")
        idle(page)
    for starter in tab.locator(STARTERS).element_handles():
        starter.evaluate("(button) => button.click()")
        idle(page)
    if tab.locator("[data-rivals]").count():
        tab.locator("[data-rivals]").first.click()
        tab.locator("#rivals button").last.click()
        idle(page)
    expect(tab.locator(".panel > .result:empty")).to_have_count(0)


@pytest.mark.slow
def test_no_text_is_clipped(visit, script):
    page, script.text, faults = visit(size=(390, 700)), REPLY, {}
    for tab in each_tab(page):
        fill_panels(page, tab)
        for language in LANGUAGES.values():
            page.get_by_label(language, exact=True).check()
            for width in (360, 390):
                page.set_viewport_size({"width": width, "height": 700})
                faults[tab.get_attribute("id"), language, width] = clipped(page)
    page.add_style_tag(content="html { font-size: 200% }")
    faults["large text"] = clipped(page, "#masthead, [role=tablist]")
    assert {place: found for place, found in faults.items() if found} == {}

    page.add_style_tag(content="h1 { width: 2rem; overflow: hidden }")
    assert clipped(page, "#masthead") == ["is cut: gpt-decoder"]  # The search itself works.
