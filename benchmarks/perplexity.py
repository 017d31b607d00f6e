"""GPT-2's perplexity on a text, through our model and through transformers', on the same windows."""

import argparse
import math
from pathlib import Path

import torch
from measuring import GPT2, print_table
from transformers import AutoModelForCausalLM, AutoTokenizer

from gpt_decoder import Engine
from gpt_decoder.training.corpus import read_text
from gpt_decoder.training.evaluate import evaluate, windows

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    text, tokenizer = parser.parse_args().text, AutoTokenizer.from_pretrained(GPT2)
    ours = evaluate(Engine.from_pretrained(GPT2, "float32"), [text])
    model, nats = AutoModelForCausalLM.from_pretrained(GPT2, dtype=torch.float32).requires_grad_(False), 0.0
    for window, count in windows((tokenizer.encode(piece, verbose=False) for piece in read_text(text)), 1024, 1023):
        nats += count * float(model(torch.tensor([window]), labels=torch.tensor([window])).loss)
    theirs = math.exp(nats / ours.tokens)
    difference = abs(ours.perplexity / theirs - 1)
    print_table(
        ["Tokens", "Ours", "transformers", "Relative difference"],
        [[f"{ours.tokens:,}", f"{ours.perplexity:.5f}", f"{theirs:.5f}", f"{difference:.1e}"]],
    )
