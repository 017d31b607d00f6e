"""The chat in Chromium: replies are readable, and nothing that a person wrote is lost."""

import json
import threading

import pytest
from browsing import MARKUP, Wire, answered, button, downloaded, field, press, reload, send, store, talk, unfold, words
from playwright.sync_api import expect
from support import wait_until

from gpt_decoder import Engine
from gpt_decoder.chat.catalog import CATALOG, Profile
from gpt_decoder.training.corpus import read_records
from gpt_decoder.ui.app import build, serve
from gpt_decoder.ui.gates import Gates
from gpt_decoder.ui.models import Models

CODE = 'def f(a):\n    if a < 1:\n\t\treturn "<b>&amp;"  '
ANSWER = f"Use **this**:\n\n```python\n{CODE}\n```\n\n- one\n- two\n\n| a | b |\n|---|---|\n| 1 | 2 |"
HOSTILE = """<script>alert(1)</script> <img src="/leak" onerror="alert(2)"> <iframe src="/leak"></iframe>

![picture](http://127.0.0.1:PORT/leak) ![](data:image/svg+xml,x) ![a][b] [run](javascript:alert(3))
[run](JaVa&#83;cript:alert(4)) <javascript:alert(5)> [here](/leak) [fine](http://127.0.0.1:PORT/"onclick="alert(6))

<style>@import "/leak";</style> <button data-action="delete-all">x</button>

```"><img src=/leak>
</code></pre><svg onload=alert(7)>
```

[b]: http://127.0.0.1:PORT/leak"""
ENDLESS = "la " * 80


def clipboard(page, pressed):
    pressed.click()
    expect(pressed).to_have_text("Copied")
    return page.evaluate("navigator.clipboard.readText()")


@pytest.fixture
def wire(app):
    wire = Wire(app.url)
    yield wire
    wire.close()


@pytest.fixture
def another_app():
    started = []

    def start(models):
        gates = Gates()
        started.append(build(models, gates))
        serve(started[-1], gates, prevent_thread_lock=True, quiet=True)
        return started[-1].local_url

    yield start
    for blocks in started:
        blocks.close()


def test_a_reply_is_markdown_that_can_be_copied_continued_and_downloaded(visit, app, script):
    page, script.text = visit(), f"{ANSWER}\n\n{ENDLESS}"
    send(page, MARKUP)
    answered(page, 1)
    expect(page.locator(".ending")).to_have_text("Stopped at the length limit")
    assert page.locator(".question").text_content() == MARKUP
    expect(page.locator(".reply strong, .reply li, .reply td")).to_have_text(["this", "one", "two", "1", "2"])
    expect(page.locator(".code-keyword")).to_have_text(["def", "if", "return"])

    script.stalls_after = "la"
    press(page, "Continue")
    assert clipboard(page, page.locator("[data-action=copy-code]")) == CODE
    press(page, "Stop")
    wait_until(lambda: not app.gates.chat.line)
    script.stalls_after = None
    press(page, "Continue")
    answered(page, 1)
    expect(page.locator(".ending")).to_have_count(0)
    assert clipboard(page, page.locator("[data-action=copy]")) == script.text
    messages = [{"role": "user", "content": MARKUP}, {"role": "assistant", "content": script.text}]
    assert [chat.messages for chat in read_records(downloaded(page, "chat.save_jsonl"))] == [messages]
    markdown = downloaded(page, "chat.save_markdown").read_text(encoding="utf-8")
    assert markdown == f"## You\n\n{MARKUP}\n\n## Model\n\n{script.text}\n"


def test_a_hostile_reply_runs_nothing_and_loads_nothing(visit, app, script):
    page, requests = visit(), []
    script.text = HOSTILE.replace("http://127.0.0.1:PORT/", app.url)
    page.on("request", lambda request: requests.append(request.url))
    unfold(page, "app.more_settings")
    field(page, "max_new_tokens").fill("512")
    talk(page, "Hello")
    for _ in ("as it came", "from storage"):
        expect(page.locator(".markdown")).to_contain_text("<script>alert(1)</script>")
        names = page.locator(".markdown *").evaluate_all("(all) => all.map((each) => each.localName)")
        assert set(names) == {"p", "a", "div", "span", "button", "pre", "code"}
        expect(page.locator(".markdown button")).to_have_text(["Copy"] * 3)  # the lines of HTML are code too
        assert page.locator(".markdown a").get_attribute("href") == f"{app.url}%22onclick=%22alert(6)"
        reload(page)
    assert not [url for url in requests if "leak" in url]


