"""Running on our own output: telling the ISO cells that the user changed from those that we wrote."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from ..judge import DEFAULT_MAX_YEAR, DateResult, Options
from ..periods import ORDERS
from .corrections import CORRECTED

LISTED = "listed="  # In the notes, it comes before the date that a list of corrections gave to the row.
DIFFERS = "differs_from_text"  # The ISO cell was kept, though it may be the text that the user changed.

Judge = Callable[[Options], list[DateResult]]  # the column's results under these options


class OldRow(NamedTuple):
    """What our columns hold for one row."""

    iso: str = ""
    status: str = ""
    notes: str = ""
    earliest: str = ""
    latest: str = ""
    reason: str = ""

    @property
    def is_marked(self) -> bool:
        return CORRECTED in self.notes.split()

    @property
    def may_be_ours(self) -> bool:
        """We write an ISO date only beside "ok", so a date beside any other status is the user's."""
        return bool(self.iso) and self.status == "ok" and not self.is_marked


def _says(typed: DateResult, iso: str | None) -> bool:
    """A spreadsheet that saves our CSV file again turns 2021-05-04 into 04/05/2021, which is no change."""
    return iso is not None and iso in (typed.iso, *typed.readings)


def _agreement(old: Sequence[OldRow], typed: dict[str, DateResult], results: Sequence[DateResult]) -> int:
    """Count the rows that hold what these results would have written."""
    return sum(
        row.status == result.status and (row.iso == (result.iso or "") or _says(typed[row.iso], result.iso))
        for row, result in zip(old, results, strict=True)
    )


def fit(old: Sequence[OldRow], typed: dict[str, DateResult], results: Sequence[DateResult]) -> int:
    """Count the rows that may have been made from the same texts as these results. A correction fits any text."""
    return sum(
        bool(row.iso and not row.may_be_ours) or _agreement([row], typed, [result])
        for row, result in zip(old, results, strict=True)
    )


def _earlier_results(
    old: Sequence[OldRow], typed: dict[str, DateResult], judge: Judge, options: Options
) -> list[DateResult]:
    """The results under the options that best explain the old cells. Today's options win a tie."""
    orders = dict.fromkeys([options.order, None, *ORDERS])
    max_years = dict.fromkeys([options.max_year, DEFAULT_MAX_YEAR])
    was_partial = any(row.earliest or row.latest for row in old)
    runs = (judge(Options(order, max_year, was_partial)) for order, max_year in product(orders, max_years))
    return max(runs, key=lambda results: _agreement(old, typed, results))


def _bounds(result: DateResult) -> tuple[str, str]:
    return result.earliest or "", result.latest or ""


def users_rows(old: Sequence[OldRow], typed: dict[str, DateResult], judge: Judge, options: Options) -> list[int]:
    """The rows whose ISO cell the user wrote. `typed` says what each ISO cell means."""
    results, suspects = judge(options), set()
    for index, (row, result) in enumerate(zip(old, results, strict=True)):
        if row.may_be_ours and row.iso != result.iso and not _says(typed[row.iso], result.iso):
            # If the bounds still fit the ISO cell and no longer fit the text, it is the text that changed.
            old_bounds = (row.earliest, row.latest)
            if not (any(old_bounds) and _bounds(typed[row.iso]) == old_bounds != _bounds(result)):
                suspects.add(index)
    if suspects:
        earlier = _earlier_results(old, typed, judge, options)
        suspects = {
            index
            for index in suspects
            if old[index].iso != earlier[index].iso and not _says(typed[old[index].iso], earlier[index].iso)
        }
    return [index for index, row in enumerate(old) if index in suspects or (row.iso and not row.may_be_ours)]


def listed_date(row: OldRow, typed: DateResult) -> str | None:
    """The date that a list of corrections gave to this row, if its ISO cell still holds that date."""
    listed = (note.removeprefix(LISTED) for note in row.notes.split() if note.startswith(LISTED))
    return next((iso for iso in listed if _says(typed, iso)), None)


def with_doubt(correction: DateResult, row: OldRow) -> DateResult:
    """Where the ISO cell and the text disagree, nothing in the file says which of the two was changed."""
    is_doubtful = row.may_be_ours or DIFFERS in row.notes.split()
    return replace(correction, warnings=[CORRECTED, DIFFERS]) if is_doubtful else correction
