"""What the tests of the page in Chromium share."""

import socket
import threading
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.sync_api import expect

from gpt_decoder.display.language import say

MARKUP = '<img src=x onerror="alert(1)"> ${1+1} {{a}} **b** $$c$$ &lt; \\n é'
expect.set_options(timeout=30_000)


def words(key, language="en", **values):
    return say(key, **values)[language]


def button(place, name):
    return place.get_by_role("button", name=name, exact=True).locator("visible=true")


def press(place, name):
    button(place, name).click()


def unfold(page, key, language="en"):
    page.locator("summary:visible", has_text=words(key, language)).click()


def open_tab(page, tab, language="en"):
    page.get_by_role("tab", name=words(f"{tab}.title", language)).click()
    expect(page.locator(f"#{tab}:not([inert])")).to_be_visible()


def field(page, name, tab="chat"):
    return page.locator(f"#{tab} [name={name}]")


def ready(page):
    expect(page.locator(":is(#masthead, #chat):not([inert])")).to_have_count(2)


def reload(page):
    page.reload()
    ready(page)


def send(page, text):
    field(page, "message").fill(text)
    page.keyboard.press("Enter")


def answered(page, count):
    """Waits until the conversation has this many replies, and none is being written."""
    expect(page.locator(".answer")).to_have_count(count)
    expect(page.locator("[data-action=retry]")).to_be_visible()


def talk(page, *questions):
    before = page.locator(".answer").count()
    for count, question in enumerate(questions, start=before + 1):
        send(page, question)
        answered(page, count)


def store(page, texts):
    page.evaluate("sessionStorage.clear()")
    page.evaluate("(all) => Object.entries(all).map(([key, text]) => localStorage['gpt-decoder:' + key] = text)", texts)
    reload(page)


def downloaded(page, key):
    with page.expect_download() as download:
        press(page, words(key))
    return download.value.path()


def reaches(page, panel, state="done"):
    expect(page.locator(f"#{panel}")).to_have_attribute("data-state", state)


def compare(page, text):
    field(page, "prompt", "compare").fill(text)
    page.keyboard.press("Enter")
    reaches(page, "columns")


def upload(page, name, text):
    page.locator("#upload input").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": text if isinstance(text, bytes) else text.encode()}
    )


class Wire:
    """A loopback connection to an app, which a test can cut, and then plug into the same app or another."""

    def __init__(self, url):
        self.listener, self.sockets, self.lock = socket.create_server(("127.0.0.1", 0)), [], threading.Lock()
        self.url = f"http://127.0.0.1:{self.listener.getsockname()[1]}/"
        self.plug(url)
        threading.Thread(target=self.accept, daemon=True).start()

    def plug(self, url):
        self.port = urlsplit(url).port

    def cut(self):
        with self.lock:
            self.port = None
            while self.sockets:
                with suppress(OSError), self.sockets.pop() as each:
                    each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.cut()
        with suppress(OSError), self.listener:
            self.listener.shutdown(socket.SHUT_RDWR)

    def accept(self):
        with suppress(OSError):
            while True:
                near, _ = self.listener.accept()
                with self.lock:
                    if self.port is None:
                        near.close()
                        continue
                    far = socket.create_connection(("127.0.0.1", self.port))
                    self.sockets += near, far
                for ends in ((near, far), (far, near)):
                    threading.Thread(target=self.carry, args=ends, daemon=True).start()

    @staticmethod
    def carry(source, target):
        with suppress(OSError):
            while data := source.recv(2**16):
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)


def each_tab(page):
    """Open each tab in turn, and yield its element. A new tab is found with no change here."""
    for index in range(page.get_by_role("tab").count()):
        yield open_nth_tab(page, index)


def open_nth_tab(page, index):
    """Its folds are opened too."""
    page.get_by_role("tab").nth(index).click()
    expect(page.get_by_role("tab").nth(index)).to_have_attribute("aria-selected", "true")
    tab = page.locator("[role=tabpanel]:visible .ours:not([inert])")
    expect(tab).to_be_visible()
    tab.evaluate("(tab) => tab.querySelectorAll('details').forEach((fold) => (fold.open = true))")
    return tab


def idle(page):
    busy = page.locator("[data-state=running], [data-kind=busy], [data-action=stop]:visible")
    expect(busy).to_have_count(0, timeout=120_000)


def choose_file(chooser, name):
    """Give a file input a small file of a kind that it takes."""
    suffix = ".csv" if ".csv" in chooser.get_attribute("accept") else ".txt"
    text = "date,note\n3 mars 21,reçue le 4 mai 1850\n31 juin 2020,\nbientôt,\n04/05/2021,\n"
    chooser.set_input_files({"name": name + suffix, "mimeType": "text/plain", "buffer": text.encode()})
