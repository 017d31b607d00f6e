"""A run drawn as a column: its tokens, coloured by probability, and its figures."""

import math
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any

from ...decoding.records import Candidate, Step
from ...engine.run import Run
from ...engine.text import token_labels
from ..charts import token_name
from ..language import joined, number, percent, say
from ..markup import Markup, compact_json, tag, visible

BANDS = (0.5, 0.1, 0.01, 0)  # the lowest probability of each style of token


def band(probability: float) -> int:
    return next(index for index, lowest in enumerate(BANDS) if probability >= lowest)


def shown(label: str) -> str:
    return label.replace("\n", "↵\n") or "◌"


def legend() -> Markup:
    """Each band has its own underline as well as its own colour."""
    names = [say("compare.at_least", share=percent(lowest)) for lowest in BANDS[:-1]]
    names.append(say("compare.below", share=percent(BANDS[-2])))
    samples = [tag("span", name, class_=f"token band-{index}") for index, name in enumerate(names)]
    fork = tag("span", say("compare.leaves_greedy"), class_="token fork")
    return tag("p", say("compare.legend"), *samples, fork, class_="legend")


def outcome(rival: Candidate, step: Step, penalised: Collection[int]) -> str:
    """A key of [inspect] in strings.toml."""
    if rival.token_id == step.token_id:
        return "chosen"
    # The penalty removes nothing, so the record names the greedy choice that came after it.
    if rival.removed_by == "temperature" and rival.token_id in penalised:
        return "repetition_penalty"
    return rival.removed_by or "kept"


@lru_cache(maxsize=2**12)  # each update draws every token again, and the model waits meanwhile
def _token(
    tokenizer: Any, step: Step, index: int, label: str, penalised: frozenset[int], forks: bool, first: bool
) -> Markup:
    probability = math.exp(step.logprob)
    rivals = [
        [
            each.token_id,
            token_name(tokenizer, each.token_id),
            round(math.exp(each.logprob), 5),
            each.probability and round(each.probability, 5),
            outcome(each, step, penalised),
        ]
        for each in step.candidates
    ]
    return tag(
        "span",
        shown(label),
        class_=f"token band-{band(probability)}{' fork' * forks}",
        role="button",
        tabindex=0 if first else -1,  # one stop for each column; the arrow keys move inside it
        aria_label=joined(", ", visible(label), percent(probability, 1)),
        data_position=index,
        data_rivals=compact_json(rivals),
    )


def _facts(figures: dict[str, Any]) -> Markup:
    # The panel knows whether a run that has not ended is still going, and its style shows one of the two.
    unfinished = tag("span", tag("span", "…", class_="if-running"), tag("span", say("app.stopped"), class_="if-over"))
    values = {
        "perplexity": number(figures["perplexity"], 1) if figures["token_ids"] else "–",
        "repetition": percent(figures["repetition"]),
        "distinct": joined(" / ", percent(figures["distinct_1"]), percent(figures["distinct_2"])),
        "ended": say(f"compare.ended_{figures['finish_reason']}") if figures["finish_reason"] else unfinished,
        "speed": say("compare.tokens_per_second", speed=number(figures["tokens_per_second"])),
    }
    return tag("dl", *(part for key in values for part in (tag("dt", say(f"compare.{key}")), tag("dd", values[key]))))


def column(strategy: str, run: Run, figures: dict[str, Any], forced: Sequence[int] = (), choice: int = -1) -> Markup:
    """A branch began with the tokens `forced`, and shows as plain text those up to the visitor's `choice`."""
    token_ids, tokens = figures["token_ids"], []
    seen, has_penalty = set(run.prompt), run.sampling.repetition_penalty > 1
    for index, label in enumerate(token_labels(run.empty_text, token_ids)):
        if index <= choice:
            tokens.append(tag("strong", shown(label)) if index == choice else tag("span", label, class_="earlier"))
        else:
            step, forks = run.steps[index], index == figures["leaves_greedy_at"]
            penalised = frozenset(each.token_id for each in step.candidates if has_penalty and each.token_id in seen)
            tokens.append(_token(run.empty_text.tokenizer, step, index, label, penalised, forks, index == choice + 1))
        seen.add(token_ids[index])
    name = say(f"strategy.{strategy}")
    return tag(
        "section",
        tag("h2", name if choice < 0 else say("strategy.branch", strategy=name)),
        tag("div", *tokens, class_="tokens"),
        _facts(figures),
        class_=f"run run-{strategy}",
        data_run=compact_json({"strategy": strategy, "forced": forced, "tokens": token_ids}),
    )