def test_a_base_models_text_keeps_its_spacing(visit, script):
    page, script.text = visit(), "  # une\n\n    *fois*"
    field(page, "model").select_option("french-tiny")
    talk(page, "Il était")
    expect(page.locator("#about")).to_contain_text("does not chat")
    expect(field(page, "system_prompt")).to_be_disabled()
    assert page.locator(".reply").inner_text() == script.text


def test_stop_marks_a_reply_and_a_question_that_waits_goes_back_to_its_box(visit, app, script, monkeypatch):
    page, script.text, script.stalls_after = visit(), ENDLESS, "la la"
    send(page, "One")
    page.keyboard.type("and on")
    expect(page.locator(".reply")).to_contain_text("la la")
    press(page, "Stop")
    expect(page.locator(".ending")).to_have_text("Stopped by you")
    expect(field(page, "message")).to_have_value("and on")
    wait_until(lambda: not app.gates.chat.line)

    monkeypatch.setattr(app.gates.chat, "running", 0)
    for leave in (lambda: press(page, "Stop"), lambda: reload(page)):
        send(page, "Two")
        expect(page.locator("#chat-status")).to_contain_text("in the queue")
        page.keyboard.type("more")
        leave()
        expect(field(page, "message")).to_have_value("Two\n\nmore")
        expect(page.locator(".question")).to_have_text(["One"])
        wait_until(lambda: not app.gates.chat.line)


def test_no_button_erases_a_draft(visit, script):
    page = visit()
    box, questions, example = field(page, "message"), page.locator(".question"), words("chat.example_1")
    box.fill("draft")
    press(page, example)
    answered(page, 1)
    expect(box).to_have_value("draft")
    talk(page, "a < b &lt;", "Three")
    box.fill("draft")
    press(page, "Undo")
    expect(box).to_have_value("Three\n\ndraft")

    for name in ("Undo", "New conversation"):
        asked = questions.last.text_content()
        button(page, "Edit").last.click()
        expect(page.locator("#editor")).to_have_value(asked)
        page.keyboard.type("!")
        press(page, name)
        expect(page.locator("#editor")).to_have_count(0)
        assert f"{asked}!" in box.input_value() and box.input_value().endswith("draft")

    send(page, "x" * 8001)
    expect(page.locator("#chat-status")).to_contain_text("the limit is 8,000")
    expect(box).to_have_value("x" * 8001)
    expect(questions).to_have_count(0)


def test_a_reload_keeps_everything_and_past_conversations_can_be_deleted(visit, app, script):
    page = visit()
    questions, past = page.locator(".question"), page.locator("#past [data-action=open]")
    talk(page, "One", "Two")
    button(page, "Edit").first.click()
    page.locator("#editor").fill("Uno")
    page.keyboard.press("Enter")
    answered(page, 1)
    expect(past).to_have_text(["Uno", "One"])  # the later questions were not thrown away

    field(page, "temperature").fill("1.25")
    page.get_by_label("Français").check()
    script.text, script.stalls_after = f"**Oui** {ENDLESS}", "la la"
    send(page, "Dos")
    expect(page.locator(".reply").last).to_contain_text("la la")
    field(page, "message").fill("brouillon")
    reload(page)
    expect(questions).to_have_text(["Uno", "Dos"])
    expect(page.locator(".reply strong")).to_have_text("Oui")
    expect(page.locator(".ending")).to_have_text(words("chat.ended_cut", "fr"))
    expect(field(page, "message")).to_have_value("brouillon")
    expect(field(page, "temperature")).to_have_value("1.25")
    expect(page.get_by_role("tab", name="Discussion")).to_be_visible()

    page.get_by_label("English").check()
    press(page, "One")
    expect(questions).to_have_text(["One", "Two"])
    press(page, "Delete “One”")
    expect(past).to_have_text(["Uno"])
    press(page, "Restore")
    expect(questions).to_have_text(["One", "Two"])
    press(page, "Delete all conversations")
    assert "Uno" not in page.evaluate("JSON.stringify(localStorage)")


