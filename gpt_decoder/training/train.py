"""From text files, or chat transcripts, to a trained decoder."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError
from transformers import set_seed

from ..engine.loading import ModelFiles
from ..model.causal_lm import GPTDecoderForCausalLM
from ..model.causality import check_causality
from ..model.config import GPTDecoderConfig
from .corpus import all_text, find_files, is_transcript
from .data import VALIDATION_TOKENS, Examples, TokenFile, collate
from .loop import fit, trainer_arguments
from .presets import Preset
from .report import Reporter
from .run_folder import RunFolder
from .tokenizer import teach_chat_format, train_tokenizer

HELD_OUT_SHARE = 0.1  # the end of the corpus, when no validation files are named


@dataclass(frozen=True)
class Corpus:
    training: list[Path]
    validation: list[Path]

    @classmethod
    def find(cls, paths: Sequence[Path], validation_paths: Sequence[Path]) -> "Corpus":
        validation = find_files(validation_paths)
        corpus = cls([file for file in find_files(paths) if file not in validation], validation)
        if len({is_transcript(file) for file in corpus.training + validation}) > 1:
            raise ValueError(
                "The corpus mixes text and chat transcripts (.jsonl). Train on one, then fine-tune on the other."
            )
        return corpus

    @property
    def chats(self) -> bool:
        return is_transcript(self.training[0])

    def describe(self) -> dict[str, Any]:
        """Reads every file, so that a bad one is refused before anything is written."""
        digest, blank = hashlib.sha256(), True
        for piece in all_text(self.training):
            digest.update(piece.encode())
            blank = blank and piece.isspace()
        if blank:
            raise ValueError("The corpus is empty: there is no text to train on.")
        for piece in all_text(self.validation):
            digest.update(piece.encode())
        names = {
            "files": [file.name for file in self.training],
            "validation_files": [file.name for file in self.validation],
        }
        return names | {"corpus_sha256": digest.hexdigest()}


def train(
    paths: Sequence[Path], output: Path, preset: Preset, validation_paths: Sequence[Path] = (), base: str | None = None
) -> Any:
    """Train from scratch, or from `base`, or resume. Returns the model, if this process saved it."""
    if preset.context < 2:
        raise ValueError(f"context must be at least 2, not {preset.context}.")
    corpus, folder, schedule = Corpus.find(paths, validation_paths), RunFolder(output), preset.schedule
    settings = {**corpus.describe(), "base": base, "context": preset.context, "tokenizer": preset.tokenizer}
    arguments = trainer_arguments(folder, schedule)
    settings |= {"config": preset.config, "processes": arguments.world_size, **asdict(schedule)}
    set_seed(schedule.seed)
    model, tokenizer = _fine_tuned(base, preset, corpus) if base else _from_scratch(preset, corpus)
    tokens, held_out = TokenFile(folder.work / "training.tokens"), TokenFile(folder.work / "validation.tokens")
    with arguments.main_process_first(local=False):
        if arguments.process_index == 0:
            folder.claim(settings)
            if not folder.finished:
                tokens.write(tokenizer, corpus.training)
                held_out.write(tokenizer, corpus.validation)
    if folder.finished:
        print(f"{output} is already trained.")
        return None

    context = min(preset.context, model.config.max_position_embeddings)
    count = schedule.steps * schedule.batch_size * arguments.world_size
    examples, validation = _split(tokens, held_out, corpus, context, count, schedule.seed)
    if arguments.process_index == 0:
        workers = f"{arguments.world_size} process(es) on {arguments.device.type}"
        print(f"{model.num_parameters():,} parameters; {len(tokens):,} tokens; {workers}.")
    first = validation[0]
    opening = max(1, int((first["labels"] >= 0).int().argmax())) if corpus.chats else min(8, context - 1)
    reporter = Reporter(tokenizer, first["input_ids"][:opening].tolist(), output / "loss.png")
    history = fit(model, examples, validation, collate, folder, schedule, [reporter])
    if arguments.process_index != 0:
        return None
    if not (report := check_causality(model)):
        raise ValueError(f"The model fails the causality check, and was not saved: {report}.")
    print("Causality check passed.")
    model.save_pretrained(output)
    tokenizer.save_pretrained(output)
    folder.finish(history)
    return model


def _from_scratch(preset: Preset, corpus: Corpus) -> tuple[Any, Any]:
    settings = dict(preset.config)
    if unknown := set(settings) - {field.name for field in fields(GPTDecoderConfig)}:
        raise ValueError(f"The config has no setting named {', '.join(sorted(unknown))}.")
    tokenizer = train_tokenizer(all_text(corpus.training), preset.tokenizer, int(settings.get("vocab_size", 4096)))
    if corpus.chats:
        teach_chat_format(tokenizer)
    settings = {"max_position_embeddings": preset.context, **settings}
    settings |= {"vocab_size": len(tokenizer), "eos_token_id": tokenizer.eos_token_id}
    try:
        config = GPTDecoderConfig(**settings)
    except (StrictDataclassError, TypeError) as error:
        raise ValueError(f"A setting of the config has the wrong type: {error}") from error
    return GPTDecoderForCausalLM(config), tokenizer


def _fine_tuned(base: str, preset: Preset, corpus: Corpus) -> tuple[Any, Any]:
    if fixed := set(preset.config) - {"dropout"}:
        raise ValueError(f"Fine-tuning keeps the model's shape, so {', '.join(sorted(fixed))} cannot be set.")
    files = ModelFiles(base)
    model, tokenizer = files.model(dtype=torch.float32, **preset.config), files.tokenizer()
    if corpus.chats and not tokenizer.chat_template:
        teach_chat_format(tokenizer)
        model.resize_token_embeddings(max(len(tokenizer), model.config.vocab_size), mean_resizing=True)
        model.config.eos_token_id = model.generation_config.eos_token_id = tokenizer.eos_token_id
    return model, tokenizer


def _split(
    tokens: TokenFile, held_out: TokenFile, corpus: Corpus, context: int, count: int, seed: int
) -> tuple[Examples, Examples]:
    def whole(file: TokenFile) -> range:
        return range(file.piece_count if corpus.chats else len(file))

    training, validation = whole(tokens), whole(held_out)
    if not corpus.validation:
        cut = int(len(training) * (1 - HELD_OUT_SHARE))
        training, validation, held_out = training[:cut], training[cut:], tokens
    unit, least = ("conversations", 1) if corpus.chats else ("tokens", context)
    if len(training) < least or len(validation) < least:
        raise ValueError(
            f"The corpus is too short: it has {len(training)} {unit} to train on and {len(validation)} to validate on, "
            f"and each needs at least {least}. Add text, or lower the context."
        )
    return (
        Examples(tokens, training, corpus.chats, context, count, seed),
        Examples(held_out, validation, corpus.chats, context, max(1, VALIDATION_TOKENS // context), None),
    )
