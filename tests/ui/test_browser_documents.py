"""Documents in Chromium: attached, quoted, kept by the browser, and seen by nobody else."""

import pytest
from browsing import MARKUP, Wire, answered, downloaded, field, press, reload, talk, words
from handouts import pdf_bytes
from playwright.sync_api import expect
from support import wait_until

from gpt_decoder import Documents
from gpt_decoder.ui.app import build, serve
from gpt_decoder.ui.gates import Gates

pytestmark = pytest.mark.slow
CACHE = "Que conserve le cache ?"
STORED_FILES = """async () => {
  const script = new URL("files.js", document.querySelector("link[href$='documents.css']").href);
  return (await (await import(script)).keys()).length;
}"""


def attach(page, name, content):
    with page.expect_file_chooser() as chooser:
        press(page, words("attachment.attach"))
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


@pytest.fixture
def start_app(app):
    started = []

    def start(course=None):
        started.append(build(app.models, gates := Gates(), course=course))
        serve(started[-1], gates, prevent_thread_lock=True, quiet=True)
        return started[-1].local_url

    yield start
    for blocks in started:
        blocks.close()


def test_a_pdf_outlives_a_reload_and_a_restart_and_stays_with_its_visitor(visit, app, script, start_app):
    wire = Wire(app.url)
    page = visit(url=wire.url)
    attach(page, "cours.pdf", pdf_bytes())
    expect(page.locator("#attachments .name")).to_have_text(["cours.pdf"])
    reload(page)  # before any question
    talk(page, CACHE)
    expect(page.locator(".source q")).to_contain_text("Le cache conserve les clés")
    expect(page.locator(".source .place")).to_have_text("Source: cours.pdf, page 2 · Le cache")
    assert "Le cache conserve les clés" in script.asked[-1].messages[-1]["content"]
    assert script.asked[-1].sampling.temperature == 0.7

    wire.cut()
    wire.plug(start_app())  # this server has never seen the file
    reload(page)
    talk(page, "Où a lieu le cours ?")
    expect(page.locator(".source .place")).to_contain_text(["page 2", "page 1"])
    page.locator(".source summary").last.click()
    expect(page.locator(".passage").last).to_be_visible()
    assert "> Le cache conserve" in downloaded(page, "chat.save_markdown").read_text(encoding="utf-8")

    other = visit(url=wire.url)
    talk(other, "Où a lieu le cours ?")
    expect(other.locator("#attachments li, .source")).to_have_count(0)
    assert "Cauchy" not in str(script.asked[-1].messages)

    press(page, words("chat.new"))
    expect(page.locator("#attachments li")).to_have_count(0)
    page.locator("[data-action=open]").click()
    assert page.evaluate(STORED_FILES) == 1
    press(page, words("attachment.remove", name="cours.pdf"))
    wait_until(lambda: page.evaluate(STORED_FILES) == 0)
    wire.close()


def test_a_long_paste_becomes_a_document_whose_markup_is_text_and_a_decline_offers_the_model(visit, script):
    page, script.text = visit(size=(360, 640), has_touch=True), "**b** [a](http://127.0.0.1/)"
    attach(page, "scan.pdf", b"not a PDF")
    expect(page.locator("#attachment-status")).to_contain_text("scan.pdf is damaged")
    page.evaluate("(text) => navigator.clipboard.writeText(text)", f"Le cache conserve {MARKUP}\n\n" + "Rien. " * 1500)
    field(page, "message").fill(CACHE)
    page.keyboard.press("ControlOrMeta+V")
    press(page, words("attachment.attach_text"))
    expect(field(page, "message")).to_have_value(CACHE)
    page.keyboard.press("Enter")
    answered(page, 1)
    assert page.locator(".source q").text_content() == f"Le cache conserve {MARKUP}"
    assert page.locator(".reply").text_content() == script.text

    talk(page, "Who won the war?")
    expect(page.locator(".declined .place")).to_contain_text("Nearest passage")
    press(page, words("source.ask_alone"))
    expect(page.locator(".alone")).to_have_text(words("source.alone"))
    answered(page, 2)
    assert script.asked[-1].messages[-1]["content"] == "Who won the war?"
    reload(page)
    expect(page.locator(".alone")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_course_the_primer_and_a_dropped_file(visit, script, start_app):
    page = visit(url=start_app(Documents({"plan.md": "Le partiel a lieu en mars."})))
    talk(page, "Quand a lieu le partiel ?", "What is a causal mask?")
    expect(page.locator(".place")).to_contain_text(["plan.md", "Primer on decoders"])
    field(page, "course").uncheck()
    talk(page, "Define entropy.")
    field(page, "primer").uncheck()
    talk(page, "What is a causal mask?")
    expect(page.locator(".source")).to_have_count(2)

    make = "() => { const held = new DataTransfer(); held.items.add(new File(['Un mot.'], 'a.txt')); return held; }"
    page.dispatch_event("#conversation", "drop", {"dataTransfer": page.evaluate_handle(make)})
    expect(page.locator("#attachments .name")).to_have_text(["a.txt"])
