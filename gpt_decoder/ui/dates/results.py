"""A translated date as the page shows it, and what the tab's other results share with it."""

from ...dates.judge import DateResult
from ...dates.reasons import help_for, reasons
from ...display.language import Words, percent, say
from ...display.markup import Markup, hint, tag


def explanation(result: DateResult) -> Words:
    """The days that a period covers, or else what the status means."""
    if result.earliest == result.latest:
        return help_for(result)
    ends = {"earliest": result.earliest, "latest": result.latest}
    return say(f"dates.{'_to_'.join(name for name, day in ends.items() if day)}", **ends)


def verdict(result: DateResult, is_prose: bool) -> Markup:
    return tag(
        "div",
        tag("p", result.iso or say(f"status.{result.status}"), class_="headline"),
        tag("p", explanation(result)),
        *(tag("p", remark) for remark in reasons(result)),
        tag("p", say("find.looks_like_prose")) if is_prose else "",
        hint(say("dates.confidence", share=percent(result.confidence, 1))),
        class_=f"verdict {'accepted' if result.iso else 'refused'}",
    )


def download_link(key: str, element_id: str) -> Markup:
    """static/dates_files.js gives it the address of the file in the page's language."""
    return tag("a", say(key), id=element_id, class_="button primary download")
