"""Conversations in Chromium: their versions, their files, their deletion, and two windows at once."""

import json

import pytest
from browsing import answered, button, downloaded, field, press, ready, reload, send, store, talk, words
from playwright.sync_api import expect

from gpt_decoder.chat.catalog import CATALOG, Profile
from gpt_decoder.training.corpus import read_records
from gpt_decoder.training.records import is_taught

pytestmark = pytest.mark.slow
ENDLESS = "la " * 80
# What the first release wrote.
RELEASED_REPLY = {"text": "**Arr**", "thought": "", "written": "", "plain": False, "ending": "eos", "dropped": 0}
RELEASED = {
    "id": "1-2-3",
    "updated": 1798000000000,
    "model": "tiny-chat",
    "system": "Pirate.",
    "exchanges": [{"question": "Hi", "reply": RELEASED_REPLY | {"figures": {"en": "3 tokens", "fr": "3 jetons"}}}],
}


def another_window(page):
    other = page.context.new_page()
    other.goto(page.url)
    ready(other)
    return other


def taught(page):
    """Return what `train` would learn from the download, as pairs of a first message and a reply."""
    chats = read_records(downloaded(page, "chat.save_jsonl"))
    return [
        (chat.messages[0]["content"], each["content"]) for chat in chats for each in chat.messages if is_taught(each)
    ]


def test_signs_code_and_formulas_are_shown_and_so_is_the_reply_as_written(visit, script):
    code = "class A:\n    def __init__(self):\n        pass"
    page, script.text = visit(), f"So 2*3*4 is \\(\\frac{{48}}{{2}}\\).\n  It is **even**:\n\n{code}"
    talk(page, "One")
    assert page.locator(".markdown > p").inner_text().startswith("So 2*3*4 is")
    assert "\n  It is even:" in page.locator(".markdown > p").inner_text()
    assert page.locator(".reply pre").inner_text() == code
    over, under = (each.bounding_box() for each in page.locator("mfrac > mn").all())
    assert over["y"] + over["height"] <= under["y"]
    press(page, "As written")
    assert page.locator(".reply").inner_text() == script.text
    press(page, "As written")
    expect(page.locator(".reply strong")).to_have_text("even")


def test_retry_and_edit_keep_the_earlier_replies(visit, script):
    page, script.text = visit(), "A **long** reply."
    talk(page, "One")
    script.text, script.stalls_after = ENDLESS, "la"
    press(page, "Retry")
    expect(page.locator(".reply")).to_contain_text("la")
    press(page, "Stop")
    script.text, script.stalls_after = "Sí.", None
    press(page, "Edit")
    page.locator("#editor").fill("Uno")
    page.keyboard.press("Enter")
    answered(page, 1)
    reload(page)
    expect(page.locator(".versions span")).to_have_text("3 / 3")
    button(page, "Previous reply").dblclick()
    expect(page.locator(".question, .reply strong")).to_have_text(["One", "long"])
    talk(page, "Two")
    assert [message["content"] for message in script.asked[-1].messages] == ["One", "A **long** reply.", "Two"]
    press(page, "Next reply")
    expect(page.locator(".ending")).to_have_text("Stopped by you")
    expect(page.locator("#past li")).to_have_count(2)  # "Two" followed another reply, so it stays in the list


def test_downloads_give_each_reply_its_system_prompt_and_mark_a_cut_one(visit, app, script, monkeypatch):
    monkeypatch.setitem(CATALOG, app.models.names[0], Profile(system_prompt={"en": "Be brief."}))
    page = visit()
    talk(page, "One")
    field(page, "system_prompt").fill("Pirate.")
    script.text = "Arr."
    talk(page, "Two")
    script.text, script.stalls_after = ENDLESS, "la"
    send(page, "Three")
    expect(page.locator(".reply").last).to_contain_text("la")
    press(page, "Stop")
    assert taught(page) == [("Be brief.", "Yes."), ("Pirate.", "Arr.")]
    last = json.loads(downloaded(page, "chat.save_jsonl").read_text().splitlines()[-1])["messages"][-1]
    assert (last["weight"], last["finish_reason"]) == (0, "stopped")
    lines = [line for line in downloaded(page, "chat.save_markdown").read_text().splitlines() if line[:2] not in "##"]
    assert lines == ["Be brief.", "One", "Yes.", "Pirate.", "Two", "Arr.", "Three", last["content"], "*Stopped by you*"]

    field(page, "system_prompt").fill("Poet.")
    script.stalls_after = None
    press(page, "Continue")
    answered(page, 3)
    assert taught(page)[-1] == ("Pirate.", ENDLESS)


def test_what_the_first_release_stored_opens_and_no_conversation_is_pushed_out(visit, script):
    page = visit()
    stored = {f"conversation.{number}": json.dumps(RELEASED | {"id": str(number)}) for number in range(29)}
    own = {
        "chat.open": '"1-2-3"',
        "chat.system_prompt": '"Pirate."',
        "chat.unsent": '"Late"',
        "chat.message": '"Draft"',
    }
    store(page, stored | own | {"conversation.1-2-3": json.dumps(RELEASED)})
    expect(page.locator(".question, .reply strong, .figures")).to_have_text(["Hi", "Arr", "3 tokens"])
    expect(field(page, "message")).to_have_value("Late\n\nDraft")
    field(page, "system_prompt").fill("Poet.")
    talk(page, "More")
    assert taught(page) == [("Pirate.", "**Arr**"), ("Poet.", "Yes.")]
    press(page, "New conversation")
    talk(page, "The 31st")
    expect(page.locator("#past li")).to_have_count(31)


def test_every_deletion_can_be_restored_until_it_is_erased(visit, script):
    page = visit()
    past = page.locator("#past [data-action=open]")
    for question in ("One", "Two", "Three"):
        talk(page, question)
        press(page, "New conversation")
    for name in ("Delete “One”", "Delete all conversations", "New conversation"):
        press(page, name)
    reload(page)
    press(page, "Restore")
    expect(past).to_have_text(["Three", "Two"])
    press(page, "Restore")
    expect(past).to_have_text(["Three", "Two", "One"])
    press(page, "Delete all conversations")
    press(page, words("chat.forget_deleted"))
    assert "Three" not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_each_window_keeps_its_conversation_its_system_prompt_and_its_draft(visit, script):
    first = visit()
    talk(first, "One")
    second = another_window(first)
    press(second, "New conversation")
    field(second, "system_prompt").fill("Pirate.")
    talk(second, "Two")
    field(second, "message").fill("A draft")
    reload(first)
    expect(first.locator(".question")).to_have_text(["One"])
    assert [field(first, name).input_value() for name in ("system_prompt", "message")] == ["", ""]
    third = another_window(first)
    expect(third.locator(".question")).to_have_text(["One"])
    expect(field(third, "system_prompt")).to_have_value("")


def test_two_windows_that_ask_at_once_both_keep_their_question(visit, script):
    first = visit()
    talk(first, "One")
    second = another_window(first)
    script.text, script.stalls_after = ENDLESS, "la"
    for page, question in ((first, "Two"), (second, "Deux")):
        send(page, question)
        expect(page.locator(".exchange", has_text=question).locator(".reply")).to_contain_text("la")
    script.stalls_after = None
    for page, question in ((first, "Two"), (second, "Deux")):
        expect(button(page, "Retry")).to_be_visible()
        reload(page)
        expect(page.locator(".question").last).to_have_text(question)
