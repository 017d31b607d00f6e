"""Training the date model on generated examples."""

import json
import os
import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random
from typing import Any

import torch
from transformers import GenerationConfig, set_seed

from ..loading.model_files import ModelFiles
from ..model.config import GPTDecoderConfig
from ..model.seq2seq import GPTDecoderForSeq2SeqLM
from ..model.transformers_private import make_attention_eager
from ..training.loop import fit
from ..training.presets import Schedule
from ..training.run_folder import RunFolder
from .calibration import calibrate
from .lexicon.names import fold
from .synthetic.generator import draw_example
from .transcript import MAX_TEXT_LENGTH, MAX_TRANSCRIPT_TOKENS, build_tokenizer
from .translator import DateTranslator

BATCH_CHARACTERS = 1000  # a step adds up several, so that it sees texts of several lengths
POOL_BATCHES = 240
TRANSCRIPT_BANDS = (7, 11, 23)  # the longest year, day and range


def _as_read(text: str) -> str:
    return " ".join(re.sub("[‐-―]", "-", fold(text)).split())


def _place(text: str, transcript: str) -> int:
    """Order by the transcript's length, then by the text's, up and down in turn, so that neighbours are alike."""
    band = bisect_left(TRANSCRIPT_BANDS, len(transcript.partition("[")[0]))
    return band * MAX_TEXT_LENGTH + (MAX_TEXT_LENGTH - len(text) if band % 2 else len(text))


class Batches(torch.utils.data.Dataset):
    """Ready-made batches. A pool of examples is sorted by length before it is cut up, so little is padding."""

    def __init__(self, tokenizer: Any, count: int, seed: str, is_left_out: Callable[[str], bool]) -> None:
        self.tokenizer, self.count, self.seed, self.is_left_out = tokenizer, count, seed, is_left_out
        self.pools: dict[int, list[list[tuple[str, str]]]] = {}

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        pool, place = divmod(index, POOL_BATCHES)
        if pool not in self.pools:
            self.pools = {pool: self._draw_pool(Random(f"{self.seed} {pool}"))}
        texts, transcripts = zip(*self.pools[pool][place], strict=True)
        labels = torch.full((len(texts), MAX_TRANSCRIPT_TOKENS), -100)
        for row, transcript in enumerate(transcripts):
            characters, bracket, marker = transcript.partition("[")
            tokens = [*characters, *([bracket + marker] if marker else []), self.tokenizer.eos_token]
            labels[row, : len(tokens)] = torch.tensor(self.tokenizer.convert_tokens_to_ids(tokens))
        labels = labels[:, (labels != -100).any(dim=0)]
        return {**self.tokenizer(list(texts), padding=True, return_tensors="pt"), "labels": labels}

    def _draw_pool(self, random: Random) -> list[list[tuple[str, str]]]:
        examples, characters = [], 0
        while characters < BATCH_CHARACTERS * POOL_BATCHES:
            text, transcript = draw_example(random)
            if not self.is_left_out(text):
                examples.append((text, transcript))
                characters += len(text)
        examples.sort(key=lambda example: _place(*example) + random.uniform(0, 2))
        batches: list[list[tuple[str, str]]] = [[] for _ in range(POOL_BATCHES)]
        seen = 0
        for example in examples:
            batches[seen * POOL_BATCHES // characters].append(example)
            seen += len(example[0])
        random.shuffle(batches)
        return batches


def new_model(tokenizer: Any) -> GPTDecoderForSeq2SeqLM:
    tokens = {
        "pad_token_id": tokenizer.pad_token_id,
        "eos_token_id": tokenizer.eos_token_id,
        "decoder_start_token_id": tokenizer.bos_token_id,
    }
    config = GPTDecoderConfig(
        vocab_size=len(tokenizer),
        hidden_size=128,
        intermediate_size=256,
        num_encoder_layers=4,
        num_hidden_layers=2,
        num_attention_heads=4,
        max_position_embeddings=MAX_TEXT_LENGTH + 1,
        norm_type="layer",
        rotary_base=300.0,  # texts are short, so even the slowest pair should turn
        initializer_range=0.04,
        **tokens,
    )
    model = GPTDecoderForSeq2SeqLM(config)
    model.generation_config = GenerationConfig(max_new_tokens=MAX_TRANSCRIPT_TOKENS, **tokens)
    return model


def train_dates(
    output: Path,
    schedule: Schedule,
    held_out_files: Sequence[Path] = (),
    base: str | None = None,
    without: str | None = None,
) -> Any:
    """Train, or resume, in `output`, from random weights or from those of the date model `base`.

    No text of the JSON Lines `held_out_files` is ever trained on, and neither is one that the pattern `without` finds.
    """
    if int(os.environ.get("WORLD_SIZE", 1)) > 1:
        raise ValueError("The date model trains in one process: run the command without torchrun or accelerate.")
    lines = [line for file in held_out_files for line in file.read_text(encoding="utf-8-sig").splitlines() if line]
    held_out = frozenset(_as_read(json.loads(line)["text"]) for line in lines)

    def is_left_out(text: str) -> bool:
        return _as_read(text) in held_out or bool(without and re.search(without, fold(text)))

    folder = RunFolder(output)
    choices = {name: value for name, value in {"base": base, "without": without}.items() if value}
    folder.claim({"task": "dates", "held_out_texts": len(held_out), **choices, **asdict(schedule)})
    if folder.finished:
        print(f"{output} is already trained.")
        return None
    set_seed(schedule.seed)
    tokenizer = build_tokenizer()
    model = new_model(tokenizer)
    if base:
        model.load_state_dict(ModelFiles(base).model(GPTDecoderForSeq2SeqLM, dtype="float32").state_dict())
    make_attention_eager(model.config)  # faster than the fused path, on texts this short
    examples = Batches(tokenizer, schedule.steps * schedule.batch_size, f"train {schedule.seed}", is_left_out)
    validation = Batches(tokenizer, POOL_BATCHES // 8, "validation", is_left_out)
    history = fit(model, examples, validation, lambda batches: batches[0], folder, schedule, one_at_a_time=True)
    model.config.confidence_threshold = calibrate(DateTranslator(model.cpu(), tokenizer, weights="int8"))
    folder.save(model, tokenizer)
    folder.finish(history)
    return model
