import os

import pytest
from support import run_python

PROGRAM = """
import multiprocessing, threading, torch
from gpt_decoder import DateTranslator, Engine, Sampling

torch.set_num_threads(2)
torch.ones(500, 500) @ torch.ones(500, 500)  # starts PyTorch's threads

def threads_in_child(job):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(job).get(timeout=100)

def load_and_count():
    Engine.from_pretrained("french-tiny", "float32", device="cpu").generate("Le soir " * 30, Sampling(max_new_tokens=2))
    return torch.get_num_threads()

assert threads_in_child(torch.get_num_threads) == 2, "The import alone must change nothing."
assert threads_in_child(load_and_count) == 1
dates = DateTranslator.from_pretrained(weights="float32")
engines = [Engine.from_pretrained("french-tiny", weights, device="cpu") for weights in ("float32", "int8")]

def work():
    everyone = [*engines, Engine.from_pretrained("french-tiny", device="cpu")]
    texts = [each.generate("Il était une fois " * 9, Sampling(0, max_new_tokens=5)).text for each in everyone]
    return texts, [result.iso for result in dates.translate_many([f"le 3 mars {year}" for year in range(1900, 2000)])]

def in_child():
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply_async(work).get(timeout=100)

expected = work()
assert in_child() == expected

inside, forked = threading.Barrier(3), threading.Event()

def stay_in_the_step(input_ids, scores):
    inside.wait()
    forked.wait()
    return scores

stuck = Sampling(max_new_tokens=1, logits_processors=[stay_in_the_step])
for engine in engines:
    threading.Thread(target=engine.generate, args=("Le soir", stuck), daemon=True).start()
inside.wait()
assert in_child() == expected
forked.set()
assert work() == expected
print("done")
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork here")
@pytest.mark.slow
def test_a_forked_child_can_use_and_load_engines():
    assert run_python("-c", PROGRAM) == "done\n"
