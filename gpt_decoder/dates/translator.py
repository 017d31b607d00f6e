"""The public face of date translation."""

import datetime
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..loading.model_files import ModelFiles
from ..model.seq2seq import GPTDecoderForSeq2SeqLM
from .column import judge_column
from .greedy import Seq2SeqDecoder, cross_attention
from .judge import DEFAULT_MAX_YEAR, DateResult, FoundDate, Options
from .reading import Reading
from .transcript import MAX_TEXT_LENGTH, MAX_TRANSCRIPT_TOKENS, NOT_A_DATE

CHUNK = 2048  # texts tokenized at a time, which bounds the memory used
DEFAULT_THRESHOLD = 0.9  # for a checkpoint whose config has no calibrated one


class Stored(str):
    """A date that a table holds as a date, already in the form of a transcript."""


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell
    if str(cell) in ("None", "nan", "NaT", "<NA>"):  # how Python, NumPy and pandas say that a cell is empty
        return ""
    if isinstance(cell, datetime.date):
        return Stored(cell.isoformat()[:10])
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _cell_texts(cells: Iterable[Any]) -> list[str]:
    if isinstance(cells, str | bytes) or not isinstance(cells, Iterable):
        raise ValueError("texts must be a list of texts; for one, call translate.")
    return list(map(cell_text, cells))


def _is_worth_reporting(result: DateResult, partial: bool) -> bool:
    if result.status == "not_a_date":
        return partial and "several_dates" in result.warnings
    return partial or result.status != "incomplete"


class DateTranslator:
    def __init__(self, model: Any, tokenizer: Any, *, weights: str = "float32") -> None:
        """By default the model runs as it is, on PyTorch. `weights` is as in from_pretrained."""
        if weights not in ("auto", "float32", "int8"):
            raise ValueError(f'weights must be "auto", "float32" or "int8", not {weights!r}.')
        self.model, self.tokenizer = model.eval(), tokenizer
        self.threshold = getattr(model.config, "confidence_threshold", DEFAULT_THRESHOLD)
        self._names = tokenizer.convert_ids_to_tokens(range(len(tokenizer)))
        self._decoder = Seq2SeqDecoder(model, weights, MAX_TRANSCRIPT_TOKENS)

    @classmethod
    def from_pretrained(cls, name: str | os.PathLike = "dates", weights: str = "auto") -> "DateTranslator":
        """The shipped checkpoint, or a Hub name or folder.

        weights: "auto" or "int8" (the CPU kernels, which are compiled on first use), or "float32" (PyTorch).
        """
        files = ModelFiles(name)
        return cls(files.model(GPTDecoderForSeq2SeqLM, dtype="float32"), files.tokenizer(), weights=weights)

    def translate(
        self, text: Any, order: str | None = None, max_year: int = DEFAULT_MAX_YEAR, partial: bool = False
    ) -> DateResult:
        """`order` ("DMY", "MDY" or "YMD") settles 04/05/21. A two-digit year is the latest not past `max_year`.

        With `partial`, months, years, ranges and approximate dates are read too, into ISO 8601-2.
        """
        if isinstance(text, Iterable) and not isinstance(text, str):
            raise ValueError(f"text must be a string, not {type(text).__name__}.")
        return self.translate_many([text], order, max_year, partial)[0]

    def translate_many(
        self, texts: Iterable[Any], order: str | None = None, max_year: int = DEFAULT_MAX_YEAR, partial: bool = False
    ) -> list[DateResult]:
        """Each text on its own. A bad one is refused, and never fails the others."""
        options = Options(order, max_year, partial)
        return [reading.judged(options) for chunk in self.read(_cell_texts(texts)) for reading in chunk]

    def translate_column(
        self, texts: Iterable[Any], order: str | None = None, max_year: int = DEFAULT_MAX_YEAR, partial: bool = False
    ) -> list[DateResult]:
        """The same, but rows that prove an order settle the ambiguous ones, and Excel's serial numbers are read."""
        options, cells = Options(order, max_year, partial), _cell_texts(texts)
        return judge_column(cells, [reading for chunk in self.read(cells) for reading in chunk], options).results

    def find(
        self, text: str, order: str | None = None, partial: bool = True, max_year: int = DEFAULT_MAX_YEAR
    ) -> list[FoundDate]:
        """Each date of a text of any length, with its place. Dates that prove an order settle the ambiguous ones.

        Without `partial`, only complete dates are given.
        """
        from .search.places import places  # it loads the words of seven languages

        if not isinstance(text, str):
            raise ValueError(f"text must be a string, not {type(text).__name__}.")
        options, spans = Options(order, max_year, partial), list(places(text))
        pieces = [" ".join(text[start:end].split()) for start, end in spans]
        results = judge_column(pieces, [reading for chunk in self.read(pieces) for reading in chunk], options).results
        return [
            FoundDate(**vars(result), start=start, end=end)
            for result, (start, end) in zip(results, spans, strict=True)
            if _is_worth_reporting(result, partial)
        ]

    # What follows serves the rest of this package. It is not in the reference, and may change.

    def read(self, texts: Sequence[str]) -> Iterator[list[Reading]]:
        """What the model makes of each text, a chunk at a time so that callers can show progress."""
        known: dict[str, Reading] = {}
        for start in range(0, len(texts), CHUNK):
            chunk = texts[start : start + CHUNK]
            written = dict.fromkeys(text for text in chunk if not isinstance(text, Stored))
            known |= self._transcribe([text for text in written if text not in known])
            yield [Reading(text) if isinstance(text, Stored) else known[text] for text in chunk]

    def _sources(self, texts: Sequence[str]) -> dict[str, list[int] | str]:
        """Each text's token ids, or the reason that the model is not asked."""
        sources: dict[str, list[int] | str] = dict.fromkeys(texts, "too_long")
        short = [text for text in texts if len(text.strip()) <= MAX_TEXT_LENGTH]
        valid = [re.sub("[\ud800-\udfff]", "\ufffd", text) for text in short]
        for text, source in zip(short, self.tokenizer(valid, verbose=False).input_ids if short else [], strict=True):
            if len(source) <= MAX_TEXT_LENGTH + 1:  # a ligature unfolds to several characters
                sources[text] = source if len(source) > 1 else "empty"
        return sources

    def _transcribe(self, texts: Sequence[str]) -> dict[str, Reading]:
        from .guard.check import check  # it loads the words of seven languages

        encoded = self._sources(texts)
        readings = {text: Reading(NOT_A_DATE, refusal=each) for text, each in encoded.items() if isinstance(each, str)}
        readable = [(text, each) for text, each in encoded.items() if isinstance(each, list)]
        for index, (tokens, confidence) in self._decoder.decode_all([source for _, source in readable]).items():
            text, transcript = readable[index][0], "".join([self._names[token] for token in tokens])
            readings[text] = check(text, transcript, confidence, confidence >= self.threshold)
        return readings

    def attention_map(self, text: str) -> tuple[list[str], list[str], list[list[float]]] | None:
        """The characters read, the tokens written, and how much each of these looked at each of those."""
        source = self._sources([text])[text]
        if isinstance(source, str) or not (written := self._decoder.decode([source])[0][0]):
            return None
        names = self.tokenizer.convert_ids_to_tokens
        return names(source), names(written), cross_attention(self.model, source, written)
