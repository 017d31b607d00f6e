"""One strategy's run: its text, its figures, and its drawing as a column of tokens."""

import dataclasses
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from ..decoding import metrics
from ..decoding.records import Step
from ..decoding.sampling import CONSTRAINTS, Sampling
from ..display.language import Words, joined, number, percent, say, significant
from ..display.markup import ONLY_LANGUAGE, Markup, compact_json, tag, visible
from ..display.notebook import Drawn
from ..display.tokens import outcome, shown, token, token_name, token_with_rivals
from ..engine.run import Run

DEFAULTS = Sampling()
# A heading always shows the setting that a strategy is about, and the others where they are not the default.
OWN_SETTINGS = {"beam": ["num_beams"], "temperature": ["temperature"], "top_k": ["top_k"], "top_p": ["top_p"]}
OTHER_SETTINGS = ("repetition_penalty", "no_repeat_ngram_size", "seed", *CONSTRAINTS)


def changed_settings(sampling: Sampling) -> dict[str, Any]:
    """Those that differ from the defaults, and can be written down, which a logits processor cannot."""
    names = [each.name for each in dataclasses.fields(Sampling) if each.init and each.name != "logits_processors"]
    return {name: getattr(sampling, name) for name in names if getattr(sampling, name) != getattr(DEFAULTS, name)}


@dataclass(frozen=True)
class Column(Drawn):
    text: str
    token_ids: list[int] = field(repr=False)
    finish_reason: str | None
    perplexity: float | None
    repetition: float
    distinct_1: float = field(repr=False)
    distinct_2: float = field(repr=False)
    tokens_per_second: float = field(repr=False)
    leaves_greedy_at: int | None
    settings: dict[str, Any] = field(repr=False)
    strategy: str = field(repr=False)
    prompt_ids: list[int] = field(repr=False)
    steps: tuple[Step, ...] = field(repr=False)
    labels: list[str] = field(repr=False)  # what to show for each token

    @classmethod
    def of(cls, strategy: str, run: Run, greedy_ids: Sequence[int] = ()) -> "Column":
        """Return the column so far; the run may be unfinished."""
        done = run.completion()
        pairs = enumerate(zip(done.token_ids, greedy_ids, strict=False))
        return cls(
            text=done.text,
            token_ids=done.token_ids,
            finish_reason=done.finish_reason or None,
            perplexity=metrics.perplexity(done.logprobs) if done.steps else None,
            repetition=metrics.repetition(done.token_ids),
            distinct_1=metrics.distinct(done.token_ids, 1),
            distinct_2=metrics.distinct(done.token_ids, 2),
            tokens_per_second=run.tokens_per_second,
            leaves_greedy_at=next((index for index, (ours, greedy) in pairs if ours != greedy), None),
            settings=changed_settings(run.sampling),
            strategy=strategy,
            prompt_ids=run.prompt,
            steps=done.steps,
            labels=run.labels(done.token_ids),
        )

    def figures(self) -> dict[str, Any]:
        """For the API, and for --json."""
        return {
            name: each for name, each in vars(self).items() if name not in ("strategy", "prompt_ids", "steps", "labels")
        }

    def draw(self, forced: Sequence[int] = (), choice: int = -1) -> Markup:
        """A branch began with the tokens `forced`, and shows as plain text those up to the visitor's `choice`."""
        tokens, seen, has_penalty = [], set(self.prompt_ids), self.settings.get("repetition_penalty", 1) > 1
        for index, (step, label) in enumerate(zip(self.steps, self.labels, strict=True)):
            style = "fork" * (index == self.leaves_greedy_at)
            penalised = frozenset(seen & {each.token_id for each in step.candidates} if has_penalty else ())
            if index <= choice:
                tokens.append(tag("strong", shown(label)) if index == choice else tag("span", label, class_="earlier"))
            elif ONLY_LANGUAGE.get():
                tokens.append(token_with_rivals(step, label, style, penalised))
            else:
                tokens.append(_token_button(step, index, label, penalised, style, index == choice + 1))
            seen.add(step.token_id)
        name = say(f"strategy.{self.strategy}")
        title = name if choice < 0 else say("strategy.branch", strategy=name)
        run = {"strategy": self.strategy, "forced": forced, "tokens": self.token_ids}
        return tag(
            "section",
            tag("h2", title, " ", tag("small", self._settings())),
            tag("div", *tokens, class_="tokens"),
            self._facts(),
            class_=f"run run-{self.strategy}",
            data_run=compact_json(run | {"constrained": any(name in self.settings for name in CONSTRAINTS)}),
        )

    def _settings(self) -> Words:
        parts = [say("compare.always_likeliest")] if self.strategy == "greedy" else []
        for name in OWN_SETTINGS.get(self.strategy, []) + [name for name in OTHER_SETTINGS if name in self.settings]:
            value = self.settings.get(name, getattr(DEFAULTS, name))
            parts.append(say(f"compare.with_{name}", value=significant(value, 10) if name not in CONSTRAINTS else ""))
        return joined(" · ", *parts)

    def _facts(self) -> Markup:
        # The page's panel knows whether a run that has not ended is still going, and shows one of the two.
        going = tag("span", tag("span", "…", class_="if-running"), tag("span", say("app.stopped"), class_="if-over"))
        values = {
            "perplexity": "–" if self.perplexity is None else number(self.perplexity, 1),
            "repetition": percent(self.repetition),
            "distinct": joined(" / ", percent(self.distinct_1), percent(self.distinct_2)),
            "ended": say(f"compare.ended_{self.finish_reason}") if self.finish_reason else going,
            "speed": say("compare.tokens_per_second", speed=number(self.tokens_per_second)),
        }
        return tag(
            "dl", *(part for key in values for part in (tag("dt", say(f"compare.{key}")), tag("dd", values[key])))
        )


@lru_cache(maxsize=2**12)  # each update of the page draws every token again, and the model waits meanwhile
def _token_button(step: Step, index: int, label: str, penalised: frozenset[int], style: str, first: bool) -> Markup:
    rivals = [
        [
            each.token_id,
            token_name(each.text, each.token_id),
            float(f"{math.exp(each.logprob):.4g}"),
            each.probability and float(f"{each.probability:.4g}"),
            outcome(each, step, penalised),
        ]
        for each in step.candidates
    ]
    return token(
        step,
        label,
        style,
        role="button",
        tabindex=0 if first else -1,  # one stop for each column; the arrow keys move inside it
        aria_label=joined(", ", visible(label), percent(math.exp(step.logprob), 1)),
        data_position=index,
        data_rivals=compact_json(rivals),
    )
