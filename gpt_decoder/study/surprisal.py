"""How likely a model finds each token of a given text, and what it expected instead."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..chat.live import follow
from ..decoding.records import Step
from ..display.language import Words, joined, number, percent, say
from ..display.markup import Markup, hint, notice, table, tag, visible
from ..display.notebook import Drawn
from ..display.tokens import legend, shown, token, token_name
from ..engine.engine import Engine
from ..text.prompts import encode_prompt
from .arguments import check_engine
from .tokenization import Span, checked_text, count_unknown, spans_of, token_names, unknown_notice

EXPECTED = 3  # tokens recorded at each position
MOST_SURPRISING = 5  # rows that are shown before the whole table is unfolded


def _probability(logprob: float) -> Words:
    """A very small probability is written as odds, since it would be rounded to 0%."""
    if logprob > math.log(0.001):
        return percent(math.exp(logprob), 1)
    return say("surprise.odds", count=number(float(f"{math.exp(min(-logprob, 700)):.2g}")))


def _expected(step: Step) -> list[Words]:
    likeliest = sorted(step.candidates, key=lambda each: -each.logprob)[:EXPECTED]
    return [joined("\u00a0", token_name(each.text, each.token_id), _probability(each.logprob)) for each in likeliest]


def _tooltip(step: Step) -> Words:
    return joined("\n", _probability(step.logprob), say("surprise.expected"), *_expected(step))


@dataclass(frozen=True)
class Surprise(Drawn):
    tokens: list[str]
    token_ids: list[int] = field(repr=False)
    perplexity: float
    steps: tuple[Step, ...] = field(repr=False)  # for each token but the first, which follows nothing
    spans: list[Span] = field(repr=False)
    unknown_tokens: int = field(repr=False)
    context: int = field(repr=False)

    @property
    def logprobs(self) -> list[float]:
        return [step.logprob for step in self.steps]

    @property
    def expected(self) -> list[str]:
        """The likeliest token in the place of each token but the first."""
        return [max(step.candidates, key=lambda each: each.logprob).text for step in self.steps]

    def draw(self) -> Markup:
        # As in a completion, a character that takes several tokens is written with the last of them.
        labels = [label for text, ids in self.spans for label in (*[""] * (len(ids) - 1), text)]
        coloured = [
            token(step, label, title=_tooltip(step)) for step, label in zip(self.steps, labels[1:], strict=True)
        ]
        first = tag("span", shown(labels[0]), class_="earlier")
        positions = range(1, len(self.tokens))
        worst = sorted(positions, key=lambda position: self.steps[position - 1].logprob)[:MOST_SURPRISING]
        windows = hint(say("surprise.windows", context=self.context)) if len(self.steps) > self.context else ""
        return tag(
            "div",
            legend(),
            tag("div", first, *coloured, class_="tokens cut"),
            notice(say("surprise.perplexity", perplexity=number(self.perplexity, 1))),
            unknown_notice(self.unknown_tokens),
            windows,
            hint(say("surprise.most")),
            self._table(worst),
            tag("details", tag("summary", say("surprise.all")), self._table(list(positions))),
        )

    def _table(self, positions: list[int]) -> Markup:
        rows = [
            [
                tag("span", visible(self.tokens[position]), class_="rival"),
                _probability(self.steps[position - 1].logprob),
                tag("span", *(tag("span", each, class_="rival") for each in _expected(self.steps[position - 1]))),
            ]
            for position in positions
        ]
        headings = [say(f"surprise.{key}") for key in ("token", "probability", "expected")]
        return table(headings, rows, say("surprise.title"))


def _windows(count: int, context: int) -> Iterator[tuple[int, int, int]]:
    """Yield (start, first scored, end). Past the first window, each keeps half a context of tokens already scored."""
    scored = 1
    while scored < count:
        start = max(0, scored - max(1, context // 2))
        end = min(count, start + context + 1)  # the last token is scored, but never read
        yield start, scored, end
        scored = end


def measure_surprise(engine: Engine, text: str) -> Iterator[Surprise | None]:
    """Yields None until it has the result."""
    tokenizer, context = engine.tokenizer, engine.config.max_position_embeddings
    ids = encode_prompt(tokenizer, checked_text(text), engine.config.vocab_size)
    if len(ids) < 2:
        raise ValueError("The text needs at least two tokens, since the first follows nothing and has no probability.")
    steps: tuple[Step, ...] = ()
    for start, scored, end in _windows(len(ids), context):
        runs = engine.scoring_runs(ids[start:scored], [ids[scored:end]], None, EXPECTED)
        yield from follow(runs)
        steps += tuple(runs[0].completion().steps)
    perplexity = math.exp(-sum(step.logprob for step in steps) / len(steps))
    names, spans = token_names(tokenizer, ids), spans_of(tokenizer, ids)
    yield Surprise(names, ids, perplexity, steps, spans, count_unknown(tokenizer, ids), context)


def surprise(engine: Engine, text: str) -> Surprise:
    """The probability of each token of a text after those before it, and the text's perplexity."""
    check_engine(engine)
    *_, result = measure_surprise(engine, text)
    assert result is not None
    return result
