"""TRL's trainers run on our model, and its collection of chat templates checks our labels."""

import re
from pathlib import Path

import pytest
import trl
from datasets import Dataset
from peft import LoraConfig
from support import byte_tokenizer, tiny_reference
from tokenizers import AddedToken

from gpt_decoder import GPTDecoderForCausalLM
from gpt_decoder.training.labels import chat_tokens
from gpt_decoder.training.records import Chat


def turn(role, content):
    return [{"role": role, "content": content}]


@pytest.mark.parametrize("lora", [False, True], ids=["whole", "LoRA"])
@pytest.mark.parametrize("kind", ["SFT", "packed SFT", "DPO"])
def test_it_trains_as_llama_does(tmp_path, kind, lora):
    tokenizer, losses = byte_tokenizer(chat=True), []
    tokenizer.eos_token, tokenizer.pad_token = "<|im_end|>", "<|endoftext|>"
    tiny_reference("llama").save_pretrained(tmp_path / "llama")
    GPTDecoderForCausalLM.from_pretrained(tmp_path / "llama").save_pretrained(tmp_path / "ours")
    row = {"prompt": turn("user", "Ping?"), "chosen": turn("assistant", "Pong."), "rejected": turn("assistant", "No")}
    rows = Dataset.from_list([row if kind == "DPO" else {"messages": row["prompt"] + row["chosen"]}] * 8)
    trainer_class, config_class = (trl.DPOTrainer, trl.DPOConfig) if kind == "DPO" else (trl.SFTTrainer, trl.SFTConfig)
    for name in ("ours", "llama"):
        settings = {"max_steps": 4, "learning_rate": 3e-3, "logging_steps": 1, "per_device_train_batch_size": 2}
        settings |= {"packing": True, "max_length": 100} if "packed" in kind else {}
        config = config_class(
            tmp_path / "run", use_cpu=True, bf16=False, report_to="none", save_strategy="no", **settings
        )
        adapters = LoraConfig(task_type="CAUSAL_LM", target_modules="all-linear") if lora else None
        trainer = trainer_class(
            str(tmp_path / name), args=config, train_dataset=rows, processing_class=tokenizer, peft_config=adapters
        )
        trainer.train()
        losses.append([entry["loss"] for entry in trainer.state.log_history if "loss" in entry])
    assert losses[0][-1] < losses[0][0]
    assert losses[0][: 1 if lora else None] == pytest.approx(
        losses[1][: 1 if lora else None], abs=1e-3
    )  # adapters start at random


@pytest.mark.parametrize(
    ("family", "end_of_turn"),
    [
        ("qwen3", "<|im_end|>"),
        ("qwen2_5", "<|im_end|>"),
        ("smollm2", "<|im_end|>"),
        ("llama3", "<|eot_id|>"),
        ("llama3_2", "<|eot_id|>"),
        ("gemma3", "<end_of_turn>"),
        ("phi3", "<|end|>"),
        ("mistral", "</s>"),
    ],
)
def test_labels_are_the_replies_in_each_familys_template(family, end_of_turn):
    tokenizer = byte_tokenizer()
    tokenizer.chat_template = (Path(trl.__file__).parent / "chat_templates" / f"{family}.jinja").read_text("utf-8")
    controls = {"<s>", "</s>", *re.findall(r"<\|\w+\|>|<\w+_of_turn>", tokenizer.chat_template)}
    tokenizer.add_tokens([AddedToken(token, special=True) for token in sorted(controls)], special_tokens=True)
    tokenizer.bos_token, tokenizer.eos_token = "<s>", "</s>"
    messages = turn("user", "One?") + turn("assistant", "Été.") + turn("user", "Two?") + turn("assistant", "B")
    _, labels = chat_tokens(tokenizer, Chat(messages))
    assert tokenizer.decode([label for label in labels if label >= 0]) == f"Été.{end_of_turn}B{end_of_turn}"
