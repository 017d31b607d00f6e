"""How far int8 weights and the int8 cache move the model's distribution, on windows spread over a text."""

import argparse
from pathlib import Path

import numpy as np
import torch
from measuring import GPT2, SMOLLM2, print_table
from transformers import AutoModelForCausalLM

from gpt_decoder import Engine
from gpt_decoder.decoding.metrics import kl_divergence

WINDOW = 1024


@torch.no_grad()
def measure(name: str, text: str, windows: int) -> list[str]:
    engine, reference = Engine.from_pretrained(name), AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    scheduler, token_ids = engine._scheduler, engine.tokenizer.encode(text, verbose=False)
    divergences: dict[str, list[float]] = {"float": [], "int8": []}
    for start in np.linspace(0, len(token_ids) - WINDOW, windows, dtype=int):
        window = token_ids[start : start + WINDOW]
        expected = reference(torch.tensor([window])).logits[0].numpy()
        for kind, values in divergences.items():
            logits = scheduler.backend.forward([(scheduler.new_cache(WINDOW, kind), [window])], every_position=True)
            values.append(kl_divergence(expected, logits))
    weights_only, both = (np.mean(values) for values in divergences.values())
    size = scheduler.token_bytes["int8"] / scheduler.token_bytes["float"]
    return [Path(name).name, f"{weights_only:.4f}", f"{both - weights_only:.4f}", f"{size:.3f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("--windows", type=int, default=8, help=f"of {WINDOW} tokens each")
    options = parser.parse_args()
    print_table(
        ["Model", "Mean KL from float32", "More with the int8 cache", "Its bytes over the float cache's"],
        (measure(name, options.text.read_text("utf-8"), options.windows) for name in (SMOLLM2, GPT2)),
    )
