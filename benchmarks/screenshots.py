"""Takes the README's screenshots, from the real app."""

import shutil
from pathlib import Path

from playwright.sync_api import expect, sync_playwright
from visitors import running_app

IMAGES = Path(__file__).parent.parent / "docs" / "images"

if __name__ == "__main__":
    expect.set_options(timeout=120_000)
    with running_app() as app, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 880}, locale="en")
        page.goto(app.url)
        page.locator("#message textarea").fill("In two sentences, why is the sky blue?")
        page.keyboard.press("Enter")
        page.wait_for_timeout(4000)  # nothing on the page says that a reply has ended
        page.screenshot(path=IMAGES / "chat.png")

        page.get_by_role("tab", name="Compare").click()
        page.get_by_role("button", name="Greedy goes in circles").click()
        expect(page.locator("#columns .run")).to_have_count(5)
        expect(page.locator("#columns dd", has_text="…")).to_have_count(0)
        page.locator(".run-top_p .fork").click()
        page.locator(".inspector button").nth(2).click()
        expect(page.locator("#branch .run")).to_be_visible()
        expect(page.locator("#branch dd", has_text="…")).to_have_count(0)
        top, tree = (
            page.locator(part).evaluate("(e) => e.getBoundingClientRect().y + scrollY")
            for part in ("#columns", "#tree")
        )
        area = {"x": 0, "y": top, "width": 1280, "height": tree - top + 350}
        page.screenshot(path=IMAGES / "compare.png", full_page=True, clip=area)

        page.locator("#language").get_by_text("Français").click()
        page.get_by_role("tab", name="Dates").click()
        page.get_by_role("button", name="le premier mai").click()
        expect(page.locator("#verdict .heat")).to_be_visible()
        page.evaluate("scrollTo(0, 0)")
        page.screenshot(path=IMAGES / "dates.png")
