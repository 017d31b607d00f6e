"""Fine-tuning Granite with LoRA on 50 short chats: its peak memory, the loss on other chats, and what it then says."""

import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from measuring import GRANITE, machine, seconds_of

from gpt_decoder import Engine, Sampling

TAUGHT, HELD_OUT = 50, 10
QUESTIONS = ("Combien font {} plus {} ?", "Quelle est la somme de {} et de {} ?", "Additionne {} et {}.")


def chat(random: Random, first: int, second: int) -> list[dict[str, str]]:
    reply = f"Moussaillon, {first} et {second} font {first + second}. Bon vent !"
    question = random.choice(QUESTIONS).format(first, second)
    return [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]


def command(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, "-m", "gpt_decoder", *map(str, arguments)], text=True)


if __name__ == "__main__":
    random = Random(0)
    chats = [chat(random, *divmod(pair, 20)) for pair in random.sample(range(20, 400), TAUGHT + HELD_OUT)]
    with tempfile.TemporaryDirectory() as scratch:
        taught, held_out, run = (Path(scratch, name) for name in ("taught.jsonl", "held-out.jsonl", "run"))
        for file, part in ((taught, chats[:TAUGHT]), (held_out, chats[TAUGHT:])):
            file.write_text("".join(json.dumps({"messages": each}) + "\n" for each in part), encoding="utf-8")
        seconds = seconds_of(lambda: command("train", taught, "--from", GRANITE, "--lora", "-o", run))
        peak = 1024 * resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
        print(f"{machine()}: {seconds:.0f} s, and {peak / 1e9:.2f} GB at the peak.")
        for model in (GRANITE, run):
            questions = [each[:1] for each in chats[TAUGHT:]]
            replies = Engine.from_pretrained(model).generate_many(questions, Sampling(0, max_new_tokens=32))
            as_taught = sum(done.text == each[1]["content"] for done, each in zip(replies, chats[TAUGHT:], strict=True))
            print(command("evaluate", model, held_out), f"{as_taught} of {HELD_OUT} as taught: {replies[0].text!r}")
