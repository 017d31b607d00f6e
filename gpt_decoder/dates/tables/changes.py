"""The cells to write into the copy of a table. Rows and places (columns) count from 0."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Changes:
    places: list[int]  # the columns to write: those that an earlier run added, and the new ones
    new: range  # the places that the table does not have yet
    names: list[str]  # the header of each place
    rows: dict[int, list[str]]  # by row, the text of each place; the header's row is among them

    def name_at(self, place: int) -> str:
        return self.names[self.places.index(place)]
