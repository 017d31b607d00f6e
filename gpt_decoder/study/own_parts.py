"""Running french-tiny with a student's own parts in it, beside the text that it writes with ours."""

import copy
import math
import os
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

import torch
from torch import Tensor

from ..decoding.sampling import Sampling
from ..display.language import Words, joined, number, say, significant
from ..display.markup import Markup, hint, tag
from ..display.notebook import Drawn, in_chosen_language
from ..engine.engine import Engine
from ..loading.model_files import ModelFiles
from ..text.stream import decode
from .checks.failures import explained, is_missing, written_result
from .checks.generation import Rereading
from .checks.generation import generate as our_generate
from .checks.learning import training_step
from .checks.verdict import Verdict
from .plain_decoder import Parts, PlainDecoder
from .quiet import without_progress_bars

PROMPT, NEW_TOKENS = "Le lendemain matin, le vieux docteur", 30
LESSON = PROMPT + " ouvrit son ordinateur et entraîna un petit modèle de langue, qui lui répondit poliment."
STEPS, LEARNING_RATE = 12, 3e-4
TOLERANCE = 2e-3  # for logits and losses, which two right programs round differently


@dataclass(frozen=True, repr=False)
class Trial(Drawn):
    """It is true if the student's model writes our text, from the same logits."""

    prompt: str
    text: str
    our_text: str
    passed: bool
    conclusion: Words
    losses: list[float] = field(default_factory=list)  # at each step, if it was trained
    our_losses: list[float] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.passed

    def _headline(self) -> Words:
        return joined(" ", "✅" if self else "❌", self.conclusion)

    def __repr__(self) -> str:
        return f"{in_chosen_language(self._headline())}\n{self.prompt}{self.text}"

    def draw(self) -> Markup:
        def column(name: str, text: str, losses: list[float]) -> Markup:
            shared = len(os.path.commonprefix([self.text, self.our_text]))
            pieces = tag("span", self.prompt, class_="earlier"), text[:shared], tag("strong", text[shared:])
            written = tag("p", *pieces, class_="tokens", lang="fr")
            change = hint(say("parts.loss", first=number(losses[0], 2), last=number(losses[-1], 2))) if losses else ""
            return tag("section", tag("h2", say(f"parts.{name}")), written, change, class_="run")

        columns = column("yours", self.text, self.losses), column("ours", self.our_text, self.our_losses)
        return tag(
            "div",
            tag("p", tag("strong", self._headline())),
            hint(say("parts.trained", steps=STEPS, sentence=LESSON)) if self.losses else "",
            tag("div", *columns, class_="halves"),
            class_=f"checked {'right' if self else 'wrong'}",
        )


@cache
@without_progress_bars()
def _french_tiny() -> tuple[Any, Any]:
    files = ModelFiles("french-tiny")
    return files.model(dtype=torch.float32).eval(), files.tokenizer()


@torch.enable_grad()
def _train(model: Any, step: Callable[..., Any], token_ids: list[int]) -> list[float]:
    optimizer = torch.optim.AdamW(model.parameters(), LEARNING_RATE)
    losses = (written_result(step(model, optimizer, torch.tensor([token_ids]))) for _ in range(STEPS))
    return [float(torch.as_tensor(loss).detach()) for loss in losses]


def _logits(model: Any, prompt: list[int], reply: list[int]) -> Tensor:
    """As in generation, the prompt is read whole and the rest one token at a time."""
    layers = model.new_cache()
    chunks = [prompt, *([token] for token in reply[:3])]
    return torch.cat([model(torch.tensor([chunk]), layers) for chunk in chunks], dim=1)


def _conclusion(ids: list[int], our_ids: list[int], change: float, same_losses: bool) -> tuple[bool, Words]:
    if ids != our_ids:
        shared = next((index for index, (a, b) in enumerate(zip(ids, our_ids, strict=False)) if a != b), None)
        return False, say("parts.differs", position=1 + (min(len(ids), len(our_ids)) if shared is None else shared))
    if not same_losses:
        return False, say("parts.losses_differ")
    return (True, say("parts.same")) if change < TOLERANCE else (False, say("parts.lucky", change=significant(change)))


@torch.no_grad()
def run_with(
    prompt: str = PROMPT,
    *,
    step: Callable[..., Any] | None = None,
    generate: Callable[..., Any] = our_generate,
    model: Any = None,
    **parts: Callable[..., Any],
) -> Trial | Verdict:
    """Write with french-tiny, greedily, with these parts in place of ours. If they cannot run, a Verdict says why.

    The parts are attention, split, share, merge, cache, block, step and generate, each as its check describes it.
    With `step`, the model is first trained on one sentence. `model` is a whole decoder, as in check_generation.
    """
    known = [each.name for each in fields(Parts)]
    if unknown := parts.keys() - set(known):
        raise ValueError(f"There is no part named {min(unknown)}. The parts are {', '.join(known)}, step and generate.")
    if model is not None and parts:
        raise ValueError(f"model is a whole decoder, so {min(parts)} would not be used. Give one or the other.")
    ours, tokenizer = _french_tiny()
    ours, weights = copy.deepcopy(ours), copy.deepcopy(ours)  # training, or a student's code, may change them
    lesson = tokenizer.encode(LESSON)
    our_losses = _train(PlainDecoder(ours, Parts()), training_step, lesson) if step else []
    engine = Engine(ours, tokenizer)
    prompt_ids = engine.encode(prompt)
    count = min(NEW_TOKENS, ours.config.max_position_embeddings - len(prompt_ids))
    our_ids = engine.generate(prompt_ids, Sampling(temperature=0, max_new_tokens=count)).token_ids
    try:
        theirs: Any = PlainDecoder(weights, Parts(**parts)) if model is None else copy.deepcopy(model)
        losses = _train(theirs, step, lesson) if step else []
        if "attention" in parts and "cache" not in parts:  # that exercise has as many queries as keys
            theirs = Rereading(theirs)
        logits = _logits(theirs, prompt_ids, our_ids[:-1])
        change = float((logits - ours(torch.tensor([prompt_ids + our_ids[:-1][:3]])).logits).abs().max())
        ids = [
            int(token) for token in written_result(generate(theirs, list(prompt_ids), count, tokenizer.eos_token_id))
        ]
        text = decode(tokenizer, ids)
    except Exception as error:
        return Verdict("parts", "missing" if is_missing(error) else "raised", explanation=explained(error))
    same_losses = all(math.isclose(a, b, abs_tol=TOLERANCE) for a, b in zip(losses, our_losses, strict=True))
    # Adam magnifies rounding, so after training the losses are compared instead of the logits.
    passed, conclusion = _conclusion(ids, our_ids, 0 if step else change, same_losses)
    return Trial(prompt, text, decode(tokenizer, our_ids), passed, conclusion, losses, our_losses)
