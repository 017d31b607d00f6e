"""The whole page in Chromium: both languages, both themes, a phone, and axe."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from browsing import compare, field, open_tab, press, reaches, send, talk, unfold, upload, words
from playwright.sync_api import expect

from gpt_decoder.display.language import STRINGS

PHONE, DESK = (390, 664), (1280, 900)
SMALL_TARGETS = """() => [
    ...document.querySelectorAll(".ours :is(button, a, select, textarea, summary, input), [role=tab]")]
    .map((each) => (each.matches("[type=checkbox], [type=file]") ? (each.closest("label") ?? each) : each))
    .filter((each) => each.checkVisibility() && Math.min(each.offsetWidth, each.offsetHeight) < 40)
    .map((each) => each.outerHTML.slice(0, 200))"""


def fill_every_panel(page, language, script):
    """Yields the name of each tab once it shows results."""
    script.text = "# A\n\n```python\ndef f(): return 'a', 1  # b\n```\n\n| a |\n|---|\n| 1 |\n\n" + "la " * 80
    talk(page, "Bonjour")
    unfold(page, "app.more_settings", language)
    yield "chat"
    open_tab(page, "compare", language)
    unfold(page, "compare.settings", language)
    field(page, "max_new_tokens", "compare").fill("6")
    compare(page, "Bonjour")
    page.locator(".run-top_p [data-rivals]").first.click()
    page.locator("#rivals button").last.click()
    for panel in ("mask", "cache", "calculator", "drafts", "home"):
        unfold(page, f"{panel}.title", language)
    for key in ("mask.show", "cache.measure", "drafts.measure"):
        press(page, words(key, language))
    for panel in ("branch", "mask", "cache", "calculator", "drafts"):
        reaches(page, panel)
    expect(page.locator("#mask .masked")).to_have_count(7 * 6 // 2)
    expect(page.locator("#cache tbody").first.locator("tr")).to_have_count(3)
    page.get_by_label("Llama 2 70B").check()
    expect(page.locator("#calculator")).to_contain_text(re.compile(r"1[.,]3\sG"))
    field(page, "head", "compare").fill("2")  # which puts the mask out of date
    yield "compare"
    open_tab(page, "dates", language)
    press(page, "04/05/2021")
    upload(page, "a.csv", "date\n3 mars 21\n31 juin 2020\nbientôt\n04/05/2021\n")
    reaches(page, "header")
    press(page, words("dates.convert", language))
    for panel in ("verdict", "preview"):
        reaches(page, panel)
    yield "dates"


def foreign_words(page, language):
    """Our strings in the other language that the page shows, or reads aloud."""
    other = "en" if language == "fr" else "fr"
    shown = page.locator("body").inner_text() + page.locator("body").aria_snapshot()
    shown = re.sub(r"from gpt_decoder import.*?done\.text!r", "", shown, flags=re.DOTALL)  # the script is Python
    entries = [entry for section in STRINGS.values() for entry in section.values()]
    allowed = " ".join(entry[language] for entry in entries)
    pieces = {piece.strip() for entry in entries for piece in re.split(r"\{\w+\}", entry[other])}
    return {
        piece
        for piece in pieces
        if len(piece) > 3 and piece not in allowed and re.search(rf"(?<!\w){re.escape(piece)}(?!\w)", shown)
    }


def serious_findings(page):
    findings = Axe().run(page).response["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in findings if each["impact"] in ("serious", "critical")]


@pytest.mark.parametrize(("language", "size", "theme"), [("fr", PHONE, "dark"), ("en", DESK, "light")])
@pytest.mark.slow
def test_every_tab_is_translated_accessible_and_fits(visit, script, language, size, theme):
    page = visit(language=language, size=size, color_scheme=theme)
    for tab in fill_every_panel(page, language, script):
        assert foreign_words(page, language) == set(), tab
        assert page.evaluate("document.documentElement.scrollWidth") <= size[0], tab
        assert page.evaluate(SMALL_TARGETS) == [], tab
        assert serious_findings(page) == [], tab

    # The switch changes every word, and empties nothing.
    language, name = ("en", "English") if language == "fr" else ("fr", "Français")
    page.get_by_label(name).check()
    for tab, result in (("chat", ".reply table"), ("compare", "#rivals table"), ("dates", "#preview table")):
        open_tab(page, tab, language)
        expect(page.locator(result)).to_be_visible()
        assert foreign_words(page, language) == set(), tab
        assert serious_findings(page) == [], tab


def test_on_a_phone_the_box_and_the_tabs_are_in_view(visit, script):
    page, script.text = visit(language="fr", size=PHONE, is_mobile=True, has_touch=True), "la\n" * 40
    for _ in ("empty", "with a long reply"):
        for part in (field(page, "message"), page.locator("#about"), *page.get_by_role("tab").all()):
            expect(part).to_be_in_viewport(ratio=0.99)
        expect(page.get_by_role("tab")).to_have_count(3)
        talk(page, "Bonjour")


def test_refusals_are_in_french(visit):
    page = visit(language="fr")

    def says(place, key, **values):
        expect(page.locator(f"{place}.status span, {place} .status span")).to_have_text(words(key, "fr", **values))

    send(page, " ")
    says("#chat-status", "error.empty")
    unfold(page, "app.more_settings", "fr")
    field(page, "seed").fill("chance")
    send(page, "Bonjour")
    says("#chat-status", "error.not_whole", name="La graine", lowest=0, highest=2**32 - 1)
    open_tab(page, "dates", "fr")
    press(page, words("dates.convert", "fr"))
    says("#preview", "dates.no_file")
    for name, text, key in (("a.pdf", "x", "wrong_type"), ("a.xlsx", "x", "bad_workbook"), ("a.csv", "", "empty_file")):
        upload(page, name, text)
        says("#header", f"table.{key}")
    page.locator("#upload input").evaluate("(input) => { input.dataset.limit = 0; }")
    upload(page, "a.csv", "date")
    says("#header", "table.too_big", limit=0)
    page.get_by_label("English").check()
    expect(page.locator("#header")).to_contain_text("too large")
    press(page, words("app.api"))
    expect(page.get_by_text("/translate_date").first).to_be_visible()
