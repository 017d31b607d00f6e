"""Writing any model that we load as a folder in our format, with the code that runs it, or in a native one."""

import shutil
import tempfile
from pathlib import Path

from huggingface_hub import ModelCard

from ..loading.model_files import ModelFiles
from ..model.causal_lm import GPTDecoderForCausalLM
from ..model.seq2seq import GPTDecoderForSeq2SeqLM
from .cards import source_file, state_requirements, write_card
from .native import native_config, native_model

LICENCE_FILES = ("LICENSE", "LICENSE.txt", "LICENSE.md", "NOTICE")


def export(source: str, output: Path, native: bool = False) -> None:
    """The folder appears whole or not at all, and holds nothing of the source's but what is named here."""
    if output.is_file() or (output.exists() and any(output.iterdir())):
        raise ValueError(f"{output} already holds something else. Choose an empty output folder.")
    files = ModelFiles(source)
    if native:
        native_config(files.config())  # a model that fits none is refused before its weights are fetched
    model = files.model(GPTDecoderForSeq2SeqLM if files.config().is_encoder_decoder else GPTDecoderForCausalLM)
    tokenizer = files.tokenizer()
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".export-") as scratch:
        draft = Path(scratch, "model")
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
        if output.exists():
            output.rmdir()
        draft.rename(output)
