"""Why a date was refused or flagged, in words."""

from ..display.language import Words, say
from .judge import DateResult


def help_for(result: DateResult) -> Words:
    """What the status means for this result."""
    is_a_matter_of_order = all(len(iso) >= len("2021-04-05") and "-" in iso for iso in result.readings)
    if result.status == "ambiguous" and not is_a_matter_of_order:
        return say("status.two_meanings_help")
    if result.status == "unsure" and result.not_understood:
        return say("status.not_understood_help")
    return say(f"status.{result.status}_help")


def reasons(result: DateResult) -> list[Words]:
    """The readings of an ambiguous date, then one sentence for each warning."""
    *others, last = result.readings or [""]
    readings = [say("dates.readings", first=", ".join(others), second=last)] if others else []
    details = {"not_understood": {"words": ", ".join(result.not_understood)}}
    return readings + [say(f"warning.{code}", **details.get(code, {})) for code in result.warnings]
