"""Writing any model that we load as a folder in our format, with the code that runs it, or in a native one."""

import shutil
from pathlib import Path

from huggingface_hub import ModelCard

from ..loading.model_files import ModelFiles
from ..model.causal_lm import GPTDecoderForCausalLM
from ..model.seq2seq import GPTDecoderForSeq2SeqLM
from ..writing import DRAFT_PREFIX, writing_into
from .cards import source_file, state_requirements, write_card
from .native import native_config, native_model

LICENCE_FILES = ("LICENSE", "LICENSE.txt", "LICENSE.md", "NOTICE")


def export(source: str, output: Path, native: bool = False) -> None:
    """Write the model, its tokenizer, its card and its licence. No other file of the source is copied."""
    is_empty = output.is_dir() and all(file.name.startswith(DRAFT_PREFIX) for file in output.iterdir())
    if output.exists() and not is_empty:
        raise ValueError(f"{output} already holds something else. Choose an empty output folder.")
    files = ModelFiles(source)
    if native:
        native_config(files.config())  # This refuses a model that fits no native format before its weights are fetched.
    model = files.model(GPTDecoderForSeq2SeqLM if files.config().is_encoder_decoder else GPTDecoderForCausalLM)
    tokenizer = files.tokenizer()
    with writing_into(output) as draft:
        (native_model(model) if native else model).save_pretrained(draft)
        tokenizer.save_pretrained(draft)
        card = source_file(source, "README.md")
        card_is_ours = card is not None and "gpt-decoder" in (ModelCard.load(card).data.get("tags") or [])
        for name in (*LICENCE_FILES, *(("README.md", "loss.png") if card_is_ours else ())):
            if file := source_file(source, name):
                shutil.copyfile(file, draft / name)
        if not card_is_ours:
            write_card(draft, model.config, model.num_parameters(), source)
        state_requirements(draft / "README.md", native)
