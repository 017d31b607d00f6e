"""Model cards."""

import re
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import ModelCard, ModelCardData
from transformers.utils import cached_file

from ..model.causal_lm import GPTDecoderForCausalLM
from ..model.config import GPTDecoderConfig
from ..model.seq2seq import GPTDecoderForSeq2SeqLM
from ..model.shipped import locate
from ..training.run_folder import RunFolder
from ..writing import writing_to

INHERITED = ("license", "license_name", "license_link", "language", "datasets")
NEEDS_OUR_CODE = "It needs transformers 5.27, which runs the modelling code beside the weights (MIT licence)."
NEEDS_NO_CODE = "It needs transformers 5.0 or later, and no custom code. It was written with transformers {version}."

CAUSAL_USE = """model = AutoModelForCausalLM.from_pretrained(name, trust_remote_code=True)
inputs = tokenizer("Once", return_tensors="pt")"""
SEQ2SEQ_USE = """model = AutoModelForSeq2SeqLM.from_pretrained(name, trust_remote_code=True)
inputs = tokenizer("le 3 mars 2021", return_tensors="pt")"""


def source_file(source: str, name: str) -> Path | None:
    """A file of a model folder or Hub repository, if it has one."""
    try:
        return Path(str(cached_file(locate(source), name)))
    except OSError:
        return None


def write_missing_card(run: RunFolder) -> None:
    """Give a finished run its card, unless it has one. Only the folder is needed, so a later process can do it."""
    if run.finished and not run.has_card:
        config = GPTDecoderConfig.from_pretrained(run.path)
        with torch.device("meta"):
            model = GPTDecoderForSeq2SeqLM(config) if config.is_encoder_decoder else GPTDecoderForCausalLM(config)
        write_card(run.path, config, model.num_parameters(), run.read()["settings"].get("base"))


def write_card(folder: Path, config: Any, parameters: int, source: str | None) -> None:
    """Describe the model in `folder`, keeping the licence of the `source` that it came from."""
    source_card = source_file(source, "README.md") if source else None
    known = ModelCard.load(source_card).data.to_dict() if source_card else {}
    on_hub = source if source and not Path(locate(source)).exists() else None
    data = ModelCardData(
        library_name="transformers",
        pipeline_tag=None if config.is_encoder_decoder else "text-generation",
        base_model=on_hub,
        tags=["gpt-decoder"],
        **{name: known[name] for name in INHERITED if name in known},
    )
    origin = "It was trained from scratch."
    if source:
        origin = (
            f"It comes from `{on_hub or Path(source).resolve().name}`, whose licence applies: "
            f"{known.get('license', 'see its page on the Hub' if on_hub else 'none is stated')}."
        )
    use, loader = (
        (SEQ2SEQ_USE, "AutoModelForSeq2SeqLM") if config.is_encoder_decoder else (CAUSAL_USE, "AutoModelForCausalLM")
    )
    context = config.max_position_embeddings
    text = f"""---
{data.to_yaml()}
---

# A gpt-decoder model

{parameters:,} parameters, {config.num_hidden_layers} decoder layers and a context of {context} tokens.
{origin}

## Use

{NEEDS_OUR_CODE}

```python
from transformers import {loader}, AutoTokenizer

name = "."  # this folder, or the repository's name
tokenizer = AutoTokenizer.from_pretrained(name, trust_remote_code=True)
{use}
print(tokenizer.decode(model.generate(**inputs, max_new_tokens=12)[0], skip_special_tokens=True))
```
{_training_section(folder)}"""
    with writing_to(folder / "README.md") as draft:
        draft.write_text(text, encoding="utf-8", newline="\n")


def state_requirements(card: Path, native: bool) -> None:
    """Make a card of ours say what this format needs, whichever format or release it was written for."""
    text = re.sub(r"(?m)^(It needs transformers|The modelling code beside) .*\n+", "", card.read_text(encoding="utf-8"))
    text = text.replace(", trust_remote_code=True)", ")")
    if not native:
        text = text.replace(".from_pretrained(name)", ".from_pretrained(name, trust_remote_code=True)")
    needs = NEEDS_NO_CODE.format(version=version("transformers")) if native else NEEDS_OUR_CODE
    before, fence, after = text.partition("```python")
    card.write_text(f"{before.rstrip()}\n\n{needs}\n\n{fence}{after}", encoding="utf-8", newline="\n")


def _training_section(folder: Path) -> str:
    run = RunFolder(folder)
    if not run.finished:
        return ""
    last = [entry for entry in run.read()["history"] if "eval_loss" in entry][-1]
    plot = "\n![The loss at each step](loss.png)\n" if (folder / "loss.png").exists() else ""
    result = f"{last['step']:,} steps, to a validation loss of {last['eval_loss']:.4f} nats per token."
    return f"\n## Training\n\n{result}\n{plot}"
