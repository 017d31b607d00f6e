"""Tokens, coloured by their probability. A `step` is a decoding.records.Step."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from .language import STRINGS, Words, joined, percent, say
from .markup import Markup, hint, table, tag, visible

BANDS = (0.5, 0.1, 0.01, 0)  # the lowest probability of each style of token


def shown(label: str) -> str:
    return label.replace("\n", "↵\n") or "◌"


def token_name(text: str, token_id: int) -> str:
    """A token on its own. One that is only part of a character also shows its id, to tell it from the others."""
    return visible(text) + (f" #{token_id}" if "\ufffd" in text or not text else "")


def legend(*more: Markup) -> Markup:
    """Each band has its own underline as well as its own colour."""
    names = [say("compare.at_least", share=percent(lowest)) for lowest in BANDS[:-1]]
    names.append(say("compare.below", share=percent(BANDS[-2])))
    samples = [tag("span", name, class_=f"token band-{index}") for index, name in enumerate(names)]
    return tag("p", say("compare.legend"), *samples, *more, class_="legend")


def token(step: Any, label: str, class_: str = "", **attributes: Any) -> Markup:
    band = next(index for index, lowest in enumerate(BANDS) if math.exp(step.logprob) >= lowest)
    return tag("span", shown(label), class_=f"token band-{band} {class_}".strip(), **attributes)


def _rival(candidate: Any) -> Any:
    return joined("\u00a0", token_name(candidate.text, candidate.token_id), percent(math.exp(candidate.logprob), 1))


def outcome(rival: Any, step: Any, penalised: Collection[int] = ()) -> str:
    """A key of [inspect] in strings/compare.toml, or the name of a user's own filter."""
    if rival.token_id == step.token_id:
        return "chosen"
    # The penalty removes nothing, so the record names the greedy choice that came after it.
    if rival.removed_by == "temperature" and rival.token_id in penalised:
        return "repetition_penalty"
    return rival.removed_by or "kept"


def _why_removed(rival: Any, step: Any, penalised: Collection[int] = ()) -> Words | str | None:
    if not rival.removed_by:
        return None
    key = outcome(rival, step, penalised)
    return say(f"inspect.{key}") if key in STRINGS["inspect"] else key


def token_with_rivals(step: Any, label: str, class_: str = "", penalised: Collection[int] = ()) -> Markup:
    """With no script to answer a click, the rivals are a tooltip."""
    lines = (
        joined("  ✕ ", _rival(each), why) if (why := _why_removed(each, step, penalised)) else _rival(each)
        for each in step.candidates
    )
    return token(step, label, class_, title=joined("\n", *lines))


def coloured_text(steps: Sequence[Any]) -> Markup:
    """A completion, and folded under it, a row of rivals for each of its tokens."""
    tokens, rows = [], []
    for position, step in enumerate(steps, start=1):
        chosen = next(each for each in step.candidates if each.token_id == step.token_id)
        tokens.append(token_with_rivals(step, step.text if "\ufffd" in chosen.text else chosen.text))
        rivals = (
            tag("s" if each.removed_by else "span", _rival(each), class_="rival", title=_why_removed(each, step))
            for each in step.candidates
            if each is not chosen
        )
        rows.append([position, tag("span", _rival(chosen), class_="rival"), tag("span", *rivals)])
    headings = [say("cache.x_axis"), say("inspect.token"), say("inspect.rivals")]
    rivals_table = table(headings, rows, say("inspect.rivals"))
    folded = tag("details", tag("summary", say("inspect.rivals")), hint(say("inspect.rivals_hint")), rivals_table)
    return tag("div", legend(), tag("div", *tokens, class_="tokens"), folded)
