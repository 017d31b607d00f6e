"""What the dates tab holds. static/dates.js and the scripts that it imports bring it to life."""

from ...dates.judge import DEFAULT_MAX_YEAR
from ...dates.periods import LAST_YEAR, ORDERS
from ...dates.tables.files import OTHER_SPREADSHEETS, SUFFIXES
from ...dates.tables.limits import MAX_FILE_BYTES, SAMPLE_ROWS
from ...display.language import say
from ...display.markup import Markup, hint, tag
from ...documents.files import READERS
from ..controls import button, field, fold, group, named, number_box, panel, radios
from ..limits import Range

MAX_YEARS = Range(1099, LAST_YEAR, 1)
HEADER_ROWS = Range(0, SAMPLE_ROWS, 1)
ENCODINGS = ("utf-8", "cp1252", "utf-16", "mac_roman")
EXAMPLES = (
    "le premier mai mil neuf cent soixante-huit",
    "Wednesday, March 3rd, '21 at 4pm",
    "04/05/2021",
    "31 février 2021",
    "18 brumaire an VIII",
    "vers 1805-1810",
)


def _chooser(zone: str, key: str, suffixes: tuple[str, ...], class_: str = "drop-zone") -> Markup:
    """The browser's own file button speaks the browser's language, so it is hidden inside a label of ours."""
    chooser = tag("input", type="file", accept=",".join(suffixes), class_="unseen", data_limit=MAX_FILE_BYTES)
    return tag("label", chooser, say(key), tag("strong", class_="file-name"), id=zone, class_=class_)


def _order_nearby(key: str) -> Markup:
    """The order is one setting for the whole tab. This second control for it stands near a result."""
    options = (tag("option", words, value=order) for order, words in named("dates", "auto", *ORDERS).items())
    label, control = tag("span", say(key)), key.replace(".", "-")
    return group("field", tag("label", label, for_=control), tag("select", *options, id=control, data_mirrors="order"))


def _corrections() -> Markup:
    return tag(
        "section",
        tag("h3", say("review.title")),
        hint(say("review.hint"), id="review-hint"),
        tag("ul", id="review-list", aria_label=say("review.title")),
        tag("button", type="button", data_action="more-values", id="more-values", hidden=""),
        group(
            "row",
            button("review.apply", "convert", id="apply-corrections", class_="primary"),
            button("review.download", "download-corrections"),
            _chooser("corrections-upload", "review.load", SUFFIXES, "button"),
            button("review.remove", "remove-corrections", class_="quiet"),
        ),
        *(group("status", id=f"review-{name}", role="status") for name in ("status", "undo")),
        id="review",
    )


def _table() -> Markup:
    encodings = (tag("option", say(f"encoding.{name}"), value=name) for name in ENCODINGS)
    header_row = tag("input", type="number", id="header-row", min=HEADER_ROWS.lowest, max=HEADER_ROWS.highest)
    reads_partial = tag("input", type="checkbox", data_mirrors="partial")
    return fold(
        "dates.file_title",
        hint(say("dates.file_hint")),
        group("row", _chooser("upload", "dates.file", (*SUFFIXES, *OTHER_SPREADSHEETS))),
        group(
            "row",
            field(say("dates.encoding"), tag("select", *encodings, id="encoding"), class_="grows"),
            field(say("dates.sheet"), tag("select", id="sheet"), class_="grows"),
            field(say("dates.header_row"), header_row, class_="grows"),
            id="file-choices",
            hidden="",
        ),
        panel("header"),
        group(
            "row",
            _order_nearby("dates.file_order"),
            tag("label", reads_partial, say("dates.file_partial"), class_="switch"),
            button("dates.convert", "convert", class_="primary"),
        ),
        panel("preview"),
        _corrections(),
        opened=True,
    )


def _finder() -> Markup:
    return fold(
        "find.title",
        hint(say("find.hint")),
        field(say("find.text"), tag("textarea", name="prose", rows=4, placeholder=say("find.placeholder"))),
        group(
            "row",
            _chooser("document-upload", "find.file", tuple(READERS)),
            button("find.forget_file", "forget-document", id="forget-document", hidden=""),
        ),
        group("row", _order_nearby("find.order"), button("find.start", "find", class_="primary")),
        panel("found"),
        opened=True,
        id="finder",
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
        _table(),
        _finder(),
        class_="sheet",
    )
