"""One engine in a process of its own, which workers.py gives work to, a line of JSON at a time."""

import json
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

import numpy as np
import peers
from measuring import seconds_of
from peers import Tokens


class Ours:
    def __init__(self, source: str, folder: Path, threads: int, **options: Any) -> None:
        os.environ["GPT_DECODER_THREADS"] = str(threads)
        from gpt_decoder import Engine, Sampling

        self.engine = Engine.from_pretrained(source, **options)
        self.greedy = lambda count, **more: Sampling(temperature=0, min_new_tokens=count, max_new_tokens=count, **more)

    def stream(self, prompt: Tokens, count: int) -> list[float]:
        return [time.perf_counter() for _ in self.engine.stream(prompt, self.greedy(count))]

    def batch(self, prompts: list[Tokens], count: int) -> None:
        self.engine.generate_many(prompts, self.greedy(count))

    def beams(self, prompt: Tokens, count: int, width: int) -> None:
        self.engine.generate(prompt, self.greedy(count, num_beams=width))

    def logits(self, token_ids: Tokens) -> np.ndarray:
        from gpt_decoder.backends.batch import Batch

        batch, length = Batch(), len(token_ids)
        batch.add(token_ids, 0, self.engine.storage.layout.consecutive_table(length), length, wanted=length)
        self.engine.scheduler.allocator.reset()  # This batch writes over the pool's blocks.
        return self.engine.scheduler.forward(batch)

    def greedy_texts(self, prompts: list[Tokens], count: int) -> dict[str, list[Tokens]]:
        sampling, twin = self.greedy(count), self.engine.with_cache
        ways = {
            "alone": [twin("float").generate(prompt, sampling) for prompt in prompts],
            "in a batch": twin("float").generate_many(prompts, sampling),
            "with no cache": twin("off").generate_many(prompts, sampling),
        }
        return {way: [done.token_ids for done in results] for way, results in ways.items()}

    def python_seconds(self, prompt: Tokens, count: int) -> float:
        """The part of a step that is spent outside the compiled call."""
        from gpt_decoder.kernels import stack

        inside, run_together = [], stack.run_together

        def timed(*arguments: Any) -> None:
            inside.append(seconds_of(lambda: run_together(*arguments)))

        with patch.object(stack, "run_together", timed):
            steps = np.diff(self.stream(prompt, count))
        return float(np.median(steps - inside[-len(steps) :]))

    def products_per_token(self) -> int:
        """Most tokens of a prompt need neither the output head nor, of the last block, more than keys and values."""
        weights = self.engine.backend.decoder.model.weights
        needed = [(weights.qkv, None), (weights.output, -1), (weights.up, -1), (weights.down, -1)]
        return sum(each.biases[:layers].size * each.input_scales.shape[1] for each, layers in needed)

    def weight_bytes(self) -> int:
        backend = self.engine.backend
        return backend.decoder.nbytes if hasattr(backend, "decoder") else backend.model.get_memory_footprint()


class Transformers:
    def __init__(self, source: str, folder: Path, threads: int) -> None:
        import torch
        from transformers import AutoModelForCausalLM

        torch.set_num_threads(threads)
        torch.set_grad_enabled(False)
        self.tensor, self.model = torch.tensor, AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)

    def batch(self, prompts: list[Tokens], count: int, **options: Any) -> Any:
        tokens, lengths = self.tensor(prompts), {"min_new_tokens": count, "max_new_tokens": count}
        return self.model.generate(
            tokens, attention_mask=tokens * 0 + 1, do_sample=False, pad_token_id=0, **lengths, **options
        )

    def stream(self, prompt: Tokens, count: int) -> list[float]:
        times: list[float] = []
        self.batch([prompt], count, streamer=SimpleNamespace(put=lambda _: times.append(time.perf_counter()), end=list))
        return times[1:]  # the first is the prompt

    def beams(self, prompt: Tokens, count: int, width: int) -> None:
        self.batch([prompt], count, num_beams=width)

    def logits(self, token_ids: Tokens) -> np.ndarray:
        return self.model(self.tensor([token_ids])).logits[0].numpy()

    def greedy_texts(self, prompts: list[Tokens], count: int) -> dict[str, list[Tokens]]:
        return {"alone": [self.batch([prompt], count, use_cache=True)[0, len(prompt) :].tolist() for prompt in prompts]}


def perform(engine: Any, work: str, prompts: list[Tokens], count: int = 0, file: str = "") -> Any:
    """Tokens per second; for beams, steps per second; for Python's part of a step, microseconds."""
    if work == "weight bytes":
        return engine.weight_bytes()
    if work == "products":
        return engine.products_per_token()
    if work == "python":
        return 1e6 * engine.python_seconds(prompts[0], count)
    if hasattr(engine, "seconds"):
        return (len(prompts[0]) if count == 1 else count) / engine.seconds(len(prompts[0]), count)
    if work == "greedy":
        return engine.greedy_texts(prompts, count)
    if work == "logits":
        np.save(file, engine.logits(prompts[0]))
        return 0
    engine.stream([11, 12], 1)  # The system may have dropped the weights from memory during the other engines' turns.
    if work == "batch":
        return len(prompts) * count / seconds_of(lambda: engine.batch(prompts, count))
    if work == "beams":
        return count / seconds_of(lambda: engine.beams(prompts[0], count, 4)) if hasattr(engine, "beams") else None
    start, times = time.perf_counter(), engine.stream(prompts[0], count)
    assert len(times) == count
    if work == "far":
        return (count - 1) / (times[-1] - times[0])
    return (len(prompts[0]) if count == 1 else count) / (times[-1] - start)


def main() -> None:
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # whatever an engine prints must not be taken for an answer
    name, source, folder, threads, settings = json.loads(sys.argv[1])
    engine = (globals().get(name) or getattr(peers, name))(source, Path(folder), threads, **settings)
    for line in sys.stdin:
        print(json.dumps(perform(engine, **json.loads(line))), file=answers)


if __name__ == "__main__":
    main()
