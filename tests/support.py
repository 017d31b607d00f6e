"""Tiny models and small helpers that several test files share."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import pytest
import torch
import transformers
from huggingface_hub import hf_hub_download
from transformers import AutoModelForCausalLM

from gpt_decoder import GPTDecoderConfig, GPTDecoderForCausalLM
from gpt_decoder.training.tokenizer import teach_chat_format, train_tokenizer

ROOT = Path(__file__).parent.parent
VOCABULARY = 259  # the bytes, the end of text, and the two chat markers
SHAPE = {"vocab_size": VOCABULARY, "hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4}
# Large enough for attention to matter, so that a wrong position or cache row changes the text.
COMMON = SHAPE | {"initializer_range": 0.15, "bos_token_id": 0, "eos_token_id": 0}
LLAMA = COMMON | {"intermediate_size": 96, "num_key_value_heads": 2, "max_position_embeddings": 256}
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
FAMILIES = {
    "gpt2": transformers.GPT2Config(**COMMON, n_positions=256),
    "llama": transformers.LlamaConfig(**LLAMA, tie_word_embeddings=True),
    "llama3": transformers.LlamaConfig(**LLAMA, rope_parameters=LLAMA3_ROPE, attention_bias=True, mlp_bias=True),
    "qwen2": transformers.Qwen2Config(**LLAMA),
    "qwen3": transformers.Qwen3Config(**LLAMA, head_dim=32),
}


def byte_tokenizer(chat=False):
    tokenizer = train_tokenizer([""], "bpe", 257)
    if chat:
        teach_chat_format(tokenizer)
    return tokenizer


def roughen(model):
    """Biases start at 0 and norms at 1, which would hide a mistake in either."""
    with torch.no_grad():
        for weight in model.parameters():
            if weight.ndim == 1:
                weight += 0.1 * torch.randn_like(weight)
    return model.eval()


def tiny_model(**settings):
    torch.manual_seed(0)
    return roughen(GPTDecoderForCausalLM(GPTDecoderConfig(**LLAMA | settings)))


def tiny_reference(family):
    torch.manual_seed(0)
    return roughen(AutoModelForCausalLM.from_config(FAMILIES[family]))


def random_ids(count, seed=0):
    return torch.randint(1, 257, (count,), generator=torch.Generator().manual_seed(seed)).tolist()


def reference_ids(model, prompt, **settings):
    """The new tokens of transformers' generate(), with no sampling."""
    inputs = torch.tensor([prompt])
    output = model.generate(inputs, attention_mask=torch.ones_like(inputs), do_sample=False, pad_token_id=0, **settings)
    return output[0, len(prompt) :].tolist()


def run_python(*arguments, cwd=None, timeout=240, **environment):
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


def wait_until(condition, seconds=20):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.02)


def unavailable(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@contextmanager
def served(*arguments, cwd=None, **environment):
    """The app in a process of its own. Gives its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    environment["GRADIO_SERVER_PORT"] = str(port)

    def ready():
        assert process.poll() is None, "The app stopped."
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/config"):
            return True

    with subprocess.Popen([sys.executable, *arguments], cwd=cwd, env=os.environ | environment) as process:
        try:
            wait_until(ready, seconds=240)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


def require_download(name):
    try:
        hf_hub_download(name, "config.json")
    except Exception as error:
        unavailable(f"{name} cannot be downloaded: {error}")
