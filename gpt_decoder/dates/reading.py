"""What the model and the guard made of a text, before any order or calendar."""

from dataclasses import replace
from typing import NamedTuple

from .judge import DateResult, Options, judge


class Reading(NamedTuple):
    transcript: str
    confidence: float = 1.0
    doubts: tuple[str, ...] | None = None  # None when it can be relied on
    refusal: str = ""  # why the model was not asked
    notes: tuple[str, ...] = ()  # warnings that come from the text's words
    not_understood: tuple[str, ...] = ()

    def judged(self, options: Options) -> DateResult:
        if self.refusal:
            return DateResult("not_a_date", warnings=[self.refusal])
        result = judge(self.transcript, self.confidence, options, self.doubts)
        if self.not_understood and result.status == "unsure":
            return replace(result, not_understood=self.not_understood)
        # Without `partial`, the caller asks for days, and a deadline is one.
        notes = [note for note in self.notes if options.partial or note not in ("deadline", "less_precise")]
        return result.warned(*notes) if notes else result