def test_a_conversation_keeps_its_model_and_its_system_prompt(visit, app, script):
    page = visit()
    system, model = field(page, "system_prompt"), field(page, "model")
    system.fill("Pirate.")
    talk(page, "One")
    press(page, "New conversation")
    system.fill("Not used yet.")
    model.select_option("french-tiny")
    press(page, "One")
    expect(model).to_have_value(app.models.names[0])
    talk(page, "Two")
    assert script.asked[-1].messages[0] == {"role": "system", "content": "Pirate."}
    press(page, "New conversation")
    expect(system).to_have_value("Not used yet.")


def test_try_again_sends_the_corrected_text_and_a_comma_is_a_decimal_point(visit, script):
    page = visit()
    field(page, "temperature").fill("")
    field(page, "temperature").press_sequentially("0,2")
    send(page, "x" * 8001)
    expect(button(page.locator("#chat-status"), "Try again")).to_be_visible()
    field(page, "message").fill("Shorter")
    press(page.locator("#chat-status"), "Try again")
    answered(page, 1)
    assert (script.asked[0].messages[-1]["content"], script.asked[0].sampling.temperature) == ("Shorter", 0.2)
    expect(field(page, "message")).to_have_value("")


def test_two_windows_add_to_one_conversation(visit, app, script):
    first = visit()
    talk(first, "One")
    second = first.context.new_page()
    second.goto(app.url)
    answered(second, 1)
    talk(second, "Two")
    expect(first.locator(".question")).to_have_text(["One", "Two"])
    talk(first, "Three")
    expect(second.locator(".question")).to_have_text(["One", "Two", "Three"])
    field(first, "message").fill("A draft")
    talk(second, "Four")
    reload(first)
    expect(field(first, "message")).to_have_value("A draft")


def test_a_long_conversation_sends_its_newest_messages(visit, script):
    page, exchanges = visit(), [{"question": str(number), "reply": {"text": "*ah*"}} for number in range(60)]
    store(page, {"conversation.a": json.dumps({"exchanges": exchanges}), "chat.open": '"a"'})
    expect(page.locator(".reply em")).to_have_count(60)
    send(page, "More")
    answered(page, 61)
    assert (len(script.asked[0].messages), script.asked[0].messages[0]["content"]) == (99, "11")
    expect(page.locator(".notes").last).to_contain_text("oldest messages were dropped")


def test_damaged_or_full_storage_leaves_the_page_usable(visit, script):
    page, reply = visit(), {"text": 7, "figures": "<img src=x onerror=alert(1)>", "ending": "?"}
    stored = {
        "chat.temperature": "99",
        "chat.model": '"/etc"',
        "chat.strategy": '"best"',
        "chat.message": "{",
        "masthead.language": '"xx"',
        "chat.open": '"a"',
        "conversation.a": json.dumps({"exchanges": [None, {"question": "Hi", "reply": reply}]}),
        "conversation.b": '{"exchanges": 3}',
    }
    store(page, stored)
    page.evaluate("() => { Storage.prototype.setItem = () => { throw new Error('full'); }; }")
    talk(page, "More")
    assert [message["content"] for message in script.asked[0].messages] == ["Hi", "", "More"]
    assert script.asked[0].sampling.temperature == 0.7
    expect(page.locator("#not-kept")).to_be_visible()


def test_a_dropped_connection_and_a_restart_lose_nothing(visit, app, script, wire, another_app):
    page, script.text, script.stalls_after = visit(url=wire.url), ENDLESS, "la la"
    send(page, "One")
    expect(page.locator(".reply")).to_contain_text("la la")
    wire.cut()
    expect(page.locator("#chat-status")).to_contain_text(words("error.connection"))
    expect(page.locator(".ending")).to_have_text(words("chat.ended_cut"))
    wait_until(lambda: not app.scheduler.active)
    wire.plug(app.url)
    script.stalls_after = None
    press(page.locator("#chat-status"), "Try again")
    answered(page, 1)
    expect(page.locator(".reply")).to_have_text(ENDLESS)

    wire.cut()
    send(page, "Two")
    expect(field(page, "message")).to_have_value("Two")
    wire.plug(another_app(app.models))  # a new server, which has never seen this visitor
    press(page.locator("#chat-status"), "Try again")
    answered(page, 2)
    assert [message["content"] for message in script.asked[-1].messages] == ["One", ENDLESS, "Two"]
    expect(field(page, "message")).to_have_value("")


