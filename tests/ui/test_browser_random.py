"""200 seeded random actions in each tab, over two windows. Panels and controls are found in the page.

After each action, every result in full colour belongs to the inputs on screen, and every text that was typed can
still be reached.
"""

import random
import re

import pytest
from browsing import choose_file, idle, open_nth_tab, ready, reload
from support import ROOT, wait_until

ACTIONS, TABS = 200, 3
WEIGHTS = {"press": 34, "run": 22, "wait": 8, "stop": 6, "type": 12, "change": 9, "file": 2}
WEIGHTS |= {"language": 2, "window": 3, "reload": 1.5}
# These buttons ask for a text to be dropped.
ERASERS = re.compile("forget-deleted|cancel-edit|remove-corrections|Erase|effacer")
ACT = """([id, kind, which, how, word]) => {
    const tab = document.getElementById(id);
    const selectors = {
        press: "button, [data-rivals]:first-child",
        run: ".primary, .status button",
        stop: "[data-kind=busy] button, [data-action=stop]",
        type: "textarea, [type=text]:not([name=seed])",
        change: "select, [type=radio], [type=checkbox], [type=number]",
    };
    const pick = (all, share) => all[Math.floor(share * all.length)];
    const usable = (each) => each.checkVisibility() && !each.disabled;
    const target = pick([...tab.querySelectorAll(selectors[kind])].filter(usable), which);
    if (!target) return ["", ""];
    const [name, old] = [target.name || target.dataset.action || target.textContent.slice(0, 30), target.value ?? ""];
    if (!target.matches("select, textarea, [type=text], [type=number]")) return target.click(), [name, ""];
    if (kind === "type") target.value = word;
    else if (target.options) target.selectedIndex = Math.floor(how * target.length);
    else target.value = Math.min(target.max, Number(target.min) + Math.floor(how * 4));
    target.dispatchEvent(new Event("input", { bubbles: true }));
    return [name || "a box", old];
}"""
# What a visitor can get back to: the boxes, the conversations, and what waits behind Restore or Bring back.
REACHABLE = """() => {
    const kept = /conversation[.]|[.]aside$|[.]deleted$|[.]unused_system$|[.]correction[.]/;
    const stored = [localStorage, sessionStorage].flatMap(Object.entries).filter(([key]) => kept.test(key));
    const shown = [...document.querySelectorAll("textarea, input, .question")];
    return JSON.stringify([stored, shown.map((each) => each.value ?? each.textContent)]);
}"""


class Visitor:
    def __init__(self, windows, index):
        self.windows, self.index, self.random = windows, index, random.Random(index)
        self.tabs = {page: open_nth_tab(page, index) for page in windows}
        self.id = self.tabs[windows[0]].get_attribute("id")
        self.written, self.log, self.results_checked = set(), [], 0
        for tab in self.tabs.values():
            tab.locator("[name=max_new_tokens]").evaluate_all(
                "(all) => all.map((box) => ((box.value = 8), box.dispatchEvent(new Event('input', {bubbles: true}))))"
            )

    def missing(self):
        reachable = "".join(page.evaluate(REACHABLE) for page in self.windows)
        return {word for word in self.written if word not in reachable}

    def act(self, kind, word):
        page, which, how = self.windows[0], self.random.random(), self.random.random()
        name, tab = "", self.tabs[page]
        if kind == "window":
            self.windows.reverse()
        elif kind == "reload":
            reload(page)
            open_nth_tab(page, self.index)
        elif kind == "language":
            page.evaluate("document.querySelector('[name=language]:not(:checked)').click()")
        elif kind == "wait":
            idle(page)
        elif kind == "file":
            if choosers := tab.locator("[type=file]").all():
                choose_file(choosers[int(which * len(choosers))], word)
        else:
            name, replaced = page.evaluate(ACT, [self.id, kind, which, how, word])
            if kind == "type" and name:
                self.written = {each for each in self.written if each not in replaced} | {word}
            if ERASERS.search(name):
                self.written -= self.missing()
        self.log.append(f"{kind} {name}".strip())

    def check(self):
        for page in self.windows:
            count, faults = page.evaluate("(id) => checkResults(document.getElementById(id))", self.id)
            assert faults == [], self.log[-12:]
            self.results_checked += count
        if self.missing():  # One window hears of the other's storage a moment later.
            try:
                wait_until(lambda: not self.missing())
            finally:
                assert not self.missing(), self.log[-12:]


@pytest.mark.slow
@pytest.mark.parametrize("index", range(TABS))
def test_random_actions_leave_no_stale_result_and_lose_no_text(visit, script, monkeypatch, index):
    monkeypatch.setattr("gpt_decoder.ui.compare.studies.MEASURED_TOKENS", 8)
    first, errors = visit(), []
    assert first.get_by_role("tab").count() == TABS
    stamps = (ROOT / "tests/helpers/stamps.js").read_text(encoding="utf-8")
    first.evaluate(f"() => {{ {stamps} }}")
    first.context.add_init_script(stamps)
    second = first.context.new_page()
    second.on("pageerror", lambda error: errors.append(error))
    second.goto(first.url)
    ready(second)
    visitor = Visitor([first, second], index)
    for number, kind in enumerate(visitor.random.choices(list(WEIGHTS), list(WEIGHTS.values()), k=ACTIONS)):
        visitor.act(kind, f"mot{number}z")
        visitor.check()
    assert visitor.results_checked > 20 and visitor.written
    assert errors == []
