"""How far each kind of weights moves a model's distribution from transformers' in float32, on windows of some texts."""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from measuring import SMOLLM2, downloaded, print_table
from workers import ENGINES, REFERENCE, Worker

from gpt_decoder.decoding.filters import log_softmax
from gpt_decoder.decoding.metrics import kl_divergence

CONTESTANTS = {  # the engine, and its settings
    "float32": ("gpt-decoder", {"weights": "float32"}),
    "int8": ("gpt-decoder", {"weights": "int8"}),
    "int8-cache": ("gpt-decoder", {"weights": "int8", "cache": "int8"}),
    "int4": ("gpt-decoder", {"weights": "int4"}),
    "Q4_K_M": ("llama.cpp, Q4_K_M", ENGINES["llama.cpp, Q4_K_M"][1][0]),
}
GREEDY_TOKENS = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("texts", type=Path, nargs="+")
    parser.add_argument("--model", default=SMOLLM2)
    parser.add_argument("--weights", nargs="+", choices=CONTESTANTS, default=["int8", "int8-cache"])
    parser.add_argument("--windows", type=int, default=2, help="for each text, spread over it")
    parser.add_argument("--length", type=int, default=256, help="tokens in each")
    options = parser.parse_args()
    files, windows = downloaded(options.model), []
    for text in (file.read_text("utf-8") for file in options.texts):
        starts = np.linspace(0, len(text), options.windows + 2, dtype=int)[1:-1]
        windows += [files.tokenizer().encode(text[start:][: 20 * options.length])[: options.length] for start in starts]
    prompts = [windows[0][:5], windows[-1][:9]]

    with tempfile.TemporaryDirectory() as scratch:
        reference = Worker(REFERENCE, {}, options.model, files.folder)
        for index, window in enumerate(windows):
            reference.ask("logits", [window], file=f"{scratch}/{index}.npy")
        greedy = reference.ask("greedy", prompts, count=GREEDY_TOKENS) if "float32" in options.weights else None
        reference.close()

        def row(name: str) -> list[str]:
            worker, divergences, largest = Worker(*CONTESTANTS[name], options.model, files.folder), [], 0.0
            for index, window in enumerate(windows[:1] if name == "float32" else windows):
                worker.ask("logits", [window], file=f"{scratch}/other.npy")
                expected, logits = np.load(f"{scratch}/{index}.npy"), np.load(f"{scratch}/other.npy")
                divergences.append(kl_divergence(expected, logits))
                if name == "float32":
                    largest = max(
                        abs(log_softmax(a) - log_softmax(b)).max() for a, b in zip(expected, logits, strict=True)
                    )
            if name == "float32":
                ways = worker.ask("greedy", prompts, count=GREEDY_TOKENS)
                print(f"Largest difference in a log-probability: {largest:.5f}. Same greedy text:", end=" ")
                print({way: texts == greedy["alone"] for way, texts in ways.items()})
            size = worker.ask("weight bytes", [])
            worker.close()
            means = [
                f"{np.mean(each):.4f}" for each in np.reshape(divergences, (-1, min(options.windows, len(divergences))))
            ]
            return [name, f"{size / 1e6:,.0f}", *means]

        print_table(
            [Path(options.model).name, "MB", *(f"KL on {text.name}" for text in options.texts)],
            map(row, options.weights),
        )


if __name__ == "__main__":
    main()
