"""Tiny models and small helpers that several test files share."""

import copy
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import numpy as np
import psutil
import pytest
import torch
import transformers
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, decoders, models, normalizers
from transformers import AutoModelForCausalLM, PreTrainedTokenizerFast

from gpt_decoder import GPTDecoderConfig, GPTDecoderForCausalLM
from gpt_decoder.backends.batch import Batch
from gpt_decoder.training.tokenizer import teach_chat_format, train_tokenizer

ROOT = Path(__file__).parents[2]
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
YARN = {"rope_type": "yarn", "rope_theta": 100.0, "factor": 4.0, "original_max_position_embeddings": 64}
LONGROPE = {
    "rope_type": "longrope",
    "partial_rotary_factor": 0.75,
    "short_factor": [1.0, 1.1, 1.2, 1.3, 1.4, 1.5],
    "long_factor": [2.0, 3.0, 4.0, 5.0, 6.0, 7.0],
}
MULTIPLIERS = {"embedding_multiplier": 3, "attention_multiplier": 0.2, "residual_multiplier": 0.6, "logits_scaling": 2}
FAMILIES = {
    "gpt2": transformers.GPT2Config(**COMMON, n_positions=256),
    "llama": transformers.LlamaConfig(**LLAMA, tie_word_embeddings=True),
    "llama3": transformers.LlamaConfig(**LLAMA, rope_parameters=LLAMA3_ROPE, attention_bias=True, mlp_bias=True),
    "qwen2": transformers.Qwen2Config(**LLAMA),
    "qwen3": transformers.Qwen3Config(**LLAMA, head_dim=32, rope_parameters=YARN),
    "granite": transformers.GraniteConfig(**LLAMA, **MULTIPLIERS, attention_bias=True),
    "granite-hybrid": transformers.GraniteMoeHybridConfig(
        **LLAMA,
        **MULTIPLIERS,
        layer_types=["full_attention"] * 2,
        num_local_experts=0,
        shared_intermediate_size=80,
        position_embedding_type="rope",
    ),
    "smollm3": transformers.SmolLM3Config(
        **LLAMA, no_rope_layer_interval=2, use_sliding_window=True, sliding_window=6, pad_token_id=None
    ),
    "mistral": transformers.MistralConfig(**LLAMA, sliding_window=4),
    "gemma3": transformers.Gemma3TextConfig(
        **LLAMA | {"num_hidden_layers": 3, "tie_word_embeddings": False},
        head_dim=32,
        query_pre_attn_scalar=20,
        sliding_window=7,
        sliding_window_pattern=3,
        rope_scaling={"rope_type": "linear", "factor": 8.0},
    ),
    # Texts cross from the short factors to the long ones at their 15th token.
    "phi3": transformers.Phi3Config(
        **LLAMA | {"initializer_range": 0.1},  # its gain on the rotation sharpens attention enough
        sliding_window=9,
        original_max_position_embeddings=14,
        rope_parameters=LONGROPE,
        pad_token_id=None,
    ),
    "gpt_neox": transformers.GPTNeoXConfig(**COMMON, intermediate_size=96, max_position_embeddings=256),
}


WITHOUT_OUR_PACKAGE = """
import json, sys
sys.modules["gpt_decoder"] = None
from transformers import AutoModelForCausalLM, AutoTokenizer

for name in sys.argv[2:]:
    model = AutoModelForCausalLM.from_pretrained(name, trust_remote_code=False, dtype="float32")
    tokens = AutoTokenizer.from_pretrained(name, trust_remote_code=False)(sys.argv[1], return_tensors="pt").input_ids
    logprobs = model(tokens).logits[0, :-1].log_softmax(-1).gather(1, tokens[0, 1:, None])[:, 0]
    print(json.dumps([type(model).__name__, tokens[0].tolist(), logprobs.tolist()]))
"""


def byte_tokenizer(chat=False):
    """It names no end token, so that only a model's config decides where a text ends, as in transformers."""
    tokenizer = train_tokenizer([""], "bpe", 257)
    if chat:
        teach_chat_format(tokenizer)
        tokenizer.eos_token = None
    return tokenizer


def byte_fallback_tokenizer():
    """As Llama 2's: ▁ for a space, and a token for each byte of a character that it lacks."""
    names = ["<unk>", "<s>", *(f"<0x{byte:02X}>" for byte in range(256)), *"▁abé", "▁a"]
    vocabulary = {name: index for index, name in enumerate(names)}
    tokenizer = Tokenizer(models.BPE(vocabulary, [("▁", "a")], unk_token="<unk>", byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    tokenizer.decoder = decoders.Sequence(steps)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, unk_token="<unk>", bos_token="<s>")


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
    return roughen(AutoModelForCausalLM.from_config(copy.deepcopy(FAMILIES[family])))


def random_ids(count, seed=0):
    return torch.randint(1, 257, (count,), generator=torch.Generator().manual_seed(seed)).tolist()


def reference_ids(model, prompt, **settings):
    """The new tokens of transformers' generate(), with no sampling."""
    inputs = torch.tensor([prompt])
    output = model.generate(inputs, attention_mask=torch.ones_like(inputs), do_sample=False, pad_token_id=0, **settings)
    return output[0, len(prompt) :].tolist()


def logits_of(engine, *pieces):
    """The backend's logits after every token of a text that it reads in these pieces."""
    engine, total, logits = (
        engine.with_cache("int8" if engine.storage.tensors[0].dtype == torch.int8 else "float"),
        0,
        [],
    )
    length = sum(map(len, pieces))
    for piece in pieces:
        batch = Batch()
        batch.add(piece, total, engine.storage.layout.consecutive_table(length), length, wanted=len(piece))
        logits.append(engine.scheduler.forward(batch))
        total += len(piece)
    return np.concatenate(logits)


def watch_batches(engine):
    """A list that gets every batch that the engine runs."""
    batches, forward = [], engine.scheduler.forward
    engine.scheduler.forward = lambda batch: batches.append(batch) or forward(batch)
    return batches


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
        threading.Event().wait(0.02)  # The `hub` fixture makes time.sleep return at once.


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
            with suppress(psutil.NoSuchProcess):
                for child in psutil.Process(process.pid).children():  # ZeroGPU's worker would outlive the app.
                    with suppress(psutil.NoSuchProcess):
                        child.kill()
            process.kill()


@contextmanager
def listening(*command, **options):
    """A server that takes --port and has /health, in a process of its own. Gives its address."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    def ready():
        assert process.poll() is None, "The server stopped."
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
            return True

    with subprocess.Popen([*map(str, command), "--port", str(port)], **options) as process:
        try:
            wait_until(ready, seconds=240)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def require_download(name):
    try:
        hf_hub_download(name, "config.json")
    except Exception as error:
        unavailable(f"{name} cannot be downloaded: {error}")
