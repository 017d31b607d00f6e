"""Where each token looks: at its own text, or, through cross-attention, at the text being translated."""

from dataclasses import dataclass, field
from typing import Any

import torch

from ..causality import CausalityReport, check_causality
from ..display.charts import heat_map
from ..display.language import say, significant
from ..display.markup import Markup, hint, notice, tag, visible
from ..display.notebook import Drawn
from ..engine.engine import Engine
from ..text.prompts import Prompt, TemplateOptions
from ..text.stream import token_text
from .arguments import check_engine
from .reference_model import reference_model

MAP_TOKENS = 32  # more would not be readable


@dataclass(frozen=True)
class AttentionMap(Drawn):
    tokens: list[str]
    weights: torch.Tensor = field(repr=False)  # [layers, heads, queries, keys]
    causality: CausalityReport
    layer: int  # the one that is drawn, from 1
    head: int
    prompt_tokens: int = field(repr=False)  # of which `tokens` are the first

    def draw(self) -> Markup:
        report, names = self.causality, [visible(token) for token in self.tokens]
        found = {"attention": significant(report.future_attention or 0), "change": significant(report.logit_change)}
        verdict = [say("mask.passed" if report else "mask.failed", **found)]
        if report.leak:
            query, key = report.leak
            verdict.append(say("mask.leak", position=query + 1, token=names[query], later=key + 1, other=names[key]))
        layers, heads, *_ = self.weights.shape
        place = {"layer": self.layer, "layers": layers, "head": self.head, "heads": heads}
        caption = say("mask.caption", **place, shown=len(names), count=self.prompt_tokens)
        drawing = heat_map(names, names, self.weights[self.layer - 1, self.head - 1].tolist(), caption, causal=True)
        return tag("div", *map(notice, verdict), hint(say("mask.logits_help")), hint(caption), drawing)


@torch.no_grad()
def attention(
    engine: Engine, prompt: Prompt, layer: int = 1, head: int = 1, *, chat_template_kwargs: TemplateOptions = None
) -> AttentionMap:
    """Every head's attention over the prompt's first 32 tokens. `layer` and `head`, from 1, choose the one to draw."""
    check_engine(engine)
    config, all_ids = engine.config, engine.encode(prompt, chat_template_kwargs)
    for name, value, most in (("layer", layer, config.num_hidden_layers), ("head", head, config.num_attention_heads)):
        if not isinstance(value, int) or not 1 <= value <= most:
            raise ValueError(f"{name} must be a whole number from 1 to {most}, not {value!r}.")
    if len(token_ids := all_ids[:MAP_TOKENS]) < 2:
        raise ValueError("The prompt needs at least two tokens, so that one comes later than another.")
    model = reference_model(engine)
    output = model(
        torch.tensor([token_ids], device=model.device), output_attentions=True, use_cache=False, logits_to_keep=1
    )
    tokens = [token_text(engine.tokenizer, token) for token in token_ids]
    weights = torch.cat(output.attentions).float().cpu()
    return AttentionMap(tokens, weights, check_causality(model, token_ids), layer, head, len(all_ids))


@dataclass(frozen=True)
class CrossAttentionMap(Drawn):
    read: list[str]
    written: list[str]
    weights: list[list[float]] = field(repr=False)  # [written, read]: the last layer's heads, averaged

    def draw(self) -> Markup:
        characters = [{"[EOS]": "∎", "[UNK]": "?"}.get(token, visible(token)) for token in self.read]
        digits = [self.written[0], *(say("dates.weekday") if each[0] == "[" else each for each in self.written[1:])]
        return tag("div", hint(say("dates.map_hint")), heat_map(digits, characters, self.weights, say("dates.map")))


def cross_attention(translator: Any, text: str) -> CrossAttentionMap:
    """Which characters of a written date a DateTranslator's model looked at, for each one that it wrote."""
    if not hasattr(translator, "attention_map"):
        raise ValueError(f"translator must be a DateTranslator, not {type(translator).__name__}.")
    if not isinstance(text, str) or not (found := translator.attention_map(text)):
        raise ValueError("text must be a written date, of 1 to 200 characters.")
    return CrossAttentionMap(*found)
