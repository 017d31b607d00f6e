"""A run drawn as a column: its tokens, coloured by probability, and its figures."""

import json
import math
from functools import lru_cache
from typing import Any

from ..decoding.records import Step
from ..engine.run import Run
from ..engine.text import TextStream, token_labels
from .language import Voice
from .markup import Markup, tag, visible

BANDS = (0.5, 0.1, 0.01, 0)  # the lowest probability of each style of token
REMOVERS = ("temperature", "top_k", "top_p", "min_p", "no_repeat_ngram_size")


def band(probability: float) -> int:
    return next(index for index, lowest in enumerate(BANDS) if probability >= lowest)


@lru_cache(maxsize=2**15)
def token_name(tokenizer: Any, token_id: int) -> str:
    """A token on its own. One that is only part of a character also shows its id, to tell it from the others."""
    text = tokenizer.decode([token_id], clean_up_tokenization_spaces=False)
    return visible(text) + (f" #{token_id}" if "\ufffd" in text or not text else "")


def legend(say: Voice) -> Markup:
    """Each band has its own underline as well as its own colour."""
    names = [say("compare.at_least", share=say.percent(lowest)) for lowest in BANDS[:-1]] + [
        say("compare.below", share=say.percent(BANDS[-2]))
    ]
    samples = [tag("span", name, class_=f"token band-{index}") for index, name in enumerate(names)]
    return tag(
        "p",
        tag("span", say("compare.legend")),
        *samples,
        tag("span", say("compare.leaves_greedy"), class_="token fork"),
        class_="legend",
    )


def _token(step: Step, label: str, index: int, forks: bool, tokenizer: Any, say: Voice) -> Markup:
    probability = math.exp(step.logprob)
    rivals = [
        [
            each.token_id,
            token_name(tokenizer, each.token_id),
            round(math.exp(each.logprob), 5),
            each.probability and round(each.probability, 5),
            each.removed_by,
        ]
        for each in step.candidates
    ]
    return tag(
        "span",
        label.replace("\n", "↵\n") or "◌",
        class_=f"token band-{band(probability)}{' fork' * forks}",
        role="button",
        tabindex=-1 if index else 0,  # one stop for each column; the arrow keys move inside it
        aria_label=f"{visible(label)}, {say.percent(probability, 1)}",
        data_id=step.token_id,
        data_rivals=json.dumps(rivals, separators=(",", ":")),
    )


def column(name: str, run: Run, figures: dict[str, Any], origin: dict[str, Any], say: Voice) -> Markup:
    """`origin` is what the page sends back to continue from a rival: the model, the prompt, any tokens before these."""
    tokenizer, before, token_ids = run.empty_text.tokenizer, origin["token_ids"], figures["token_ids"]
    start = TextStream(tokenizer, run.prompt[: -len(before)], ()) if before else run.empty_text
    labels = token_labels(start, before + token_ids)
    lead = (
        [
            tag("span", "".join(labels[: len(before) - 1]), class_="earlier"),
            tag("strong", labels[len(before) - 1].replace("\n", "↵\n") or "◌"),
        ]
        if before
        else []
    )
    steps = zip(run.steps, labels[len(before) :], strict=False)
    tokens = [
        _token(step, label, index, index == figures["leaves_greedy_at"], tokenizer, say)
        for index, (step, label) in enumerate(steps)
    ]
    values = {
        "perplexity": say.number(figures["perplexity"], 1) if token_ids else "…",
        "repetition": say.percent(figures["repetition"]),
        "distinct": f"{say.percent(figures['distinct_1'])} / {say.percent(figures['distinct_2'])}",
        "ended": say(f"compare.ended_{figures['finish_reason']}") if figures["finish_reason"] else "…",
        "speed": say("compare.tokens_per_second", speed=say.number(figures["tokens_per_second"])),
    }
    facts = [part for key, value in values.items() for part in (tag("dt", say(f"compare.{key}")), tag("dd", value))]
    return tag(
        "section",
        tag("h2", say(f"strategy.{name}")),
        tag("div", *lead, *tokens, class_="tokens"),
        tag("dl", *facts),
        class_=f"run run-{name}",
        data_origin=json.dumps(origin | {"settings": figures["settings"]}),
    )


def inspector(say: Voice) -> Markup:
    """The empty table that static/tokens.js fills when a token is chosen."""
    headings = [tag("th", say(f"inspect.{name}"), scope="col") for name in ("rival", "before", "after", "verdict")]
    words = {name: say(f"inspect.{name}") for name in ("chosen", "kept", "continue_from", *REMOVERS)} | {
        "language": say.language
    }
    rivals = tag("table", tag("thead", tag("tr", *headings)), tag("tbody"), class_="plain", hidden="")
    return tag(
        "div",
        tag("h2", say("inspect.title")),
        tag("p", say("inspect.hint"), class_="hint"),
        rivals,
        class_="inspector",
        data_words=json.dumps(words),
    )
