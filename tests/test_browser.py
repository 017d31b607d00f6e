"""The page, in Chromium."""

import json
import re
import shutil

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import Error, expect, sync_playwright
from support import unavailable, wait_until

from gpt_decoder.ui.language import STRINGS, Voice

MARKUP = '<img src=x onerror="alert(1)"> ${1+1} {{a}} **b** $$c$$ &lt; \\n'
OUR_MARKUP = ".html-container"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    installed = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=installed)
        except Error as error:
            unavailable(f"Chromium does not start: {error}")
        yield browser
        browser.close()


@pytest.fixture
def visit(browser, app):
    """Opens the page. The test fails if the console shows an error, or a script opens a dialog."""
    errors, pages = [], []

    def open_page(tab="chat", language="en", width=1280, **options):
        page = browser.new_page(locale=language, viewport={"width": width, "height": 900}, **options)
        page.set_default_timeout(30_000)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", errors.append)
        page.on("dialog", errors.append)
        page.goto(app.url)
        pages.append(page)
        page.get_by_role("tab", name=Voice(language)(f"{tab}.title")).click()
        return page

    yield open_page
    for page in pages:
        page.close()
    assert errors == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).locator("visible=true").click()


def unfold(page, title):
    page.get_by_role("button", name=title).click()


def send(page, text):
    page.locator("#message textarea").fill(text)
    page.keyboard.press("Enter")


def wait_for_the_run_to_end(page):
    """Its last update comes a moment earlier, and until the end the page ignores another Enter."""
    expect(page.get_by_role("button", name="Retry", exact=True)).to_be_enabled()


def compare(page, text, say=Voice()):  # noqa: B008
    page.locator("#prompt textarea").fill(text)
    press(page, say("compare.start"))
    expect(page.locator("#columns .run")).to_have_count(5)
    expect(page.locator("#columns dd", has_text="…")).to_have_count(0)


def tokens_shown(page):
    counts = re.findall(r"(\d+) tokens ·", page.locator("#conversation").inner_text())
    return int(counts[-1]) if counts else 0


def test_a_reply_streams_stops_and_is_retried(visit, app):
    page, app.pause = visit(), 0.05
    send(page, MARKUP)
    wait_until(lambda: tokens_shown(page) > 0)
    first = tokens_shown(page)
    wait_until(lambda: tokens_shown(page) > first)
    press(page, "Stop")
    wait_until(lambda: not app.scheduler.active)
    assert tokens_shown(page) < 200
    expect(page.locator("#conversation [data-testid=user]")).to_have_text(MARKUP)

    app.pause = 0
    press(page, "Retry")
    expect(page.locator("#conversation")).to_contain_text(
        re.compile(r"256 tokens · [\d,]+ tokens/s · cache [\d.]+\skB")
    )
    expect(page.locator("#conversation [data-testid=user]")).to_have_count(1)


def test_a_stop_confirmed_late_leaves_the_conversation_usable(visit, app):
    """On a slow machine, the page hears that the reply has ended only after its own request to stop has returned."""
    page, app.pause, held = visit(), 0.05, []
    page.route("**/cancel", lambda route: (held.append(route.request), route.fulfill(json={})))
    send(page, "Hello")
    wait_until(lambda: tokens_shown(page) > 0)
    with page.expect_response("**/reset"):
        press(page, "Stop")
    page.request.post(held[0].url, data=held[0].post_data_json)
    wait_until(lambda: not app.scheduler.active)
    app.pause = 0
    press(page, "Retry")
    expect(page.get_by_text("length limit")).to_be_visible()


def test_a_question_stopped_in_the_queue_goes_back_to_its_box(visit, app, monkeypatch):
    monkeypatch.setattr(app.gates.chat, "running", 0)
    page = visit()
    send(page, "Hello")
    expect(page.locator("#conversation")).to_contain_text(Voice()("app.queue_place", place=1))
    press(page, "Stop")
    expect(page.locator("#conversation [data-testid=user]")).to_have_count(0)
    expect(page.locator("#message textarea")).to_have_value("Hello")


def test_a_refusal_keeps_the_conversation_and_it_can_be_edited_and_undone(visit):
    page = visit()
    questions, finished = page.locator("#conversation [data-testid=user]"), page.get_by_text("length limit")
    for count, text in enumerate(("One", "Two"), start=1):
        send(page, text)
        expect(finished).to_have_count(count)
        wait_for_the_run_to_end(page)
    send(page, "x" * 8001)
    expect(page.get_by_text("the limit is 8,000")).to_be_visible()
    wait_for_the_run_to_end(page)
    expect(page.locator("#message textarea")).to_have_value("x" * 8001)
    expect(questions).to_have_text(["One", "Two"])

    page.get_by_role("button", name="Edit").last.click()
    page.locator("#conversation textarea").fill("Three")
    press(page, "Submit")
    expect(questions).to_have_text(["One", "Three"])
    expect(finished).to_have_count(2)
    press(page, "Undo")
    expect(questions).to_have_text(["One"])
    expect(page.locator("#message textarea")).to_have_value("Three")
    press(page, "Clear")
    expect(questions).to_have_count(0)
    send(page, "Four")
    expect(finished).to_have_count(1)
    expect(questions).to_have_text(["Four"])


@pytest.mark.parametrize("leave", [lambda page: press(page, "Stop"), lambda page: page.close()], ids=["stop", "close"])
def test_stop_or_closing_the_tab_ends_a_comparison(visit, app, leave):
    page, app.pause, before = visit("compare"), 0.2, app.scheduler.steps_run
    page.locator("#prompt textarea").fill("Hello")
    press(page, "Compare the five")
    wait_until(lambda: app.scheduler.active == 5)
    leave(page)
    wait_until(lambda: not app.scheduler.active)
    assert app.scheduler.steps_run - before < 50


