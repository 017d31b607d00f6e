"""Forgetting the causal mask: two tiny models, alike in all else, learn the same sentences side by side."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from torch.nn import functional
from transformers import PreTrainedTokenizerFast

from ..decoding.sampling import Sampling
from ..display.charts import line_chart
from ..display.language import number, say
from ..display.markup import Markup, hint, table, tag
from ..display.notebook import Drawn
from ..engine.engine import Engine
from ..model.causal_lm import GPTDecoderForCausalLM
from ..model.config import GPTDecoderConfig
from .attention_map import AttentionMap, attention

# A sentence takes one word of each line, at random. So no text is seen twice, and we know the best honest loss.
GRAMMAR = [
    line.split()
    for line in (
        "le un ce mon ton notre",
        "chat chien renard lapin marin boulanger facteur poète voisin géant pirate jardinier",
        "gourmand timide curieux fatigué joyeux pressé distrait malin",
        "regarde cherche dessine attrape oublie cache admire emporte répare achète",
        "la une cette sa votre",
        "lune pomme lettre valise lampe guitare fleur carte tarte chaise",
        "demain souvent parfois encore dehors ici",
        ".",
    )
]
WORDS = list(chain(*GRAMMAR))
BEST_HONEST_LOSS = sum(math.log(len(words)) for words in GRAMMAR) / len(GRAMMAR)
SENTENCES, BATCH_SIZE, STEPS, LEARNING_RATE = 3, 32, 150, 3e-3
SHOWN, OPENING = "le chat curieux regarde la lune dehors . un marin", "le chat"


@dataclass(frozen=True)
class TrainedModel:
    losses: list[float] = field(repr=False)  # at each step of training
    training_loss: float  # the mean of the last ten
    past_only_loss: float  # on new sentences, each word predicted before the later ones exist
    text: str  # what it writes
    attention: AttentionMap = field(repr=False)
    model: Any = field(repr=False)
    engine: Engine = field(repr=False)


@dataclass(frozen=True)
class MaskExperiment(Drawn):
    masked: TrainedModel
    unmasked: TrainedModel
    best_honest_loss: float = BEST_HONEST_LOSS

    def draw(self) -> Markup:
        both = {"masked": self.masked, "unmasked": self.unmasked}
        lines = [(say(f"forget.{name}"), list(enumerate(each.losses, start=1))) for name, each in both.items()]
        lines.append((say("forget.best"), [(step, self.best_honest_loss) for step in (1, len(self.masked.losses))]))
        rows = [
            [say(f"forget.{name}"), number(each.training_loss, 3), number(each.past_only_loss, 3)]
            for name, each in both.items()
        ]
        headings = [say("app.model"), say("forget.training_loss"), say("forget.past_only_loss")]
        halves = (
            tag(
                "section",
                tag("h2", say(f"forget.{name}")),
                tag("p", say("forget.writes"), " ", tag("q", each.text, lang="fr")),
                each.attention.draw(),
                class_="run",
            )
            for name, each in both.items()
        )
        return tag(
            "div",
            line_chart(lines, say("forget.step"), say("forget.loss")),
            hint(say("forget.nats_help")),
            table(headings, rows, say("forget.title")),
            hint(say("forget.moral")),
            tag("div", *halves, class_="halves"),
        )


def _sentences(rows: int, generator: torch.Generator) -> torch.Tensor:
    """Token ids: [rows, SENTENCES sentences and one more word]."""
    slots = GRAMMAR * SENTENCES + GRAMMAR[:1]
    columns = [WORDS.index(words[0]) + torch.randint(len(words), (rows,), generator=generator) for words in slots]
    return torch.stack(columns, dim=1)


def _new_model(seed: int, is_causal: bool) -> Any:
    """One layer and one head, so that a single map shows all that the model looks at."""
    shape = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = GPTDecoderConfig(vocab_size=len(WORDS), **shape, qkv_bias=True, is_causal=is_causal)  # type: ignore[arg-type]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return GPTDecoderForCausalLM(config).train()


@torch.no_grad()
def _examined(model: Any, losses: list[float], unseen: torch.Tensor, seed: int) -> TrainedModel:
    words = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, unk_token="."))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    engine = Engine(model.eval(), PreTrainedTokenizerFast(tokenizer_object=words))
    # As when it writes: the model is given the start of the text, and nothing else.
    logits = torch.stack([model(unseen[:, :end]).logits[:, -1] for end in range(1, unseen.shape[1])], dim=2)
    written = engine.generate(OPENING, Sampling(max_new_tokens=2 * len(GRAMMAR) - 2, temperature=0.7, seed=seed))
    return TrainedModel(
        losses=losses,
        training_loss=sum(losses[-10:]) / len(losses[-10:]),
        past_only_loss=float(functional.cross_entropy(logits, unseen[:, 1:])),
        text=OPENING + written.text,
        attention=attention(engine, SHOWN),
        model=model,
        engine=engine,
    )


def run_experiment(seed: int = 0, steps: int = STEPS) -> Iterator[float | MaskExperiment]:
    """Yields the share of training that is done, and at last the result."""
    generator, pair = torch.Generator().manual_seed(seed), [_new_model(seed, is_causal) for is_causal in (True, False)]
    optimizers = [torch.optim.AdamW(model.parameters(), LEARNING_RATE) for model in pair]
    curves: list[list[float]] = [[], []]
    for step in range(steps):
        batch = _sentences(BATCH_SIZE, generator)
        for model, optimizer, losses in zip(pair, optimizers, curves, strict=True):
            with torch.enable_grad():
                loss = model(batch, labels=batch).loss
                loss.backward()
            optimizer.step()
            optimizer.zero_grad()
            losses.append(loss.item())
        yield (step + 1) / steps
    unseen = _sentences(128, generator)
    masked, unmasked = (_examined(model, losses, unseen, seed) for model, losses in zip(pair, curves, strict=True))
    yield MaskExperiment(masked, unmasked)


def drawn_experiment() -> Iterator[float | Markup]:
    """Like run_experiment, but yield the result's drawing, which can be sent to another process."""
    for update in run_experiment():
        yield update.draw() if isinstance(update, MaskExperiment) else update


def forget_the_mask(seed: int = 0, steps: int = STEPS) -> MaskExperiment:
    """Train one model with the causal mask and one without. It takes seconds, and downloads nothing."""
    for name, value, lowest in (("seed", seed, 0), ("steps", steps, 2)):
        if not isinstance(value, int) or value < lowest:
            raise ValueError(f"{name} must be a whole number of {lowest} or more, not {value!r}.")
    *_, result = run_experiment(seed, steps)
    assert isinstance(result, MaskExperiment)
    return result
