"""A check that a model cannot see the future. The model may be ours, or any function from token ids to logits."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedConfig

from .display.language import Words, joined, say, significant
from .display.markup import Markup, notice
from .display.notebook import Drawn, in_chosen_language

LENGTHS = (12, 8, 4, 2)  # a model may not say what its context is, so we take the first length that it accepts
ROUNDING = 2e-6  # a change below this share of the largest logit is rounding, not a leak

Leak = tuple[int, int] | None


@dataclass(frozen=True)
class CausalityReport(Drawn):
    future_attention: float | None  # the largest weight that a token gives to a later one, if the model returns them
    logit_change: float  # the largest change in a logit when only later tokens are changed
    leak: Leak = None  # a position, and a later one that it reads

    @property
    def passed(self) -> bool:
        return self.leak is None

    def __bool__(self) -> bool:
        return self.passed

    def words(self) -> Words:
        sentences = [say("causality.passed" if self else "causality.failed")]
        if self.leak:
            sentences.append(say("causality.leak", position=self.leak[0], later=self.leak[1]))
        if self.future_attention is not None:
            sentences.append(say("causality.attention", weight=significant(self.future_attention)))
        return joined(" ", *sentences, say("causality.change", change=significant(self.logit_change)))

    def __repr__(self) -> str:
        return in_chosen_language(self.words())

    def draw(self) -> Markup:
        return notice(joined(" ", "✅" if self else "❌", self.words()))


def _refusal(key: str, **values: Any) -> ValueError:
    return ValueError(in_chosen_language(say(f"causality.{key}", **values)))


@contextmanager
def _evaluating(model: Any) -> Iterator[None]:
    """Dropout would change the logits by itself. Each submodule gets its own mode back."""
    modes = {module: module.training for module in model.modules()} if isinstance(model, nn.Module) else {}
    if modes:
        model.eval()
    try:
        yield
    finally:
        for module, was_training in modes.items():
            module.training = was_training


def _arguments(model: Any) -> set[str]:
    return set(inspect.signature(model.forward if isinstance(model, nn.Module) else model).parameters)


def _follows_transformers(model: Any) -> bool:
    has_config = isinstance(getattr(model, "config", None), PreTrainedConfig)
    return has_config and bool(_arguments(model) & {"output_attentions", "kwargs"})


def _call(model: Any, tokens: Tensor, **options: Any) -> Any:
    if _follows_transformers(model):
        return model(tokens, use_cache=False, **options)
    with torch.random.fork_rng(devices=[]):  # a plain function has no eval(), so its dropout must repeat itself
        torch.default_generator.manual_seed(0)
        return model(tokens, **options)


def _first_tensor(output: Any) -> Any:
    if isinstance(output, dict):
        return output.get("logits", output.get("last_hidden_state"))
    return output[0] if isinstance(output, tuple | list) else getattr(output, "logits", output)


def _logits(model: Any, tokens: Tensor) -> Tensor:
    """tokens: [1, length]. Returns [length, vocabulary]."""
    length = tokens.shape[1]
    logits = _first_tensor(_call(model, tokens))
    if torch.is_tensor(logits) and logits.shape[:-1].numel() == 1 and "targets" in _arguments(model):
        logits = _first_tensor(_call(model, tokens, targets=tokens))  # nanoGPT otherwise scores only the last position
    if not torch.is_tensor(logits) or logits.shape[:-1] not in ((1, length), (length,)):
        came = list(logits.shape) if torch.is_tensor(logits) else type(logits).__name__
        raise _refusal("wrong_shape", length=length, came=str(came))
    if logits.isnan().any():
        raise _refusal("not_a_number")
    return logits.reshape(length, -1).float().nan_to_num(neginf=0)  # a model may ban a token with minus infinity


def _on_longest_text(run: Callable[[int], Any]) -> Any:
    errors = []
    for length in LENGTHS:
        try:
            return run(length)
        except (AssertionError, IndexError, RuntimeError, ValueError) as error:
            errors.append(error)
    if isinstance(errors[0], ValueError):
        raise errors[0]
    raise _refusal("does_not_run", error=repr(errors[0])) from errors[0]


def _future_attention(model: Any, tokens: Tensor) -> tuple[float | None, Leak]:
    output = _call(model, tokens, output_attentions=True) if _follows_transformers(model) else None
    weights = [layer for layer in getattr(output, "attentions", None) or () if layer is not None]
    if not weights:
        return None, None
    future = torch.cat(weights).triu(diagonal=1).amax(dim=(0, 1))  # [queries, keys], over the layers and heads
    return float(future.max()), divmod(int(future.argmax()), tokens.shape[1]) if future.any() else None


@torch.no_grad()
def check_causality(model: Any, token_ids: list[int] | None = None, vocab_size: int | None = None) -> CausalityReport:
    """Check that changing a later token changes no earlier logit, and that attention is lower-triangular.

    model: any callable from ids [batch, length] to logits [batch, length, vocabulary], or to (logits, ...).
    """
    if not callable(model):
        raise _refusal("not_a_model", kind=type(model).__name__)
    if token_ids is not None and len(token_ids) < 2:
        raise _refusal("too_short")
    if vocab_size is not None and (not isinstance(vocab_size, int) or vocab_size < 2):
        raise _refusal("bad_vocabulary", value=repr(vocab_size))
    weight = next(model.parameters(), None) if isinstance(model, nn.Module) else None
    device = getattr(model, "device", "cpu" if weight is None else weight.device)
    size = vocab_size or getattr(getattr(model, "config", None), "vocab_size", None)

    def read(length: int) -> tuple[Tensor, Tensor, int]:
        # With no stated size, the vocabulary is as wide as the logits.
        vocabulary = size or _logits(model, torch.zeros(1, length, dtype=torch.long, device=device)).shape[1]
        ids = [(7 * index + 1) % vocabulary for index in range(length)] if token_ids is None else token_ids
        tokens = torch.as_tensor(ids, device=device)[None]
        return tokens, _logits(model, tokens), vocabulary

    with _evaluating(model):
        tokens, logits, vocabulary = _on_longest_text(read) if token_ids is None else read(len(token_ids))
        length = tokens.shape[1]
        future_attention, leak = _future_attention(model, tokens)

        def change_from(start: int, end: int) -> Tensor:
            """How much each position's logits move when the tokens from start to end are replaced."""
            other = tokens.clone()
            other[:, start:end] = (other[:, start:end] + 1) % vocabulary
            return (_logits(model, other) - logits).abs().amax(dim=1)

        # Attention weights already cover every pair of positions, so three cuts are then enough.
        cuts = range(1, length) if future_attention is None else sorted({1, length // 2, length - 1})
        changes = {cut: change_from(cut, length) for cut in cuts}
        if not leak and not changes[1].any():
            raise _refusal("constant")
        logit_change = max(float(change[:cut].max()) for cut, change in changes.items())
        if not leak and logit_change > ROUNDING * float(logits.abs().max()):
            moved = torch.stack([change_from(later, later + 1) for later in range(length)], dim=1).triu(diagonal=1)
            cut = max(changes, key=lambda cut: float(changes[cut][:cut].max()))  # if no token leaks on its own
            leak = divmod(int(moved.argmax()), length) if moved.any() else (int(changes[cut][:cut].argmax()), cut)
    return CausalityReport(future_attention, logit_change, leak)