def test_compare_inspect_branch_and_take_home(visit):
    page = visit("compare")
    compare(page, MARKUP)
    assert page.locator("#tree .pruned rect").count() > 64

    page.locator(".run-top_k [data-id]").first.focus()
    for key in ("ArrowRight", "ArrowRight", "Enter", "Tab"):
        page.keyboard.press(key)
    tokens = page.locator(".run-top_k [data-id]")
    rival = json.loads(tokens.nth(2).get_attribute("data-rivals"))[1][0]
    page.keyboard.press("Enter")
    expect(page.locator("#branch [data-id]")).to_have_count(64)
    origin = json.loads(page.locator("#branch .run").get_attribute("data-origin"))
    assert origin["token_ids"] == [*(int(tokens.nth(index).get_attribute("data-id")) for index in (0, 1)), rival]
    page.locator(".run-greedy [data-id]").nth(3).click()
    expect(page.locator(".inspector")).to_contain_text("removed by greedy choice")

    unfold(page, "Take it home")
    with page.expect_download() as download:
        page.get_by_text("Download the records").click()
    assert json.loads(download.value.path().read_text())["prompt"][0]["content"] == MARKUP
    expect(page.locator("#take-home pre")).to_contain_text(ascii(MARKUP))


def test_a_date_and_a_file(visit, tmp_path):
    page = visit("dates")
    page.locator("#date input").fill("le premier mai mil neuf cent soixante-huit")
    page.keyboard.press("Enter")
    expect(page.locator("#verdict .headline")).to_have_text("1968-05-01")
    expect(page.locator("#verdict .heat tbody th")).to_have_text(list("1968-05-01"))

    (tmp_path / "bills.csv").write_text("id;when\n007;3 mars 2021\n008;<b>soon</b>\n", encoding="utf-8-sig")
    page.locator("#upload input[type=file]").set_input_files(tmp_path / "bills.csv")
    expect(page.locator("#column input")).to_have_value("id")
    page.locator("#column input").click()
    page.get_by_role("option", name="when").click()
    press(page, "Translate the column")
    expect(page.locator("#preview tbody td:nth-child(2)")).to_have_text(["<b>soon</b>", "3 mars 2021"])
    with page.expect_download() as download:
        page.locator("#download a").click()
    assert download.value.path().read_text(encoding="utf-8-sig").splitlines()[1] == "007;3 mars 2021;2021-03-03;ok;"


def fill_every_panel(page, say):
    """Yields the name of each tab once it shows results."""
    send(page, "Bonjour")
    expect(page.get_by_text(say("chat.cut_short"))).to_be_visible()
    unfold(page, say("app.more_settings"))
    yield "chat"
    page.get_by_role("tab", name=say("compare.title")).click()
    compare(page, "Bonjour", say)
    page.locator(".run-top_p [data-id]").first.click()
    for panel in ("mask", "cache", "calculator", "home"):
        unfold(page, say(f"{panel}.title"))
    press(page, say("mask.show"))
    expect(page.locator("#attention")).to_contain_text("✓")
    expect(page.locator("#attention .masked")).to_have_count(7 * 6 // 2)
    press(page, say("cache.measure"))
    expect(page.locator("#cache tbody tr")).to_have_count(3)
    page.get_by_text("Llama 2 70B").click()
    expect(page.locator("#calculator")).to_contain_text(say.size(320 * 1024 * 4096))
    yield "compare"
    page.get_by_role("tab", name=say("dates.title")).click()
    press(page, "04/05/2021")
    expect(page.locator("#verdict")).to_contain_text(say("status.ambiguous"))
    yield "dates"


def foreign_words(page, language):
    """Our strings in the other language that the page shows."""
    other = "en" if language == "fr" else "fr"
    shown = page.locator("body").inner_text() + page.locator("body").aria_snapshot()
    entries = [entry for section in STRINGS.values() for entry in section.values()]
    allowed = " ".join(entry[language] for entry in entries) + " Sampling"  # a class, in the script
    pieces = {piece.strip() for entry in entries for piece in re.split(r"\{\w+\}", entry[other])} | {"__i18n__"}
    return {
        piece
        for piece in pieces
        if len(piece) > 3 and piece not in allowed and re.search(rf"(?<!\w){re.escape(piece)}(?!\w)", shown)
    }


@pytest.mark.parametrize(("language", "width", "theme"), [("fr", 390, "dark"), ("en", 1280, "light")])
def test_every_tab_is_translated_accessible_and_fits(visit, language, width, theme):
    page = visit(language=language, width=width, color_scheme=theme)
    for tab in fill_every_panel(page, Voice(language)):
        assert foreign_words(page, language) == set(), tab
        assert page.evaluate("document.documentElement.scrollWidth") <= width, tab
        findings = Axe().run(page, context=OUR_MARKUP).response["violations"]
        serious = [each for each in findings if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], tab


def test_the_switch_changes_every_tab_and_the_errors(visit):
    page = visit(language="fr")
    send(page, "Bonjour")
    expect(page.get_by_text(Voice("fr")("chat.cut_short"))).to_be_visible()
    page.get_by_role("tab", name="Dates").click()
    press(page, "04/05/2021")
    expect(page.locator("#verdict")).to_contain_text("Ambiguë")
    for language, name in (("en", "English"), ("fr", "Français")):
        say = Voice(language)
        page.locator("#language").get_by_text(name).click()
        for tab in ("dates", "compare", "chat"):
            page.get_by_role("tab", name=say(f"{tab}.title")).click()
            wait_until(lambda: not foreign_words(page, say.language), seconds=10)  # noqa: B023
    send(page, " ")
    expect(page.get_by_text(say("error.empty"))).to_be_visible()
