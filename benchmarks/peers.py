"""The other engines behind one interface. This runs in the environment that install_peers.sh makes.

stream(prompt, count)         greedy; returns the time at which each of `count` new tokens came
batch(prompts, count)         greedy, all together
beams(prompt, count, width)   where the peer has beam search
logits(token_ids)             [tokens, vocabulary]
seconds(length, count)        for a peer that times itself, instead of all the above
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

PEERS = Path(__file__).parent.parent / ".peers"
Tokens = list[int]
# llama.cpp's converter stops at the causal masks in GPT-2's original file, which saving it again leaves out.
RESAVE = """
import sys, transformers
for loader in (transformers.AutoModelForCausalLM, transformers.AutoTokenizer):
    loader.from_pretrained(sys.argv[1]).save_pretrained(sys.argv[2])
"""


def converted(target: Path, *command: Any) -> str:
    done = target.with_name(f"{target.name}.done")
    if not done.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        subprocess.run([str(part) for part in command], check=True, stdout=sys.stderr)
        done.touch()
    return str(target)


def gguf(source: Any, folder: Path, kind: str) -> str:
    """The model in one of llama.cpp's formats: q8_0, or q4_k_m, made from bfloat16 with no importance matrix."""
    python, script = PEERS / "engines/bin/python", PEERS / "source/vendor/llama.cpp/convert_hf_to_gguf.py"
    file = folder / f"{kind}.gguf"
    if kind == "q4_k_m":
        return converted(file, PEERS / "llama-build/bin/llama-quantize", gguf(source, folder, "bf16"), file, "Q4_K_M")
    if json.loads(Path(source, "config.json").read_bytes())["model_type"] == "gpt2":
        source = converted(folder / "resaved", python, "-c", RESAVE, source, folder / "resaved")
    return converted(file, python, script, source, "--outtype", kind, "--outfile", file)


class LlamaCpp:
    """Through its C interface, which has batches and none of the Python wrapper's overhead."""

    def __init__(self, source: str, folder: Path, threads: int, flash_attention: bool, kind: str = "q8_0") -> None:
        os.environ["LLAMA_CPP_LIB_PATH"] = str(PEERS / "llama-build/bin")
        import llama_cpp as api

        file = Path(gguf(source, folder, kind))
        api.llama_backend_init()
        self.api, model = api, api.llama_model_load_from_file(bytes(file), api.llama_model_default_params())
        self.model = model
        self.size, self.contexts = api.llama_vocab_n_tokens(api.llama_model_get_vocab(model)), {}
        for sequences in (1, 8):
            options = api.llama_context_default_params()
            options.n_ctx, options.n_batch, options.n_seq_max = 2304, 2304, sequences
            options.n_threads = options.n_threads_batch = threads
            options.flash_attn_type = int(flash_attention)
            self.contexts[sequences] = api.llama_init_from_model(model, options)
        self.tokens = api.llama_batch_init(2304, 0, 1)

    def _feed(self, rows: list[Tokens], start: int, every_position: bool = False) -> np.ndarray:
        context, batch = self.contexts[len(rows)], self.tokens
        if start == 0:
            self.api.llama_memory_clear(self.api.llama_get_memory(context), False)
        places = [(row, index, token) for row, tokens in enumerate(rows) for index, token in enumerate(tokens)]
        for slot, (row, index, token) in enumerate(places):
            batch.token[slot], batch.pos[slot], batch.n_seq_id[slot], batch.seq_id[slot][0] = (
                token,
                start + index,
                1,
                row,
            )
            batch.logits[slot] = every_position or index == len(rows[0]) - 1
        batch.n_tokens = len(places)
        assert self.api.llama_decode(context, batch) == 0
        shape = (len(places) if every_position else len(rows), self.size)
        return np.ctypeslib.as_array(self.api.llama_get_logits(context), shape)

    def batch(self, prompts: list[Tokens], count: int) -> list[float]:
        rows, position, times = prompts, 0, []
        for _ in range(count):
            rows, position = self._feed(rows, position).argmax(axis=1)[:, None].tolist(), position + len(rows[0])
            times.append(time.perf_counter())
        return times

    def stream(self, prompt: Tokens, count: int) -> list[float]:
        return self.batch([prompt], count)

    def logits(self, token_ids: Tokens) -> np.ndarray:
        return self._feed([token_ids], 0, every_position=True)

    def weight_bytes(self) -> int:
        return self.api.llama_model_size(self.model)


class IkLlamaCpp:
    """Through its own benchmark program, which has random prompts and chooses no token: that can only favour it."""

    def __init__(self, source: str, folder: Path, threads: int, flags: str, kind: str) -> None:
        programs, target = PEERS / "ik-build/bin", folder / f"ik-{kind}.gguf"
        if kind == "q8_0":
            file = gguf(source, folder, kind)
        else:
            file = converted(target, programs / "llama-quantize", gguf(source, folder, "bf16"), target, kind.upper())
        self.command = [programs / "llama-bench", "-m", file, "-t", threads, *flags.split()]
        # A first run also pays for the first touch of its buffers, which only a small model's time would show.
        self.command += ["-r", 2 if Path(file).stat().st_size < 5e8 else 1, "-o", "json", "-n", 0]

    def seconds(self, length: int, count: int) -> float:
        """Its prompt gives the first new token, so it takes one step fewer than `count`."""
        job = ["-p", length] if count == 1 else ["-p", 0, "-pg", f"{length},{count - 1}"]
        printed = subprocess.check_output([str(part) for part in self.command + job], text=True)
        return json.loads(printed[printed.index("[\n") :])[0]["samples_ns"][-1] / 1e9


