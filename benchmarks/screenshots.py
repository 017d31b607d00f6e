"""Takes the pictures of the README and of docs/app.md, from the real app."""

import shutil
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright
from visitors import running_app

IMAGES = Path(__file__).parent.parent / "docs" / "images"


def ask(page: Page, question: str) -> None:
    page.locator("#chat:not([inert]) [name=message]").fill(question)
    page.keyboard.press("Enter")
    expect(page.locator("[data-action=retry]")).to_be_visible()


def finished(page: Page, panel: str) -> None:
    expect(page.locator(f"#{panel}")).to_have_attribute("data-state", "done")


if __name__ == "__main__":
    expect.set_options(timeout=120_000)
    with running_app() as app, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 800}, locale="en")
        page.goto(app.url)
        ask(page, "Write a short Python function that reverses a string.")
        page.get_by_role("button", name="New conversation").click()
        ask(page, "What is a causal mask?")
        page.locator("#conversation").evaluate("(conversation) => conversation.scrollTo(0, 0)")
        page.screenshot(path=IMAGES / "chat.png")

        page.get_by_role("tab", name="Compare").click()
        page.get_by_role("button", name="Greedy goes in circles").click()
        finished(page, "columns")
        page.locator(".run-top_p .fork").click()
        page.locator("#rivals button").nth(2).click()
        finished(page, "branch")
        bottom = page.locator("#tree").evaluate("(tree) => tree.getBoundingClientRect().bottom + scrollY")
        area = {"x": 0, "y": 0, "width": 1280, "height": bottom + 16}
        page.screenshot(path=IMAGES / "compare.png", full_page=True, clip=area)

        page.get_by_label("Français").check()
        page.get_by_role("tab", name="Dates").click()
        page.get_by_role("button", name="le premier mai").click()
        finished(page, "verdict")
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=IMAGES / "dates.png")

        phone = browser.new_page(
            viewport={"width": 390, "height": 664}, locale="fr", color_scheme="dark", is_mobile=True, has_touch=True
        )
        phone.goto(app.url)
        ask(phone, "Qu'est-ce qu'un masque causal ?")
        phone.locator("#conversation").evaluate("(conversation) => conversation.scrollTo(0, 0)")
        phone.screenshot(path=IMAGES / "phone.png")
