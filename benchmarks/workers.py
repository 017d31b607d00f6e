"""Each engine in a process of its own, which is given work a line of JSON at a time. Run install_peers.sh first."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from peers import PEERS

from gpt_decoder.kernels.compiling import instruction_paths
from gpt_decoder.kernels.team import thread_count

US, OUR_INT4, REFERENCE = "gpt-decoder", "gpt-decoder, int4", "transformers, float32"
EARLIER, IK = "gpt-decoder, earlier", "ik_llama.cpp"
# For each slower instruction path of this CPU, the environment that makes us take it.
OTHER_PATHS = {f"{US}, {path}": settings for path, settings in list(instruction_paths().items())[1:]}
IK_SETTINGS = [  # Run-time repacking, flash attention, one matrix for QKV, and a cache of RoPE's rotations.
    {"flags": f"-rtr {repack} -fa {flash} -mqkv {extras} -rcache {extras}"}
    for repack, extras in ((1, 1), (1, 0), (0, 0))
    for flash in (1, 0)
]
# Each engine's class in the worker, and the settings to try.
ENGINES: dict[str, tuple[str, list[dict[str, Any]]]] = {
    US: ("Ours", [{"weights": "int8", "draft": "off"}]),
    OUR_INT4: ("Ours", [{"weights": "int4", "draft": "off"}]),
    EARLIER: ("Ours", [{"weights": "int8", "draft": "off"}]),  # EARLIER_CHECKOUT names its folder.
    **{name: ("Ours", [{"weights": "int8", "draft": "off"}]) for name in OTHER_PATHS},
    REFERENCE: ("Transformers", [{}]),
    "llama.cpp": ("LlamaCpp", [{"flash_attention": False}, {"flash_attention": True}]),
    "llama.cpp, Q4_K_M": ("LlamaCpp", [{"flash_attention": each, "kind": "q4_k_m"} for each in (False, True)]),
    IK: ("IkLlamaCpp", [each | {"kind": "q8_0"} for each in IK_SETTINGS]),
    f"{IK}, IQ4_XS": ("IkLlamaCpp", [each | {"kind": "iq4_xs"} for each in IK_SETTINGS]),
    f"{IK}, Q4_K_M": ("IkLlamaCpp", [each | {"kind": "q4_k_m"} for each in IK_SETTINGS]),
    "CTranslate2": ("CTranslate2", [{"packed_mkl": False}, {"packed_mkl": True}]),
    "ONNX Runtime GenAI": ("OnnxRuntime", [{}]),
    "OpenVINO GenAI": ("OpenVino", [{"paged_attention": False}, {"paged_attention": True}]),
}
NO_TELEMETRY = {"CI": "true", "ORT_DISABLE_TELEMETRY": "1", "DO_NOT_TRACK": "1", "HF_HUB_OFFLINE": "1"}


class Worker:
    def __init__(self, name: str, settings: dict[str, Any], model: str, source: Path) -> None:
        kind, folder = ENGINES[name][0], PEERS / "models" / Path(model).name
        python = sys.executable if kind in ("Ours", "Transformers") else PEERS / "engines/bin/python"
        arguments = json.dumps([kind, str(source), str(folder), thread_count(), settings])
        variant = {"PYTHONPATH": os.environ["EARLIER_CHECKOUT"]} if name == EARLIER else OTHER_PATHS.get(name, {})
        self.settings = settings
        PEERS.mkdir(exist_ok=True)
        with (PEERS / "workers.log").open("a") as log:
            self.process: Any = subprocess.Popen(
                [python, Path(__file__).with_name("speed_worker.py"), arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                env=os.environ | NO_TELEMETRY | variant,
                text=True,
                bufsize=1,
            )

    def ask(self, work: str, prompts: list[list[int]], **more: Any) -> Any:
        print(json.dumps({"work": work, "prompts": prompts, **more}), file=self.process.stdin)
        if not (answer := self.process.stdout.readline()):
            raise BrokenPipeError(f"A worker failed at '{work}': see {PEERS / 'workers.log'}.")
        return json.loads(answer)

    def close(self) -> None:
        self.process.communicate()


def start_workers(model: str, source: Path, names: list[str]) -> Iterator[tuple[str, list[Worker]]]:
    for name in names:
        workers = []
        for settings in ENGINES[name][1]:
            worker = Worker(name, settings, model, source)
            try:
                worker.ask("stream", [[11, 12, 13, 14]], count=8)  # converts, loads and warms up
                workers.append(worker)
            except BrokenPipeError:
                print(f"{name} {settings or ''} does not run this model: see {PEERS / 'workers.log'}.")
        if workers:
            yield name, workers