class CTranslate2:
    def __init__(self, source: str, folder: Path, threads: int, packed_mkl: bool) -> None:
        if packed_mkl:
            os.environ.update(CT2_USE_MKL="1", CT2_PACKED_GEMM="1", CT2_USE_EXPERIMENTAL_PACKED_GEMM="1")
        import ctranslate2

        target, converter = folder / "ctranslate2", Path(sys.executable).with_name("ct2-transformers-converter")
        converted(target, converter, "--model", source, "--quantization", "int8", "--force", "--output_dir", target)
        self.generator = ctranslate2.Generator(str(target), compute_type="int8", intra_threads=threads)
        self.names = json.loads((target / "vocabulary.json").read_bytes())

    def batch(self, prompts: list[Tokens], count: int, **options: Any) -> None:
        named = [[self.names[token] for token in prompt] for prompt in prompts]
        results = self.generator.generate_batch(
            named, max_length=count, min_length=count, include_prompt_in_result=False, **options
        )
        assert all(len(result.sequences_ids[0]) == count for result in results)

    def stream(self, prompt: Tokens, count: int) -> list[float]:
        times: list[float] = []
        self.batch([prompt], count, callback=lambda _: times.append(time.perf_counter()) or False)
        return times

    def beams(self, prompt: Tokens, count: int, width: int) -> None:
        self.batch([prompt], count, beam_size=width)

    def logits(self, token_ids: Tokens) -> np.ndarray:
        return np.array(self.generator.forward_batch([token_ids]))[0]


class OnnxRuntime:
    def __init__(self, source: str, folder: Path, threads: int) -> None:
        import onnxruntime_genai as api

        target, builder = folder / "onnx", (sys.executable, "-m", "onnxruntime_genai.models.builder")
        options = ("-p", "int8", "-e", "cpu", "-c", folder / "scratch", "--extra_options", "hf_token=false")
        config = api.Config(converted(target, *builder, "-i", source, "-o", target, *options))
        config.overlay(json.dumps({"model": {"decoder": {"session_options": {"intra_op_num_threads": threads}}}}))
        self.api, self.model = api, api.Model(config)

    def _start(self, prompts: list[Tokens], count: int, **options: Any) -> Any:
        settings, length = self.api.GeneratorParams(self.model), len(prompts[0]) + count
        settings.set_search_options(
            max_length=length, min_length=length, batch_size=len(prompts), do_sample=False, **options
        )
        generator = self.api.Generator(self.model, settings)
        generator.append_tokens(np.array(prompts, np.int32))
        return generator

    def batch(self, prompts: list[Tokens], count: int, **options: Any) -> list[float]:
        generator, times = self._start(prompts, count, **options), []
        for _ in range(count):
            generator.generate_next_token()
            times.append(time.perf_counter())
        return times

    def stream(self, prompt: Tokens, count: int) -> list[float]:
        return self.batch([prompt], count)

    def beams(self, prompt: Tokens, count: int, width: int) -> None:
        self.batch([prompt], count, num_beams=width, past_present_share_buffer=False)

    def logits(self, token_ids: Tokens) -> np.ndarray:
        return self._start([token_ids], 1).get_output("logits")[0]


class OpenVino:
    def __init__(self, source: str, folder: Path, threads: int, paged_attention: bool) -> None:
        import openvino
        import openvino_genai

        self.target, exporter = folder / "openvino", (PEERS / "exporter/bin/optimum-cli", "export", "openvino")
        options = ("--task", "text-generation-with-past", "--weight-format", "int8")
        converted(self.target, *exporter, "--model", source, *options, self.target)
        self.openvino, self.api = openvino, openvino_genai
        self.paged, settings = paged_attention, {"INFERENCE_NUM_THREADS": threads}
        self.pipeline = (
            self.api.ContinuousBatchingPipeline(self.target, self.api.SchedulerConfig(), "CPU", settings)
            if self.paged
            else self.api.LLMPipeline(self.target, "CPU", ATTENTION_BACKEND="SDPA", **settings)
        )

    def batch(self, prompts: list[Tokens], count: int, streamer: Any = None, **options: Any) -> None:
        settings = self.api.GenerationConfig(
            max_new_tokens=count, ignore_eos=True, apply_chat_template=False, **options
        )
        if self.paged:
            tensors = [self.openvino.Tensor(np.array([prompt])) for prompt in prompts]
            results = self.pipeline.generate(tensors, [settings] * len(prompts), streamer)
            written = [result.m_generation_ids[0] for result in results]
        else:
            written = self.pipeline.generate(self.openvino.Tensor(np.array(prompts)), settings, streamer).tokens
        assert all(len(tokens) == count for tokens in written)

    def stream(self, prompt: Tokens, count: int) -> list[float]:
        times, running = [], self.api.StreamingStatus.RUNNING

        class Clock(self.api.StreamerBase):
            def write(self, tokens: Any) -> Any:
                times.extend([time.perf_counter()] * np.size(tokens))
                return running

            def end(self) -> None:
                pass

        self.batch([prompt], count, Clock())
        return times

    def beams(self, prompt: Tokens, count: int, width: int) -> None:
        self.batch([prompt], count, num_beams=width)

    def logits(self, token_ids: Tokens) -> np.ndarray:
        request = self.openvino.compile_model(self.target / "openvino_model.xml", "CPU").create_infer_request()
        tokens = np.array([token_ids])
        inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "beam_idx": np.zeros(1, np.int32)}
        return request.infer(inputs | {"position_ids": np.arange(tokens.size)[None]})["logits"][0]
