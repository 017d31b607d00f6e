"""How long the command takes to start, and the memory that loading takes. Each start is a new process."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from huggingface_hub import constants
from measuring import GRANITE, SMOLLM2, SMOLLM3, in_turns, machine, print_table, ratio, seconds_of, spread

from gpt_decoder.kernels.compiling import cache_folder

LOAD = """
import json, re, sys, time, gpt_decoder, gpt_decoder.backends.kernel_backend
def peak():
    return 1024 * int(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
imports, start = peak(), time.perf_counter()
engine = gpt_decoder.Engine.from_pretrained(*sys.argv[1:])
engine.generate("Bonjour", gpt_decoder.Sampling(max_new_tokens=1))
print(json.dumps([imports, peak(), engine.backend.decoder.nbytes, time.perf_counter() - start]))
"""


def first_load(model: str, weights: str) -> list[str]:
    """With the kernels compiled, and no packed weights. Those that it makes are then kept."""
    with tempfile.TemporaryDirectory(dir=cache_folder()) as home:
        (cache := Path(home, "gpt-decoder")).mkdir()
        for kernel in cache_folder().glob("*.kernel"):
            (cache / kernel.name).hardlink_to(kernel)
        printed = subprocess.check_output(
            [sys.executable, "-c", LOAD, model, weights],
            env=os.environ | {"XDG_CACHE_HOME": home, "HF_HOME": constants.HF_HOME},
        )
        for packed in cache.glob("*.weights"):
            packed.replace(cache_folder() / packed.name)
    imports, peak, packed_bytes, seconds = json.loads(printed)
    sizes = (f"{size / 1e6:,.0f}" for size in (packed_bytes, imports, peak))
    return [f"{Path(model).name}, {weights}", f"{seconds:.0f}", *sizes, f"{(peak - imports) / packed_bytes:.2f}"]


def compared(title: str, command: list[str], baseline: list[str]) -> list[str]:
    def timer(arguments: list[str]) -> object:
        return lambda: seconds_of(lambda: subprocess.run(arguments, check=True, capture_output=True))

    ours, other = in_turns({"ours": timer(command), "other": timer(baseline)}, rounds=3).values()
    return [title, spread(ours, 2), spread(other, 2), f"{ratio(ours, other):.2f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=("memory", "time"), default=["memory", "time"])
    parts, program = parser.parse_args().parts, str(Path(sys.executable).with_name("gpt-decoder"))
    first_token = [program, "generate", "Bonjour", "--max-new-tokens", "1", "--model"]
    import_torch = [sys.executable, "-c", "import torch"]
    print(machine())
    if not any(cache_folder().glob("*.kernel")):
        subprocess.run([*first_token, SMOLLM2], check=True, capture_output=True)
    if "memory" in parts:
        print_table(
            [
                "First load",
                "Seconds",
                "Packed weights (MB)",
                "Imports (MB)",
                "Peak (MB)",
                "Peak less imports, over the weights",
            ],
            (first_load(SMOLLM3, weights) for weights in ("int4", "int8")),
        )
    if "time" in parts:
        print_table(
            ["Seconds", "Measured", "Baseline", "Ratio"],
            [
                compared("`--help`, over `import torch`", [program, "--help"], import_torch),
                compared("A first token from Granite, over `import torch`", [*first_token, GRANITE], import_torch),
                compared("One date, over `import torch`", [program, "dates", "3 mars 2021"], import_torch),
                compared(
                    "A second start to the first token: SmolLM3, over SmolLM2-135M",
                    [*first_token, SMOLLM3],
                    [*first_token, SMOLLM2],
                ),
            ],
        )
