"""From text files, or examples with replies, to a trained decoder."""

import math
import warnings
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from transformers import set_seed

from ..causality import check_causality
from .corpus import Corpus
from .data import Examples, TokenFile, collate, count_examples
from .loop import fit, trainer_arguments
from .presets import Preset
from .report import Reporter
from .run_folder import RunFolder
from .start import from_checkpoint, from_scratch

HELD_OUT_SHARE = 0.1  # The end of the corpus is held out when no validation files are named.
VALIDATION_WORK = 2**42  # One validation reads at most this many tokens times parameters.


def train(
    paths: Sequence[Path],
    output: Path,
    preset: Preset,
    validation_paths: Sequence[Path] = (),
    base: str | None = None,
    watcher: Callable[..., Reporter] | None = None,
) -> Any:
    """Train from scratch or from `base`, resume, or go on from a finished run. Returns the model, if it saved one.

    `watcher` makes a Reporter that shows the run instead of the terminal. An interruption then ends the run early.
    """
    _check(preset, base)
    corpus, folder = Corpus.find(paths, validation_paths), RunFolder(output)
    settings = {**corpus.describe(), "base": base, "context": preset.context, "tokenizer": preset.tokenizer}
    arguments = trainer_arguments(folder, preset.schedule)
    set_seed(preset.schedule.seed)
    source = folder.earlier_model() or base
    model, tokenizer = from_checkpoint(source, preset, corpus) if source else from_scratch(preset, corpus)
    context = min(preset.context, model.config.max_position_embeddings)
    batch = preset.schedule.batch_size * arguments.world_size
    schedule = replace(preset.schedule, steps=_steps(preset, tokenizer, corpus, context, batch))
    settings |= {"config": preset.config, "lora": preset.lora, "processes": arguments.world_size, **asdict(schedule)}

    tokens, held_out = TokenFile(folder.work / "training.tokens"), TokenFile(folder.work / "validation.tokens")
    with arguments.main_process_first(local=False):
        if arguments.process_index == 0:
            folder.claim(settings, may_go_on=True)
            if not folder.finished:
                tokens.write(tokenizer, corpus.training)
                held_out.write(tokenizer, corpus.validation)
    if folder.finished:
        print(f"{output} is already trained, for {schedule.steps} steps. Give it more with --steps or --epochs.")
        return None

    training, held_out, validation = _split(tokens, held_out, corpus, context)
    done = folder.earlier_steps()
    numbers = range(done * batch, schedule.steps * batch)
    examples = Examples(tokens, training, corpus.has_replies, context, numbers, schedule.seed)
    count = max(1, min(preset.validation_tokens, VALIDATION_WORK // model.num_parameters()) // context)
    checks = Examples(held_out, validation, corpus.has_replies, context, range(count), None)
    if arguments.process_index == 0 and not watcher:
        workers = f"{arguments.world_size} process(es) on {arguments.device.type}"
        adapters = f", of which LoRA trains {model.num_parameters(only_trainable=True):,}" if preset.lora else ""
        print(f"{model.num_parameters():,} parameters{adapters}; {len(tokens):,} tokens; {workers}.")
        print(
            f"Steps {done + 1} to {schedule.steps}, with {schedule.optim}: {numbers.stop / examples.places:.1f} epochs."
        )
    if not model.config.is_causal:
        warnings.warn("With is_causal=False each position can read its answer: the loss will mislead.", stacklevel=2)
    first = checks[0]
    opening = max(1, int((first["labels"] >= 0).int().argmax())) if corpus.has_replies else min(8, context - 1)
    reporter = (watcher or Reporter)(tokenizer, first["input_ids"][:opening].tolist(), folder)
    remaining = replace(schedule, steps=schedule.steps - done)
    history = fit(model, examples, checks, collate, folder, remaining, [reporter], bool(preset.lora), bool(watcher))
    if arguments.process_index != 0:
        return None

    model = model.merge_and_unload() if preset.lora else model
    causality = check_causality(model)
    report = causality.words()["en"]
    if not causality and model.config.is_causal:
        raise ValueError(f"The model was not saved. {report}")
    if not causality:
        warnings.warn(f"{report} It is saved all the same, since is_causal=False asked for this.", stacklevel=2)
    elif not watcher:
        print("Causality check passed.")
    folder.save(model, tokenizer)
    folder.finish(history)
    return model


def _check(preset: Preset, base: str | None) -> None:
    if preset.context < 2:
        raise ValueError(f"context must be at least 2, not {preset.context}.")
    if base and (fixed := set(preset.config) - {"dropout"}):
        raise ValueError(f"Fine-tuning keeps the model's shape, so {', '.join(sorted(fixed))} cannot be set.")
    if preset.lora < 0 or (preset.lora and not base):
        raise ValueError("--lora adapts a trained model, with a rank of 1 or more: name the model with --from.")
    if preset.epochs is not None and not 0 < preset.epochs < math.inf:
        raise ValueError(f"epochs must be above 0, not {preset.epochs}.")


def _steps(preset: Preset, tokenizer: Any, corpus: Corpus, context: int, batch: int) -> int:
    if preset.epochs is None:
        return preset.schedule.steps
    examples = count_examples(tokenizer, corpus, context) * (1 if corpus.validation else 1 - HELD_OUT_SHARE)
    fewest, most = preset.step_bounds
    return int(min(max(math.ceil(round(preset.epochs * examples / batch, 6)), fewest), most))


def _split(tokens: TokenFile, held_out: TokenFile, corpus: Corpus, context: int) -> tuple[range, TokenFile, range]:
    """The span to train on, and the file and the span to validate on."""

    def whole(file: TokenFile) -> range:
        return range(file.piece_count if corpus.has_replies else len(file))

    training, validation = whole(tokens), whole(held_out)
    if not corpus.validation:
        cut = int(len(training) * (1 - HELD_OUT_SHARE))
        training, validation, held_out = training[:cut], training[cut:], tokens
    unit, least = ("examples", 1) if corpus.has_replies else ("tokens", context)
    if len(training) < least or len(validation) < least:
        raise ValueError(
            f"The corpus is too short: it has {len(training)} {unit} to train on and {len(validation)} to validate on, "
            f"and each needs at least {least}. Add text, or lower the context."
        )
    return training, held_out, validation
