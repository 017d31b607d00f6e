"""The shapes of a JSON Lines file, and which of their tokens are taught and scored."""

import json
import math

import pytest
import torch
from support import byte_tokenizer, require_download
from tokenizers.processors import TemplateProcessing
from transformers import AutoTokenizer

from gpt_decoder import Engine
from gpt_decoder.chat.catalog import GRANITE
from gpt_decoder.loading.model_files import DEFAULT_MODEL
from gpt_decoder.training.evaluate import evaluate
from gpt_decoder.training.labels import labelled_tokens
from gpt_decoder.training.records import parse_record

QUESTION, REPLY = {"role": "user", "content": "Ping?"}, {"role": "assistant", "content": "Pong."}
CALL = '{"name": "f", "arguments": {}}'
TAUGHT_CALL = f"<tool_call>\n{CALL}\n</tool_call><|im_end|>"
# As Qwen3's does, it writes the last reply differently from the earlier ones.
THINKING_TEMPLATE = (
    "{% for each in messages %}<|im_start|>{{ each.role }}\n"
    "{% if loop.last and each.role == 'assistant' %}<think>\n\n</think>\n\n{% endif %}{{ each.content }}<|im_end|>\n"
    "{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def taught(tokenizer, line):
    return tokenizer.decode([label for label in labelled_tokens(tokenizer, parse_record(line))[1] if label >= 0])


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ({"messages": [QUESTION, REPLY] * 2}, "Pong.<|im_end|>" * 2),
        ([QUESTION, REPLY | {"tool_calls": None}], "Pong.<|im_end|>"),
        ({"conversations": [{"from": "human", "value": "Ping?"}, {"from": "gpt", "value": "0z"}]}, "0z<|im_end|>"),
        ({"prompt": [QUESTION, REPLY, QUESTION], "completion": [REPLY | {"content": "z0"}]}, "z0<|im_end|>"),
        ({"prompt": "Ping?", "completion": " Pong."}, " Pong."),
        ([QUESTION | {"role": "developer"}, QUESTION, REPLY | {"weight": 0}, QUESTION, REPLY], "Pong.<|im_end|>"),
        (
            [QUESTION, {"role": "assistant", "tool_calls": [{"function": {"name": "f", "arguments": "{}"}}]}],
            TAUGHT_CALL,
        ),
        ([{"from": "human", "value": "Ping?"}, {"from": "function_call", "value": CALL}], TAUGHT_CALL),
    ],
    ids=[
        "messages",
        "a bare list",
        "ShareGPT",
        "a prompt of messages",
        "a prompt of text",
        "a weight",
        "a call",
        "a ShareGPT call",
    ],
)
def test_only_replies_are_taught(tokenizer, line, expected):
    assert taught(tokenizer, line) == expected


def test_a_template_that_rewrites_earlier_turns(tokenizer, monkeypatch):
    monkeypatch.setattr(tokenizer, "chat_template", THINKING_TEMPLATE)
    assert taught(tokenizer, [QUESTION, REPLY] * 3) == "Pong.<|im_end|>" * 3


@pytest.mark.parametrize("name", [DEFAULT_MODEL, GRANITE, "HuggingFaceTB/SmolLM3-3B"])
def test_the_apps_chat_models(name):
    require_download(name)
    tokenizer = AutoTokenizer.from_pretrained(name)
    assert taught(tokenizer, [QUESTION, REPLY] * 2) == f"Pong.{tokenizer.eos_token}" * 2


def write_lines(file, *lines):
    file.write_text("".join(f"{json.dumps(line)}\r\n" for line in lines), encoding="utf-8-sig", newline="")
    return file


@pytest.mark.parametrize("window", [None, 8])
@torch.no_grad()
def test_evaluate_scores_the_assistants_turns(model, tokenizer, tmp_path, window):
    chat = {"messages": [QUESTION, REPLY] * 2}
    result = evaluate(Engine(model, tokenizer), [write_lines(tmp_path / "a.jsonl", chat, chat)], window)
    assert (result.tokens, result.bytes) == (4 * 6, 4 * 5)
    token_ids, labels = (torch.tensor([each]) for each in labelled_tokens(tokenizer, parse_record(chat)))
    assert (result.perplexity == pytest.approx(math.exp(model(token_ids, labels=labels).loss), rel=1e-4)) != bool(
        window
    )


def test_lines_of_text_are_read_as_their_texts(command, engine, tmp_path):
    (tmp_path / "a.txt").write_text("Le chat dort.", encoding="utf-8")
    lines = write_lines(tmp_path / "a.jsonl", *[{"text": "Le chat dort."}] * 40)
    assert evaluate(engine, [lines]).perplexity == pytest.approx(evaluate(engine, [tmp_path / "a.txt"]).perplexity)
    small = ("--hidden-size", 16, "--num-hidden-layers", 1, "--context", 8, "--steps", 1)
    assert "560 tokens" in command("train", lines, "-o", tmp_path / "run", *small)


@pytest.mark.parametrize(
    ("name", "lines", "cause"),
    [
        ("a.jsonl", [{"instruction": "Hi", "output": "Yes"}], "line 1.*It has instruction, output"),
        ("a.jsonl", [[QUESTION, REPLY], {"text": "Hi"}], "line 2.*mixes"),
        ("a.jsonl", [{"messages": [QUESTION]}], "no reply"),
        ("a.jsonl", [{"conversations": [{"from": "human", "value": "a"}, {"from": "gpt"}]}], "text as its content"),
        ("a.json", [[QUESTION, REPLY]], "as a .jsonl file"),
    ],
)
def test_a_line_of_another_shape_is_named(engine, tmp_path, name, lines, cause):
    with pytest.raises(ValueError, match=cause):
        evaluate(engine, [write_lines(tmp_path / name, *lines)])


def test_a_text_is_scored_after_the_models_opening_token(model, tmp_path):
    tokenizer = byte_tokenizer(chat=True)
    tokenizer.bos_token = "<|im_start|>"
    opening = [(tokenizer.bos_token, tokenizer.bos_token_id)]
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing("<|im_start|> $A", special_tokens=opening)
    (tmp_path / "a.txt").write_text("Ping")
    engine = Engine(model, tokenizer)
    result = evaluate(engine, [tmp_path / "a.txt"])
    assert (result.tokens, result.bytes) == (4, 4)
    assert result.nats == pytest.approx(-sum(engine.score([tokenizer.bos_token_id], ["Ping"])[0].logprobs))


def test_chats_under_another_name_are_not_scored_as_text(engine, tmp_path):
    with pytest.raises(ValueError, match="as a .jsonl file"):
        evaluate(engine, [write_lines(tmp_path / "chats", {"messages": [QUESTION, REPLY]})])
