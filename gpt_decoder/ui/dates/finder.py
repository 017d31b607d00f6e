"""Finding the dates in a pasted text or in a document, and marking them in place."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ...dates.judge import DateResult, Options
from ...dates.tables.found import DatedText, found_csv
from ...dates.tables.summary import order_used
from ...dates.tables.wording import reason
from ...display.language import LANGUAGES, Words, joined, say
from ...display.markup import Markup, hint, notice, tag
from ...documents.files import read_file
from ..errors import Refusal
from ..page import Page, waiting
from ..routes import Request, Update, page_job
from .options import options_of
from .results import download_link

SHORT_TEXT_BYTES = 50_000
SHOWN_CHARACTERS = 500_000  # A browser would stall on a whole book with its marks.


class DateFinder:
    def __init__(self, page: Page) -> None:
        self.page = page

    def add_routes(self) -> None:
        page_job(self.on_find, files=True)

    def on_find(self, request: Request, file: str | None) -> Iterator[Update]:
        options = options_of(request)
        if not file:
            raise Refusal("find.nothing")
        # A letter takes a moment, so it does not wait behind someone's large file.
        gate = self.page.gates.header if Path(file).stat().st_size < SHORT_TEXT_BYTES else self.page.gates.file
        with gate.ticket() as places, tempfile.TemporaryDirectory() as scratch:
            yield from waiting(places)
            yield say("app.working")
            name = "" if request["pasted"] else Path(file).name
            text = DatedText(name, read_file(file), self.page.models.dates, options)
            for language in LANGUAGES:
                output = Path(scratch, f"{Path(name).stem}-dates.csv" if name else "dates.csv")
                output.write_bytes(found_csv([text], language).encode())
                yield {"language": language, "file": str(output)}  # Gradio copies it before we go on.
            yield marked(text, options)


def _mark(written: str, found: DateResult) -> Markup:
    """The date as it is written, and then what it means."""
    meaning: Words | str = found.iso or say(f"status.{found.status}")
    if found.readings:
        meaning = say("find.either", first=", ".join(found.readings[:-1]), second=found.readings[-1])
    why = reason(found)
    kind = "refused" if not found.iso else "flagged" if found.warnings else "accepted"
    label = tag("small", meaning, class_="meaning") if meaning != written else ""
    remark = tag("small", why, class_="why") if why["en"] else ""
    return tag("span", tag("mark", written), label, remark, class_=f"found {kind}", tabindex=0 if remark else None)


def marked(text: DatedText, options: Options) -> Markup:
    if not text.dates:
        return notice(say("find.none"))
    pieces: list[str] = []
    shown = [found for found in text.dates if found.end <= SHOWN_CHARACTERS]
    for previous_end, found in zip([0, *(each.end for each in shown)], shown, strict=False):
        pieces += [text.text[previous_end : found.start], _mark(text.text[found.start : found.end], found)]
    pieces.append(text.text[shown[-1].end if shown else 0 : SHOWN_CHARACTERS])
    statuses = Counter(found.status for found in text.dates).most_common()
    totals = (say("dates.count", status=say(f"status.{status}"), count=count) for status, count in statuses)
    is_cut = len(text.text) > SHOWN_CHARACTERS
    return tag(
        "div",
        notice(joined(" · ", *filter(None, [text.name]), say("find.count", count=len(text.dates)), *totals)),
        tag("p", order_used(options, "find.no_order")),
        download_link("find.download", "download-found"),
        hint(say("find.cut", limit=SHOWN_CHARACTERS)) if is_cut else "",
        hint(say("find.legend")),
        tag("div", *pieces, id="marked-text", tabindex=0, role="group", aria_label=say("find.marked")),
    )
