"""How long study.train takes with its defaults, with the import of Trainer, on the text file that is named."""

import sys
import tempfile
import time
from pathlib import Path

from measuring import machine

from gpt_decoder import study

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        clock, processor = time.perf_counter(), time.process_time()
        run = study.train(Path(sys.argv[1]), folder=Path(scratch, "run"))
        seconds, used = time.perf_counter() - clock, time.process_time() - processor
    print(f"{machine()}: {seconds:.0f} s, and {used:.0f} s of CPU time.")
    print(f"The held-out loss went from {run.validation_losses[1]:.2f} to {run.validation_losses[run.steps]:.2f}.")
