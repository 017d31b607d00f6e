"""What the dates tab holds. static/dates.js brings it to life."""

from ...dates.judge import DEFAULT_MAX_YEAR
from ...dates.periods import FIRST_YEAR, LAST_YEAR, ORDERS
from ...dates.tables.files import SUFFIXES
from ...dates.tables.limits import MAX_FILE_BYTES, SAMPLE_ROWS
from ...display.language import say
from ...display.markup import Markup, hint, tag
from ..controls import button, field, fold, group, named, number_box, panel, radios
from ..limits import Range

MAX_YEARS = Range(FIRST_YEAR + 99, LAST_YEAR, 1)
HEADER_ROWS = Range(0, SAMPLE_ROWS, 1)
ENCODINGS = ("utf-8", "cp1252", "utf-16", "mac_roman")
EXAMPLES = (
    "le premier mai mil neuf cent soixante-huit",
    "Tuesday, March 3rd, '21 at 4pm",
    "04/05/2021",
    "31 février 2021",
    "18 brumaire an VIII",
    "vers 1805-1810",
)


def _file() -> Markup:
    # The browser's own file button speaks the browser's language, so it is hidden inside a label of ours.
    chooser = tag("input", type="file", accept=",".join(SUFFIXES), class_="unseen", data_limit=MAX_FILE_BYTES)
    encodings = (tag("option", say(f"encoding.{name}"), value=name) for name in ENCODINGS)
    header_row = tag("input", type="number", id="header-row", min=HEADER_ROWS.lowest, max=HEADER_ROWS.highest)
    return fold(
        "dates.file_title",
        hint(say("dates.file_hint")),
        group("row", tag("label", chooser, say("dates.file"), tag("strong", id="file-name"), id="upload")),
        group(
            "row",
            field(say("dates.encoding"), tag("select", *encodings, id="encoding"), class_="grows"),
            field(say("dates.sheet"), tag("select", id="sheet"), class_="grows"),
            field(say("dates.header_row"), header_row, class_="grows"),
            id="file-choices",
            hidden="",
        ),
        panel("header"),
        group("row", button("dates.convert", "convert", class_="primary")),
        panel("preview"),
        opened=True,
    )


def dates_layout() -> Markup:
    text = tag("input", type="text", name="text", placeholder=say("dates.placeholder"))
    examples = (tag("button", example, type="button", data_action="example") for example in EXAMPLES)
    return tag(
        "div",
        hint(say("dates.hint")),
        group(
            "row", field(say("dates.date"), text, class_="wide"), button("dates.translate", "start", class_="primary")
        ),
        group("examples", tag("span", say("app.examples")), *examples),
        group(
            "row",
            radios("order", say("dates.order"), named("dates", "auto", *ORDERS), "auto"),
            field(say("dates.max_year"), number_box("max_year", DEFAULT_MAX_YEAR, MAX_YEARS, required="")),
            tag("label", tag("input", type="checkbox", name="partial"), say("dates.partial"), class_="switch"),
        ),
        panel("verdict"),
        _file(),
        class_="sheet",
    )
