"""A result as a cell: in codes for a program, and in words for a person."""

from functools import lru_cache

from ...display.language import Words, joined, say
from ..judge import DateResult
from ..reasons import help_for, reasons
from .corrections import CORRECTED

NO_REASON = joined("")
Texts = tuple[str, ...]


def outcome(result: DateResult) -> str:
    """Its status, except that a blank cell is no refusal, and that a correction is no translation."""
    if CORRECTED in result.warnings:
        return CORRECTED
    return "blank" if "empty" in result.warnings else result.status


def notes(result: DateResult) -> str:
    return " ".join([*result.readings, *result.warnings])


def reason(result: DateResult) -> Words:
    """A plain date and a blank cell need none."""
    kind = outcome(result)
    if kind == "blank" or (kind == "ok" and not result.warnings):
        return NO_REASON
    return _reason(kind, result.status, *map(tuple, (result.readings, result.warnings, result.not_understood)))


@lru_cache(maxsize=4096)  # A large file gives the same few reasons again and again.
def _reason(kind: str, status: str, readings: Texts, warnings: Texts, not_understood: Texts) -> Words:
    result = DateResult(status, readings=readings, warnings=warnings, not_understood=not_understood)
    return joined(" ", joined("", say(f"status.{kind}"), "."), *(reasons(result) or [help_for(result)]))
