"""The model and the tokenizer that a run starts with."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import torch
from huggingface_hub.errors import StrictDataclassError

from ..loading.model_files import ModelFiles
from ..model.causal_lm import GPTDecoderForCausalLM
from ..model.config import GPTDecoderConfig
from ..model.shipped import SHIPPED
from .corpus import Corpus, all_text
from .presets import Preset
from .tokenizer import KINDS, TURN_END, TURN_START, teach_chat_format, train_tokenizer


def from_scratch(preset: Preset, corpus: Corpus) -> tuple[Any, Any]:
    settings = dict(preset.config)
    if unknown := set(settings) - {field.name for field in fields(GPTDecoderConfig)}:
        raise ValueError(f"The config has no setting named {', '.join(sorted(unknown))}.")
    if preset.tokenizer in KINDS:
        if not isinstance(vocab_size := settings.get("vocab_size", 4096), int):
            raise ValueError(f"vocab_size must be a whole number, not {vocab_size!r}.")
        tokenizer = train_tokenizer(all_text(corpus.training), preset.tokenizer, vocab_size)
    elif "/" in preset.tokenizer or Path(preset.tokenizer).is_dir() or preset.tokenizer in SHIPPED:
        tokenizer = ModelFiles(preset.tokenizer).tokenizer()
    else:
        raise ValueError(f"--tokenizer must be {', '.join(KINDS)}, or a model's name, not {preset.tokenizer!r}.")
    if corpus.has_chats and not tokenizer.chat_template:
        teach_chat_format(tokenizer)
    settings = {"max_position_embeddings": preset.context, **settings}
    settings |= {"vocab_size": len(tokenizer), "eos_token_id": tokenizer.eos_token_id}
    try:
        config = GPTDecoderConfig(**settings)
    except (StrictDataclassError, TypeError) as error:
        raise ValueError(f"A setting of the config has the wrong type: {error}") from error
    return GPTDecoderForCausalLM(config), tokenizer


def from_checkpoint(source: str | Path, preset: Preset, corpus: Corpus) -> tuple[Any, Any]:
    files = ModelFiles(source)
    changes = {name: value for name, value in preset.config.items() if name == "dropout"}
    model, tokenizer = files.model(dtype=torch.float32, **changes), files.tokenizer()
    new_tokens = None
    if corpus.has_chats and not tokenizer.chat_template:
        teach_chat_format(tokenizer)
        model.resize_token_embeddings(max(len(tokenizer), model.config.vocab_size), mean_resizing=True)
        model.config.eos_token_id = model.generation_config.eos_token_id = tokenizer.eos_token_id
        new_tokens = tokenizer.convert_tokens_to_ids([TURN_START, TURN_END])
    if preset.lora:
        model.name_or_path = str(files.folder)  # peft reads the config again at each checkpoint, and needs no Hub
        model = _with_adapters(model, preset.lora, new_tokens)
    return model, tokenizer


def _with_adapters(model: Any, rank: int, new_tokens: list[int] | None) -> Any:
    """LoRA: the weights are frozen, and each matrix learns a correction of low rank. New tokens are learnt whole."""
    from peft import LoraConfig, get_peft_model

    tables = ["embed_tokens"] + ["lm_head"] * (not model.config.tie_word_embeddings)
    config = LoraConfig(
        task_type="CAUSAL_LM",
        target_modules="all-linear",
        r=rank,
        lora_alpha=2 * rank,
        trainable_token_indices=dict.fromkeys(tables, new_tokens) if new_tokens else None,
    )
    return get_peft_model(model, config)
