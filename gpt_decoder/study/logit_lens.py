"""The logit lens: what the model would predict if it stopped after each layer.

Each layer's output goes through the final norm and the output head, as the last layer's does.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import torch
from torch import Tensor

from ..backends.torch_backend import TorchBackend
from ..display.language import joined, percent, say
from ..display.markup import Markup, hint, scrolling, tag, visible
from ..display.notebook import Drawn
from ..display.tokens import token_name
from ..engine.engine import Engine
from ..text.prompts import encode_prompt
from ..text.stream import token_text
from .arguments import check_engine
from .reference_model import reference_model
from .tokenization import checked_text, token_names

GRID_TOKENS = 32  # more would not be readable
LOGITS_AT_ONCE = 2**24  # 64 MB. The logits of every layer of a large model would take ten times that.


@dataclass(frozen=True)
class LayerPredictions(Drawn):
    """Each grid is [1 + layers][positions]. Row 0 is the embeddings, and the last row is the model's prediction."""

    tokens: list[str]
    predictions: list[list[str]] = field(repr=False)
    predicted_ids: list[list[int]] = field(repr=False)
    probabilities: list[list[float]] = field(repr=False)
    text_tokens: int = field(repr=False)  # of which `tokens` are the first
    quantised: bool = field(repr=False)  # the engine's own weights are, and so they are not the ones used here

    def draw(self) -> Markup:
        last = len(self.predictions) - 1
        names = [say("layers.embedding"), *map(str, range(1, last)), say("layers.last", layer=last)]
        head = tag(
            "tr",
            tag("th", say("mask.layer"), scope="col"),
            *(tag("th", visible(token), scope="col") for token in self.tokens),
        )
        body = [
            tag("tr", tag("th", name, scope="row"), *(self._cell(row, column) for column in range(len(self.tokens))))
            for row, name in enumerate(names)
        ]
        grid = tag("table", tag("thead", head), tag("tbody", *body), class_="lens")
        notes = [say("layers.caption")]
        if self.text_tokens > len(self.tokens):
            notes.append(say("layers.first", shown=len(self.tokens), count=self.text_tokens))
        if self.quantised:
            notes.append(say("layers.quantised"))
        return tag("div", hint(joined(" ", *notes)), scrolling(grid, say("layers.title")))

    def _cell(self, row: int, column: int) -> Markup:
        token_id, probability = self.predicted_ids[row][column], self.probabilities[row][column]
        return tag(
            "td",
            token_name(self.predictions[row][column], token_id),
            tag("small", percent(probability)),
            class_="final" if token_id == self.predicted_ids[-1][column] else None,
            style=f"--weight:{probability:.0%}",
        )


def _best(logits: Tensor) -> tuple[Tensor, Tensor]:
    """The likeliest token of each row, and its probability."""
    highest, token_ids = logits.float().max(dim=-1)
    return token_ids, (highest - logits.float().logsumexp(dim=-1)).exp()


@torch.no_grad()
def read_layers(engine: Engine, text: str) -> Iterator[float | LayerPredictions]:
    """Yields the share of the layers that is done, and at last the result."""
    config = engine.config
    all_ids = encode_prompt(engine.tokenizer, checked_text(text), config.vocab_size)
    token_ids = all_ids[: min(GRID_TOKENS, config.max_position_embeddings)]
    model = reference_model(engine)
    output = model(torch.tensor([token_ids], device=model.device), output_hidden_states=True, use_cache=False)
    # The last hidden state has already been through the norm, and the model's own logits stand for it.
    chunks = torch.cat(output.hidden_states[:-1]).flatten(0, 1).split(max(1, LOGITS_AT_ONCE // config.vocab_size))
    found = []
    for done, hidden in enumerate(chunks):
        yield done / len(chunks)
        found.append(_best(model.lm_head(model.get_decoder().norm(hidden[None]))[0] / config.logits_scaling))
    found.append(_best(output.logits[0]))
    predicted_ids, probabilities = (
        torch.cat(part).view(-1, len(token_ids)).tolist() for part in zip(*found, strict=True)
    )
    yield LayerPredictions(
        tokens=token_names(engine.tokenizer, all_ids)[: len(token_ids)],
        predictions=[[token_text(engine.tokenizer, token_id) for token_id in row] for row in predicted_ids],
        predicted_ids=predicted_ids,
        probabilities=probabilities,
        text_tokens=len(all_ids),
        quantised=not isinstance(engine.backend, TorchBackend),
    )


def layers(engine: Engine, text: str) -> LayerPredictions:
    """What each layer would predict after each of the text's first 32 tokens."""
    check_engine(engine)
    *_, result = read_layers(engine, text)
    assert isinstance(result, LayerPredictions)
    return result