def test_the_chat_by_keyboard_alone(visit, script):
    page = visit()

    def reach(selector, key="Tab"):
        for _ in range(40):
            if page.evaluate("(selector) => document.activeElement.matches(selector)", selector):
                return
            page.keyboard.press(key)
        pytest.fail(f"The keyboard does not reach {selector}.")

    reach("[name=message]")
    page.keyboard.type("One")
    for key in ("Shift+Enter", "2", "Enter"):
        page.keyboard.press(key)
    answered(page, 1)
    expect(page.locator("#announcer")).to_have_text("Yes.")
    for action in ("retry", "edit"):
        reach(f"[data-action={action}]", "Shift+Tab")
        page.keyboard.press("Enter")
        answered(page, 1)
    for key in ("!", "Enter"):
        page.keyboard.press(key)
    answered(page, 1)
    reach("[data-action=undo]", "Shift+Tab")
    page.keyboard.press("Enter")
    expect(field(page, "message")).to_be_focused()
    assert [each.messages[0]["content"] for each in script.asked] == ["One\n2", "One\n2", "One\n2!"]


def test_settings_that_the_strategy_ignores_are_disabled(visit):
    page = visit()

    def disabled():
        return page.locator("#settings [name]:disabled").evaluate_all("(all) => all.map((each) => each.name).join(' ')")

    assert disabled() == "num_beams"
    field(page, "temperature").fill("0")
    assert disabled() == "top_p top_k min_p num_beams seed"
    page.get_by_role("radio", name="Greedy").check()
    assert disabled() == "temperature top_p top_k min_p num_beams seed"
    page.get_by_role("radio", name="Beam search").check()
    assert disabled() == "temperature top_p top_k min_p seed"


def test_a_model_is_described_before_it_loads_and_thinks_apart(visit, app, script, another_app, monkeypatch):
    name, system = "somebody/thinker", {"en": "Be brief."}
    known = Profile("model.smollm3", 6 * 10**9, 3 * 10**9, 0.6, 0.95, True, system, {"en": ["Why?"]})
    engine, loads, fetched = app.models.load(app.models.names[0]), [], threading.Event()

    def slow_load(name, *_, on_progress, **__):
        loads.append(name)
        on_progress("downloading", 0.25)
        fetched.wait(60)
        return engine

    models = Models([app.models.names[0], name])
    models.engines[models.names[0]], models.reply = engine, app.models.reply
    monkeypatch.setitem(CATALOG, name, known)
    monkeypatch.setattr(Engine, "from_pretrained", slow_load)
    url = another_app(models)
    page, other = visit(url=url), visit(url=url)
    expect(field(page, "thinking")).to_be_hidden()
    field(page, "model").select_option(label="thinker (6.0\u00a0GB)")
    expect(page.locator("#about")).to_contain_text("will download 6.0\u00a0GB, and it takes 3.0\u00a0GB")
    expect(field(page, "top_p")).to_have_value("0.95")
    expect(field(page, "thinking")).not_to_be_checked()
    assert loads == []

    field(page, "thinking").check()
    press(page, "Why?")
    expect(page.locator("#chat-status")).to_have_text("Downloading thinker: 25%")
    talk(other, "Meanwhile")
    script.text, script.stalls_after = f"<think>{ENDLESS}end</think>\n\nBecause.", "la la"
    fetched.set()
    expect(page.locator(".thought p")).to_be_hidden()
    page.locator(".thought summary").click()
    script.stalls_after = None
    answered(page, 1)
    expect(page.locator(".thought p")).to_be_visible()
    expect(page.locator(".thought p")).to_contain_text("end")
    expect(page.locator("#about")).not_to_contain_text("will download")
    talk(page, "And?")
    assert [message["content"] for message in script.asked[-1].messages] == ["Be brief.", "Why?", "Because.", "And?"]
    assert (script.asked[-1].options, script.asked[-1].sampling.temperature) == ({"enable_thinking": True}, 0.6)
