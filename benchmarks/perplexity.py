"""GPT-2's perplexity on a text, through our model and through transformers', on the same windows."""

import argparse
from pathlib import Path

import torch
from measuring import GPT2, print_table
from transformers import AutoModelForCausalLM, AutoTokenizer

from gpt_decoder import GPTDecoderForCausalLM
from gpt_decoder.training.evaluate import evaluate

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    text, tokenizer = parser.parse_args().text, AutoTokenizer.from_pretrained(GPT2)
    ours, theirs = (
        evaluate(loader.from_pretrained(GPT2, dtype=torch.float32), tokenizer, [text])
        for loader in (GPTDecoderForCausalLM, AutoModelForCausalLM)
    )
    difference = abs(ours.perplexity / theirs.perplexity - 1)
    print_table(
        ["Tokens", "Ours", "transformers", "Relative difference"],
        [[f"{ours.tokens:,}", f"{ours.perplexity:.5f}", f"{theirs.perplexity:.5f}", f"{difference:.1e}"]],
    )
