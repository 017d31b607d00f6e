"""Collect a model's replies on code, arithmetic and formulas, for benchmarks/replies.py. It goes on where it stopped.

python benchmarks/collect_replies.py granite.jsonl --count 200
python benchmarks/collect_replies.py smollm3.jsonl --count 30 --model HuggingFaceTB/SmolLM3-3B --weights int4
"""

import argparse
import json
import tomllib
from itertools import cycle, islice
from pathlib import Path

from measuring import GRANITE

from gpt_decoder import Engine, Sampling
from gpt_decoder.chat.catalog import profile
from gpt_decoder.chat.language import with_system_prompt
from gpt_decoder.chat.replies import NO_THINKING

BATCH = 16

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("file", type=Path)
parser.add_argument("--count", type=int, default=200)
parser.add_argument("--model", default=GRANITE)
parser.add_argument("--weights", default="int8")
parser.add_argument("--questions", choices=["fresh", "working"], default="fresh")
parser.add_argument("--tokens", type=int, default=160)
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()

pairs = tomllib.loads(Path(__file__).with_name("reply_questions.toml").read_text(encoding="utf-8"))[options.questions]
questions = list(islice(cycle(each for pair in pairs for each in zip(("en", "fr"), pair, strict=True)), options.count))
engine, known = Engine.from_pretrained(options.model, options.weights), profile(options.model)
options.file.touch()
for start in range(len(options.file.read_bytes().splitlines()), options.count, BATCH):
    runs = []
    for index, (language, question) in enumerate(questions[start : start + BATCH], start):
        messages = with_system_prompt(options.model, [{"role": "user", "content": question}], fallback=language)
        settings = {"temperature": known.temperature, "top_p": known.top_p, "max_new_tokens": options.tokens}
        runs.append((question, engine.encode(messages, NO_THINKING), Sampling(**settings, seed=options.seed + index)))
    asked, prompts, samplings = map(list, zip(*runs, strict=True))
    replies = engine.generate_many(prompts, samplings)
    with options.file.open("a", encoding="utf-8") as lines:
        for question, reply in zip(asked, replies, strict=True):
            print(json.dumps({"question": question, "reply": reply.text}), file=lines)
