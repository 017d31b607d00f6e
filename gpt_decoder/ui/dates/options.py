"""Checking the choices that every part of the dates tab shares."""

from typing import Any

from ...dates.judge import Options
from ...dates.periods import ORDERS
from ...display.language import say
from .. import limits
from ..errors import Refusal
from ..routes import Request
from .layout import MAX_YEARS


def checked_options(order: Any, max_year: Any, reads_partial: Any) -> Options:
    if order not in (*ORDERS, "auto", "", None):
        raise Refusal("dates.bad_order")
    try:
        max_year = limits.checked_number(say("dates.the_max_year"), max_year, MAX_YEARS)
    except Refusal as refusal:  # A year is written with no separator between its thousands.
        years = {"lowest": str(MAX_YEARS.lowest), "highest": str(MAX_YEARS.highest)}
        raise Refusal(refusal.key, **refusal.values | years) from None
    return Options(order if order in ORDERS else None, max_year, bool(reads_partial))


def options_of(request: Request) -> Options:
    return checked_options(request["order"], request["max_year"], request["partial"])
