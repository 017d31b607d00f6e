"""The plain generation loop: prefill, sample, append. It is the reference: the engine must write the same tokens."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

from .decoding.filters import check_finite
from .decoding.sampler import Sampler
from .decoding.sampling import Sampling, sampling_or_default
from .model.cache import KVCache
from .model.inference import end_tokens_of, without_dropout


def generate_tokens(model: Any, prompt_ids: Sequence[int], sampling: Sampling | None = None) -> Iterator[int]:
    """Yield the ids of the tokens that follow the prompt, one at a time.

    The loop stops after it yields the config's end token, after `max_new_tokens`, or at the end of the context.
    """
    sampling, context = sampling_or_default(sampling), model.config.max_position_embeddings
    needs_engine = "stop" if sampling.stop else "num_beams" if sampling.num_beams > 1 else sampling.constraint
    if needs_engine:
        raise ValueError(f"generate_tokens has no tokenizer and writes one sequence. For {needs_engine}, use Engine.")
    prompt = np.array(prompt_ids.tolist() if isinstance(prompt_ids, torch.Tensor) else prompt_ids)
    if prompt.ndim != 1 or not np.issubdtype(prompt.dtype, np.integer) or not 0 < len(prompt) < context:
        raise ValueError(f"prompt_ids must be one list of 1 to {context - 1} token ids, as tokenizer.encode gives.")
    return _generate(model, prompt.tolist(), sampling.limited_to(context - len(prompt)))


@torch.no_grad()
def _generate(model: Any, tokens: list[int], sampling: Sampling) -> Iterator[int]:
    end_tokens = end_tokens_of(model.config, model.generation_config)
    sampler = Sampler(sampling, prompt_length=len(tokens), end_tokens=end_tokens)
    cache = KVCache(model.config, len(tokens) + sampling.max_new_tokens, dtype=model.dtype, device=model.device)

    for _ in range(sampling.max_new_tokens):
        if not model.config.can_extend_cache(cache.length, len(tokens)):
            cache.trim(0)  # This is rare: it happens with LongRoPE, or in a model with no causal mask.

        # 1. Forward. The first pass is the prefill, of the whole prompt. Each later pass has one new token.
        new_tokens = torch.tensor([tokens[cache.length :]], device=model.device)
        with without_dropout(model):
            output = model(new_tokens, cache=cache, logits_to_keep=1)
        logits = output.logits[0, -1].float().cpu().numpy()  # [vocabulary]
        check_finite(logits)

        # 2. Sample.
        token = sampler.sample(logits, history=tokens)

        # 3. Append.
        tokens.append(token)
        yield token
        if token in end_tokens:
            return
