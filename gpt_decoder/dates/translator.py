"""The public face of date translation."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from ..engine.loading import ModelFiles
from ..engine.seq2seq import Seq2SeqDecoder, cross_attention
from ..model.seq2seq import GPTDecoderForSeq2SeqLM
from .judge import DEFAULT_MAX_YEAR, DateResult, check_options, judge, proven_order
from .transcript import MAX_TEXT_LENGTH, MAX_TRANSCRIPT_TOKENS

CHUNK = 2048  # texts tokenized at a time, which bounds the memory used
DEFAULT_THRESHOLD = 0.9  # for a checkpoint whose config has no calibrated one

Reading = tuple[str, float] | DateResult  # a transcript and its confidence, or a refusal that needed no model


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

    def translate(self, text: str, order: str | None = None, max_year: int = DEFAULT_MAX_YEAR) -> DateResult:
        """`order` ("DMY", "MDY" or "YMD") settles 04/05/21. A two-digit year is the latest not past `max_year`."""
        if not isinstance(text, str):
            raise ValueError(f"text must be a string, not {type(text).__name__}.")
        return self.translate_many([text], order, max_year)[0]

    def translate_many(
        self, texts: Iterable[Any], order: str | None = None, max_year: int = DEFAULT_MAX_YEAR
    ) -> list[DateResult]:
        """Each text on its own. A bad one is refused, and never fails the others."""
        check_options(order, max_year)
        return [self.judge(reading, order, max_year) for chunk in self.read(texts) for reading in chunk]

    def translate_column(
        self, texts: Iterable[Any], order: str | None = None, max_year: int = DEFAULT_MAX_YEAR
    ) -> list[DateResult]:
        """The same, but rows that prove day first or month first settle the ambiguous ones, if they all agree."""
        check_options(order, max_year)
        return self.judge_column([reading for chunk in self.read(texts) for reading in chunk], order, max_year)

    # What follows serves the rest of this package. It is not in the reference, and may change.

    def read(self, texts: Iterable[Any]) -> Iterator[list[Reading]]:
        """What the model makes of each text, a chunk at a time so that callers can show progress."""
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            raise ValueError("texts must be a list of texts; for one, call translate.")
        # None and NaN, which is not equal to itself, are how tables say that a cell is empty.
        cells = ["" if text is None or (isinstance(text, float) and text != text) else str(text) for text in texts]
        known: dict[str, Reading] = {}
        for start in range(0, len(cells), CHUNK):
            chunk = cells[start : start + CHUNK]
            known |= self._transcribe([text for text in dict.fromkeys(chunk) if text not in known])
            yield [known[text] for text in chunk]

    def _sources(self, texts: Sequence[str]) -> dict[str, list[int] | DateResult]:
        """Each text's token ids, or the reason that the model is not asked."""
        sources: dict[str, list[int] | DateResult] = {
            text: DateResult("not_a_date", warnings=["too_long"]) for text in texts
        }
        short = [text for text in texts if len(text.strip()) <= MAX_TEXT_LENGTH]
        valid = [re.sub("[\ud800-\udfff]", "\ufffd", text) for text in short]
        for text, source in zip(short, self.tokenizer(valid, verbose=False).input_ids if short else [], strict=True):
            if len(source) <= MAX_TEXT_LENGTH + 1:  # a ligature unfolds to several characters
                sources[text] = source if len(source) > 1 else DateResult("not_a_date", warnings=["empty"])
        return sources

    def _transcribe(self, texts: Sequence[str]) -> dict[str, Reading]:
        encoded = self._sources(texts)
        readings: dict[str, Reading] = {text: each for text, each in encoded.items() if isinstance(each, DateResult)}
        readable = [(text, each) for text, each in encoded.items() if isinstance(each, list)]
        for index, (tokens, confidence) in self._decoder.decode_all([source for _, source in readable]).items():
            readings[readable[index][0]] = "".join(self._names[token] for token in tokens), confidence
        return readings

    def judge(self, reading: Reading, order: str | None, max_year: int) -> DateResult:
        if isinstance(reading, DateResult):
            return reading
        transcript, confidence = reading
        if confidence < self.threshold and not transcript.startswith("["):  # a doubtful refusal is still a refusal
            return DateResult("unsure", confidence=confidence)
        return judge(transcript, confidence, order, max_year)

    def judge_column(self, readings: Sequence[Reading], order: str | None, max_year: int) -> list[DateResult]:
        results = [self.judge(reading, order, max_year) for reading in readings]
        sure = {
            reading[0]
            for reading, result in zip(readings, results, strict=True)
            if isinstance(reading, tuple) and result.iso
        }
        proven = {proven_order(transcript, order, max_year) for transcript in sure} - {None}
        for index, result in enumerate(results):
            if result.status == "ambiguous" and len(proven) == 1:
                results[index] = self.judge(readings[index], next(iter(proven)), max_year)
            elif result.status == "ambiguous" and proven:
                results[index] = replace(result, warnings=[*result.warnings, "mixed_orders"])
        return results

    def attention_map(self, text: str) -> tuple[list[str], list[str], list[list[float]]] | None:
        """The characters read, the tokens written, and how much each of these looked at each of those."""
        source = self._sources([text])[text]
        if isinstance(source, DateResult) or not (written := self._decoder.decode([source])[0][0]):
            return None
        names = self.tokenizer.convert_ids_to_tokens
        return names(source), names(written), cross_attention(self.model, source, written)
