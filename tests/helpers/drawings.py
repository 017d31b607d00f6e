"""Reading what a result draws in a notebook."""

from contextlib import contextmanager
from html.parser import HTMLParser

from gpt_decoder import study


class Parsed(HTMLParser):
    def __init__(self, result):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(result._repr_html_())  # noqa: SLF001

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text += data


@contextmanager
def speaking(language):
    study.set_language(language)
    try:
        yield
    finally:
        study.set_language(None)
