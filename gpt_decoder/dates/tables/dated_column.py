"""One column of dates in a file: what the model read, and what the user corrected."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cache

from ..column import Column, judge_column
from ..judge import DateResult, Options
from ..notation import read_iso
from ..reading import Reading
from ..transcript import NOT_A_DATE
from ..translator import DateTranslator
from . import earlier_run
from .added_columns import Family, language_of
from .corrections import Corrections, as_correction, key, read_typed
from .earlier_run import OldRow
from .layout import letter
from .limits import TableError

BLANK = Reading(NOT_A_DATE, refusal="empty")


@dataclass
class DatedColumn:
    """Every list has one item for each of `rows`, and the other attributes hold indices into those lists."""

    rows: list[int]  # in the file, from 0
    texts: list[str]
    readings: list[Reading]
    epoch: date
    family: Family = field(default_factory=dict)  # our columns, if an earlier run added them
    old: list[OldRow] = field(default_factory=list)  # what those columns hold
    listed: dict[int, DateResult] = field(default_factory=dict)  # corrections from a list
    edited: dict[int, DateResult] = field(default_factory=dict)  # corrections that were typed in the ISO cell
    uncorrected: Column = field(init=False)  # `settle` gives these two their values.
    results: list[DateResult] = field(init=False)
    _typed: dict[str, DateResult] = field(default_factory=dict)  # by old ISO cell, what it says

    def judged(self, options: Options, corrected: dict[int, DateResult]) -> Column:
        """A row that the user corrected to another day was a typo, so it must not prove an order for the others."""
        column = judge_column(self.texts, self.readings, options, self.epoch)
        typos = {
            index: column.results[index]
            for proofs in column.proofs.values()
            for index in proofs
            if index in corrected and (corrected[index].iso or "")[5:10] != (column.results[index].iso or "")[5:10]
        }
        if typos:
            readings = [BLANK if index in typos else each for index, each in enumerate(self.readings)]
            column = judge_column(self.texts, readings, options, self.epoch)
            column.results = [typos.get(index, result) for index, result in enumerate(column.results)]
        return column

    def adopt(
        self, translator: DateTranslator, options: Options, found: list[tuple[Family, list[OldRow]]], is_named: bool
    ) -> None:
        """Take over the columns of an earlier run. Unless a unique name ties them to us, most rows must agree."""
        for _, old in found:
            self._typed |= read_typed(translator, [row.iso for row in old], as_column=True)
        if len(found) > 1 or not is_named:
            runs = [self.judged(replace(options, partial=partial), {}).results for partial in (False, True)]
            fits = [max(earlier_run.fit(old, self._typed, results) for results in runs) for _, old in found]
            if not is_named and 2 * max(fits) < len(self.rows):
                return
            found = [found[fits.index(max(fits))]]
        self.family, self.old = found[0]
        self._keep_users_cells(options)

    def _keep_users_cells(self, options: Options) -> None:
        old, typed = self.old, self._typed
        marked = {index: typed[row.iso] for index, row in enumerate(old) if row.is_marked}
        judge = cache(lambda each: self.judged(each, marked).results)
        unreadable = []
        for index in earlier_run.users_rows(old, typed, judge, options):
            row = old[index]
            listed = earlier_run.listed_date(row, typed[row.iso])
            if not (correction := as_correction(read_iso(listed) if listed else typed[row.iso])):
                unreadable.append(index)
            elif listed:
                self.listed[index] = correction
            else:
                self.edited[index] = earlier_run.with_doubt(correction, row)
        if unreadable:
            cell = f"{letter(self.family['iso'])}{self.rows[unreadable[0]] + 1}"
            raise TableError("bad_edit", cell=cell, typed=old[unreadable[0]].iso[:80], count=len(unreadable))

    def settle(self, options: Options, corrections: Corrections) -> None:
        """A date typed in the row's own cell wins over a list, and today's list wins over an earlier one."""
        for index, text in enumerate(self.texts if corrections else ()):
            if index not in self.edited and (correction := corrections.get(key(text))):
                self.listed[index] = correction
        corrected = self.listed | self.edited
        self.uncorrected = self.judged(options, corrected)
        self.results = [corrected.get(index, result) for index, result in enumerate(self.uncorrected.results)]

    @property
    def language(self) -> str | None:
        return language_of(row.reason for row in self.old)

    def count_replaced(self) -> int:
        """Count the dates of an earlier run that are now other dates, or none."""
        return sum(
            bool(row.iso) and result.iso not in (row.iso, self._typed[row.iso].iso, *self._typed[row.iso].readings)
            for row, result in zip(self.old, self.results, strict=False)
        )

    def to_review(self) -> Iterator[tuple[str, DateResult]]:
        """The texts that a list of corrections should settle or has settled, with their results before it."""
        results = self.uncorrected.results
        has_one_proof = any("order_from_one_row" in result.warnings for result in results)
        proofs = {rows[0] for rows in self.uncorrected.proofs.values() if has_one_proof and len(rows) == 1}
        for index, (text, result) in enumerate(zip(self.texts, results, strict=True)):
            if index in proofs:
                yield text, result.warned("only_proof")
            elif index not in self.edited and (index in self.listed or not result.iso or result.warnings):
                yield text, result


def values_to_review(columns: Collection[DatedColumn]) -> list[tuple[str, int, DateResult]]:
    """Each value once, with the number of its cells. Refused values come first, and then the most frequent."""
    counts: Counter[str] = Counter()
    results: dict[str, DateResult] = {}
    for column in columns:
        for text, result in column.to_review():
            if value := key(text):
                counts[value] += 1
                if value not in results or not result.iso:
                    results[value] = result
    ordered = sorted(results, key=lambda value: (results[value].iso is not None, -counts[value]))
    return [(value, counts[value], results[value]) for value in ordered]
